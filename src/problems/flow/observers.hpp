#pragma once

// What is measured of a flow.

#include "fieldline/lbm/flow.hpp"
#include "problems/flow/setup.hpp"
#include "run/observer.hpp"

namespace fieldline {

/// The scales of an obstacle's coefficients. The speed is 0 where nothing gives one.
struct Reference {
  Reference(const FlowObstacle& obstacle, const FlowRegion& region, Vec3 stream, bool has_speed);

  Vec3 direction{1, 0, 0};  ///< of the drag
  double speed = 0, area = 0, length = 0;
};

/// Adds those of the whole flow, of its boundaries and of its obstacles. `settled` gives the time from which
/// frequencies are sought, if they are. All must outlive them.
void add_flow_observers(Observers& observers, const lbm::Flow& flow, const FlowSetup& setup,
                        const std::vector<Reference>& references, double first_energy,
                        const std::function<std::optional<double>(const TimeSeries&)>& settled);

}  // namespace fieldline
