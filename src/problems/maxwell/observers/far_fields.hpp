#pragma once

#include "case/point_sets.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/dg/far_field.hpp"
#include "problems/maxwell/sources.hpp"

namespace fieldline {

struct MaxwellSetup;

/// The far fields of a `maxwell` case: radar cross-sections for one plane wave, and else directivities and
/// gains.
struct MaxwellFarFields {
  MaxwellFarFields(const Section& root, const MaxwellBands& bands, const dg::Model& model, int order,
                   Warnings& warnings);

  std::vector<PointSet> patterns;
  std::optional<dg::FarFieldSurface> surface;  ///< where there are patterns
};

/// Of a driven port, in watts.
struct FeedPower {
  double incident, accepted;
};

/// From the fields on the surface at the frequency with this place in the sweep.
void report_far_fields(const MaxwellSetup& setup, const MaxwellExcitation& excitation, int index,
                       std::span<const dg::Phasors> fields, std::optional<FeedPower> feed, Json& numbers,
                       Result& result);

}  // namespace fieldline
