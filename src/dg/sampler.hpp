#pragma once

#include "dg/runge_kutta.hpp"

namespace fieldline::dg {

struct Sampler::Parts {
  Parts(const Engine& its_engine, const RungeKutta& its_integrator, std::span<const Location> points,
        std::span<const double> its_frequencies);
  Parts(const Engine& its_engine, const RungeKutta& its_integrator, std::span<const SidePoint> points);

  /// `points` has one for each of `gradients`, with a slot in place of its element, or -1 on another rank.
  void upload(std::span<const Location> points);
  [[nodiscard]] std::vector<Fields> read(const Reals& from, std::size_t first) const;

  const Engine& engine;
  const RungeKutta& integrator;
  std::vector<double> frequencies;
  std::vector<std::array<Vec3, 3>> gradients;
  std::vector<double> turns;  ///< on sheets, the sign of each point's jump of H
  std::vector<int> own;       ///< the points in this rank's elements, which the device has
  Host::Samples samples{};
  Reals factors, sums;
  Reals ring;  ///< of the kept samples
  int kept = 0;
};

}  // namespace fieldline::dg
