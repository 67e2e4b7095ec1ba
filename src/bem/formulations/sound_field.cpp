// What is derived from an acoustic solution.

#include "base/quadrature.hpp"
#include "fieldline/bem/acoustics.hpp"

namespace fieldline::bem {

std::vector<Vec3> Excitation::source_positions() const {
  return transformed(point_sources, &PointSource::position);
}

Excitation Excitation::over(const std::optional<Ground>& ground, double wavenumber) const {
  Excitation both = *this;
  if (!ground) return both;
  for (const auto& [direction, amplitude] : plane_waves)
    both.plane_waves.push_back(
        {ground->reflected(direction),
         amplitude * std::polar(1.0, wavenumber * dot(direction, ground->image_of({})))});
  for (const auto& [position, amplitude] : point_sources)
    both.point_sources.push_back({ground->image_of(position), amplitude});
  return both;
}

FieldSample incident_field(const Excitation& excitation, double wavenumber, Vec3 point) {
  FieldSample sum{};
  for (const auto& [direction, amplitude] : excitation.plane_waves) {
    const Complex value = amplitude * std::polar(1.0, wavenumber * dot(direction, point));
    sum.value += value;
    for (int axis = 0; axis < 3; ++axis)
      sum.gradient[axis] += Complex(0, wavenumber * direction[axis]) * value;
  }
  for (const auto& [position, amplitude] : excitation.point_sources) {
    const FieldSample unit = green(Equation::helmholtz(wavenumber), point, position);
    sum.value += 4 * pi * amplitude * unit.value;
    for (int axis = 0; axis < 3; ++axis) sum.gradient[axis] += 4 * pi * amplitude * unit.gradient[axis];
  }
  return sum;
}

SoundField::SoundField(AcousticModel model, const Excitation& excitation, Potential surface, Vector pressures)
    : model_(std::move(model)),
      excitation_(excitation.over(model_.domain->ground(), model_.wavenumber())),
      surface_(std::move(surface)),
      pressures_(std::move(pressures)) {}

Vector SoundField::surface_velocity() const {
  const SurfaceFunction& minus_flux = *surface_.single_layer;
  Vector velocities(model_.walls.size());
  for (int t = 0; t < count_of(velocities); ++t) {
    const AcousticDomain::Face face = model_.domain->face(t);
    if (face != AcousticDomain::Face::thin || model_.walls[t].is_soft)
      velocities[t] = minus_flux.at(minus_flux.space.elements()[t], middle_of_triangle) /
                      Complex(0, (face == AcousticDomain::Face::flush ? -4 : -2) * pi * model_.frequency *
                                     model_.density);
    else if (!excitation_.velocities.empty())
      for (const Complex& velocity : excitation_.velocities[t]) velocities[t] += velocity / 3.0;
  }
  return velocities;
}

Complex SoundField::incident_pressure(Vec3 point) const {
  return incident_field(excitation_, model_.wavenumber(), point).value;
}

Vector SoundField::scattered_pressure(const Device& device, std::span<const Vec3> points,
                                      const Options& options) const {
  const AcousticDomain& domain = *model_.domain;
  std::vector<Vec3> targets(points.begin(), points.end()), feet(points.size());
  std::vector<std::optional<Complex>> known(points.size());
  std::vector<std::optional<Complex>> interpolated(points.size());
#pragma omp parallel for schedule(dynamic, 64)
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!is_finite(points[i])) continue;  // refused below
    const AcousticDomain::Place place = domain.place_of(points[i]);
    if (place == AcousticDomain::Place::solid) known[i] = {NAN, NAN};
    if (place == AcousticDomain::Place::solid ||
        (place == AcousticDomain::Place::fluid && !model_.iterates_at_walls))
      continue;
    const auto [t, nearest, away] = domain.query().nearest(points[i]);
    const Corners corners = domain.mesh()->corners(t);
    const bool iterates =
        model_.iterates_at_walls && domain.face(t) == AcousticDomain::Face::solid && !model_.walls[t].is_soft;
    if (place == AcousticDomain::Place::fluid && !(iterates && away < width(corners) / 20)) continue;
    if (place == AcousticDomain::Place::wall)
      targets[i] = nearest;  // where a screen gives the mean of its two sides
    if (domain.face(t) == AcousticDomain::Face::thin) continue;
    const Barycentric at = barycentric(corners, nearest);
    Complex sum = 0;
    for (int corner = 0; corner < 3; ++corner)
      sum += at[corner] * pressures_[domain.mesh()->triangles[t][corner]];
    if (!iterates) {
      known[i] = sum - incident_pressure(points[i]);
      continue;
    }
    interpolated[i] = sum;
    feet[i] = nearest + 1e-3 * (centroid(corners) - nearest) + 1e-5 * width(corners) * unit_normal(corners);
    if (place == AcousticDomain::Place::wall) targets[i] = feet[i];
  }
  const std::vector<int> iterated =
      indices_where(count_of(points), [&](int i) { return interpolated[i].has_value(); });
  for (const int i : iterated) targets.push_back(feet[i]);
  Vector pressures = evaluate(device, surface_, targets, options);
  // Just off the wall, the potential has half the error of the interpolated pressure.
  for (std::size_t next = points.size(); const int i : iterated)
    pressures[i] += incident_pressure(targets[i]) - incident_pressure(points[i]) + pressures[next++] +
                    incident_pressure(feet[i]) - interpolated[i].value();
  pressures.resize(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) pressures[i] = known[i].value_or(pressures[i]);
  return pressures;
}

Vector SoundField::scattered_far_field(const Device& device, std::span<const Vec3> directions,
                                       const Options& options) const {
  Vector amplitudes = far_field(device, surface_, directions, options);
  if (const std::optional<Ground>& ground = model_.domain->ground())
    for (std::size_t k = 0; k < directions.size(); ++k)
      if (ground->is_left_by(-directions[k])) amplitudes[k] = {NAN, NAN};
  return amplitudes;
}

Complex SoundField::incident_far_field(Vec3 direction) const {
  Complex sum = 0;
  for (const auto& [position, amplitude] : excitation_.point_sources)
    sum += amplitude * std::polar(1.0, -model_.wavenumber() * dot(normalized(direction), position));
  return sum;
}

double SoundField::surface_power(const std::function<Complex(int, int)>& velocity) const {
  const SurfaceMesh& mesh = *model_.domain->mesh();
  double power = 0;
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    const auto& [a, b, c] = mesh.triangles[t];
    const Complex sum = pressures_[a] + pressures_[b] + pressures_[c];
    for (int corner = 0; corner < 3; ++corner)
      power += area(mesh.corners(t)) / 24 *
               (std::conj(sum + pressures_[mesh.triangles[t][corner]]) * velocity(t, corner)).real();
  }
  return power;
}

double SoundField::absorbed_power() const {
  return surface_power([&](int t, int corner) {
    return model_.walls[t].admittance * surface_pressure()[model_.domain->mesh()->triangles[t][corner]];
  });
}

double SoundField::point_source_power(std::span<const Complex> regular) const {
  const double k = model_.wavenumber();
  double sum = 0;
  for (std::size_t j = 0; j < regular.size(); ++j) {
    const PointSource& source = excitation_.point_sources[j];
    Complex pressure = regular[j];
    for (const PointSource& other :
         excitation_.point_sources) {  // of the sources, only the standing part does work
      const double r = distance(source.position, other.position);
      pressure += other.amplitude * Complex(0, r > 0 ? std::sin(k * r) / r : k);
    }
    sum += (std::conj(source.amplitude) * pressure).imag();
  }
  return 2 * pi / (model_.density * model_.sound_speed * k) * sum;
}

// The integral of |F|^2 is a sum of positive terms, whereas that of pressure times velocity over the surface
// is at low frequencies a small real part of a large imaginary number.
double SoundField::power_at_infinity(const Device& device, const Options& options) const {
  // Rings about the ground's normal. Those below it mirror those above, and a high source needs only more
  // rings.
  const std::optional<Ground>& ground = model_.domain->ground();
  const Vec3 up = ground ? ground->normal : Vec3{0, 0, 1}, u = normalized(cross(up, perpendicular(up))),
             v = cross(up, u);
  Bounds bounds;
  for (const Vec3& vertex : model_.domain->with_images()->vertices)
    bounds.add(Vec3{dot(vertex, u), dot(vertex, v), dot(vertex, up)});
  const auto order_for = [&](double diameter) {
    const double size = model_.wavenumber() * diameter / 2;
    return static_cast<int>(size + 2 * std::cbrt(size)) + 5;
  };
  const int steps =
      2 * order_for(std::hypot(bounds.upper.x - bounds.lower.x, bounds.upper.y - bounds.lower.y));
  std::vector<LinePoint> rule = gauss_rule(2 * pieces(order_for(bounds.diagonal()), 2));
  if (ground) std::erase_if(rule, [](const LinePoint& ring) { return ring.position < 0.5; });
  std::vector<Vec3> directions;
  for (const LinePoint& ring : rule)
    for (int step = 0; step < steps; ++step) {
      const double z = 2 * ring.position - 1, across = std::sqrt(1 - z * z), angle = 2 * pi * step / steps;
      directions.push_back(across * std::cos(angle) * u + across * std::sin(angle) * v + z * up);
    }
  const Vector amplitudes = far_field(device, surface_, directions, options);
  double integral = 0;
  for (int i = 0; i < count_of(amplitudes); ++i)
    integral += 4 * pi / steps * rule[i / steps].weight * std::norm(amplitudes[i]);
  return integral / (2 * model_.density * model_.sound_speed);
}

double SoundField::radiated_power(const Device& device, const Options& options) const {
  const std::vector<Vec3> sources = excitation_.source_positions();
  Vector at_sources = evaluate(device, surface_, sources, options);
  const double real_fraction = model_.domain->ground() ? 0.5 : 1;  // the rest belongs to images
  if (model_.domain->is_interior()) {
    const auto wall_velocity = [&](int t, int corner) {
      return excitation_.velocities.empty() ? 0 : excitation_.velocities[t][corner];
    };
    return surface_power(wall_velocity) + real_fraction * point_source_power(at_sources);
  }
  // The cross terms between the far fields of the walls and of a source are the walls' potential with the
  // kernel 2 i sin(k r) / (4 pi r) at that source.
  Potential incoming = surface_;
  incoming.equation = Equation::helmholtz(-model_.wavenumber());
  std::ranges::transform(at_sources, evaluate(device, incoming, sources, options), at_sources.begin(),
                         std::minus());
  return power_at_infinity(device, options) + real_fraction * point_source_power(at_sources);
}

}  // namespace fieldline::bem
