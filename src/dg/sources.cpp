#include "fieldline/dg/sources.hpp"

#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

/// Whether the wave has no tangential E on an electric wall, or no tangential H on a magnetic one.
bool satisfies(const Model& model, int side, const Fields& amplitude) {
  const Wall::Type type = model.walls[model.wall_of[side]].type;
  if (type == Wall::Type::impedance) return false;
  const Vec3 field = normalized(type == Wall::Type::electric ? amplitude.e : amplitude.h);
  for (int corner = 0; corner < 4; ++corner) {
    TetrahedronPoint point{};
    point[corner] = 1;
    const Vec3 normal = normalized(model.mesh().chart(side / 4, point).area_vector(side % 4));
    if (corner != side % 4 && norm(cross(normal, field)) > 1e-9) return false;
  }
  return true;
}

}  // namespace

Signal pulse(Band band) {
  if (!(band.from >= 0 && band.width() > 0))
    throw InputError("the band from {:g} to {:g} Hz is empty; it must rise", band.from, band.to);
  // A Gaussian falls to a tenth, a millionth and a ten-millionth at these multiples of its width.
  constexpr double tenth = 2.146, millionth = 5.26, cut = 5.7;
  const double width = tenth / (pi * band.width()), middle = cut * width, omega = 2 * pi * band.center();
  const auto odd = [=](double time) {
    return std::sin(omega * time) * std::exp(-time * time / (2 * width * width));
  };
  double peak = 0;
  for (int k = 0; k <= 1000; ++k) peak = std::max(peak, odd(k * pi / (2000 * omega)));
  return {[=](double time) { return odd(time - middle) / peak; }, 0, 2 * middle,
          band.center() + millionth / (2 * pi * width)};
}

Fields Sources::incident(const Model& model, int element, Vec3 point, double time) const {
  Fields sum;
  if (model.material(element) != background) return sum;
  for (const PlaneWave& wave : waves) sum = sum + wave.signal(time - delay(wave, point)) * amplitude(wave);
  return sum;
}

Phasors Sources::incident_phasors(const Model& model, int element, Vec3 point, double frequency) const {
  Phasors sum;
  if (model.material(element) != background) return sum;
  for (const PlaneWave& wave : waves)
    sum = sum + std::polar(1.0, 2 * pi * frequency * delay(wave, point)) * Phasors{amplitude(wave), {}};
  return sum;
}

Material background_for(const Model& model, Vec3 direction) {
  const std::vector<int> sides = model.open_sides();
  if (sides.empty())
    throw InputError(
        "a plane wave cannot enter a closed mesh; add [pml], or a boundary of type \"absorbing\"");
  const auto depth = [&](int side) { return dot(direction, model.mesh().side_chart(side).position); };
  const int element =
      *std::min_element(sides.begin(), sides.end(), [&](int a, int b) { return depth(a) < depth(b); }) / 4;
  if (model.material(element).conductivity > 0)
    throw InputError(
        "the plane wave enters through {}, which conducts; surround it with a material without loss",
        model.mesh().describe(element));
  return model.material(element);
}

std::vector<int> scattering_sides(const Model& model, const Sources& sources, const PlaneWave& wave) {
  const auto is_background = [&](int element) { return model.material(element) == sources.background; };
  std::vector<int> sides;
  for (int side = 0; side < count_of(model.wall_of); ++side) {
    const std::optional<int> beyond = model.neighbour(side);
    if (model.is_in_pml(side / 4) && (!beyond || model.is_in_pml(*beyond))) continue;
    if (beyond ? is_background(*beyond) != is_background(side / 4)
               : is_background(side / 4) && !model.absorbs(side) &&
                     !satisfies(model, side, sources.amplitude(wave)))
      sides.push_back(side);
  }
  return sides;
}

}  // namespace fieldline::dg
