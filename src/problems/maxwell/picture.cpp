#include "problems/maxwell/picture.hpp"

#include "fieldline/base/lists.hpp"
#include "geometry/true_surface.hpp"

namespace fieldline {
namespace {

/// As four triangles, which show its curve.
void add_side(SurfaceMesh& surface, const VolumeMesh& mesh, int side) {
  const int first = count_of(surface.vertices);
  for (const Vec3& node : quadratic_face(mesh, side)) surface.vertices.push_back(node);
  for (const auto& [a, b, c] : patch_quarters) surface.triangles.push_back({first + a, first + b, first + c});
}

}  // namespace

void show_volume(Overview& overview, const dg::Model& model, std::vector<Group> parts) {
  const VolumeMesh& mesh = model.mesh();
  const std::vector<int> border = boundary_of(mesh, model.elements_outside_pml());
  std::vector<int> beside_pml = border;
  std::erase_if(beside_pml, [&](int side) { return mesh.opposite[side] == VolumeMesh::no_side; });
  parts.insert(parts.begin(),
               {Group{"outside (pec)", {}, border}, Group{"border of the PML", {}, beside_pml}});
  std::map<int, int> part_of;  // each face, by its side outside the PML
  for (int part = 0; part < count_of(parts); ++part)
    for (const int side : std::exchange(parts[part].triangles, {})) {
      const int other = mesh.opposite[side];
      const bool is_inner = other != VolumeMesh::no_side && !model.is_in_pml(other / 4);
      if (!model.is_in_pml(side / 4)) part_of[is_inner ? std::min(side, other) : side] = part;
    }
  // The outside is the shell of the border that reaches farthest; the others are hollow parts.
  DisjointSets shells(count_of(mesh.vertices));
  for (const int side : border)
    for (const int vertex : mesh.face_vertices(side)) shells.merge(vertex, mesh.face_vertices(side)[0]);
  const auto corner = [&](int side) { return mesh.face_vertices(side)[0]; };
  const int outside = shells.find(
      corner(std::ranges::max(border, {}, [&](int side) { return mesh.vertices[corner(side)].x; })));
  overview.surfaces.clear();
  overview.parts.clear();
  for (const bool is_around : {false, true}) {
    SurfaceMesh surface;
    std::vector<Group> named = parts;
    for (const auto& [side, part] : part_of) {
      if ((std::ranges::binary_search(border, side) && shells.find(corner(side)) == outside) != is_around)
        continue;
      for (int k = 0; k < 4; ++k) named[part].triangles.push_back(surface.triangle_count() + k);
      add_side(surface, mesh, side);
    }
    if (surface.triangles.empty()) continue;
    Overview::Surface& shown = overview.add(std::move(surface), "", named);
    shown.is_around = is_around;
    shown.is_quartered = true;
  }
  overview.caption = fmt::format("{} tetrahedra", mesh.element_count());
}

}  // namespace fieldline
