#include "fieldline/bem/solve.hpp"

#include "bem/helpers.hpp"
#include "fieldline/bem/settings.hpp"

namespace fieldline::bem {
namespace {

FIELDLINE_DEVICE_SUITE(Solvers);

/// A system whose solution is `x`.
LinearSystem system_for(const Device& device, const Operator& op, const Space& space, const Vector& x) {
  DenseMatrix matrix = assemble(device, op, space, space);
  std::vector<Vector> b{matrix.apply(x), Vector(x.size())};
  return {std::move(matrix), std::move(b), space.positions(), space.integrals(), !op.is_complex()};
}

Complex wavy(Vec3 p) { return std::polar(1.0, 5 * p.x) + p.y; }

TEST_P(Solvers, AllFindTheSolution) {
  const MeshPointer sphere = shared(octahedral_sphere(3));
  const Operator real = single_layer(Equation::laplace()),
                 complex{Equation::helmholtz(2.5), 0.3, -1, 0, Complex(0, 0.4)};
  using enum SolverMethod;
  for (const auto& [op, method] :
       {std::pair(real, lu), {real, cg}, {real, gmres}, {complex, lu}, {complex, gmres}}) {
    const Space space(sphere, op.is_complex() ? Basis::linear : Basis::constant);
    const Vector x = interpolate(space, wavy);
    LinearSystem system = system_for(device(), op, space, x);
    SolverReport report;
    const std::vector<Vector> found = solve(system, {method, {1e-11}}, report);
    EXPECT_LT(relative_error(found[0], x), 1e-8) << name_of(method);
    EXPECT_EQ(length(found[1]), 0);
    EXPECT_EQ(report.iterations == 0, method == lu);
  }
}

TEST_P(Solvers, IterationsBarelyGrowWithTheMesh) {
  for (const int level : {3, 4}) {
    const Space space(shared(octahedral_sphere(level)), Basis::constant);
    LinearSystem system =
        system_for(device(), single_layer(Equation::laplace()), space, interpolate(space, wavy));
    SolverReport report;
    (void)solve(system, {SolverMethod::cg, {1e-8}}, report);
    EXPECT_LE(report.iterations, 12);
  }
}

TEST(SolverFailures, AreErrors) {
  const Device device = Device::open("cpu");
  const Space space(shared(octahedral_sphere(3)), Basis::constant);
  LinearSystem system =
      system_for(device, single_layer(Equation::laplace()), space, interpolate(space, wavy));
  SolverReport report;
  EXPECT_ERROR(solve(system, {SolverMethod::gmres, {1e-10, 2}}, report), RunError, "after 2 iterations");
  EXPECT_ERROR(solve(system, {SolverMethod::cg, {1e-30}}, report), RunError, "did not converge");
  DenseMatrix zero(device, {3, 3});
  EXPECT_ERROR(solve_by_lu(zero, std::array{Vector(3, 1)}), RunError, "singular");
}

TEST(SensitiveSystem, IsAssembledOnceWhereItsTighteningIsExpected) {
  const Space space(shared(octahedral_sphere(1)), Basis::constant);
  std::vector<double> tolerances;
  const SensitiveSystem sensitive{[&](const Options& options, AssemblyReport&) {
                                    tolerances.push_back(options.tolerance);
                                    return system_for(Device::open("cpu"), single_layer(Equation::laplace()),
                                                      space, ones(space));
                                  },
                                  [](const LinearSystem&, const std::vector<Vector>&) { return 8.0; }};
  SolveSettings settings{{1e-3}};
  SolveReport report;
  (void)solve_to_tolerance(sensitive, settings, report);
  settings.expected_tightening = report.tightening;
  (void)solve_to_tolerance(sensitive, settings, report);
  EXPECT_THAT(tolerances, testing::ElementsAre(1e-3, 1e-3 / 8, 1e-3 / 8));
}

}  // namespace
}  // namespace fieldline::bem
