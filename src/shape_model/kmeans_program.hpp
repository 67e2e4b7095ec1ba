#pragma once

#include "device/cpu/instruction_set.hpp"
#include "embedded.hpp"
#include "fieldline/device/either_precision.hpp"

namespace fieldline {

struct KMeansKernels : HostTypes {
#include "shape_model/kernels/kmeans_layout.h"
};

/// Of one work item on the CPU: a multiple of the lanes of every instruction set.
inline constexpr int native_item_points = 32;

[[nodiscard]] inline Program kmeans_program() {
  return {{kernel_file("shape_model/kernels/kmeans_layout.h"), kernel_file("shape_model/kernels/kmeans.h")},
          find_simd_kernel<KMeansKernels>};
}

[[nodiscard]] inline Specialization kmeans_specialization(Precision precision) {
  return Specialization{precision}.define("ITEM_POINTS", 1);
}

}  // namespace fieldline
