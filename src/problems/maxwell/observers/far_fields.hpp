#pragma once

#include "case/point_sets.hpp"
#include "fieldline/dg/far_field.hpp"
#include "problems/maxwell/sources.hpp"

namespace fieldline {

/// The far fields of a `maxwell` case: radar cross-sections for one plane wave, and else directivities.
struct MaxwellFarFields {
  MaxwellFarFields(const Section& root, const MaxwellBands& bands, const dg::Model& model, int order,
                   Warnings& warnings);

  std::vector<PointSet> patterns;
  std::optional<dg::FarFieldSurface> surface;  ///< where there are patterns
};

}  // namespace fieldline
