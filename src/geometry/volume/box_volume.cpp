#include "geometry/volume/box_volume.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/shapes.hpp"

namespace fieldline {
namespace {

constexpr double most_tetrahedra = 5e8;

void add_face_groups(VolumeMesh& mesh, const GridPlanes& planes) {
  const std::vector<int> outer = sides_in(mesh, {});
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const double place = face % 2 == 0 ? planes[axis].front() : planes[axis].back();
    MeshGroup group{name_of_face(face), face + 1, {}};
    for (const int side : outer)
      if (std::ranges::all_of(mesh.face_vertices(side),
                              [&](int v) { return mesh.vertices[v][axis] == place; }))
        group.members.push_back(side);
    mesh.surfaces.push_back(std::move(group));
  }
}

}  // namespace

GridPlanes grid_planes(const Bounds& box, double size, std::span<const Vec3> marks,
                       const std::function<double(int, double)>& size_at) {
  std::array<std::vector<std::pair<double, double>>, 3> stretches;  // the end of each, and its cells
  Vec3 counts;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> stops{box.upper[axis]};
    const double margin = 1e-7 * (box.upper[axis] - box.lower[axis]);
    for (const Vec3& mark : marks)
      if (mark[axis] < box.upper[axis] - margin) stops.push_back(mark[axis]);
    std::ranges::sort(stops);
    for (double start = box.lower[axis]; const double stop : stops) {
      if (stop <= start + margin) continue;
      const double own = size_at ? std::min(size, size_at(axis, (start + stop) / 2)) : size;
      counts[axis] += stretches[axis]
                          .emplace_back(stop, std::ceil((stop - start) * std::sqrt(3.0) / own * (1 - 1e-9)))
                          .second;
      start = stop;
    }
  }
  if (const double count = 6 * counts.x * counts.y * counts.z; count > most_tetrahedra)
    throw InputError(
        "the box would have {:.3g} tetrahedra, past the limit of {:g}; check its unit, or raise the size",
        count, most_tetrahedra);
  GridPlanes planes;
  for (int axis = 0; axis < 3; ++axis) {
    planes[axis] = {box.lower[axis]};
    for (const auto& [stop, cells] : stretches[axis]) {
      const double start = planes[axis].back();
      for (int cell = 1; cell <= cells; ++cell) planes[axis].push_back(std::lerp(start, stop, cell / cells));
    }
  }
  return planes;
}

VolumeMesh mesh_box_volume(const GridPlanes& planes) {
  VolumeMesh mesh;
  for (const double z : planes[2])
    for (const double y : planes[1])
      for (const double x : planes[0]) mesh.vertices.push_back({x, y, z});
  // Each order of the axes is a path along the cell's edges from its lowest corner to its highest.
  const int row = count_of(planes[0]), sheet = row * count_of(planes[1]);
  for (int corner = 0; corner + sheet < count_of(mesh.vertices); ++corner) {
    if (corner % row == row - 1 || corner % sheet >= sheet - row) continue;
    std::array strides{1, row, sheet};
    do {
      mesh.tetrahedra.push_back(
          {corner, corner + strides[0], corner + strides[0] + strides[1], corner + 1 + row + sheet});
    } while (std::next_permutation(strides.begin(), strides.end()));
  }
  connect(mesh);
  mesh.volumes.push_back({"box", 1, indices(mesh.element_count())});
  add_face_groups(mesh, planes);
  return mesh;
}

}  // namespace fieldline
