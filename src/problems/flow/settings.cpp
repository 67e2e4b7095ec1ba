#include "problems/flow/settings.hpp"

#include "problems/common/lattice_keys.hpp"

namespace fieldline {
namespace {

const ModelKeys collisions(lbm::collision_table(), "collision");
const TextKey collision_key{
    {.name = "collision",
     .choices = collisions.names,
     .help = "By default TRT, or MRT where the cells are coarse for the Reynolds number."}};
const NumberKey smagorinsky_key{
    {.name = "smagorinsky",
     .range = {0, 1},
     .help = "Constant of the eddy viscosity. By default there is one only where the solver "
             "chooses the collision and the flow is not resolved."}};
const TextKey forcing_key{{.name = "forcing",
                           .fallback = "\"guo\"",
                           .choices = choices_of(lbm::forcing_names),
                           .help = "Of body forces."}};
const TextKey storage_key{
    {.name = "storage",
     .fallback = "\"full\"",
     .choices = {"full", "half"},
     .help = "\"half\" keeps the populations of single precision in 16 bits: half the memory, up to "
             "twice the speed, and three digits."}};
const TableKey lattice_key{
    {.name = "lattice",
     .members = KeyList{&LatticeKeys::velocities, &collision_key, &FlowRun::magic_key} + collisions.keys() +
                KeyList{&smagorinsky_key, &forcing_key, &FlowRun::mach_key, &storage_key,
                        &LatticeKeys::streaming, &LatticeKeys::addressing},
     .help = "The method. Its defaults suit the case."}};

const LabelsKey fields_key{{.name = "fields",
                            .fallback = R"(["velocity", "pressure"])",
                            .choices = {"velocity", "pressure", "alpha", "entropy"},
                            .help = "Arrays for VTK. Alpha is the step length of the entropic collision."}};
const TableKey output_key{
    {.name = "output", .members = {&fields_key, &TimeSpan::interval_key}, .help = "Files."}};

}  // namespace

KeyList FlowSettings::keys() { return {&FlowRun::time_key, &lattice_key, &output_key}; }

FlowSettings::FlowSettings(const Section& root, const Device& device)
    : FlowRun(root, root[lattice_key], root[output_key], device) {
  const Section lattice = root[lattice_key];
  fields = root[output_key][fields_key];
  read_collision(lattice, collision_key);
  if (options.collision) options.constants = collisions.read(lattice, lbm::row_of(*options.collision));
  options.smagorinsky = lattice.optional(smagorinsky_key);
  options.forcing = read_choice<lbm::Forcing>(lattice, forcing_key);
  if (lattice[storage_key] == "half") {
    if (options.scheme.storage == lbm::Storage::float64)
      lattice.fail(&storage_key, "16-bit storage needs precision = \"single\"; change one of the two");
    options.scheme.storage = lbm::Storage::float16;
  }
}

lbm::FlowPlan FlowSettings::plan(const lbm::FlowModel& model) const {
  lbm::FlowPlan plan = lbm::plan_flow(model, options);
  require_fit(plan);
  return plan;
}

}  // namespace fieldline
