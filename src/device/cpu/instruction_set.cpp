#include "device/cpu/instruction_set.hpp"

#include <array>
#include <cstdlib>

#include "fieldline/base/error.hpp"

namespace fieldline {
namespace {

bool can_run(InstructionSet set) {
#if FIELDLINE_HAS_AVX512
  if (set == InstructionSet::avx512)
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
#if FIELDLINE_HAS_AVX2
  if (set == InstructionSet::avx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
  return set == InstructionSet::baseline;
}

}  // namespace

std::string_view name_of(InstructionSet set) {
  constexpr std::array names{"baseline", "avx2", "avx512"};
  return names[static_cast<int>(set)];
}

InstructionSet best_instruction_set() {
  const char* const setting = std::getenv("FIELDLINE_SIMD");
  const std::string_view wanted = setting == nullptr ? "" : setting;
  for (const InstructionSet set : {InstructionSet::avx512, InstructionSet::avx2, InstructionSet::baseline})
    if (can_run(set) && (wanted.empty() || wanted == name_of(set))) return set;
  throw InputError("FIELDLINE_SIMD is '{}', which this build or this processor lacks; unset it", wanted);
}

}  // namespace fieldline
