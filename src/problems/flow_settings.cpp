#include "problems/flow_settings.hpp"

#include "problems/lattice_keys.hpp"
#include "problems/probe_output.hpp"

namespace fieldline {
namespace {

const NumberKey end_key{
    {.name = "end", .unit = "s", .range = positive, .choices = {"steady"}, .help = "When to stop."}};
const IntegerKey steps_key{{.name = "steps", .range = {1}, .help = "In place of `end`."}};
const NumberKey step_key{
    {.name = "step", .unit = "s", .range = positive, .help = "By default it follows from `lattice.mach`."}};
const NumberKey ramp_key{
    {.name = "ramp",
     .unit = "s",
     .range = {0},
     .help = "Over which inflows and walls reach their speed. By default a sudden inflow takes eight "
             "passages of the lattice's sound, and at most a quarter of the run."}};
const NumberKey tolerance_key{
    {.name = "tolerance",
     .fallback = "1e-4",
     .range = {1e-12, 0.1},
     .help = "Relative distance of the velocity from its steady state at which to stop."}};
const TableKey time_key{
    {.name = "time",
     .members = {&end_key, &steps_key, &step_key, &average_key, &ramp_key, &tolerance_key},
     .help = "The span of the run."}};

const TextKey collision_key{
    {.name = "collision",
     .choices = choices_of(lbm::collision_names),
     .help = "By default TRT, or MRT where the cells are coarse for the Reynolds number."}};
const NumberKey magic_key{{.name = "magic",
                           .range = {0, 10, true},
                           .help = "Of TRT. By default 3/16, or less at a low viscosity."}};
const NumberKey smagorinsky_key{
    {.name = "smagorinsky",
     .range = {0, 1},
     .help = "Constant of the eddy viscosity. By default there is one only where the solver "
             "chooses the collision and the flow is not resolved."}};
const TextKey forcing_key{{.name = "forcing",
                           .fallback = "\"guo\"",
                           .choices = choices_of(lbm::forcing_names),
                           .help = "Of body forces."}};
const NumberKey mach_key{
    {.name = "mach",
     .range = {1e-4, 0.5},
     .help = "The highest expected speed over the lattice's speed of sound, at most. By default 0.1, "
             "or 0.15 for a steady flow."}};
const TextKey storage_key{
    {.name = "storage",
     .fallback = "\"full\"",
     .choices = {"full", "half"},
     .help = "\"half\" keeps the populations of single precision in 16 bits: half the memory, up to "
             "twice the speed, and three digits."}};
const TableKey lattice_key{
    {.name = "lattice",
     .members = {&LatticeKeys::velocities, &collision_key, &magic_key, &smagorinsky_key, &forcing_key,
                 &mach_key, &storage_key, &LatticeKeys::streaming, &LatticeKeys::addressing},
     .help = "The method. Its defaults suit the case."}};

const LabelsKey fields_key{{.name = "fields",
                            .fallback = R"(["velocity", "pressure"])",
                            .choices = {"velocity", "pressure", "alpha", "entropy"},
                            .help = "Arrays for VTK. Alpha is the step length of the entropic collision."}};
const NumberKey interval_key{{.name = "interval",
                              .unit = "s",
                              .range = positive,
                              .help = "Between fields. By default only the last is written."}};
const TableKey output_key{{.name = "output", .members = {&fields_key, &interval_key}, .help = "Files."}};

constexpr double most_outputs = 1e5;

}  // namespace

KeyList FlowSettings::keys() { return {&time_key, &lattice_key, &output_key}; }

FlowSettings::FlowSettings(const Section& root, const Device& device)
    : velocities(read_velocities(root[lattice_key])), fields(root[output_key][fields_key]) {
  const Section time = root[time_key], lattice = root[lattice_key];
  if (time.one_of({&end_key, &steps_key}) == &steps_key)
    options.steps = time[steps_key];
  else if (!time.choice(end_key))
    options.end = time[end_key];
  options.time_step = time.optional(step_key);
  options.ramp = time.optional(ramp_key);
  average_from = time.optional(average_key);
  if (options.is_steady()) tolerance = time[tolerance_key];
  if (options.is_steady() && average_from)
    time.fail(&average_key, "a steady flow has no average; give the end in seconds, or remove this key");

  if (!options.time_step) options.mach = lattice.optional(mach_key);
  if (lattice.has(collision_key)) options.collision = read_choice<lbm::Collision>(lattice, collision_key);
  if (options.collision.value_or(lbm::Collision::trt) == lbm::Collision::trt)
    options.magic = lattice.optional(magic_key);
  if (options.magic) options.collision = lbm::Collision::trt;
  options.smagorinsky = lattice.optional(smagorinsky_key);
  options.forcing = read_choice<lbm::Forcing>(lattice, forcing_key);
  options.scheme = read_scheme(root, lattice, device);
  if (lattice[storage_key] == "half") {
    if (options.scheme.storage == lbm::Storage::float64)
      lattice.fail(&storage_key, "16-bit storage needs precision = \"single\"; change one of the two");
    options.scheme.storage = lbm::Storage::float16;
  }
  options.interval = root[output_key].optional(interval_key);
}

lbm::FlowPlan FlowSettings::plan(const Section& root, const lbm::FlowModel& model) const {
  const lbm::FlowPlan plan = lbm::plan_flow(model, options);
  const Section time = root[time_key];
  if (plan.mach >= lbm::impossible_mach)
    time.fail(
        &step_key,
        "the flow of {:.3g} m/s would run at a Mach number of {:.3g} on the lattice; remove this key, or "
        "give at most {:.3g} s",
        plan.speed, plan.mach, plan.time_step * lbm::most_mach / plan.mach);
  const double end = plan.steps * plan.time_step;
  if (average_from && *average_from >= end * (1 - 1e-9))
    time.fail(&average_key, "the run ends at {:.6g} s, before the average begins; lower it", end);
  if (options.interval && !fields.empty() && end / std::max(*options.interval, plan.time_step) > most_outputs)
    root[output_key].fail(&interval_key, "this gives {:.3g} files, past the limit of {:g}; raise it",
                          end / *options.interval, most_outputs);
  return plan;
}

}  // namespace fieldline
