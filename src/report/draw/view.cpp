#include "report/draw/view.hpp"
#include "base/units/units.hpp"
#include "report/draw/axis.hpp"

namespace fieldline::draw {
namespace {

constexpr double most_width = 1100, most_height = 600, least_side = 60;

Vec3 unit_vector(int axis) { return {axis == 0 ? 1.0 : 0, axis == 1 ? 1.0 : 0, axis == 2 ? 1.0 : 0}; }

/// Of the plane that holds the whole stage, if one does.
std::optional<Vec3> find_normal(const Stage& stage) {
  if (stage.normal_axis) return unit_vector(*stage.normal_axis);
  const SurfaceMesh& mesh = stage.mesh;
  if (mesh.triangles.empty()) return std::nullopt;
  const Vec3 normal = unit_normal(mesh.corners(0));
  const double margin = 1e-6 * bounding_box(mesh.vertices).diagonal();
  const auto is_on_plane = [&](Vec3 vertex) {
    return std::abs(dot(vertex - mesh.vertices[0], normal)) <= margin;
  };
  return std::ranges::all_of(mesh.vertices, is_on_plane) ? std::optional(normal) : std::nullopt;
}

/// The way that the higher values of a surface face, with a length of 1 where all face the same way.
Vec3 find_bright_side(const Scene& scene) {
  const SurfaceMesh& mesh = scene.stage->mesh;
  const auto for_each = [&](auto visit) {
    for (int t = 0; t < mesh.triangle_count(); ++t)
      if (const double value = scene.values[scene.is_by_triangle ? t : mesh.triangles[t][0]];
          std::isfinite(value))
        visit(area_vector(mesh.corners(t)), value);
  };
  double size = 0, sum = 0, spread = 0;
  for_each([&](Vec3 area, double value) {
    size += norm(area);
    sum += norm(area) * value;
  });
  Vec3 side;
  for_each([&](Vec3 area, double value) {
    side = side + (value - sum / size) * area;
    spread += std::abs(value - sum / size) * norm(area);
  });
  return spread > 0 ? side / spread : Vec3();
}

/// Across the longer level side, from a little above, unless the higher values lie behind or below.
Vec3 choose_eye(const Scene& scene, const Bounds& box) {
  const Vec3 up = scene.stage->up, extent = box.upper - box.lower, bright = find_bright_side(scene);
  Vec3 along = perpendicular(up);
  if (std::abs(dot(extent, cross(up, along))) > 1.5 * std::abs(dot(extent, along))) along = cross(up, along);
  Vec3 eye;
  for (const Vec3& part : {0.5 * along, cross(along, up), 0.55 * up})
    eye = eye + (dot(bright, normalized(part)) < -0.2 ? -part : part);
  return normalized(eye);
}

}  // namespace

View::View(const Scene& scene) {
  const Stage& stage = *scene.stage;
  const std::optional<Bounds> frame = stage.cells ? stage.cells->bounds() : stage.frame;
  const std::optional<Vec3> normal = find_normal(stage);
  is_flat = normal.has_value();
  if (normal) {
    const bool is_oblique =
        std::max({std::abs(normal->x), std::abs(normal->y), std::abs(normal->z)}) < 1 - 1e-9;
    if (is_oblique) origin = stage.mesh.corners(0)[0];
    right = is_oblique ? normalized(stage.mesh.corners(0)[1] - origin) : perpendicular(*normal);
    up = cross(*normal, right);
    if (!is_oblique && up.y + up.z < 0) up = -up;
    toward = cross(right, up);
  } else {
    toward = choose_eye(scene, frame.value_or(bounding_box(stage.mesh.vertices)));
    right = normalized(cross(stage.up, toward));
    up = cross(toward, right);
  }

  const auto see = [&](Vec3 point) { seen.add(Vec3{dot(point, right), dot(point, up), dot(point, toward)}); };
  if (frame)
    for (int k = 0; k < 8; ++k) see(corner_of(*frame, k));
  else
    std::ranges::for_each(stage.mesh.vertices, see);
  const Vec3 margin = (is_flat ? 1e-12 : 0.01) * seen.diagonal() * Vec3{1, 1, 1};
  seen = {seen.lower - margin, seen.upper + margin};
  const Vec3 extent = seen.upper - seen.lower;
  const double scale = std::min(most_width / extent.x, most_height / extent.y);
  width = static_cast<int>(std::lround(std::max(scale * extent.x, is_flat ? least_side : 1)));
  height = static_cast<int>(std::lround(std::max(scale * extent.y, is_flat ? least_side : 1)));
  scale_x = width / extent.x;
  scale_y = height / extent.y;
}

void View::draw_compass(Canvas& canvas, int left, int bottom, bool has_scale) const {
  const Spot start{edge + 46.0, bottom + 10.0};
  for (int k = 0; k < 3; ++k) {
    if (std::hypot(right[k], up[k]) < 0.01) continue;
    const auto at = [&](double length) {
      return Spot{start.x + length * right[k], start.y - length * up[k]};
    };
    canvas.line(start, at(38), faint_ink, 2);
    const Spot end = at(38 + 13 / std::max(0.3, std::hypot(right[k], up[k])));
    canvas.text({end.x, end.y + 5}, std::string(1, "xyz"[k]), label_size, ink, 0.5);
  }
  if (!has_scale) return;
  const double length = round_step(90 / scale_x), half = length * scale_x / 2;
  const Spot middle{left + width / 2.0, bottom + 24.0};
  canvas.line({middle.x - half, middle.y}, {middle.x + half, middle.y}, ink, 3);
  canvas.text({middle.x, middle.y + 28}, format_quantity(length, "m"), label_size, ink, 0.5);
}

}  // namespace fieldline::draw
