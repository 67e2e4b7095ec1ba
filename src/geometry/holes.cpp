#include "geometry/holes.hpp"

#include <fmt/core.h>

#include <map>

#include "fieldline/base/lists.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

struct Part {
  Bounds box;
  double area = 0;
};

struct Hole {
  std::vector<HalfEdge> boundary;
  Vec3 middle;
  double diameter = 0, area = 0, perimeter = 0;
};

/// A boundary that passes a vertex an odd number of times ends on other triangles, as that of a fin does, and
/// is no hole.
std::vector<Hole> find_holes(const SurfaceMesh& mesh) {
  const std::vector<HalfEdge> open = find_open_edges(mesh);
  DisjointSets loops(count_of(mesh.vertices));
  std::vector<int> passes(mesh.vertices.size());
  for (const HalfEdge& half : open) {
    loops.merge(half.from, half.to);
    ++passes[half.from];
    ++passes[half.to];
  }
  std::map<int, Hole> by_loop;
  for (const HalfEdge& half : open) by_loop[loops.find(half.from)].boundary.push_back(half);
  std::vector<Hole> holes;
  for (auto& [root, hole] : by_loop) {
    if (std::ranges::any_of(hole.boundary, [&](const HalfEdge& half) {
          return (passes[half.from] | passes[half.to]) % 2 == 1;
        }))
      continue;
    for (const HalfEdge& half : hole.boundary)
      hole.middle = hole.middle + mesh.vertices[half.from] / count_of(hole.boundary);
    for (const HalfEdge& half : hole.boundary) {
      const Corners cover{mesh.vertices[half.to], mesh.vertices[half.from], hole.middle};
      hole.diameter = std::max(hole.diameter, 2 * distance(cover[0], hole.middle));
      hole.area += area(cover);
      hole.perimeter += edge_length(cover, 0);
    }
    holes.push_back(std::move(hole));
  }
  return holes;
}

bool is_small(const Hole& hole, const Part& part) {
  const Vec3 extent = part.box.upper - part.box.lower;
  const double thickness = std::min({extent.x, extent.y, extent.z}), width = 4 * hole.area / hole.perimeter;
  const bool is_lost_facet = hole.boundary.size() == 3;
  return hole.area < 0.1 * part.area &&
         (is_lost_facet || (hole.area < 0.02 * part.area && width < 0.4 * thickness));
}

}  // namespace

Warnings close_holes(SurfaceMesh& mesh, std::optional<double> largest) {
  const std::vector<Hole> holes = find_holes(mesh);
  if (holes.empty()) return {};
  DisjointSets connected(count_of(mesh.vertices));
  for (const Triangle& t : mesh.triangles) {
    connected.merge(t[0], t[1]);
    connected.merge(t[0], t[2]);
  }
  std::map<int, Part> parts;
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    Part& part = parts[connected.find(mesh.triangles[t][0])];
    part.box.add(bounding_box(mesh.corners(t)));
    part.area += area(mesh.corners(t));
  }
  int closed = 0;
  const Hole* widest = nullptr;
  for (const Hole& hole : holes) {
    if (largest ? hole.diameter > *largest : !is_small(hole, parts[connected.find(hole.boundary[0].from)]))
      continue;
    for (const HalfEdge& half : hole.boundary)
      mesh.triangles.push_back({half.to, half.from, count_of(mesh.vertices)});
    mesh.vertices.push_back(hole.middle);
    ++closed;
    if (widest == nullptr || hole.diameter > widest->diameter) widest = &hole;
  }
  if (widest == nullptr) return {};
  return {fmt::format("Closed {} in the surface; the largest is {:.3g} m across, at {}.",
                      counted(closed, "hole"), widest->diameter, format_point(widest->middle))};
}

}  // namespace fieldline
