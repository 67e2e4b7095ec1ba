#include "fieldline/particles/model.hpp"

namespace fieldline::sph {
namespace {

constexpr int time_samples = 1000;

/// Uneven, so that no period hides between the samples.
double sample_time(int sample, double duration) {
  return sample == time_samples
             ? duration
             : duration * (sample + std::fmod(sample * std::numbers::phi, 1)) / time_samples;
}

/// The greatest of dot(direction, x) in a box.
double farthest_along(const Bounds& box, Vec3 direction) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis)
    sum += direction[axis] * (direction[axis] > 0 ? box.upper : box.lower)[axis];
  return sum;
}

double fastest_wall(const Model& model, double duration) {
  const Basin& basin = *model.basin;
  double fastest = 0;
  for (const Basin::Mover& mover : basin.movers) {
    const Body& body = basin.bodies[mover.body];
    const Vec3 start = body.motion(0).apply(body.center);
    const Index3 first = first_site(mover.inside.grid);
    const Bounds own{basin.position_of(first), basin.position_of(first + mover.inside.grid.size)};
    for (int sample = 0; sample <= time_samples; ++sample) {
      const Pose pose = pose_at(model, body, sample_time(sample, duration), 0.1 * duration / time_samples);
      for_each_site({2, 2, 2}, [&](const Index3& corner) {
        Vec3 arm;
        for (int axis = 0; axis < 3; ++axis)
          arm[axis] = (corner[axis] == 0 ? own.lower : own.upper)[axis] - start[axis];
        fastest = std::max(fastest, norm(pose.velocity + cross(pose.spin, pose.turn.apply(arm))));
      });
    }
  }
  return fastest;
}

}  // namespace

Model::Model(Basin its_basin, std::function<Vec3(double)> its_gravity)
    : basin(std::make_shared<const Basin>(std::move(its_basin))),
      walls(std::make_shared<const std::vector<WallSite>>(find_wall_sites(*basin))),
      gravity(std::move(its_gravity)) {}

Pose pose_at(const Model& model, const Body& body, double time, double interval) {
  if (!body.motion) return {{}, body.center, {}, {}, {}};
  const auto center_at = [&](double at) { return body.motion(at).apply(body.center); };
  const Placement now = body.motion(std::min(time, model.horizon));
  interval = std::min(interval, model.horizon / 16);
  // The velocity is that of the coming step. The wider difference evens out the corners of a table.
  const double from = std::min(time, model.horizon - interval), wide = 4 * interval;
  const double middle = std::clamp(time, wide, model.horizon - wide);
  return {{now.axis, now.radians - body.motion(0).radians, {}, {}},
          now.apply(body.center),
          (center_at(from + interval) - center_at(from)) / interval,
          (body.motion(from + interval).radians - body.motion(from).radians) / interval * now.axis,
          (center_at(middle + wide) - 2 * center_at(middle) + center_at(middle - wide)) / (wide * wide)};
}

double expected_speed(const Model& model, double duration) {
  const Basin& basin = *model.basin;
  Bounds wet, room;
  double start_squared = 0, top_pressure = 0;
  auto next = basin.labels.begin();
  for_each_site(basin.grid.size, [&](const Index3& site) {
    const int label = *next++;
    if (label >= Basin::first_body && basin.is_fixed_solid(site)) return;
    const Vec3 position = basin.position_of(site);
    room.add(position);
    if (label != Basin::fluid) return;
    wet.add(position);
    if (model.initial_velocity)
      start_squared = std::max(start_squared, std::pow(norm(model.initial_velocity(position)), 2));
    if (model.initial_pressure)
      top_pressure = std::max(top_pressure, std::abs(model.initial_pressure(position)));
  });
  for (Bounds* bounds : {&wet, &room})
    *bounds = {bounds->lower - 0.5 * basin.spacing, bounds->upper + 0.5 * basin.spacing};

  double fall = top_pressure / model.density, drive = 0, gained = 0;
  Vec3 impulse;
  for (int sample = 0; sample <= time_samples; ++sample) {
    Vec3 across = model.gravity(sample_time(sample, duration)), along;
    for (int axis = 0; axis < 3; ++axis)
      if (basin.grid.is_periodic[axis]) std::swap(across[axis], along[axis]);
    fall = std::max(fall, farthest_along(room, across) + farthest_along(wet, -across));
    drive = std::max(drive, norm(along));
    impulse = impulse + duration / time_samples * along;
    gained = std::max(gained, norm(impulse));
  }
  // A drive accelerates the fluid until it flows as a film as deep as its narrowest side, or in a full
  // channel.
  double width = Bounds::infinity, period = 0;
  for (int axis = 0; axis < basin.dimensions; ++axis)
    if (const double extent = wet.upper[axis] - wet.lower[axis]; basin.grid.is_periodic[axis])
      period = std::max(period, extent);
    else
      width = std::min(width, extent);
  if (drive > 0 && model.viscosity > 0)
    gained =
        std::min(gained, drive * width * width / ((basin.count(Basin::air) > 0 ? 2 : 8) * model.viscosity));
  return std::max({std::sqrt(2 * fall + start_squared), std::sqrt(start_squared) + gained,
                   std::sqrt(drive * period), 2 * fastest_wall(model, duration)});
}

double artificial_viscosity(const Model& model, const Scheme& scheme) {
  return scheme.artificial_viscosity * model.basin->support / 2 * scheme.sound_speed /
         (2 * (model.basin->dimensions + 2));
}

double stable_step(const Model& model, const Scheme& scheme, double pace) {
  const double length = model.basin->support / 2;
  // The fastest viscous mode decays at about 19 nu / h^2, and walls that hold the fluid add to that.
  return scheme.courant / (pace * scheme.sound_speed / length +
                           10 * (model.viscosity + artificial_viscosity(model, scheme)) / (length * length));
}

}  // namespace fieldline::sph
