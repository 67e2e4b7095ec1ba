#include "case/geometry/placement_keys.hpp"

#include "base/units/unit_conversion.hpp"
#include "case/geometry/geometry_files.hpp"

namespace fieldline::detail {
namespace {

const PointKey axis_key{{.name = "axis", .help = "Direction of the axis; in two dimensions, z by default."}};
const NumberKey degrees_key{{.name = "degrees", .unit = "degree", .help = "Angle, by the right-hand rule."}};
const PointKey pivot_key{
    {.name = "center", .unit = "m", .fallback = "[0, 0, 0]", .help = "A point on the axis."}};

}  // namespace

const TextKey unit_key{{.name = "unit",
                        .fallback = "\"m\"",
                        .help = "Unit of the file's coordinates: \"m\", \"mm\", \"um\", \"in\" or any other "
                                "length. STL and BREP files need it; STEP and IGES files state their own."}};
const TableKey rotate_key{{.name = "rotate",
                           .members = {&axis_key, &degrees_key, &pivot_key},
                           .help = "Rotation, before the translation."}};
const PointKey translate_key{
    {.name = "translate", .unit = "m", .fallback = "[0, 0, 0]", .help = "Translation."}};

FileUnit::FileUnit(const Section& section)
    : is_given(section.is_given(unit_key)), metres(section.within(&unit_key, [unit = section[unit_key]] {
        return required_unit_factor(lower_case(unit), "m");
      })) {}

void FileUnit::refuse_for_shape(const Section& section) {
  if (section.has(unit_key) && FileUnit(section).metres != 1)
    section.fail(&unit_key, "only a file has a unit; give the shape in metres");
}

void FileUnit::ask_for(const Section& section, const std::filesystem::path& path, Vec3 size) {
  section.fail(
      &file_key,
      "{} is {:.4g} x {:.4g} x {:.4g} in its own numbers, and {} file does not say in which unit. Add "
      "unit = \"mm\", as most CAD programs write them, or \"m\", \"in\" or another",
      path.filename().string(), size.x, size.y, size.z, is_stl(path) ? "an STL" : "a BREP");
}

void FileUnit::diagnose(double diagonal, Warnings& warnings) const {
  if (!is_given && diagonal > 20)
    warnings.add(Severity::grave,
                 "The mesh is taken to be in metres, and is then {:.3g} m across. Give its `unit` to "
                 "correct or confirm that.",
                 diagonal);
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
