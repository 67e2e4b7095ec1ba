#pragma once

// Hot loops are compiled once for each instruction set, and one is chosen at run time.
//
// A file named *_simd.cpp is compiled with FIELDLINE_INSTRUCTION_SET defined, and defines `find` of one
// SimdKernels. Everything else in it must be in an unnamed namespace: the linker keeps one copy of an inline
// function, whatever flags it was compiled with.

#include <string_view>

#include "fieldline/device/program.hpp"

namespace fieldline {

enum class InstructionSet { baseline, avx2, avx512 };

[[nodiscard]] std::string_view name_of(InstructionSet set);

/// The widest set that both this build and this processor have. $FIELDLINE_SIMD ("baseline", "avx2",
/// "avx512") chooses another, and is an InputError where that one cannot run.
[[nodiscard]] InstructionSet best_instruction_set();

/// The native kernels of one program. `Family` is any type that names it.
template <class Family, InstructionSet set>
struct SimdKernels {
  static NativeKernel find(std::string_view name, const Specialization& specialization);
};

/// For `Program::native`.
template <class Family>
NativeKernel find_simd_kernel(std::string_view name, const Specialization& specialization) {
  using enum InstructionSet;
  [[maybe_unused]] const InstructionSet set = best_instruction_set();
  if constexpr (FIELDLINE_HAS_AVX512)
    if (set == avx512) return SimdKernels<Family, avx512>::find(name, specialization);
  if constexpr (FIELDLINE_HAS_AVX2)
    if (set == avx2) return SimdKernels<Family, avx2>::find(name, specialization);
  return SimdKernels<Family, baseline>::find(name, specialization);
}

}  // namespace fieldline
