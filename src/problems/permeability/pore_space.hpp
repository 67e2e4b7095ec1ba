#pragma once

// What a scan tells without a flow: its formation factor, the sizes of its pores, and how they drain.

#include "case/image_keys.hpp"
#include "fieldline/case/result.hpp"
#include "geometry/pore_sizes.hpp"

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

/// In voxels.
struct PoreSpace {
  struct Estimate {
    double value, error;
  };
  struct Passage {
    int axis;
    Estimate formation_factor;  ///< not a number where the axis is blocked
    double critical_radius = 0;
    std::vector<Opening> drainage{};
  };

  std::vector<Passage> passages;
  std::vector<Opening> sizes;
  double wall_area = 0;
};

/// That `measure_pore_space` takes on the host, at most.
[[nodiscard]] double pore_space_bytes(const Voxels& pores);
/// `tolerance` is that of the formation factor.
[[nodiscard]] PoreSpace measure_pore_space(const Scan& scan, std::span<const int> axes, double tolerance);
/// With its errors where it `estimates`.
void report_pore_space(Result& result, const Scan& scan, const PoreSpace& space, const PoreFluids& fluids,
                       bool estimates);

}  // namespace fieldline
