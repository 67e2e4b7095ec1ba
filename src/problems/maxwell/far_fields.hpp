#pragma once

#include "fieldline/dg/far_field.hpp"
#include "problems/common/figures.hpp"
#include "problems/maxwell/sources.hpp"

namespace fieldline {

/// The far fields of a `maxwell` case: radar cross-sections for one plane wave, and else directivities.
struct MaxwellFarFields {
  MaxwellFarFields(const Section& root, const MaxwellBands& bands, const dg::Model& model, int order,
                   Warnings& warnings);

  /// `fields` are the amplitudes at the locations of the surface.
  [[nodiscard]] Json report(Result& result, const MaxwellExcitation& excitation, const Occasion& occasion,
                            std::span<const dg::Phasors> fields) const;

  std::vector<PointSet> patterns;
  std::optional<dg::FarFieldSurface> surface;  ///< where there are patterns
};

}  // namespace fieldline
