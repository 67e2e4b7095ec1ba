#include "fieldline/bem/space.hpp"

#include "base/quadrature.hpp"
#include "bem/spaces/layout.hpp"
#include "fieldline/base/error.hpp"
#include "geometry/edges.hpp"

namespace fieldline::bem {
namespace {

void check_triangle(const SurfaceMesh& mesh, int triangle) {
  if (triangle < 0 || triangle >= mesh.triangle_count())
    throw InputError("a space uses triangle {}, but the mesh has {}", triangle, mesh.triangle_count());
  for (const int vertex : mesh.triangles[triangle])
    if (vertex < 0 || vertex >= count_of(mesh.vertices))
      throw InputError("triangle {} uses vertex {}, but the mesh has {}", triangle, vertex,
                       mesh.vertices.size());
  if (const double size = area(mesh.corners(triangle)); !(size > 0) || !std::isfinite(size))
    throw InputError("triangle {} has no finite, positive area; repair the mesh first", triangle);
}

/// The continuous function of each vertex, or -1.
std::vector<int> number_vertices(const SurfaceMesh& mesh, const std::vector<int>& support,
                                 bool includes_boundary) {
  std::vector<int> numbers(mesh.vertices.size(), -1);
  SurfaceMesh part;
  for (const int t : support) {
    part.triangles.push_back(mesh.triangles[t]);
    for (const int vertex : mesh.triangles[t]) numbers[vertex] = 0;
  }
  if (!includes_boundary)
    for (const HalfEdge& half : find_open_edges(part)) numbers[half.from] = numbers[half.to] = -1;
  int next = 0;
  for (int& number : numbers)
    if (number == 0) number = next++;
  return numbers;
}

Space standard_space(const std::shared_ptr<const SurfaceMesh>& mesh, Basis basis,
                     const SpaceOptions& options) {
  std::vector<int> support = options.triangles ? *options.triangles : all_triangles(*mesh),
                   reversed = options.reversed;
  sort_unique(support);
  sort_unique(reversed);
  for (const int t : support) check_triangle(*mesh, t);
  const std::vector<int> numbers = basis == Basis::linear
                                       ? number_vertices(*mesh, support, options.includes_boundary)
                                       : std::vector<int>();
  std::vector<Space::Element> elements;
  int size = 0;
  for (const int t : support) {
    Space::Element element{t, {}, std::binary_search(reversed.begin(), reversed.end(), t)};
    for (int corner = 0; corner < 3; ++corner) {
      element.functions[corner] = basis == Basis::constant ? count_of(elements)
                                  : basis == Basis::linear ? numbers[mesh->triangles[t][corner]]
                                                           : 3 * count_of(elements) + corner;
      size = std::max(size, element.functions[corner] + 1);
    }
    elements.push_back(element);
  }
  return {mesh, basis, std::move(elements), size};
}

using Integrand = std::function<Complex(Vec3)>;

/// Adds the integrals against the linear functions of `whole`, over its part with the corners `part`.
void integrate(std::array<Complex, 3>& sums, const Corners& whole, const std::array<Vec3, 3>& part,
               const Integrand& integrand, std::span<const Vec3> peaks, int depth) {
  static const std::vector<TrianglePoint> rule = triangle_rule(8);
  const auto in_space = [&](Vec3 at) { return point_at(whole, {at.x, at.y, at.z}); };
  const Corners corners{in_space(part[0]), in_space(part[1]), in_space(part[2])};
  const auto is_close = [&](Vec3 peak) { return distance(peak, centroid(corners)) < 3 * radius(corners); };
  constexpr int most_halvings = 24;  // ends the recursion where a peak lies on the triangle
  if (depth < most_halvings && std::any_of(peaks.begin(), peaks.end(), is_close)) {
    for (const Corners& quarter : quarters(part))
      integrate(sums, whole, quarter, integrand, peaks, depth + 1);
    return;
  }
  const double size = std::ldexp(area(whole), -2 * depth);
  for (const auto& [barycentric, weight] : rule) {
    const Vec3 at = point_at(part, barycentric);
    const Complex value = size * weight * integrand(in_space(at));
    for (int corner = 0; corner < 3; ++corner) sums[corner] += at[corner] * value;
  }
}

}  // namespace

Space::Space(const std::shared_ptr<const SurfaceMesh>& mesh, Basis basis, const SpaceOptions& options)
    : Space(standard_space(mesh, basis, options)) {}

Space::Space(std::shared_ptr<const SurfaceMesh> mesh, Basis basis, std::vector<Element> elements, int size)
    : mesh_(std::move(mesh)), basis_(basis), size_(size) {
  if (size <= 0 || elements.empty()) throw InputError("the space has no function; give it more triangles");
  for (int e = 0; e < count_of(elements); ++e) {
    check_triangle(*mesh_, elements[e].triangle);
    for (const int function : elements[e].functions)
      if (function < -1 || function >= size ||
          (basis == Basis::constant && (function != e || size != count_of(elements))))
        throw InputError("element {} of a space of {} functions cannot have the function {}", e, size,
                         function);
  }
  layout_ = std::make_shared<Layout>(make_layout(*mesh_, elements, size, basis == Basis::linear));
  elements_ = std::make_shared<std::vector<Element>>(std::move(elements));
}

Vec3 Space::normal(const Element& element) const {
  return (element.is_reversed ? -1.0 : 1.0) * unit_normal(mesh()->corners(element.triangle));
}

std::vector<Vec3> Space::positions() const {
  const double toward_corner = basis() == Basis::linear ? 1 : basis() == Basis::constant ? 0 : 0.5;
  std::vector<Vec3> places(size());
  for (const Element& element : elements()) {
    const Corners corners = mesh()->corners(element.triangle);
    for (int corner = 0; corner < 3; ++corner)
      if (element.functions[corner] >= 0)
        places[element.functions[corner]] =
            toward_corner * corners[corner] + (1 - toward_corner) * centroid(corners);
  }
  return places;
}

std::vector<double> Space::integrals() const {
  std::vector<double> sums(size());
  for (const Element& element : elements())
    for (const int function : element.functions)
      if (function >= 0) sums[function] += area(mesh()->corners(element.triangle)) / 3;
  return sums;
}

Complex SurfaceFunction::at(const Space::Element& element, const Barycentric& place) const {
  Complex value = 0;
  for (int corner = 0; corner < 3; ++corner)
    if (element.functions[corner] >= 0) value += place[corner] * coefficients[element.functions[corner]];
  return value;
}

Vector project(const Space& space, const std::function<Complex(Vec3, Vec3)>& integrand,
               std::span<const Vec3> peaks) {
  const std::vector<Space::Element>& elements = space.elements();
  std::vector<std::array<Complex, 3>> sums(elements.size());
#pragma omp parallel for schedule(dynamic, 64)
  for (int e = 0; e < count_of(elements); ++e) {
    const Vec3 normal = space.normal(elements[e]);
    integrate(
        sums[e], space.mesh()->corners(elements[e].triangle), {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
        [&](Vec3 point) { return integrand(point, normal); }, peaks, 0);
  }
  Vector integrals(space.size());
  for (int e = 0; e < count_of(elements); ++e)
    for (int corner = 0; corner < 3; ++corner)
      if (const int function = elements[e].functions[corner]; function >= 0)
        integrals[function] += sums[e][corner];
  return integrals;
}

}  // namespace fieldline::bem
