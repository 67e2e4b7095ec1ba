#include "case/placement_keys.hpp"

#include <map>

namespace fieldline::detail {
namespace {

const std::map<std::string, double> metres_per_unit{{"m", 1},       {"cm", 1e-2},  {"mm", 1e-3},
                                                    {"um", 1e-6},   {"nm", 1e-9},  {"km", 1e3},
                                                    {"in", 0.0254}, {"ft", 0.3048}};

std::vector<std::string> unit_names() {
  std::vector<std::string> names;
  names.reserve(metres_per_unit.size());
  for (const auto& [name, metres] : metres_per_unit) names.push_back(name);
  return names;
}

const PointKey axis_key{{.name = "axis", .help = "Direction of the axis; in two dimensions, z by default."}};
const NumberKey degrees_key{{.name = "degrees", .unit = "degree", .help = "Angle, by the right-hand rule."}};
const PointKey pivot_key{
    {.name = "center", .unit = "m", .fallback = "[0, 0, 0]", .help = "A point on the axis."}};

}  // namespace

const TextKey unit_key{{.name = "unit",
                        .fallback = "\"m\"",
                        .choices = unit_names(),
                        .help = "Unit of the file's coordinates."}};
const TableKey rotate_key{{.name = "rotate",
                           .members = {&axis_key, &degrees_key, &pivot_key},
                           .help = "Rotation, before the translation."}};
const PointKey translate_key{
    {.name = "translate", .unit = "m", .fallback = "[0, 0, 0]", .help = "Translation."}};

FileUnit::FileUnit(const Section& section)
    : is_given(section.has(unit_key)), metres(metres_per_unit.at(section[unit_key])) {}

void FileUnit::refuse_for_shape(const Section& section) {
  if (section.has(unit_key) && section[unit_key] != "m")
    section.fail(&unit_key, "only a file has a unit; give the shape in metres");
}

void FileUnit::review(double diagonal, Warnings& warnings) const {
  if (!is_given && diagonal > 20)
    warnings.push_back(
        fmt::format("The mesh is taken to be in metres, and is then {:.3g} m across. Give its `unit` to "
                    "correct or confirm that.",
                    diagonal));
}

Placement read_placement(const Section& section) {
  Placement placement;
  if (section.has(rotate_key)) {
    const Section rotation = section[rotate_key];
    const bool turns_in_plane = section.dimensions() == 2 && !rotation.has(axis_key);
    placement = {turns_in_plane ? Vec3{0, 0, 1} : rotation.direction(axis_key),
                 rotation[degrees_key] * pi / 180,
                 rotation[pivot_key],
                 {}};
  }
  placement.translation = section[translate_key];
  return placement;
}

void require_usable_size(const Section& section, double diagonal) {
  if (!(diagonal > 1e-12 && diagonal < 1e12))
    section.fail(nullptr, "the geometry is {:g} m across, outside the limits of 1e-12 to 1e12 m", diagonal);
}

}  // namespace fieldline::detail
