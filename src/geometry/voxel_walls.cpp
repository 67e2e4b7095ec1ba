#include "geometry/voxel_walls.hpp"

#include "base/parallel.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {

Vec3 estimate_normal(const Voxels& voxels, const Index3& cell) {
  const VoxelGrid& grid = voxels.grid;
  constexpr std::array<double, 5> weights{0.25, 0.7, 1, 0.7, 0.25};
  // Beyond a face the voxels go on as they end.
  std::array<std::array<int, 5>, 3> places{};
  for (int axis = 0; axis < 3; ++axis)
    for (int n = 0; n < 5; ++n) {
      const int size = grid.size[axis], place = cell[axis] + n - 2;
      places[axis][n] = grid.is_periodic[axis] ? (place + 2 * size) % size : std::clamp(place, 0, size - 1);
    }
  Vec3 sum;
  for (int z = 0; z < 5; ++z)
    for (int y = 0; y < 5; ++y) {
      const std::uint8_t* const open = voxels.row(places[2][z] * grid.size[1] + places[1][y]);
      for (int x = 0; x < 5; ++x)
        if (open[places[0][x]] == 0)
          sum = sum + weights[x] * weights[y] * weights[z] * vector_of({x - 2, y - 2, z - 2});
    }
  return norm(sum) > 0.5 ? normalized(sum) : Vec3();
}

Vec3 estimate_normal(const Voxels& voxels, const Index3& cell, const Index3& step) {
  const std::optional<Index3> beyond = voxels.grid.wrapped(cell + step);
  const Vec3 sum = beyond ? estimate_normal(voxels, cell) + estimate_normal(voxels, *beyond) : Vec3();
  return dot(sum, vector_of(step)) > 0 ? normalized(sum) : vector_of(step);
}

double estimate_wall_area(const Voxels& voxels) {
  const VoxelGrid& grid = voxels.grid;
  // The normals of some of the faces are enough for the ratio of the area to their count.
  const auto faces = static_cast<double>(count_walls(voxels, {}));
  const double share = std::min(1.0, 2e5 / faces);
  std::vector<std::array<double, 2>> sums(grid.row_count());
  parallel_for(grid.row_count(), [&](int row) {
    if (scattered(row) >= share) return;
    for (Index3 cell = grid.cell_in_row(row); cell[0] < grid.size[0]; ++cell[0])
      for (int face = 0; face < 6 && voxels.row(row)[cell[0]] != 0; ++face)
        if (const Index3 step = step_through(face);
            grid.wrapped(cell + step) && !voxels.is_open(cell + step)) {
          sums[row][0] += dot(estimate_normal(voxels, cell, step), vector_of(step));
          ++sums[row][1];
        }
  });
  double area = 0, count = 0;
  for (const auto& [own_area, own_count] : sums) {
    area += own_area;
    count += own_count;
  }
  return count > 0 ? faces * area / count : faces;
}

bool is_wall(const Voxels& voxels, const Index3& cell, int face, int open_axis) {
  const std::optional<Index3> other = voxels.grid.wrapped(cell + step_through(face));
  return other ? voxels.open[voxels.grid.index_of(*other)] == 0 : face / 2 != open_axis;
}

bool ends_at_step(const Voxels& voxels, const Index3& cell, int face, int open_axis) {
  for (int side = 0; side < (voxels.grid.size[2] > 1 ? 6 : 4); ++side) {
    const std::optional<Index3> other = voxels.grid.wrapped(cell + step_through(side));
    if (side / 2 != face / 2 && other && !is_wall(voxels, cell, side, open_axis) &&
        !is_wall(voxels, *other, face, open_axis))
      return true;
  }
  return false;
}

}  // namespace fieldline
