#pragma once

// IEEE 754 numbers of 16 bits, as storage for floats.

#include <bit>
#include <cstdint>

namespace fieldline {
inline namespace dialect {

using binary16 = std::uint16_t;

[[gnu::always_inline]] inline float load_binary16(const binary16* address) {
  const std::uint32_t sign = (*address & 0x8000U) << 16, rest = (*address & 0x7fffU) << 13;
  const bool is_subnormal = rest < 0x00800000U, is_finite = rest < 0x0f800000U;
  const float size = is_subnormal ? static_cast<float>(rest) * 0x1p-37F
                                  : std::bit_cast<float>(rest + (is_finite ? 0x38000000U : 0x70000000U));
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(size) | sign);
}

/// Rounds to the nearest, and to the even one of two.
[[gnu::always_inline]] inline void store_binary16(binary16* address, float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t size = bits & 0x7fffffffU;
  std::uint32_t rest = (size - 0x38000000U + 0xfffU + (size >> 13 & 1)) >> 13;
  // Beside 0.5, a float has the resolution of a subnormal.
  if (size < 0x38800000U) rest = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7ffU;
  if (size >= 0x47800000U) rest = size > 0x7f800000U ? 0x7e00U : 0x7c00U;
  *address = static_cast<binary16>((bits >> 16 & 0x8000U) | rest);
}

}  // namespace dialect
}  // namespace fieldline
