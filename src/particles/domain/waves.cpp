#include "fieldline/particles/waves.hpp"

#include <Eigen/Core>
#include <random>

#include "fieldline/base/numbers.hpp"

namespace fieldline::sph {
namespace {

constexpr int spectral_bands = 200;
/// Over that of the peak. They hold 97 % of the energy at the least.
constexpr double lowest_frequency = 0.55, highest_frequency = 2.6;

}  // namespace

double Sea::wavenumber(double frequency) const {
  const double deep = frequency * frequency * depth / gravity;
  double kh = deep / std::sqrt(std::tanh(deep));
  for (int round = 0; round < 6; ++round) {
    const double tanh = std::tanh(kh);
    kh -= (kh * tanh - deep) / (tanh + kh * (1 - tanh * tanh));
  }
  return kh / depth;
}

double Sea::breaking_height(double period) const {
  const double k = wavenumber(2 * pi / period);
  return std::min(0.142 * 2 * pi / k * std::tanh(k * depth), 0.78 * depth);
}

void WaveTrain::add(double frequency, double amplitude, double phase) {
  const double k = sea.wavenumber(frequency), potential = sea.gravity * amplitude / frequency;
  components.push_back({frequency, k, phase, amplitude, potential, k * potential / frequency});
  const double peak = sea.wavenumber(2 * pi / period), kh = peak * sea.depth;
  group_speed_ = 2 * pi / period / peak * (0.5 + kh / std::sinh(2 * kh));
}

WaveTrain WaveTrain::regular(Sea sea, double height, double period) {
  WaveTrain train(sea);
  train.period = period;
  const double omega = 2 * pi / period, a = height / 2;
  train.add(omega, a, 0);
  // With s = 1 / sinh^2(k h), which stays finite in deep water, cosh(2 k h) s is 2 + s.
  const double k = train.components[0].wavenumber, s = std::pow(std::sinh(k * sea.depth), -2);
  const double harmonic = k * a * a / 4 * (2 + 3 * s) / std::tanh(k * sea.depth);
  // A larger one would put a crest into the trough.
  const double kept = std::min(1.0, a / 4 / harmonic), potential = kept * 3 / 8 * a * a * omega * s * (2 + s);
  // The sheet of water also moves through the field of the first order.
  train.components.push_back({2 * omega, 2 * k, 0, kept * harmonic, potential,
                              k * potential / omega - kept * k * a * a * (2 + s) / 4, true});
  return train;
}

WaveTrain WaveTrain::jonswap(Sea sea, double height, double period, double peak_enhancement,
                             std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto uniform = [&] { return std::ldexp(static_cast<double>(random() >> 11), -53); };
  std::vector<std::array<double, 3>> bands;
  double total = 0;
  for (int band = 0; band < spectral_bands; ++band) {
    // Uneven frequencies never repeat.
    const double f = lowest_frequency *
                     std::pow(highest_frequency / lowest_frequency, (band + uniform()) / spectral_bands);
    const double peak = std::exp(-std::pow((f - 1) / (f < 1 ? 0.07 : 0.09), 2) / 2);
    const double energy =
        std::pow(f, -4) * std::exp(-1.25 * std::pow(f, -4)) * std::pow(peak_enhancement, peak);
    bands.push_back({f, energy, 2 * pi * uniform()});
    total += energy;
  }
  WaveTrain train(sea);
  train.period = period;
  for (const auto& [f, energy, phase] : bands)
    train.add(2 * pi / period * f, height * std::sqrt(energy / total / 8), phase);
  return train;
}

double WaveTrain::growth(const Component& component, double x, double time) const {
  const double grown =
      std::pow(std::sin(pi / 2 * std::clamp((time - x / group_speed_) / (2 * period), 0.0, 1.0)), 2);
  return component.is_bound ? grown * grown : grown;
}

double WaveTrain::elevation(double x, double time) const {
  double sum = 0;
  for (const Component& one : components)
    sum += growth(one, x, time) * one.elevation *
           std::cos(one.wavenumber * x - one.frequency * time + one.phase);
  return sum;
}

double WaveTrain::thrust(double time) const {
  double sum = 0;
  for (const Component& one : components) {
    if (one.is_bound) continue;
    const double amplitude = growth(one, 0, time) * one.elevation, kh = one.wavenumber * sea.depth;
    sum += amplitude * std::tanh(kh) / one.wavenumber * std::cos(one.phase - one.frequency * time) +
           amplitude * amplitude / 2 * (0.5 + 2 * kh / std::sinh(2 * kh));  // the radiation stress
  }
  return sea.gravity * sum;
}

WaveTrain::Table::Table(const WaveTrain& train, std::vector<double> xs, std::span<const double> zs)
    : train_(train), xs_(std::move(xs)) {
  const double depth = train.sea.depth;
  for (const Component& one : train.components) {
    const double k = one.wavenumber;
    for (const double z : zs) {
      // A profile goes on up to the crest of its own wave.
      const double at = std::clamp(z, 0.0, depth + 1.5 * train.components[0].elevation);
      const double rising = std::exp(k * (at - depth)) / (1 + std::exp(-2 * k * depth)),
                   falling = rising * std::exp(-2 * k * at);
      along_.push_back(k * one.potential * (rising + falling));
      upright_.push_back(k * one.potential * (rising - falling));
      shifts_.push_back(one.displacement * (rising + falling));
    }
    for (const double x : xs_) {
      cosines_.push_back(std::cos(k * x + one.phase));
      sines_.push_back(std::sin(k * x + one.phase));
    }
  }
}

std::vector<double> WaveTrain::Table::velocities(double time) const {
  const int count = count_of(train_.components), nx = count_of(xs_), nz = count_of(along_) / count;
  Eigen::MatrixXd cosines(nx, count), sines(nx, count);
  Eigen::VectorXd grown(nx);
  for (int n = 0; n < count; ++n) {
    const Component& one = train_.components[n];
    if (n == 0 || one.is_bound)
      for (int x = 0; x < nx; ++x) grown[x] = train_.growth(one, xs_[x], time);
    const double cosine = std::cos(one.frequency * time), sine = std::sin(one.frequency * time);
    for (int x = 0, at = n * nx; x < nx; ++x, ++at) {
      cosines(x, n) = grown[x] * (cosines_[at] * cosine + sines_[at] * sine);
      sines(x, n) = grown[x] * (sines_[at] * cosine - cosines_[at] * sine);
    }
  }
  std::vector<double> both(std::size_t{2} * nx * nz);
  using Matrix = Eigen::Map<const Eigen::MatrixXd>;
  Eigen::Map<Eigen::MatrixXd> result(both.data(), nx, 2L * nz);
  result.leftCols(nz).noalias() = cosines * Matrix(along_.data(), nz, count).transpose();
  result.rightCols(nz).noalias() = sines * Matrix(upright_.data(), nz, count).transpose();
  return both;
}

std::vector<double> WaveTrain::Table::displacements(double time) const {
  std::vector<double> sums(shifts_.size() / train_.components.size());
  auto shift = shifts_.begin();
  for (const Component& one : train_.components) {
    const double swing = train_.growth(one, 0, time) * std::sin(one.frequency * time - one.phase);
    for (double& sum : sums) sum += swing * *shift++;
  }
  return sums;
}

}  // namespace fieldline::sph
