// The CPU's form of kernels/far.h: the lanes run over the trial triangles of a tile.

#include "bem/cpu/variants.hpp"

#define FL_UNROLL_TEST_POINTS
#define FL_UNROLL_TRIAL_POINTS

namespace fieldline {
namespace bem {
namespace {

template <class scalar, bool IS_COMPLEX, bool HAS_DECAY, bool IS_MIXED, int CORNERS>
struct Kernels : WorkItem {
  using real = Lanes<scalar, 2>;
  // Each needs those before it.
  // clang-format off
#include "bem/kernels/parameters.h"
#include "bem/physics/green.h"
#include "bem/kernels/search.h"
#include "bem/physics/integrand.h"
#include "bem/physics/far_pair.h"
  // clang-format on

  static constexpr int lanes = real::count, parts = IS_COMPLEX ? 2 : 1;
  static_assert(PATCH % lanes == 0 && lanes <= 64);

  /// What a tile reads and writes.
  struct Tile {
    Wave wave;
    bool has_curls;
    TrianglePairs pairs;
    const int *test_functions, *trial_functions;
    int test_begin, test_count, trial_begin, trial_count;
    scalar* matrix;
    int64 row_length;

    [[nodiscard]] int64 record_size() const { return RECORD_POINTS + 3 * pairs.far_points; }
  };

  /// As many trial triangles as there are lanes.
  struct Columns {
    Trial trial;
    real points[3 * MAX_FAR_POINTS];
    std::uint64_t skipped[PATCH];  // for each test triangle, the lanes whose pair is not far
    int first, count;
    int offsets[3 * lanes], offset_count;  // of the distinct entries in a row that they add to

    void load(const Tile& tile, int first_in_tile) {
      first = tile.trial_begin + first_in_tile;
      count = std::min(lanes, tile.trial_count - first_in_tile);
      const auto gather = [&](int field) {
        scalar values[lanes];
        for (int k = 0; k < lanes; ++k)
          values[k] = tile.pairs.trial_records[(first + std::min(k, count - 1)) * tile.record_size() + field];
        return FL_LOAD_LANES(values);
      };
      real fields[RECORD_RADIUS];
      for (int field = 0; field < RECORD_RADIUS; ++field) fields[field] = gather(field);
      trial = make_trial(fields);
      for (int k = 0; k < 3 * tile.pairs.far_points; ++k) points[k] = gather(RECORD_POINTS + k);

      offset_count = 0;
      for (int k = 0; CORNERS == 3 && k < 3 * count; ++k) {
        const int offset = tile.trial_functions[4 * (first + k / 3) + k % 3] * parts;
        if (offset >= 0 && std::find(offsets, offsets + offset_count, offset) == offsets + offset_count)
          offsets[offset_count++] = offset;
      }

      std::fill_n(skipped, PATCH, 0);
      for (int k = 0; k < count; ++k) {
        const int j = first + k, end = tile.pairs.near.starts[j + 1];
        for (int pair =
                 first_not_below(tile.pairs.near.items, tile.pairs.near.starts[j], end, tile.test_begin);
             pair < end && tile.pairs.near.items[pair] < tile.test_begin + PATCH; ++pair)
          skipped[tile.pairs.near.items[pair] - tile.test_begin] |= std::uint64_t{1} << k;
        for (int i = j + 1 - tile.test_begin; tile.pairs.is_upper && i < PATCH; ++i)
          skipped[i] |= std::uint64_t{1} << k;
      }
    }

    [[gnu::always_inline]] void prefetch(const scalar* row) const {
      for (int k = 0; k < offset_count; ++k) __builtin_prefetch(row + offsets[k], 1);
    }

    [[gnu::always_inline]] void add_pairs(Value block[CORNERS][CORNERS], const Tile& tile, int i) const {
      real keep = scalar{1};
      if (skipped[i] != 0) {
        scalar flags[lanes];
        for (int k = 0; k < lanes; ++k) flags[k] = (skipped[i] >> k & 1) != 0 ? 0 : 1;
        keep = FL_LOAD_LANES(flags);
      }
      add_far_pair(block, keep, tile.pairs.test_records + (tile.test_begin + i) * tile.record_size(), &trial,
                   points, tile.pairs.far_points, tile.pairs.far_rule, tile.pairs.far_rule, tile.wave,
                   CORNERS == 3 && tile.has_curls);
    }
  };

  static void store_constant(const Tile& tile) {
    Columns all[PATCH / lanes];
    const int used = pieces(tile.trial_count, lanes);
    for (int c = 0; c < used; ++c) all[c].load(tile, c * lanes);
    for (int i = 0; i < tile.test_count; ++i)
      for (int c = 0; c < used; ++c) {
        Value block[CORNERS][CORNERS];
        clear_block(block);
        all[c].add_pairs(block, tile, i);
        scalar* const entries =
            tile.matrix + (tile.test_begin + i) * tile.row_length + int64{all[c].first} * parts;
        if (!IS_COMPLEX && all[c].count == lanes) {
          store_lanes(entries, block[0][0].re);
          continue;
        }
        for (int k = 0; k < all[c].count * parts; ++k)
          entries[k] = lane(k % parts == 0 ? block[0][0].re : block[0][0].im, k / parts);
      }
  }

  static void add_row(const Tile& tile, const Columns& columns, int row, const Value sums[CORNERS]) {
    scalar* const entries = tile.matrix + row * tile.row_length;
    for (int b = 0; b < CORNERS; ++b) {
      scalar re[lanes], im[lanes];
      store_lanes(re, sums[b].re);
      store_lanes(im, sums[b].im);
      for (int k = 0; k < columns.count; ++k) {
        const int64 column = tile.trial_functions[4 * (columns.first + k) + b];
        if (column < 0) continue;
        entries[column * parts] += re[k];
        if (IS_COMPLEX) entries[column * parts + 1] += im[k];
      }
    }
  }

  static void add_linear(const Tile& tile) {
    for (int first = 0; first < tile.trial_count; first += lanes) {
      Columns columns;
      columns.load(tile, first);
      Value block[CORNERS][CORNERS];
      clear_block(block);
      for (int i = 0; i < tile.test_count; ++i) {
        const int* const functions = tile.test_functions + 4 * int64{tile.test_begin + i};
        for (int a = 0; a < CORNERS; ++a)
          if ((functions[3] >> a & 1) != 0 && functions[a] >= 0)
            columns.prefetch(tile.matrix + functions[a] * tile.row_length);
        columns.add_pairs(block, tile, i);
        for (int a = 0; a < CORNERS; ++a) {
          if ((functions[3] >> a & 1) == 0) continue;
          if (functions[a] >= 0) add_row(tile, columns, functions[a], block[a]);
          std::fill_n(block[a], CORNERS, zero_value());
        }
      }
    }
  }

  void far_tiles(TrianglePairs pairs, Patches tests, Patches trials, PatchColumns /*touched*/,
                 MatrixRows matrix) {
    const int trial_begin = PATCH * trials.numbers[trials.first + group[0]];
    const int test_begin = PATCH * tests.numbers[tests.first + group[1]];
    if (pairs.is_upper && test_begin > trial_begin) return;
    const int64 row_length = int64{matrix.columns} * parts;
    const Tile tile{.wave = load_wave(pairs.settings),
                    .has_curls = has_hypersingular_term(pairs.settings) != 0,
                    .pairs = pairs,
                    .test_functions = tests.functions,
                    .trial_functions = trials.functions,
                    .test_begin = test_begin,
                    .test_count = std::min<int>(PATCH, pairs.test_count - test_begin),
                    .trial_begin = trial_begin,
                    .trial_count = std::min<int>(PATCH, pairs.trial_count - trial_begin),
                    .matrix = matrix.entries + matrix.first_row * row_length,
                    .row_length = row_length};
    if constexpr (CORNERS == 1)
      store_constant(tile);
    else
      add_linear(tile);
  }
};

}  // namespace
}  // namespace bem

template <>
NativeKernel SimdKernels<bem::FarKernels, this_instruction_set>::find(std::string_view name,
                                                                      const Specialization& specialization) {
  return bem::with_operator_options(
      specialization, [&]<class Real, auto... options>() {
        return kernel_named<per_group<&bem::Kernels<Real, options...>::far_tiles>>(name);
      });
}

}  // namespace fieldline
