// Local time steps. For linear equations a Runge-Kutta step is a polynomial in the operator, and so a sum of
// the fields' derivatives in time. All elements that begin a step find those together, whatever its length.
// A neighbour that is half through its longer step shows them its own, from their Taylor series.

#include <bit>

#include "dg/runge_kutta.hpp"

namespace fieldline::dg {
namespace {

/// Of each derivative times that power of the step, in the low-storage method.
constexpr std::array<double, Shared::taylor_terms + 1> series{1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 200};

/// Within the longest step, a signal is the polynomial through so many times.
constexpr int signal_samples = 8;

/// Chebyshev's points, from -1 to 1.
double sample_place(int sample) { return -std::cos(pi * (sample + 0.5) / signal_samples); }

/// From a signal's samples to its derivatives at the start of each short step, times their powers of that.
Matrix derivative_weights(int substeps) {
  Matrix powers(signal_samples, signal_samples),
      slopes = Matrix::Zero(substeps * Shared::taylor_terms, signal_samples);
  for (int power = 0; power < signal_samples; ++power) {
    for (int sample = 0; sample < signal_samples; ++sample)
      powers(sample, power) = std::pow(sample_place(sample), power);
    for (int substep = 0; substep < substeps; ++substep) {
      double factor = 1;
      for (int k = 0; k < Shared::taylor_terms && k <= power; factor *= 2.0 * (power - k) / substeps, ++k)
        slopes(substep * Shared::taylor_terms + k, power) =
            factor * std::pow(2.0 * substep / substeps - 1, power - k);
    }
  }
  return slopes.lazyProduct(inverse(powers));
}

}  // namespace

void RungeKutta::advance_locally(int count) {
  constexpr int substeps_per_load = 256;  // each upload of the signals waits for the device
  const int top = engine_.batches.top_level, substeps = 1 << top;
  const Matrix weights = derivative_weights(substeps);
  for (int run = 0; count > 0; count -= run, steps += run) {
    run = std::min(count, pieces(substeps_per_load, substeps));
    std::vector<double> times;
    for (int step = 0; step < run; ++step)
      for (int sample = 0; sample < signal_samples; ++sample)
        times.push_back((steps + step + (1 + sample_place(sample)) / 2) * time_step_);
    engine_.load_signals(times, weights);
    engine_.device.batch([&] {
      for (int substep = 0; substep < run * substeps; ++substep)
        step_levels(substep * Shared::taylor_terms,
                    std::countr_zero(static_cast<unsigned>(substep | substeps)));
    });
  }
}

/// The derivatives take turns in the two other arrays. The fields gain two of them at a time, which saves
/// passes over memory, and none while the neighbours still read them.
void RungeKutta::step_levels(int moment, int level) {
  for (int power = 1; power <= Shared::taylor_terms; ++power) {
    const bool is_even = power % 2 == 0, adds = is_even || power == Shared::taylor_terms;
    const Reals& from = power == 1 ? fields : is_even ? next_ : residual_;
    engine_.serve_borders(fields, from, power - 1, level);
    engine_.run({.fields = from,
                 .next = is_even ? residual_ : next_,
                 .residual = adds ? fields : Reals(),
                 .keep = is_even ? series[power - 1] : 0,
                 .carry = adds ? 1.0 : 0.0,
                 .weight = series[power],
                 .span = speed_of_light * engine_.shortest_step,
                 .decay_span = 0,
                 .stores_residual = adds ? 1 : 0,
                 .power = power},
                moment + power - 1, level);
  }
}

}  // namespace fieldline::dg
