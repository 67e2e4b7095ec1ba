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

SurfaceMesh mesh_of(const Sphere& sphere, double size, int circle_edges) {
  std::vector<Vec3> vertices;
  for (const double a : {-1, 1})
    for (const double b : {-std::numbers::phi, std::numbers::phi})
      vertices.insert(vertices.end(), {{0, a, b}, {a, b, 0}, {b, 0, a}});
  const SurfaceMesh icosahedron = deltahedron(vertices, 2);
  const double unit_size = std::min(size / sphere.radius, 2 * pi / std::max(circle_edges, 1));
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

SurfaceMesh mesh_of(const Box& box, double size, int /*circle_edges*/) {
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
    GroupIndex(mesh).extend(first, name_of_face(face), face + 1);
  }
  return mesh;
}

/// The shapes that turn about an axis.
struct Frustum {
  explicit Frustum(const Shape& shape) {
    if (const auto* disc = std::get_if<Disc>(&shape)) {
      from = disc->center;
      axis = normalized(disc->axis);
      radius = top_radius = disc->radius;
      return;
    }
    const auto* const cylinder = std::get_if<Cylinder>(&shape);
    const Cone cone = cylinder != nullptr
                          ? Cone{cylinder->from, cylinder->to, cylinder->radius, cylinder->radius}
                          : std::get<Cone>(shape);
    from = cone.from;
    axis = normalized(cone.to - cone.from);
    length = distance(cone.from, cone.to);
    radius = cone.radius;
    top_radius = cone.top_radius;
  }

  [[nodiscard]] double height_of(Vec3 point) const { return dot(point - from, axis); }
  [[nodiscard]] Vec3 arm_to(Vec3 point) const { return point - from - height_of(point) * axis; }
  [[nodiscard]] double radius_at(double height) const {
    return length > 0 ? std::lerp(radius, top_radius, std::clamp(height / length, 0.0, 1.0)) : radius;
  }
  [[nodiscard]] double slant() const { return std::hypot(length, top_radius - radius); }

  Vec3 from, axis;
  double length = 0, radius = 0, top_radius = 0;
};

/// A sequence of rings, from the bottom's centre to the top's, each joined to the one before.
SurfaceMesh stack_rings(const Frustum& frustum, double size, int circle_edges) {
  const Vec3 axis = frustum.length * frustum.axis, u = perpendicular(frustum.axis),
             v = cross(frustum.axis, u);
  SurfaceMesh mesh;
  int previous_first = 0, previous_count = 0;
  const auto add_ring = [&](double height, double ring_radius, bool is_on_side = true) {
    const int first = count_of(mesh.vertices);
    const int count = ring_radius == 0 ? 1
                                       : std::max({8, is_on_side ? circle_edges : 0,
                                                   static_cast<int>(intervals(2 * pi * ring_radius, size))});
    for (int i = 0; i < count; ++i) {
      const double angle = 2 * pi * i / count;
      mesh.vertices.push_back(frustum.from + height * axis +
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
  const auto rings_over = [&](double length) { return static_cast<int>(intervals(length, size)); };
  const int bottom = rings_over(frustum.radius), side = rings_over(frustum.slant()),
            top = rings_over(frustum.top_radius);
  add_ring(0, 0);
  for (int ring = 1; ring <= bottom; ++ring) add_ring(0, frustum.radius * ring / bottom, ring == bottom);
  if (frustum.length == 0) {  // a disc faces along its axis
    for (Triangle& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
    return mesh;
  }
  GroupIndex(mesh).extend(0, "bottom", 2);
  const int first_of_side = mesh.triangle_count();
  for (int ring = 1; ring <= side; ++ring)
    add_ring(1.0 * ring / side, std::lerp(frustum.radius, frustum.top_radius, 1.0 * ring / side));
  GroupIndex(mesh).extend(first_of_side, "side", 1);
  const int first_of_top = mesh.triangle_count();
  for (int ring = top - 1; ring >= 0; --ring) add_ring(1, frustum.top_radius * ring / top, false);
  GroupIndex(mesh).extend(first_of_top, "top", 3);
  return mesh;
}

SurfaceMesh mesh_of(const Shape& shape, double size, int circle_edges) {
  const Frustum frustum(shape);
  SurfaceMesh mesh = stack_rings(frustum, size, circle_edges);
  for (int attempt = 1; longest_edge(mesh) > size; ++attempt)
    mesh = stack_rings(frustum, size * std::pow(0.97, attempt), circle_edges);
  return mesh;
}

Vec3 rotate(Vec3 offset, Vec3 axis, double radians) {
  const Vec3 unit = normalized(axis);
  return std::cos(radians) * offset + std::sin(radians) * cross(unit, offset) +
         (1 - std::cos(radians)) * dot(unit, offset) * unit;
}

}  // namespace

SurfaceMesh mesh_shape(const Shape& shape, double size, int circle_edges) {
  if (!(size > 0) || least_triangle_count(shape, size) > 1e8)
    throw InputError("a mesh size of {:g} m gives more than 100 million triangles; raise it", size);
  return std::visit([&](const auto& concrete) { return mesh_of(concrete, size, circle_edges); }, shape);
}

double least_triangle_count(const Shape& shape, double size) {
  if (const auto* sphere = std::get_if<Sphere>(&shape)) return 20 * std::pow(1.1 * sphere->radius / size, 2);
  if (!std::holds_alternative<Box>(shape)) {
    const Frustum frustum(shape);
    const double radius = (frustum.radius + frustum.top_radius) / 2;
    return 2 * intervals(2 * pi * radius, size) *
           (intervals(frustum.slant(), size) + intervals(radius, size) / 2);
  }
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
  const Frustum frustum(shape);
  const auto [x, y, z] = frustum.axis;
  const Vec3 reach{std::hypot(y, z), std::hypot(z, x), std::hypot(x, y)},
      to = frustum.from + frustum.length * frustum.axis;
  return bounding_box(std::array{frustum.from - frustum.radius * reach, frustum.from + frustum.radius * reach,
                                 to - frustum.top_radius * reach, to + frustum.top_radius * reach});
}

bool contains(const Shape& shape, Vec3 point, double margin) {
  if (const auto* box = std::get_if<Box>(&shape))
    return distance_squared({box->min, box->max}, {point, point}) <= margin * margin;
  if (const auto* sphere = std::get_if<Sphere>(&shape))
    return distance(point, sphere->center) <= sphere->radius + margin;
  const Frustum frustum(shape);
  const double height = frustum.height_of(point);
  return height >= -margin && height <= frustum.length + margin &&
         norm(frustum.arm_to(point)) <= frustum.radius_at(height) + margin;
}

double radius_of(const Shape& shape) {
  if (std::holds_alternative<Box>(shape)) return 0;
  if (const auto* sphere = std::get_if<Sphere>(&shape)) return sphere->radius;
  const Frustum frustum(shape);
  return std::max(frustum.radius, frustum.top_radius);
}

Vec3 middle_on(const Shape& shape, Vec3 from, Vec3 to) {
  const Vec3 middle = 0.5 * (from + to);
  if (std::holds_alternative<Box>(shape)) return middle;
  if (const auto* sphere = std::get_if<Sphere>(&shape))
    return sphere->center + sphere->radius * normalized(middle - sphere->center);
  const Frustum frustum(shape);
  const auto gap = [&](Vec3 point) {
    return frustum.radius_at(frustum.height_of(point)) - norm(frustum.arm_to(point));
  };
  const bool is_on_side = std::max(gap(from), gap(to)) < 1e-6 * radius_of(shape);
  return is_on_side ? middle + gap(middle) * normalized(frustum.arm_to(middle)) : middle;
}

std::vector<Group> faces_holding(const Shape& shape, const Corners& corners) {
  const auto lies_at = [&, margin = 1e-6 * bounding_box(shape).diagonal()](Vec3 normal, Vec3 point) {
    return std::ranges::all_of(corners,
                               [&](Vec3 corner) { return std::abs(dot(corner - point, normal)) < margin; });
  };
  std::vector<Group> faces;
  if (const auto* box = std::get_if<Box>(&shape)) {
    for (int face = 0; face < 6; ++face) {
      Vec3 normal;
      normal[face / 2] = 1;
      if (lies_at(normal, face % 2 == 0 ? box->min : box->max))
        faces.push_back({name_of_face(face), face + 1, {}});
    }
  } else if (std::holds_alternative<Cylinder>(shape) || std::holds_alternative<Cone>(shape)) {
    const Frustum frustum(shape);
    faces.push_back(lies_at(frustum.axis, frustum.from) ? Group{"bottom", 2, {}}
                    : lies_at(frustum.axis, frustum.from + frustum.length * frustum.axis)
                        ? Group{"top", 3, {}}
                        : Group{"side", 1, {}});
  }
  return faces;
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
