// Surveys, samples, loads and gauges.

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "particles/sph/solver_state.hpp"

namespace fieldline::sph {
namespace {

Sample sample_of(const Context& context, const double* raw) {
  // Deep in a wall, the little that is not wall would make a trace of fluid count as all.
  const double wetness = raw[sample_fluid] / std::max(1 - raw[sample_wall], 0.05);
  // The pressure fades out as the wetness falls from 0.25 to 0.05. Near the surface nothing pulls on the air.
  const double fade = std::clamp(5 * wetness - 0.25, 0.0, 1.0);
  if (fade == 0) return {wetness};
  const double excess = wetness < 0.75 ? std::max(raw[sample_excess], 0.0) : raw[sample_excess];
  return {wetness, fade * context.pressure * excess,
          context.scheme.sound_speed * vector_at(raw + sample_velocity)};
}

}  // namespace

Survey Solver::survey() const {
  const Context& context = state_->context;
  const ParticleSet& fluid = state_->fluid;
  const Basin& basin = *context.model.basin;
  const Vec3 unknown{NAN, NAN, NAN};
  if (count() == 0) return {{unknown, unknown}, unknown, unknown};
  const int run = std::max(32, pieces(fluid.count, survey_items));
  const Grid grid = Grid::covering(pieces(fluid.count, run), 32);
  context.kernels.launch("survey_fluid", grid, context.cells, fluid.arrays(fluid.sorted), run,
                         state_->surveys);
  std::vector<double> parts(grid.groups[0] * grid.group_size[0] * survey_size);
  state_->surveys.read(parts);
  const auto add = [](Survey& all, const Survey& part) {
    all.extent.add(part.extent);
    all.center = all.center + part.center;
    all.mean_velocity = all.mean_velocity + part.mean_velocity;
    all.kinetic_energy += part.kinetic_energy;
    all.highest_speed = std::max(all.highest_speed, part.highest_speed);
    all.compression += part.compression;
  };
  Survey own, all;
  for (const double* part = parts.data(); part < parts.data() + parts.size(); part += survey_size)
    add(own, {{vector_at(part + survey_low), vector_at(part + survey_high)},
              vector_at(part + survey_places) / count(),
              vector_at(part + survey_velocities) / count(),
              part[survey_squared_speeds],
              part[survey_top_squared_speed],
              0,
              part[survey_compressions] / count()});
  for (const Survey& part : ranks().gather_all(std::vector{own})) add(all, part);
  all.extent = {context.unscaled(all.extent.lower), context.unscaled(all.extent.upper)};
  for (int axis = 0; axis < basin.dimensions; ++axis) {
    all.extent.lower[axis] =
        std::max(all.extent.lower[axis] - basin.spacing[axis] / 2, basin.box.lower[axis]);
    all.extent.upper[axis] =
        std::min(all.extent.upper[axis] + basin.spacing[axis] / 2, basin.box.upper[axis]);
  }
  all.center = context.unscaled(all.center);
  all.mean_velocity = context.scheme.sound_speed * all.mean_velocity;
  all.mach = std::sqrt(all.kinetic_energy / count());
  all.kinetic_energy *= context.pressure * basin.volume() / 2;
  all.highest_speed = context.scheme.sound_speed * std::sqrt(all.highest_speed);
  return all;
}

std::function<std::vector<Sample>()> Solver::sampler(std::span<const Vec3> points) const {
  const Context& context = state_->context;
  const Basin& basin = *context.model.basin;
  std::vector<double> places;
  std::vector<std::uint32_t> keys;
  for (const Vec3& point : points) {
    if (!(distance_squared(basin.box, {point, point}) <= dot(basin.spacing, basin.spacing) / 16) ||
        !is_finite(point))
      throw InputError("the point {} lies outside the basin", format_point(point));
    const auto [numbers, key] = context.place_of(point);
    places.insert(places.end(), numbers.begin(), numbers.end());
    keys.push_back(key);
  }
  const int count = count_of(points);
  return
      [&context, &state = *state_, count, device_places = context.upload(places),
       device_keys = context.device.upload(keys), results = context.zeros(std::size_t{sample_size} * count)] {
        context.kernels.launch("sample_points", Grid::covering(count, 32), state.flow_at(state.time), count,
                               device_places, device_keys, results);
        std::vector<double> raw = results.download();
        context.device.ranks().sum(raw);
        std::vector<Sample> samples(count);
        for (int i = 0; i < count; ++i) samples[i] = sample_of(context, &raw[std::size_t{sample_size} * i]);
        return samples;
      };
}

std::function<std::vector<Load>()> Solver::load_meter() const {
  const Context& context = state_->context;
  const Basin& basin = *context.model.basin;
  const std::vector<WallSite>& walls = *context.model.walls;
  const auto is_metered = [&](const WallSite& wall) { return basin.bodies[wall.body].is_metered; };
  const int first = static_cast<int>(std::ranges::find_if(walls, is_metered) - walls.begin());
  // Short runs of particles of one body are summed on the device.
  std::vector<int> ends, owners;
  for (int n = first; n < count_of(walls); ++n)
    if (owners.empty() || owners.back() != walls[n].body || n - first - ends.back() == 128) {
      ends.push_back(n - first);
      owners.push_back(walls[n].body);
    }
  ends.push_back(count_of(walls) - first);
  return [&context, &basin, &state = *state_, first, owners, runs = context.device.upload(ends),
          each = context.zeros(std::size_t{6} * ends.back()), sums = context.zeros(6 * owners.size()),
          slabs = 0]() mutable {
    std::vector<Load> loads(basin.bodies.size());
    if (owners.empty()) return loads;
    if (std::exchange(slabs, state.walls.slabs_taken) != state.walls.slabs_taken)
      each.write(std::vector<double>(each.size()));
    const Vec3 spacing = basin.spacing / context.length;
    const Host::LoadPass pass{
        first, basin.movers.empty() ? 0 : 1, context.box, {spacing.x, spacing.y, spacing.z}, each};
    context.kernels.launch("find_loads", state.walls.particles.grid(), state.flow_at(state.time), pass);
    context.kernels.launch("sum_loads", Grid::covering(sums.size()), count_of(owners), runs, each, sums);
    std::vector<double> parts = sums.download();
    context.device.ranks().sum(parts);
    const double torque = context.pressure * basin.volume();
    for (std::size_t n = 0; n < owners.size(); ++n) {
      Load& load = loads[owners[n]];
      load = {load.force + torque / context.length * vector_at(&parts[6 * n]),
              load.torque + torque * vector_at(&parts[6 * n + 3])};
    }
    for (std::size_t n = 0; n < loads.size(); ++n) {
      const Body& body = basin.bodies[n];
      const Placement now =
          body.motion ? body.motion(std::min(state.time, context.model.horizon)) : Placement();
      loads[n].torque =
          loads[n].torque + cross(now.apply(basin.anchor_of(body)) - now.apply(body.center), loads[n].force);
    }
    return loads;
  };
}

std::function<std::vector<WaterColumn>()> make_gauge(const Solver& solver, Upward up,
                                                     std::span<const Vec3> points) {
  const Basin& basin = *solver.model().basin;
  const int rungs = basin.grid.size[up.axis];
  std::vector<Vec3> ladder;
  for (Vec3 point : points)
    for (int rung = 0; rung < rungs; ++rung) {
      Index3 site{};
      site[up.axis] = up.sign > 0 ? rung : rungs - 1 - rung;
      point[up.axis] = basin.position_of(site)[up.axis];
      ladder.push_back(point);
    }
  return [&solver, &basin, rungs, ladder, rise = basin.spacing[up.axis], sample = solver.sampler(ladder),
          solids = std::vector<bool>()]() mutable {
    const std::vector<Sample> samples = sample();
    if (solids.empty() || !basin.movers.empty()) {
      solids.resize(ladder.size());
      std::transform(ladder.begin(), ladder.end(), solids.begin(),
                     basin.burial_at(std::min(solver.time(), solver.model().horizon)));
    }
    std::vector<WaterColumn> columns(samples.size() / rungs);
    std::size_t k = 0;
    for (auto& [height, depth] : columns) {
      bool is_ground = true, is_on_solid = false;
      for (int rung = 0; rung < rungs; ++rung, ++k) {
        const bool is_solid = solids[k];
        is_ground = is_ground && is_solid;
        // Even about the surface, and blind to the particles' disorder beneath it.
        const double wet = is_solid ? 0 : std::clamp((samples[k].wetness - 0.1) / 0.8, 0.0, 1.0);
        if (std::exchange(is_on_solid, is_solid))
          height += wet * (rise * rung - height);  // water stands on it
        height += rise * (is_ground ? 1 : wet);
        depth += rise * wet;
      }
    }
    return columns;
  };
}

}  // namespace fieldline::sph
