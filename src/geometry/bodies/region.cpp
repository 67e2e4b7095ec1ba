#include "geometry/bodies/region.hpp"

#include <map>

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/surface_query.hpp"
#include "geometry/bodies/imprint.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

/// For each triangle, the first of those that it is connected with across edges that bend by less than this
/// cosine.
std::vector<int> connect_triangles(const SurfaceMesh& mesh, double least_cosine) {
  DisjointSets sets(mesh.triangle_count());
  for_each_edge(mesh, [&](Edge edge) {
    for (const HalfEdge& half : edge.subspan(1))
      if (std::abs(dot(unit_normal(mesh.corners(edge[0].triangle)),
                       unit_normal(mesh.corners(half.triangle)))) >= least_cosine)
        sets.merge(edge[0].triangle, half.triangle);
  });
  return transformed(all_triangles(mesh), [&](int t) { return sets.find(t); });
}

class Cutter {
 public:
  Cutter(const SurfaceMesh& mesh, const Region& region)
      : mesh_(mesh),
        region_(region),
        box_(bounding_box(region.surface.vertices)),
        query_(region.surface),
        tree_(transformed(all_triangles(region.surface),
                          [&](int t) { return bounding_box(region.surface.corners(t)); })),
        is_closed_(find_open_edges(region.surface).empty()),
        tolerances_(tolerances_for(bounding_box(mesh.vertices), box_.diagonal())) {}

  [[nodiscard]] bool is_clearly_inside(const Corners& corners) const {
    return region_.is_convex && std::ranges::all_of(corners, region_.holds);
  }

  [[nodiscard]] bool may_cross(const Corners& corners) const {
    return distance_squared(bounding_box(corners), box_) <= std::pow(tolerances_[0], 2) &&
           !is_clearly_inside(corners);
  }

  /// Adds the pieces of some triangles that do not cross each other, and whether each is in the region.
  void cut(std::span<const int> triangles, const std::vector<bool>& is_spared, Imprint& whole,
           std::vector<bool>& is_inside) const {
    std::vector<int> numbers;  // of the vertices of `both` in the whole, or -1
    for (const int t : triangles) std::ranges::copy(mesh_.triangles[t], std::back_inserter(numbers));
    sort_unique(numbers);
    SurfaceMesh both{transformed(numbers, [&](int vertex) { return mesh_.vertices[vertex]; }), {}};
    for (const int t : triangles)
      for (int& vertex : both.triangles.emplace_back(mesh_.triangles[t]))
        vertex = position_in(numbers, vertex);
    std::vector<int> rounds =
        transformed(triangles, [&](int t) { return !is_spared[t] && may_cross(mesh_.corners(t)) ? 0 : -1; });
    append(both, tool_near(bounding_box(both.vertices)));
    rounds.resize(both.triangles.size(), 1);
    for (const double tolerance : tolerances_) {
      const std::optional<Imprint> found = imprint(both, rounds, tolerance, true);
      if (!found) continue;
      numbers.resize(found->mesh.vertices.size(), -1);
      for (int t = 0; t < found->mesh.triangle_count(); ++t) {
        for (int& vertex : whole.mesh.triangles.emplace_back(found->mesh.triangles[t])) {
          if (numbers[vertex] < 0) {
            numbers[vertex] = count_of(whole.mesh.vertices);
            whole.mesh.vertices.push_back(found->mesh.vertices[vertex]);
          }
          vertex = numbers[vertex];
        }
        const int origin = found->origins[t][0];
        whole.origins.push_back({triangles[origin]});
        is_inside.push_back(rounds[origin] < 0 ? is_clearly_inside(both.corners(origin))
                                               : holds(found->mesh.corners(t), tolerance));
      }
      return;
    }
    throw InputError("the region cannot cut the surface, as one of them crosses itself");
  }

  [[nodiscard]] double tolerance() const { return tolerances_[0]; }

 private:
  [[nodiscard]] SurfaceMesh tool_near(const Bounds& box) const {
    std::vector<int> near;
    const double reach = 3 * std::ranges::max(tolerances_);
    tree_.search([&](int node) { return distance_squared(tree_.nodes()[node].box, box) <= reach * reach; },
                 [&](int t) { near.push_back(t); });
    std::ranges::sort(near);
    return bare_submesh(region_.surface, near);
  }

  /// By the region's triangles, as they have made the cut.
  [[nodiscard]] bool holds(const Corners& corners, double tolerance) const {
    const Vec3 middle = centroid(corners);
    const SurfaceQuery::Nearest nearest = query_.nearest(middle);
    const bool is_parallel =
        std::abs(dot(unit_normal(corners), unit_normal(region_.surface.corners(nearest.triangle)))) > 0.99;
    return (nearest.distance <= tolerance && is_parallel) || (is_closed_ && query_.contains(middle));
  }

  const SurfaceMesh& mesh_;
  const Region& region_;
  Bounds box_;
  SurfaceQuery query_;
  BoxTree tree_;
  bool is_closed_;
  std::array<double, 5> tolerances_;
};

/// The triangles of the faces of which the region takes only a strip, beside faces that it holds wholly.
std::vector<bool> find_grazed(const SurfaceMesh& mesh, const Imprint& cut,
                              const std::vector<bool>& is_inside) {
  constexpr double cosine_of_crease = 0.85;
  const std::vector<int> faces = connect_triangles(mesh, cosine_of_crease);
  struct Face {
    double inside = 0, outside = 0;
    [[nodiscard]] double fraction() const { return inside / (inside + outside); }
  };
  std::map<int, Face> areas;
  for (int t = 0; t < cut.mesh.triangle_count(); ++t) {
    Face& face = areas[faces[cut.origins[t][0]]];
    (is_inside[t] ? face.inside : face.outside) += area(cut.mesh.corners(t));
  }
  // A strip is narrow beside the whole faces, or very narrow beside its own, as on a long pipe.
  for (const auto& [most_of_own, most_of_whole] : {std::pair{0.2, 0.25}, {0.04, 2.5}}) {
    const auto is_strip = [&, most = most_of_own](int face) { return areas[face].fraction() < most; };
    double whole = 0, strips = 0;
    for (const auto& [first, face] : areas) {
      whole += face.outside == 0 ? face.inside : 0;
      strips += is_strip(first) ? face.inside : 0;
    }
    if (strips < most_of_whole * whole) return transformed(faces, is_strip);
  }
  return std::vector<bool>(faces.size());
}

}  // namespace

void add_to_last_group(SurfaceMesh& mesh, const Region& region) {
  const Cutter cutter(mesh, region);
  Imprint cut;
  std::vector<bool> is_inside;
  // Bodies that lie on each other must not come to share vertices.
  const Lists bodies = invert(connect_triangles(mesh, 0), mesh.triangle_count());
  const auto cut_all = [&](const std::vector<bool>& is_spared) {
    cut = {{mesh.vertices, {}}, {}};
    is_inside.clear();
    for (int body = 0; body < bodies.count(); ++body) {
      if (std::ranges::any_of(bodies[body],
                              [&](int t) { return !is_spared[t] && cutter.may_cross(mesh.corners(t)); })) {
        cutter.cut(bodies[body], is_spared, cut, is_inside);
        continue;
      }
      for (const int t : bodies[body]) {
        cut.mesh.triangles.push_back(mesh.triangles[t]);
        cut.origins.push_back({t});
        is_inside.push_back(cutter.is_clearly_inside(mesh.corners(t)));
      }
    }
  };
  cut_all(std::vector<bool>(mesh.triangles.size()));
  const std::vector<bool> is_grazed = find_grazed(mesh, cut, is_inside);
  if (std::ranges::any_of(all_triangles(cut.mesh),
                          [&](int t) { return is_inside[t] && is_grazed[cut.origins[t][0]]; }))
    cut_all(is_grazed);

  std::vector<int> order = all_triangles(cut.mesh);
  std::ranges::stable_sort(order, {}, [&](int t) { return cut.origins[t][0]; });
  SurfaceMesh result = cut.part(mesh, order);
  std::vector<int>& members = result.groups.back().triangles;
  for (int n = 0; n < count_of(order); ++n)
    if (is_inside[order[n]] && !is_grazed[cut.origins[order[n]][0]]) members.push_back(n);
  sort_unique(members);
  if (members.empty()) return;
  if (count_of(order) > mesh.triangle_count())
    tidy_seams(result, mesh, cut, order, cutter.tolerance(),
               std::ranges::min(transformed(all_triangles(region.surface),
                                            [&](int t) { return width(region.surface.corners(t)); })));
  else
    result = {std::move(mesh.vertices), std::move(mesh.triangles), std::move(result.groups)};
  mesh = std::move(result);
}

}  // namespace fieldline
