#include "problems/maxwell/model.hpp"

#include "case/geometry/volume_keys.hpp"
#include "fieldline/dg/layer.hpp"
#include "fieldline/io/volume_file.hpp"
#include "problems/common/ground_keys.hpp"
#include "problems/maxwell/materials.hpp"
#include "problems/maxwell/picture.hpp"
#include "problems/maxwell/ports.hpp"
#include "problems/maxwell/walls.hpp"

namespace fieldline {
namespace {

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

const TableKey open_ground_key{{.name = "ground",
                                .members = {&GroundKeys::point, &GroundKeys::normal},
                                .help = "An endless metal plane across an axis, at which open space ends."}};

/// In open space, "all" could mean the parts or the air.
std::vector<std::string> groups_in(const Section& entry, const LabelsKey& key, bool is_open) {
  std::vector<std::string> groups = entry[key];
  if (groups.empty() && is_open)
    entry.fail(&key, "in open space this key is needed; list the parts by their `name`, or \"air\"");
  return groups;
}

std::string label_of(const Section& entry, const LabelsKey& key, std::string_view kind) {
  const std::string name = entry.optional(MaxwellMaterials::label_key).value_or(join(entry[key]));
  return name.empty() ? std::string(kind) : fmt::format("{} ({})", name, kind);
}

/// Of a PML by thickness, from each face of the box around the mesh.
Insets insets_of(const Section& pml) {
  Insets insets;
  if (!pml.has(thickness_key)) return insets;
  for (const std::string& face : pml[faces_key])
    (face.ends_with("min") ? insets.lower : insets.upper)[face[0] - 'x'] = pml[thickness_key];
  return insets;
}

/// Of a mesh that a checkpoint holds.
bool is_box_grid(const VolumeMesh& mesh) {
  return !mesh.volumes.empty() && mesh.volumes[0].name == "box" && mesh.tags.empty();
}

VolumeNeeds needs_of(const Section& root, const std::function<void(double)>& require_memory_fit) {
  VolumeNeeds needs{require_memory_fit};
  needs.is_open = root[space_key] == "open";
  needs.edge_level = std::max(root.level(), 0);
  needs.is_walled = !needs.is_open && !root.has(pml_key);
  for (const Section& entry : root[MaxwellWalls::key]) {
    const std::vector<std::string> groups = groups_in(entry, MaxwellWalls::surfaces_key, needs.is_open);
    const std::string type = entry[MaxwellWalls::type_key];
    if (type == "absorbing" || type == "periodic") needs.is_walled = false;
    if (type != "absorbing")
      std::ranges::copy(groups, std::back_inserter(type == "lumped"     ? needs.gaps
                                                   : type == "periodic" ? needs.periodic
                                                                        : needs.walls));
  }
  for (const Section& entry : root[MaxwellPorts::key])
    if (entry[MaxwellPorts::type_key] == "lumped")
      std::ranges::copy(entry[MaxwellPorts::faces_key], std::back_inserter(needs.gaps));

  if (root.has(open_ground_key)) {
    const Section ground = root[open_ground_key];
    const Vec3 normal = ground.direction(GroundKeys::normal);
    if (!needs.is_open)
      root.fail(&open_ground_key,
                "it ends open space; set space = \"open\", or leave the PML off one face of your mesh");
    if (std::abs(normal.x) + std::abs(normal.y) + std::abs(normal.z) != 1)
      ground.fail(&GroundKeys::normal, "it must lie along x, y or z");
    needs.ground = {ground[GroundKeys::point], normal};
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

KeyList MaxwellModel::keys() {
  return {&space_key,
          &open_ground_key,
          &VolumeInput::mesh_key,
          &VolumeInput::group_key,
          &MaxwellMaterials::key,
          &MaxwellWalls::key,
          &pml_key};
}

bool MaxwellModel::is_in_free_space(const Section& root) {
  return root[space_key] == "open" ||
         (root.has(pml_key) && root[pml_key].has(thickness_key) && root[pml_key][faces_key].size() >= 5);
}

std::vector<int> MaxwellModel::select(const VolumeMesh& mesh, const Section& table) {
  const std::vector<std::string> labels = table[MaxwellMaterials::volumes_key];
  return table.within(&MaxwellMaterials::volumes_key, [&] { return elements_in(mesh, labels); });
}

MaxwellModel::MaxwellModel(const Section& root, std::optional<Band> band, bool is_asked, MaxwellSizing sizing,
                           MeshChoice choice, const std::function<void(double)>& require_memory_fit,
                           Warnings& warnings) {
  VolumeNeeds needs = needs_of(root, require_memory_fit);
  const std::vector<Section> materials = root[MaxwellMaterials::key];
  for (const Section& entry : materials) {
    const auto& [material, groups] =
        sizing.materials.emplace_back(MaxwellMaterials::read(entry, band, is_asked, warnings),
                                      groups_in(entry, MaxwellMaterials::volumes_key, needs.is_open));
    if (band && is_good_conductor(material, band->to))
      std::ranges::copy(groups, std::back_inserter(needs.conductors));
  }
  sizing.frequency = std::max(sizing.frequency, choice.frequency);
  if (needs.is_open && sizing.frequency == 0)
    root.fail(&space_key,
              "open space is sized by the wavelength; give `frequency`, resonances.band, or a source with a "
              "`band`");
  if (choice.is_adapted) sizing.apply(needs);
  VolumeInput input =
      choice.stored ? VolumeInput{std::move(*choice.stored), true} : VolumeInput::read(root, needs, warnings);
  is_adapted = input.is_adapted;
  is_graded = is_adapted && !VolumeInput::is_from_file(root);
  if (!VolumeInput::is_from_file(root)) edge_size = std::pow(is_graded ? 2 : 4, -needs.edge_level);
  is_from_gmsh = input.is_from_gmsh || (choice.stored && !is_box_grid(input.mesh));
  model = std::make_shared<dg::Model>(std::make_shared<VolumeQuery>(std::move(input.mesh)));
  if (band) model->band = *band;
  for (std::size_t n = 0; n < materials.size(); ++n)
    model->set_material(select(model->mesh(), materials[n]), sizing.materials[n].first);
  read_walls(root, band.has_value());
  if (band) turn_conductors_into_walls(*model, sizing.order, warnings);
  // Circuits come last, as they must find the conductors that they join.
  for (const Section& entry : root[MaxwellWalls::key])
    if (entry[MaxwellWalls::type_key] == "lumped") MaxwellWalls::read(entry, band.has_value(), *model);
  if (needs.is_open || root.has(pml_key)) read_pml(root[pml_key], needs.is_open);
  if (needs.is_open && !root[VolumeInput::mesh_key].empty() && root.named_groups().empty())
    warnings.add(Severity::grave, "No material and no boundary names a part, so all is vacuum.");
}

void MaxwellModel::show(const Section& root) const {
  const VolumeMesh& mesh = model->mesh();
  std::vector<Group> parts;  // of sides
  for (const Section& entry : root[MaxwellMaterials::key])
    parts.push_back({label_of(entry, MaxwellMaterials::volumes_key, "material"),
                     {},
                     boundary_of(mesh, select(mesh, entry))});
  for (const Section& entry : root[MaxwellWalls::key])
    parts.push_back({label_of(entry, MaxwellWalls::surfaces_key, entry[MaxwellWalls::type_key]),
                     {},
                     sides_in(mesh, entry[MaxwellWalls::surfaces_key])});
  for (const Section& entry : root[MaxwellPorts::key])
    parts.push_back({label_of(entry, MaxwellPorts::faces_key, "port"),
                     {},
                     sides_in(mesh, entry[MaxwellPorts::faces_key])});
  show_volume(*root.overview(), *model, std::move(parts));
  if (is_from_gmsh)
    root.overview()->meshes = {{"mesh", "msh", [volume = model->volume](std::ostream& file) {
                                  file << format_msh(volume->mesh());
                                }}};
}

void MaxwellModel::read_walls(const Section& root, bool has_band) {
  std::vector<bool> is_named{false};  // for each wall, whether the case lists its groups
  for (const Section& entry : root[MaxwellWalls::key])
    if (entry[MaxwellWalls::type_key] != "lumped") {
      MaxwellWalls::read(entry, has_band, *model);
      is_named.resize(model->walls.size(), !entry[MaxwellWalls::surfaces_key].empty());
    }
  if (!is_from_gmsh)
    root.within(&VolumeInput::mesh_key, [&] {
      model->volume->require_conforming(
          [&](int side) { return model->wall(side) == nullptr || is_named[model->wall_of[side]]; });
    });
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

}  // namespace fieldline
