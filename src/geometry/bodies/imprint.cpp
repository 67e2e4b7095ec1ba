#include "geometry/bodies/imprint.hpp"

#include <map>

#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/box_tree.hpp"
#include "geometry/bodies/facet.hpp"

namespace fieldline {
namespace {

using Ends = std::pair<int, int>;  ///< ascending

bool is_near_segment(Vec3 point, Vec3 from, Vec3 to, double tolerance) {
  return distance(point, closest_point_on_segment(from, to, point)) <= tolerance;
}

/// Where two segments pass each other between their ends.
std::optional<Vec3> passing_point(Vec3 p, Vec3 q, Vec3 r, Vec3 s, double tolerance) {
  const Vec3 normal = cross(q - p, s - r);
  const double square = dot(normal, normal), u = dot(cross(r - p, s - r), normal) / square,
               v = dot(cross(r - p, q - p), normal) / square;
  const Vec3 point = p + u * (q - p);
  const bool passes = u > 0 && u < 1 && v > 0 && v < 1 && distance(point, r + v * (s - r)) <= tolerance;
  return passes ? std::optional(point) : std::nullopt;
}

std::optional<Vec3> piercing_point(Vec3 p, Vec3 q, const Corners& corners) {
  const Vec3 normal = area_vector(corners);
  const double from = dot(p - corners[0], normal), to = dot(q - corners[0], normal);
  const Vec3 point = p + from / (from - to) * (q - p);
  return from * to < 0 && std::ranges::min(barycentric(corners, point)) > 0 ? std::optional(point)
                                                                            : std::nullopt;
}

bool lies_beside_plane(const Corners& a, const Corners& b, double tolerance) {
  const Vec3 normal = unit_normal(b);
  const auto [low, high] =
      std::minmax({dot(a[0] - b[0], normal), dot(a[1] - b[0], normal), dot(a[2] - b[0], normal)});
  return low > tolerance || high < -tolerance;
}

struct Piece {
  Triangle corners;
  int round;
  std::vector<int> origins;

  [[nodiscard]] Ends side(int k) const { return std::minmax(corners[k], corners[(k + 1) % 3]); }
};

/// One round. Whether a vertex lies on an edge, or two edges cross, depends only on these, so all triangles
/// around them agree.
class Imprinter {
 public:
  Imprinter(std::vector<Vec3>& vertices, std::vector<Piece>& pieces, int round, double tolerance)
      : vertices_(vertices), pieces_(pieces), round_(round), tolerance_(tolerance) {}

  bool run(bool is_tool) {
    const std::vector<Ends> pairs = find_pairs();
    snap_vertices(pairs);
    for (const auto& [old, added] : pairs)
      if (!is_collapsed(old) && !is_collapsed(added)) intersect(old, added);
    std::vector<Piece> next;
    for (int n = 0; n < count_of(pieces_); ++n)
      if (!is_collapsed(n) && !(is_tool && pieces_[n].round == round_) && !split(n, is_tool, next))
        return false;
    pieces_ = std::move(next);
    return true;
  }

 private:
  /// What another piece that lies on it covers: a convex polygon.
  struct Overlap {
    int other;
    std::vector<int> points;
  };

  struct Marks {
    std::set<int> inside;
    std::set<Ends> segments;
    std::vector<Overlap> overlaps;
  };

  [[nodiscard]] Corners corners_of(int piece) const {
    const auto [a, b, c] = pieces_[piece].corners;
    return {vertices_[a], vertices_[b], vertices_[c]};
  }

  [[nodiscard]] bool is_collapsed(int piece) const {
    const auto [a, b, c] = pieces_[piece].corners;
    return a == b || b == c || c == a;
  }

  [[nodiscard]] std::vector<Ends> find_pairs() const {
    const std::vector<int> earlier = indices_where(
        count_of(pieces_), [&](int n) { return pieces_[n].round >= 0 && pieces_[n].round < round_; });
    const BoxTree tree(transformed(earlier, [&](int n) { return bounding_box(corners_of(n)); }));
    const double reach = 3 * tolerance_;  // snapping moves vertices
    std::vector<Ends> pairs;
    for (int n = 0; n < count_of(pieces_); ++n) {
      if (pieces_[n].round != round_) continue;
      const Corners own = corners_of(n);
      const Bounds box = bounding_box(own);
      tree.search([&](int node) { return distance_squared(tree.nodes()[node].box, box) <= reach * reach; },
                  [&](int item) {
                    if (touch(own, corners_of(earlier[item]), reach)) pairs.emplace_back(earlier[item], n);
                  });
    }
    return pairs;
  }

  void snap_vertices(std::span<const Ends> pairs) {
    DisjointSets same(count_of(vertices_));
    for (const auto& [old, added] : pairs)
      for (const int a : pieces_[old].corners)
        for (const int b : pieces_[added].corners)
          if (distance(vertices_[a], vertices_[b]) <= tolerance_) same.merge(a, b);
    for (Piece& piece : pieces_)
      for (int& vertex : piece.corners) vertex = same.find(vertex);
  }

  /// Notes it on the edge, unless it is one of the ends.
  bool lies_on(int vertex, Ends edge) {
    if (vertex == edge.first || vertex == edge.second) return true;
    const Vec3 point = vertices_[vertex], from = vertices_[edge.first], to = vertices_[edge.second];
    if (!is_near_segment(point, from, to, tolerance_) || dot(point - from, point - to) >= 0) return false;
    on_edges_[edge].insert(vertex);
    return true;
  }

  bool lies_on(int vertex, int piece) {
    bool is_on_side = false;
    for (int k = 0; k < 3; ++k) is_on_side |= lies_on(vertex, pieces_[piece].side(k));
    if (is_on_side) return true;
    const Corners corners = corners_of(piece);
    const Vec3 point = vertices_[vertex];
    if (std::abs(dot(point - corners[0], unit_normal(corners))) > tolerance_ ||
        !(std::ranges::min(barycentric(corners, point)) > 0))
      return false;
    marks_[piece].inside.insert(vertex);
    return true;
  }

  /// The one vertex of an edge and another edge, or of an edge and the piece `{-1, piece}`.
  int add_vertex(Ends edge, Ends other, Vec3 point) {
    const auto [entry, is_new] = made_.try_emplace({edge, other}, count_of(vertices_));
    if (is_new) vertices_.push_back(point);
    on_edges_[edge].insert(entry->second);
    (other.first < 0 ? marks_[other.second].inside : on_edges_[other]).insert(entry->second);
    return entry->second;
  }

  /// The points of an edge that lie on a piece.
  std::vector<int> meet(Ends edge, int piece) {
    std::vector<int> points;
    for (const int end : {edge.first, edge.second})
      if (lies_on(end, piece)) points.push_back(end);
    for (int k = 0; k < 3; ++k) {
      const Ends side = pieces_[piece].side(k);
      if (lies_on(pieces_[piece].corners[k], edge)) points.push_back(pieces_[piece].corners[k]);
      if (lies_on(side.first, edge) || lies_on(side.second, edge) || lies_on(edge.first, side) ||
          lies_on(edge.second, side))
        continue;
      const auto [a, b] = std::minmax(edge, side);
      if (const auto point = passing_point(vertices_[a.first], vertices_[a.second], vertices_[b.first],
                                           vertices_[b.second], tolerance_))
        points.push_back(add_vertex(a, b, *point));
    }
    if (const auto point = piercing_point(vertices_[edge.first], vertices_[edge.second], corners_of(piece));
        point && points.empty())
      points.push_back(add_vertex(edge, {-1, piece}, *point));
    sort_unique(points);
    return points;
  }

  /// Sorts them along their longest extent, and returns whether they lie on one line.
  bool line_up(std::vector<int>& points) const {
    const auto farthest = [&](Vec3 from) {
      return vertices_[std::ranges::max(points, {},
                                        [&](int point) { return distance(vertices_[point], from); })];
    };
    const Vec3 start = farthest(vertices_[points[0]]), end = farthest(start);
    std::ranges::sort(points, {}, [&](int point) { return dot(vertices_[point] - start, end - start); });
    return points.size() < 3 || std::ranges::all_of(points, [&](int point) {
             return is_near_segment(vertices_[point], start, end, tolerance_);
           });
  }

  void add_line(int piece, std::span<const int> points) {
    for (std::size_t n = 1; n < points.size(); ++n)
      marks_[piece].segments.insert(std::minmax(points[n - 1], points[n]));
  }

  void intersect(int a, int b) {
    std::array<std::vector<int>, 6> stretches;  // of the sides of a on b, and then of those of b on a
    std::vector<int> all;
    for (int k = 0; k < 6; ++k) {
      stretches[k] = k < 3 ? meet(pieces_[a].side(k), b) : meet(pieces_[b].side(k - 3), a);
      all.insert(all.end(), stretches[k].begin(), stretches[k].end());
    }
    sort_unique(all);
    if (all.size() < 2) return;
    if (std::vector<int> line = all; line_up(line)) {
      add_line(a, line);
      add_line(b, line);
      return;
    }
    for (int k = 0; k < 6; ++k)
      if (stretches[k].size() > 1) {
        line_up(stretches[k]);
        add_line(k < 3 ? b : a, stretches[k]);
      }
    marks_[a].overlaps.push_back({b, all});
    marks_[b].overlaps.push_back({a, all});
  }

  /// Of two pieces that lie on each other, the earlier stands for both.
  bool split(int index, bool is_tool, std::vector<Piece>& next) const {
    const Piece& piece = pieces_[index];
    const auto marked = marks_.find(index);
    if (marked == marks_.end() &&
        std::ranges::none_of(std::array{0, 1, 2}, [&](int k) { return on_edges_.contains(piece.side(k)); })) {
      next.push_back(piece);
      return true;
    }
    const Marks none, &marks = marked == marks_.end() ? none : marked->second;
    Facet facet(vertices_, piece.corners, 1e-4 * tolerance_);
    for (int k = 0; k < 3; ++k)
      if (const auto points = on_edges_.find(piece.side(k)); points != on_edges_.end())
        facet.add_to_side(k, {points->second.begin(), points->second.end()});
    for (const int point : marks.inside) facet.add_inside(point);
    for (const auto& [from, to] : marks.segments)
      if (!facet.add_segment(from, to)) return false;
    for (const Triangle& triangle : facet.triangles()) {
      const auto cover = std::ranges::find_if(marks.overlaps, [&](const Overlap& overlap) {
        return !is_tool && std::ranges::all_of(triangle, [&](int vertex) {
          return std::ranges::binary_search(overlap.points, vertex);
        });
      });
      if (cover != marks.overlaps.end() && piece.round == round_) continue;
      std::vector<int>& origins = next.emplace_back(Piece{triangle, piece.round, piece.origins}).origins;
      if (cover != marks.overlaps.end()) origins.push_back(pieces_[cover->other].origins[0]);
    }
    return true;
  }

  std::vector<Vec3>& vertices_;
  std::vector<Piece>& pieces_;
  int round_;
  double tolerance_;
  std::map<Ends, std::set<int>> on_edges_;
  std::map<int, Marks> marks_;
  std::map<std::pair<Ends, Ends>, int> made_;
};

}  // namespace

bool touch(const Corners& a, const Corners& b, double tolerance) {
  if (distance_squared(bounding_box(a), bounding_box(b)) > tolerance * tolerance ||
      lies_beside_plane(a, b, tolerance) || lies_beside_plane(b, a, tolerance))
    return false;
  for (int k = 0; k < 3; ++k) {
    const int next = (k + 1) % 3;
    if (distance(a[k], closest_point(b, a[k])) <= tolerance ||
        distance(b[k], closest_point(a, b[k])) <= tolerance || piercing_point(a[k], a[next], b) ||
        piercing_point(b[k], b[next], a))
      return true;
    for (int side = 0; side < 3; ++side)
      if (passing_point(a[k], a[next], b[side], b[(side + 1) % 3], tolerance)) return true;
  }
  return false;
}

std::optional<Imprint> imprint(const SurfaceMesh& mesh, std::span<const int> rounds, double tolerance,
                               bool last_is_tool) {
  Imprint result{{mesh.vertices, {}}, {}};
  std::vector<Piece> pieces = transformed(all_triangles(mesh), [&](int t) {
    return Piece{mesh.triangles[t], rounds[t], {t}};
  });
  for (int round = 1, last = std::ranges::max(rounds); round <= last; ++round)
    if (!Imprinter(result.mesh.vertices, pieces, round, tolerance).run(last_is_tool && round == last))
      return std::nullopt;
  for (Piece& piece : pieces) {
    result.mesh.triangles.push_back(piece.corners);
    result.origins.push_back(std::move(piece.origins));
  }
  return result;
}

SurfaceMesh Imprint::part(const SurfaceMesh& original, std::span<const int> kept) const {
  SurfaceMesh result{mesh.vertices, {}, original.groups};
  std::vector<std::vector<int>> children(original.triangles.size());
  for (const int t : kept) {
    for (const int origin : origins[t]) children[origin].push_back(result.triangle_count());
    result.triangles.push_back(mesh.triangles[t]);
  }
  for (Group& group : result.groups) {
    for (const int origin : std::exchange(group.triangles, {}))
      group.triangles.insert(group.triangles.end(), children[origin].begin(), children[origin].end());
    sort_unique(group.triangles);
  }
  return result;
}

std::array<double, 5> tolerances_for(const Bounds& bounds, double least_size) {
  // Some units in the last place of a single-precision number.
  const double usual = std::min(3e-7 * std::max(norm(bounds.lower), norm(bounds.upper)), 1e-4 * least_size);
  return {usual, 4.3 * usual, usual / 7.1, 19 * usual, usual / 300};
}

}  // namespace fieldline
