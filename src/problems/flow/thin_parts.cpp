#include "problems/flow/thin_parts.hpp"

#include "fieldline/geometry/shells.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

/// In cells.
constexpr double least_width = 0.5, rough_width = 2;

/// Its area over the integral of its mean curvature. That is the diameter of a wire, straight or bent, and
/// for a plate about its breadth.
double breadth_of(const SurfaceMesh& shell) {
  double curvature = 0, outline = 0;
  for_each_edge(shell, [&](Edge edge) {
    const Vec3 along = shell.vertices[edge[0].to] - shell.vertices[edge[0].from];
    if (edge.size() != 2) {
      outline += norm(along);
      return;
    }
    const Vec3 a = unit_normal(shell.corners(edge[0].triangle)),
               b = unit_normal(shell.corners(edge[1].triangle));
    curvature += norm(along) * std::atan2(dot(cross(a, b), normalized(along)), dot(a, b)) / 2;
  });
  return area(shell) / (std::abs(curvature) + pi / 4 * outline);
}

/// A cell whose centre it happens to cover is solid, but has fluid on both sides.
bool is_in_fluid(const Voxels& fluid, Vec3 point) {
  const Vec3 at = (point - fluid.grid.origin) / fluid.grid.spacing;
  if (!(norm(at) < 1e9)) return false;
  const Index3 cell{static_cast<int>(std::floor(at.x)), static_cast<int>(std::floor(at.y)),
                    static_cast<int>(std::floor(at.z))};
  return fluid.is_open(cell) ||
         std::ranges::any_of(
             std::array<Index3, 3>{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
             [&](const Index3& step) { return fluid.is_open(cell + step) && fluid.is_open(cell - step); });
}

std::optional<Vec3> point_in_fluid(const SurfaceMesh& shell, const Voxels& fluid) {
  for (int t = 0; t < shell.triangle_count(); t += 1 + shell.triangle_count() / 64)
    for (int side = 0; side < 3; ++side) {
      const Vec3 from = shell.corners(t)[side], to = shell.corners(t)[(side + 1) % 3];
      const double steps = std::clamp(std::ceil(distance(from, to) / fluid.grid.spacing), 1.0, 1000.0);
      for (int n = 0; n < steps; ++n)
        if (const Vec3 point = from + (n + 0.5) / steps * (to - from); is_in_fluid(fluid, point))
          return point;
    }
  return std::nullopt;
}

struct ThinParts {
  void add(double its_width, Vec3 its_place) {
    if (count++ == 0 || its_width < width) {
      width = its_width;
      place = its_place;
    }
  }

  int count = 0;
  double width = 0;  ///< of the thinnest, in cells
  Vec3 place;
};

}  // namespace

void diagnose_thin_parts(const SurfaceMesh& surface, const Voxels& fluid, int dimensions,
                         const Section& entry, const std::string& subject, Warnings& warnings) {
  const double spacing = fluid.grid.spacing;
  SurfaceMesh whole{surface.vertices, surface.triangles};
  const std::vector<Shell> shells = orient_shells(whole);
  ThinParts lost, rough;
  double lost_area = 0, thick_area = 0;
  for (const Shell& each : shells) {
    const SurfaceMesh shell = bare_submesh(whole, each.triangles);
    const Bounds box = bounding_box(shell.vertices);
    const Vec3 size = box.upper - box.lower, in_plane{box.center().x, box.center().y, 0};
    if (dimensions == 2 && (box.lower.z > 0 || box.upper.z < 0)) continue;
    const double width = (dimensions == 2 ? std::max(size.x, size.y) : breadth_of(shell)) / spacing;
    if (!(width < least_width)) thick_area += area(shell);
    if (!(width < rough_width)) continue;
    const std::optional<Vec3> wet = dimensions == 3                ? point_in_fluid(shell, fluid)
                                    : is_in_fluid(fluid, in_plane) ? std::optional(in_plane)
                                                                   : std::nullopt;
    if (!wet) continue;
    (width < least_width ? lost : rough).add(width, *wet);
    // In a viscous flow the thinnest wire has about the drag of one that is a cell wide.
    if (width < least_width) lost_area += std::max(box.diagonal() * spacing, area(shell) / (pi * width));
  }
  const auto describe = [&](const ThinParts& parts) {
    return fmt::format("{} has {} as thin as {:.2g} cells, at {}", subject, counted(parts.count, "part"),
                       parts.width, format_point(parts.place));
  };
  const double in_view = std::min(thick_area, std::pow(fluid.grid.bounds().diagonal(), 2));
  if (lost.count > 0 && (dimensions == 2 || lost_area > 0.002 * in_view))
    entry.fail(
        nullptr,
        "{}, which the flow would not feel. Lower the spacing to {:.2g} m, or remove what does not matter",
        describe(lost), lost.width * spacing / rough_width);
  if (lost.count > 0)
    warnings.push_back(describe(lost) + ", which the flow does not feel. Lower the spacing if that matters.");
  if (rough.count > 0 && shells.size() > 1)
    warnings.push_back(describe(rough) + ", where the force is rough. Lower the spacing.");
}

}  // namespace fieldline
