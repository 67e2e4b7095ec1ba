// Surveys, samples, loads and gauges.

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "particles/solver_state.hpp"

namespace fieldline::sph {
namespace {

Vec3 vector_at(const double* numbers) { return {numbers[0], numbers[1], numbers[2]}; }

Sample sample_of(const Frame& frame, const double* raw) {
  const double wetness = raw[sample_fluid] / std::max(1 - raw[sample_wall], 0.05);
  // The last of the fluid fades out, and nothing pulls on the air.
  const double share = std::clamp(5 * wetness - 0.25, 0.0, 1.0);
  if (share == 0) return {wetness};
  const double excess = wetness < 0.75 ? std::max(raw[sample_excess], 0.0) : raw[sample_excess];
  return {wetness, share * frame.pressure * excess,
          frame.scheme.sound_speed * vector_at(raw + sample_velocity)};
}

}  // namespace

Survey Solver::survey() const {
  const Frame& frame = state_->frame;
  const Swarm& fluid = state_->fluid;
  const Basin& basin = *frame.model.basin;
  const Vec3 unknown{NAN, NAN, NAN};
  if (fluid.count == 0) return {{unknown, unknown}, unknown, unknown};
  const int run = std::max(32, pieces(fluid.count, survey_items));
  const Grid grid = Grid::covering(pieces(fluid.count, run), 32);
  frame.launch("survey_fluid", grid, fluid.count, run, frame.layout, frame.numbers, fluid.keys,
               fluid.sorted.places, fluid.sorted.motions, state_->surveys);
  std::vector<double> parts(grid.groups[0] * grid.group_size[0] * survey_size);
  state_->surveys.read(parts);
  Survey all;
  for (const double* part = parts.data(); part < parts.data() + parts.size(); part += survey_size) {
    all.extent.add(Bounds{vector_at(part + survey_low), vector_at(part + survey_high)});
    all.center = all.center + vector_at(part + survey_places) / fluid.count;
    all.mean_velocity = all.mean_velocity + vector_at(part + survey_velocities) / fluid.count;
    all.kinetic_energy += part[survey_squared_speeds];
    all.highest_speed = std::max(all.highest_speed, part[survey_top_squared_speed]);
    all.compression += part[survey_compressions] / fluid.count;
  }
  all.extent = {frame.unscaled(all.extent.lower), frame.unscaled(all.extent.upper)};
  for (int axis = 0; axis < basin.dimensions; ++axis) {
    all.extent.lower[axis] =
        std::max(all.extent.lower[axis] - basin.spacing[axis] / 2, basin.box.lower[axis]);
    all.extent.upper[axis] =
        std::min(all.extent.upper[axis] + basin.spacing[axis] / 2, basin.box.upper[axis]);
  }
  all.center = frame.unscaled(all.center);
  all.mean_velocity = frame.scheme.sound_speed * all.mean_velocity;
  all.mach = std::sqrt(all.kinetic_energy / fluid.count);
  all.kinetic_energy *= frame.pressure * basin.volume() / 2;
  all.highest_speed = frame.scheme.sound_speed * std::sqrt(all.highest_speed);
  return all;
}

std::function<std::vector<Sample>()> Solver::sampler(std::span<const Vec3> points) const {
  const Frame& frame = state_->frame;
  const Basin& basin = *frame.model.basin;
  Placed placed;
  for (const Vec3& point : points) {
    if (!(distance_squared(basin.box, {point, point}) <= dot(basin.spacing, basin.spacing) / 16) ||
        !is_finite(point))
      throw InputError("the point {} lies outside the basin", format_point(point));
    frame.place(point, placed);
  }
  const int count = count_of(points);
  return
      [&frame, &state = *state_, count, places = Reals(frame.device, frame.scheme.precision, placed.places),
       keys = frame.device.upload(placed.keys),
       results = Reals(frame.device, frame.scheme.precision, std::size_t{sample_size} * count)] {
        const Vec3 g = frame.gravity_at(state.time);
        frame.launch("sample_points", Grid::covering(count, 32), count, g.x, g.y, g.z, frame.layout,
                     frame.numbers, places, keys, state.fluid.starts, state.fluid.sorted.places,
                     state.fluid.sorted.motions, state.walls.swarm.starts, state.walls.swarm.sorted.places,
                     results);
        const std::vector<double> raw = results.download();
        std::vector<Sample> samples(count);
        for (int i = 0; i < count; ++i) samples[i] = sample_of(frame, &raw[std::size_t{sample_size} * i]);
        return samples;
      };
}

std::function<std::vector<Load>()> Solver::load_meter() const {
  const Frame& frame = state_->frame;
  const Basin& basin = *frame.model.basin;
  const std::vector<WallSite>& walls = *frame.model.walls;
  const auto is_metered = [&](const WallSite& wall) { return basin.bodies[wall.body].is_metered; };
  const int first = static_cast<int>(std::ranges::find_if(walls, is_metered) - walls.begin());
  // Short runs of particles of one body are summed on the device.
  std::vector<int> ends, owners;
  for (int n = first; n < count_of(walls); ++n)
    if (owners.empty() || owners.back() != walls[n].body || n - first - ends.back() == 128)
      ends.push_back(n - first), owners.push_back(walls[n].body);
  ends.push_back(count_of(walls) - first);
  return [&frame, &basin, &state = *state_, first, owners, runs = frame.device.upload(ends),
          each = Reals(frame.device, frame.scheme.precision, std::size_t{6} * ends.back()),
          sums = Reals(frame.device, frame.scheme.precision, 6 * owners.size())] {
    std::vector<Load> loads(basin.bodies.size());
    if (owners.empty()) return loads;
    const Vec3 g = frame.gravity_at(state.time);
    const Swarm &wall = state.walls.swarm, &fluid = state.fluid;
    frame.launch("find_loads", wall.grid(), wall.count, g.x, g.y, g.z, frame.layout, frame.numbers,
                 state.walls.bodies, fluid.starts, fluid.sorted.places, fluid.sorted.motions, wall.keys,
                 wall.sorted.places, wall.sorted.motions, state.walls.ghosts, wall.sorted.ids, first, each);
    frame.launch("sum_loads", Grid::covering(sums.size()), count_of(owners), runs, each, sums);
    const std::vector<double> parts = sums.download();
    const double torque = frame.pressure * basin.volume();
    for (std::size_t n = 0; n < owners.size(); ++n) {
      Load& load = loads[owners[n]];
      load = {load.force + torque / frame.length * vector_at(&parts[6 * n]),
              load.torque + torque * vector_at(&parts[6 * n + 3])};
    }
    return loads;
  };
}

std::function<std::vector<WaterColumn>()> make_gauge(const Solver& solver, const Basin& basin, Upward up,
                                                     std::span<const Vec3> points) {
  const int rungs = basin.grid.size[up.axis];
  std::vector<Vec3> ladder;
  std::vector<bool> is_solid;
  for (Vec3 point : points)
    for (int rung = 0; rung < rungs; ++rung) {
      Index3 site{};
      site[up.axis] = up.sign > 0 ? rung : rungs - 1 - rung;
      point[up.axis] = basin.position_of(site)[up.axis];
      ladder.push_back(point);
      is_solid.push_back(basin.is_buried(point));
    }
  return [rungs, is_solid, rise = basin.spacing[up.axis], sample = solver.sampler(ladder)] {
    const std::vector<Sample> samples = sample();
    std::vector<WaterColumn> columns(samples.size() / rungs);
    for (std::size_t n = 0; n < columns.size(); ++n) {
      const std::size_t bottom = n * rungs;
      std::size_t ground = bottom;
      while (ground < bottom + rungs && is_solid[ground]) ++ground;
      columns[n].height = rise * static_cast<double>(ground - bottom);
      double wet = 0;  // a solid counts as water where water covers it
      for (std::size_t k = bottom + rungs; k-- > ground;) {
        // Even about the surface, and blind to the particles' disorder beneath it.
        if (!is_solid[k]) wet = std::clamp((samples[k].wetness - 0.1) / 0.8, 0.0, 1.0);
        columns[n].height += rise * wet;
        columns[n].depth += is_solid[k] ? 0 : rise * wet;
      }
    }
    return columns;
  };
}

}  // namespace fieldline::sph
