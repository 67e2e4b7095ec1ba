#include "fieldline/dg/far_field.hpp"

#include "base/parallel.hpp"
#include "base/quadrature.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/dg/sources.hpp"

namespace fieldline::dg {

FarFieldSurface::FarFieldSurface(const Model& model, int order) {
  const VolumeMesh& mesh = model.mesh();
  const std::vector<int> sides = model.open_sides();
  const auto [planes, gap] = find_mirrors(model);
  if (sides.empty() || gap)
    throw InputError(
        "a far field needs [pml] or an absorbing boundary all around the model{}",
        gap ? fmt::format(", but a wall interrupts it at {}. Only a ground or planes of symmetry may, "
                          "at right angles to each other",
                          format_point(*gap))
            : "");
  mirrors_ = planes;
  material_ = model.material(sides.front() / 4);
  for (const int side : sides)
    for (const int beside : {side / 4, model.neighbour(side).value_or(side / 4)})
      if (model.material(beside) != material_ || !material_.is_plain())
        throw InputError(
            "a far field needs one material without loss all around the model, but {} is not of it",
            mesh.describe(beside));
  for (const auto& [side, point, position, area] : side_points(mesh, sides, order)) {
    locations_.push_back({side / 4, point});
    positions_.push_back(position);
    areas_.push_back(area);
  }
  for (const Mirror& mirror : mirrors_)
    for (std::size_t n = 0, count = positions_.size(); n < count; ++n) {
      positions_.push_back(mirror.image_of_point(positions_[n]));
      areas_.push_back(mirror.reflected(areas_[n]));
    }
}

std::vector<std::array<Complex, 3>> FarFieldSurface::amplitudes(std::span<const Phasors> fields,
                                                                double frequency,
                                                                std::span<const Vec3> directions) const {
  std::vector<std::array<Complex, 3>> all = radiate(fields, frequency, directions);
  for (std::size_t n = 0; n < all.size(); ++n)
    for (const Mirror& mirror : mirrors_)
      if (!mirror.is_symmetry && dot(directions[n], mirror.normal) > 1e-9) all[n] = {};
  return all;
}

std::vector<std::array<Complex, 3>> FarFieldSurface::radiate(std::span<const Phasors> fields,
                                                             double frequency,
                                                             std::span<const Vec3> directions) const {
  const double k = 2 * pi * frequency / material_.speed();
  // The surface currents: E x n in the place of E, and n x H in that of H.
  std::vector<Phasors> currents(fields.begin(), fields.end());
  for (const Mirror& mirror : mirrors_)
    for (std::size_t n = 0, count = currents.size(); n < count; ++n)
      currents.push_back({mirror.image(currents[n].re), mirror.image(currents[n].im)});
  for (std::size_t n = 0; n < currents.size(); ++n)
    for (Fields* part : {&currents[n].re, &currents[n].im})
      *part = {cross(part->e, areas_[n]), cross(areas_[n], part->h)};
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
    const std::vector<std::array<Complex, 3>> pattern = radiate(fields, frequency, directions);
    for (int n = 0; n < count_of(pattern); ++n)
      for (const Complex part : pattern[n]) sum += rule[n % rings].weight * std::norm(part);
    return pi / rings * sum / material_.impedance() * copies() / (1 << mirrors_.size());
  }
  for (std::size_t n = 0; n < fields.size(); ++n)
    sum += dot(areas_[n], cross(fields[n].re.e, fields[n].re.h) + cross(fields[n].im.e, fields[n].im.h)) / 2;
  return sum * copies();
}

}  // namespace fieldline::dg
