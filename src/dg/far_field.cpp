#include "fieldline/dg/far_field.hpp"

#include <set>

#include "base/parallel.hpp"
#include "base/quadrature.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::dg {
namespace {

void require_closed(const VolumeMesh& mesh, std::span<const int> sides) {
  std::set<std::pair<int, int>> unmatched;
  for (const int side : sides) {
    const auto [a, b, c] = mesh.face_vertices(side);
    for (const std::pair<int, int>& edge : {std::pair{a, b}, {a, c}, {b, c}})
      if (unmatched.erase(edge) == 0) unmatched.insert(edge);
  }
  if (sides.empty() || !unmatched.empty())
    throw InputError("a far field needs [pml] or an absorbing boundary all around the model{}",
                     sides.empty() ? ""
                                   : fmt::format(", but a wall interrupts it at {}",
                                                 format_point(mesh.vertices[unmatched.begin()->first])));
}

}  // namespace

FarFieldSurface::FarFieldSurface(const Model& model, int order) {
  const VolumeMesh& mesh = model.mesh();
  const std::vector<int> sides = model.open_sides();
  require_closed(mesh, sides);
  material_ = model.material(sides.front() / 4);
  std::array<SimplexRule, 4> rules;
  for (int face = 0; face < 4; ++face) rules[face] = face_rule(order + 1, face);
  for (const int side : sides) {
    const int element = side / 4;
    for (const int beside : {element, model.neighbour(side).value_or(element)})
      if (model.material(beside) != material_ || material_.conductivity > 0)
        throw InputError(
            "a far field needs one material without loss all around the model, but {} is not of it",
            mesh.describe(beside));
    const SimplexRule& rule = rules[side % 4];
    for (int n = 0; n < count_of(rule.points); ++n) {
      const Chart chart = mesh.chart(element, rule.points[n]);
      locations_.push_back({element, rule.points[n]});
      positions_.push_back(chart.position);
      areas_.push_back(rule.weights[n] * chart.area_vector(side % 4));
    }
  }
}

std::vector<std::array<Complex, 3>> FarFieldSurface::amplitudes(std::span<const Phasors> fields,
                                                                double frequency,
                                                                std::span<const Vec3> directions) const {
  const double k = 2 * pi * frequency / material_.speed();
  // The surface currents: E x n in the place of E, and n x H in that of H.
  std::vector<Phasors> currents(fields.size());
  for (std::size_t n = 0; n < fields.size(); ++n) {
    const auto of = [&](const Fields& part) {
      return Fields{cross(part.e, areas_[n]), cross(areas_[n], part.h)};
    };
    currents[n] = {of(fields[n].re), of(fields[n].im)};
  }
  std::vector<std::array<Complex, 3>> all(directions.size());
  parallel_for(count_of(directions), [&](int index) {
    const Vec3 d = directions[index];
    Phasors sum;
    for (std::size_t n = 0; n < currents.size(); ++n)
      sum = sum + std::polar(1.0, -k * dot(d, positions_[n])) * currents[n];
    sum = Complex(0, k / (4 * pi)) * sum;
    const auto radiated = [&](const Fields& part) {
      return cross(material_.impedance() * cross(d, part.h) + part.e, d);
    };
    for (int axis = 0; axis < 3; ++axis) all[index][axis] = {radiated(sum.re)[axis], radiated(sum.im)[axis]};
  });
  return all;
}

double FarFieldSurface::power(std::span<const Phasors> fields, double frequency) const {
  // Around a small model the reactive fields swamp the flux through the surface, but the pattern needs few
  // directions.
  const double size = pi * frequency / material_.speed() * bounding_box(positions_).diagonal();
  double sum = 0;
  if (size < 10) {
    const int rings = static_cast<int>(size) + 5;
    std::vector<Vec3> directions;
    const std::vector<LinePoint> rule = gauss_rule(rings);
    for (int n = 0; n < 2 * rings * rings; ++n) {
      const double z = 2 * rule[n % rings].position - 1, across = std::sqrt(1 - z * z);
      const int meridian = n / rings;
      directions.push_back(
          {across * std::cos(pi * meridian / rings), across * std::sin(pi * meridian / rings), z});
    }
    const std::vector<std::array<Complex, 3>> pattern = amplitudes(fields, frequency, directions);
    for (int n = 0; n < count_of(pattern); ++n)
      for (const Complex part : pattern[n]) sum += rule[n % rings].weight * std::norm(part);
    return pi / rings * sum / material_.impedance();
  }
  for (std::size_t n = 0; n < fields.size(); ++n)
    sum += dot(areas_[n], cross(fields[n].re.e, fields[n].re.h) + cross(fields[n].im.e, fields[n].im.h)) / 2;
  return sum;
}

}  // namespace fieldline::dg
