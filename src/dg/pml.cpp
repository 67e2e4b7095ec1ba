#include "fieldline/dg/layer.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::dg {
namespace {

/// The rate rises as the square of the depth, which is a fraction of the thickness. Its mean is a third of
/// its peak, so a wave that crosses twice keeps `reflection` of its amplitude.
struct Grading {
  double speed, reflection;

  [[nodiscard]] double rate(double depth, double thickness) const {
    return depth <= 0 ? 0 : -1.5 * speed * std::log(reflection) * depth * depth / thickness;
  }
};

Grading grading_for(const Model& model, const std::vector<bool>& holds, double reflection) {
  Grading grading{0, reflection};
  for (int element = 0; element < count_of(holds); ++element)
    if (holds[element]) grading.speed = std::max(grading.speed, model.material(element).speed());
  if (grading.speed == 0) throw InputError("the PML holds no element");
  if (std::ranges::find(holds, false) == holds.end())
    throw InputError("the PML takes the whole mesh; it must lie around the rest");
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

/// The fraction of a PML's thickness at which a point lies.
using Depth = std::function<double(Vec3)>;

/// The thickness over the mean extent of the elements in it.
double elements_across(const VolumeMesh& mesh, const std::vector<bool>& holds, const Depth& depth) {
  double extents = 0, count = 0;
  for (int element = 0; element < mesh.element_count(); ++element) {
    if (!holds[element]) continue;
    std::array<double, 4> depths{};
    std::ranges::transform(mesh.tetrahedra[element], depths.begin(),
                           [&](int vertex) { return depth(mesh.vertices[vertex]); });
    const auto [least, most] = std::ranges::minmax(depths);
    if (most <= 1e-6) continue;
    extents += most - least;
    ++count;
  }
  if (extents > 1.5 * count)
    throw InputError("the PML is {:.2g} of an element thick; make it two elements or more", count / extents);
  return count / extents;
}

/// Walls may run along the PML's depth, but those across it must lie at its end. A wall counts as across from
/// a slope of 0.3, and as at the end from three quarters of the depth, which allows for flat faces on a
/// sphere.
void require_full_depth(const VolumeMesh& mesh, const std::vector<bool>& holds,
                        std::span<const Depth> depths) {
  for (const int side : sides_in(mesh, {})) {
    if (!holds[side / 4]) continue;
    const Chart chart = mesh.side_chart(side);
    const double step = 1e-6 * mesh.bounds(side / 4).diagonal();
    const Vec3 at = chart.position, beyond = at + step * normalized(chart.area_vector(side % 4));
    double deepest = 0;
    bool is_across = false;
    for (const Depth& depth : depths) {
      const auto rise = [&](Vec3 way) { return depth(at + step * way) - depth(at); };
      const double steepest = norm({rise({1, 0, 0}), rise({0, 1, 0}), rise({0, 0, 1})});
      deepest = std::max(deepest, depth(at));
      is_across = is_across || (depth(at) > 0 && depth(beyond) - depth(at) > 0.3 * steepest);
    }
    if (is_across && deepest < 0.75)
      throw InputError(
          "the mesh ends at {}, only {:.0f} % of the way through the PML, and would reflect there. A PML "
          "needs a box or a sphere as its outside, like its inside",
          format_point(at), 100 * deepest);
  }
}

/// The least `elements_across` of the parts of a PML.
double checked_resolution(const VolumeMesh& mesh, const std::vector<bool>& holds,
                          std::span<const Depth> depths) {
  require_full_depth(mesh, holds, depths);
  double least = Bounds::infinity;
  for (const Depth& depth : depths) least = std::min(least, elements_across(mesh, holds, depth));
  return least;
}

Pml box_pml(const Model& model, const std::vector<bool>& holds, const Bounds& inner, double reflection) {
  const Bounds outer = bounds_of_vertices(model.mesh(), [](int) { return true; });
  struct Slab {
    int axis;
    double start, end;
    [[nodiscard]] double depth(Vec3 point) const { return (point[axis] - start) / (end - start); }
  };
  std::vector<Slab> slabs;
  std::vector<Depth> depths;
  for (int axis = 0; axis < 3; ++axis)
    for (const double way : {-1, 1}) {
      const Slab slab{axis, (way < 0 ? inner.lower : inner.upper)[axis],
                      (way < 0 ? outer.lower : outer.upper)[axis]};
      if (way * (slab.end - slab.start) < 1e-6 * outer.diagonal()) continue;
      slabs.push_back(slab);
      depths.emplace_back([slab](Vec3 point) { return slab.depth(point); });
    }
  const Grading grading = grading_for(model, holds, reflection);
  const auto stretch_at = [=](Vec3 point) {
    Stretch stretch{{Vec3{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {}};
    for (const Slab& slab : slabs)
      stretch.rates[slab.axis] += grading.rate(slab.depth(point), std::abs(slab.end - slab.start));
    return stretch;
  };
  return {holds, stretch_at, checked_resolution(model.mesh(), holds, depths)};
}

/// Of the radius. Splitting flat faces puts vertices within the sphere.
constexpr double sphere_tolerance = 0.04;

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
    return std::abs(distance(p, points[0] + offset) / norm(offset) - 1) < sphere_tolerance;
  };
  return std::ranges::all_of(points, is_on_it) ? std::optional(points[0] + offset) : std::nullopt;
}

std::optional<Pml> shell_pml(const Model& model, const std::vector<bool>& holds, double reflection) {
  const VolumeMesh& mesh = model.mesh();
  std::vector<Vec3> border;
  for (int side = 0; side < count_of(mesh.opposite); ++side)
    if (holds[side / 4] && mesh.opposite[side] != VolumeMesh::no_side && !holds[mesh.opposite[side] / 4])
      for (const int vertex : mesh.face_vertices(side)) border.push_back(mesh.vertices[vertex]);
  const std::optional<Vec3> center = border.empty() ? std::nullopt : common_center(border);
  if (!center) return std::nullopt;
  double inner = 0;
  for (const Vec3& point : border) inner = std::max(inner, distance(point, *center));
  double outer = inner;
  for (int element = 0; element < mesh.element_count(); ++element)
    for (const int vertex : mesh.tetrahedra[element]) {
      const double radius = distance(mesh.vertices[vertex], *center);
      if (holds[element] ? radius < (1 - 2 * sphere_tolerance) * inner : radius > 1.001 * inner)
        return std::nullopt;
      outer = std::max(outer, radius);
    }
  const Depth depth = [=, middle = *center](Vec3 point) {
    return (distance(point, middle) - inner) / (outer - inner);
  };
  const auto stretch_at = [=, middle = *center, grading = grading_for(model, holds, reflection)](Vec3 point) {
    const Vec3 radial = normalized(point - middle), across = perpendicular(radial);
    const double rate = grading.rate(depth(point), outer - inner);
    const double mean = rate * (1 - inner / distance(point, middle)) / 3;  // from the centre to here
    return Stretch{{radial, across, cross(radial, across)}, {rate, mean, mean}};
  };
  return Pml{holds, stretch_at, checked_resolution(mesh, holds, std::span(&depth, 1))};
}

}  // namespace

Pml pml_outside(const Model& model, const Bounds& inner, double reflection) {
  const VolumeMesh& mesh = model.mesh();
  std::vector<bool> holds(mesh.tetrahedra.size());
  for (int element = 0; element < mesh.element_count(); ++element)
    holds[element] = std::ranges::any_of(
        mesh.tetrahedra[element], [&](int vertex) { return lies_outside(inner, mesh.vertices[vertex]); });
  return box_pml(model, holds, inner, reflection);
}

Pml pml_of(const Model& model, std::span<const int> elements, double reflection) {
  const VolumeMesh& mesh = model.mesh();
  std::vector<bool> holds(mesh.tetrahedra.size());
  for (const int element : elements) holds[element] = true;
  Bounds inner = bounds_of_vertices(mesh, [&](int element) { return !holds[element]; });
  // On a round wall, single vertices of the PML reach past the others without making a side of it.
  Bounds centers;
  for (const int element : elements) centers.add(mesh.straight_chart(element).position);
  for (int axis = 0; axis < 3; ++axis) {
    if (centers.lower[axis] > inner.lower[axis]) inner.lower[axis] = model.volume->bounds().lower[axis];
    if (centers.upper[axis] < inner.upper[axis]) inner.upper[axis] = model.volume->bounds().upper[axis];
  }
  const auto inside = std::ranges::find_if(elements, [&](int element) {
    const Vec3 center = mesh.straight_chart(element).position;
    return distance_squared(inner, {center, center}) == 0;
  });
  if (inside == elements.end()) return box_pml(model, holds, inner, reflection);
  if (std::optional<Pml> shell = shell_pml(model, holds, reflection)) return *shell;
  throw InputError(
      "the PML must be all that lies outside a box along the axes, or a spherical shell, but its {} lies "
      "within the rest of the mesh. List all its groups, or mesh it so",
      mesh.describe(*inside));
}

double static_shift(const Model& model) {
  constexpr double fraction = 0.02;  // of the peak rate, so that the PML seems 18 times as thick
  double peak = 0;
  for (int element = 0; element < model.mesh().element_count(); ++element)
    if (model.is_in_pml(element))
      for (const int vertex : model.mesh().tetrahedra[element]) {
        const Vec3 rates = model.pml.value().stretch(model.mesh().vertices[vertex]).rates;
        peak = std::max({peak, rates.x, rates.y, rates.z});
      }
  return fraction * peak;
}

}  // namespace fieldline::dg
