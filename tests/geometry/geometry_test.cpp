#include <rapidcheck.h>

#include <random>

#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/shapes.hpp"
#include "fieldline/geometry/shells.hpp"
#include "fieldline/geometry/surface_query.hpp"
#include "geometry/edges.hpp"
#include "geometry/refine.hpp"
#include "geometry/repair.hpp"
#include "geometry/volume/box_volume.hpp"
#include "geometry/volume/cut_volume.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

double volume(const SurfaceMesh& mesh) {
  double sum = 0;
  for (int t = 0; t < mesh.triangle_count(); ++t)
    sum += dot(mesh.corners(t)[0], area_vector(mesh.corners(t))) / 3;
  return sum;
}

bool is_closed(const SurfaceMesh& mesh) {
  return find_openings(mesh).open_edges + find_openings(mesh).branching_edges == 0;
}

SurfaceMesh unit_cube(double size = 2) { return mesh_shape(Box{{0, 0, 0}, {1, 1, 1}}, size); }

SurfaceMesh joined(SurfaceMesh first, const SurfaceMesh& second) {
  append(first, second);
  return first;
}

TEST(Shapes, AreClosedOutwardAndWithinTheirSize) {
  const std::vector<std::pair<Shape, double>> shapes{{Sphere{{1, 2, 3}, 0.5}, pi / 6},
                                                     {Box{{0, 0, 0}, {1, 0.3, 0.7}}, 0.21},
                                                     {Cylinder{{0, 0, 0}, {0.6, 0, 0.8}, 0.5}, pi / 4}};
  for (const auto& [shape, exact] : shapes) {
    const SurfaceMesh mesh = mesh_shape(shape, 0.07);
    EXPECT_TRUE(is_closed(mesh));
    EXPECT_NEAR(volume(mesh) / exact, 1, 0.01);
    EXPECT_LE(longest_edge(mesh), 0.07);
    EXPECT_LE(least_triangle_count(shape, 0.07), mesh.triangle_count());
    EXPECT_GE(least_triangle_count(shape, 0.07), mesh.triangle_count() / 2);
    for (const Vec3& vertex : mesh.vertices) EXPECT_TRUE(contains(shape, vertex, 1e-12));
  }
}

TEST(Shapes, BoxFacesAreGroupsAndAFlatBoxIsOneSheet) {
  const SurfaceMesh cube = unit_cube(0.5);
  for (const int t : triangles_in(cube, std::vector<std::string>{"ymin"}))
    EXPECT_EQ(unit_normal(cube.corners(t)), (Vec3{0, -1, 0}));
  EXPECT_EQ(triangles_in(cube, std::vector<std::string>{"3"}),
            triangles_in(cube, std::vector<std::string>{"ymin"}));
  EXPECT_ERROR(triangles_in(cube, std::vector<std::string>{"ymn"}), InputError, "did you mean 'ymin'");
  EXPECT_NEAR(area(mesh_shape(Box{{0, 0, 1}, {2, 3, 1}}, 0.5)), 6, 1e-12);
}

TEST(Placement, RotatesByTheRightHandAndThenTranslates) {
  const Placement placement{{0, 0, 2}, pi / 2, {1, 0, 0}, {0, 0, 5}};
  EXPECT_LT(distance(placement.apply({2, 0, 0}), {1, 1, 5}), 1e-15);
  EXPECT_LT(distance(placement.undo({1, 1, 5}), {2, 0, 0}), 1e-15);
}

TEST(Polygons, AConcaveOneKeepsItsArea) {
  SurfaceMesh mesh{{{2, 0, 0}, {2, 1, 0}, {1, 1, 0}, {1, 2, 0}, {0, 2, 0}, {0, 1, 0}, {0, 0, 0}}, {}};
  add_polygon(mesh, indices(7));
  EXPECT_DOUBLE_EQ(area(mesh), 3);
  EXPECT_THAT(repair(mesh), IsEmpty());
}

TEST(Polygons, ALargeStarIsCoveredOnce) {
  for (const int corners : {50, 20000}) {
    std::mt19937 random(1);
    SurfaceMesh mesh;
    for (int n = 0; n < corners; ++n) {
      const double radius = 1 + static_cast<double>(random() % 1000) / 500, angle = 2 * pi * n / corners;
      mesh.vertices.push_back({radius * std::cos(angle), radius * std::sin(angle), 0});
    }
    double fan = 0;
    for (int n = 0; n < corners; ++n)
      fan += area(Corners{Vec3(), mesh.vertices[n], mesh.vertices[(n + 1) % corners]});
    add_polygon(mesh, indices(corners));
    EXPECT_EQ(mesh.triangle_count(), corners - 2);
    EXPECT_NEAR(area(mesh), fan, 1e-9);
  }
}

TEST(Repair, RestoresAShuffledTurnedAndJitteredSoup) {
  const SurfaceMesh clean = mesh_shape(Box{{0, 0, 0}, {1, 2, 3}}, 1.5);
  EXPECT_TRUE(rc::check([&](unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> jitter(-2e-7, 2e-7);
    std::vector<int> order = all_triangles(clean);
    std::shuffle(order.begin(), order.end(), random);
    SurfaceMesh soup;
    for (const int t : order) {
      SurfaceMesh one = submesh(clean, std::array{t});
      std::shuffle(one.triangles[0].begin(), one.triangles[0].end(), random);
      for (Vec3& vertex : one.vertices)
        vertex = vertex + Vec3{jitter(random), jitter(random), jitter(random)};
      append(soup, one);
    }
    RC_ASSERT(repair(soup).empty());
    RC_ASSERT(soup.vertices.size() == clean.vertices.size());
    RC_ASSERT(std::abs(volume(soup) - 6) < 1e-5);
    RC_ASSERT(std::abs(area(soup, triangles_in(soup, std::vector<std::string>{"zmax"})) - 2) < 1e-5);
  }));
}

TEST(Repair, DropsDegenerateAndRepeatedTrianglesWithAWarning) {
  SurfaceMesh mesh = unit_cube();
  const Triangle first = mesh.triangles[0];
  mesh.triangles.insert(mesh.triangles.end(), {{0, 0, 1}, {first[2], first[1], first[0]}});
  EXPECT_THAT(repair(mesh),
              ElementsAre(HasSubstr("1 degenerate triangle"), HasSubstr("1 repeated triangle")));
  EXPECT_EQ(mesh.triangle_count(), 12);
}

TEST(Repair, ClosesTheCrackThatAFlatTriangleLeaves) {
  SurfaceMesh mesh = unit_cube();
  const auto [a, b, c] = mesh.triangles[0];
  const int middle = count_of(mesh.vertices);
  mesh.vertices.push_back(0.5 * (mesh.vertices[a] + mesh.vertices[b]));
  mesh.triangles[0] = {a, middle, c};
  mesh.triangles.insert(mesh.triangles.end(), {{middle, b, c}, {a, b, middle}});
  EXPECT_THAT(repair(mesh), ElementsAre(HasSubstr("degenerate"), HasSubstr("hung")));
  EXPECT_TRUE(is_closed(mesh));
  EXPECT_NEAR(volume(mesh), 1, 1e-14);
}

TEST(Repair, LeavesANarrowGapBetweenClosedBodies) {
  SurfaceMesh mesh = joined(unit_cube(), mesh_shape(Box{{1 + 1e-8, 0, 0}, {2, 1, 1}}, 2));
  repair(mesh);
  EXPECT_EQ(mesh.vertices.size(), 16);
}

TEST(Openings, AreCountedAndLocated) {
  const SurfaceMesh cube = unit_cube(0.5);
  const SurfaceMesh tube =
      submesh(cube, triangles_in(cube, std::vector<std::string>{"xmin", "xmax", "ymin", "ymax"}));
  EXPECT_ERROR(require_closed(tube, "the tube"), InputError, "24 open edges around 2 holes");
}

TEST(Shells, ACavityFacesInward) {
  SurfaceMesh mesh = joined(joined(unit_cube(), mesh_shape(Box{{0.2, 0.2, 0.2}, {0.7, 0.7, 0.7}}, 2)),
                            mesh_shape(Box{{0.3, 0.3, 0.3}, {0.4, 0.4, 0.4}}, 2));
  const std::vector<Shell> shells = orient_shells(mesh);
  EXPECT_EQ(shells.at(2).depth, 2);
  EXPECT_NEAR(volume(mesh), 1 - 0.125 + 0.001, 1e-14);
}

TEST(Refine, KeepsShapeAndGroups) {
  EXPECT_TRUE(rc::check([] {
    const Vec3 extent{*rc::gen::inRange(1, 100) / 20.0, *rc::gen::inRange(1, 100) / 100.0, 0.5};
    const double size = *rc::gen::inRange(10, 100) / 100.0;
    const SurfaceMesh coarse = mesh_shape(Box{{0, 0, 0}, extent}, 100), fine = refine(coarse, size);
    RC_ASSERT(is_closed(fine));
    RC_ASSERT(longest_edge(fine) <= size * (1 + 1e-8));
    RC_ASSERT(std::abs(volume(fine) - volume(coarse)) < 1e-12);
    RC_ASSERT(least_refined_count(coarse, size) <= fine.triangle_count());
    for (std::size_t g = 0; g < 6; ++g)
      RC_ASSERT(std::abs(area(fine, fine.groups[g].triangles) - area(coarse, coarse.groups[g].triangles)) <
                1e-12);
  }));
}

TEST(Refine, CutsANeedleIntoAsManyPiecesAsItIsLong) {
  EXPECT_LT(refine(mesh_shape(Box{{0, 0, 0}, {1, 1e-3, 0}}, 2), 0.01).triangle_count(), 600);
}

TEST(SurfaceQuery, AgreesWithTheShape) {
  const SurfaceQuery query(unit_cube(0.3));
  EXPECT_TRUE(rc::check([&] {
    const auto coordinate = [] { return *rc::gen::resize(100, rc::gen::inRange(-3, 13)) / 10.0 + 0.05; };
    const Vec3 point{coordinate(), coordinate(), coordinate()};
    const double outside = std::sqrt(distance_squared({point, point}, {{0, 0, 0}, {1, 1, 1}}));
    const double inside = std::min({point.x, point.y, point.z, 1 - point.x, 1 - point.y, 1 - point.z});
    RC_ASSERT(query.contains(point) == (outside == 0));
    RC_ASSERT(std::abs(query.nearest(point).distance - std::max(outside, inside)) < 1e-14);
  }));
}

TEST(SurfaceQuery, FindsCrossingsButNotContacts) {
  const auto crosses = [](const Shape& other) {
    return SurfaceQuery(joined(unit_cube(0.4), mesh_shape(other, 0.3))).find_crossing().has_value();
  };
  EXPECT_TRUE(crosses(Sphere{{1, 1, 1}, 0.5}));
  EXPECT_TRUE(crosses(Box{{1, 0.2, 0.2}, {2, 0.8, 0.8}}));
  EXPECT_FALSE(crosses(Box{{1 + 1e-5, 0, 0}, {2, 1, 1}}));
  EXPECT_FALSE(crosses(Box{{1, 1, 0}, {2, 2, 1}}));
}

TEST(Enclosures, AreTheRoomsBetweenWallsWhateverTheirOrientation) {
  SurfaceMesh mesh = mesh_shape(Box{{0, 0, 0}, {1, 1, 1}}, 0.8);
  append(mesh, mesh_shape(Box{{1, 0, 0}, {2, 1, 1}}, 0.8));
  append(mesh, mesh_shape(Box{{2, 0, 0}, {3, 1, 0}}, 0.8));  // a fin
  append(mesh, mesh_shape(Box{{0.2, 0.2, 0.2}, {0.7, 0.7, 0.7}}, 0.8));
  repair(mesh);
  for (int t = 0; t < mesh.triangle_count(); t += 3) std::swap(mesh.triangles[t][0], mesh.triangles[t][1]);
  std::vector<double> areas;
  for (const std::vector<int>& enclosure : find_enclosures(mesh)) areas.push_back(area(mesh, enclosure));
  std::ranges::sort(areas);
  EXPECT_THAT(areas, testing::Pointwise(testing::DoubleNear(1e-12), {1.5, 6.0, 6.0}));
}

TEST(CutVolume, ASectionOfABoxHasItsArea) {
  const VolumeMesh mesh = mesh_box_volume({{{0, 0.3, 1}, {0, 1, 2}, {0, 0.5, 3}}});
  for (const double position : {0.0, 0.5, 1.7}) {  // on a face, through vertices, and between them
    const VolumeCut cut = cut_volume(mesh, indices(mesh.element_count()), 2, position, 1000);
    EXPECT_NEAR(area(cut.mesh), 2, 1e-12);
    EXPECT_THAT(cut.mesh.triangle_count(), testing::AllOf(testing::Gt(500), testing::Le(1000)));
    for (const auto& [element, point] : cut.locations)
      EXPECT_NEAR(mesh.chart(element, point).position.z, position, 1e-12);
  }
}

}  // namespace
}  // namespace fieldline
