#include "fieldline/bem/potential.hpp"

#include "bem/helpers.hpp"

namespace fieldline::bem {
namespace {

FIELDLINE_DEVICE_SUITE(Potentials);

TEST_P(Potentials, GreensFunctionsMatchTheirFormula) {
  const std::vector<Vec3> x{{1e4, 0, 0}, {1e4, 2, 1}}, y{{1e4, 1e-3, 0}, {1e4 + 3, 0, 0}, {1e4, -1, 5}};
  const Equation equation = Equation::helmholtz({7, 0.2});
  for (const Precision precision : {Precision::float64, Precision::float32}) {
    const auto grid = green_on_grid(device(), equation, x, y, precision);
    for (int k = 0; k < 6; ++k) {
      const Vec3 d = x[k / 3] - y[k % 3];
      const Complex ik = Complex(0, 1) * equation.wavenumber(),
                    value = std::exp(ik * norm(d)) / (4 * pi * norm(d));
      const Complex slope = value * (ik - 1 / norm(d)) / norm(d);
      for (const FieldSample& sample : {grid[k], green(equation, x[k / 3], y[k % 3])})
        EXPECT_LT(relative_error({sample.value, sample.gradient[0], sample.gradient[1], sample.gradient[2]},
                                 {value, slope * d.x, slope * d.y, slope * d.z}),
                  precision == Precision::float64 ? 1e-10 : 2e-5);
    }
    EXPECT_EQ(green_on_pairs(device(), equation, x, std::span(y).first(2), precision)[1].value,
              grid[4].value);
  }
}

/// S du/dn - D u is a linear function u inside a polyhedron, and zero outside.
TEST_P(Potentials, ReproduceALinearFunctionUpToTheSurface) {
  const MeshPointer cube = shared(mesh_shape(Box{{0, 0, 0}, {1, 1, 1}}, 0.4));
  const Space values(cube, Basis::linear), fluxes(cube, Basis::constant);
  const Vec3 slope{0.3, -0.5, 0.8};
  Vector flux;
  for (const auto& element : fluxes.elements()) flux.emplace_back(dot(slope, fluxes.normal(element)));
  const Potential potential{
      Equation::laplace(), SurfaceFunction{fluxes, flux},
      SurfaceFunction{values, interpolate(values, [&](Vec3 p) { return -1 - dot(slope, p); })}};
  std::vector<Vec3> points;
  for (const double depth : {0.4, 0.03, 1e-3, 1e-6, -1e-6, -0.03,
                             -5.0})  // over a face, an edge of the mesh, a vertex and a corner
    points.insert(points.end(),
                  {{0.31, 0.43, depth}, {0.25, 0.43, depth}, {0.5, 0.5, depth}, {depth, depth, depth}});
  for (const double tolerance : {1e-4, 1e-7}) {
    const auto samples = evaluate_with_gradient(device(), potential, points, {tolerance});
    const Vector plain = evaluate(device(), potential, points, {tolerance});
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double inside = points[i].z > 0 ? 1 : 0;
      EXPECT_NEAR(plain[i].real(), inside * (1 + dot(slope, points[i])), tolerance) << i;
      for (int axis = 0; axis < 3; ++axis)  // rounding grows as the inverse square of the distance
        EXPECT_NEAR(samples[i].gradient[axis].real(), inside * slope[axis],
                    tolerance + 1e-16 / std::pow(points[i].z, 2))
            << i;
    }
  }
  EXPECT_NEAR(evaluate(device(), potential, std::array{Vec3{0.31, 0.43, 0}})[0].real(),
              (1 + dot(slope, {0.31, 0.43, 0})) / 2, 1e-4);
}

/// D u - S du/dn of a source inside the sphere is that source's field outside.
TEST_P(Potentials, OfAPointSourceConvergeAtSecondOrder) {
  const Equation equation = Equation::helmholtz(2);
  const Vec3 center{5, 0, 0}, source = center + Vec3{0.1, 0.2, 0}, point = center + Vec3{1, 1, 0.5},
                              direction{0, 0.6, 0.8};
  std::vector<std::array<double, 3>> errors;
  for (const int level : {3, 4}) {
    SurfaceMesh sphere = octahedral_sphere(level);
    for (Vec3& vertex : sphere.vertices) vertex = vertex + center;
    const MeshPointer mesh = shared(sphere);
    const Space values(mesh, Basis::linear), fluxes(mesh, Basis::constant);
    Vector minus_flux = project(fluxes, [&](Vec3 p, Vec3 n) {
      const auto gradient = green(equation, p, source).gradient;
      return gradient[0] * n.x + gradient[1] * n.y + gradient[2] * n.z;
    });
    for (int t = 0; t < fluxes.size(); ++t) minus_flux[t] /= -area(mesh->corners(t));
    const Potential potential{equation, SurfaceFunction{fluxes, minus_flux},
                              SurfaceFunction{values, interpolate(values, [&](Vec3 p) {
                                                return green(equation, p, source).value;
                                              })}};
    const FieldSample found = evaluate_with_gradient(device(), potential, std::array{point}, {1e-6})[0],
                      exact = green(equation, point, source);
    errors.push_back({std::abs(found.value - exact.value), std::abs(found.gradient[1] - exact.gradient[1]),
                      std::abs(far_field(device(), potential, std::array{3 * direction})[0] -
                               std::polar(1 / (4 * pi), -2 * dot(direction, source)))});
  }
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(std::log2(errors[0][k] / errors[1][k]), 2, 0.25) << k;
}

TEST_P(Potentials, TheFarFieldOfAPlateOfManyWavelengthsIsASinc) {
  const Space plate(shared(mesh_shape(Box{{-0.5, -0.5, 0}, {0.5, 0.5, 0}}, 2)), Basis::constant);
  const Complex found = far_field(device(), {Equation::helmholtz(50), SurfaceFunction{plate, ones(plate)}},
                                  std::array{Vec3{0.6, 0, 0.8}}, {1e-7})[0];
  EXPECT_LT(std::abs(4 * pi * found - std::sin(15.0) / 15), 1e-7);
}

}  // namespace
}  // namespace fieldline::bem
