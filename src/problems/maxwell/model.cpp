#include "problems/maxwell/model.hpp"

#include "case/volume_keys.hpp"
#include "fieldline/dg/layer.hpp"
#include "problems/common/choices.hpp"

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

/// Of a PML by thickness, from each face of the box around the mesh.
Insets insets_of(const Section& pml) {
  Insets insets;
  if (!pml.has(thickness_key)) return insets;
  for (const std::string& face : pml[faces_key])
    (face.ends_with("min") ? insets.lower : insets.upper)[face[0] - 'x'] = pml[thickness_key];
  return insets;
}

}  // namespace

const LabelsKey MaxwellModel::volumes_key{
    {.name = "groups", .fallback = "[]", .help = "Volumes of the mesh; none means all of it."}};

KeyList MaxwellModel::keys() {
  return {&VolumeInput::mesh_key, &VolumeInput::group_key, &material_key, &boundary_key, &pml_key};
}

std::vector<int> MaxwellModel::select(const VolumeMesh& mesh, const Section& table) {
  const std::vector<std::string> labels = table[volumes_key];
  return table.within(&volumes_key, [&] { return elements_in(mesh, labels); });
}

MaxwellModel::MaxwellModel(const Section& root, std::optional<Band> band,
                           const std::function<void(double)>& require_memory_fit, Warnings& warnings) {
  model = std::make_shared<dg::Model>(std::make_shared<VolumeQuery>(
      VolumeInput::read(root, warnings, require_memory_fit, insets_of(root[pml_key]))));
  if (band) model->frequency = band->center();
  read_materials(root);
  read_walls(root, band);
  root.within(&VolumeInput::mesh_key, [&] {
    model->volume->require_conforming([&](int side) { return is_named_wall_[model->wall_of[side]]; });
  });
  if (root.has(pml_key)) read_pml(root[pml_key]);
}

void MaxwellModel::read_materials(const Section& root) {
  for (const Section& entry : root[material_key]) {
    (void)entry.optional(label_key);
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
    model->set_material(select(model->mesh(), entry), material);
  }
}

void MaxwellModel::read_walls(const Section& root, std::optional<Band> band) {
  const VolumeMesh& mesh = model->mesh();
  for (const Section& entry : root[boundary_key]) {
    (void)entry.optional(label_key);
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

void MaxwellModel::read_pml(const Section& pml) {
  const double reflection = pml.optional(reflection_key).value_or(dg::default_reflection);
  if (pml.one_of({&pml_groups_key, &thickness_key}) == &pml_groups_key) {
    const std::vector<std::string> labels = pml[pml_groups_key];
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
