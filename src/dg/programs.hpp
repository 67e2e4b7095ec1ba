#pragma once

#include "dg/tables.hpp"
#include "fieldline/device/either_precision.hpp"
#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

/// The kernels' parameters, and their flux, for the host.
struct Host : HostTypes {
  using real = double;
  static constexpr auto edge_axis = Shared::edge_axis;
#include "dg/kernels/parameters.h"
#include "dg/physics/metric.h"
// After the metric, which it uses.
#include "dg/physics/flux.h"
};

/// How a kernel on rows is built and launched.
struct RowProgram {
  Program program;
  Specialization specialization;
  int lanes, workers;

  [[nodiscard]] Grid grid(int batches) const;
};

/// Elements in a batch: as many as fill a warp, or as the device's local memory holds.
[[nodiscard]] int lanes_for(const DeviceInfo& device, const Scheme& scheme);

[[nodiscard]] RowProgram stage_program(const DeviceInfo& device, const Scheme& scheme, bool has_local_steps);
/// All other kernels on rows.
[[nodiscard]] RowProgram point_program(const DeviceInfo& device, const Scheme& scheme);
/// Kernels on single numbers. They need only the precision.
[[nodiscard]] Program value_program();

}  // namespace fieldline::dg
