#pragma once

#include "device/cpu/instruction_set.hpp"
#include "device/kernel_files.hpp"

namespace fieldline {

struct SearchKernels;

[[nodiscard]] inline Program search_program() {
  return {kernel_files_in(
              "", {"device/kernels/bits", "particles/kernels/search_parameters", "particles/kernels/search"}),
          find_simd_kernel<SearchKernels>};
}

/// Groups large enough that a processor's threads spend their time in them.
[[nodiscard]] inline Grid grid_over(std::size_t items) { return Grid::covering(items, 256); }

}  // namespace fieldline
