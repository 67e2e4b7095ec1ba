#include "fieldline/dg/layer.hpp"

#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

/// The rate rises as the square of the depth.
struct Grading {
  double speed, reflection;

  [[nodiscard]] double rate(double depth, double thickness) const {
    return depth <= 0 ? 0 : -1.5 * speed * std::log(reflection) * depth * depth / std::pow(thickness, 3);
  }
};

Grading grading_for(const Model& model, const std::vector<bool>& holds, double reflection) {
  Grading grading{0, reflection};
  for (int element = 0; element < count_of(holds); ++element)
    if (holds[element]) grading.speed = std::max(grading.speed, model.material(element).speed());
  if (grading.speed == 0) throw InputError("the layer holds no element");
  if (std::ranges::find(holds, false) == holds.end())
    throw InputError("the layer takes the whole mesh; it must lie around the rest");
  return grading;
}

Bounds bounds_of_vertices(const VolumeMesh& mesh, const std::function<bool(int)>& takes) {
  Bounds bounds;
  for (int element = 0; element < mesh.element_count(); ++element)
    if (takes(element))
      for (const int vertex : mesh.tetrahedra[element]) bounds.add(mesh.vertices[vertex]);
  return bounds;
}

bool lies_outside(const Bounds& box, Vec3 point) {
  return distance_squared(box, {point, point}) > 1e-14 * std::pow(box.diagonal(), 2);
}

Layer box_layer(const Model& model, std::vector<bool> holds, Bounds inner, double reflection) {
  const Bounds outer = bounds_of_vertices(model.mesh(), [](int) { return true; });
  for (int axis = 0; axis < 3; ++axis) {  // a side without a layer has no end
    if (inner.lower[axis] - outer.lower[axis] < 1e-6 * outer.diagonal())
      inner.lower[axis] = -Bounds::infinity;
    if (outer.upper[axis] - inner.upper[axis] < 1e-6 * outer.diagonal()) inner.upper[axis] = Bounds::infinity;
  }
  const Grading grading = grading_for(model, holds, reflection);
  return {std::move(holds), [=](Vec3 point) {
            Stretch stretch{{Vec3{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {}};
            for (int axis = 0; axis < 3; ++axis)
              stretch.rates[axis] =
                  grading.rate(inner.lower[axis] - point[axis], inner.lower[axis] - outer.lower[axis]) +
                  grading.rate(point[axis] - inner.upper[axis], outer.upper[axis] - inner.upper[axis]);
            return stretch;
          }};
}

/// The centre of the sphere through the points, if there is one.
std::optional<Vec3> common_center(std::span<const Vec3> points) {
  const auto farthest = [&](auto&& distance_to) {
    return *std::ranges::max_element(points, {}, distance_to) - points[0];
  };
  const Vec3 a = farthest([&](Vec3 p) { return distance(p, points[0]); });
  const Vec3 b = farthest([&](Vec3 p) { return norm(cross(a, p - points[0])); });
  const Vec3 c = farthest([&](Vec3 p) { return std::abs(dot(cross(a, b), p - points[0])); });
  const Vec3 offset = combined(Chart{{}, {a, b, c}}.gradients(), 0.5 * Vec3{dot(a, a), dot(b, b), dot(c, c)});
  const auto is_on_it = [&](Vec3 p) {
    return std::abs(distance(p, points[0] + offset) / norm(offset) - 1) < 1e-4;
  };
  return std::ranges::all_of(points, is_on_it) ? std::optional(points[0] + offset) : std::nullopt;
}

std::optional<Layer> shell_layer(const Model& model, const std::vector<bool>& holds, double reflection) {
  const VolumeMesh& mesh = model.mesh();
  std::vector<Vec3> border;
  for (int side = 0; side < count_of(mesh.opposite); ++side)
    if (holds[side / 4] && mesh.opposite[side] != VolumeMesh::no_side && !holds[mesh.opposite[side] / 4])
      for (const int vertex : mesh.face_vertices(side)) border.push_back(mesh.vertices[vertex]);
  const std::optional<Vec3> center = border.empty() ? std::nullopt : common_center(border);
  if (!center) return std::nullopt;
  const double inner = distance(border[0], *center);
  double outer = inner;
  for (int element = 0; element < mesh.element_count(); ++element)
    for (const int vertex : mesh.tetrahedra[element]) {
      const double radius = distance(mesh.vertices[vertex], *center);
      if (holds[element] ? radius < 0.999 * inner : radius > 1.001 * inner) return std::nullopt;
      outer = std::max(outer, radius);
    }
  return Layer{holds, [=, middle = *center, grading = grading_for(model, holds, reflection)](Vec3 point) {
                 const Vec3 radial = normalized(point - middle), across = perpendicular(radial);
                 const double radius = distance(point, middle),
                              rate = grading.rate(radius - inner, outer - inner);
                 const double mean = rate * (radius - inner) / (3 * radius);  // from the centre to here
                 return Stretch{{radial, across, cross(radial, across)}, {rate, mean, mean}};
               }};
}

}  // namespace

Layer layer_outside(const Model& model, const Bounds& inner, double reflection) {
  const VolumeMesh& mesh = model.mesh();
  std::vector<bool> holds(mesh.tetrahedra.size());
  for (int element = 0; element < mesh.element_count(); ++element)
    holds[element] = std::ranges::any_of(
        mesh.tetrahedra[element], [&](int vertex) { return lies_outside(inner, mesh.vertices[vertex]); });
  return box_layer(model, holds, inner, reflection);
}

Layer layer_of(const Model& model, std::span<const int> elements, double reflection) {
  const VolumeMesh& mesh = model.mesh();
  std::vector<bool> holds(mesh.tetrahedra.size());
  for (const int element : elements) holds[element] = true;
  const Bounds inner = bounds_of_vertices(mesh, [&](int element) { return !holds[element]; });
  const auto inside = std::ranges::find_if(elements, [&](int element) {
    const Vec3 center = mesh.straight_chart(element).position;
    return distance_squared(inner, {center, center}) == 0;
  });
  if (inside == elements.end()) return box_layer(model, holds, inner, reflection);
  if (std::optional<Layer> shell = shell_layer(model, holds, reflection)) return *shell;
  throw InputError(
      "the layer must be all that lies outside a box along the axes, or a spherical shell, but its {} lies "
      "within the rest of the mesh. List all its groups, or mesh it so",
      mesh.describe(*inside));
}

}  // namespace fieldline::dg
