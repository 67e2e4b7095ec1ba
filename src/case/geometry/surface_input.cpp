#include "case/geometry/surface_input.hpp"

#include "case/geometry/geometry_files.hpp"
#include "geometry/repair.hpp"
#include "io/cad/surface.hpp"

namespace fieldline {
namespace {

const NumberKey size_key{
    {.name = "size",
     .unit = "m",
     .range = positive,
     .help = "Longest edge allowed. By default a mesh stays as it is, and a shape or a CAD file gets about "
             "1/24 of the diagonal of its bounding box."}};
const TextKey part_name_key{
    {.name = "name", .help = "Makes the whole part a group, and its groups also `NAME.GROUP`."}};
const TextKey group_name_key{{.name = "name", .help = "Name of the new group."}};
const TablesKey region_key{
    {.name = "region",
     .members = Geometry::keys(),
     .help = "Geometries. The group is the surface in or on them; they cut the triangles that they cross."}};

std::optional<double> smaller_size(std::optional<double> a, std::optional<double> b) {
  return a && b ? std::min(a, b) : a ? a : b;
}

}  // namespace

const TablesKey SurfaceInput::mesh_key{{.name = "mesh",
                                        .members = Geometry::keys() + KeyList{&size_key, &part_name_key},
                                        .help = "The surface: one [mesh], or several [[mesh]] parts."}};
const TablesKey SurfaceInput::group_key{
    {.name = "group", .members = {&group_name_key, &region_key}, .help = "Names a part of the surface."}};
const LabelsKey SurfaceInput::groups_key{
    {.name = "groups", .fallback = "[]", .help = "Groups of the mesh; none means all of it."}};

SurfaceInput::SurfaceInput(const Section& root, Warnings& warnings) : root_(root) {
  const std::vector<Section> parts = root[mesh_key];
  if (parts.empty()) root.fail(&mesh_key, "the case has no mesh; add [mesh] with a file or a shape");
  for (const Section& part : parts)
    parts_.push_back({{part, warnings}, part.optional(size_key), part.optional(part_name_key)});
  place_ = parts.front().place();
  for (const Section& part : parts)
    if (part.has(detail::file_key)) place_ += fmt::format(": {}", part[detail::file_key].string());
  for (const Section& group : root[group_key]) {
    NamedRegion region{group, group[group_name_key], {}};
    for (const Section& piece : group[region_key])
      region.pieces.push_back(Geometry(piece, warnings).as_region());
    if (region.pieces.empty())
      group.fail(&region_key,
                 "the group has no region; add one, such as [{{ shape = \"sphere\", radius = 0.1 }}]");
    regions_.push_back(std::move(region));
  }
}

void SurfaceInput::add_group(SurfaceMesh& mesh, const NamedRegion& region, bool is_cut) {
  if (std::ranges::any_of(mesh.groups,
                          [&](const Group& group) { return is_same_name(group.label(), region.name); }))
    region.section.fail(&group_name_key, "the mesh has a group '{}' already; choose another name",
                        region.name);
  const auto holds_middle = [&](int t) {
    return std::ranges::any_of(region.pieces,
                               [&](const Region& piece) { return piece.holds(centroid(mesh.corners(t))); });
  };
  mesh.groups.push_back(
      {region.name, {}, is_cut ? std::vector<int>() : indices_where(mesh.triangle_count(), holds_middle)});
  for (const Region& piece : region.pieces)
    if (is_cut) region.section.within(&region_key, [&] { add_to_last_group(mesh, piece); });
  if (mesh.groups.back().triangles.empty() && is_cut)
    region.section.fail(
        &region_key,
        "the region holds nothing of the surface, which spans {} to {} m; check its place in metres",
        format_point(bounding_box(mesh.vertices).lower), format_point(bounding_box(mesh.vertices).upper));
}

/// Shapes beside a CAD file are meshed with it, so that round faces that touch get the same triangles.
std::vector<TrueSurface> SurfaceInput::mesh_parts(const Fineness& fineness) const {
  std::vector<TrueSurface> meshes(parts_.size());
  std::vector<cad::Part> together;
  std::vector<std::optional<double>> sizes;
  std::vector<int> places;
  for (int n = 0; n < count_of(parts_); ++n) {
    const auto& [geometry, size, name] = parts_[n];
    if (std::optional<cad::Part> part = geometry.as_part(); part && has_cad()) {
      together.emplace_back(std::move(*part)).name = name.value_or("");
      sizes.push_back(size);
      places.push_back(n);
      continue;
    }
    Fineness own = fineness;
    own.size = size;
    // The flat triangles of a coarse round part might reach into another.
    own.is_coarse = fineness.is_coarse && (parts_.size() == 1 || geometry.is_box());
    if (!geometry.is_file() && own.tolerance)
      own = {smaller_size(size, geometry.size_within(*own.tolerance)), {}, own.details};
    meshes[n] = geometry.mesh_with(own);
    if (!fineness.size || longest_edge(meshes[n].mesh) <= *fineness.size) continue;
    own.size = fineness.size;
    meshes[n] = geometry.mesh_with(own);
  }
  if (together.empty()) return meshes;
  std::vector<TrueSurface> made =
      root_.within(&mesh_key, [&] { return cad::mesh_surfaces(together, sizes, fineness); });
  for (std::size_t n = 0; n < made.size(); ++n) meshes[places[n]] = std::move(made[n]);
  return meshes;
}

TrueSurface SurfaceInput::assemble(Fineness fineness, bool is_cut) const {
  for (const NamedRegion& region : regions_)
    for (const Region& piece : region.pieces)
      if (is_cut) fineness.details.push_back(bounding_box(piece.surface.vertices));
  std::vector<SurfaceMesh> pieces;
  std::vector<QuadraticTriangle> patches;
  for (TrueSurface& part : mesh_parts(fineness)) {
    pieces.push_back(std::move(part.mesh));
    patches.insert(patches.end(), part.patches.begin(), part.patches.end());
  }
  SurfaceMesh whole;
  for (std::size_t n = 0; n < pieces.size(); ++n) {
    if (const std::optional<std::string>& name = parts_[n].name) {
      GroupIndex index(pieces[n]);
      for (const Group& group : std::vector(pieces[n].groups))
        index.group(*name + '.' + group.label()).triangles = group.triangles;
      index.extend(0, *name);
    }
    // Among several parts, the number of a shell or a solid would be taken for that of a face.
    const auto is_shell = [&](const Group& group) {
      return group.number &&
             (parts_[n].geometry.is_cad() || group.name == fmt::format("shell{}", *group.number));
    };
    for (Group& group : pieces[n].groups)
      if (parts_.size() > 1 && is_shell(group)) group.number.reset();
    std::erase_if(pieces[n].groups, [](const Group& group) { return group.name.empty() && !group.number; });
    append(whole, pieces[n]);
  }
  // Open parts may close each other. Each has had its own warnings.
  if (parts_.size() > 1 && (!is_cut || !find_open_edges(whole).empty())) repair(whole);
  for (const NamedRegion& region : regions_) add_group(whole, region, is_cut);
  return {std::move(whole), std::move(patches)};
}

SurfaceMesh SurfaceInput::mesh(std::optional<double> limit) const { return assemble({limit}, true).mesh; }

SurfaceMesh SurfaceInput::mesh_within(double tolerance) const {
  double diagonal = 0;
  for (const Part& part : parts_)
    diagonal = std::max(diagonal, part.geometry.is_file() ? part.geometry.diagonal() : 0);
  return assemble(Fineness::within(tolerance, diagonal), true).mesh;
}

SurfaceMesh SurfaceInput::uncut_mesh(bool is_refined) const {
  SurfaceInput given = *this;
  for (Part& part : given.parts_)
    if (!is_refined && part.geometry.is_file()) part.size.reset();
  return given.assemble({}, false).mesh;
}

const Geometry* SurfaceInput::only_file() const {
  return parts_.size() == 1 && has_file() ? &parts_[0].geometry : nullptr;
}

double SurfaceInput::least_triangle_count(std::optional<double> limit) const {
  double count = 0;
  for (const Part& part : parts_) count += part.geometry.least_triangle_count(smaller_size(part.size, limit));
  return count;
}

bool SurfaceInput::has_file() const {
  return std::ranges::any_of(parts_, &Geometry::is_file, &Part::geometry);
}
bool SurfaceInput::has_cad() const { return std::ranges::any_of(parts_, &Geometry::is_cad, &Part::geometry); }

void SurfaceInput::require_solids(std::string_view purpose) const {
  for (const Part& part : parts_) part.geometry.require_solid(purpose);
}

void SurfaceInput::save(const std::shared_ptr<const SurfaceMesh>& mesh) const {
  if (has_cad()) root_.overview()->save("mesh", mesh);
}

std::vector<int> SurfaceInput::select(const SurfaceMesh& mesh, const Section& table) {
  const std::vector<std::string> groups = table[groups_key];
  return table.within(&groups_key, [&] { return triangles_in(mesh, groups); });
}

}  // namespace fieldline
