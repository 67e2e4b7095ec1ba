#pragma once

#include "fieldline/lbm/flow_model.hpp"

namespace fieldline::lbm {

/// The scales of a flow, as its sources and its geometry give them before it runs. SI units.
struct FlowScales {
  /// `duration` is infinite for a steady flow. Throws InputError for sources that no flow can follow.
  FlowScales(const FlowModel& model, double duration);

  double extent = 0;              ///< the longest side of the grid
  double width = 0;               ///< that of a slit with the same volume and walls; infinite without walls
  double hydraulic_diameter = 0;  ///< four times the volume over the area of the walls
  double speed = 0;
  double acceleration = 0;  ///< the strongest
  Vec3 stream;
  double least_pressure = Bounds::infinity, most_pressure = -Bounds::infinity;
  double frequency = 0;           ///< the highest of any source
  double acoustic_frequency = 0;  ///< and of those that sound has to carry through the domain
  bool has_inlet_or_outlet = false, has_sudden_inflow = false;
  bool varies_in_time = false;
  bool has_unnamed_walls = false;  ///< those of the first patch
};

/// In cells and steps. Pressure spreads faster at a low viscosity, and velocity at a high one. This damps the
/// slowest sound wave of a narrow channel about critically, so both take about as long.
[[nodiscard]] inline double quickest_viscosity(double width, double length) {
  return std::max(0.3 * width * width / length, 0.004);
}

/// Fluid cells from all over the grid.
[[nodiscard]] std::vector<Vec3> some_centers(const Voxels& fluid, int most);

}  // namespace fieldline::lbm
