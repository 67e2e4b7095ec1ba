#pragma once

// How a flow case is run: `[time]`, `[lattice]` and `[output]`.

#include "fieldline/case/case.hpp"
#include "fieldline/device/device.hpp"
#include "fieldline/lbm/flow_model.hpp"

namespace fieldline {

struct FlowSettings {
  [[nodiscard]] static KeyList keys();

  FlowSettings(const Section& root, const Device& device);

  /// Plans the flow, and refuses a given time step or a start of the average that does not suit it.
  [[nodiscard]] lbm::FlowPlan plan(const Section& root, const lbm::FlowModel& model) const;

  lbm::VelocitySet velocities;
  lbm::FlowOptions options;
  std::optional<double> average_from;
  double tolerance = 0;  ///< of a steady flow
  std::vector<std::string> fields;
};

}  // namespace fieldline
