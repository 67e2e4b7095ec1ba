#include "case/geometry/geometry_files.hpp"

#include "case/geometry/placement_keys.hpp"
#include "case/overview.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/repair.hpp"
#include "io/meshes/formats.hpp"

namespace fieldline::detail {
namespace {

/// Whether the case names this group, alone or after the name of a part.
bool is_among(std::span<const std::string> labels, const std::string& group) {
  return has_name(labels, group) ||
         std::ranges::any_of(labels, [&](const std::string& label) { return label.ends_with('.' + group); });
}

void list_shell(const Section& section, const std::filesystem::path& path, int index, bool is_closed,
                const Bounds& box, const std::string& name = {}) {
  constexpr int most_listed = 200;
  if (index >= most_listed) return;
  section.overview()->shells[path.filename().string()][std::to_string(index + 1)] =
      fmt::format("{}{}, {:.4g} x {:.4g} x {:.4g} m, at {}", name.empty() ? "" : name + ", ",
                  is_closed ? "closed" : "open", box.upper.x - box.lower.x, box.upper.y - box.lower.y,
                  box.upper.z - box.lower.z, format_point(box.center()));
}

/// The `members` of the shells that the section picks by number. Other labels are `groups`.
std::vector<int> pick_shells(const Section& section, SurfaceMesh groups,
                             const std::vector<std::vector<int>>& members) {
  for (Group& group : groups.groups) group.number.reset();
  std::erase_if(groups.groups, [](const Group& group) { return group.name.empty(); });
  std::vector<std::string> names;
  std::vector<int> picked;
  for (const std::string& label : section[shells_key]) {
    const std::optional<double> number = parse_number(label);
    if (!number) {
      names.push_back(label);
      continue;
    }
    if (*number != std::clamp(std::round(*number), 1.0, 1.0 * count_of(members)))
      section.fail(&shells_key,
                   "there is no shell {}: the file has {}. `fieldline check` lists them without this key",
                   label, members.size());
    std::ranges::copy(members[static_cast<int>(*number) - 1], std::back_inserter(picked));
  }
  if (!names.empty())
    std::ranges::copy(section.within(&shells_key, [&] { return triangles_in(groups, names); }),
                      std::back_inserter(picked));
  if (picked.empty()) section.fail(&shells_key, "the list is empty; remove it to take all shells");
  sort_unique(picked);
  return picked;
}

/// Lists them, makes groups of those that the case names, and keeps those that it picks.
void number_shells(const Section& section, const std::filesystem::path& path, SurfaceMesh& mesh) {
  const std::vector<Shell> shells = orient_shells(mesh);
  const std::vector<std::string> labels = section.named_groups();
  const bool has_groups = !mesh.groups.empty();
  for (int n = 0; n < count_of(shells); ++n) {
    Bounds box;
    for (const int t : shells[n].triangles) box.add(bounding_box(mesh.corners(t)));
    if (shells.size() > 1) list_shell(section, path, n, shells[n].is_closed, box);
    const std::string name = fmt::format("shell{}", n + 1);
    const bool is_named = is_among(labels, name) || (!has_groups && has_name(labels, std::to_string(n + 1)));
    if (is_named && std::ranges::count(mesh.groups, name, &Group::name) == 0)
      mesh.groups.push_back({name, has_groups ? std::nullopt : std::optional(n + 1), shells[n].triangles});
  }
  if (section.has(shells_key))
    mesh = submesh(mesh, pick_shells(section, {{}, {}, mesh.groups}, transformed(shells, &Shell::triangles)));
}

}  // namespace

const PathKey file_key{
    {.name = "file",
     .help = "STEP, IGES or BREP from a CAD program, or a mesh: Gmsh MSH 2.2 or 4.1, STL, OBJ or PLY."}};
const NumberKey weld_key{{.name = "weld_tolerance",
                          .unit = "m",
                          .range = {0},
                          .help = "Vertices on open edges of a mesh that are closer than this are joined. "
                                  "By default a millionth of its size."}};
const LabelsKey shells_key{
    {.name = "shells",
     .help =
         "Takes only these solids or shells of the file, by name or by their numbers in `fieldline check`."}};

bool is_stl(const std::filesystem::path& path) { return lower_case(path.extension().string()) == ".stl"; }

TrueSurface read_saved_surface(const Section& section, const std::filesystem::path& path,
                               Warnings& warnings) {
  const FileUnit unit(section);
  const auto is_wanted = [labels = section.named_groups(),
                          picked = section.optional(shells_key)](const std::string& name) {
    return is_among(labels, name) || (picked && has_name(*picked, name));
  };
  TrueSurface surface =
      section.within(&file_key, [&] { return read_true_surface(path, warnings, is_wanted); });
  const Bounds box = bounding_box(surface.mesh.vertices);
  if (const Vec3 size = box.upper - box.lower; is_stl(path) && !unit.is_given)
    FileUnit::ask_for(section, path, size);
  for (Vec3& vertex : surface.mesh.vertices) vertex = unit.metres * vertex;
  for (QuadraticTriangle& nodes : surface.patches)
    for (Vec3& node : nodes) node = unit.metres * node;
  return surface;
}

TrueSurface read_repaired_surface(const Section& section, const std::filesystem::path& path,
                                  Warnings& warnings) {
  const std::optional<double> tolerance = section.optional(weld_key);
  Warnings found;
  TrueSurface surface = read_saved_surface(section, path, found);
  found.append(section.within(&file_key, [&] { return repair(surface.mesh, tolerance); }));
  number_shells(section, path, surface.mesh);
  FileUnit(section).diagnose(bounding_box(surface.mesh.vertices).diagonal(), found);
  for (const Warning& warning : found) warnings.push_back(warning.about(path.filename().string()));
  return surface;
}

std::shared_ptr<const cad::File> read_cad_file(const Section& section, const std::filesystem::path& path,
                                               Warnings& warnings) {
  const bool needs_unit = !cad::states_unit(path);
  cad::File file = section.within(
      &file_key, [&, metres = needs_unit ? FileUnit(section).metres : 1] { return cad::File(path, metres); });
  if (needs_unit && !section.is_given(unit_key))
    FileUnit::ask_for(section, path, file.bounds.upper - file.bounds.lower);
  if (!needs_unit && section.has(unit_key))
    warnings.add(Severity::note,
                 "{} states its own unit, so unit = \"{}\" has no effect. It is {:.4g} m across.", file.name,
                 section[unit_key], file.bounds.diagonal());
  SurfaceMesh names;  // whose triangles are the bodies
  GroupIndex groups(names);
  for (int n = 0; n < count_of(file.bodies); ++n) {
    const cad::File::Body& body = file.bodies[n];
    for (const std::string& name : body.names) groups.group(name).triangles.push_back(n);
    if (file.bodies.size() > 1) list_shell(section, path, n, body.is_solid, body.bounds, body.name);
  }
  if (section.has(shells_key))
    file.keep(pick_shells(section, names,
                          transformed(indices(count_of(file.bodies)), [](int n) { return std::vector{n}; })));
  return std::make_shared<const cad::File>(std::move(file));
}

}  // namespace fieldline::detail
