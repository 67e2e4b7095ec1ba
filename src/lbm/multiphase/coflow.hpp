#pragma once

// The steady flow of two phases side by side through the pores of an image, without inertia.

#include "fieldline/lbm/permeability.hpp"
#include "fieldline/lbm/phase_solver.hpp"

namespace fieldline::lbm {

struct CoflowOptions {
  double contact_angle = 0;    ///< in radians, within the wetting phase
  double viscosity_ratio = 1;  ///< of the other phase to that
  /// Of the mean velocity that the force would give the wetting phase alone. None takes one that suits the
  /// pores.
  std::optional<double> capillary_number = {};
  double permeability = 0;  ///< in squared voxels; it only sets the force
  double tolerance = 0;     ///< of the relative permeabilities
};

/// The sample as the lattice takes it: followed by its mirror image, unless it is periodic along the axis.
[[nodiscard]] VoxelGrid coflow_grid(VoxelGrid grid, int axis);

/// One force drives both phases.
class Coflow {
 public:
  /// `pores` are as for Permeation. The phase that does not wet begins in the cells of the highest
  /// `precedence`.
  Coflow(const Device& device, const Voxels& pores, int axis, std::span<const float> precedence,
         double wetting_saturation, const PermeationOptions& lattice, const CoflowOptions& options);

  /// Samples at each multiple of `interval` after the flooding. Throws RunError where the flow diverges.
  void advance(int steps);
  [[nodiscard]] int interval() const { return interval_; }
  /// A phase that is only pushed along, until its menisci hold it, looks like one that flows. So a stronger
  /// force first floods the sample for so many steps.
  [[nodiscard]] int flooding_steps() const { return flooding_steps_; }
  [[nodiscard]] bool is_settled() const;
  void serialize(Archive& archive);

  struct Mean {
    double value = 0, error = 0;
  };
  /// In squared voxels, of the wetting phase (0) or the other: the mean over the last third of the run, and
  /// by how much that may still change.
  [[nodiscard]] Mean permeability(int phase) const;
  /// Of that permeability, one for each interval.
  [[nodiscard]] const std::vector<double>& samples(int phase) const { return samples_[phase]; }
  [[nodiscard]] const PhaseSolver& solver() const { return solver_; }

 private:
  /// That of the coming step.
  [[nodiscard]] Vec3 force() const;

  int axis_, interval_;
  CoflowOptions options_;
  Mixture mixture_;
  double force_ = 0, flooding_force_ = 0;
  int flooding_steps_ = 0;
  PhaseSolver solver_;
  std::array<std::vector<double>, 2> samples_;
};

}  // namespace fieldline::lbm
