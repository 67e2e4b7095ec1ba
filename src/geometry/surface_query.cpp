#include "fieldline/geometry/surface_query.hpp"

namespace fieldline {
namespace {

bool ray_meets(const Bounds& box, Vec3 origin, Vec3 direction) {
  double enter = 0, leave = Bounds::infinity;
  for (int axis = 0; axis < 3; ++axis) {
    const double a = (box.lower[axis] - origin[axis]) / direction[axis];
    const double b = (box.upper[axis] - origin[axis]) / direction[axis];
    enter = std::max(enter, std::min(a, b));
    leave = std::min(leave, std::max(a, b));
  }
  return enter <= leave * (1 + 1e-12);
}

bool overlap(const Bounds& a, const Bounds& b) {
  return std::max({a.lower.x - b.upper.x, a.lower.y - b.upper.y, a.lower.z - b.upper.z, b.lower.x - a.upper.x,
                   b.lower.y - a.upper.y, b.lower.z - a.upper.z}) <= 0;
}

/// Where an edge of `a` passes through the interior of `b`, or the middle of `a` lies on `b`, which has
/// `normal`.
std::optional<Vec3> intrusion(const Corners& a, const Corners& b, Vec3 normal, double least_width) {
  constexpr double clearly = 1e-4;
  const double margin = clearly * least_width;
  const auto height = [&](Vec3 point) { return dot(point - b[0], normal); };
  const std::array heights{height(a[0]), height(a[1]), height(a[2])};
  for (int from = 0; from < 3; ++from) {
    const int to = (from + 1) % 3;
    if (std::min(heights[from], heights[to]) > -margin || std::max(heights[from], heights[to]) < margin)
      continue;
    const Vec3 place = a[from] + heights[from] / (heights[from] - heights[to]) * (a[to] - a[from]);
    const auto is_shared = [&](Vec3 corner) { return std::find(b.begin(), b.end(), corner) != b.end(); };
    if (std::ranges::min(barycentric(b, place)) > -1e-12 && !is_shared(a[from]) && !is_shared(a[to]))
      return place;
  }
  const double farthest = std::max({std::abs(heights[0]), std::abs(heights[1]), std::abs(heights[2])});
  if (farthest < 1e-3 * margin && std::ranges::min(barycentric(b, centroid(a))) > -1e-12) return centroid(a);
  return std::nullopt;
}

}  // namespace

SurfaceQuery::SurfaceQuery(const SurfaceMesh& mesh) {
  std::vector<Bounds> boxes(mesh.triangles.size());
  for (int t = 0; t < mesh.triangle_count(); ++t)
    boxes[t] = bounding_box(triangles_.emplace_back(mesh.corners(t)));
  tree_ = BoxTree(boxes);
}

SurfaceQuery::Nearest SurfaceQuery::nearest(Vec3 point) const {
  Nearest best;
  tree_.search(
      [&](int node) { return tree_.distance_squared_to(node, point) < best.distance * best.distance; },
      [&](int t) {
        const Vec3 candidate = closest_point(triangles_[t], point);
        if (distance(candidate, point) < best.distance) best = {t, candidate, distance(candidate, point)};
      },
      &point);
  return best;
}

std::optional<int> SurfaceQuery::count_hits(Vec3 origin, Vec3 direction) const {
  int hits = 0;
  bool grazes = false;
  tree_.search(
      [&](int node) { return ray_meets(tree_.nodes()[node].box, origin, direction); },
      [&](int t) {
        const Corners local{triangles_[t][0] - origin, triangles_[t][1] - origin, triangles_[t][2] - origin};
        const Vec3 normal = area_vector(local);
        const double along = dot(local[0], normal) / dot(direction, normal);
        if (!(along > 0) || !std::isfinite(along)) return;
        const double inside = std::ranges::min(barycentric(local, along * direction));
        grazes = grazes || std::abs(inside) < 1e-9;
        hits += inside > 0 ? 1 : 0;
      });
  return grazes ? std::nullopt : std::optional(hits);
}

bool SurfaceQuery::contains(Vec3 point) const {
  for (int attempt = 1; attempt <= 8; ++attempt) {
    // Directions that no mesh is aligned with.
    const Vec3 direction{std::sin(1.2345 * attempt), std::cos(2.6789 * attempt),
                         std::sin(0.5678 * attempt + 3)};
    if (const auto hits = count_hits(point, direction)) return *hits % 2 == 1;
  }
  return true;  // every ray grazes only from a point on an edge
}

std::optional<Vec3> SurfaceQuery::find_crossing(const std::function<bool(int, int)>& matters) const {
  std::vector<Bounds> boxes(triangles_.size());
  std::vector<double> widths(triangles_.size());
  for (std::size_t t = 0; t < boxes.size(); ++t) {
    boxes[t] = bounding_box(triangles_[t]);
    widths[t] = width(triangles_[t]);
  }
  std::vector<std::optional<Vec3>> places(triangles_.size());
  // The triangles of a leaf share one search.
#pragma omp parallel for schedule(dynamic, 64)
  for (const BoxTree::Node& leaf : tree_.nodes()) {
    if (leaf.children != 0) continue;
    tree_.search([&](int node) { return overlap(tree_.nodes()[node].box, leaf.box); },
                 [&](int second) {
                   if (!overlap(boxes[second], leaf.box)) return;
                   const Vec3 normal = unit_normal(triangles_[second]);
                   for (const int first : std::span(tree_.order()).subspan(leaf.begin, leaf.end - leaf.begin))
                     if (overlap(boxes[first], boxes[second]) && !places[first] && second != first &&
                         (!matters || matters(first, second)))
                       places[first] = intrusion(triangles_[first], triangles_[second], normal,
                                                 std::min(widths[first], widths[second]));
                 });
  }
  const auto found = std::ranges::find_if(places, [](const auto& place) { return place.has_value(); });
  return found == places.end() ? std::nullopt : *found;
}

}  // namespace fieldline
