#pragma once

// Moves of one line of a tile: sixteen cells of a row. Only *_simd.cpp files include this.

#include <bit>
#include <cstring>

#include "device/cpu/lanes.hpp"
#include "lbm/programs.hpp"

namespace fieldline::lbm {
namespace {

/// One bit for each cell of a tile.
using TileBits = unsigned;
constexpr TileBits whole_tile = (1U << tile_cells) - 1;  // NOLINT(misc-definitions-in-headers): as above

/// The cells whose masks have one of `bits`.
[[gnu::always_inline]] inline TileBits cells_with(const int* masks, int bits) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask(_mm512_loadu_si512(masks), _mm512_set1_epi32(bits));
#elif defined(__SSE2__)
  const auto clear = [&](int first) {
    const __m128i four = _mm_loadu_si128(reinterpret_cast<const __m128i*>(masks + first));
    return _mm_cmpeq_epi32(_mm_and_si128(four, _mm_set1_epi32(bits)), _mm_setzero_si128());
  };
  return whole_tile ^ _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(clear(0), clear(4)),
                                                        _mm_packs_epi32(clear(8), clear(12))));
#else
  TileBits cells = 0;
  for (int cell = 0; cell < tile_cells; ++cell) cells |= TileBits{(masks[cell] & bits) != 0} << cell;
  return cells;
#endif
}

/// Touches no memory of the other cells, which may be another thread's.
template <class T>
[[gnu::always_inline]] inline void copy_cells(T* to, const T* from, TileBits cells) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 2) {
    _mm256_mask_storeu_epi16(to, cells, _mm256_maskz_loadu_epi16(cells, from));
  } else if constexpr (sizeof(T) == 4) {
    _mm512_mask_storeu_ps(to, cells, _mm512_maskz_loadu_ps(cells, from));
  } else {
    _mm512_mask_storeu_pd(to, cells, _mm512_maskz_loadu_pd(cells, from));
    _mm512_mask_storeu_pd(to + 8, cells >> 8, _mm512_maskz_loadu_pd(cells >> 8, from + 8));
  }
#else
  constexpr int quarter = tile_cells / 4;
  FL_UNROLL
  for (int first = 0; first < tile_cells; first += quarter)
    if ((~cells >> first & 15) == 0) {
      std::memcpy(to + first, from + first, quarter * sizeof(T));
      cells ^= 15U << first;
    }
  for (; cells != 0; cells &= cells - 1) to[__builtin_ctz(cells)] = from[__builtin_ctz(cells)];
#endif
}

inline void widen(const binary16* from, float* to, int count) {
#if defined(__F16C__)
  for (int i = 0; i < count; i += 8)
    _mm256_storeu_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i))) *
                                 (1 / float{STORAGE_SCALE}));
#else
  for (int i = 0; i < count; ++i) to[i] = load_binary16(from + i) * (1 / float{STORAGE_SCALE});
#endif
}

inline void narrow(const float* from, binary16* to, int count) {
#if defined(__F16C__)
  for (int i = 0; i < count; i += 8)
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm256_cvtps_ph(_mm256_loadu_ps(from + i) * float{STORAGE_SCALE}, _MM_FROUND_TO_NEAREST_INT));
#else
  for (int i = 0; i < count; ++i) store_binary16(to + i, from[i] * float{STORAGE_SCALE});
#endif
}

/// While it lives, results too small for a normal number are zero. The front of a disturbance is full of
/// them, and each would cost a hundred cycles.
class FlushToZero {
 public:
#if defined(__SSE2__)
  FlushToZero() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;
  ~FlushToZero() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
#endif
};

}  // namespace
}  // namespace fieldline::lbm
