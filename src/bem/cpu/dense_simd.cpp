// The CPU's form of kernels/dense.h.

#include "bem/assembly/programs.hpp"
#include "device/cpu/lanes.hpp"

namespace fieldline {
namespace bem {
namespace {

constexpr int cache_line_bytes = 64;

template <class scalar, int PARTS>
struct Kernels : WorkItem {
  using real = Lanes<scalar, 4>;
#include "bem/kernels/entries.h"

  void multiply(const scalar* matrix, int columns, const scalar* x, scalar* y) {
    const int64 length = int64{columns} * PARTS, whole = length - length % real::count;
    const scalar* const row = matrix + group[0] * length;
    real sums[PARTS];
    std::fill_n(sums, PARTS, scalar{0});
    for (int64 k = 0; k < whole; k += real::count) {
      FL_UNROLL
      for (int part = 0; part < PARTS; ++part)
        sums[part] += FL_LOAD_LANES(row + k) * FL_LOAD_LANES(x + part * length + k);
    }
    for (int part = 0; part < PARTS; ++part) {
      scalar sum = sum_lanes(sums[part]);
      for (int64 k = whole; k < length; ++k) sum += row[k] * x[part * length + k];
      y[group[0] * PARTS + part] = sum;
    }
  }

  void add_transpose(scalar* matrix, int size, int is_upper) {
    const int top = group[1] * TILE, left = group[0] * TILE;
    if (top > left) return;
    const int rows = std::min<int>(TILE, size - top), columns = std::min<int>(TILE, size - left);
    const auto at = [&](int row, int column) { return matrix + (int64{row} * size + column) * PARTS; };
    for (int c = 0; c < columns; ++c)
      for (int r = 0; r < rows; r += cache_line_bytes / PARTS / static_cast<int>(sizeof(scalar)))
        __builtin_prefetch(at(left + c, top + r), 1, 1);
    // The rows of a tile may all fall into one set of the cache, so each is passed over once.
    scalar sum[TILE][TILE][PARTS];
    for (int r = 0; r < rows; ++r) std::copy_n(at(top + r, left), columns * PARTS, &sum[r][0][0]);
    for (int r = 0; is_upper != 0 && top == left && r < rows; ++r) std::fill_n(&sum[r][0][0], r * PARTS, 0);
    const bool only_mirrors = is_upper != 0 && top < left;
    for (int c = 0; c < columns; ++c) {
      scalar* const mirrored = at(left + c, top);
      for (int r = 0; r < rows; ++r)
        for (int part = 0; part < PARTS; ++part) {
          if (!only_mirrors && (is_upper == 0 || c <= r)) sum[r][c][part] += mirrored[r * PARTS + part];
          mirrored[r * PARTS + part] = sum[r][c][part];
        }
    }
    for (int r = 0; is_upper == 0 && top < left && r < rows; ++r)
      std::copy_n(&sum[r][0][0], columns * PARTS, at(top + r, left));
  }
};

template <class K>
constexpr auto find_in = kernel_named<per_group<&K::multiply>, per_group<&K::add_transpose>, &K::add_entries,
                                      &K::add_outer_product, &K::gather_blocks>;

}  // namespace
}  // namespace bem

template <>
NativeKernel SimdKernels<bem::DenseKernels, this_instruction_set>::find(
    std::string_view name, const Specialization& specialization) {
  return with_precision(specialization.precision, [&]<class Real>(Real) {
    return specialization.integer("PARTS") == 2 ? bem::find_in<bem::Kernels<Real, 2>>(name)
                                                : bem::find_in<bem::Kernels<Real, 1>>(name);
  });
}

}  // namespace fieldline
