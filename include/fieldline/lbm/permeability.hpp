#pragma once

// Flow without inertia through the pores of an image.

#include "fieldline/base/progress.hpp"
#include "fieldline/lbm/solver.hpp"

namespace fieldline::lbm {

struct PermeationOptions {
  VelocitySet velocities = VelocitySet(19);
  Scheme scheme = {};
  double tolerance = 1e-3;  ///< relative, of the permeability
  int most_steps = 1000000;
  /// It changes the number of steps, but not the result.
  std::optional<double> relaxation_time = {};
};

/// The flow along one axis. Where that is not periodic, its two faces have a pressure each. The faces of the
/// other axes are periodic or sealed.
class Permeation {
 public:
  /// `pores` are those of `keep_percolating` for the axis. With `depths`, which fall to zero at the walls,
  /// those lie within the voxels.
  Permeation(const Device& device, Voxels pores, int axis, const PermeationOptions& options,
             std::span<const float> depths = {});

  /// Judges the flow at each multiple of `interval`. Throws RunError where it diverges.
  void advance(int steps);
  [[nodiscard]] int interval() const;
  [[nodiscard]] bool is_settled() const { return error() <= tolerance(); }
  /// From 0 to 1.
  [[nodiscard]] double progress() const;
  void require_settled() const;
  /// All of these. Throws RunError where the steps run out.
  void settle(const Progress& watcher = {});
  void serialize(Archive& archive);

  /// In m^2: the column of the tensor for the axis.
  [[nodiscard]] Vec3 permeability() const;
  struct Sample {
    int step;
    double permeability;  ///< along the axis, as the flow then was
  };
  [[nodiscard]] const std::vector<Sample>& history() const { return history_; }
  /// The mean speed over the mean velocity along the axis.
  [[nodiscard]] double tortuosity() const;
  /// The relative error of the permeability, from the iteration and from where the wall lies within its
  /// voxels. `wall_error` is that of the `depths`.
  [[nodiscard]] double relative_error(std::optional<double> wall_error = {}) const;
  [[nodiscard]] const Relaxation& relaxation() const { return relaxation_; }
  [[nodiscard]] const Solver& solver() const { return solver_; }
  /// Pressure and velocity in SI units, laid out as by `Solver::read_rows`, for a mean pressure gradient and
  /// a dynamic viscosity.
  [[nodiscard]] std::vector<double> read_rows(int first, int count, double gradient, double viscosity) const;

 private:
  /// Relative, of the permeability; 1 while the run is too short to tell.
  [[nodiscard]] double error() const;
  [[nodiscard]] double tolerance() const;
  /// Of a sum of velocities.
  [[nodiscard]] double permeability_of(double sum) const;

  int axis_;
  PermeationOptions options_;
  double width_;
  Relaxation relaxation_;
  Solver solver_;
  double force_;
  std::array<double, 4> sums_{};  ///< of the velocity and the speed, extrapolated to the steady state
  std::array<std::vector<double>, 4> series_;  ///< of the same as they were
  std::vector<double> limits_;                 ///< of the sum along the axis
  std::vector<Sample> history_;
};

/// That of the slit with the volume and the walls of the pores, in voxels. Throws InputError without walls.
[[nodiscard]] double find_pore_width(const Voxels& pores, int axis, int dimensions);

}  // namespace fieldline::lbm
