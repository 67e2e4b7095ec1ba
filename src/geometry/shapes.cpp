#include "fieldline/geometry/shapes.hpp"

#include <map>

#include "fieldline/base/error.hpp"
#include "fieldline/geometry/shells.hpp"

namespace fieldline {
namespace {

/// Numbers the vertices of a mesh by an integer key, so that faces built apart share their edges.
template <class Key>
class VertexNumbers {
 public:
  explicit VertexNumbers(SurfaceMesh& mesh) : mesh_(mesh) {}
  int operator()(const Key& key, Vec3 point) {
    const auto [entry, is_new] = numbers_.emplace(key, count_of(mesh_.vertices));
    if (is_new) mesh_.vertices.push_back(point);
    return entry->second;
  }

 private:
  SurfaceMesh& mesh_;
  std::map<Key, int> numbers_;
};

/// Cuts each triangle of a polyhedron about the origin into n^2, and puts the vertices on the unit sphere.
SurfaceMesh subdivide_on_sphere(const SurfaceMesh& coarse, int n) {
  SurfaceMesh mesh;
  VertexNumbers<std::array<std::pair<int, int>, 3>> numbers(mesh);
  for (const Triangle& face : coarse.triangles) {
    const double arc = std::acos(dot(coarse.vertices[face[0]], coarse.vertices[face[1]]));
    const auto vertex = [&](int i, int j) {
      std::array<std::pair<int, int>, 3> key{{{n - i - j, face[0]}, {i, face[1]}, {j, face[2]}}};
      Vec3 point;
      for (auto& [weight, corner] : key) {
        // Sines in place of the weights space the points evenly along the arcs.
        point = point + std::sin(arc * weight / n) * coarse.vertices[corner];
        if (weight == 0) corner = -1;
      }
      std::sort(key.begin(), key.end());
      return numbers(key, normalized(point));
    };
    for (int i = 0; i < n; ++i)
      for (int j = 0; i + j < n; ++j) {
        mesh.triangles.push_back({vertex(i, j), vertex(i + 1, j), vertex(i, j + 1)});
        if (i + j + 1 < n)
          mesh.triangles.push_back({vertex(i + 1, j), vertex(i + 1, j + 1), vertex(i, j + 1)});
      }
  }
  return mesh;
}

/// The regular polyhedron whose faces are the triples of `vertices` that are all `edge` apart.
SurfaceMesh deltahedron(const std::vector<Vec3>& vertices, double edge) {
  SurfaceMesh mesh;
  for (const Vec3& vertex : vertices) mesh.vertices.push_back(normalized(vertex));
  const auto joined = [&](int a, int b) { return distance(vertices[a], vertices[b]) < 1.01 * edge; };
  for (int a = 0; a < count_of(vertices); ++a)
    for (int b = 0; b < a; ++b)
      for (int c = 0; c < b; ++c)
        if (joined(a, b) && joined(b, c) && joined(c, a)) mesh.triangles.push_back({a, b, c});
  orient_shells(mesh);
  return mesh;
}

SurfaceMesh mesh_of(const Sphere& sphere, double size) {
  std::vector<Vec3> vertices;
  for (const double a : {-1, 1})
    for (const double b : {-std::numbers::phi, std::numbers::phi})
      vertices.insert(vertices.end(), {{0, a, b}, {a, b, 0}, {b, 0, a}});
  const SurfaceMesh icosahedron = deltahedron(vertices, 2);
  const double unit_size = size / sphere.radius;
  SurfaceMesh mesh = subdivide_on_sphere(icosahedron, 1);
  // The longest edge falls no faster than 1 / n, so no step passes the coarsest mesh that will do.
  for (int n = 1; longest_edge(mesh) > unit_size;) {
    n = std::max(n + 1, static_cast<int>(n * longest_edge(mesh) / unit_size));
    mesh = subdivide_on_sphere(icosahedron, n);
  }
  for (Vec3& vertex : mesh.vertices) vertex = sphere.center + sphere.radius * vertex;
  return mesh;
}

/// Intervals along `length` in a grid whose diagonals are at most `size`.
double intervals(double length, double size) {
  return std::ceil(length * std::numbers::sqrt2 / size * (1 - 1e-12));
}

SurfaceMesh mesh_of(const Box& box, double size) {
  std::array<int, 3> cells{};
  for (int axis = 0; axis < 3; ++axis)
    cells[axis] = static_cast<int>(intervals(box.max[axis] - box.min[axis], size));
  SurfaceMesh mesh;
  VertexNumbers<std::array<int, 3>> numbers(mesh);
  for (int face = 0, first = 0; face < 6; ++face) {
    const int axis = face / 2, side = face % 2, u = (axis + 2 - side) % 3, v = (axis + 1 + side) % 3;
    const auto vertex = [&](int i, int j) {
      std::array<int, 3> node{};
      node[axis] = side * cells[axis];
      node[u] = i;
      node[v] = j;
      Vec3 point;
      for (int k = 0; k < 3; ++k)
        point[k] = std::lerp(box.min[k], box.max[k], node[k] / std::max(1.0, 1.0 * cells[k]));
      return numbers(node, point);
    };
    const bool is_back_of_sheet = side == 1 && cells[axis] == 0;
    if (!is_back_of_sheet) first = mesh.triangle_count();
    for (int i = 0; i < cells[u] && !is_back_of_sheet; ++i)
      for (int j = 0; j < cells[v]; ++j) {
        std::array quad{vertex(i, j), vertex(i + 1, j), vertex(i + 1, j + 1), vertex(i, j + 1)};
        // Diagonals point at the nearest corner, which keeps the box's mirror symmetries.
        if ((2 * i < cells[u]) != (2 * j < cells[v])) std::rotate(quad.begin(), quad.begin() + 1, quad.end());
        mesh.triangles.insert(mesh.triangles.end(),
                              {{quad[0], quad[1], quad[2]}, {quad[0], quad[2], quad[3]}});
      }
    GroupIndex(mesh).extend(first, fmt::format("{}{}", "xyz"[axis], side == 0 ? "min" : "max"), face + 1);
  }
  return mesh;
}

/// A cylinder as a sequence of rings, from the bottom's centre to the top's, each joined to the one before.
SurfaceMesh stack_rings(const Cylinder& cylinder, double size) {
  const Vec3 axis = cylinder.to - cylinder.from, u = perpendicular(axis), v = cross(normalized(axis), u);
  SurfaceMesh mesh;
  int previous_first = 0, previous_count = 0;
  const auto add_ring = [&](double height, double ring_radius) {
    const int first = count_of(mesh.vertices);
    const int count =
        ring_radius == 0 ? 1 : std::max(8, static_cast<int>(intervals(2 * pi * ring_radius, size)));
    for (int i = 0; i < count; ++i) {
      const double angle = 2 * pi * i / count;
      mesh.vertices.push_back(cylinder.from + height * axis +
                              ring_radius * (std::cos(angle) * u + std::sin(angle) * v));
    }
    for (int i = 0, j = 0; previous_count > 0 && (i < previous_count || j < count);) {
      const int below = previous_first + i % previous_count, above = first + j % count;
      const bool along_previous =
          j == count || (i < previous_count && (2LL * i + 1) * count < (2LL * j + 1) * previous_count);
      const int next = along_previous ? previous_first + ++i % previous_count : first + ++j % count;
      if (next != below && next != above) mesh.triangles.push_back({below, next, above});
    }
    previous_first = first;
    previous_count = count;
  };
  const int radial = static_cast<int>(intervals(cylinder.radius, size)),
            axial = static_cast<int>(intervals(norm(axis), size));
  for (int ring = 0; ring <= radial; ++ring) add_ring(0, cylinder.radius * ring / radial);
  GroupIndex(mesh).extend(0, "bottom", 2);
  const int first_of_side = mesh.triangle_count();
  for (int ring = 1; ring <= axial; ++ring) add_ring(1.0 * ring / axial, cylinder.radius);
  GroupIndex(mesh).extend(first_of_side, "side", 1);
  const int first_of_top = mesh.triangle_count();
  for (int ring = radial - 1; ring >= 0; --ring) add_ring(1, cylinder.radius * ring / radial);
  GroupIndex(mesh).extend(first_of_top, "top", 3);
  return mesh;
}

SurfaceMesh mesh_of(const Cylinder& cylinder, double size) {
  SurfaceMesh mesh = stack_rings(cylinder, size);
  for (int attempt = 1; longest_edge(mesh) > size; ++attempt)
    mesh = stack_rings(cylinder, size * std::pow(0.97, attempt));
  return mesh;
}

Vec3 rotate(Vec3 offset, Vec3 axis, double radians) {
  const Vec3 unit = normalized(axis);
  return std::cos(radians) * offset + std::sin(radians) * cross(unit, offset) +
         (1 - std::cos(radians)) * dot(unit, offset) * unit;
}

}  // namespace

SurfaceMesh mesh_shape(const Shape& shape, double size) {
  if (!(size > 0) || least_triangle_count(shape, size) > 1e8)
    throw InputError("a mesh size of {:g} m gives more than 100 million triangles; raise it", size);
  return std::visit([&](const auto& concrete) { return mesh_of(concrete, size); }, shape);
}

double least_triangle_count(const Shape& shape, double size) {
  if (const auto* sphere = std::get_if<Sphere>(&shape)) return 20 * std::pow(1.1 * sphere->radius / size, 2);
  if (const auto* cylinder = std::get_if<Cylinder>(&shape))
    return 2 * intervals(2 * pi * cylinder->radius, size) *
           (intervals(distance(cylinder->from, cylinder->to), size) + intervals(cylinder->radius, size) / 2);
  const Vec3 extent = std::get<Box>(shape).max - std::get<Box>(shape).min;
  const double x = intervals(extent.x, size), y = intervals(extent.y, size), z = intervals(extent.z, size);
  return (x * y * z == 0 ? 2 : 4) * (x * y + y * z + z * x);
}

Bounds bounding_box(const Shape& shape) {
  if (const auto* box = std::get_if<Box>(&shape)) return {box->min, box->max};
  if (const auto* sphere = std::get_if<Sphere>(&shape)) {
    const Vec3 reach = sphere->radius * Vec3{1, 1, 1};
    return {sphere->center - reach, sphere->center + reach};
  }
  const auto& cylinder = std::get<Cylinder>(shape);
  const Vec3 axis = normalized(cylinder.to - cylinder.from);
  const Vec3 reach = cylinder.radius *
                     Vec3{std::hypot(axis.y, axis.z), std::hypot(axis.z, axis.x), std::hypot(axis.x, axis.y)};
  const Bounds ends = bounding_box(std::array{cylinder.from, cylinder.to});
  return {ends.lower - reach, ends.upper + reach};
}

bool contains(const Shape& shape, Vec3 point, double margin) {
  if (const auto* box = std::get_if<Box>(&shape))
    return distance_squared({box->min, box->max}, {point, point}) <= margin * margin;
  if (const auto* sphere = std::get_if<Sphere>(&shape))
    return distance(point, sphere->center) <= sphere->radius + margin;
  const auto& cylinder = std::get<Cylinder>(shape);
  const Vec3 axis = normalized(cylinder.to - cylinder.from), offset = point - cylinder.from;
  return dot(offset, axis) >= -margin && dot(point - cylinder.to, axis) <= margin &&
         norm(cross(offset, axis)) <= cylinder.radius + margin;
}

SurfaceMesh octahedral_sphere(int levels) {
  SurfaceMesh mesh =
      deltahedron({{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}}, std::numbers::sqrt2);
  for (int level = 0; level < levels; ++level) mesh = subdivide_on_sphere(mesh, 2);
  return mesh;
}

Vec3 Placement::apply(Vec3 point) const {
  return (radians == 0 ? point : center + rotate(point - center, axis, radians)) + translation;
}

Vec3 Placement::undo(Vec3 point) const {
  return center + rotate(point - translation - center, axis, -radians);
}

}  // namespace fieldline
