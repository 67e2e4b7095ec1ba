#include "problems/two_phase/setup.hpp"

#include "case/image_keys.hpp"
#include "problems/common/choices.hpp"
#include "problems/common/fluid_keys.hpp"

namespace fieldline {
namespace {

using lbm::PhaseModel;

const TextKey model_key{{.name = "model",
                         .choices = choices_of(lbm::phase_model_names),
                         .help = "Two fluids by a free energy or as two components of Shan and Chen, one "
                                 "fluid as a liquid and its vapour, or two fluids of any densities. By "
                                 "default the last, or the first where they start as a mixture."}};
const TableKey default_angle_key{{.name = "contact_angle",
                                  .unit = "degree",
                                  .help = "Within the phase that it names, as { oil = 60 }, on each wall and "
                                          "voxel that has none of its own. By default 90."}};

const TextKey name_key{{.name = "name", .help = "Name in the results, in contact angles and at inlets."}};
const PointKey force_key{
    {.name = "body_force",
     .unit = "N/m^3",
     .fallback = "[0, 0, 0]",
     .help = "Beside its weight. Along a periodic axis it stands for a fall of pressure per metre."}};
const TablesKey region_key{{.name = "region",
                            .members = Geometry::keys(),
                            .help = "Geometries that the second phase fills at the start."}};

const TableKey image_region_key{
    {.name = "image",
     .members = voxel_choice_keys(),
     .help = "Voxels that the second phase fills at the start, in a domain that is an `[image]`."}};

const NumberKey mixture_key{
    {.name = "mixture",
     .range = {0, 1},
     .help = "Share of the second phase in a mixture that fills what its regions do not."}};
const NumberKey noise_key{{.name = "noise",
                           .fallback = "0.02",
                           .range = {0, 0.5},
                           .help = "The most by which that fraction differs in a cell."}};
const IntegerKey seed_key{{.name = "seed", .fallback = "1", .range = {0}, .help = "Of the noise."}};

const TableKey angle_key{
    {.name = "contact_angle", .unit = "degree", .help = "Within the phase that it names, as { oil = 60 }."}};
const TableKey advancing_key{
    {.name = "advancing_angle",
     .unit = "degree",
     .help = "With `receding_angle`, in place of `contact_angle`: where the phase that it names advances."}};
const TableKey receding_key{{.name = "receding_angle",
                             .unit = "degree",
                             .help = "Where it recedes. Between the two, a contact line stays where it is."}};
const TextKey entering_key{{.name = "phase",
                            .help = "What enters through an opening. By default the first phase with a "
                                    "velocity, and what is at it with a pressure."}};

struct Tables {
  TableKey initial{{.name = "initial",
                    .members = {&FluidKeys::velocity, &mixture_key, &noise_key, &seed_key},
                    .help = "The start."}};
  TablesKey boundary =
      with(0, BoundaryEntry::members() + KeyList{&angle_key, &advancing_key, &receding_key, &entering_key});
  TablesKey obstacle =
      with(1, FlowSetup::obstacle_members() + KeyList{&angle_key, &advancing_key, &receding_key});

  /// That of a flow, with other members.
  static KeySpec with(int index, KeyList members) {
    KeySpec key = *FlowSetup::keys()[index];
    key.members = std::move(members);
    return key;
  }
};

/// Made when first needed, as they copy keys of another file.
const Tables& tables() {
  static const Tables instance;
  return instance;
}

/// From -1 to 1, by SplitMix64. It is the same on every device and with any number of threads.
double noise_at(std::uint64_t seed, std::uint64_t cell) {
  std::uint64_t bits = ((seed << 32) + cell + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return std::ldexp(static_cast<double>(bits ^ bits >> 31), -63) - 1;
}

}  // namespace

const NumberKey PhaseSetup::tension_key{
    {.name = "surface_tension",
     .unit = "N/m",
     .range = positive,
     .help = "Shan and Chen's models need none; there it sets the time step."}};
const NumberKey PhaseSetup::interaction_key{
    {.name = "interaction",
     .range = {-20, 20},
     .help =
         "G of Shan and Chen: by default 3.2 between two components, and -5 in a liquid and its vapour."}};
const NumberKey PhaseSetup::reference_density_key{
    {.name = "reference_density",
     .unit = "kg/m^3",
     .fallback = "1",
     .range = positive,
     .help = "Of a liquid and its vapour, whose psi is 1 - exp(-density / this)."}};
const TablesKey PhaseSetup::phase_key{
    {.name = "phase",
     .members = {&name_key, &FluidKeys::density, &FluidKeys::kinematic, &FluidKeys::dynamic, &force_key,
                 &region_key, &image_region_key},
     .help = "Two of them. The first fills the domain."}};

KeyList PhaseSetup::keys() {
  return {&model_key,         &tension_key,      &interaction_key,   &reference_density_key,
          &default_angle_key, &advancing_key,    &receding_key,      &FluidKeys::gravity,
          &phase_key,         &tables().initial, &tables().boundary, &tables().obstacle};
}

SpacingNeeds PhaseSetup::spacing_needs(const Section& root) {
  SpacingNeeds needs{FlowSetup::obstacles_in(root), 32, 2e6};
  for (const Section& phase : root[phase_key])
    std::ranges::copy(phase[region_key], std::back_inserter(needs.bodies));
  return needs;
}

PhaseSetup::PhaseSetup(const Section& root) : root_(root) {
  const std::vector<Section> entries = root[phase_key];
  if (entries.size() != 2)
    root.fail(&phase_key, "the case has {}, but needs two [[phase]] entries",
              counted(count_of(entries), "phase"));
  names = read_names(entries, name_key);
  for (int n = 0; n < 2; ++n) {
    const double density = entries[n][FluidKeys::density];
    model.phases[n] = {density, density * read_kinematic_viscosity(entries[n]),
                       read_force(entries[n], force_key), entries[n].has(FluidKeys::kinematic)};
  }
  for (const KeySpec* key : KeyList{&region_key, &image_region_key})
    if (entries[0].has(*key))
      entries[0].fail(key, "the first phase fills the domain; give the {} to the second, or swap the two",
                      key->name);
  const Section initial = root[tables().initial];
  model.model = has_given_model()          ? read_choice<PhaseModel>(root_, model_key)
                : initial.has(mixture_key) ? PhaseModel::free_energy
                                           : PhaseModel::phase_field;
  if (model.model == PhaseModel::phase_field && initial.has(mixture_key))
    initial.fail(&mixture_key,
                 "the fluids of a phase field do not mix; remove `model`, or give the second phase a region");
  if (!lbm::has_interaction(model.model) || root_.has(tension_key))
    model.surface_tension = root_[tension_key];
  if (lbm::has_interaction(model.model)) model.interaction = root_.optional(interaction_key);
  if (model.model == PhaseModel::liquid_vapour) model.reference_density = root_[reference_density_key];
}

bool PhaseSetup::has_given_model() const { return root_.has(model_key); }

void PhaseSetup::complete(const FlowRegion& region, const FlowSetup& flow, Warnings& warnings) {
  model.flow = flow.model;
  model.flow.gravity = read_force(root_, FluidKeys::gravity);
  read_patches(flow);
  read_start(region, warnings);
}

int PhaseSetup::phase_named(const Section& entry, const KeySpec& key, const std::string& name) const {
  if (!has_name(names, name))
    entry.fail(&key, "no phase is called '{}'; they are '{}' and '{}'", name, names[0], names[1]);
  return is_same_name(name, names[0]) ? 0 : 1;
}

std::optional<PhaseSetup::Angle> PhaseSetup::read_angle(const Section& entry, const TableKey& key) const {
  if (!entry.has(key)) return std::nullopt;
  const std::optional<std::vector<std::string>> given = entry.names_in(key);
  if (!given || given->size() != 1)
    entry.fail(&key, "give one angle in degrees, and the phase that it lies in, as {} = {{ {} = 60 }}",
               key.name, names[1]);
  const std::string& name = given->front();
  const int phase = phase_named(entry, key, name);
  if (name.find('.') != std::string::npos)
    entry.fail(&key, "the name of the phase may not have a dot here; rename it");
  const double radians =
      pi / 180 * entry[key][NumberKey{{.name = name, .unit = key.unit, .range = {0, 180}, .help = ""}}];
  return Angle{phase, radians};
}

void PhaseSetup::read_wetting(const Section& entry, const TableKey& key, lbm::PhasePatch& patch) const {
  const auto within_second = [](const Angle& angle) {
    return angle.phase == 1 ? angle.radians : pi - angle.radians;
  };
  const std::optional<Angle> one = read_angle(entry, key), advancing = read_angle(entry, advancing_key),
                             receding = read_angle(entry, receding_key);
  if (one) patch.advancing_angle = patch.receding_angle = within_second(*one);
  if (!advancing && !receding) return;
  const TableKey* const given = advancing ? &advancing_key : &receding_key;
  if (one || !advancing || !receding || advancing->phase != receding->phase)
    entry.fail(given, "give advancing_angle and receding_angle for the same phase, and no contact_angle");
  if (advancing->radians < receding->radians)
    entry.fail(given, "a phase advances at a larger angle than it recedes; exchange the two");
  if (model.model != PhaseModel::phase_field)
    entry.fail(given,
               "only the phase field holds contact lines between two angles; remove `model`, or give a "
               "contact_angle");
  patch.advancing_angle = std::max(within_second(*advancing), within_second(*receding));
  patch.receding_angle = std::min(within_second(*advancing), within_second(*receding));
}

void PhaseSetup::read_patches(const FlowSetup& flow) {
  const std::vector<lbm::Condition>& conditions = model.flow.domain->patches;
  lbm::PhasePatch usual;
  read_wetting(root_, default_angle_key, usual);
  model.patches = transformed(conditions, [&](lbm::Condition condition) {
    return condition == lbm::Condition::wall ? usual : lbm::PhasePatch();
  });
  const std::vector<Section> boundaries = root_[tables().boundary], obstacles = root_[tables().obstacle];
  for (std::size_t n = 0; n < boundaries.size(); ++n) {
    const Section& entry = boundaries[n];
    const lbm::Condition condition = conditions[flow.boundaries[n].patch];
    lbm::PhasePatch& patch = model.patches[flow.boundaries[n].patch];
    for (const TableKey* key : {&angle_key, &advancing_key, &receding_key})
      if (condition != lbm::Condition::wall && entry.has(*key))
        entry.fail(key, "only a wall has a contact angle; remove it, or change the type");
    read_wetting(entry, angle_key, patch);
    if (entry.has(entering_key) && !lbm::is_inlet_or_outlet(condition))
      entry.fail(&entering_key,
                 "nothing enters through this type of boundary; remove the key, or change the type");
    if (entry.has(entering_key))
      patch.entering = phase_named(entry, entering_key, entry[entering_key]);
    else if (condition == lbm::Condition::velocity)
      patch.entering = 0;
  }
  for (std::size_t n = 0; n < obstacles.size(); ++n)
    read_wetting(obstacles[n], angle_key, model.patches[flow.obstacles[n].patch]);
}

void PhaseSetup::read_start(const FlowRegion& region, Warnings& warnings) {
  const Section initial = root_[tables().initial], second = root_[phase_key][1];
  if (initial.has(FluidKeys::velocity))
    model.flow.initial_velocity = read_quantity(initial, FluidKeys::velocity, false);
  std::vector<SurfaceMesh> surfaces;
  for (const Section& entry : second[region_key])
    surfaces.push_back(region.closed_surface(entry, Geometry(entry, warnings), "second phase", warnings));
  const lbm::Domain& domain = *model.flow.domain;
  std::optional<Voxels> filled;
  if (second.has(image_region_key)) {
    if (!region.pores)
      second.fail(&image_region_key,
                  "the domain must then be an [image] too; its `pore` lists the values of both phases");
    filled = read_chosen_voxels(root_, second[image_region_key], domain.grid());
  }
  const auto fractions = std::make_shared<const std::vector<float>>(
      lbm::find_enclosed_fractions(domain, surfaces, model.model, filled));
  float most = 0;
  for (std::size_t cell = 0; cell < fractions->size(); ++cell)
    if (domain.fluid.open[cell] != 0) most = std::max(most, (*fractions)[cell]);
  if ((!surfaces.empty() || filled) && most < 0.5)
    second.fail(filled ? static_cast<const KeySpec*>(&image_region_key) : &region_key,
                "the region {} of the domain from {} to {} m; check its place and unit, or lower the spacing",
                most > 0 ? "is thinner than an interface, of a few cells," : "meets no fluid cell",
                format_point(region.box.lower), format_point(region.box.upper));
  const bool starts_mixed = model.starts_mixed = initial.has(mixture_key);
  const double mixture = starts_mixed ? initial[mixture_key] : 0,
               noise = starts_mixed ? initial[noise_key] : 0;
  model.start = [=, grid = domain.grid(), seed = starts_mixed ? initial[seed_key] : 0](const Index3& cell) {
    const std::int64_t index = grid.index_of(cell);
    return std::lerp(mixture + noise * noise_at(seed, index), 1.0, double{(*fractions)[index]});
  };
}

}  // namespace fieldline
