#include "io/cad/sketch.hpp"

#include "geometry/edges.hpp"

namespace fieldline::cad {

Sketch::Sketch(const MshFile& msh) {
  mesh.vertices = msh.nodes;
  for (const MshFile::Block& block : msh.blocks)
    for (std::size_t first = 0; block.dimension == 2 && first < block.nodes.size(); first += 3) {
      triangles_of[block.entity].push_back(mesh.triangle_count());
      mesh.triangles.push_back({block.nodes[first], block.nodes[first + 1], block.nodes[first + 2]});
      face_of.push_back(block.entity);
    }
}

SurfaceMesh Sketch::surface_of(std::span<const int> faces) const {
  std::vector<int> triangles;
  for (const int face : faces)
    if (triangles_of.contains(face))
      triangles.insert(triangles.end(), triangles_of.at(face).begin(), triangles_of.at(face).end());
  return bare_submesh(mesh, triangles);
}

double Sketch::width_of(int face) const {
  const SurfaceMesh surface = surface_of(std::array{face});
  double perimeter = 0;
  for_each_edge(surface, [&](Edge edge) {
    if (edge.size() == 1) perimeter += distance(surface.vertices[edge[0].from], surface.vertices[edge[0].to]);
  });
  return 2 * area(surface) / perimeter;
}

}  // namespace fieldline::cad
