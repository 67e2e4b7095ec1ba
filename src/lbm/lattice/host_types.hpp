#pragma once

#include "fieldline/device/either_precision.hpp"
#include "lbm/lattice/programs.hpp"

namespace fieldline::lbm {

/// The structs that kernels take, as the host fills them in.
struct Host : HostTypes {
  using stored = void;
  // clang-format off
#include "lbm/physics/model.h"
#include "lbm/kernels/parameters.h"
  // clang-format on
};

}  // namespace fieldline::lbm
