#pragma once

// Moves of one line of a tile: sixteen cells of a row. Only *_simd.cpp files include this.

#include <cstring>

#include "device/cpu/flush_to_zero.hpp"
#include "device/cpu/lanes.hpp"
#include "lbm/lattice/programs.hpp"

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

template <class T>
[[gnu::noinline]] void copy_some_cells(T* to, const T* from, TileBits cells) {
  constexpr int quarter = tile_cells / 4;
  FL_UNROLL
  for (int first = 0; first < tile_cells; first += quarter)
    if ((~cells >> first & 15) == 0) {
      std::memcpy(to + first, from + first, quarter * sizeof(T));
      cells ^= 15U << first;
    }
  for (; cells != 0; cells &= cells - 1) to[__builtin_ctz(cells)] = from[__builtin_ctz(cells)];
}

template <class T>
[[gnu::always_inline]] inline void copy_cells(T* to, const T* from, TileBits cells) {
  if (cells == whole_tile) return (void)std::memcpy(to, from, tile_cells * sizeof(T));
  copy_some_cells(to, from, cells);
}

/// The values of a tile. With AVX-512 they stay in registers.
template <class T>
struct alignas(std::min<std::size_t>(tile_cells * sizeof(T), 64)) Line {
  T cells[tile_cells];
};

/// Touches no memory of the other cells, which may be another thread's.
template <class T>
[[gnu::always_inline]] inline void load_cells(Line<T>& line, const T* from, TileBits cells) {
#if defined(__AVX512F__)
  T* const to = line.cells;
  if constexpr (sizeof(T) == 2) {
    _mm256_storeu_epi16(to, _mm256_mask_loadu_epi16(_mm256_loadu_epi16(to), cells, from));
  } else if constexpr (sizeof(T) == 4) {
    _mm512_store_ps(to, _mm512_mask_loadu_ps(_mm512_load_ps(to), cells, from));
  } else {
    _mm512_store_pd(to, _mm512_mask_loadu_pd(_mm512_load_pd(to), cells, from));
    _mm512_store_pd(to + 8, _mm512_mask_loadu_pd(_mm512_load_pd(to + 8), cells >> 8, from + 8));
  }
#else
  copy_cells(line.cells, from, cells);
#endif
}

template <class T>
[[gnu::always_inline]] inline void store_cells(T* to, const Line<T>& line, TileBits cells) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 2) {
    _mm256_mask_storeu_epi16(to, cells, _mm256_loadu_epi16(line.cells));
  } else if constexpr (sizeof(T) == 4) {
    _mm512_mask_storeu_ps(to, cells, _mm512_load_ps(line.cells));
  } else {
    _mm512_mask_storeu_pd(to, cells, _mm512_load_pd(line.cells));
    _mm512_mask_storeu_pd(to + 8, cells >> 8, _mm512_load_pd(line.cells + 8));
  }
#else
  copy_cells(to, line.cells, cells);
#endif
}

/// Cell n is loaded from `from[places[n]]`.
template <class T>
[[gnu::always_inline]] inline void load_listed_cells(Line<T>& line, const T* from, const int* places,
                                                     TileBits cells) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4)
    return _mm512_store_ps(line.cells, _mm512_mask_i32gather_ps(_mm512_load_ps(line.cells), cells,
                                                                _mm512_loadu_si512(places), from, 4));
#endif
  for (; cells != 0; cells &= cells - 1)
    line.cells[__builtin_ctz(cells)] = from[places[__builtin_ctz(cells)]];
}

/// The slots of a tile that lie side by side.
struct Adjacent {
  int64 first;

  template <class T>
  [[gnu::always_inline]] Line<T> load(const T* slots) const {
    Line<T> line{};
    load_cells(line, slots + first, whole_tile);
    return line;
  }
  template <class T>
  [[gnu::always_inline]] void store(T* slots, const Line<T>& line) const {
    store_cells(slots + first, line, whole_tile);
  }
};

/// Those from `shifted` on, but from `own` on for blocked cells, and `period` further for one that wraps.
struct Mixed {
  int64 shifted, own;
  int period;
  TileBits blocked, wrapping;

  template <class T>
  [[gnu::always_inline]] Line<T> load(const T* slots) const {
    Line<T> line{};
    load_cells(line, slots + shifted, whole_tile & ~blocked & ~wrapping);
    if (blocked != 0) load_cells(line, slots + own, blocked);
    if (wrapping != 0) load_cells(line, slots + shifted + period, wrapping);
    return line;
  }
  template <class T>
  [[gnu::always_inline]] void store(T* slots, const Line<T>& line) const {
    store_cells(slots + shifted, line, whole_tile & ~blocked & ~wrapping);
    if (blocked != 0) store_cells(slots + own, line, blocked);
    if (wrapping != 0) store_cells(slots + shifted + period, line, wrapping);
  }
};

/// Any slots.
struct Listed {
  alignas(64) int64 places[tile_cells];

  template <class T>
  [[gnu::always_inline]] Line<T> load(const T* slots) const {
    Line<T> line;
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4) {
      const auto eight = [&](int n) { return _mm512_i64gather_ps(_mm512_load_si512(places + n), slots, 4); };
      _mm512_store_ps(line.cells, _mm512_insertf32x8(_mm512_castps256_ps512(eight(0)), eight(8), 1));
      return line;
    }
#endif
    FL_UNROLL
    for (int n = 0; n < tile_cells; ++n) line.cells[n] = slots[places[n]];
    return line;
  }
  template <class T>
  [[gnu::always_inline]] void store(T* slots, const Line<T>& line) const {
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4) {
      const __m512 all = _mm512_load_ps(line.cells);
      _mm512_i64scatter_ps(slots, _mm512_load_si512(places), _mm512_castps512_ps256(all), 4);
      _mm512_i64scatter_ps(slots, _mm512_load_si512(places + 8), _mm512_extractf32x8_ps(all, 1), 4);
      return;
    }
#endif
    FL_UNROLL
    for (int n = 0; n < tile_cells; ++n) slots[places[n]] = line.cells[n];
  }
};

template <class T>
[[gnu::always_inline]] inline void widen(const Line<T>& line, Arithmetic<T>* to) {
  if constexpr (sizeof(T) > sizeof(binary16)) {
    store_cells(to, line, whole_tile);
  } else {
#if defined(__AVX512F__)
    _mm512_storeu_ps(
        to, _mm512_maskz_cvtph_ps(whole_tile, _mm256_loadu_epi16(line.cells)) * (1 / float{STORAGE_SCALE}));
#elif defined(__F16C__)
    for (int n = 0; n < tile_cells; n += 8)
      _mm256_storeu_ps(to + n,
                       _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(line.cells + n))) *
                           (1 / float{STORAGE_SCALE}));
#else
    for (int n = 0; n < tile_cells; ++n) to[n] = load_binary16(line.cells + n) * (1 / float{STORAGE_SCALE});
#endif
  }
}

template <class T>
[[gnu::always_inline]] inline Line<T> narrow(const Arithmetic<T>* from) {
  if constexpr (sizeof(T) > sizeof(binary16)) {
    return Adjacent{0}.load(from);
  } else {
    Line<T> line;
#if defined(__AVX512F__)
    _mm256_storeu_epi16(line.cells,
                        _mm512_maskz_cvtps_ph(whole_tile, _mm512_loadu_ps(from) * float{STORAGE_SCALE},
                                              _MM_FROUND_TO_NEAREST_INT));
#elif defined(__F16C__)
    for (int n = 0; n < tile_cells; n += 8)
      _mm_storeu_si128(
          reinterpret_cast<__m128i*>(line.cells + n),
          _mm256_cvtps_ph(_mm256_loadu_ps(from + n) * float{STORAGE_SCALE}, _MM_FROUND_TO_NEAREST_INT));
#else
    for (int n = 0; n < tile_cells; ++n) store_binary16(line.cells + n, from[n] * float{STORAGE_SCALE});
#endif
    return line;
  }
}

}  // namespace
}  // namespace fieldline::lbm
