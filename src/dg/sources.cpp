#include "fieldline/dg/sources.hpp"

#include "base/quadrature.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::dg {
namespace {

/// A Gaussian falls to a tenth, a millionth and a ten-millionth at these multiples of its width.
constexpr double tenth = 2.146, millionth = 5.26, cut = 5.7;

/// Whether the wave has no tangential E on an electric wall, or no tangential H on a magnetic one.
bool satisfies(const Model& model, int side, const Fields& amplitude) {
  const Wall::Type type = model.walls[model.wall_of[side]].type;
  if (type != Wall::Type::electric && type != Wall::Type::magnetic) return false;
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
  const double width = tenth / (pi * band.width()), middle = cut * width, omega = 2 * pi * band.center();
  const auto odd = [=](double time) {
    return std::sin(omega * time) * std::exp(-time * time / (2 * width * width));
  };
  double peak = 0;
  for (int k = 0; k <= 1000; ++k) peak = std::max(peak, odd(k * pi / (2000 * omega)));
  return {[=](double time) { return odd(time - middle) / peak; }, 0, 2 * middle,
          band.center() + millionth / (2 * pi * width)};
}

Signal bell_pulse(double frequency) {
  const double width = tenth / (2 * pi * frequency);
  return {[=](double time) { return std::exp(-std::pow(time / width - cut, 2) / 2); }, 0, 2 * cut * width,
          millionth / (2 * pi * width)};
}

std::vector<SidePoint> side_points(const VolumeMesh& mesh, std::span<const int> sides, int order) {
  std::array<SimplexRule, 4> rules;
  for (int face = 0; face < 4; ++face) rules[face] = face_rule(order + 1, face);
  std::vector<SidePoint> points;
  for (const int side : sides)
    for (int n = 0; const TetrahedronPoint& point : rules[side % 4].points) {
      const Chart chart = mesh.chart(side / 4, point);
      points.push_back(
          {side, point, chart.position, rules[side % 4].weights[n++] * chart.area_vector(side % 4)});
    }
  return points;
}

void Sources::add_wave(const Model& model, const PlaneWave& wave) {
  constexpr double tolerance = 1e-6;
  for (const Vec3& period : model.periods)
    if (std::abs(dot(wave.direction, normalized(period))) > tolerance)
      throw InputError("the wave must meet a periodic model head-on, at right angles to its period {} m",
                       format_point(period));
  const std::size_t first = waves.size();
  waves.push_back(wave);
  for (const Mirror& mirror : find_mirrors(model).planes) {
    const double slope = dot(wave.direction, mirror.normal);
    const bool is_its_image =
        std::abs(slope) < tolerance &&
        distance(mirror.image({wave.field, {}}).e, wave.field) < tolerance * norm(wave.field);
    if (is_its_image) continue;
    if (mirror.is_symmetry)
      throw InputError(
          "the wave lacks the symmetry of the plane with the normal {}. It must travel along that, with E {} "
          "it; or mesh the whole model",
          format_point(mirror.normal), mirror.is_electric ? "across" : "in");
    if (slope < -tolerance)
      throw InputError("the wave comes from below the ground with the normal {}; turn its `direction`",
                       format_point(Vec3() - mirror.normal));
    for (std::size_t n = first, end = waves.size(); n < end; ++n) {
      const PlaneWave own = waves[n];
      waves.push_back({mirror.reflected(own.direction), mirror.image({own.field, {}}).e, own.signal,
                       own.detour + 2 * mirror.offset * dot(own.direction, mirror.normal)});
    }
    grounds.push_back(mirror);
  }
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
  if (!model.material(element).is_plain())
    throw InputError(
        "the plane wave enters through {}, which conducts, or has dispersion or anisotropy; surround it with "
        "a plain material without loss",
        model.mesh().describe(element));
  return model.material(element);
}

std::vector<int> scattering_sides(const Model& model, const Sources& sources, const PlaneWave& wave) {
  const auto is_background = [&](int element) { return model.material(element) == sources.background; };
  const auto is_perfect_ground = [&](int side) {
    return model.wall(side)->type == Wall::Type::electric &&
           std::ranges::any_of(sources.grounds,
                               [&](const Mirror& ground) { return ground.holds(model, side); });
  };
  std::vector<int> sides;
  for (int side = 0; side < count_of(model.wall_of); ++side) {
    const std::optional<int> beyond = model.neighbour(side);
    if (model.is_in_pml(side / 4) && (!beyond || model.is_in_pml(*beyond))) continue;
    if (beyond ? is_background(*beyond) != is_background(side / 4)
               : is_background(side / 4) && !model.absorbs(side) && !is_perfect_ground(side) &&
                     !satisfies(model, side, sources.amplitude(wave)))
      sides.push_back(side);
  }
  return sides;
}

}  // namespace fieldline::dg
