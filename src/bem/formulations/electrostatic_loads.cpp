// A conductor's own charge exerts no net force or torque on it. So these are sums of its charge times the
// field of all others, which is smooth on it. They converge as the energy does, and the Maxwell stress far
// more slowly.

#include "base/quadrature.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/bem/electrostatics.hpp"
#include "fieldline/bem/potential.hpp"
#include "fieldline/geometry/shells.hpp"

namespace fieldline::bem {
namespace {

/// Some elements of a function, as a function of their own.
SurfaceFunction restricted(const SurfaceFunction& whole, std::span<const int> members) {
  const int step = whole.space.basis() == Basis::constant ? 0 : 1;
  std::vector<Space::Element> elements;
  Vector coefficients;
  for (const int member : members) {
    const Space::Element& element = whole.space.elements()[member];
    const int first = count_of(coefficients);
    elements.push_back({element.triangle, {first, first + step, first + 2 * step}});
    for (int k = 0; k <= 2 * step; ++k) coefficients.push_back(whole.coefficients[element.functions[k]]);
  }
  return {{whole.space.mesh(), whole.space.basis(), std::move(elements), count_of(coefficients)},
          coefficients};
}

}  // namespace

std::optional<double> Electrostatics::permittivity_around(int conductor) const {
  const std::vector<int>& triangles = model_.conductors[conductor].triangles;
  std::set<double> found;
  for (const int t : triangles) found.insert({surroundings_[t].front, surroundings_[t].back});
  found.erase(0);
  if (found.size() > 1) {  // what fills a solid does not count
    found.clear();
    SurfaceMesh own = bare_submesh(*model_.mesh, triangles);
    const SurfaceQuery inside(own);
    for (const Shell& shell : orient_shells(own)) {
      const bool is_solid =
          shell.is_closed && std::ranges::none_of(model_.conductors, [&](const Conductor& other) {
            return &other != &model_.conductors[conductor] &&
                   inside.contains(centroid(model_.mesh->corners(other.triangles[0])));
          });
      for (const int k : shell.triangles) {
        const bool faces_out =
            dot(area_vector(own.corners(k)), area_vector(model_.mesh->corners(triangles[k]))) > 0;
        if (faces_out || !is_solid) found.insert(surroundings_[triangles[k]].front);
        if (!faces_out || !is_solid) found.insert(surroundings_[triangles[k]].back);
      }
    }
  }
  return found.size() == 1 ? std::optional(*found.begin()) : std::nullopt;
}

std::vector<std::optional<ElectrostaticLoad>> Electrostatics::loads(const Device& device,
                                                                    std::span<const double> potentials,
                                                                    const SolveSettings& settings) const {
  const int count = count_of(model_.conductors);
  const SurfaceFunction density = density_at(potentials);
  const SurfaceMesh& mesh = *space_.mesh();
  // The elements of each conductor, and then those of interfaces and images.
  const Lists members =
      invert(transformed(space_.elements(),
                         [&](const Space::Element& element) {
                           const int conductor = surroundings_[element.triangle].conductor;
                           return conductor < 0 || is_image(element.triangle) ? count : conductor;
                         }),
             count + 1);
  const auto permittivities = transformed(indices(count), [&](int c) { return permittivity_around(c); });
  std::vector<std::optional<ElectrostaticLoad>> all(count);
  std::vector<Vec3> centers;
  for (int c = 0; c < count; ++c) {
    if (permittivities[c]) all[c].emplace();
    centers.push_back(bounding_box(bare_submesh(mesh, model_.conductors[c].triangles).vertices).center());
  }

  const std::vector<TrianglePoint> rule = triangle_rule(space_.basis() == Basis::constant ? 2 : 4);
  const auto add_loads = [&](int first, int end, int first_source, int end_of_sources) {
    const std::span sources = std::span(members.items)
                                  .subspan(members.starts[first_source],
                                           members.starts[end_of_sources] - members.starts[first_source]);
    std::vector<Vec3> points;
    std::vector<std::pair<int, double>> charges;
    for (int c = first; c < std::min(end, count); ++c)
      for (const int member : all[c] ? members[c] : std::span<const int>())
        for (const auto& [place, weight] : rule) {
          const Space::Element& element = space_.elements()[member];
          const Corners corners = mesh.corners(element.triangle);
          points.push_back(point_at(corners, place));
          charges.emplace_back(c, permittivities[c].value() * vacuum_permittivity * weight * area(corners) *
                                      density.at(element, place).real());
        }
    if (points.empty() || sources.empty()) return;
    const std::vector<FieldSample> samples = evaluate_with_gradient(
        device, {equation(), restricted(density, sources)}, points, settings.for_fields(device));
    for (std::size_t k = 0; k < points.size(); ++k) {
      const auto& [c, charge] = charges[k];
      const auto& [x, y, z] = samples[k].gradient;
      const Vec3 force = -charge * Vec3{x.real(), y.real(), z.real()};
      ElectrostaticLoad& load = all[c].value();
      load = {load.force + force, load.torque + cross(points[k] - centers[c], force)};
    }
  };
  // Each half acts on the other, and so on within each: the work grows as the logarithm of their number.
  for (int half = 1; half <= count; half *= 2)
    for (int first = 0; first + half <= count; first += 2 * half) {
      const int middle = first + half, end = std::min(middle + half, count + 1);
      add_loads(first, middle, middle, end);
      add_loads(middle, end, first, middle);
    }
  return all;
}

}  // namespace fieldline::bem
