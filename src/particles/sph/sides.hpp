#pragma once

// Openings and wave zones, as they change in time.

#include "fieldline/particles/solver.hpp"
#include "particles/sph/context.hpp"

namespace fieldline::sph {

class Sides {
 public:
  explicit Sides(const Context& context);

  /// Of the fluid at the start. An opening keeps those of its outermost layer, of which it feeds copies.
  void offer(const Index3& site, Vec3 position, double volume, double pressure);
  /// Gives each outlet a gauge.
  void watch(const Solver& solver);
  /// Reads those.
  void measure();
  /// For a step that ends then. Returns the particles that the openings have made room for, without their
  /// ids.
  [[nodiscard]] Particles advance(double time, double step);
  void serialize(Archive& archive);

  [[nodiscard]] int count() const {
    return count_of(context_.model.openings) + count_of(context_.model.wave_faces);
  }

  Reals table;

  struct Feed {
    double speed = 0;   ///< inward
    double travel = 0;  ///< of its outermost layer
    double excess = 0;  ///< of an outlet's level, as measured, and smoothed
    double smoothed = 0;
    double trim = 0;  ///< of an outlet's speed, which removes a lasting excess
  };

 private:
  struct Inventory {
    WettedSection section;
    Particles layer = {};
    std::function<std::vector<WaterColumn>()> gauge = {};
  };

  void steer(double time, double step);
  [[nodiscard]] std::vector<double> rows(double time) const;

  const Context& context_;
  std::vector<Feed> feeds_;
  std::vector<Inventory> inventories_;
  std::vector<std::optional<WaveTrain::Table>> waves_;
};

}  // namespace fieldline::sph
