// The error of a triangle that is split into k falls as k^(-3/2), and that of g times as many rows as g^(-3).
// The mesh is best where all further work would remove the same error: the threshold.

#include "bem/adaptivity/adaptive_mesh.hpp"

#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/box_tree.hpp"

namespace fieldline {

void serialize(Members& members, Group& group) {
  members("name", group.name)("number", group.number)("triangles", group.triangles);
}

}  // namespace fieldline

namespace fieldline::bem {
namespace {

/// In one pass. An estimate from a coarser mesh does not tell where within a triangle the error sits.
constexpr int most_halvings = 4;
constexpr double most_rows_gain = 4, least_rows_gain = 1.25, least_first_rows = 2;

/// The quadrature between the rows of a crease costs as much as so many triangles, times their length over
/// their least width.
constexpr double cost_of_stretch = 0.25;

/// Of the longest edge of a triangle to the size of a detail plus its distance.
constexpr double most_size_ratio = 3;

struct Marks {
  std::vector<int> halvings;  ///< of each triangle
  std::vector<double> gains;  ///< in the rows at each vertex
  double error = 0;           ///< that is expected to be left
};

class Marker {
 public:
  Marker(const AdaptiveMesh& mesh, const ErrorEstimate& estimate, int least_halvings)
      : mesh_(mesh),
        estimate_(estimate),
        least_halvings_(least_halvings),
        of_triangles_(estimate.of_size.size()),
        of_vertices_(mesh.widths.size()),
        of_stretch_(mesh.widths.size()) {
    for (const int t : mesh.layers().origins) ++of_triangles_[t];
    for (int t = 0; t < count_of(of_triangles_); ++t) {
      const Triangle& own = mesh.coarse.mesh.triangles[t];
      const auto sharers =
          std::ranges::count_if(own, [&](int vertex) { return estimate.widths[vertex] > 0; });
      for (const int vertex : own) {
        if (estimate.widths[vertex] == 0) continue;
        of_vertices_[vertex] += (of_triangles_[t] + 1.0) / static_cast<double>(sharers);
        if (sharers > 1)
          of_stretch_[vertex] +=
              cost_of_stretch * longest_edge(mesh.coarse.mesh.corners(t)) / estimate.widths[vertex] / 2;
      }
    }
  }

  [[nodiscard]] Marks at(double threshold) const {
    Marks marks;
    for (int t = 0; t < count_of(of_triangles_); ++t) {
      const double error = estimate_.of_size[t] + estimate_.of_shape[t];
      const double wanted = error > 0 ? std::round(0.4 * std::log2(error / of_triangles_[t] / threshold)) : 0;
      marks.error += error * std::exp2(-1.5 * marks.halvings.emplace_back(std::clamp<double>(
                                                  wanted, error > 0 ? least_halvings_ : 0, most_halvings)));
    }
    for (int vertex = 0; vertex < count_of(of_vertices_); ++vertex) {
      const double error = estimate_.of_rows[vertex];
      const double worth = estimate_.widths[vertex] > 0 ? 2 * error / threshold : 0;
      double gain = worth > 0 ? std::min({most_rows_gain, std::pow(worth / of_vertices_[vertex], 1.0 / 4),
                                          std::pow(worth / (3 * of_stretch_[vertex]), 1.0 / 6)})
                              : 1;
      const double least = std::isfinite(mesh_.widths[vertex]) ? least_rows_gain : least_first_rows;
      gain = gain * gain < least ? 1 : std::max(gain, least);
      marks.error += error / std::pow(marks.gains.emplace_back(gain), EdgeLayers::grading);
    }
    return marks;
  }

 private:
  const AdaptiveMesh& mesh_;
  const ErrorEstimate& estimate_;
  int least_halvings_;
  std::vector<int> of_triangles_;    ///< the fine triangles of each
  std::vector<double> of_vertices_;  ///< and those that the rows at each take
  std::vector<double> of_stretch_;
};

/// The new vertices on a crease between two with rows get rows too.
std::vector<int> split(AdaptiveMesh& mesh, const std::vector<bool>& is_marked) {
  const std::vector<int> signatures = group_signatures(mesh.coarse.mesh);
  return mesh.coarse.split(is_marked, [&](Edge edge) {
    const double mean = std::sqrt(mesh.widths[edge[0].from] * mesh.widths[edge[0].to]);
    mesh.widths.push_back(std::isfinite(mean) && mesh.coarse.is_crease(edge, signatures) ? mean
                                                                                         : Bounds::infinity);
  });
}

int longest_side(const Corners& corners) {
  return std::ranges::max(std::array{0, 1, 2}, {}, [&](int k) { return edge_length(corners, k); });
}

/// A triangle with a marked edge also gets its longest marked, which keeps its angles from closing, unless it
/// is stretched on purpose.
void close_marks(const SurfaceMesh& mesh, const std::vector<bool>& is_stretched,
                 std::vector<bool>& is_marked) {
  std::vector<int> next(is_marked.size());  // around each edge
  for_each_edge(mesh, [&](Edge edge) {
    for (std::size_t n = 0; n < edge.size(); ++n) {
      const HalfEdge& other = edge[(n + 1) % edge.size()];
      next[3 * edge[n].triangle + edge[n].corner] = 3 * other.triangle + other.corner;
    }
  });
  for (std::vector<int> open = indices_where(count_of(next), [&](int side) { return is_marked[side]; });
       !open.empty();) {
    const int side = open.back(), t = side / 3;
    open.pop_back();
    const Corners corners = mesh.corners(t);
    const bool is_short = !is_stretched[t] && 1.2 * edge_length(corners, side % 3) < longest_edge(corners);
    for (const int other : {next[side], is_short ? 3 * t + longest_side(corners) : side})
      if (!is_marked[other]) is_marked[open.emplace_back(other)] = true;
  }
}

/// Returns the old triangle of each new one.
std::vector<int> split_triangles(AdaptiveMesh& mesh, std::vector<int> halvings,
                                 const std::vector<int>& follow_shape) {
  std::vector<int> first = indices(count_of(halvings));
  while (std::ranges::max(halvings) > 0) {
    const CurvedMesh& coarse = mesh.coarse;
    std::vector<bool> is_marked(3 * halvings.size()), is_stretched(halvings.size());
    std::vector<double> areas;
    for (int t = 0; t < count_of(halvings); ++t) {
      const Corners corners = coarse.mesh.corners(t);
      areas.push_back(area(corners));
      is_stretched[t] = follow_shape[first[t]] != 0;
      // Along a wire or a rim, the edges that bulge most.
      const auto size = [&](int k) {
        return is_stretched[t] ? std::sqrt(norm(coarse.bulges[t][k])) : edge_length(corners, k);
      };
      const int largest = std::ranges::max(std::array{0, 1, 2}, {}, size);
      for (int k = 0; k < 3 && halvings[t] > 0; ++k)
        is_marked[3 * t + k] = k == largest || (halvings[t] > 1 && size(k) > 0.6 * size(largest));
    }
    close_marks(coarse.mesh, is_stretched, is_marked);
    const std::vector<int> origins = split(mesh, is_marked);
    halvings = transformed(indices(count_of(origins)), [&](int t) {
      const int done =
          static_cast<int>(std::lround(std::log2(areas[origins[t]] / area(coarse.mesh.corners(t)))));
      return halvings[origins[t]] - std::max(done, 1);
    });
    first = transformed(origins, [&](int origin) { return first[origin]; });
  }
  return first;
}

/// Until only creases join two vertices with rows, and no triangle has three.
void make_room_for_rows(AdaptiveMesh& mesh) {
  const auto has_rows = [&](int vertex) { return std::isfinite(mesh.widths[vertex]); };
  for (bool is_crowded = true; is_crowded;) {
    const SurfaceMesh& coarse = mesh.coarse.mesh;
    const std::vector<int> signatures = group_signatures(coarse);
    std::vector<bool> is_marked(3 * coarse.triangles.size());
    for_each_edge(coarse, [&](Edge edge) {
      if (has_rows(edge[0].from) && has_rows(edge[0].to) && !mesh.coarse.is_crease(edge, signatures))
        for (const HalfEdge& half : edge) is_marked[3 * half.triangle + half.corner] = true;
    });
    for (int t = 0, first = 0; t < coarse.triangle_count(); first = 3 * ++t)
      if (std::ranges::all_of(coarse.triangles[t], has_rows) && !is_marked[first] && !is_marked[first + 1] &&
          !is_marked[first + 2])
        is_marked[first + longest_side(coarse.corners(t))] = true;
    is_crowded = std::ranges::count(is_marked, true) > 0;
    if (is_crowded) split(mesh, is_marked);
  }
}

}  // namespace

bool AdaptiveMesh::grade() {
  const SurfaceMesh start = coarse.mesh;
  const std::vector<int> signatures = group_signatures(start);
  DisjointSets shells(count_of(start.vertices));
  for (const auto& [a, b, c] : start.triangles) {
    shells.merge(a, b);
    shells.merge(a, c);
  }
  const auto parts = transformed(all_triangles(start), [&](int t) {
    return std::pair(signatures[t], shells.find(start.triangles[t][0]));
  });
  if (std::ranges::count(parts, parts[0]) == std::ssize(parts)) return false;
  const BoxTree tree(
      transformed(all_triangles(start), [&](int t) { return bounding_box(start.corners(t)); }));
  const auto is_too_large = [&](const Corners& corners, int origin) {
    const double reach = longest_edge(corners) / most_size_ratio;
    const Bounds box = bounding_box(corners);
    bool is_found = false;
    tree.search(
        [&](int node) { return !is_found && distance_squared(tree.nodes()[node].box, box) < reach * reach; },
        [&](int other) {
          if (parts[other] == parts[origin]) return;
          const Corners detail = start.corners(other);
          is_found =
              is_found || std::sqrt(2 * area(detail)) +
                                  distance(centroid(detail), closest_point(corners, centroid(detail))) <
                              reach;
        });
    return is_found;
  };
  for (std::vector<int> origins = all_triangles(start);;) {
    std::vector<int> halvings(origins.size());
#pragma omp parallel for schedule(dynamic, 256)
    for (int t = 0; t < count_of(origins); ++t)
      halvings[t] = is_too_large(coarse.mesh.corners(t), origins[t]) ? 1 : 0;
    if (std::ranges::max(halvings) == 0) break;
    origins = transformed(split_triangles(*this, halvings, std::vector<int>(halvings.size())),
                          [&](int parent) { return origins[parent]; });
  }
  coarse.improve(count_of(start.vertices));
  return coarse.mesh.triangle_count() > start.triangle_count();
}

AdaptiveMesh AdaptiveMesh::refined(const ErrorEstimate& estimate, double reduction,
                                   bool is_everywhere) const {
  const Marker marker(*this, estimate, is_everywhere ? 1 : 0);
  const double total = estimate.total();
  // Where the limits of one pass leave more, all that matters beside that is refined.
  const double wanted = std::max(reduction * total, 1.5 * marker.at(1e-30 * total).error);
  double low = 1e-30 * total, high = total;
  for (int round = 0; round < 12; ++round) {
    const double threshold = std::sqrt(low * high);
    (marker.at(threshold).error > wanted ? high : low) = threshold;
  }
  const Marks marks = marker.at(low);

  AdaptiveMesh finer = *this;
  for (std::size_t vertex = 0; vertex < widths.size(); ++vertex)
    if (marks.gains[vertex] > 1)
      finer.widths[vertex] = std::min(widths[vertex], estimate.widths[vertex]) /
                             std::pow(marks.gains[vertex], EdgeLayers::grading);
  split_triangles(finer, marks.halvings, transformed(all_triangles(coarse.mesh), [&](int t) {
                    return estimate.of_shape[t] > estimate.of_size[t] ? 1 : 0;
                  }));
  finer.coarse.improve(count_of(widths));
  make_room_for_rows(finer);
  return finer;
}

void serialize(Members& members, AdaptiveMesh& mesh) {
  auto& [flat, bulges, blurs] = mesh.coarse;
  members("vertices", flat.vertices)("triangles", flat.triangles)("groups", flat.groups);
  members("bulges", bulges)("blurs", blurs)("widths", mesh.widths);
}

}  // namespace fieldline::bem
