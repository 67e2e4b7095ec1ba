#include "case/geometry/volume_keys.hpp"

#include "case/geometry/built_in_shapes.hpp"
#include "case/geometry/geometry_files.hpp"
#include "case/geometry/placement_keys.hpp"
#include "fieldline/io/volume_file.hpp"
#include "geometry/volume/facets.hpp"
#include "geometry/volume/refine_volume.hpp"

namespace fieldline {
namespace {

const NumberKey size_key{{.name = "size",
                          .unit = "m",
                          .range = positive,
                          .help = "Longest edge, about. By default it follows from the band and the "
                                  "materials, and a file of tetrahedra stays as it is. "
                                  "All elements of such a file are split in eight until it holds."}};
const TextKey part_name_key{
    {.name = "name", .help = "Makes the whole part a group, and its groups also `NAME.GROUP`."}};
const BooleanKey facets_key{
    {.name = "curve_facets",
     .help =
         "By default, straight tetrahedra of a file are bent where their faces stand for a smooth surface."}};
const TextKey name_key{{.name = "name", .help = "Name of the new group."}};
const TablesKey region_key{
    {.name = "region",
     .members = Geometry::keys(),
     .help =
         "Solids or sheets, which the elements follow. In a file of tetrahedra the group holds the elements "
         "whose centroids are in them, and the faces on them."}};

bool has_tetrahedra(const Section& part) {
  return part.one_of({&detail::file_key, &detail::shape_key}) == &detail::file_key &&
         !cad::is_cad_file(part[detail::file_key]);
}

VolumeInput read_tetrahedra(const Section& section, const VolumeNeeds& needs, Warnings& warnings) {
  const std::filesystem::path path = section[detail::file_key];
  const detail::FileUnit unit(section);
  Warnings found;
  VolumeInput input{section.within(&detail::file_key, [&] { return read_volume(path, found, unit.metres); })};
  VolumeMesh& mesh = input.mesh;
  const double diagonal = bounding_box(mesh.vertices).diagonal();
  detail::require_usable_size(section, diagonal);
  unit.diagnose(diagonal, found);
  if (section.optional(facets_key).value_or(true) && needs.size) {
    const Facets facets = section.within(&detail::file_key, [&] { return curve_facets(mesh); });
    input.is_adapted = facets.count > 0;
    if (input.is_adapted)
      found.add(Severity::note,
                "{}, as at {}, seem to stand for a smooth surface, and are bent onto it. If they are meant "
                "to be flat, set "
                "mesh.curve_facets = false.",
                counted(facets.count, "flat face"), format_point(facets.place));
  }
  for (const Warning& warning : found) warnings.push_back(warning.about(path.filename().string()));
  for (const double size = section.optional(size_key).value_or(Bounds::infinity);
       longest_edge(mesh) > size;) {
    section.within(&size_key, [&] {
      needs.require_memory_fit(mesh.element_count() *
                               std::pow(8, std::ceil(std::log2(longest_edge(mesh) / size))));
    });
    mesh = section.within(&size_key, [&] { return split_in_eight(mesh); });
  }
  return input;
}

[[noreturn]] void refuse_name(const VolumeGroup& group) {
  group.section.fail(&name_key, "the mesh has a group '{}' already; choose another name", group.name);
}

/// Of their groups.
std::vector<std::string> names_of(std::span<const cad::Part> parts) {
  std::vector<std::string> names;
  for (const cad::Part& part : parts) {
    names.push_back(part.name);
    if (const Shape* const shape = std::get_if<Shape>(&part.form))
      for (const Group& face : mesh_shape(*shape, bounding_box(*shape).diagonal()).groups)
        names.push_back(face.name);
    else
      for (const cad::File::Body& body : part.file()->bodies)
        std::ranges::copy(body.names, std::back_inserter(names));
  }
  return names;
}

void add_group(VolumeMesh& mesh, const VolumeGroup& given, Warnings& warnings) {
  const Section& section = given.section;
  const std::string& name = given.name;
  const auto is_taken = [&](const MeshGroup& group) { return is_same_name(group.label(), name); };
  if (std::ranges::any_of(mesh.volumes, is_taken) || std::ranges::any_of(mesh.surfaces, is_taken))
    refuse_name(given);
  std::vector<std::function<bool(Vec3)>> pieces;
  for (const Geometry& geometry : given.region) pieces.push_back(geometry.as_test());
  const auto holds = [&](Vec3 point) {
    return std::ranges::any_of(pieces, [&](const auto& piece) { return piece(point); });
  };

  MeshGroup volume{name, {}, {}}, surface = volume;
  std::vector<bool> is_member(mesh.tetrahedra.size());
  double taken = 0, misplaced = 0;  // volumes, the second sampled towards each corner
  for (int element = 0; element < mesh.element_count(); ++element) {
    const Chart middle = mesh.chart(element, {0.25, 0.25, 0.25, 0.25});
    is_member[element] = holds(middle.position);
    if (is_member[element]) {
      volume.members.push_back(element);
      taken += std::abs(middle.determinant());
    }
    for (const int vertex : mesh.tetrahedra[element])
      if (holds(0.5 * (middle.position + mesh.vertices[vertex])) != is_member[element])
        misplaced += std::abs(middle.determinant()) / 4;
  }
  for (int side = 0; side < count_of(mesh.opposite); ++side) {
    const int beyond = mesh.opposite[side];
    const bool is_within = is_member[side / 4],
               is_within_beyond = beyond != VolumeMesh::no_side && is_member[beyond / 4];
    const auto [a, b, c] = mesh.face_vertices(side);
    const Corners corners{mesh.vertices[a], mesh.vertices[b], mesh.vertices[c]};
    if (is_within != is_within_beyond ||
        (!is_within && std::ranges::all_of(corners, holds) && holds(centroid(corners))))
      surface.members.push_back(side);
  }
  if (surface.members.empty())
    section.fail(&region_key,
                 "the region holds no element, and is not a face of the tetrahedra; check its place in "
                 "metres. To embed a sheet, give the model as shapes or STEP files");
  if (misplaced > 0.02 * taken)
    warnings.add(
        "The region of the group '{}' cuts through elements, so its surface is jagged. Mesh it "
        "as a volume of its own in Gmsh, or lower mesh.size.",
        name);
  if (!volume.members.empty()) mesh.volumes.push_back(std::move(volume));
  mesh.surfaces.push_back(std::move(surface));
}

/// Whether a grid can follow the groups, or Gmsh cannot.
bool suits_grid(const Geometry& box, std::span<const VolumeGroup> groups) {
  bool are_aligned = true;
  for (const VolumeGroup& group : groups)
    for (const Geometry& region : group.region) {
      if (!region.as_part()) return true;
      are_aligned = are_aligned && box.as_aligned_box() && region.as_aligned_box();
    }
  return are_aligned;
}

bool is_solid_box(const cad::Part& part) {
  const Box* const box = std::get_if<Box>(std::get_if<Shape>(&part.form));
  return box != nullptr && box->min.x < box->max.x && box->min.y < box->max.y && box->min.z < box->max.z;
}

VolumeInput read_solids(const Section& root, std::span<const Section> entries,
                        std::span<const VolumeGroup> groups, const VolumeNeeds& needs, Warnings& warnings) {
  std::vector<cad::Part> parts;
  std::vector<std::optional<double>> sizes;
  for (const Section& entry : entries) {
    if (has_tetrahedra(entry))
      entry.fail(&detail::file_key,
                 "a mesh cannot be joined with {}; give the part as a STEP file or a shape",
                 needs.is_open ? "open space" : "other parts");
    const Geometry geometry(entry, warnings);
    parts.emplace_back(geometry.as_part().value()).name = entry.optional(part_name_key).value_or("");
    sizes.push_back(entry.optional(size_key));
    if (needs.is_open && (is_same_name(parts.back().name, VolumeNeeds::pml) ||
                          is_same_name(parts.back().name, VolumeNeeds::air)))
      entry.fail(&part_name_key, "open space takes this name; choose another");
    if (entries.size() > 1 || needs.is_open || !is_solid_box(parts[0])) continue;
    if (needs.size && !suits_grid(geometry, groups)) {
      if (parts[0].name.empty()) parts[0].name = "box";
      continue;
    }
    return {entry.within(nullptr, [&] { return mesh_box(parts[0], sizes[0], groups, needs); }),
            needs.size && !sizes[0]};
  }
  std::vector<std::string> names = names_of(parts);
  if (needs.is_open) names.insert(names.end(), {VolumeNeeds::air, VolumeNeeds::pml});
  for (const VolumeGroup& group : groups) {
    if (has_name(names, group.name)) refuse_name(group);
    names.push_back(group.name);
    if (!std::ranges::all_of(group.region,
                             [](const Geometry& region) { return region.as_part().has_value(); }))
      group.section.fail(&region_key,
                         "a mesh cannot cut the parts; give the region as a STEP file or a shape");
  }
  return {root.within(&VolumeInput::mesh_key, [&] { return mesh_solids(parts, sizes, groups, needs); }), true,
          true};
}

}  // namespace

const TablesKey VolumeInput::mesh_key{
    {.name = "mesh",
     .members = Geometry::keys() + KeyList{&size_key, &part_name_key, &facets_key},
     .help = "The solids that the fields fill and the sheets in them, or one Gmsh file of tetrahedra of "
             "order 1 to 3."}};
const TablesKey VolumeInput::group_key{{.name = "group",
                                        .members = {&name_key, &region_key},
                                        .help = "Names a part of the volume, and its surface."}};

bool VolumeInput::is_from_file(const Section& root) {
  return std::ranges::any_of(root[mesh_key], has_tetrahedra);
}

bool VolumeInput::is_sized(const Section& root) {
  return is_from_file(root) ||
         std::ranges::any_of(root[mesh_key], [](const Section& part) { return part.has(size_key); });
}

VolumeInput VolumeInput::read(const Section& root, const VolumeNeeds& needs, Warnings& warnings) {
  const std::vector<Section> entries = root[mesh_key];
  if (entries.empty() && !needs.is_open)
    root.fail(&mesh_key, "the case has no mesh; add [mesh] with a file or a shape");
  std::vector<VolumeGroup> groups;
  for (const Section& entry : root[group_key]) {
    VolumeGroup& group = groups.emplace_back(VolumeGroup{entry, entry[name_key], {}});
    for (const Section& piece : entry[region_key]) group.region.emplace_back(piece, warnings);
  }
  const bool is_one_mesh = entries.size() == 1 && !needs.is_open && has_tetrahedra(entries[0]);
  VolumeInput input = is_one_mesh ? read_tetrahedra(entries[0], needs, warnings)
                                  : read_solids(root, entries, groups, needs, warnings);
  if (input.is_from_gmsh) return input;
  transform(input.mesh,
            [placement = detail::read_placement(entries[0])](Vec3 point) { return placement.apply(point); });
  if (const std::optional<std::string> name = entries[0].optional(part_name_key)) {
    for (std::vector<MeshGroup>* kind : {&input.mesh.volumes, &input.mesh.surfaces})
      for (const MeshGroup& group : std::vector(*kind))
        kind->push_back({*name + '.' + group.label(), {}, group.members});
    input.mesh.volumes.push_back({*name, {}, elements_in(input.mesh, {})});
    input.mesh.surfaces.push_back({*name, {}, sides_in(input.mesh, {})});
  }
  for (const VolumeGroup& group : groups) add_group(input.mesh, group, warnings);
  return input;
}

}  // namespace fieldline
