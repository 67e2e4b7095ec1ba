#include "problems/free_surface/diagnostics.hpp"

namespace fieldline {

TankDiagnostics::TankDiagnostics(const sph::Solver& solver, const std::vector<LoadedBody>& loaded)
    : solver_(solver) {
  const sph::Basin& basin = *solver.model().basin;
  for (const LoadedBody& body : loaded)
    if (basin.bodies[body.body].free) names_.push_back(body.name);
  for (const auto& [face, up, level, is_inlet, speed] : solver.model().openings) {
    if (!is_inlet) continue;
    const int axis = face / 2, across = 3 - axis - up.axis;
    std::vector<Vec3> points(basin.dimensions == 2 ? 1 : 9, basin.domain.center());
    for (int n = 0; n < count_of(points); ++n) {
      points[n][axis] =
          face % 2 == 0 ? basin.domain.lower[axis] + basin.support : basin.domain.upper[axis] - basin.support;
      points[n][across] =
          std::lerp(basin.domain.lower[across], basin.domain.upper[across], (n + 0.5) / count_of(points));
    }
    const double depth = level - find_wetted_section(basin, face, up, true).bed;
    inlets_.push_back({face,
                       level - std::max(depth / 4, 2 * basin.spacing[up.axis]) -
                           up.sign * (up.sign > 0 ? basin.box.lower : basin.box.upper)[up.axis],
                       make_gauge(solver, up, points)});
  }
  left_at_.resize(names_.size());
  fell_at_.resize(inlets_.size());
}

void TankDiagnostics::sample() {
  if (solver_.steps() % 64 != 0) return;
  const sph::Basin& basin = *solver_.model().basin;
  for (std::size_t n = 0; n < names_.size(); ++n) {
    const auto is_outside = [&](Vec3 center) {
      for (int axis = 0; axis < basin.dimensions; ++axis)
        if (!basin.grid.is_periodic[axis] &&
            (center[axis] < basin.domain.lower[axis] || center[axis] > basin.domain.upper[axis]))
          return true;
      return false;
    };
    if (!left_at_[n] && is_outside(solver_.dynamics().motions[n].center) &&
        !is_outside(solver_.dynamics().bodies()[n].properties.center))
      left_at_[n] = solver_.time();
  }
  for (std::size_t n = 0; n < inlets_.size(); ++n)
    if (!fell_at_[n] && std::ranges::any_of(inlets_[n].gauge(), [&](const sph::WaterColumn& column) {
          return column.height < inlets_[n].least_height;
        }))
      fell_at_[n] = solver_.time();
}

void TankDiagnostics::serialize(Archive& archive) {
  archive.members("tank")("left_at", left_at_)("fell_at", fell_at_);
}

void TankDiagnostics::report(Result& result, const TimeSeries& /*series*/) {
  for (std::size_t n = 0; n < names_.size(); ++n)
    if (const std::optional<double> time = left_at_[n])
      result.warn({fmt::format("The body '{}' left the domain at {:.3g} s, so its later motion and loads "
                               "mean nothing. Moor it, or enlarge the domain.",
                               names_[n], *time),
                   Severity::grave});
  for (std::size_t n = 0; n < inlets_.size(); ++n)
    if (const std::optional<double> time = fell_at_[n])
      result.warn(
          "From {:.3g} s on the water at {} fell far below the inlet's level. An inflow then pours down, and "
          "a suction draws less than was asked. Lower that level.",
          *time, name_of_face(inlets_[n].face));
}

}  // namespace fieldline
