#pragma once

// The memory for lists of neighbours, which kernels/lists.h describes.

#include "particles/sph/context.hpp"

namespace fieldline::sph {

/// That the list of one of so many particles takes. It is 0 on the CPU, which walks the rows with its lanes,
/// and where the lists would not fit or take over a third of the device's memory.
[[nodiscard]] int list_bytes(const DeviceInfo& device, const Basin& basin, const CellGrid& grid, double fluid,
                             double walls);

[[nodiscard]] Host::Lists allocate_lists(const Context& context, int fluid);

}  // namespace fieldline::sph
