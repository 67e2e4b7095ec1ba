#pragma once

// What a scan tells without a flow: its formation factor, the sizes of its pores, and how they drain.

#include "case/image_keys.hpp"
#include "fieldline/case/result.hpp"

namespace fieldline {

/// The fluids of drainage and of relative permeabilities.
struct PoreFluids {
  double surface_tension = 0;
  double contact_angle = 0;  ///< in radians, within the wetting one
};

/// The share of the grid's volume. A grey scan has parts of voxels.
[[nodiscard]] double porosity_of(const Scan& scan);
/// Adds the threshold of a grey scan, its histogram and a slice, and the error of the porosity.
void report_threshold(Result& result, const Scan& scan, bool estimates);

/// That `report_pore_space` takes on the host, at most.
[[nodiscard]] double pore_space_bytes(const Voxels& pores);
/// With its errors where it `estimates`. `tolerance` is that of the formation factor.
void report_pore_space(Result& result, const Scan& scan, std::span<const int> axes, const PoreFluids& fluids,
                       double tolerance, bool estimates);

}  // namespace fieldline
