#include "fieldline/geometry/surface_mesh.hpp"

#include <algorithm>
#include <numeric>

#include "geometry/group_search.hpp"

namespace fieldline {
namespace {

/// Whether the corner `tip` of the polygon is convex and has no other vertex in its triangle.
bool is_ear(const SurfaceMesh& mesh, const std::vector<int>& polygon, int tip, Vec3 normal) {
  const int n = count_of(polygon);
  const Corners ear{mesh.vertices[polygon[(tip + n - 1) % n]], mesh.vertices[polygon[tip]],
                    mesh.vertices[polygon[(tip + 1) % n]]};
  if (!(dot(area_vector(ear), normal) > 1e-12 * dot(normal, normal))) return false;
  return std::none_of(polygon.begin(), polygon.end(), [&](int vertex) {
    const Vec3 point = mesh.vertices[vertex];
    const Barycentric at = barycentric(ear, point);
    return std::find(ear.begin(), ear.end(), point) == ear.end() && std::min({at[0], at[1], at[2]}) > -1e-9;
  });
}

}  // namespace

std::string Group::label() const { return name.empty() && number ? std::to_string(*number) : name; }

Group& SurfaceMesh::group(const std::string& name, std::optional<int> number) {
  for (auto existing = groups.rbegin(); existing != groups.rend(); ++existing)  // readers extend the latest
    if (existing->name == name && existing->number == number) return *existing;
  return groups.emplace_back(Group{name, number, {}});
}

void SurfaceMesh::extend_group(int first, const std::string& name, std::optional<int> number) {
  if (first == triangle_count()) return;
  std::vector<int>& members = group(name, number).triangles;
  for (int t = first; t < triangle_count(); ++t)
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
        return label == group.name || (group.number && label == std::to_string(*group.number));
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

SurfaceMesh submesh(const SurfaceMesh& mesh, std::span<const int> triangles) {
  std::vector<int> used;
  for (const int t : triangles) used.insert(used.end(), mesh.triangles[t].begin(), mesh.triangles[t].end());
  sort_unique(used);
  SurfaceMesh part{{}, mesh.triangles, mesh.groups};
  for (const int vertex : used) part.vertices.push_back(mesh.vertices[vertex]);
  std::vector<Triangle> kept;
  for (const int t : triangles) {
    kept.push_back(mesh.triangles[t]);
    for (int& vertex : kept.back()) vertex = position_in(used, vertex);
  }
  replace_triangles(part, std::move(kept), triangles);
  return part;
}

void append(SurfaceMesh& mesh, const SurfaceMesh& part) {
  for (const Group& group : part.groups) {
    std::vector<int>& members = mesh.group(group.name, group.number).triangles;
    for (const int t : group.triangles) members.push_back(t + mesh.triangle_count());
  }
  const int shift = count_of(mesh.vertices);
  for (const Triangle& t : part.triangles)
    mesh.triangles.push_back({t[0] + shift, t[1] + shift, t[2] + shift});
  mesh.vertices.insert(mesh.vertices.end(), part.vertices.begin(), part.vertices.end());
}

void add_polygon(SurfaceMesh& mesh, std::span<const int> vertices) {
  std::vector<int> polygon(vertices.begin(), vertices.end());
  Vec3 normal;
  for (std::size_t i = 2; i < polygon.size(); ++i)
    normal = normal + area_vector({mesh.vertices[polygon[0]], mesh.vertices[polygon[i - 1]],
                                   mesh.vertices[polygon[i]]});
  for (int n = count_of(polygon); n >= 3; --n) {
    int tip = 1;
    // A polygon without area has no ear; whatever is cut from it, repair drops.
    for (int tried = 0; n > 3 && tried < n && !is_ear(mesh, polygon, tip, normal); ++tried)
      tip = (tip + 1) % n;
    mesh.triangles.push_back({polygon[(tip + n - 1) % n], polygon[tip], polygon[(tip + 1) % n]});
    polygon.erase(polygon.begin() + tip);
  }
}

}  // namespace fieldline
