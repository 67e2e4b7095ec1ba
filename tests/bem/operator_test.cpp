#include <nlohmann/json.hpp>
#include <set>

#include "base/quadrature.hpp"
#include "bem/assembly/programs.hpp"
#include "bem/helpers.hpp"
#include "fieldline/io/surface_file.hpp"
#include "geometry/refine.hpp"

namespace fieldline::bem {
namespace {

const Equation laplace = Equation::laplace(), helmholtz = Equation::helmholtz(2.5);

MeshPointer ellipsoid() {
  Warnings warnings;
  return shared(read_surface(data_file("ellipsoid.msh"), warnings));
}

double f(Vec3 p) { return 1 + p.x + 2 * p.y * p.z; }
double g(Vec3 p) { return 2 - p.y + p.x * p.x + p.z; }

FIELDLINE_DEVICE_SUITE(Operators);

/// Against the values of Bempp-cl: 1e-4 by default and 1e-6 at a tolerance of 1e-7.
void expect_reference_values(const Device& device, const std::string& family, const Equation& equation) {
  const auto reference = nlohmann::json::parse(read_file(data_file("ellipsoid_operators.json")));
  const std::map<std::string, Operator> operators{{"single_layer", single_layer(equation)},
                                                  {"double_layer", double_layer(equation)},
                                                  {"adjoint_double_layer", adjoint_double_layer(equation)},
                                                  {"hypersingular", hypersingular(equation)}};
  for (const auto& [name, op] : operators)
    for (const Basis basis : {Basis::constant, Basis::linear}) {
      if (basis == Basis::constant && name != "single_layer") continue;
      const auto& values =
          reference[basis == Basis::constant ? "P0" : "P1"][fmt::format("{}.{}", family, name)];
      const bool is_symmetric_form = values.contains("fAf");
      const auto& given = values[is_symmetric_form ? "fAf" : "fAg"];
      const Complex expected = given.is_array() ? Complex(given[0], given[1]) : Complex(given.get<double>());
      const Space space(ellipsoid(), basis);
      for (const auto& [tolerance, allowed] : {std::pair(Options().tolerance, 1e-4), std::pair(1e-7, 1e-6)}) {
        const DenseMatrix matrix = assemble(device, op, space, space, {tolerance});
        EXPECT_LT(std::abs(form(interpolate(space, f),
                                matrix.apply(interpolate(space, is_symmetric_form ? f : g))) /
                               expected -
                           1.0),
                  allowed)
            << name;
        EXPECT_NEAR(length(matrix.download()) / values["frobenius"].get<double>(), 1, allowed) << name;
      }
    }
}

TEST_P(Operators, LaplaceMatchesTheReference) { expect_reference_values(device(), "laplace", laplace); }
TEST_P(Operators, HelmholtzMatchesTheReference) { expect_reference_values(device(), "helmholtz", helmholtz); }
TEST_P(Operators, ModifiedHelmholtzMatchesTheReference) {
  expect_reference_values(device(), "modified_helmholtz", Equation::modified_helmholtz(1.5));
}

TEST(Identity, MatchesTheReference) {
  const Space space(ellipsoid(), Basis::linear);
  EXPECT_NEAR(form(interpolate(space, f), identity(space, space).apply(interpolate(space, g))).real(),
              15.003269203127964, 1e-12);
}

TEST_P(Operators, EntriesMeetTheToleranceInBothPrecisions) {
  const Space space(ellipsoid(), Basis::linear);
  const Operator burton_miller{helmholtz, 0.3, -1, 0.2, Complex(0, 0.4)};
  const Vector exact = assemble(device(), burton_miller, space, space, {1e-8}).download();
  for (const double tolerance : {1e-2, 1e-4, 1e-6})
    EXPECT_LT(relative_error(assemble(device(), burton_miller, space, space, {tolerance}).download(), exact),
              tolerance);
  EXPECT_LT(
      relative_error(assemble(device(), burton_miller, space, space, {1e-4, Precision::float32}).download(),
                     exact),
      1e-4);
}

/// On the unit sphere z is an eigenfunction of every operator. The flat triangles limit the order to 2.
TEST_P(Operators, EigenvaluesOnTheSphereConvergeAtSecondOrder) {
  const Complex k(2, 0.5), i(0, 1), wave = std::exp(i * k);
  const Complex j = std::sin(k) / (k * k) - std::cos(k) / k, h = -wave * (k + i) / (k * k);
  const Complex dj = std::sin(k) / k - 2.0 * j / k, dh = -i * wave / k - 2.0 * h / k;
  const Equation damped = Equation::helmholtz(k);
  const std::vector<std::pair<Operator, Complex>> cases{
      {single_layer(laplace), 1.0 / 3},
      {double_layer(laplace), -1.0 / 6},
      {hypersingular(laplace), 2.0 / 3},
      {single_layer(damped), i * k * j * h},
      {adjoint_double_layer(damped), i * k * k * dj * h - 0.5},
      {hypersingular(damped), -i * k * k * k * dj * dh}};
  for (const auto& [op, eigenvalue] : cases) {
    std::vector<double> errors;
    for (const int level : {2, 3}) {
      const Space space(shared(octahedral_sphere(level)), Basis::linear);
      const Vector z = interpolate(space, [](Vec3 p) { return p.z; });
      errors.push_back(std::abs(form(z, assemble(device(), op, space, space, {1e-6}).apply(z)) -
                                eigenvalue * 4.0 * pi / 3.0));
    }
    EXPECT_NEAR(std::log2(errors[0] / errors[1]), 2, 0.25) << eigenvalue;
  }
}

/// Green's identity holds exactly on any polyhedron for a linear function: V du/dn = (1/2 + K) u, and
/// W u = (1/2 - K') du/dn. Returns the larger relative defect.
double calderon_defect(const Device& device, const MeshPointer& mesh, double tolerance) {
  const Space values(mesh, Basis::linear), fluxes(mesh, Basis::constant);
  const Vec3 slope{0.3, -0.5, 0.8};
  const Vector u = interpolate(values, [&](Vec3 p) { return 0.2 + dot(slope, p); });
  Vector flux;
  for (const auto& element : fluxes.elements()) flux.emplace_back(dot(slope, fluxes.normal(element)));
  AssemblyReport report;
  const auto apply = [&](const Operator& op, const Space& test, const Space& trial, const Vector& x) {
    return assemble(device, op, test, trial, {tolerance}, &report).apply(x);
  };
  const Vector mass_u = identity(fluxes, values).apply(u), mass_flux = identity(values, fluxes).apply(flux);
  const Vector first = combined(combined(apply(single_layer(laplace), fluxes, fluxes, flux), -1,
                                         apply(double_layer(laplace), fluxes, values, u)),
                                -0.5, mass_u);
  const Vector second = combined(combined(apply(hypersingular(laplace), values, values, u), 1,
                                          apply(adjoint_double_layer(laplace), values, fluxes, flux)),
                                 -0.5, mass_flux);
  EXPECT_EQ(report.unresolved_pairs, 0);
  return std::max(length(first) / length(mass_u), length(second) / length(mass_flux));
}

TEST_P(Operators, GreensIdentityHoldsOnNeedlesAndFlatObtuseTriangles) {
  SurfaceMesh mesh = mesh_shape(Box{{0, 0, 0}, {1, 0.005, 0.007}}, 2);
  const auto [a, b, c] = mesh.triangles.back();
  const int inner = count_of(mesh.vertices);
  mesh.vertices.push_back(centroid(mesh.corners(11)));
  mesh.triangles.back() = {a, b, inner};
  mesh.triangles.insert(mesh.triangles.end(), {{b, c, inner}, {c, a, inner}});
  EXPECT_LT(calderon_defect(device(), shared(mesh), 1e-6), 1e-6);
}

TEST_P(Operators, GreensIdentityHoldsAcrossAThinGap) {
  SurfaceMesh mesh = mesh_shape(Box{{0, 0, 0}, {1, 1, 0.5}}, 0.8);
  append(mesh, mesh_shape(Box{{0.13, -0.21, 0.5005}, {0.9, 0.83, 1}}, 0.8));
  EXPECT_LT(calderon_defect(device(), shared(mesh), 1e-4), 1e-4);
  EXPECT_LT(calderon_defect(device(), shared(mesh), 1e-7), 1e-7);
}

TEST_P(Operators, ANeedlesTipBesideAnotherIsResolved) {
  const SurfaceMesh needles{
      {{0, 0, 0}, {1, 0.004, 0}, {1, -0.004, 0}, {0.5, 0, 1e-5}, {0.7, 0.004, 1}, {0.7, -0.004, 1}},
      {{0, 1, 2}, {3, 4, 5}}};
  const Space space(shared(needles), Basis::constant);
  AssemblyReport report;
  const auto entry = [&](double tolerance) {
    return assemble(device(), single_layer(laplace), space, space, {tolerance}, &report).download()[1].real();
  };
  const double coarse = entry(1e-4);
  EXPECT_EQ(report.unresolved_pairs, 0);
  EXPECT_NEAR(coarse / entry(1e-7), 1, 1e-4);
}

/// A coarse pair that lies flat goes by its edges; the same surfaces in small triangles go by cells.
TEST_P(Operators, FlatPairsAgreeWithTheirRefinement) {
  const SurfaceMesh low{{{0, 0, 0}, {1, 0, 0}, {0.2, 0.9, 0}}, {{0, 1, 2}}},
      high{{{0.1, -0.2, 0.08}, {0.9, 0.5, 0.12}, {-0.2, 0.6, 0.1}}, {{0, 2, 1}}};
  const Operator op{Equation::helmholtz({3, 0.5}), 1, {0.3, 0.2}, -0.7, {0, 0.2}};
  const auto value = [&](double size) {
    const Space test(shared(refine(high, size)), Basis::linear),
        trial(shared(refine(low, size)), Basis::linear);
    return form(interpolate(test, [](Vec3 p) { return 1 + p.x - 2 * p.y; }),
                assemble(device(), op, test, trial, {1e-7}).apply(interpolate(trial, [](Vec3 p) {
                  return 0.5 - p.x + p.y;
                })));
  };
  EXPECT_LT(std::abs(value(2) / value(0.15) - 1.0), 1e-7);
}

/// The integral of 1 / r over the unit square twice is 4 (asinh 1 + (1 - sqrt 2) / 3).
TEST_P(Operators, TwoMeshesOfOneSquareGiveItsExactEnergy) {
  const Space test(shared(mesh_shape(Box{{0, 0, 0}, {1, 1, 0}}, 0.8)), Basis::constant),
      trial(shared(mesh_shape(Box{{0, 0, 0}, {1, 1, 0}}, 0.5)), Basis::constant);
  for (const Space& other : {test, trial})
    EXPECT_NEAR(
        form(ones(test), assemble(device(), single_layer(laplace), test, other, {1e-6}).apply(ones(other)))
                .real() *
            pi,
        std::asinh(1.0) + (1 - std::sqrt(2.0)) / 3, 1e-6);
}

TEST_P(Operators, SpacesOnGroupsGiveBlocksAndReversedNormalsGiveSigns) {
  const MeshPointer cube = shared(mesh_shape(Box{{0, 0, 0}, {1, 1, 1}}, 0.5));
  const std::vector<int> top = triangles_in(*cube, std::array<std::string, 1>{"zmax"});
  const Space whole(cube, Basis::discontinuous_linear), part(cube, Basis::discontinuous_linear, {top, top});
  const Vector all = assemble(device(), double_layer(laplace), whole, whole, {1e-7}).download();
  Vector expected;
  for (int row = 0; row < whole.size(); ++row)
    for (int column = 0; column < part.size(); ++column)
      expected.push_back(-all[row * whole.size() + 3 * top[column / 3] + column % 3]);
  EXPECT_LT(
      relative_error(assemble(device(), double_layer(laplace), whole, part, {1e-7}).download(), expected),
      1e-7);
  EXPECT_EQ(Space(cube, Basis::linear, {top}).size(), 16);
  EXPECT_EQ(Space(cube, Basis::linear, {top, {}, false}).size(), 4);
}

TEST_P(Operators, TheNearFieldAndTheFarRuleMakeUpTheMatrix) {
  const MeshPointer mesh = shared(octahedral_sphere(3));
  const Space space(mesh, Basis::linear);
  const Vector x = interpolate(space, g);
  const NearField near = assemble_near_field(device(), single_layer(helmholtz), space, space, {1e-3});
  const std::set<std::array<int, 2>> is_near(near.pairs.begin(), near.pairs.end());
  EXPECT_LT(is_near.size(), 512 * 512 / 8);
  const std::vector<TrianglePoint> rule = triangle_rule(near.report.far_degree);
  Vector product = near.matrix.apply(x);
  for (const auto& test : space.elements())
    for (const auto& trial : space.elements()) {
      if (is_near.contains({test.triangle, trial.triangle})) continue;
      const Corners a = mesh->corners(test.triangle), b = mesh->corners(trial.triangle);
      for (const TrianglePoint& p : rule)
        for (const TrianglePoint& q : rule) {
          const double r = distance(point_at(a, p.barycentric), point_at(b, q.barycentric));
          const Complex density = q.barycentric[0] * x[trial.functions[0]] +
                                  q.barycentric[1] * x[trial.functions[1]] +
                                  q.barycentric[2] * x[trial.functions[2]];
          for (int corner = 0; corner < 3; ++corner)
            product[test.functions[corner]] += area(a) * area(b) * p.weight * q.weight *
                                               p.barycentric[corner] * std::polar(1 / (4 * pi * r), 2.5 * r) *
                                               density;
        }
    }
  const Space copy(mesh, Basis::linear);  // another object, so that the symmetry is not used
  EXPECT_LT(
      relative_error(assemble(device(), single_layer(helmholtz), space, copy, {1e-3}).apply(x), product),
      1e-10);
  EXPECT_LT(relative_error(
                apply_in_pieces(device(), single_layer(helmholtz), space, space, std::array{x}, 1, {1e-3})[0],
                product),
            1e-3);
}

TEST_P(Operators, ResultsRepeatExactlyAndSurviveNanometresFarFromTheOrigin) {
  SurfaceMesh tiny = *ellipsoid();
  for (Vec3& vertex : tiny.vertices) vertex = 1e-9 * vertex + Vec3{1e-3, 0, 0};
  const Space space(ellipsoid(), Basis::linear), small(shared(tiny), Basis::linear);
  const Vector matrix = assemble(device(), hypersingular(laplace), space, space).download();
  EXPECT_EQ(assemble(device(), hypersingular(laplace), space, space).download(), matrix);
  const Vector scaled =
      assemble(device(), hypersingular(laplace), small, small, {1e-4, Precision::float32}).download();
  EXPECT_LT(relative_error(combined(Vector(scaled.size()), 1e9, scaled), matrix), 1e-4);
}

TEST(OperatorArguments, RefuseWhatHasNoMeaning) {
  const Device device = Device::open("cpu");
  const Space constant(ellipsoid(), Basis::constant);
  EXPECT_ERROR(assemble(device, hypersingular(laplace), constant, constant), InputError, "needs linear");
  EXPECT_ERROR(assemble(device, single_layer(laplace), constant, constant, {0}), InputError, "tolerance");
  EXPECT_ERROR(identity(constant, Space(shared(octahedral_sphere(1)), Basis::constant)), InputError,
               "same mesh");
  EXPECT_ERROR(Space(shared({{{0, 0, 0}, {1, 0, 0}, {2, 0, 0}}, {{0, 1, 2}}}), Basis::constant), InputError,
               "area");
}

TEST(Nvrtc, CompilesTheBoundaryElementKernels) {
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const int flag = precision == Precision::float64 ? 1 : 0;
    Specialization options =
        specialize_green(flag == 1 ? Equation::helmholtz({1, 1}) : laplace, flag == 1, precision);
    options.define("IS_MIXED", flag).define("CORNERS", 1 + 2 * flag).define("HAS_GRADIENT", flag);
    EXPECT_THAT(compile_for_cuda(dense_program(), Specialization{precision}.define("PARTS", 1 + flag), 90),
                testing::HasSubstr("multiply"));
    for (const Program& program :
         {setup_program(), near_program(), field_program(), far_program(), leaf_program()})
      EXPECT_THAT(compile_for_cuda(program, specialize_far(options, std::vector(12, 0.25), flag == 1), 90),
                  testing::HasSubstr("ELF"));
    const Arithmetic arithmetic{Device::open("cpu"), flag == 1 ? helmholtz : laplace, flag == 1, precision};
    EXPECT_THAT(compile_for_cuda(compressed_program(), arithmetic.specialization(flag == 1 ? BATCH : 1), 90),
                testing::HasSubstr("couple_skeletons"));
  }
}

}  // namespace
}  // namespace fieldline::bem
