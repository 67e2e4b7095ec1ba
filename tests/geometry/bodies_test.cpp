#include "geometry/bodies/bodies.hpp"

#include <random>

#include "fieldline/geometry/shapes.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/bodies/region.hpp"
#include "geometry/edges.hpp"
#include "geometry/repair.hpp"
#include "geometry/true_surface.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

double enclosed(const SurfaceMesh& mesh, std::span<const int> triangles) {
  SurfaceMesh own = bare_submesh(mesh, triangles);
  double sum = 0;
  for (const Shell& shell : orient_shells(own)) sum += (shell.depth % 2 == 0 ? 1 : -1) * shell.volume;
  return sum;
}

/// Adds a body to a role.
void add_body(SurfaceMesh& mesh, Role& role, const SurfaceMesh& body) {
  for (int t = 0; t < body.triangle_count(); ++t) role.triangles.push_back(mesh.triangle_count() + t);
  append(mesh, {body.vertices, body.triangles});
}

/// Turned, moved, and rounded as in a binary STL file.
void spoil(SurfaceMesh& mesh, double radians) {
  for (Vec3& vertex : mesh.vertices) {
    vertex = Placement{{1, 2, 3}, radians, {}, {0.3, 7, -2}}.apply(vertex);
    for (int axis = 0; axis < 3; ++axis) {
      const volatile auto rounded = static_cast<float>(vertex[axis]);
      vertex[axis] = rounded;
    }
  }
}

/// On a coarse lattice, boxes share faces, edges and corners in every way. Counting its cells gives the
/// truth.
TEST(Bodies, BoxesOfTwoRolesAreBoundedAsTheirCells) {
  constexpr int side = 5;
  std::mt19937 random(1);
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    std::array<Role, 2> roles;
    SurfaceMesh mesh;
    std::vector<std::pair<Bounds, int>> boxes;
    for (int n = 0; n < 2 + trial % 3; ++n) {
      Bounds box{{}, {}};
      for (int axis = 0; axis < 3; ++axis) {
        box.lower[axis] = static_cast<int>(random() % 3);
        box.upper[axis] = box.lower[axis] + 1 + static_cast<int>(random() % 3);
      }
      const auto is_nested = [&](const auto& other) {
        Bounds both = box;
        both.add(other.first);
        return both.diagonal() <= std::max(box.diagonal(), other.first.diagonal());
      };
      if (std::ranges::any_of(boxes, is_nested)) continue;
      const int role = boxes.emplace_back(box, trial % 2 * n % 2).second;
      add_body(mesh, roles[role],
               mesh_shape(Box{box.lower, box.upper}, 0.9 + 0.37 * static_cast<int>(random() % 12)));
    }
    if (trial % 4 >= 2) spoil(mesh, trial);
    join_bodies(mesh, roles);
    const auto role_at = [&](Vec3 point) {
      int role = -1;
      for (const auto& [box, own] : boxes) role = distance_squared(box, {point, point}) == 0 ? own : role;
      return role;
    };
    for (const int role : {0, 1}) {
      int faces = 0;
      for (int cell = 0; cell < 6 * side * side * side; ++cell) {
        const std::array index{cell / 6 % side, cell / 6 / side % side, cell / 6 / side / side};
        const Vec3 center{index[0] + 0.5, index[1] + 0.5, index[2] + 0.5};
        Vec3 beside = center;
        beside[cell % 6 / 2] += cell % 2 == 0 ? -1 : 1;
        faces += role_at(center) == role && role_at(beside) != role ? 1 : 0;
      }
      EXPECT_NEAR(area(mesh, roles[role].triangles), faces, 1e-3);
      EXPECT_TRUE(find_open_edges(bare_submesh(mesh, roles[role].triangles)).empty());
    }
  }
}

TEST(Bodies, TwoBallsUniteWithoutSlivers) {
  std::mt19937 random(2);
  std::normal_distribution<double> normal;
  for (int trial = 0; trial < 12; ++trial) {
    const double apart = 0.3 + 0.13 * trial;
    SurfaceMesh mesh = mesh_shape(Sphere{{}, 1}, 0.15);
    append(mesh,
           mesh_shape(Sphere{apart * normalized({normal(random), normal(random), normal(random)}), 1}, 0.15));
    unite_bodies(mesh, true);
    require_closed(mesh, "the union");
    const double lens = pi / 12 * (4 + apart) * std::pow(2 - apart, 2);
    EXPECT_NEAR(enclosed(mesh, all_triangles(mesh)) / (8 * pi / 3 - lens), 1, 8e-3);
    for (int t = 0; t < mesh.triangle_count(); ++t)
      ASSERT_GT(width(mesh.corners(t)), 1e-3 * longest_edge(mesh.corners(t)));
  }
}

TEST(Bodies, ACavityStaysAndAnotherBodyMayReachIntoIt) {
  SurfaceMesh mesh = mesh_shape(Box{{0, 0, 0}, {5, 5, 5}}, 9);
  append(mesh, mesh_shape(Box{{1, 1, 1}, {4, 4, 4}}, 9));
  append(mesh, mesh_shape(Box{{2, 2, 3}, {3, 3, 7}}, 9));
  unite_bodies(mesh, true);
  EXPECT_NEAR(enclosed(mesh, all_triangles(mesh)), 125 - 27 + 1 + 2, 1e-9);
}

TEST(Bodies, APartWithinAnotherIsKeptInEitherOrder) {
  for (const bool is_first : {true, false}) {
    std::array<Role, 2> roles;
    SurfaceMesh mesh;
    for (const bool is_via : {is_first, !is_first})
      add_body(mesh, roles[is_via ? 1 : 0],
               mesh_shape(is_via ? Box{{1, 1, 0}, {2, 2, 1}} : Box{{0, 0, 0}, {3, 3, 1}}, 9));
    join_bodies(mesh, roles);
    EXPECT_NEAR(enclosed(mesh, roles[0].triangles), 8, 1e-9);
    EXPECT_NEAR(enclosed(mesh, roles[1].triangles), 1, 1e-9);
  }
}

TEST(Bodies, ASheetIsImprintedOnTheSolidThatItLiesOn) {
  std::array<Role, 2> roles{Role{}, Role{{}, true}};
  SurfaceMesh mesh;
  add_body(mesh, roles[0], mesh_shape(Box{{0, 0, 0}, {3, 3, 1}}, 0.7));
  add_body(mesh, roles[1], mesh_shape(Box{{1.1, 0.4, 1}, {2.3, 4, 1}}, 0.4));
  join_bodies(mesh, roles);
  EXPECT_NEAR(area(mesh, roles[0].triangles), 30, 1e-9);
  EXPECT_NEAR(area(mesh, roles[1].triangles), 1.2 * 3.6, 1e-9);
  EXPECT_NEAR(area(mesh), 30 + 1.2, 1e-9);
}

TEST(Bodies, ThoseThatTouchNothingStayAsTheyAre) {
  SurfaceMesh mesh = mesh_shape(Box{{0, 0, 0}, {1, 1, 1}}, 0.5);
  append(mesh, mesh_shape(Box{{1.0001, 0, 0}, {2, 1, 1}}, 0.3));
  const SurfaceMesh before = mesh;
  unite_bodies(mesh, true);
  EXPECT_EQ(mesh.triangles, before.triangles);
}

TEST(Bodies, SolidsThatAFileHasWeldedAreUnited) {
  SurfaceMesh mesh;
  for (const Vec3& corner : {Vec3{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {1, 1, 1}})
    append(mesh, mesh_shape(Box{corner, corner + Vec3{1, 1, 1}}, 2));
  repair(mesh);
  unite_bodies(mesh, false);
  EXPECT_NEAR(area(mesh), 24 - 6, 1e-9);
}

TEST(Region, CutsItsOwnAreaOutOfCoarseTriangles) {
  std::mt19937 random(3);
  std::uniform_real_distribution<double> within(0.2, 0.8);
  for (int trial = 0; trial < 20; ++trial) {
    SurfaceMesh mesh = mesh_shape(Box{{0, 0, 0}, {1, 1, 1}}, 0.3 + 0.1 * trial);
    const Vec3 center{within(random), within(random), 1};
    const Shape pin = Cylinder{center - Vec3{0, 0, 0.1}, center + Vec3{0, 0, 0.1}, 0.01 * (trial + 1)};
    mesh.groups.emplace_back();
    add_to_last_group(mesh, {[&](Vec3 point) { return contains(pin, point, 1e-9); },
                             mesh_shape(pin, radius_of(pin) / 8), true});
    EXPECT_NEAR(area(mesh, mesh.groups.back().triangles) / (pi * std::pow(radius_of(pin), 2)), 1, 4e-3);
    EXPECT_NEAR(area(mesh), 6, 1e-9);
    require_closed(mesh, "the cube");
  }
}

TEST(TrueSurface, ConesAndDiscsHaveTheirAreasToSecondOrder) {
  const std::array<std::pair<Shape, double>, 3> shapes{{{Disc{{1, 2, 3}, {1, 1, 0}, 1}, pi},
                                                        {Cone{{0, 0, 0}, {0, 4, 0}, 3, 0}, 24 * pi},
                                                        {Cone{{0, 0, 0}, {4, 0, 0}, 1, 4}, 42 * pi}}};
  for (const auto& [shape, exact] : shapes) {
    const double size = radius_of(shape) / 6;
    EXPECT_NEAR(
        std::log2((exact - area(mesh_shape(shape, size))) / (exact - area(mesh_shape(shape, size / 2)))), 2,
        0.3);
    EXPECT_EQ(find_open_edges(mesh_shape(shape, size)).empty(), !std::holds_alternative<Disc>(shape));
  }
}

TEST(TrueSurface, RefinementLandsOnQuadraticPatches) {
  TrueSurface surface{mesh_shape(Sphere{{}, 1}, 0.5)};
  for (int t = 0; t < surface.mesh.triangle_count(); ++t) {
    const auto [a, b, c] = surface.mesh.corners(t);
    surface.patches.push_back({a, b, c, normalized(a + b), normalized(b + c), normalized(c + a)});
  }
  for (const Vec3& vertex : refine(surface.mesh, 0.08, surface.middle()).vertices)
    ASSERT_NEAR(norm(vertex), 1, 5e-4);
}

}  // namespace
}  // namespace fieldline
