#include "problems/common/memory.hpp"
#include "problems/free_surface/diagnostics.hpp"
#include "problems/free_surface/job.hpp"
#include "problems/problems.hpp"
#include "study/accuracy.hpp"

namespace fieldline {
namespace {

const VectorKey gravity_key{{.name = "gravity",
                             .unit = "m/s^2",
                             .help = "In t. In a shaken tank it is gravity less the tank's acceleration."}};

const NumberKey density_key{{.name = "density", .unit = "kg/m^3", .range = {1e-6, 1e9}, .help = "At rest."}};
const NumberKey kinematic_key{
    {.name = "kinematic_viscosity", .unit = "m^2/s", .range = {0}, .help = "Laminar."}};
const NumberKey dynamic_key{
    {.name = "dynamic_viscosity", .unit = "Pa s", .range = {0}, .help = "In its place."}};
const TableKey fluid_key{{.name = "fluid",
                          .members = {&density_key, &kinematic_key, &dynamic_key, &SurfaceDomain::region_key},
                          .help = "A liquid. The air has no mass and no pressure."}};

const VectorKey velocity_key{{.name = "velocity", .unit = "m/s", .help = "In x, y and z. By default none."}};
const ValueKey pressure_key{
    {.name = "pressure", .unit = "Pa", .help = "In x, y and z. By default hydrostatic."}};
const TableKey initial_key{
    {.name = "initial", .members = {&velocity_key, &pressure_key}, .help = "The start."}};

const LabelsKey fields_key{{.name = "fields",
                            .fallback = R"(["velocity", "pressure"])",
                            .choices = {"velocity", "pressure", "id"},
                            .help = "Arrays of the particles, for VTK. With none there is no file."}};
const TableKey output_key{
    {.name = "output", .members = {&fields_key, &TimeSpan::interval_key}, .help = "Files."}};

}  // namespace

FreeSurfaceJob::FreeSurfaceJob(const Section& root, Device device, Warnings& warnings)
    : device_(std::move(device)),
      region_(root, SurfaceDomain::spacing_needs(root, root[fluid_key]), warnings, false),
      setup_(root, root[fluid_key], region_,
             {2 * SurfaceScheme::read_ratio(root), root[fluid_key][density_key],
              read_vector(root, gravity_key, "t")({}), SurfaceScheme::read_end(root)},
             warnings),
      model_(read_model(root)),
      choices_(root, root[output_key], gravity_key, model_, device_, warnings),
      mean_gravity_(mean_gravity(model_, choices_.duration)),
      instruments_(root, region_, *model_.basin, mean_gravity_, warnings),
      fields_(root[output_key][fields_key]),
      is_driven_in_time_(
          std::ranges::any_of(model_.basin->bodies,
                              [](const sph::Body& body) { return body.motion != nullptr; }) ||
          std::ranges::any_of(model_.openings,
                              [](const sph::Opening& opening) { return opening.speed != nullptr; }) ||
          std::ranges::any_of(root.values(gravity_key, "t"),
                              [](const Value& part) { return part.depends_on_any("t"); })) {
  setup_.require_clearance(root, model_);
  setup_.diagnose_walls(model_, mean_gravity_, warnings);
  choices_.diagnose_motions(setup_.loaded, warnings);
  choices_.span.require_fit(choices_.duration, choices_.first_step());
  if (!fields_.empty()) choices_.span.require_few_snapshots(choices_.duration, 0);
  const sph::Basin& basin = *model_.basin;
  const double fluid = static_cast<double>(count_ = basin.count(sph::Basin::fluid)),
               walls = static_cast<double>(model_.walls->size());
  footprint_ = estimate_footprint(device_.info(), basin, fluid, walls, choices_.scheme.precision);
  require_memory_for(
      "the particles", device_, footprint_,
      std::max((fields_.empty() ? 160 : 250) * std::max(fluid / device_.ranks().size(), walls), 8 * fluid),
      region_.advice());
}

Plan FreeSurfaceJob::plan() const {
  return {count_,
          count_ * (2 * region_.dimensions + 1),
          footprint_.bytes,
          {{"wall_particles", model_.walls->size()},
           {"steps", std::llround(choices_.duration / choices_.first_step())},
           {"method", choices_.method()}}};
}

void FreeSurfaceJob::serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& warnings) {
  sph::Scheme& scheme = choices_.scheme;
  const double sound = scheme.sound_speed;
  sph::Upward up = instruments_.up;
  Members plan = archive.members("plan");
  plan("sound_speed", scheme.sound_speed)("noise_viscosity", scheme.artificial_viscosity);
  plan("up_axis", up.axis)("up_sign", up.sign);
  if (!archive.is_reading) return;
  diagnose_kept_choice(warnings, "speed of sound", scheme.sound_speed, sound,
                       sound > 1.5 * scheme.sound_speed);
  if (!checkpoints.has_new_end()) return;
  double time = 0;
  archive.members("particles")("time", time);
  if (choices_.span.steps ? *choices_.span.steps <= checkpoints.resumed_from_step : model_.horizon <= time)
    refuse_early_end(checkpoints, time);
  if (up.axis != instruments_.up.axis || up.sign != instruments_.up.sign)
    checkpoints.refuse("the mean gravity up to the new end turns the gauges");
}

std::optional<Resolution> FreeSurfaceJob::resolution() const {
  if (choices_.span.steps) return std::nullopt;
  Resolution own =
      region_.resolution(1, {{"height_m"}, {"wave_height_m"}, {"force_n"}, {"pressure_pa"}, {"center_m"}});
  own.quick_work = 2e7;
  return own;
}

/// Every level has the same speed of sound and the same neighbours of a particle.
void FreeSurfaceJob::add_own_errors(Result& result) const {
  add_relative_error(result, result.method["peak_compression"].get<double>() / 2);
  const Json doubts = result.method.value(TankDiagnostics::snap_doubt, Json::object());
  for (const auto& doubt : doubts.items())
    add_relative_error(result, doubt.value(), [&](const ResultPath& path) {
      return path == ResultPath{"max", "obstacles", doubt.key(), "tension_n"};
    });
}

void FreeSurfaceJob::describe(Result& result) const {
  result.precision = choices_.scheme.precision;
  result.method = choices_.method();
}

sph::Model FreeSurfaceJob::read_model(const Section& root) {
  const Section fluid = root[fluid_key], initial = root[initial_key];
  sph::Model model(std::move(setup_.basin), [vector = read_vector(root, gravity_key, "t")](double at) {
    return vector({{}, at});
  });
  setup_.passages.give_to(model);
  model.density = fluid[density_key];
  const bool is_dynamic = fluid.one_of({&kinematic_key, &dynamic_key}) == &dynamic_key;
  model.viscosity = is_dynamic ? fluid[dynamic_key] / model.density : fluid[kinematic_key];
  if (initial.has(velocity_key))
    model.initial_velocity = [vector = read_vector(initial, velocity_key, "xyz")](Vec3 at) {
      return vector({at});
    };
  if (initial.has(pressure_key))
    model.initial_pressure = [value = initial.value(pressure_key, "xyz")](Vec3 at) {
      return value.real({at});
    };
  return model;
}

Problem free_surface_problem() {
  return {"free-surface", "Liquid with a free surface: wave heights, impact pressures and forces.",
          KeyList{&Accuracy::key, &SurfaceScheme::precision_key, &gravity_key, &FlowRegion::domain_key,
                  &SurfaceInput::mesh_key, &fluid_key, &initial_key} +
              SurfaceDomain::keys() +
              KeyList{&PointSet::probe_key, &PointSet::gauge_key, &SurfaceScheme::time_key,
                      &SurfaceScheme::particles_key, &output_key},
          prepare<FreeSurfaceJob>};
}

}  // namespace fieldline
