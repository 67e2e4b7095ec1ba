// Laplace's operators between constant functions, on the needles and thin gaps that take the closed form.

#include <random>

#include "bem/helpers.hpp"

namespace fieldline::bem {
namespace {

const Equation laplace = Equation::laplace();

FIELDLINE_DEVICE_SUITE(ClosedForm);

/// A box whose faces are cut into rows at these fractions of its second axis, turned off all axes.
MeshPointer box_with_rows(Vec3 size, std::span<const double> cuts) {
  const int rows = count_of(cuts) - 1;
  SurfaceMesh mesh = mesh_shape(Box{{0, 0, 0}, {1, 1.0 * rows, 1}}, 1.5);
  for (Vec3& vertex : mesh.vertices) {
    const auto row = static_cast<int>(std::min(vertex.y, rows - 1.0));
    vertex = size.x * vertex.x * Vec3{2, 2, 1} +
             size.y * std::lerp(cuts[row], cuts[row + 1], vertex.y - row) * Vec3{-2, 1, 2} +
             size.z * vertex.z * Vec3{1, -2, 2};
  }
  return shared(std::move(mesh));
}

/// Gauss's law: from a triangle of a closed surface, the others fill half of all directions.
TEST_P(ClosedForm, NeedlesAndThinPlatesObeyGausssLaw) {
  for (const double thickness : {0.3, 1e-2, 1e-4})
    for (const Options& options : {Options{1e-3}, Options{1e-6}, Options{1e-3, Precision::float32}}) {
      if (options.precision == Precision::float32 && thickness < 1e-3) continue;
      const double first = options.precision == Precision::float32 ? 2e-3 : 1e-5;
      const Space space(
          box_with_rows({1, 0.7, thickness}, std::array{0.0, first, 8 * first, 0.03, 0.4, 0.99, 1.0}),
          Basis::constant);
      AssemblyReport report;
      const Vector sums =
          assemble(device(), double_layer(laplace), space, space, options, &report).apply(ones(space));
      const Vector adjoint =
          assemble(device(), adjoint_double_layer(laplace), space, space, options, &report).download();
      EXPECT_EQ(report.unresolved_pairs, 0) << thickness << " " << options.tolerance;
      double worst = 0;
      for (int j = 0; const double area : space.integrals()) {
        Complex column = 0;
        for (int i = 0; i < space.size(); ++i) column += adjoint[i * space.size() + j];
        worst = std::max({worst, std::abs(sums[j++] / area + 0.5), std::abs(column / area + 0.5)});
      }
      EXPECT_LT(worst, options.tolerance) << thickness;
    }
}

/// Linear functions take the cells in all four directions, or those along the edges.
TEST_P(ClosedForm, AgreesWithTheSumOverLinearFunctions) {
  std::mt19937 engine(3);
  const auto random = [&] { return std::uniform_real_distribution(-1.0, 1.0)(engine); };
  for (int round = 0; round < 100; ++round) {
    SurfaceMesh mesh{{}, {{0, 1, 2}, {3, 4, 5}}};
    const double gap = std::pow(10, random() - 1.3);
    for (const double side : {-1, 1}) {
      const double width = std::pow(10, random() - 1), slope = round % 2 == 0 ? 0 : std::pow(random(), 2);
      for (int corner = 0; corner < 3; ++corner) {
        const double y = width * random();
        mesh.vertices.push_back({random(), y, side * (gap / 2 + slope * (y + width))});
      }
    }
    const MeshPointer pair = shared(mesh);
    const Space test(pair, Basis::constant, {std::vector{0}}), trial(pair, Basis::constant, {std::vector{1}}),
        linear(pair, Basis::linear, {std::vector{1}});
    const auto exact = [&](const Operator& op) {
      return assemble(device(), op, test, linear, {1e-8}).apply(ones(linear))[0].real();
    };
    // The normal derivatives may vanish, so their errors count against the potential over the size.
    const double energy = exact(single_layer(laplace));
    for (const Operator& op :
         {single_layer(laplace), Operator{laplace, 0.5, 1, 0}, Operator{laplace, 0, 0, 1}}) {
      const double expected = exact(op);
      for (const double tolerance : {1e-3, 1e-6}) {
        EXPECT_NEAR(assemble(device(), op, test, trial, {tolerance}).download()[0].real(), expected,
                    2 * tolerance * std::max(energy, std::abs(expected)))
            << round;
      }
    }
  }
}

}  // namespace
}  // namespace fieldline::bem
