#include "fieldline/geometry/shapes.hpp"
#include "fieldline/shape_model/kmeans.hpp"
#include "fieldline/shape_model/model.hpp"
#include "shape_model/kmeans_program.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

FIELDLINE_DEVICE_SUITE(KMeans);

TEST_P(KMeans, EndsAtTheMeansOfTheNearestPoints) {
  std::vector<Vec3> points = octahedral_sphere(4).vertices;
  for (int n = 0; n < count_of(points); ++n) points[n] = (1 + 0.1 * std::sin(n)) * points[n];
  const std::span<const double> rows(&points[0].x, 3 * points.size());
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const double error = precision == Precision::float32 ? 1e-5 : 1e-13;
    const Clustering found = kmeans(device(), rows, 3, choose_centers(rows, 3, 19, 1), {300, 0, precision});
    const auto center = [&](int k) {
      return Vec3{found.centers[3 * k], found.centers[3 * k + 1], found.centers[3 * k + 2]};
    };
    std::vector<Vec3> pulls(19);
    double inertia = 0, worst = 0;
    for (int n = 0; n < count_of(points); ++n) {
      const Vec3 way = points[n] - center(found.labels[n]);
      for (int k = 0; k < 19; ++k) worst = std::max(worst, norm(way) - distance(points[n], center(k)));
      pulls[found.labels[n]] = pulls[found.labels[n]] + way;
      inertia += dot(way, way);
    }
    EXPECT_LT(worst, error);
    EXPECT_NEAR(found.inertia / inertia, 1, error);
    for (const Vec3& pull : pulls) EXPECT_LT(norm(pull), 50 * error);
  }
}

TEST(Nvrtc, CompilesTheKMeansKernels) {
  EXPECT_THAT(compile_for_cuda(kmeans_program(), kmeans_specialization(Precision::float32), 90),
              testing::HasSubstr("find_nearest_centers"));
}

TEST(ShapeModel, BalancingGivesEachModeUnitVarianceAndDecouplesTheFirst) {
  std::vector<std::vector<double>> draws(5, std::vector<double>(7));
  for (int n = 0; n < 35; ++n) draws[n / 7][n % 7] = std::sin(n * n);
  shape_model::balance(draws);
  for (int a = 0; a < 7; ++a)
    for (int b = a / 4 * 4; b <= a; ++b) {
      double sum = 0, products = 0;
      for (const std::vector<double>& draw : draws) {
        sum += draw[a];
        products += draw[a] * draw[b];
      }
      EXPECT_NEAR(sum, 0, 1e-9);
      EXPECT_NEAR(products / 4, a == b ? 1 : 0, 1e-9);
    }
}

TEST(FoldCheck, TellsFoldsAndCrossingsFromLargeSmoothChanges) {
  const SurfaceMesh ball = octahedral_sphere(2);
  SurfaceMesh pair = ball;
  append(pair, displaced(ball, std::vector(ball.vertices.size(), Vec3{3, 0.1, 0.2})));
  const auto fold = [](const SurfaceMesh& mesh, const std::function<Vec3(Vec3)>& place) {
    SurfaceMesh moved = mesh;
    std::ranges::transform(mesh.vertices, moved.vertices.begin(), place);
    return FoldCheck(mesh)(moved).value_or("none");
  };
  using testing::HasSubstr;
  EXPECT_EQ(fold(pair, [](Vec3 p) { return Vec3{5 * p.x, 0.1 * p.y, p.z + p.x}; }), "none");
  EXPECT_THAT(fold(ball, [](Vec3 p) { return -2.0 * p; }), HasSubstr("turns over"));
  EXPECT_THAT(fold(pair, [](Vec3 p) { return p.x > 1.5 ? p - Vec3{2, 0, 0} : p; }), HasSubstr("crosses"));
  EXPECT_THAT(fold(pair, [](Vec3 p) { return p.x > 1.5 ? p : 10 * p; }), HasSubstr("passes through"));

  SurfaceMesh plates = mesh_shape(Box{{0, 0, 0}, {1, 1, 0}}, 0.3);
  append(plates, mesh_shape(Box{{0.5, 0, 1}, {2, 1, 1}}, 0.3));
  EXPECT_THAT(fold(plates, [](Vec3 p) { return Vec3{p.x, p.y, -p.z}; }), HasSubstr("passes through"));
  EXPECT_EQ(fold(plates, [](Vec3 p) { return Vec3{p.x + 9 * p.z, p.y, -p.z}; }), "none");

  SurfaceMesh overlapping = ball;
  append(overlapping, displaced(ball, std::vector(ball.vertices.size(), Vec3{1, 0.1, 0.2})));
  EXPECT_EQ(fold(overlapping, [](Vec3 p) { return 1.1 * p; }), "none");
}

}  // namespace
}  // namespace fieldline
