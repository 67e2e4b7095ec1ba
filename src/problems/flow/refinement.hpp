#pragma once

// Where a case asks for finer cells.

#include "lbm/refinement/layout.hpp"
#include "problems/flow/region.hpp"

namespace fieldline {

struct RefinementKeys {
  /// Of an obstacle or a boundary.
  static const NumberKey spacing;
  /// `[[refine]]`
  static const TablesKey regions;
};

/// Of a flow that may be refined.
[[nodiscard]] SpacingNeeds refined_needs(const Section& root, std::vector<Section> obstacles,
                                         std::span<const Section> boundaries,
                                         std::function<double(const Bounds&)> reynolds_per_metre);

/// Collects the wishes of a case.
class Refinements {
 public:
  /// Reads `[[refine]]`. `region` must outlive it.
  Refinements(const Section& root, const FlowRegion& region, Warnings& warnings);

  /// `stream` has the length 1, or 0 where its direction is not known.
  void add_obstacle(int index, const Section& entry, const SurfaceMesh& mesh, Vec3 stream);
  /// Its `triangles` are those of the region's surface, and its `faces` those of the box.
  void add_boundary(const Section& entry, std::span<const int> triangles, std::span<const int> faces);

  std::vector<lbm::Refinement> all;

 private:
  [[nodiscard]] int level_of(const Section& entry, const NumberKey& key) const;
  [[nodiscard]] double band(double cells) const;

  const FlowRegion& region_;
  double fineness_;  ///< of this run of the study over the case's own
};

}  // namespace fieldline
