// The surface in a Gmsh file. Physical surfaces are its groups; without any, the elementary surfaces are.
// A physical volume gives its boundary.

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

void add_patches(TrueSurface& surface, int type, std::span<const int> nodes) {
  const auto at = [&](int node) { return surface.mesh.vertices[nodes[node]]; };
  if (type == 9) surface.patches.push_back({at(0), at(1), at(2), at(3), at(4), at(5)});
  if (type != 10 && type != 16) return;
  const Vec3 center =
      type == 10 ? at(8) : 0.5 * (at(4) + at(5) + at(6) + at(7)) - 0.25 * (at(0) + at(1) + at(2) + at(3));
  surface.patches.push_back({at(0), at(1), at(2), at(4), at(5), center});
  surface.patches.push_back({at(0), at(2), at(3), center, at(6), at(7)});
}

void add_elements(TrueSurface& surface, const MshFile::Block& block) {
  const auto facets = facets_of(block.type);
  for (std::size_t first = 0; first < block.nodes.size(); first += block.nodes_per_element) {
    add_patches(surface, block.type, std::span(block.nodes).subspan(first));
    for (std::vector<int> polygon : facets) {
      for (int& corner : polygon) corner = block.nodes[first + corner];
      add_polygon(surface.mesh, polygon);
    }
  }
}

/// The faces around a volume, as quarters where they are curved.
void add_boundary(TrueSurface& surface, const VolumeMesh& volume, const MeshGroup& group) {
  SurfaceMesh& mesh = surface.mesh;
  for (const int side : boundary_of(volume, group.members)) {
    const int first = count_of(mesh.vertices);
    const QuadraticTriangle nodes = quadratic_face(volume, side);
    mesh.vertices.insert(mesh.vertices.end(), nodes.begin(), nodes.end());
    if (!volume.curves.empty()) surface.patches.push_back(nodes);
    for (const std::vector<int>& facet : facets_of(volume.curves.empty() ? 2 : 9))
      mesh.triangles.push_back({first + facet[0], first + facet[1], first + facet[2]});
  }
}

}  // namespace

TrueSurface read_msh_surface(FileScanner& file, Warnings& warnings, const GroupTest& is_wanted) {
  MshFile msh = read_msh(file);
  const auto is_surface = [](const MshFile::Block& block) {
    return block.dimension == 2 && !block.nodes.empty();
  };
  const bool has_triangles = std::ranges::any_of(msh.blocks, is_surface);
  const auto is_wanted_volume = [&](const std::string& name) {
    const auto names_surface = [&](const auto& entry) {
      return entry.first.first == 2 && is_same_name(entry.second, name);
    };
    return !has_triangles ||
           (!name.empty() && is_wanted(name) && std::ranges::none_of(msh.names, names_surface));
  };
  VolumeMesh volume;
  if (std::ranges::any_of(msh.blocks, [&](const MshFile::Block& block) {
        const auto name = msh.names.find({3, block.physical_tags.empty() ? 0 : block.physical_tags[0]});
        return block.dimension == 3 && is_wanted_volume(name == msh.names.end() ? "" : name->second);
      })) {
    Warnings of_volume;
    volume = with_place(file.name(), [&] { return volume_of(msh, 1, of_volume, false); });
  }
  std::erase_if(msh.blocks, std::not_fn(is_surface));
  const bool has_physical_groups = msh.has_physical_tags();

  TrueSurface surface{{std::move(msh.nodes), {}}};
  SurfaceMesh& mesh = surface.mesh;
  GroupIndex groups(mesh);
  for (const MshFile::Block& block : msh.blocks) {
    const int first = mesh.triangle_count();
    add_elements(surface, block);
    for (const int tag : block.physical_tags) groups.extend(first, msh.names[{2, tag}], tag);
    if (!has_physical_groups && msh.names.empty()) groups.extend(first, "", block.entity);
  }
  for (const MeshGroup& group : volume.volumes) {
    const int first = mesh.triangle_count();
    if (is_wanted_volume(group.name)) add_boundary(surface, volume, group);
    groups.extend(first, group.name, has_triangles ? std::nullopt : group.number);
  }
  if (!has_physical_groups &&
      std::ranges::any_of(msh.names, [](const auto& name) { return name.first.first == 2; }))
    warnings.emplace_back(
        "The mesh names physical surfaces, but no triangle is in one. Gmsh writes MSH 2.2 so "
        "with Mesh.SaveAll; save without it, or as MSH 4.1.");
  return surface;
}

}  // namespace fieldline
