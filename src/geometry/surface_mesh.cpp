#include "fieldline/geometry/surface_mesh.hpp"

#include <algorithm>

#include "geometry/group_search.hpp"

namespace fieldline {

std::string Group::label() const { return name.empty() && number ? std::to_string(*number) : name; }

GroupIndex::GroupIndex(SurfaceMesh& mesh) : mesh_(mesh) {
  for (int n = 0; n < count_of(mesh.groups); ++n) places_[{mesh.groups[n].name, mesh.groups[n].number}] = n;
}

Group& GroupIndex::group(const std::string& name, std::optional<int> number) {
  const auto [place, is_new] = places_.try_emplace({name, number}, count_of(mesh_.groups));
  return is_new ? mesh_.groups.emplace_back(Group{name, number, {}}) : mesh_.groups[place->second];
}

void GroupIndex::extend(int first, const std::string& name, std::optional<int> number) {
  if (first == mesh_.triangle_count()) return;
  std::vector<int>& members = group(name, number).triangles;
  for (int t = first; t < mesh_.triangle_count(); ++t)
    if (members.empty() || members.back() < t) members.push_back(t);
}

double area(const SurfaceMesh& mesh) { return area(mesh, all_triangles(mesh)); }

double area(const SurfaceMesh& mesh, std::span<const int> triangles) {
  double sum = 0;
  for (const int t : triangles) sum += area(mesh.corners(t));
  return sum;
}

double longest_edge(const SurfaceMesh& mesh) {
  double longest = 0;
  for (int t = 0; t < mesh.triangle_count(); ++t) longest = std::max(longest, longest_edge(mesh.corners(t)));
  return longest;
}

std::vector<int> all_triangles(const SurfaceMesh& mesh) { return indices(mesh.triangle_count()); }

std::vector<int> triangles_in(const SurfaceMesh& mesh, std::span<const std::string> groups) {
  if (groups.empty()) return all_triangles(mesh);
  std::vector<std::string> labels(groups.begin(), groups.end());
  for (const Group& group : mesh.groups)
    if (group.triangles.empty())
      std::erase_if(labels, [&](const std::string& label) {
        return is_same_name(label, group.name) || (group.number && label == std::to_string(*group.number));
      });
  return members_of(mesh.groups, &Group::triangles, labels, "group",
                    "Name a part of it with [[group]] and a region");
}

void replace_triangles(SurfaceMesh& mesh, std::vector<Triangle> triangles, std::span<const int> origins) {
  const Lists children = invert(origins, mesh.triangle_count());
  for (Group& group : mesh.groups) {
    std::vector<int> members;
    for (const int old : group.triangles)
      members.insert(members.end(), children[old].begin(), children[old].end());
    sort_unique(members);
    group.triangles = std::move(members);
  }
  std::erase_if(mesh.groups, [](const Group& group) { return group.triangles.empty(); });
  mesh.triangles = std::move(triangles);
}

SurfaceMesh bare_submesh(const SurfaceMesh& mesh, std::span<const int> triangles) {
  std::vector<int> used;
  for (const int t : triangles) used.insert(used.end(), mesh.triangles[t].begin(), mesh.triangles[t].end());
  sort_unique(used);
  SurfaceMesh part;
  for (const int vertex : used) part.vertices.push_back(mesh.vertices[vertex]);
  for (const int t : triangles)
    for (int& vertex : part.triangles.emplace_back(mesh.triangles[t])) vertex = position_in(used, vertex);
  return part;
}

SurfaceMesh submesh(const SurfaceMesh& mesh, std::span<const int> triangles) {
  SurfaceMesh bare = bare_submesh(mesh, triangles);
  SurfaceMesh part{std::move(bare.vertices), mesh.triangles, mesh.groups};
  replace_triangles(part, std::move(bare.triangles), triangles);
  return part;
}

std::vector<std::array<Vec3, 2>> section_of(const SurfaceMesh& mesh) {
  std::vector<std::array<Vec3, 2>> edges;
  for (int triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
    const Corners corners = mesh.corners(triangle);
    std::array<Vec3, 2> edge;
    for (int n = 0; n < 3; ++n)
      if (const Vec3 a = corners[n], b = corners[(n + 1) % 3]; (a.z > 0) != (b.z > 0)) {
        // In one order, so that the two triangles of an edge find the same point.
        const auto [low, high] = a.z > 0 ? std::pair(b, a) : std::pair(a, b);
        edge[a.z > 0 ? 0 : 1] = low + low.z / (low.z - high.z) * (high - low);
      }
    edge[0].z = edge[1].z = 0;
    if (edge[0] != edge[1]) edges.push_back(edge);
  }
  return edges;
}

void append(SurfaceMesh& mesh, const SurfaceMesh& part) {
  GroupIndex index(mesh);
  for (const Group& group : part.groups) {
    std::vector<int>& members = index.group(group.name, group.number).triangles;
    for (const int t : group.triangles) members.push_back(t + mesh.triangle_count());
  }
  const int shift = count_of(mesh.vertices);
  for (const Triangle& t : part.triangles)
    mesh.triangles.push_back({t[0] + shift, t[1] + shift, t[2] + shift});
  mesh.vertices.insert(mesh.vertices.end(), part.vertices.begin(), part.vertices.end());
}

}  // namespace fieldline
