#pragma once

#include "fieldline/device/device.hpp"

namespace fieldline::dg {

/// How a kernel on rows is built and launched.
struct RowProgram {
  Program program;
  Specialization specialization;
  int lanes, workers;

  [[nodiscard]] Grid grid(int batches) const;
};

/// Elements in a batch: as many as fill a warp, or as the device's local memory holds.
[[nodiscard]] int lanes_for(const DeviceInfo& device, int order, Precision precision);

[[nodiscard]] RowProgram stage_program(const DeviceInfo& device, int order, Precision precision);
[[nodiscard]] RowProgram point_program(const DeviceInfo& device, int order, Precision precision);
/// Kernels on single numbers. They need only the precision.
[[nodiscard]] Program value_program();

}  // namespace fieldline::dg
