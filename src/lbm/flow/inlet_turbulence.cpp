#include "lbm/flow/inlet_turbulence.hpp"

#include <numeric>

#include "lbm/flow/survey.hpp"

namespace fieldline::lbm {
namespace {

struct Mode {
  Vec3 wave_vector, velocity;
};

/// Their directions wind evenly over a half sphere about `axis`, and the squares of their velocities add up
/// to 1.
std::vector<Mode> spread_modes(int count, Vec3 axis, double longest, const VoxelGrid& grid) {
  const double shortest = 8 * grid.spacing;
  const Vec3 first = perpendicular(axis), second = cross(axis, first);
  std::vector<Mode> modes(count);
  double squares = 0;
  for (int n = 0; n < count; ++n) {
    const double along = (n + 0.5) / count, turn = 2 * pi * scattered(n);
    const double length =
        shortest * std::pow(std::max(2.0, longest / shortest), std::fmod(n * std::numbers::sqrt2, 1));
    Vec3 wave =
        2 * pi / length *
        (along * axis + std::sqrt(1 - along * along) * (std::cos(turn) * first + std::sin(turn) * second));
    for (int k = 0; k < 3; ++k)
      if (grid.is_periodic[k]) wave[k] -= std::remainder(wave[k], 2 * pi / (grid.size[k] * grid.spacing));
    const Vec3 across = perpendicular(wave);
    const double twist = 2 * pi * n * std::numbers::sqrt3, size = std::cbrt(length);
    modes[n] = {wave, size * (std::cos(twist) * across + std::sin(twist) * cross(normalized(wave), across))};
    squares += size * size;
  }
  for (Mode& mode : modes) mode.velocity = mode.velocity / std::sqrt(squares);
  return modes;
}

}  // namespace

InletTurbulence::InletTurbulence(const Patch& inlet, const VoxelGrid& grid, double intensity, double speed)
    : inlet_(inlet), shapes_(inlet.count()) {
  const Vec3 inward = -inlet.crossing(inlet.count() / 2).unit_normal();
  const std::vector<Mode> all = spread_modes(modes, inward, std::sqrt(inlet.total_area), grid);
  const double area = inlet.inflow(std::vector(inlet.count(), 1.0));
  std::vector<double> values(inlet.count());
  for (int column = 0; column < 2 * modes; ++column) {
    const int mode = column / 2;
    const auto& [wave, velocity] = all[mode];
    // An eddy also turns over, so that even one along the stream changes.
    frequencies_[mode] = speed * (dot(wave, inward) + intensity * norm(wave));
    // Three components, and a cosine's mean square is a half.
    for (int link = 0; link < inlet.count(); ++link)
      values[link] =
          -std::sqrt(6.0) * intensity * dot(inlet.way(link), velocity) *
          std::cos(dot(wave, inlet.place(link)) + 2 * pi * scattered(mode * mode) - column % 2 * pi / 2);
    const double mean = inlet.inflow(values) / area;
    for (int link = 0; link < inlet.count(); ++link)
      shapes_[link][column] = static_cast<float>(values[link] - mean);
  }
}

void InletTurbulence::add_to(std::span<double> values, double time) const {
  const double speed = std::max(0.0, inlet_.inflow(values) / inlet_.total_area);
  decltype(shapes_)::value_type factors{};
  for (std::size_t n = 0; n < frequencies_.size(); ++n) {
    factors[2 * n] = static_cast<float>(std::cos(frequencies_[n] * time));
    factors[2 * n + 1] = static_cast<float>(std::sin(frequencies_[n] * time));
  }
#pragma omp parallel for
  for (std::size_t link = 0; link < values.size(); ++link)
    values[link] += speed * std::transform_reduce(factors.begin(), factors.end(), shapes_[link].begin(), 0.0);
}

}  // namespace fieldline::lbm
