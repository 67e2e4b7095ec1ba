#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "fieldline/base/vec3.hpp"

namespace fieldline {

using Index3 = std::array<int, 3>;

inline Index3 operator+(const Index3& a, const Index3& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Index3 operator-(const Index3& a, const Index3& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Vec3 vector_of(const Index3& a) { return {1.0 * a[0], 1.0 * a[1], 1.0 * a[2]}; }

/// To the cell beyond a face, from 0 to 5 for the lower x to the upper z.
[[nodiscard]] inline Index3 step_through(int face) {
  Index3 step{};
  step[face / 2] = face % 2 * 2 - 1;
  return step;
}

/// Cubic cells, numbered with x running fastest. A row is a line of cells along x.
struct VoxelGrid {
  Index3 size{1, 1, 1};
  double spacing = 1;
  Vec3 origin = {};  ///< the lowest corner of the first cell
  std::array<bool, 3> is_periodic{};

  [[nodiscard]] int row_count() const { return size[1] * size[2]; }
  /// Layers lie across z, or across y in a planar grid.
  [[nodiscard]] int layer_axis() const { return size[2] > 1 ? 2 : 1; }
  [[nodiscard]] int layer_rows() const { return size[2] > 1 ? size[1] : 1; }
  [[nodiscard]] std::int64_t cell_count() const { return std::int64_t{size[0]} * size[1] * size[2]; }
  [[nodiscard]] std::int64_t index_of(const Index3& cell) const {
    return (std::int64_t{cell[2]} * size[1] + cell[1]) * size[0] + cell[0];
  }
  [[nodiscard]] Index3 cell_in_row(int row, int x = 0) const { return {x, row % size[1], row / size[1]}; }
  [[nodiscard]] Index3 cell_at(std::int64_t index) const {
    return cell_in_row(static_cast<int>(index / size[0]), static_cast<int>(index % size[0]));
  }
  [[nodiscard]] Vec3 center_of(const Index3& cell) const {
    return origin + spacing * (vector_of(cell) + Vec3{0.5, 0.5, 0.5});
  }
  /// In cells, such that centres have whole coordinates.
  [[nodiscard]] Vec3 coordinates_of(Vec3 point) const {
    return (point - origin) / spacing - Vec3{0.5, 0.5, 0.5};
  }
  [[nodiscard]] Bounds bounds() const { return {origin, origin + spacing * vector_of(size)}; }

  /// The same cell within the grid; none beyond a face that is not periodic.
  [[nodiscard]] std::optional<Index3> wrapped(Index3 cell) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (cell[axis] >= 0 && cell[axis] < size[axis]) continue;
      if (!is_periodic[axis]) return std::nullopt;
      cell[axis] = (cell[axis] % size[axis] + size[axis]) % size[axis];
    }
    return cell;
  }
  /// That of the cell which holds a point, or of the nearest one.
  [[nodiscard]] std::int64_t index_nearest(Vec3 point) const;
  /// The row that a step leads to, likewise.
  [[nodiscard]] std::optional<int> row_beside(int row, const Index3& step) const {
    const auto first = wrapped(cell_in_row(row) + Index3{0, step[1], step[2]});
    return first ? std::optional((*first)[2] * size[1] + (*first)[1]) : std::nullopt;
  }
};

/// The shifts by whole periods at which what fills a box reaches into the grid. The first is zero, and there
/// is no other along an axis where the box is longer than the period.
[[nodiscard]] std::vector<Vec3> find_images(const VoxelGrid& grid, const Bounds& box);

/// Which cells of a grid are open (1), and which solid (0).
struct Voxels {
  VoxelGrid grid;
  std::vector<std::uint8_t> open;

  Voxels() = default;
  Voxels(const VoxelGrid& its_grid, bool is_open)
      : grid(its_grid), open(grid.cell_count(), is_open ? 1 : 0) {}

  [[nodiscard]] const std::uint8_t* row(int index) const {
    return open.data() + std::int64_t{index} * grid.size[0];
  }
  /// Of any cell, also one beyond the faces.
  [[nodiscard]] bool is_open(const Index3& cell) const {
    const auto inside = grid.wrapped(cell);
    return inside && open[grid.index_of(*inside)] != 0;
  }
};

[[nodiscard]] std::int64_t count_open(const Voxels& voxels);
/// Cell faces between an open cell and a solid one, or the outside along `is_sealed` axes.
[[nodiscard]] std::int64_t count_walls(const Voxels& voxels, std::array<bool, 3> is_sealed);

/// The cluster of each open cell, and -1 in the others. Cells connect through their faces only.
struct Clusters {
  std::vector<int> labels;
  int count = 0;
};
[[nodiscard]] Clusters find_clusters(const Voxels& voxels);

/// Keeps the clusters of open cells that lead through the grid along `axis`: from face to face, or around
/// where it is periodic. Cells connect through their faces only.
[[nodiscard]] Voxels keep_percolating(const Voxels& voxels, int axis);

}  // namespace fieldline
