// The surface in a Gmsh file. Physical surfaces are its groups; without any, the elementary surfaces are.

#include "io/meshes/formats.hpp"
#include "io/meshes/msh.hpp"

namespace fieldline {
namespace {

/// Polygons, by position in the element, that cover an element of this type.
std::vector<std::vector<int>> facets_of(int type) {
  switch (type) {
    case 3:  // quadrangle
      return {{0, 1, 2, 3}};
    case 9:  // second-order triangle
      return {{0, 3, 5}, {3, 1, 4}, {5, 4, 2}, {3, 4, 5}};
    case 10:  // second-order quadrangle
      return {{0, 4, 8, 7}, {4, 1, 5, 8}, {8, 5, 2, 6}, {7, 8, 6, 3}};
    case 16:  // the same without its centre
      return {{0, 4, 7}, {4, 1, 5}, {5, 2, 6}, {6, 3, 7}, {4, 5, 6, 7}};
    default:
      return {{0, 1, 2}};
  }
}

void add_elements(SurfaceMesh& mesh, const MshFile::Block& block) {
  const auto facets = facets_of(block.type);
  for (std::size_t first = 0; first < block.nodes.size(); first += block.nodes_per_element)
    for (std::vector<int> polygon : facets) {
      for (int& corner : polygon) corner = block.nodes[first + corner];
      add_polygon(mesh, polygon);
    }
}

}  // namespace

SurfaceMesh read_msh_surface(FileScanner& file, Warnings& warnings) {
  MshFile msh = read_msh(file);
  std::erase_if(msh.blocks, [](const MshFile::Block& block) { return block.dimension != 2; });
  const bool has_physical_groups = msh.has_physical_tags();
  if (std::ranges::any_of(msh.blocks, [](const auto& block) { return block.nodes_per_element > 4; }))
    warnings.emplace_back("The mesh has curved elements, which were replaced by flat triangles.");

  SurfaceMesh mesh{std::move(msh.nodes), {}};
  GroupIndex groups(mesh);
  for (const MshFile::Block& block : msh.blocks) {
    const int first = mesh.triangle_count();
    add_elements(mesh, block);
    for (const int tag : block.physical_tags) groups.extend(first, msh.names[{2, tag}], tag);
    if (!has_physical_groups && msh.names.empty()) groups.extend(first, "", block.entity);
  }
  if (!has_physical_groups &&
      std::ranges::any_of(msh.names, [](const auto& name) { return name.first.first == 2; }))
    warnings.emplace_back(
        "The mesh names physical surfaces, but no triangle is in one. Gmsh writes MSH 2.2 so "
        "with Mesh.SaveAll; save without it, or as MSH 4.1.");
  return mesh;
}

}  // namespace fieldline
