// Each method advances exp(t conductivity / permittivity) E in place of E, which keeps its order (Lawson).

#include "dg/runge_kutta.hpp"

namespace fieldline::dg {
namespace {

struct Coefficients {
  double time, carry = 0, weight = 1;
};

/// M. H. Carpenter and C. A. Kennedy, NASA TM-109112 (1994), solution 3.
const std::vector<Coefficients> low_storage{
    {0, 0, 1432997174477.0 / 9575080441755},
    {1432997174477.0 / 9575080441755, -567301805773.0 / 1357537059087, 5161836677717.0 / 13612068292357},
    {2526269341429.0 / 6820363962896, -2404267990393.0 / 2016746695238, 1720146321549.0 / 2090206949498},
    {2006345519317.0 / 3224310063776, -3550918686646.0 / 2091501179385, 3134564353537.0 / 4481467310338},
    {2802321613138.0 / 2924317926251, -1275806237668.0 / 842570457699, 2277821191437.0 / 14882151754819}};
const std::vector<Coefficients> euler{{0}}, classical{{0}, {0.5}, {1}};

const std::vector<Coefficients>& stages_of(Integrator integrator) {
  return integrator == Integrator::low_storage ? low_storage
         : integrator == Integrator::euler     ? euler
                                               : classical;
}

}  // namespace

RungeKutta::RungeKutta(Engine& engine, double time_step)
    : fields(engine.new_fields()),
      engine_(engine),
      time_step_(time_step),
      next_(engine.new_fields()),
      residual_(engine.new_fields()),
      trial_(engine.scheme.integrator == Integrator::classical ? engine.new_fields() : Reals()) {}

void RungeKutta::advance(int count) {
  if (engine_.batches.top_level > 0) return advance_locally(count);
  const std::vector<Coefficients>& stages = stages_of(engine_.scheme.integrator);
  constexpr int steps_per_load = 64;  // each upload of the signals waits for the device
  for (int done = 0; done < count; done += steps_per_load) {
    const int run = std::min(steps_per_load, count - done);
    std::vector<double> times;
    for (int step = 0; step < run; ++step)
      for (const Coefficients& stage : stages) times.push_back((steps + step + stage.time) * time_step_);
    engine_.load_signals(times);
    engine_.device.batch([&] {
      for (int step = 0; step < run; ++step, ++steps) {
        if (&stages == &classical)
          step_classically(step * count_of(stages));
        else
          step_in_two_registers(step * count_of(stages));
      }
    });
  }
}

void RungeKutta::step_in_two_registers(int moment) {
  const std::vector<Coefficients>& stages = stages_of(engine_.scheme.integrator);
  const double span = speed_of_light * time_step_;
  for (int k = 0; k < count_of(stages); ++k) {
    const bool is_last = k + 1 == count_of(stages);
    const double decay_span = span * ((is_last ? 1 : stages[k + 1].time) - stages[k].time);
    engine_.run({.fields = fields,
                 .next = next_,
                 .residual = residual_,
                 .keep = 1,
                 .carry = stages[k].carry,
                 .weight = stages[k].weight,
                 .span = span,
                 .decay_span = decay_span,
                 .stores_residual = is_last ? 0 : 1,
                 .power = 0},
                moment + k);
    std::swap(fields, next_);
  }
}

void RungeKutta::step_classically(int moment) {
  const double span = speed_of_light * time_step_, half = span / 2;
  const Reals &change = next_, &sum = residual_;
  engine_.find_change(fields, change, {}, span, moment);
  engine_.combine(sum, fields, 1.0 / 6, change, half);
  engine_.combine(trial_, fields, 0.5, change, half);
  engine_.combine(fields, fields, 0, change, half);
  engine_.find_change(trial_, change, {}, span, moment + 1);
  engine_.combine(sum, sum, 1.0 / 3, change);
  engine_.combine(trial_, fields, 0.5, change);
  engine_.find_change(trial_, change, {}, span, moment + 1);
  engine_.combine(sum, sum, 1.0 / 3, change, half);
  engine_.combine(trial_, fields, 1, change, half);
  engine_.find_change(trial_, change, {}, span, moment + 2);
  engine_.combine(fields, sum, 1.0 / 6, change);
}

double RungeKutta::phase_per_step() const {
  // With the sources, which may hold the fields still in modes that are fast by themselves.
  engine_.load_signals(std::array{time()});
  engine_.find_change(fields, next_, residual_, speed_of_light * engine_.shortest_step);
  return std::sqrt(engine_.energy(next_).total() / engine_.energy(fields).total());
}

void RungeKutta::refresh_sheets() const {
  engine_.load_signals(std::array{time()});
  engine_.run_sheets({fields, next_, {}, 0, 0, 0, 0, 0, 0, 0}, 0, engine_.batches.top_level);
}

int RungeKutta::stage_count() const {
  return engine_.scheme.integrator == Integrator::classical ? 4
                                                            : count_of(stages_of(engine_.scheme.integrator));
}

std::size_t RungeKutta::device_bytes() const { return 3 * fields.memory().bytes() + trial_.memory().bytes(); }

}  // namespace fieldline::dg
