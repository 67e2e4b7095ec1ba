#pragma once

// The boundaries and obstacles of a flow case, as a domain with its boundary values.

#include "case/point_sets.hpp"
#include "fieldline/case/result.hpp"
#include "problems/flow/boundary_entries.hpp"

namespace fieldline {

/// Warns of points that have no value, and refuses a probe that lies outside.
void check_probes(const Section& root, const FlowRegion& region, const lbm::FlowModel& model,
                  const std::vector<PointSet>& probes, Warnings& warnings);

struct FlowBoundary {
  std::string name;
  int patch = 0;
};

struct FlowObstacle {
  std::string name;
  SurfaceMesh mesh;
  Bounds bounds;  ///< of its part within the domain
  Vec3 torque_center;
  std::optional<double> reference_speed, reference_area, reference_length;
  bool is_at_rest = true;
  int patch = 0;
  double spacing = 0;  ///< of the coarsest cells beside it
};

struct FlowSetup {
  using MemoryCheck = std::function<void(const Index3& size, double cells)>;
  /// `[[boundary]]` and `[[obstacle]]`
  [[nodiscard]] static KeyList keys();
  /// For a problem that adds its own, and so without the scales of its coefficients.
  [[nodiscard]] static KeyList obstacle_members();
  [[nodiscard]] static std::vector<Section> obstacles_in(const Section& root);

  /// `require_memory_fit` gets the size of each grid and a lower bound on its fluid cells before any are
  /// allocated. `is_staircase` is for a method whose walls lie half way between cells, and which has one
  /// level.
  FlowSetup(const Section& root, const FlowRegion& region, const lbm::VelocitySet& velocities, bool is_steady,
            const MemoryCheck& require_memory_fit, Warnings& warnings, bool is_staircase = false);

  /// Of the boundary or the obstacle.
  [[nodiscard]] std::string name_of(int patch) const;
  /// Puts the constants of the boundaries under `method`.
  void record_rules(Result& result) const;

  lbm::FlowModel model;  ///< with its domain, levels, boundary values and depth
  std::vector<FlowBoundary> boundaries;
  std::vector<FlowObstacle> obstacles;
};

}  // namespace fieldline
