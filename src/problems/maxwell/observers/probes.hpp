#pragma once

// The probes of a `maxwell` case: their histories, their spectra, and their values by frequency.

#include "case/point_sets.hpp"
#include "fieldline/case/result.hpp"
#include "problems/maxwell/sources.hpp"

namespace fieldline {

struct MaxwellSetup;

/// A probe's points in the mesh.
struct MaxwellProbe {
  static constexpr int most_points_with_history = 100;

  /// Refuses a probe that has no point in the mesh.
  [[nodiscard]] static std::vector<MaxwellProbe> read(const Section& root, const dg::Model& model,
                                                      Warnings& warnings);
  [[nodiscard]] bool has_history() const { return count_of(set.points) <= most_points_with_history; }

  PointSet set;
  std::vector<int> found = {};  ///< which points have a location
  std::vector<Location> locations = {};
};

/// From the fields at their locations, at the frequency with this place in the sweep.
void report_probes(const MaxwellSetup& setup, const MaxwellExcitation& excitation, int index,
                   std::span<const std::vector<dg::Phasors>> fields, Json& numbers, Result& result);

/// "probes", or "probes-NAME" for an excitation with a name.
[[nodiscard]] std::string named_for(std::string_view stem, const MaxwellExcitation& excitation);

/// The arrays e_v_m and h_a_m, with `part` after the first letter.
[[nodiscard]] std::vector<FieldArray> arrays_of(std::span<const dg::Fields> values,
                                                std::string_view part = "");

}  // namespace fieldline
