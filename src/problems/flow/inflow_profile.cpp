#include "problems/flow/inflow_profile.hpp"

#include "geometry/edges.hpp"

namespace fieldline {

double area_between_walls(const lbm::Patch& patch) {
  double sum = 0;
  for (int link = 0; link < patch.count(); ++link) {
    const lbm::Domain& domain = patch.domain(link);
    double widened = 1;
    for (const lbm::Crossing& wall :
         domain.crossings_in(patch.crossing(link).cell, patch.crossing(link).cell + 1))
      if (domain.velocities.is_axial(wall.direction) &&
          dot(vector_of(domain.velocities[wall.direction]), patch.way(link)) == 0)
        widened *= 1 + domain.sliver_depth(wall);
    sum += widened * patch.area(link);
  }
  return sum;
}

Bounds span_of(const lbm::Patch& patch, const Bounds& box) {
  const double spacing = patch.domain(0).grid().spacing;
  Bounds span = patch.bounds;
  for (int axis = 0; axis < patch.domain(0).velocities.dimensions(); ++axis) {
    if (span.upper[axis] - span.lower[axis] < spacing / 2) continue;
    for (int link = 0; link < patch.count(); ++link)
      for (const lbm::Domain& domain = patch.domain(link);
           const lbm::Crossing& wall :
           domain.crossings_in(patch.crossing(link).cell, patch.crossing(link).cell + 1)) {
        if (domain.patches[wall.patch] != lbm::Condition::wall || wall.normal_axis() != axis) continue;
        const double place = domain.place_of(wall)[axis];
        for (const auto end : {&Bounds::lower, &Bounds::upper})
          if (std::abs((patch.bounds.*end)[axis] - place) < spacing) (span.*end)[axis] = place;
      }
    for (const auto end : {&Bounds::lower, &Bounds::upper})
      if (std::abs((span.*end)[axis] - (box.*end)[axis]) < 0.8 * spacing)
        (span.*end)[axis] = (box.*end)[axis];
  }
  return span;
}

lbm::Quantity parabola_over(const Bounds& bounds, const VoxelGrid& grid) {
  const auto shape = [bounds, grid](Vec3 place, double) {
    double product = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double width = bounds.upper[axis] - bounds.lower[axis],
                   fraction = (place[axis] - bounds.lower[axis]) / width;
      if (!grid.is_periodic[axis] && width > grid.spacing / 2)
        product *= std::max(0.0, 4 * fraction * (1 - fraction));
    }
    return product;
  };
  return {shape, true, false};
}

lbm::Quantity parabola_over(const SurfaceMesh& inlet, std::span<const Vec3> places) {
  std::vector<std::array<Vec3, 2>> outline;
  for (const HalfEdge& half : find_open_edges(inlet))
    outline.push_back({inlet.vertices[half.from], inlet.vertices[half.to]});
  if (outline.empty()) return 1;
  const auto from_outline = [outline](Vec3 place) {
    double least = Bounds::infinity;
    for (const auto& [from, to] : outline)
      least = std::min(least, distance(place, closest_point_on_segment(from, to, place)));
    return least;
  };
  // On a disc the farthest point is the centroid, which no link need meet.
  Vec3 middle;
  const double whole = area(inlet);
  for (int t = 0; t < inlet.triangle_count(); ++t)
    middle = middle + area(inlet.corners(t)) / whole * centroid(inlet.corners(t));
  double top = 0;
  for (const Vec3& place : places) top = std::max(top, from_outline(place));
  if (const double at_middle = from_outline(middle); at_middle < 1.25 * top) top = std::max(top, at_middle);
  return {[from_outline, top](Vec3 place, double) { return 1 - std::pow(1 - from_outline(place) / top, 2); },
          true, false};
}

}  // namespace fieldline
