#include "problems/free_surface/diagnostics.hpp"

namespace fieldline {

TankDiagnostics::TankDiagnostics(const sph::Solver& solver, const std::vector<LoadedBody>& loaded,
                                 double sound_speed)
    : solver_(solver), sound_speed_(sound_speed) {
  const sph::Basin& basin = *solver.model().basin;
  for (const LoadedBody& body : loaded) {
    if (!basin.bodies[body.body].free) continue;
    const auto mover = std::ranges::find(basin.movers, body.body, &sph::Basin::Mover::body);
    const double volume = static_cast<double>(count_open(mover->inside.centers)) * basin.volume();
    free_.push_back(
        {body.name, std::pow(volume, 1.0 / basin.dimensions) / 2, solver.model().density * volume});
  }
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
  left_at_.resize(free_.size());
  snapped_at_.resize(free_.size());
  fell_at_.resize(inlets_.size());
}

/// Within the fluid, sooner than sound passes the body, and harder than its buoyancy.
bool TankDiagnostics::is_snapped(int n) const {
  const bodies::Dynamics& dynamics = solver_.dynamics();
  const double buoyancy = free_[n].displaced_mass * norm(solver_.model().gravity(0));
  const Vec3 center = dynamics.motions[n].center;
  return dynamics.snap_rate(n) * free_[n].radius > sound_speed_ &&
         std::ranges::any_of(dynamics.tensions(n), [&](double tension) { return tension > 2 * buoyancy; }) &&
         distance_squared(solver_.survey().extent, {center, center}) < std::pow(free_[n].radius, 2);
}

void TankDiagnostics::sample() {
  for (int n = 0; n < count_of(free_); ++n)
    if (!snapped_at_[n] && is_snapped(n)) snapped_at_[n] = solver_.time();
  if (solver_.steps() % 64 != 0) return;
  const sph::Basin& basin = *solver_.model().basin;
  for (std::size_t n = 0; n < free_.size(); ++n) {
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
  archive.members("tank")("left_at", left_at_)("snapped_at", snapped_at_)("fell_at", fell_at_);
}

void TankDiagnostics::report(Result& result, const TimeSeries& /*series*/) {
  for (std::size_t n = 0; n < free_.size(); ++n)
    if (const std::optional<double> time = left_at_[n])
      result.warn({fmt::format("The body '{}' left the domain at {:.3g} s, so its later motion and loads "
                               "mean nothing. Moor it, or enlarge the domain.",
                               free_[n].name, *time),
                   Severity::grave});
  for (std::size_t n = 0; n < free_.size(); ++n)
    if (const std::optional<double> time = snapped_at_[n]) {
      const double factor =
          std::sqrt(1 + free_[n].displaced_mass / solver_.dynamics().bodies()[n].properties.mass);
      result.method[snap_doubt][free_[n].name] = factor - 1;
      result.warn(
          "A tether of '{}' snapped taut at {:.3g} s, too quickly for the particles to follow. The water "
          "that the body "
          "drags along can make the peak tension {:.2g} times as high. A softer one takes the shock.",
          free_[n].name, *time, factor);
    }
  for (std::size_t n = 0; n < inlets_.size(); ++n)
    if (const std::optional<double> time = fell_at_[n])
      result.warn(
          "From {:.3g} s on the water at {} fell far below the inlet's level. An inflow then pours down, and "
          "a suction draws less than was asked. Lower that level.",
          *time, name_of_face(inlets_[n].face));
}

}  // namespace fieldline
