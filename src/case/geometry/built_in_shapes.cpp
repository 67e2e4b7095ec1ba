#include "case/geometry/built_in_shapes.hpp"

namespace fieldline::detail {
namespace {

const PointKey center_key{
    {.name = "center", .unit = "m", .fallback = "[0, 0, 0]", .help = "Centre of a sphere or a disc."}};
const NumberKey radius_key{{.name = "radius",
                            .unit = "m",
                            .range = positive,
                            .help = "Of a sphere, a disc, a cylinder, or a cone's bottom."}};
const NumberKey top_radius_key{
    {.name = "top_radius", .unit = "m", .fallback = "0", .range = {0}, .help = "Of a cone."}};
const PointKey normal_key{{.name = "axis", .fallback = "[0, 0, 1]", .help = "Direction that a disc faces."}};
const PointKey min_key{{.name = "min", .unit = "m", .help = "Lowest corner of a box."}};
const PointKey max_key{{.name = "max",
                        .unit = "m",
                        .help = "Highest corner of a box. Equal to `min` along one axis, it gives a sheet."}};
const PointKey from_key{
    {.name = "from", .unit = "m", .help = "Centre of the bottom of a cylinder or a cone."}};
const PointKey to_key{{.name = "to", .unit = "m", .help = "Centre of its top."}};

Box read_box_shape(const Section& section) {
  Box box{section[min_key], section[max_key]};
  if (section.is_planar(min_key) || section.is_planar(max_key)) {
    box.max.z = std::hypot(box.max.x - box.min.x, box.max.y - box.min.y) / 2;
    box.min.z = -box.max.z;
  }
  const Vec3 extent = box.max - box.min;
  if (std::min({extent.x, extent.y, extent.z}) < 0 ||
      extent.x * extent.y + extent.y * extent.z + extent.z * extent.x == 0)
    section.fail(&max_key, "the box from {} to {} is empty; `max` must be above `min`", format_point(box.min),
                 format_point(box.max));
  return box;
}

}  // namespace

const TextKey shape_key{{.name = "shape",
                         .choices = {"sphere", "box", "cylinder", "cone", "disc"},
                         .help = "Built-in shape, in place of a file."}};

KeyList shape_keys() {
  return {&shape_key, &center_key, &radius_key, &top_radius_key, &normal_key,
          &min_key,   &max_key,    &from_key,   &to_key};
}

Shape read_shape(const Section& section) {
  const std::string shape = section[shape_key];
  if (shape == "box") return read_box_shape(section);
  if (shape == "sphere") return Sphere{section[center_key], section[radius_key]};
  if (shape == "disc") return Disc{section[center_key], section.direction(normal_key), section[radius_key]};
  const Vec3 from = section[from_key], to = section[to_key];
  if (from == to) section.fail(&to_key, "the {} has no length; `to` must differ from `from`", shape);
  if (shape == "cone") return Cone{from, to, section[radius_key], section[top_radius_key]};
  return Cylinder{from, to, section[radius_key]};
}

}  // namespace fieldline::detail
