#include <random>

#include "bem/adaptivity/adaptive_mesh.hpp"
#include "fieldline/geometry/shapes.hpp"
#include "fieldline/geometry/shells.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

CurvedMesh curved(const Shape& shape, double size, int circle_edges) {
  const SurfaceMesh flat = mesh_shape(shape, size, circle_edges);
  return {flat, patches_of(flat, std::bind_front(middle_on, shape))};
}

double volume_within(SurfaceMesh mesh) { return orient_shells(mesh).at(0).volume; }

SurfaceMesh straddling(const CurvedMesh& mesh) { return {mesh.straddling_vertices(), mesh.mesh.triangles}; }

TEST(CurvedMesh, StraddlingTrianglesHoldTheTrueVolume) {
  const CurvedMesh ball = curved(Sphere{{3, 2, 1}, 1}, 0.3, 0),
                   can = curved(Cylinder{{0, 0, 0}, {0, 0, 2}, 1}, 0.5, 24);
  EXPECT_LT(volume_within(ball.mesh) / (4 * pi / 3), 0.99);
  EXPECT_NEAR(volume_within(straddling(ball)) / (4 * pi / 3), 1, 2e-4);
  EXPECT_LT(volume_within(can.mesh) / (2 * pi), 0.995);
  EXPECT_NEAR(volume_within(straddling(can)) / (2 * pi), 1, 2e-4);
  EXPECT_NEAR(area(straddling(curved(Disc{{}, {0, 0, 1}, 1}, 0.5, 24))) / pi, 1, 3e-4);
}

TEST(CurvedMesh, NewVerticesStayWithinTheBlurOfTheTrueSurface) {
  CurvedMesh ball = curved(Sphere{{}, 1}, 0.3, 0);
  std::mt19937 random(1);
  for (int round = 0; round < 4; ++round) {
    std::vector<bool> is_marked(3 * ball.mesh.triangles.size());
    std::generate(is_marked.begin(), is_marked.end(), [&] { return random() % 5 == 0; });
    ball.split(is_marked, [](Edge) {});
  }
  EXPECT_EQ(find_openings(ball.mesh).open_edges, 0);
  for (const Vec3& vertex : ball.mesh.vertices)
    EXPECT_NEAR(norm(vertex), 1, 4 * std::ranges::max(ball.blurs));
  EXPECT_LT(std::ranges::max(ball.blurs), 3e-5);
}

TEST(AdaptiveMesh, AnyRefinementKeepsTheShapeClosedAndItsGroups) {
  std::mt19937 random(1);
  const auto uneven = [&](std::size_t count) {
    std::vector<double> errors(count);
    for (double& error : errors) error = std::exp(std::normal_distribution(0.0, 3.0)(random));
    return errors;
  };
  bem::AdaptiveMesh mesh({mesh_shape(Box{{0, 0, 0}, {3, 1, 0.05}}, 9), {}});
  for (int pass = 0; pass < 4; ++pass) {
    const std::size_t triangles = mesh.coarse.mesh.triangles.size(), vertices = mesh.widths.size();
    bem::ErrorEstimate estimate{uneven(triangles),
                                std::vector<double>(triangles),
                                uneven(vertices),
                                std::vector<double>(vertices),
                                0,
                                {}};
    for_each_edge(mesh.coarse.mesh, [&](Edge edge) {
      if (mesh.coarse.kink(edge) > 1) estimate.widths[edge[0].from] = 0.1;
    });
    mesh = mesh.refined(estimate, 0.2, pass == 2);
    const SurfaceMesh fine = mesh.layers().applied_to(mesh.coarse.mesh);
    EXPECT_GT(fine.triangles.size(), triangles);
    EXPECT_NO_THROW(require_closed(fine, "it"));
    EXPECT_NEAR(area(fine), 6.4, 1e-12);
    EXPECT_NEAR(area(fine, triangles_in(fine, std::array<std::string, 1>{"ymax"})), 0.15, 1e-12);
    for (int t = 0; t < fine.triangle_count(); ++t)
      ASSERT_GT(dot(area_vector(fine.corners(t)), centroid(fine.corners(t)) - Vec3{1.5, 0.5, 0.025}), 1e-14);
  }
}

}  // namespace
}  // namespace fieldline
