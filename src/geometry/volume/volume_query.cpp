#include "fieldline/geometry/volume_query.hpp"

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline {
namespace {

double depth_of(const TetrahedronPoint& point) { return *std::min_element(point.begin(), point.end()); }

/// The reference point that the element maps to `target`, by Newton's method. None where it is far outside.
std::optional<TetrahedronPoint> preimage(const VolumeMesh& mesh, int element, Vec3 target) {
  TetrahedronPoint point{0.25, 0.25, 0.25, 0.25};
  for (int iteration = 0; iteration < 30 && depth_of(point) > -1; ++iteration) {
    const Chart chart = mesh.chart(element, point);
    const Vec3 move = dots(chart.gradients(), target - chart.position);
    point = {point[0] - move.x - move.y - move.z, point[1] + move.x, point[2] + move.y, point[3] + move.z};
    if (!mesh.is_curved(element) || norm(move) < 1e-7) return point;
  }
  return std::nullopt;
}

}  // namespace

VolumeQuery::VolumeQuery(VolumeMesh mesh) : mesh_(std::move(mesh)) {
  std::vector<Bounds> boxes(mesh_.tetrahedra.size());
  parallel_for(mesh_.element_count(), [&](int element) { boxes[element] = mesh_.bounds(element); });
  tree_ = BoxTree(boxes, 8, 16);
}

std::optional<Location> VolumeQuery::locate(Vec3 point, double margin) const {
  std::optional<Location> best;
  tree_.search(
      [&](int node) {
        return tree_.distance_squared_to(node, point) <=
               std::pow(margin * tree_.nodes()[node].box.diagonal(), 2);
      },
      [&](int element) {
        const auto found = preimage(mesh_, element, point);
        if (found && depth_of(*found) >= (best ? depth_of(best->point) : -margin)) best = {element, *found};
      });
  return best;
}

void VolumeQuery::require_conforming(const std::function<bool(int side)>& is_meant_as_wall) const {
  const std::vector<int> outer = sides_in(mesh_, {});
  parallel_for(count_of(outer), [&](int index) {
    const int side = outer[index], element = side / 4;
    if (is_meant_as_wall(side)) return;
    const Chart chart = mesh_.side_chart(side);
    const Vec3 area = chart.area_vector(side % 4);
    const auto beyond = locate(chart.position + 1e-6 / std::sqrt(norm(area)) * area, 1e-9);
    if (beyond && beyond->element != element)
      throw InputError(
          "volumes touch or overlap without sharing nodes: {} meets {}, and a metal wall would part them. "
          "Join them with BooleanFragments or Coherence in Gmsh. If a wall is meant, name its faces in a "
          "[[boundary]]",
          mesh_.describe(element), mesh_.describe(beyond->element));
  });
}

}  // namespace fieldline
