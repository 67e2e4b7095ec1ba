// What gravity, the start and the moving walls will do to the fluid, as far as it shows before a run.

#include "fieldline/particles/model.hpp"

namespace fieldline::sph {
namespace {

constexpr int time_samples = 1000;

/// Uneven, so that no period hides between the samples.
double sample_time(int sample, double duration) {
  return sample == time_samples ? duration : duration * (sample + scattered(sample)) / time_samples;
}

/// The greatest of dot(direction, x) in a box.
double farthest_along(const Bounds& box, Vec3 direction) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis)
    sum += direction[axis] * (direction[axis] > 0 ? box.upper : box.lower)[axis];
  return sum;
}

/// Of a moving solid, before its motion.
std::vector<Vec3> corners_of(const Basin& basin, const Basin::Mover& mover) {
  const Index3 first = first_site(mover.inside.centers.grid);
  const Bounds own{basin.position_of(first), basin.position_of(first + mover.inside.centers.grid.size)};
  const Placement start = basin.bodies[mover.body].motion(0);
  std::vector<Vec3> corners;
  for_each_site({2, 2, basin.dimensions - 1}, [&](const Index3& corner) {
    Vec3 point;
    for (int axis = 0; axis < 3; ++axis) point[axis] = (corner[axis] == 0 ? own.lower : own.upper)[axis];
    corners.push_back(start.undo(point));
  });
  return corners;
}

double fastest_wall(const Model& model, double duration) {
  const Basin& basin = *model.basin;
  double fastest = 0;
  for (const Basin::Mover& mover : basin.movers) {
    const Body& body = basin.bodies[mover.body];
    if (body.free) {
      // With half the speed of its fall to the bottom, as the caller doubles it.
      const double radius = body.extent.diagonal() / 2,
                   drop = std::max(0.0, farthest_along(basin.box, model.gravity(0)) -
                                            farthest_along(body.extent, model.gravity(0)));
      fastest = std::max(fastest, std::hypot(norm(body.free->velocity) + radius * norm(body.free->spin),
                                             std::sqrt(drop / 2)));
    }
    if (!body.motion) continue;
    const std::vector<Vec3> corners = corners_of(basin, mover);
    for (int sample = 0; sample <= time_samples; ++sample) {
      const double time = sample_time(sample, duration);
      const Pose pose = pose_at(model, body, time, 0.1 * duration / time_samples);
      const Placement now = body.motion(std::min(time, model.horizon));
      for (const Vec3& corner : corners)
        fastest = std::max(fastest, norm(pose.velocity + cross(pose.spin, now.apply(corner) - pose.anchor)));
    }
  }
  return fastest;
}

constexpr int trace_steps = 20000;

template <class Value>
std::vector<Value> trace(const std::function<Value(double)>& signal, double duration) {
  std::vector<Value> values(trace_steps + 1);
  for (int n = 0; n <= trace_steps; ++n) values[n] = signal(duration * (1.0 * n / trace_steps));
  return values;
}

/// Exact for a constant.
Vec3 mean_of(const std::vector<Vec3>& values) {
  Vec3 sum;
  for (const Vec3& value : values) sum = sum + (value - values[0]);
  return values[0] + sum / count_of(values);
}

/// The mean rate over the mean deviation, which a jump or the rounding in a table hardly raises. Zero for
/// less than about a period, in which the path is 2 pi deviations long: it would only tell the duration.
double frequency_of(const std::vector<Vec3>& values, double duration) {
  const Vec3 mean = mean_of(values);
  double path = 0, deviation = 0;
  for (int n = 0; n < trace_steps; ++n) {
    path += distance(values[n], values[n + 1]);
    deviation += distance(values[n], mean) / trace_steps;
  }
  return deviation > 1e-9 * norm(mean) && path > 7 * deviation ? path / duration / deviation : 0;
}

/// A fourth difference sees the corners of a path, but not its curves.
double jolt_of(const std::vector<Vec3>& x, double duration) {
  double largest = 0;
  for (int n = 2; n + 2 <= trace_steps; ++n)
    largest = std::max(largest, norm(x[n - 2] + x[n + 2] - 4 * (x[n - 1] + x[n + 1]) + 6 * x[n]));
  return largest * trace_steps / (2 * duration);
}

}  // namespace

Vec3 mean_gravity(const Model& model, double duration) { return mean_of(trace(model.gravity, duration)); }

Agitation find_agitation(const Model& model, double duration) {
  const Basin& basin = *model.basin;
  Agitation found{0, std::vector<double>(basin.bodies.size())};
  const std::vector<Vec3> gravity = trace(model.gravity, duration);
  double frequency = frequency_of(gravity, duration);
  for (const Basin::Mover& mover : basin.movers) {
    if (!basin.bodies[mover.body].motion) continue;
    const std::vector<Placement> placements = trace(basin.bodies[mover.body].motion, duration);
    std::vector<Vec3> path(placements.size());
    for (const Vec3& corner : corners_of(basin, mover)) {
      for (std::size_t n = 0; n < path.size(); ++n) path[n] = placements[n].apply(corner) - corner;
      frequency = std::max(frequency, frequency_of(path, duration));
      found.jolts[mover.body] = std::max(found.jolts[mover.body], jolt_of(path, duration));
    }
  }
  if (frequency == 0) return found;
  Bounds wet;
  basin.for_each_fluid_site([&](const Index3& site) { wet.add(basin.position_of(site)); });
  const Vec3 size = wet.upper - wet.lower + basin.spacing;
  const std::optional<Upward> up = find_upward(basin, mean_of(gravity));
  found.speed =
      frequency * (up && basin.count(Basin::air) > 0 ? size[up->axis] : std::max({size.x, size.y, size.z}));
  return found;
}

double expected_speed(const Model& model, double duration) {
  const Basin& basin = *model.basin;
  Bounds wet, reachable;
  double start_squared = 0, top_pressure = 0;
  auto next = basin.labels.begin();
  for_each_site(basin.grid.size, [&](const Index3& site) {
    const int label = *next++;
    if (label >= Basin::first_body && basin.is_fixed_solid(site)) return;
    const Vec3 position = basin.position_of(site);
    reachable.add(position);
    if (label != Basin::fluid) return;
    wet.add(position);
    if (model.initial_velocity)
      start_squared = std::max(start_squared, std::pow(norm(model.initial_velocity(position)), 2));
    if (model.initial_pressure)
      top_pressure = std::max(top_pressure, std::abs(model.initial_pressure(position)));
  });
  for (Bounds* bounds : {&wet, &reachable})
    *bounds = {bounds->lower - 0.5 * basin.spacing, bounds->upper + 0.5 * basin.spacing};

  for (const Opening& opening : model.openings)
    for (int sample = 0; opening.speed && sample <= time_samples; ++sample)
      start_squared = std::max(start_squared, std::pow(opening.speed(sample_time(sample, duration)), 2));

  double fall = top_pressure / model.density, body_force = 0, gained = 0;
  Vec3 impulse;
  for (int sample = 0; sample <= time_samples; ++sample) {
    Vec3 across = model.gravity(sample_time(sample, duration)), along;
    for (int axis = 0; axis < 3; ++axis)
      if (basin.grid.is_periodic[axis]) std::swap(across[axis], along[axis]);
    fall = std::max(fall, farthest_along(reachable, across) + farthest_along(wet, -across));
    body_force = std::max(body_force, norm(along));
    impulse = impulse + duration / time_samples * along;
    gained = std::max(gained, norm(impulse));
  }
  // Gravity along a periodic axis accelerates the fluid until it flows as a film as deep as its narrowest
  // side, or in a full channel.
  double width = Bounds::infinity, period = 0;
  for (int axis = 0; axis < basin.dimensions; ++axis)
    if (const double extent = wet.upper[axis] - wet.lower[axis]; basin.grid.is_periodic[axis])
      period = std::max(period, extent);
    else
      width = std::min(width, extent);
  if (body_force > 0 && model.viscosity > 0)
    gained = std::min(gained,
                      body_force * width * width / ((basin.count(Basin::air) > 0 ? 2 : 8) * model.viscosity));
  return std::max({std::sqrt(2 * fall + start_squared), std::sqrt(start_squared) + gained,
                   std::sqrt(body_force * period), 2 * fastest_wall(model, duration)});
}

}  // namespace fieldline::sph
