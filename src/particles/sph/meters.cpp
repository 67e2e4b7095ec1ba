// Surveys, samples, loads and gauges.

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"
#include "particles/domain/panels.hpp"
#include "particles/sph/solver_state.hpp"

namespace fieldline::sph {
namespace {

Sample sample_of(const Context& context, const double* raw) {
  // Deep in a wall, the little that is not wall would make a trace of fluid count as all.
  const double wetness = raw[sample_fluid] / std::max(1 - raw[sample_wall], 0.05);
  // The pressure fades out as the wetness falls from 0.25 to 0.05. Near the surface nothing pulls on the air.
  const double fade = std::clamp(5 * wetness - 0.25, 0.0, 1.0);
  if (fade == 0) return {wetness};
  const double mean = raw[sample_excess] / raw[sample_fluid];
  return {wetness, fade * context.pressure * (wetness < 0.75 ? std::max(mean, 0.0) : mean),
          context.scheme.sound_speed / raw[sample_fluid] * vector_at(raw + sample_velocity)};
}

std::vector<double> panel_table(const Context& context, std::span<const Panel> panels) {
  const Basin& basin = *context.model.basin;
  const auto anchors =
      transformed(basin.bodies, [&](const Body& body) { return body.start().apply(basin.anchor_of(body)); });
  std::vector<double> table;
  const auto add = [&](Vec3 part, double w) { table.insert(table.end(), {part.x, part.y, part.z, w}); };
  for (const Panel& panel : panels) {
    add((panel.center - anchors[panel.body]) / context.length, panel.body);
    add(context.length / basin.volume() * panel.area, basin.bodies[panel.body].moves() ? 1 : 0);
    add((panel.sensor - panel.center) / context.length, 0);
    add(panel.normal, 0);
  }
  return table;
}

}  // namespace

Survey Solver::survey() const {
  const Context& context = state_->context;
  const ParticleSet& fluid = state_->fluid;
  const Basin& basin = *context.model.basin;
  const Vec3 unknown{NAN, NAN, NAN};

  state_->take_stock();
  const int run = std::max(8, pieces(fluid.count, state_->survey_items));
  const Grid grid = Grid::covering(pieces(fluid.count, run), survey_group);
  context.kernels.launch("survey_fluid", grid, context.cells, state_->shifted_fluid(), context.domain, run,
                         state_->surveys);
  const int items = static_cast<int>(grid.groups[0]) * survey_group;
  std::vector<double> parts(grid.groups[0] * survey_size);
  context.kernels.launch("fold_surveys", Grid::covering(parts.size()), items, survey_group, state_->surveys,
                         state_->folded_surveys);
  state_->folded_surveys.read(parts);
  const auto add = [](Survey& all, const Survey& part) {
    all.extent.add(part.extent);
    all.center = all.center + part.center;
    all.mean_velocity = all.mean_velocity + part.mean_velocity;
    all.kinetic_energy += part.kinetic_energy;
    all.highest_speed = std::max(all.highest_speed, part.highest_speed);
    all.compression += part.compression;
    all.volume += part.volume;
  };
  Survey own, all;
  for (const double* part = parts.data(); part < parts.data() + parts.size(); part += survey_size)
    add(own, {{vector_at(part + survey_low), vector_at(part + survey_high)},
              vector_at(part + survey_places),
              vector_at(part + survey_velocities),
              part[survey_squared_speeds],
              part[survey_top_squared_speed],
              0,
              part[survey_compressions],
              part[survey_volume]});
  for (const Survey& part : ranks().gather_all(std::vector{own})) add(all, part);
  if (all.volume == 0) return {{unknown, unknown}, unknown, unknown};
  all.extent = {context.unscaled(all.extent.lower), context.unscaled(all.extent.upper)};
  for (int axis = 0; axis < basin.dimensions; ++axis) {
    all.extent.lower[axis] =
        std::max(all.extent.lower[axis] - basin.spacing[axis] / 2, basin.domain.lower[axis]);
    all.extent.upper[axis] =
        std::min(all.extent.upper[axis] + basin.spacing[axis] / 2, basin.domain.upper[axis]);
  }
  all.center = context.unscaled(all.center / all.volume);
  all.mean_velocity = context.scheme.sound_speed / all.volume * all.mean_velocity;
  all.mach = std::sqrt(all.kinetic_energy / all.volume);
  all.compression /= all.volume;
  all.volume *= basin.volume();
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
        Host::Flow flow = state.flow();
        flow.fluid = state.shifted_fluid();
        context.kernels.launch("sample_points", Grid::covering(count, 32), flow, count, device_places,
                               device_keys, results);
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
  // The fixed walls that are metered follow the others.
  std::vector<int> metered;
  int first = 0;
  for (const WallSite& wall : *context.model.walls)
    if (!basin.bodies[wall.body].is_metered)
      ++first;
    else if (!basin.bodies[wall.body].moves())
      metered.push_back(wall.body);
  const std::vector<Panel> panels = find_panels(context.model);
  return [&context, &basin, &state = *state_, first, count = count_of(panels),
          table = context.upload(panel_table(context, panels)),
          on_panels = LoadSums(context, transformed(panels, [](const Panel& panel) { return panel.body; })),
          on_fixed = LoadSums(context, metered), slabs = 0]() mutable {
    const Host::Flow flow = state.flow();
    if (std::exchange(slabs, state.walls.slabs_taken) != state.walls.slabs_taken)
      on_fixed.items.write(std::vector<double>(on_fixed.items.size()));
    context.kernels.launch("load_panels", Grid::covering(count), flow, state.stresses(), context.box, count,
                           table, on_panels.items);
    if (on_fixed.items.size() > 0)
      context.kernels.launch("load_walls", state.walls.fixed.grid(), flow, state.stresses(),
                             flow.fixed.particles, first, on_fixed.items);
    const std::vector<Drive> pressure = on_panels.totals(), fixed = on_fixed.totals(),
                             moving = state.movers.is_driven()
                                          ? state.movers.drives
                                          : state.walls.load_moving(flow, state.stresses());
    const std::vector<Placement> placements = state.movers.placements();
    return transformed(indices(count_of(basin.bodies)), [&](int n) {
      const Load load = pressure[n].load + fixed[n].load + moving[n].load;
      const Vec3 arm =
          placements[n].apply(basin.anchor_of(basin.bodies[n])) - placements[n].apply(basin.bodies[n].center);
      return Load{load.force, load.torque + cross(arm, load.force)};
    });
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
      std::transform(ladder.begin(), ladder.end(), solids.begin(), basin.burial_at(solver.placements()));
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
