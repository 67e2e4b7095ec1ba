#include "case/volume_keys.hpp"

#include "case/geometry_keys.hpp"
#include "case/placement_keys.hpp"
#include "fieldline/io/volume_file.hpp"
#include "geometry/volume/box_volume.hpp"
#include "geometry/volume/refine_volume.hpp"

namespace fieldline {
namespace {

using namespace detail;
using MemoryCheck = std::function<void(double)>;

const PathKey file_key{{.name = "file", .help = "Tetrahedra of order 1 to 3, as Gmsh MSH 2.2 or 4.1."}};
const TextKey shape_key{{.name = "shape", .choices = {"box"}, .help = "Built-in shape, in place of a file."}};
const PointKey min_key{{.name = "min", .unit = "m", .help = "Lowest corner of the box."}};
const PointKey max_key{{.name = "max", .unit = "m", .help = "Highest corner of the box."}};
const NumberKey size_key{
    {.name = "size",
     .unit = "m",
     .range = positive,
     .help = "Longest edge allowed. By default a file stays as it is, and a box gets a "
             "quarter of its diagonal. All elements of a file are split in eight until it holds."}};
const TextKey name_key{{.name = "name", .help = "Name of the new group."}};

const TablesKey region_key{{.name = "region",
                            .members = Geometry::keys(),
                            .help =
                                "Geometries. The group holds the elements whose centroids are in them, and "
                                "the faces on their surface or on a box without thickness."}};

VolumeMesh read_file_mesh(const Section& section, Warnings& warnings, const MemoryCheck& require_memory_fit) {
  const std::filesystem::path path = section[file_key];
  const FileUnit unit(section);
  Warnings found;
  VolumeMesh mesh = section.within(&file_key, [&] { return read_volume(path, found, unit.metres); });
  const double diagonal = bounding_box(mesh.vertices).diagonal();
  require_usable_size(section, diagonal);
  unit.diagnose(diagonal, found);
  for (const Warning& warning : found) warnings.push_back(warning.about(path.filename().string()));
  if (!section.has(size_key)) return mesh;
  const double size = section[size_key];
  while (true) {
    const double edge = longest_edge(mesh);
    if (edge <= size) return mesh;
    require_memory_fit(mesh.element_count() * std::pow(8, std::ceil(std::log2(edge / size))));
    mesh = section.within(&size_key, [&] { return split_in_eight(mesh); });
  }
}

VolumeMesh read_box(const Section& section, const Placement& placement, std::vector<Vec3> marks,
                    const Insets& insets, const MemoryCheck& require_memory_fit) {
  FileUnit::refuse_for_shape(section);
  (void)section[shape_key];
  const Bounds box{section[min_key], section[max_key]};
  const Vec3 extent = box.upper - box.lower;
  if (!(std::min({extent.x, extent.y, extent.z}) > 0))
    section.fail(&max_key, "the box from {} to {} is empty; `max` must be above `min`",
                 format_point(box.lower), format_point(box.upper));
  require_usable_size(section, box.diagonal());
  const Bounds inset =
      insets.within(bounding_box(std::array{placement.apply(box.lower), placement.apply(box.upper)}));
  marks.insert(marks.end(), {placement.undo(inset.lower), placement.undo(inset.upper)});
  const double size = section.optional(size_key).value_or(box.diagonal() / 4);
  const GridPlanes planes = section.within(&size_key, [&] { return grid_planes(box, size, marks); });
  require_memory_fit(6.0 * (count_of(planes[0]) - 1) * (count_of(planes[1]) - 1) * (count_of(planes[2]) - 1));
  return mesh_box_volume(planes);
}

void add_group(VolumeMesh& mesh, const Section& section, std::span<const Geometry> region,
               Warnings& warnings) {
  const std::string name = section[name_key];
  const auto is_taken = [&](const MeshGroup& group) { return is_same_name(group.label(), name); };
  if (std::ranges::any_of(mesh.volumes, is_taken) || std::ranges::any_of(mesh.surfaces, is_taken))
    section.fail(&name_key, "the mesh has a group '{}' already; choose another name", name);
  std::vector<std::function<bool(Vec3)>> pieces;
  for (const Geometry& geometry : region) pieces.push_back(geometry.as_region());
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
                 "the region holds no element and no face; check its place in metres. A sheet needs faces of "
                 "the mesh on it");
  if (misplaced > 0.02 * taken)
    warnings.add(
        "The region of the group '{}' cuts through elements, so its surface is jagged. Mesh it "
        "as a volume of its own in Gmsh, or lower mesh.size.",
        name);
  if (!volume.members.empty()) mesh.volumes.push_back(std::move(volume));
  mesh.surfaces.push_back(std::move(surface));
}

}  // namespace

const TableKey VolumeInput::mesh_key{{.name = "mesh",
                                      .members = {&file_key, &unit_key, &shape_key, &min_key, &max_key,
                                                  &size_key, &rotate_key, &translate_key},
                                      .help = "The volume that the fields fill."}};
const TablesKey VolumeInput::group_key{{.name = "group",
                                        .members = {&name_key, &region_key},
                                        .help = "Names a part of the volume, and its surface."}};

VolumeMesh VolumeInput::read(const Section& root, Warnings& warnings, const MemoryCheck& require_memory_fit,
                             const Insets& insets) {
  if (!root.has(mesh_key)) root.fail(&mesh_key, "the case has no mesh; add [mesh] with a file or a shape");
  const Section section = root[mesh_key];
  const Placement placement = read_placement(section);
  const std::vector<Section> groups = root[group_key];
  std::vector<std::vector<Geometry>> regions;
  std::vector<Vec3> marks;
  for (const Section& group : groups) {
    regions.emplace_back();
    for (const Section& piece : group[region_key])
      if (const auto box = regions.back().emplace_back(piece, warnings).as_aligned_box();
          box && placement.radians == 0)
        marks.insert(marks.end(), {placement.undo(box->lower), placement.undo(box->upper)});
  }
  VolumeMesh mesh = section.one_of({&file_key, &shape_key}) == &file_key
                        ? read_file_mesh(section, warnings, require_memory_fit)
                        : read_box(section, placement, marks, insets, require_memory_fit);
  transform(mesh, [&](Vec3 point) { return placement.apply(point); });
  for (std::size_t k = 0; k < groups.size(); ++k) add_group(mesh, groups[k], regions[k], warnings);
  return mesh;
}

}  // namespace fieldline
