// An imprint leaves slivers wherever an edge passes near a vertex. Most go when a new vertex joins a
// neighbour.

#include <map>

#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/bodies/imprint.hpp"
#include "geometry/refine.hpp"

namespace fieldline {
namespace {

/// Of the original triangles at a vertex.
struct Scale {
  double least_width = Bounds::infinity, longest_edge = 0;
};

class Collapser {
 public:
  Collapser(SurfaceMesh& mesh, double tolerance)
      : mesh_(mesh),
        tolerance_(tolerance),
        signatures_(group_signatures(mesh)),
        stars_(mesh.vertices.size()) {
    for (int t = 0; t < mesh.triangle_count(); ++t)
      for (const int vertex : mesh.triangles[t]) stars_[vertex].push_back(t);
  }

  /// Joins it to the nearest neighbour that allows that.
  void remove(int vertex, Scale scale) {
    const Spokes spokes = spokes_of(vertex);
    std::vector<int> neighbours;
    for (const auto& [other, triangles] : spokes) neighbours.push_back(other);
    std::ranges::sort(neighbours, {}, [&](int other) { return distance(at(vertex), at(other)); });
    const auto target =
        std::ranges::find_if(neighbours, [&](int other) { return may_join(vertex, other, spokes, scale); });
    if (target == neighbours.end()) return;
    for (const int t : spokes.at(*target)) {
      for (const int corner : mesh_.triangles[t]) std::erase(stars_[corner], t);
      signatures_[t] = -1;
    }
    for (const int t : std::exchange(stars_[vertex], {})) {
      std::ranges::replace(mesh_.triangles[t], vertex, *target);
      stars_[*target].push_back(t);
    }
  }

  void finish() {
    const std::vector<int> kept =
        indices_where(mesh_.triangle_count(), [&](int t) { return signatures_[t] >= 0; });
    replace_triangles(mesh_, transformed(kept, [&](int t) { return mesh_.triangles[t]; }), kept);
  }

 private:
  /// The triangles on the edge to each neighbour.
  using Spokes = std::map<int, std::vector<int>>;

  [[nodiscard]] Vec3 at(int vertex) const { return mesh_.vertices[vertex]; }

  [[nodiscard]] Spokes spokes_of(int vertex) const {
    Spokes spokes;
    for (const int t : stars_[vertex])
      for (const int other : mesh_.triangles[t])
        if (other != vertex) spokes[other].push_back(t);
    return spokes;
  }

  [[nodiscard]] bool may_join(int vertex, int target, const Spokes& spokes, Scale scale) const {
    // An edge that is short beside the triangles may take a little of the shape with it.
    const double length = distance(at(vertex), at(target)),
                 slack = length < 4 * tolerance_            ? length
                         : length < 0.1 * scale.least_width ? 0.2 * length
                                                            : 0,
                 deviation = std::max(tolerance_, slack);
    std::vector<int> along_lines;  // between groups, or where the surface ends or branches
    for (const auto& [other, triangles] : spokes)
      if (triangles.size() != 2 || signatures_[triangles[0]] != signatures_[triangles[1]])
        along_lines.push_back(other);
    if (!along_lines.empty()) {
      if (along_lines.size() != 2 || std::ranges::count(along_lines, target) == 0) return false;
      if (distance(at(vertex), closest_point_on_segment(at(along_lines[0]), at(along_lines[1]), at(vertex))) >
          deviation)
        return false;
    }
    // Any further common neighbour would fold the surface onto itself.
    if (std::ranges::count_if(spokes_of(target), [&](const auto& spoke) {
          return spokes.contains(spoke.first);
        }) != std::ssize(spokes.at(target)))
      return false;
    return std::ranges::all_of(stars_[vertex], [&](int t) {
      const Triangle& triangle = mesh_.triangles[t];
      if (std::ranges::count(triangle, target) > 0) return true;
      const Corners before = mesh_.corners(t);
      Corners after = before;
      after[std::ranges::find(triangle, vertex) - triangle.begin()] = at(target);
      return std::abs(dot(at(target) - at(vertex), unit_normal(before))) <= deviation &&
             dot(unit_normal(before), unit_normal(after)) > 0.9 &&
             longest_edge(after) <= scale.longest_edge &&
             width(after) / longest_edge(after) > std::min(0.05, 0.5 * width(before) / longest_edge(before));
    });
  }

  SurfaceMesh& mesh_;
  double tolerance_;
  std::vector<int> signatures_;  ///< -1 for a triangle that is gone
  std::vector<std::vector<int>> stars_;
};

}  // namespace

void tidy_seams(SurfaceMesh& part, const SurfaceMesh& original, const Imprint& imprinted,
                std::span<const int> kept, double tolerance, double finest) {
  const int first_new = count_of(original.vertices);
  std::map<int, Scale> scales;
  for (const int t : kept)
    for (const int vertex : imprinted.mesh.triangles[t])
      for (const int origin : imprinted.origins[t]) {
        if (vertex < first_new) continue;
        Scale& scale = scales[vertex];
        scale = {std::min({scale.least_width, finest, width(original.corners(origin))}),
                 std::max(scale.longest_edge, longest_edge(original.corners(origin)))};
      }
  orient_shells(part);
  for (int sweep = 0; sweep < 3 && !scales.empty(); ++sweep) {
    turn_edges(part, first_new);
    Collapser collapser(part, tolerance);
    for (const auto& [vertex, scale] : scales) collapser.remove(vertex, scale);
    collapser.finish();
  }
  turn_edges(part, first_new);
  part = submesh(part, all_triangles(part));
}

}  // namespace fieldline
