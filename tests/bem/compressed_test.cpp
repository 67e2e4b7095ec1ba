#include "fieldline/bem/compressed.hpp"

#include <random>

#include "bem/helpers.hpp"
#include "fieldline/bem/potential.hpp"
#include "fieldline/bem/solve.hpp"

namespace fieldline::bem {
namespace {

FIELDLINE_DEVICE_SUITE(Compressed);

const Equation laplace = Equation::laplace(), helmholtz = Equation::helmholtz(6),
               screened = Equation::modified_helmholtz(3);

const Device& cpu() {
  static const Device device = Device::open("cpu");
  return device;
}

/// Long, so that few triangles have many far pairs.
SurfaceMesh bar(double size = 0.1) { return mesh_shape(Box{{0, 0, 0}, {3, 0.3, 0.2}}, size); }

/// A smooth one and a random one.
std::vector<Vector> trial_vectors(const Space& space) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  return {interpolate(space, [](Vec3 p) { return 2 - p.y + p.x * p.x + p.z; }),
          interpolate(space, [&](Vec3) { return Complex(normal(random), normal(random)); })};
}

void expect_products(const Device& device, const Operator& op, const Space& test, const Space& trial,
                     const Options& options = {}) {
  const std::vector<Vector> x = trial_vectors(trial);
  const CompressedMatrix matrix = assemble_compressed(device, op, test, trial, options);
  const DenseMatrix exact = assemble(cpu(), op, test, trial, {options.tolerance / 20});
  const std::vector<Vector> products = matrix.apply_to_each(x);
  EXPECT_LT(relative_error(products[0], exact.apply(x[0])), options.tolerance);
  EXPECT_LT(relative_error(products[1], exact.apply(x[1])), options.tolerance);
  EXPECT_LT(relative_error(matrix.apply(x[0]), products[0]), options.tolerance / 10);
}

TEST_P(Compressed, SingleLayerAndBurtonMillerMeetTheTolerance) {
  const MeshPointer mesh = shared(bar());
  const Space constant(mesh, Basis::constant), linear(mesh, Basis::linear);
  expect_products(device(), single_layer(laplace), constant, constant);
  expect_products(device(), {helmholtz, 0, -1, 0, Complex(0, 0.2)}, linear, linear);
}

// Between triangles of one flat face the double layer vanishes, which misleads plain cross approximation.
TEST_P(Compressed, AllTwelveOperatorsMeetTheToleranceOnFlatFaces) {
  if (device().info().backend == "opencl" && !device().info().is_gpu)
    GTEST_SKIP() << "PoCL takes minutes to compile them all";
  const Space space(shared(bar(0.13)), Basis::linear);
  for (const Equation& equation : {laplace, helmholtz, screened})
    for (const auto make : {single_layer, double_layer, adjoint_double_layer, hypersingular})
      expect_products(device(), make(equation), space, space);
}

TEST(CompressedOnCpu, TheDoubleLayerOfOneIsMinusAHalf) {
  const Space space(shared(mesh_shape(Box{{0, 0, 0}, {1, 1, 1}}, 0.05)), Basis::constant);
  const CompressedMatrix matrix = assemble_compressed(cpu(), double_layer(laplace), space, space);
  EXPECT_LT(
      relative_error(matrix.apply(ones(space)), identity(space, space).apply(Vector(space.size(), -0.5))),
      1e-4);
  EXPECT_LT(matrix.bytes(), matrix.shape().bytes() / 6);
}

TEST(CompressedOnCpu, TheToleranceSetsTheError) {
  const Space space(shared(bar(0.15)), Basis::constant);
  for (const double tolerance : {1e-2, 1e-7})
    expect_products(cpu(), {helmholtz, 1, 0.3, 0.2, 0}, space, space, {tolerance});
}

TEST(CompressedOnCpu, SinglePrecisionServesSmallBodiesFarAway) {
  SurfaceMesh mesh = bar();
  for (Vec3& p : mesh.vertices) p = 1e-7 * p + Vec3{0.01, 0, 0};
  const Space space(shared(mesh), Basis::constant);
  expect_products(cpu(), {Equation::helmholtz(6e7), 1, 0, 1e-7, 0}, space, space, {1e-4, Precision::float32});
}

TEST(CompressedOnCpu, GradedMeshesAndSliversMeetTheTolerance) {
  SurfaceMesh graded = bar(0.13), slivers = graded;
  for (Vec3& p : graded.vertices) p = std::pow(8.0, p.x - 3) * (p + Vec3{0.5 - p.x, 0, 0});
  for (Vec3& p : slivers.vertices) p.x *= 25;
  for (const SurfaceMesh& mesh : {graded, slivers}) {
    const MeshPointer pointer = shared(mesh);
    const Space constant(pointer, Basis::constant), linear(pointer, Basis::linear);
    expect_products(cpu(), single_layer(laplace), constant, constant);
    expect_products(cpu(), double_layer(laplace), constant, linear);
    expect_products(cpu(), hypersingular(laplace), linear, linear);
  }
}

TEST(CompressedOnCpu, SeveralBodiesAndTwoMeshesMeetTheTolerance) {
  SurfaceMesh bodies;
  for (const Sphere& sphere :
       {Sphere{{0, 0, 0}, 0.3}, {{0.61, 0, 0}, 0.3}, {{0, 0.5, 0}, 0.01}, {{40, 0, 3}, 0.2}})
    append(bodies, mesh_shape(sphere, sphere.radius / 3));
  const Space space(shared(bodies), Basis::linear),
      other(shared(mesh_shape(Sphere{{0, 9, 0}, 0.5}, 0.2)), Basis::constant);
  expect_products(cpu(), {helmholtz, 0, -1, 0, Complex(0, 0.2)}, space, space);
  expect_products(cpu(), single_layer(screened), other, space);
}

// Functions that jump, by a rim, a reversed normal, a factor or their basis, need the curls of W.
TEST(CompressedOnCpu, SpacesOnGroupsMeetTheTolerance) {
  const MeshPointer mesh = shared(bar(0.13));
  const std::vector<int> sides = triangles_in(*mesh, std::array<std::string, 2>{"ymin", "zmax"}),
                         top = triangles_in(*mesh, std::array<std::string, 1>{"zmax"});
  const Space whole(mesh, Basis::linear), inner(mesh, Basis::linear, {sides, {}, false}),
      broken(mesh, Basis::discontinuous_linear, {top});
  Operator op{Equation::helmholtz({6, 1}), 0.3, -1, 0.5, Complex(0, 0.2)};
  expect_products(cpu(), op, inner, inner);
  expect_products(cpu(), op, whole, Space(mesh, Basis::linear, {sides}));
  expect_products(cpu(), op, Space(mesh, Basis::linear, {{}, top}), whole);
  expect_products(cpu(), op, broken, broken);
  op.value_factors = op.flux_factors = Vector(mesh->triangles.size(), 1);
  for (const int t : top) {
    op.value_factors[t] = 0;
    op.flux_factors[t] = {2, 3};
  }
  expect_products(cpu(), op, whole, whole);
}

TEST(CompressedOnCpu, TakesWhatADenseMatrixTakes) {
  const Space space(shared(bar(0.2)), Basis::constant);
  const DenseMatrix::Shape shape{space.size() + 3, space.size(), true};
  const Vector x = trial_vectors(space)[1];
  const auto product = [&](auto matrix) {
    assemble_rows(matrix, 3, single_layer(laplace), space, space, {1e-7});
    matrix.add(identity(space, space), 1);
    matrix.add_outer_product(std::vector(shape.rows, 1e-4), x);
    EXPECT_ERROR(assemble_rows(matrix, 4, single_layer(laplace), space, space), InputError, "does not span");
    EXPECT_ERROR(matrix.apply(Vector(2)), InputError, "does not fit");
    return matrix.apply(x);
  };
  EXPECT_LT(relative_error(product(CompressedMatrix(cpu(), shape)), product(DenseMatrix(cpu(), shape))),
            1e-7);
}

TEST_P(Compressed, PotentialsMeetTheTolerance) {
  const Space space(shared(bar()), Basis::linear);
  const std::vector<Vector> densities = trial_vectors(space);
  const Potential potential{helmholtz, SurfaceFunction{space, densities[1]},
                            SurfaceFunction{space, densities[0]}};
  std::vector<Vec3> points(40, {9, 9, 9});  // a cluster without extent
  for (int k = 0; k < 1500; ++k)
    points.push_back({std::floor(k / 15.0) * 0.04 - 0.5, k % 15 * 0.05 - 0.2, 0.201});
  const auto field = [&](const Device& device, const Options& options, bool of_gradient) {
    if (!of_gradient) return evaluate(device, potential, points, options);
    Vector gradients;
    for (const FieldSample& sample : evaluate_with_gradient(device, potential, points, options))
      gradients.insert(gradients.end(), sample.gradient.begin(), sample.gradient.end());
    return gradients;
  };
  for (const bool of_gradient : {false, true})
    EXPECT_LT(relative_error(field(device(), {.compression = true}, of_gradient),
                             field(cpu(), {.tolerance = 1e-6, .compression = false}, of_gradient)),
              1e-4);
}

TEST(CompressedOnCpu, PotentialsHoldOnTinyAndOnCoarseGrids) {
  const Space space(shared(bar()), Basis::linear);
  const SurfaceFunction steep{space, interpolate(space, [](Vec3 p) { return std::exp(-70 * p.x * p.x); })};
  for (const auto& [equation, spacing] :
       {std::pair(laplace, 1e-8), {helmholtz, 1e-4}, {helmholtz, 3.0}, {screened, 0.2}}) {
    const Potential potential{equation, SurfaceFunction{space, ones(space)}, steep};
    std::vector<Vec3> points(400);
    for (int k = 0; k < 400; ++k)
      points[k] = Vec3{1, 1, 2} + spacing * Vec3{std::floor(k / 20.0), k % 20 * 1.0, 0};
    const auto found = evaluate_with_gradient(cpu(), potential, points, {.compression = true}),
               exact = evaluate_with_gradient(cpu(), potential, points,
                                              {.tolerance = 1e-7, .compression = false});
    for (int k = 0; k < 400; k += 7)
      EXPECT_LT(relative_error({found[k].gradient.begin(), found[k].gradient.end()},
                               {exact[k].gradient.begin(), exact[k].gradient.end()}),
                3e-4)
          << spacing;
  }
}

TEST(CompressedOnCpu, RightHandSidesSolvedTogetherGetTheirOwnSolutions) {
  const Space space(shared(bar()), Basis::constant);
  const CompressedMatrix matrix = assemble_compressed(cpu(), single_layer(laplace), space, space);
  std::vector<Vector> x{Vector(space.size())};
  for (int k = 0; k < 5; ++k)
    x.push_back(interpolate(space, [&](Vec3 p) { return std::polar(1.0, k * k * p.x); }));
  for (const SolverMethod method : {SolverMethod::cg, SolverMethod::gmres}) {
    LinearSystem system{{cpu(), {}},
                        matrix.apply_to_each(x),
                        space.positions(),
                        space.integrals(),
                        true,
                        CompressedSystem{matrix, each_by(single_layer_inverse(matrix, space, laplace))}};
    SolverReport report;
    const std::vector<Vector> found = solve(system, {method, {1e-10}}, report);
    EXPECT_EQ(length(found[0]), 0);
    for (int k = 1; k < count_of(x); ++k) EXPECT_LT(relative_error(found[k], x[k]), 1e-7);
    EXPECT_LE(report.iterations, 20);
    EXPECT_ERROR(solve(system, {SolverMethod::lu}, report), InputError, "dense");
  }
}

}  // namespace
}  // namespace fieldline::bem
