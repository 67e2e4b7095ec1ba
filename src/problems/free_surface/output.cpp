// The particles and the solids of a free-surface run, as pictures and as files.

#include "base/units/units.hpp"
#include "problems/free_surface/job.hpp"

namespace fieldline {
namespace {

constexpr int most_gathered_particles = 2000000;

/// Those of this rank, without those in openings and wave zones.
sph::Particles particles_in_domain(const sph::Solver& solver) {
  const sph::Basin& basin = *solver.model().basin;
  sph::Particles all = solver.particles(), kept;
  if (basin.domain.diagonal() == basin.box.diagonal()) return all;
  for (std::size_t n = 0; n < all.ids.size(); ++n) {
    if (distance_squared(basin.domain, {all.positions[n], all.positions[n]}) > 0) continue;
    kept.ids.push_back(all.ids[n]);
    kept.positions.push_back(all.positions[n]);
    kept.velocities.push_back(all.velocities[n]);
    kept.pressures.push_back(all.pressures[n]);
  }
  return kept;
}

/// For a picture: about one in `stride`.
sph::Particles gather_on_first(const sph::Solver& solver, int stride) {
  sph::Particles own = particles_in_domain(solver);
  if (solver.ranks().is_alone()) return own;
  const auto gathered = [&]<class Item>(const std::vector<Item>& values) {
    std::vector<Item> chosen, all;
    for (std::size_t n = 0; n < values.size(); ++n)
      if (scattered(own.ids[n]) * stride < 1) chosen.push_back(values[n]);
    for (const std::string& bytes : solver.ranks().gather_on_first(to_bytes(chosen)))
      append_bytes(all, bytes);
    return all;
  };
  return {{}, gathered(own.positions), gathered(own.velocities), gathered(own.pressures)};
}

SurfaceMesh place_solids(const sph::Solver& solver, const std::vector<LoadedBody>& loaded) {
  SurfaceMesh solids;
  const std::vector<Placement> placements = solver.placements();
  for (const LoadedBody& body : loaded) {
    SurfaceMesh surface{body.surface.vertices, body.surface.triangles};
    for (Vec3& vertex : surface.vertices) vertex = placements[body.body].apply(vertex);
    append(solids, surface);
  }
  return solids;
}

}  // namespace

void FreeSurfaceJob::show_particles(Result& result, const sph::Solver& solver) const {
  const sph::Basin& basin = *solver.model().basin;
  const int stride =
      solver.ranks().is_alone() ? 1 : std::max(1, pieces(solver.count(), most_gathered_particles));
  sph::Particles particles = gather_on_first(solver, stride);
  const auto stage =
      std::make_shared<Stage>(Stage{.mesh = {std::move(particles.positions), {}},
                                    .particle_radius = (basin.dimensions == 2 ? 0.8 : 0.7) * basin.spacing.x *
                                                       std::pow(stride, 1.0 / basin.dimensions),
                                    .solids = place_solids(solver, setup_.loaded),
                                    .frame = basin.domain});
  if (basin.dimensions == 2) stage->normal_axis = 2;
  if (const auto upward = find_upward(basin, solver.model().gravity(0))) {
    stage->up = {};
    stage->up[upward->axis] = upward->sign;
  }
  std::vector<double> speeds(particles.velocities.size());
  std::ranges::transform(particles.velocities, speeds.begin(), [](Vec3 velocity) { return norm(velocity); });
  const std::string caption = "at " + format_quantity(solver.time(), "s");
  result.scenes.push_back({"speed_m_per_s", caption, stage, std::move(speeds)});
  result.scenes.push_back({"pressure_pa", caption, stage, std::move(particles.pressures)});
}

void FreeSurfaceJob::write_particles(Result& result, const sph::Solver& solver, std::optional<double> time,
                                     bool is_first) const {
  sph::Particles particles = sorted_by_id(particles_in_domain(solver));
  std::vector<FieldArray> arrays{{"velocity_m_per_s", components_of(particles.velocities, 3), 3},
                                 {"pressure_pa", std::move(particles.pressures)},
                                 {"id", {particles.ids.begin(), particles.ids.end()}}};
  result.add_field({"particles",
                    time,
                    {std::move(particles.positions), {}, chosen_arrays(std::move(arrays), fields_)},
                    true});
  const SurfaceMesh solids = place_solids(solver, setup_.loaded);
  const bool moves = std::ranges::any_of(
      setup_.loaded, [&](const LoadedBody& body) { return model_.basin->bodies[body.body].moves(); });
  if (!solids.triangles.empty() && (moves || is_first))
    result.add_field({"obstacles", moves ? time : std::nullopt, {solids.vertices, solids.triangles}});
}

}  // namespace fieldline
