#pragma once

#include <variant>

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

struct Sphere {
  Vec3 center;
  double radius = 1;
};

/// Its faces are the groups xmin, xmax, ymin, ymax, zmin and zmax, numbered 1 to 6. A box without extent
/// along one axis is a single sheet, which belongs to both groups of that axis.
struct Box {
  Vec3 min, max;
};

/// "xmin" to "zmax", for 0 to 5.
[[nodiscard]] inline std::string name_of_face(int face) {
  return "xyz"[face / 2] + std::string(face % 2 == 0 ? "min" : "max");
}

/// Its faces are the groups side, bottom (at `from`) and top (at `to`), numbered 1 to 3.
struct Cylinder {
  Vec3 from, to;
  double radius = 1;
};

/// With the groups of a cylinder. One of the radii may be 0.
struct Cone {
  Vec3 from, to;
  double radius = 1, top_radius = 0;
};

/// A sheet.
struct Disc {
  Vec3 center, axis{0, 0, 1};
  double radius = 1;
};

using Shape = std::variant<Sphere, Box, Cylinder, Cone, Disc>;

/// The greatest radius of its curved edges or faces; 0 for a box.
[[nodiscard]] double radius_of(const Shape& shape);
/// The point of the shape half way along an edge of its mesh.
[[nodiscard]] Vec3 middle_on(const Shape& shape, Vec3 from, Vec3 to);
/// The faces of a box, a cylinder or a cone that hold a triangle, as groups without members.
[[nodiscard]] std::vector<Group> faces_holding(const Shape& shape, const Corners& corners);

/// The surface, facing outward, with its vertices on the shape and no edge longer than `size`, and with at
/// least `circle_edges` around its radius.
[[nodiscard]] SurfaceMesh mesh_shape(const Shape& shape, double size, int circle_edges = 0);
/// A lower bound on the triangles of `mesh_shape(shape, size)`, without the work.
[[nodiscard]] double least_triangle_count(const Shape& shape, double size);
[[nodiscard]] Bounds bounding_box(const Shape& shape);
/// Whether the point is inside or within `margin` of the shape.
[[nodiscard]] bool contains(const Shape& shape, Vec3 point, double margin = 0);

/// The unit sphere as an octahedron whose triangles are quartered `levels` times: 8 * 4^levels of them.
[[nodiscard]] SurfaceMesh octahedral_sphere(int levels);

/// A rotation about an axis through `center`, by the right-hand rule, and then a translation.
struct Placement {
  Vec3 axis{0, 0, 1};
  double radians = 0;
  Vec3 center;
  Vec3 translation;

  [[nodiscard]] Vec3 apply(Vec3 point) const;
  [[nodiscard]] Vec3 undo(Vec3 point) const;
};

}  // namespace fieldline
