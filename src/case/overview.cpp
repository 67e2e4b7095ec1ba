#include "case/overview.hpp"

#include "fieldline/base/lists.hpp"
#include "fieldline/io/surface_file.hpp"

namespace fieldline {

Overview::Surface& Overview::add(std::shared_ptr<const SurfaceMesh> mesh, const std::string& rest,
                                 std::span<const Group> named) {
  std::vector<int> part_of(mesh->triangles.size(), count_of(named)), places(named.size() + 1, -1);
  for (int n = 0; n < count_of(named); ++n)
    for (const int t : named[n].triangles) part_of[t] = n;
  for (const int n : part_of) places[n] = 0;
  for (int n = 0; n < count_of(places); ++n) {
    if (places[n] < 0) continue;
    const std::string name = n < count_of(named) ? named[n].label() : rest;
    // Only the latest are searched, as there may be very many.
    const auto known = std::find(parts.end() - std::min(count_of(parts), 100), parts.end(), name);
    places[n] = static_cast<int>(known - parts.begin());
    if (known == parts.end()) parts.push_back(name);
  }
  for (int& n : part_of) n = places[n];
  return surfaces.emplace_back(Surface{std::move(mesh), std::move(part_of)});
}

void Overview::add_pores(const Voxels& pores) {
  const VoxelGrid& cells = grid.emplace(pores.grid);
  const int step = pieces(std::ranges::max(cells.size), 150);
  SurfaceMesh mesh;
  Group open{"pores", {}, {}};
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2, u = (axis + 1) % 3, v = (axis + 2) % 3;
    Index3 cell{};
    cell[axis] = face % 2 * (cells.size[axis] - 1);
    for (cell[u] = 0; cell[u] < cells.size[u]; cell[u] += step)
      for (cell[v] = 0; cell[v] < cells.size[v]; cell[v] += step) {
        const int first = count_of(mesh.vertices);
        for (int k = 0; k < 4; ++k) {
          Index3 node = cell;
          node[axis] += face % 2;
          node[u] = std::min(node[u] + k % 2 * step, cells.size[u]);
          node[v] = std::min(node[v] + k / 2 * step, cells.size[v]);
          mesh.vertices.push_back(cells.origin + cells.spacing * vector_of(node));
        }
        for (const Triangle& half : {Triangle{first, first + 1, first + 3}, {first, first + 3, first + 2}}) {
          if (pores.is_open(cell)) open.triangles.push_back(mesh.triangle_count());
          mesh.triangles.push_back(half);
        }
      }
  }
  add(std::move(mesh), "solid", {&open, 1});
  is_planar = cells.size[2] == 1;
  caption = fmt::format("{} x {} x {} voxels", cells.size[0], cells.size[1], cells.size[2]);
}

void Overview::mark(Marker marker) {
  constexpr int most_markers = 200, most_points = 2000;
  const auto is_same = [&](const Marker& other) {
    return other.name == marker.name && other.is_source == marker.is_source;
  };
  if (count_of(markers) == most_markers || std::ranges::any_of(markers, is_same)) return;
  if (const std::size_t count = marker.points.size(); count > most_points)
    marker.points =
        transformed(indices(most_points), [&](int n) { return marker.points[n * count / most_points]; });
  markers.push_back(std::move(marker));
}

void Overview::save(const std::string& name, std::shared_ptr<const SurfaceMesh> mesh) {
  meshes.push_back({name, "msh", [own = std::move(mesh)](std::ostream& file) { file << format_msh(*own); }});
}

std::vector<Group> Overview::named_groups(const SurfaceMesh& mesh) {
  std::vector<Group> groups = mesh.groups;
  const bool has_names = std::ranges::any_of(groups, [](const Group& group) { return !group.number; });
  std::erase_if(groups, [&](const Group& group) {
    return has_names && (group.number || group.name.find('.') != std::string::npos);
  });
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) { return group.triangles.size(); });
  return groups;
}

}  // namespace fieldline
