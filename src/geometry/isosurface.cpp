#include "geometry/isosurface.hpp"

#include <unordered_map>

#include "fieldline/base/numbers.hpp"

namespace fieldline {

SurfaceMesh find_isosurface(const Voxels& voxels, std::span<const float> values) {
  const VoxelGrid& grid = voxels.grid;
  // Each corner of a cell has a vertex, at the mean of the crossings around it.
  const VoxelGrid corners{grid.size + Index3{1, 1, 1}};
  std::unordered_map<std::int64_t, int> vertices;
  std::vector<int> counts;
  SurfaceMesh mesh;
  const auto add_face = [&](const Index3& cell, int axis, double fraction, bool rises) {
    const Index3 step = step_through(2 * axis + 1), u = step_through((2 * axis + 3) % 6),
                 v = step_through((2 * axis + 5) % 6);
    std::array<int, 4> quad{};
    for (int n = 0; const Index3& offset : {Index3{}, rises ? v : u, u + v, rises ? u : v}) {
      const auto [place, is_new] =
          vertices.try_emplace(corners.index_of(cell + step + offset), count_of(counts));
      if (is_new) {
        counts.push_back(0);
        mesh.vertices.emplace_back();
      }
      quad[n++] = place->second;
      ++counts[place->second];
      mesh.vertices[place->second] =
          mesh.vertices[place->second] + grid.center_of(cell) + fraction * grid.spacing * vector_of(step);
    }
    mesh.triangles.insert(mesh.triangles.end(), {{quad[0], quad[1], quad[2]}, {quad[0], quad[2], quad[3]}});
  };
  for (int row = 0; row < grid.row_count(); ++row)
    for (Index3 cell = grid.cell_in_row(row); cell[0] < grid.size[0]; ++cell[0])
      for (int axis = 0; axis < 3; ++axis) {
        if (cell[axis] + 1 == grid.size[axis]) continue;
        const std::int64_t own = grid.index_of(cell), next = grid.index_of(cell + step_through(2 * axis + 1));
        if ((values[own] > 0) != (values[next] > 0) && voxels.open[own] != 0 && voxels.open[next] != 0)
          add_face(cell, axis, values[own] / (values[own] - values[next]), values[next] > 0);
      }
  for (std::size_t n = 0; n < counts.size(); ++n) mesh.vertices[n] = mesh.vertices[n] / counts[n];
  return mesh;
}

}  // namespace fieldline
