#pragma once

#include "fieldline/case/point_sets.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/dg/far_field.hpp"
#include "problems/maxwell_sources.hpp"

namespace fieldline {

/// The far fields of a `maxwell` case: radar cross-sections for one plane wave, and else directivities.
struct MaxwellFarFields {
  MaxwellFarFields(const Section& root, const MaxwellBands& bands, const dg::Model& model, int order,
                   Warnings& warnings);

  /// `fields` are the amplitudes at the locations of the surface.
  [[nodiscard]] Json report(Result& result, const MaxwellExcitation& excitation, double frequency,
                            std::span<const dg::Phasors> fields) const;

  std::vector<PointSet> patterns;
  std::optional<dg::FarFieldSurface> surface;  ///< where there are patterns
};

}  // namespace fieldline
