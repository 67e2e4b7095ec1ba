#include "fieldline/dg/port.hpp"

#include "base/quadrature.hpp"
#include "dg/guide_modes.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::dg {
namespace {

/// Those of the sides with a field that look the same way as the first, after checking that all lie in one
/// plane.
std::vector<int> plane_sides(const Model& model, std::span<const int> all) {
  const VolumeMesh& mesh = model.mesh();
  std::vector<int> sides(all.begin(), all.end());
  std::erase_if(sides, [&](int side) { return model.material(side / 4).is_inert; });
  const std::vector<SidePoint> points = side_points(mesh, sides, 1);
  if (points.empty()) throw InputError("the port has no face outside the PML and the conductors");
  const Vec3 normal = normalized(points[0].area);
  const double size = bounding_box(transformed(points, &SidePoint::position)).diagonal();
  for (const SidePoint& at : points)
    if (std::abs(dot(at.position - points[0].position, normal)) > 1e-4 * size)
      throw InputError(
          "the port is not plane: {} lies off the plane of its face at {}. Give it one flat face or sheet",
          format_point(at.position), format_point(points[0].position));
  std::vector<int> chosen(sides.begin(), sides.end());
  std::erase_if(chosen, [&](int side) {
    return dot(mesh.side_chart(side).area_vector(side % 4), normal) < 0 &&
           std::ranges::count(sides, mesh.opposite[side]) > 0;
  });
  return chosen;
}

/// Returns its length along the axis.
double require_conductors(const Model& model, std::span<const int> sides, Vec3 axis) {
  const VolumeMesh& mesh = model.mesh();
  const EdgeWalls walls(model, sides);
  std::vector<int> vertices;
  for (const int side : sides) std::ranges::copy(mesh.face_vertices(side), std::back_inserter(vertices));
  const auto place_of = [&](int vertex) { return dot(mesh.vertices[vertex], axis); };
  const auto [first, last] = std::ranges::minmax(vertices, {}, place_of);
  const double length = place_of(last) - place_of(first);
  for (const int end : {first, last}) {
    // An end may follow a round conductor, so any edge that runs across the axis near it will do.
    const auto is_contact = [&](const std::pair<int, int>& edge) {
      const auto [a, b] = edge;
      return std::abs(place_of(a) + place_of(b) - 2 * place_of(end)) < 0.6 * length &&
             std::abs(place_of(a) - place_of(b)) < 0.8 * distance(mesh.vertices[a], mesh.vertices[b]);
    };
    if (std::ranges::none_of(walls.conducting, is_contact))
      throw InputError("the port touches no conductor at {}. Both of its ends along `axis` must lie on metal",
                       format_point(mesh.vertices[end]));
  }
  return length;
}

/// The frequencies themselves where they are few, and else Chebyshev's points. Far below the highest a line's
/// modes are static, and rounding would spoil their solution.
std::vector<double> nodes_for(std::span<const double> frequencies, int most) {
  std::vector<double> nodes = transformed(frequencies, [least = 3e-3 * std::ranges::max(frequencies)](
                                                           double own) { return std::max(own, least); });
  sort_unique(nodes);
  if (count_of(nodes) > most)
    nodes = transformed(indices(most), [&](int n) {
      return std::lerp(nodes.front(), nodes.back(), (1 - std::cos(pi * n / (most - 1))) / 2);
    });
  std::ranges::reverse(nodes);
  return nodes;
}

}  // namespace

PortState PortState::moved(double distance) const {
  const Complex cosine = std::cos(wavenumber * distance),
                sine = Complex(0, 1) * std::sin(wavenumber * distance);
  return {cosine * voltage + sine * impedance * current, cosine * current + sine * voltage / impedance,
          impedance, wavenumber};
}

Port::Port(const Model& model, std::span<const int> its_sides, int order, Vec3 axis, double resistance)
    : sides(plane_sides(model, its_sides)),
      points(side_points(model.mesh(), sides, order + 1)),
      nodes_{0},
      resistance_(resistance) {
  const Vec3 normal = normalized(points[0].area);
  if (std::abs(dot(axis, normal)) > 0.02)
    throw InputError("`axis` must lie in the plane of the port, whose normal is {}", format_point(normal));
  axis = normalized(axis - dot(axis, normal) * normal);
  const double length = require_conductors(model, sides, axis);
  double width = 0;
  for (const SidePoint& at : points) width += norm(at.area) / length;
  modes_ = {{{std::vector(points.size(), Phasors{{axis / length, axis / width}, {}}), 0, 0}}};
  wall.circuit.resistance = resistance * width / length;
}

Port::Port(const Model& model, std::span<const int> its_sides, int order, std::span<const double> frequencies,
           int least_modes, std::optional<Vec3> axis)
    : sides(plane_sides(model, its_sides)), points(side_points(model.mesh(), sides, order + 1)) {
  const Material& first = model.material(sides[0] / 4);
  const bool is_uniform = first.is_plain() && std::ranges::all_of(sides, [&](int side) {
                            return model.material(side / 4) == first;
                          });
  nodes_ = nodes_for(frequencies, is_uniform ? 3 : 7);
  modes_ = solve_guide(model, points, order, nodes_, least_modes, axis);
  wall.circuit.resistance =
      std::min(std::abs(wave_impedance(0, (nodes_.front() + nodes_.back()) / 2)), 3 * vacuum_impedance);
}

Complex Port::interpolated(double frequency, const std::function<Complex(int)>& value) const {
  Complex sum = 0;
  for (int node = 0; node < count_of(nodes_); ++node)
    sum += lagrange_weight(nodes_, node, frequency) * value(node);
  return sum;
}

Complex Port::entry_at(double frequency, int mode, Complex GuideMode::*entry) const {
  return interpolated(frequency, [&](int node) {
    const GuideMode& own = modes_[node][mode];
    return own.*entry * (own.is_line ? std::pow(frequency / nodes_[node], 2) : 1);
  });
}

Complex Port::wavenumber(int mode, double frequency) const {
  const Complex square = entry_at(frequency, mode, &GuideMode::square);
  const Complex root = std::sqrt(square);
  return root.real() + root.imag() < 0 ? -root : root;
}

Complex Port::wave_impedance(int mode, double frequency) const {
  if (resistance_) return *resistance_;
  return 2 * pi * frequency * vacuum_impedance / speed_of_light * wavenumber(mode, frequency) /
         entry_at(frequency, mode, &GuideMode::admittance);
}

SheetCurrent Port::drive(int mode, const Signal& signal) const {
  const double current = std::sqrt(8 / source_resistance());
  return {sides,
          transformed(modes_[nodes_.size() / 2][mode].pattern,
                      [&](const Phasors& at) { return -current * at.re.h; }),
          signal};
}

std::vector<double> Port::signals(std::span<const Fields> values) const {
  std::vector<double> sums(signal_count());
  for (std::size_t n = 0; n < points.size(); ++n) {
    const Vec3 e = norm(points[n].area) * values[n].e, current = cross(points[n].area, values[n].h);
    for (double* sum = sums.data(); const std::vector<GuideMode>& at_node : modes_)
      for (const GuideMode& mode : at_node)
        for (const Fields& part : {mode.pattern[n].re, mode.pattern[n].im}) {
          *sum++ += dot(e, part.h);
          *sum++ += source_resistance() * dot(current, part.e);  // also in volts
        }
  }
  return sums;
}

PortState Port::state(int mode, double frequency, std::span<const Complex> spectra) const {
  const auto spectrum = [&](int which) {
    return interpolated(frequency, [&](int node) {
      const int first = 4 * (node * mode_count() + mode) + which;
      return spectra[first] + Complex(0, 1) * spectra[first + 2];
    });
  };
  const Complex factor = interpolated(frequency, [&](int node) { return modes_[node][mode].line_current; });
  return {spectrum(0) / factor, spectrum(1) * factor / source_resistance(),
          wave_impedance(mode, frequency) / (factor * factor), wavenumber(mode, frequency)};
}

}  // namespace fieldline::dg
