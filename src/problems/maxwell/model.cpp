#include "problems/maxwell/model.hpp"

#include "case/geometry/volume_keys.hpp"
#include "fieldline/dg/layer.hpp"
#include "fieldline/io/volume_file.hpp"
#include "problems/common/choices.hpp"
#include "problems/maxwell/picture.hpp"

namespace fieldline {
namespace {

const TextKey label_key{{.name = "name", .help = "A label for the reader."}};
const NumberKey permittivity_key{
    {.name = "relative_permittivity", .fallback = "1", .range = {1e-3, 1e9}, .help = "Of the material."}};
const NumberKey permeability_key{
    {.name = "relative_permeability", .fallback = "1", .range = {1e-3, 1e9}, .help = "Of the material."}};
const NumberKey conductivity_key{
    {.name = "conductivity", .unit = "S/m", .range = {0, 1e20}, .help = "By default there is none."}};
const NumberKey tangent_key{{.name = "loss_tangent",
                             .range = {0, 1e12},
                             .help = "In place of the conductivity, which it sets at `frequency`."}};
const NumberKey tangent_frequency_key{
    {.name = "frequency", .unit = "Hz", .range = positive, .help = "At which the loss tangent holds."}};
const TablesKey material_key{
    {.name = "material",
     .members = {&label_key, &MaxwellModel::volumes_key, &permittivity_key, &permeability_key,
                 &conductivity_key, &tangent_key, &tangent_frequency_key},
     .help = "What none names is vacuum. A later entry replaces an earlier one."}};

const LabelsKey surfaces_key{
    {.name = "groups", .fallback = "[]", .help = "Surfaces of the mesh; none means all of its outside."}};
const TextKey wall_type_key{{.name = "type",
                             .choices = {"pec", "pmc", "impedance", "absorbing"},
                             .help =
                                 "A perfect electric or magnetic conductor, a lossy wall, or one that lets "
                                 "waves out that meet it head-on."}};
const NumberKey impedance_key{{.name = "impedance",
                               .unit = "ohm",
                               .range = {0, 1e12},
                               .help = "Tangential E over H, at all frequencies."}};
const NumberKey metal_key{
    {.name = "conductivity",
     .unit = "S/m",
     .range = {0, 1e20, true},
     .help = "In place of the impedance: that is this metal's surface resistance at `frequency`."}};
const NumberKey metal_frequency_key{{.name = "frequency",
                                     .unit = "Hz",
                                     .range = positive,
                                     .help = "By default the middle of the case's band."}};
const TablesKey boundary_key{
    {.name = "boundary",
     .members = {&label_key, &surfaces_key, &wall_type_key, &impedance_key, &metal_key, &metal_frequency_key},
     .help = "A wall, on the outside or within. The outside that none names is \"pec\". A later entry "
             "replaces an earlier one."}};

const LabelsKey pml_groups_key{
    {.name = "groups", .help = "Volumes that are all outside a box along the axes, or a spherical shell."}};
const NumberKey thickness_key{{.name = "thickness",
                               .unit = "m",
                               .range = positive,
                               .help = "In place of groups: what lies so near the `faces`."}};
const LabelsKey faces_key{{.name = "faces",
                           .fallback = R"(["xmin", "xmax", "ymin", "ymax", "zmin", "zmax"])",
                           .choices = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"},
                           .help = "Of the box around the mesh."}};
const NumberKey reflection_key{{.name = "reflection",
                                .range = {1e-12, 0.5},
                                .help = "Of the amplitude, head-on, on a fine mesh. By default 1e-4."}};
const TableKey pml_key{{.name = "pml",
                        .members = {&pml_groups_key, &thickness_key, &faces_key, &reflection_key},
                        .help = "A perfectly matched layer, which stands for open space."}};

const TextKey space_key{
    {.name = "space",
     .fallback = "\"closed\"",
     .choices = {"closed", "open"},
     .help = "\"open\" surrounds the parts with the volume `air`, whose outer shell is a PML."}};

/// In open space, "all" could mean the parts or the air.
std::vector<std::string> groups_in(const Section& entry, const LabelsKey& key, bool is_open) {
  std::vector<std::string> groups = entry[key];
  if (groups.empty() && is_open)
    entry.fail(&key, "in open space this key is needed; list the parts by their `name`, or \"air\"");
  return groups;
}

std::string label_of(const Section& entry, const LabelsKey& key, std::string_view kind) {
  const std::string name = entry.optional(label_key).value_or(join(entry[key]));
  return name.empty() ? std::string(kind) : fmt::format("{} ({})", name, kind);
}

/// Refuses a wall of which the tetrahedra lack faces.
void require_embedded(const Section& entry, const VolumeMesh& mesh) {
  for (const auto& [group, place] : mesh.stray_faces)
    if (has_name(entry[surfaces_key], group.name) ||
        has_name(entry[surfaces_key], std::to_string(group.number.value_or(0))))
      entry.fail(&surfaces_key,
                 "the triangle of '{}' at {} is not a face of the tetrahedra, so the fields would pass "
                 "through it. In Gmsh, embed "
                 "the surface in its volume (BooleanFragments does), or give the solids and the sheet as "
                 "[[mesh]] parts",
                 group.label(), format_point(place));
}

/// Of a PML by thickness, from each face of the box around the mesh.
Insets insets_of(const Section& pml) {
  Insets insets;
  if (!pml.has(thickness_key)) return insets;
  for (const std::string& face : pml[faces_key])
    (face.ends_with("min") ? insets.lower : insets.upper)[face[0] - 'x'] = pml[thickness_key];
  return insets;
}

VolumeNeeds needs_of(const Section& root, const std::function<void(double)>& require_memory_fit) {
  VolumeNeeds needs{require_memory_fit};
  needs.is_open = root[space_key] == "open";
  needs.edge_level = std::max(root.level(), 0);
  needs.is_walled = !needs.is_open && !root.has(pml_key);
  for (const Section& entry : root[boundary_key]) {
    const std::vector<std::string> groups = groups_in(entry, surfaces_key, needs.is_open);
    if (entry[wall_type_key] != "absorbing") std::ranges::copy(groups, std::back_inserter(needs.walls));
    if (entry[wall_type_key] == "absorbing") needs.is_walled = false;
  }
  const Section pml = root[pml_key];
  if (!needs.is_open) {
    needs.pml_insets = insets_of(pml);
    needs.pml_groups = pml.optional(pml_groups_key).value_or(needs.pml_groups);
    return needs;
  }
  for (const LabelsKey* key : {&pml_groups_key, &faces_key})
    if (pml.has(*key)) pml.fail(key, "open space has its own PML all around; remove this key, or `space`");
  needs.pml_groups = {VolumeNeeds::pml};
  needs.pml_thickness = pml.optional(thickness_key);
  return needs;
}

}  // namespace

const LabelsKey MaxwellModel::volumes_key{
    {.name = "groups", .fallback = "[]", .help = "Volumes of the mesh; none means all of it."}};

KeyList MaxwellModel::keys() {
  return {&space_key,    &VolumeInput::mesh_key, &VolumeInput::group_key,
          &material_key, &boundary_key,          &pml_key};
}

std::vector<int> MaxwellModel::select(const VolumeMesh& mesh, const Section& table) {
  const std::vector<std::string> labels = table[volumes_key];
  return table.within(&volumes_key, [&] { return elements_in(mesh, labels); });
}

MaxwellModel::MaxwellModel(const Section& root, std::optional<Band> band, MaxwellSizing sizing,
                           MeshChoice choice, const std::function<void(double)>& require_memory_fit,
                           Warnings& warnings) {
  VolumeNeeds needs = needs_of(root, require_memory_fit);
  const std::vector<Section> materials = root[material_key];
  for (const Section& entry : materials)
    sizing.materials.emplace_back(read_material(entry), groups_in(entry, volumes_key, needs.is_open));
  sizing.frequency = std::max(sizing.frequency, choice.frequency);
  if (needs.is_open && sizing.frequency == 0)
    root.fail(&space_key,
              "open space is sized by the wavelength; give `frequency`, resonances.band, or a source with a "
              "`band`");
  if (choice.is_adapted) sizing.apply(needs);
  VolumeInput input =
      choice.stored ? VolumeInput{std::move(*choice.stored), true} : VolumeInput::read(root, needs, warnings);
  is_adapted = input.is_adapted;
  if (!VolumeInput::is_from_file(root))
    edge_size = std::pow(input.is_from_gmsh || choice.stored ? 2 : 4, -needs.edge_level);
  is_from_gmsh_ = input.is_from_gmsh || choice.stored;
  model = std::make_shared<dg::Model>(std::make_shared<VolumeQuery>(std::move(input.mesh)));
  if (band) model->frequency = band->center();
  for (std::size_t n = 0; n < materials.size(); ++n)
    model->set_material(select(model->mesh(), materials[n]), sizing.materials[n].first);
  read_walls(root, band);
  if (!is_from_gmsh_)
    root.within(&VolumeInput::mesh_key, [&] {
      model->volume->require_conforming([&](int side) { return is_named_wall_[model->wall_of[side]]; });
    });
  if (needs.is_open || root.has(pml_key)) read_pml(root[pml_key], needs.is_open);
  if (needs.is_open && !root[VolumeInput::mesh_key].empty() && root.named_groups().empty())
    warnings.add(Severity::grave, "No material and no boundary names a part, so all is vacuum.");
}

dg::Material MaxwellModel::read_material(const Section& entry) {
  dg::Material material{entry[permittivity_key], entry[permeability_key]};
  if (entry.has(tangent_key)) {
    (void)entry.one_of({&conductivity_key, &tangent_key});
    const double frequency = entry[tangent_frequency_key];
    material.conductivity =
        entry[tangent_key] * 2 * pi * frequency * vacuum_permittivity * material.permittivity;
    if (material.conductivity > 0) stated_.push_back({"loss tangent", frequency, 1});
  } else {
    material.conductivity = entry.optional(conductivity_key).value_or(0);
  }
  return material;
}

void MaxwellModel::show(const Section& root) const {
  const VolumeMesh& mesh = model->mesh();
  std::vector<Group> parts;  // of sides
  for (const Section& entry : root[material_key])
    parts.push_back({label_of(entry, volumes_key, "material"), {}, boundary_of(mesh, select(mesh, entry))});
  for (const Section& entry : root[boundary_key])
    parts.push_back(
        {label_of(entry, surfaces_key, entry[wall_type_key]), {}, sides_in(mesh, entry[surfaces_key])});
  show_volume(*root.overview(), *model, std::move(parts));
  if (is_from_gmsh_)
    root.overview()->meshes = {{"mesh", "msh", [volume = model->volume](std::ostream& file) {
                                  file << format_msh(volume->mesh());
                                }}};
}

void MaxwellModel::read_walls(const Section& root, std::optional<Band> band) {
  const VolumeMesh& mesh = model->mesh();
  for (const Section& entry : root[boundary_key]) {
    require_embedded(entry, mesh);
    dg::Wall wall{read_choice<dg::Wall::Type>(entry, wall_type_key)};
    if (wall.type == dg::Wall::Type::impedance &&
        entry.one_of({&impedance_key, &metal_key}) == &impedance_key) {
      wall.impedance = entry[impedance_key];
    } else if (wall.type == dg::Wall::Type::impedance) {
      const double at = band && !entry.has(metal_frequency_key) ? band->center() : entry[metal_frequency_key];
      wall.impedance = dg::Material{.conductivity = entry[metal_key]}.resistance(at);
      stated_.push_back({"surface resistance", at, 0.5});
    }
    const std::vector<std::string> labels = entry[surfaces_key];
    const std::vector<int> sides = entry.within(&surfaces_key, [&] { return sides_in(mesh, labels); });
    const auto inner =
        std::ranges::find_if(sides, [&](int side) { return mesh.opposite[side] != VolumeMesh::no_side; });
    if (wall.type == dg::Wall::Type::absorbing && inner != sides.end())
      entry.fail(&surfaces_key, "an absorbing boundary must be on the outside, but {} has a neighbour there",
                 mesh.describe(*inner / 4));
    model->set_wall(sides, wall);
    is_named_wall_.push_back(!labels.empty());
  }
}

void MaxwellModel::read_pml(const Section& pml, bool is_open) {
  const double reflection = pml.optional(reflection_key).value_or(dg::default_reflection);
  if (is_open || pml.one_of({&pml_groups_key, &thickness_key}) == &pml_groups_key) {
    const std::vector<std::string> labels =
        is_open ? std::vector<std::string>{VolumeNeeds::pml} : pml[pml_groups_key];
    model->pml = pml.within(
        &pml_groups_key, [&] { return dg::pml_of(*model, elements_in(model->mesh(), labels), reflection); });
    return;
  }
  const Bounds inner = insets_of(pml).within(model->volume->bounds());
  model->pml = pml.within(&thickness_key, [&] { return dg::pml_outside(*model, inner, reflection); });
}

Warnings MaxwellModel::diagnose_losses(Band band) const {
  Warnings warnings;
  for (const auto& [name, stated, power] : stated_) {
    const double farthest = stated * stated > band.from * band.to ? band.from : band.to;
    if (const double ratio = std::pow(stated / farthest, power); std::abs(ratio - 1) > 0.02)
      warnings.add(
          "The {} holds at {:.4g} Hz. At {:.4g} Hz it takes {:.2f} times the true loss; state "
          "that `frequency` for a right result there.",
          name, stated, farthest, ratio);
  }
  sort_unique(warnings);
  return warnings;
}

}  // namespace fieldline
