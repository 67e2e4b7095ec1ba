#pragma once

// What a flow case gives on its boundaries.

#include "lbm/boundaries/patch.hpp"
#include "problems/flow/region.hpp"

namespace fieldline {

/// Of x, y, z and, with `in_time`, of t.
[[nodiscard]] lbm::Quantity read_quantity(const Section& section, const ValueKey& key, bool in_time = true);
[[nodiscard]] lbm::VectorQuantity read_quantity(const Section& section, const VectorKey& key,
                                                bool in_time = true);

/// One of `[[boundary]]`.
struct BoundaryEntry {
  static const TablesKey key;
  static const NumberKey roughness_key;
  /// Those that two phases have too.
  [[nodiscard]] static KeyList members();

  /// The triangles of the surface and the faces of the box that it names.
  struct Extent {
    std::vector<int> triangles, faces;
  };

  /// Refuses a slip that is oblique, and gives an inflow its profile and its flow rate. `given` is that of
  /// the patch.
  void fit_to(const lbm::Patch& patch, const FlowRegion& region, bool is_staircase,
              lbm::BoundaryValue& given) const;

  Section section;
  std::string name;
  lbm::Condition condition;
  lbm::BoundaryRule rule;
  Extent extent;
  lbm::BoundaryValue value;
};

/// Also shows them.
[[nodiscard]] std::vector<BoundaryEntry> read_boundaries(const std::vector<Section>& sections,
                                                         const FlowRegion& region, bool is_steady);
/// The axis of one that enters through a face of an empty box, and has pressures beside it. Those become
/// outflows, through which its sound leaves.
[[nodiscard]] std::optional<int> find_free_stream(std::span<BoundaryEntry> entries, const FlowRegion& region);
/// A guess from the inlets, before there are any cells; 0 without one.
[[nodiscard]] double guess_inflow_speed(const Section& root, const Bounds& box);

}  // namespace fieldline
