#include "case/point_sets.hpp"

#include "case/geometry/geometry_keys.hpp"
#include "case/overview.hpp"
#include "case/tables/points_table.hpp"

namespace fieldline {
namespace {

const TextKey name_key{{.name = "name", .help = "Name in the results."}};
const PointsKey points_key{{.name = "points", .unit = "m", .help = "Listed points."}};
const PointsKey directions_key{{.name = "directions", .help = "Listed directions, of any length."}};
const PathKey file_key{{.name = "file", .help = "CSV file with the columns x, y and z."}};
const LabelsKey column_key{
    {.name = "column", .help = "The columns of `file` with the coordinates, by title or by number from 1."}};

const IntegerKey count_key{{.name = "count", .range = {2, 1e6}, .help = "Number of points."}};
const PointKey from_key{{.name = "from", .unit = "m", .help = "First point."}};
const PointKey to_key{{.name = "to", .unit = "m", .help = "Last point."}};
const TableKey line_key{
    {.name = "line", .members = {&from_key, &to_key, &count_key}, .help = "Evenly spaced points on a line."}};

const PointKey origin_key{{.name = "origin", .unit = "m", .help = "One corner."}};
const PointKey u_key{{.name = "u", .unit = "m", .help = "The side along which points follow each other."}};
const PointKey v_key{{.name = "v", .unit = "m", .help = "The other side."}};
const NumbersKey counts_key{
    {.name = "count",
     .range = {2, 1e6},
     .help = "Points along each side, or [along u, along v]; a million in all at most."}};
const TableKey plane_key{{.name = "plane",
                          .members = {&origin_key, &u_key, &v_key, &counts_key},
                          .help = "A grid of points on a parallelogram."}};

const PointKey center_key{{.name = "center", .unit = "m", .fallback = "[0, 0, 0]", .help = "Centre."}};
const NumberKey radius_key{{.name = "radius", .unit = "m", .range = positive, .help = "Radius."}};
const PointKey axis_key{
    {.name = "axis", .fallback = "[0, 0, 1]", .help = "The angle turns about this by the right-hand rule."}};
const PointKey start_key{
    {.name = "start", .help = "Direction of angle 0. By default x, or y where the axis is close to x."}};
const TableKey circle_key{{.name = "circle",
                           .members = {&center_key, &radius_key, &axis_key, &start_key, &count_key},
                           .help = "Evenly spaced points on a circle."}};
const TableKey direction_circle_key{{.name = "circle",
                                     .members = {&axis_key, &start_key, &count_key},
                                     .help = "Evenly spaced directions about an axis."}};

const NumberKey size_key{{.name = "size",
                          .unit = "m",
                          .range = positive,
                          .help = "Longest edge allowed, as for the case's mesh."}};
const TableKey mesh_key{
    {.name = "mesh",
     .members = Geometry::keys() + KeyList{&size_key},
     .help = "The vertices of a surface that the field passes through; two million triangles at most."}};

void read_mesh(const Section& section, PointSet& set, Warnings* warnings) {
  Warnings unheard;
  const Geometry geometry(section, warnings != nullptr ? *warnings : unheard);
  const std::optional<double> size = section.optional(size_key);
  if (const double count = geometry.least_triangle_count(size); !(count <= 2e6))
    section.fail(&size_key,
                 "this gives {:.3g} triangles or more, past the limit of two million; raise the size", count);
  SurfaceMesh mesh = geometry.mesh(size);
  set.points = std::move(mesh.vertices);
  set.triangles = std::move(mesh.triangles);
}

void read_line(const Section& line, PointSet& set) {
  const Vec3 from = line[from_key], to = line[to_key];
  const int count = line[count_key];
  for (int i = 0; i < count; ++i) set.points.push_back(from + i / (count - 1.0) * (to - from));
}

void read_plane(const Section& plane, PointSet& set) {
  const Vec3 origin = plane[origin_key], u = plane[u_key], v = plane[v_key];
  const std::vector<double> counts = plane[counts_key];
  const int columns = static_cast<int>(counts.front()), rows = static_cast<int>(counts.back());
  if (counts.size() > 2 || columns != counts.front() || rows != counts.back() ||
      counts.front() * counts.back() > counts_key.range.high)
    plane.fail(&counts_key, "expected one or two whole numbers that give a million points at most");
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column) {
      const int k = count_of(set.points);
      set.points.push_back(origin + column / (columns - 1.0) * u + row / (rows - 1.0) * v);
      if (row > 0 && column > 0)
        set.triangles.insert(set.triangles.end(),
                             {{k - columns - 1, k - columns, k}, {k - columns - 1, k, k - 1}});
    }
}

void read_circle(const Section& circle, bool of_directions, PointSet& set) {
  const Vec3 center = of_directions ? Vec3() : circle[center_key], axis = circle.direction(axis_key);
  const double radius = of_directions ? 1 : circle[radius_key];
  const Vec3 across = cross(axis, circle.has(start_key) ? circle.direction(start_key) : perpendicular(axis));
  if (norm(across) < 1e-9)
    circle.fail(&start_key, "this lies along the axis; give a direction in the plane of the circle");
  const Vec3 v = normalized(across), u = cross(v, axis);
  const int count = circle[count_key];
  for (int i = 0; i < count; ++i) {
    set.angles.push_back(360.0 * i / count);
    set.points.push_back(center +
                         radius * (std::cos(2 * pi * i / count) * u + std::sin(2 * pi * i / count) * v));
  }
}

}  // namespace

const TablesKey PointSet::probe_key{
    {.name = "probe",
     .members = {&name_key, &points_key, &line_key, &plane_key, &circle_key, &file_key, &column_key},
     .help = "Points at which the field is reported."}};
const TablesKey PointSet::map_key{
    {.name = "probe", .members = probe_key.members + KeyList{&mesh_key}, .help = probe_key.help}};
const TablesKey PointSet::gauge_key{{.name = "gauge",
                                     .members = probe_key.members,
                                     .help = "Points of the floor over which the water's height is reported. "
                                             "They may leave out the upright coordinate."}};
const TablesKey PointSet::far_field_key{
    {.name = "far_field",
     .members = {&name_key, &directions_key, &line_key, &plane_key, &direction_circle_key, &file_key,
                 &column_key},
     .help = "Directions in which the far field is reported. A line, plane or file gives the directions of "
             "its points from the origin."}};

std::vector<PointSet> read_point_sets(const Section& root, const TablesKey& key, Warnings* warnings) {
  const bool of_directions = &key == &PointSet::far_field_key;
  const std::vector<Section> entries = root[key];
  const std::vector<std::string> names = read_names(entries, name_key);
  KeyList forms(key.members.begin() + 1, key.members.end());
  std::erase(forms, &column_key);
  std::vector<PointSet> sets;
  for (Section entry : entries) {
    if (const auto axis = root.spare_axis()) entry = entry.without_axis(*axis);
    PointSet set{names[sets.size()], {}, {}, {}};
    const KeySpec* const form = entry.one_of(forms);
    if (form == &points_key || form == &directions_key)
      set.points = entry[of_directions ? directions_key : points_key];
    set.is_line = form == &line_key;
    if (set.is_line) read_line(entry[line_key], set);
    set.is_mesh = form == &mesh_key;
    if (set.is_mesh) read_mesh(entry[mesh_key], set, warnings);
    if (form == &plane_key) read_plane(entry[plane_key], set);
    if (form == &circle_key || form == &direction_circle_key)
      read_circle(entry[circle_key], of_directions, set);
    if (form == &file_key) {
      const auto labels = entry.optional(column_key).value_or(std::vector<std::string>());
      set.points = entry.within(form, [&, path = entry[file_key]] {
        return detail::read_points_table(path, labels, entry.dimensions(), entry.spare_axis());
      });
    }
    for (Vec3& point : set.points) {
      if (!(norm(point) < 1e12) || (of_directions && norm(point) == 0))
        entry.fail(form, "{} is no usable {}; correct it", format_point(point),
                   of_directions ? "direction" : "point");
      if (of_directions) point = normalized(point);
    }
    if (!of_directions) root.overview()->mark({set.name, false, set.points});
    sets.push_back(std::move(set));
  }
  return sets;
}

}  // namespace fieldline
