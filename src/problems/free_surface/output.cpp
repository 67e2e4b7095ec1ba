#include "problems/free_surface/output.hpp"

#include "base/units/units.hpp"
#include "problems/common/figures.hpp"
#include "run/stepper.hpp"

namespace fieldline {
namespace {

constexpr int most_gathered_particles = 2000000;

/// For a picture: about one in `stride`.
sph::Particles gather_on_first(const sph::Solver& solver, int stride) {
  sph::Particles own = solver.particles(), all;
  if (solver.ranks().is_alone()) return own;
  std::vector<double> numbers;
  for (std::size_t n = 0; n < own.ids.size(); ++n)
    if (std::fmod(own.ids[n] * std::numbers::phi, 1) * stride < 1) {
      const Vec3 at = own.positions[n], velocity = own.velocities[n];
      numbers.insert(numbers.end(), {at.x, at.y, at.z, velocity.x, velocity.y, velocity.z, own.pressures[n]});
    }
  for (const std::string& bytes : solver.ranks().gather_on_first(to_bytes(std::exchange(numbers, {}))))
    append_bytes(numbers, bytes);
  for (const double* next = numbers.data(); next < numbers.data() + numbers.size(); next += 7) {
    all.positions.push_back({next[0], next[1], next[2]});
    all.velocities.push_back({next[3], next[4], next[5]});
    all.pressures.push_back(next[6]);
  }
  return all;
}

SurfaceMesh place_solids(const sph::Solver& solver, const std::vector<LoadedBody>& loaded) {
  SurfaceMesh solids;
  for (const LoadedBody& body : loaded) {
    SurfaceMesh surface{body.surface.vertices, body.surface.triangles};
    if (const auto& motion = solver.model().basin->bodies[body.body].motion) {
      const Placement placement = motion(solver.time());
      for (Vec3& vertex : surface.vertices) vertex = placement.apply(vertex);
    }
    append(solids, surface);
  }
  return solids;
}

}  // namespace

void show_particles(Result& result, const sph::Solver& solver, const std::vector<LoadedBody>& loaded) {
  const sph::Basin& basin = *solver.model().basin;
  const int stride =
      solver.ranks().is_alone() ? 1 : std::max(1, pieces(solver.count(), most_gathered_particles));
  sph::Particles particles = gather_on_first(solver, stride);
  const auto stage =
      std::make_shared<Stage>(Stage{.mesh = {std::move(particles.positions), {}},
                                    .particle_radius = (basin.dimensions == 2 ? 0.8 : 0.7) * basin.spacing.x *
                                                       std::pow(stride, 1.0 / basin.dimensions),
                                    .solids = place_solids(solver, loaded),
                                    .frame = basin.box});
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

void write_particles(Result& result, const sph::Solver& solver, const std::vector<LoadedBody>& loaded,
                     const std::vector<std::string>& fields, std::optional<double> time, bool is_first) {
  sph::Particles particles = sorted_by_id(solver.particles());
  std::vector<FieldArray> arrays{{"velocity_m_per_s", components_of(particles.velocities, 3), 3},
                                 {"pressure_pa", std::move(particles.pressures)},
                                 {"id", {particles.ids.begin(), particles.ids.end()}}};
  result.add_field({"particles",
                    time,
                    {std::move(particles.positions), {}, chosen_arrays(std::move(arrays), fields)},
                    true});
  const SurfaceMesh solids = place_solids(solver, loaded);
  const bool moves = !solver.model().basin->movers.empty();
  if (!solids.triangles.empty() && (moves || is_first))
    result.add_field({"obstacles", moves ? time : std::nullopt, {solids.vertices, solids.triangles}});
}

}  // namespace fieldline
