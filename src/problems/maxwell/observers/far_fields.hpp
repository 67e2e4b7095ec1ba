#pragma once

#include "fieldline/dg/far_field.hpp"
#include "problems/common/figures.hpp"
#include "problems/maxwell/sources.hpp"
#include "run/observer.hpp"

namespace fieldline {

class MaxwellRun;

/// The far fields of a `maxwell` case: radar cross-sections for one plane wave, and else directivities.
struct MaxwellFarFields {
  MaxwellFarFields(const Section& root, const MaxwellBands& bands, const dg::Model& model, int order,
                   Warnings& warnings);

  /// Where there are patterns.
  void add_observer(Observers& observers, const MaxwellRun& run) const;
  /// `fields` are the amplitudes at the locations of the surface.
  [[nodiscard]] Json report(Result& result, const MaxwellExcitation& excitation,
                            const SweepPoint& sweep_point, std::span<const dg::Phasors> fields) const;

  std::vector<PointSet> patterns;
  std::optional<dg::FarFieldSurface> surface;  ///< where there are patterns
};

}  // namespace fieldline
