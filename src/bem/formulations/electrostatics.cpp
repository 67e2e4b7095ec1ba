// With s the total charge density over epsilon_0, the potential is V s and the normal field is s / 2 - K' s
// in front of a triangle and -s / 2 - K' s behind it. So the free charge density is
//   epsilon_0 ((front + back) / 2 s + (back - front) K' s),
// which vanishes on an interface, while on a conductor V s is given. A ground adds the mirror image of
// everything, at the opposite potentials.

#include "fieldline/bem/electrostatics.hpp"

#include "base/quadrature.hpp"
#include "bem/spaces/layout.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/bem/potential.hpp"

namespace fieldline::bem {
namespace {

/// With interfaces. The sparse inverse sees how they couple to the conductors and to each other, but its
/// iterations grow with the mesh.
constexpr int least_multilevel_unknowns = 60000;

/// The least height over a triangle at which its field can be told from that behind it.
double clearance(const Corners& corners, Vec3 point, Precision precision) {
  return (precision == Precision::float64 ? 1e-6 : 1e-3) * width(corners) + 1e-14 * norm(point);
}

/// `of_conductors` on their unknowns, which come first, and the inverse of the identity's term on the rest.
LinearMap inverse_by_parts(LinearMap of_conductors, int conductor_unknowns, const Space& space,
                           const Vector& factors) {
  if (conductor_unknowns == space.size()) return of_conductors;
  Vector divisors(space.size());
  for (const Space::Element& element : space.elements())
    for (const int function : element.functions) divisors[function] = factors[element.triangle];
  return [=, of_mass = mass_inverse(space)](const Vector& x) {
    Vector y = of_mass(x);
    std::ranges::copy(of_conductors({x.begin(), x.begin() + conductor_unknowns}), y.begin());
    for (int k = conductor_unknowns; k < count_of(y); ++k) y[k] /= divisors[k].real();
    return y;
  };
}

}  // namespace

Equation Electrostatics::equation() const {
  return Equation::modified_helmholtz(model_.inverse_screening_length);
}

LinearSystem Electrostatics::assemble_system(const Device& device, const Options& options, bool is_compressed,
                                             AssemblyReport& report) const {
  std::vector<int> conductors, interfaces;
  for (const Space::Element& element : space_.elements())
    (surroundings_[element.triangle].conductor >= 0 ? conductors : interfaces).push_back(element.triangle);

  const DenseMatrix::Shape shape{space_.size(), space_.size(), false, options.precision};
  LinearSystem system{{device, {}},
                      {model_.conductors.size(), Vector(space_.size())},
                      space_.positions(),
                      space_.integrals(),
                      interfaces.empty()};
  const Space on_conductors = interfaces.empty() ? space_ : Space(space_.mesh(), model_.basis, {conductors});
  // It gives the interfaces' rows the unit of the others.
  const double length = bounding_box(model_.mesh->vertices).diagonal();
  Vector factors(surroundings_.size());
  for (const int t : interfaces)
    factors[t] = length * (surroundings_[t].front + surroundings_[t].back) /
                 (2 * (surroundings_[t].back - surroundings_[t].front));
  const auto fill = [&](auto matrix) {
    const double fraction = 1.0 * on_conductors.size() / space_.size();
    assemble_rows(matrix, 0, single_layer(equation()), on_conductors, space_, options.part(0, fraction),
                  &report);
    if (interfaces.empty()) return matrix;
    const Space on_interfaces(space_.mesh(), model_.basis, {interfaces});
    assemble_rows(matrix, on_conductors.size(), {equation(), 0, 0, length, 0}, on_interfaces, space_,
                  options.part(fraction, 1), &report);
    matrix.add(identity(on_interfaces, space_, factors), on_conductors.size());
    return matrix;
  };
  if (is_compressed) {
    const CompressedMatrix matrix = fill(CompressedMatrix(device, shape));
    if (!interfaces.empty() && space_.size() < least_multilevel_unknowns)
      system.compressed = {matrix, each_by(sparse_inverse(matrix, system.positions)), "sparse-inverse"};
    else
      system.compressed = {matrix,
                           each_by(inverse_by_parts(single_layer_inverse(matrix, on_conductors, equation()),
                                                    on_conductors.size(), space_, factors)),
                           "multilevel"};
  } else {
    system.matrix = interfaces.empty()
                        ? assemble(device, single_layer(equation()), space_, space_, options, &report)
                        : fill(DenseMatrix(device, shape));
  }
  for (const Space::Element& element : space_.elements())
    if (const int c = surroundings_[element.triangle].conductor; c >= 0)
      for (const int function : element.functions)
        system.right_hand_sides[c][function] =
            (is_image(element.triangle) ? -1 : 1) * system.integrals[function];
  return system;
}

void Electrostatics::find_free_charges(const Device& device, const Options& options) {
  const SurfaceMesh& mesh = *model_.mesh;
  std::vector<int> two_sided;  // conductors' triangles between different permittivities
  for (int t = 0; t < mesh.triangle_count(); ++t)
    if (surroundings_[t].conductor >= 0 && surroundings_[t].front != surroundings_[t].back)
      two_sided.push_back(t);
  std::vector<Vector> fluxes;
  if (!two_sided.empty())
    fluxes = apply_once(device, adjoint_double_layer(equation()),
                        Space(space_.mesh(), Basis::constant, {two_sided}), space_, densities_, options);

  const std::size_t count = densities_.size();
  free_charges_.assign(count, std::vector<double>(mesh.triangles.size()));
  capacitance_.assign(count, std::vector<double>(count));
  for (std::size_t j = 0; j < count; ++j) {
    const SurfaceFunction density{space_, densities_[j]};
    int next_flux = 0;
    for (const Space::Element& element : space_.elements()) {
      const auto [conductor, front, back] = surroundings_[element.triangle];
      if (conductor < 0 || is_image(element.triangle)) continue;
      double charge = (front + back) / 2 * area(mesh.corners(element.triangle)) *
                      density.at(element, middle_of_triangle).real();
      if (front != back) charge += (back - front) * fluxes[j][next_flux++].real();
      free_charges_[j][element.triangle] = vacuum_permittivity * charge;
      capacitance_[conductor][j] += vacuum_permittivity * charge;
    }
  }
}

double Electrostatics::cancellation(const LinearSystem& system, const std::vector<Vector>& densities) const {
  const double radius = bounding_box(model_.mesh->vertices).diagonal() / 2;
  double largest = 1;
  for (std::size_t j = 0; j < densities.size(); ++j) {
    double absolute_charge = 0, own_charge = 0;
    for (int k = 0; k < space_.size(); ++k) {
      absolute_charge += std::abs(densities[j][k]) * system.integrals[k];
      own_charge += (densities[j][k] * system.right_hand_sides[j][k]).real();
    }
    largest = std::max(largest, absolute_charge * absolute_charge / (4 * pi * radius * std::abs(own_charge)));
  }
  return largest / (1 + radius * model_.inverse_screening_length);
}

SolveReport Electrostatics::solve(const Device& device, const SolveSettings& settings) {
  // Errors of the matrix are magnified where the answer is a small difference: inside a dielectric by the
  // ratio of the permittivities, and across a narrow gap by the cancellation, which shows only in a first
  // solution. The allowances are what the margin of the tolerance covers.
  constexpr double contrast_allowance = 4, cancellation_allowance = 20, smallness_allowance = 1000;
  double tightening = 1;
  for (const Surroundings& around : surroundings_)
    if (around.front * around.back > 0)
      tightening = std::max(
          tightening, std::max(around.front / around.back, around.back / around.front) / contrast_allowance);
  // So are they on a conductor that is tiny beside the rest: it feels only how much their potential varies.
  const double extent = space_.layout().bounds.diagonal();
  for (const Conductor& conductor : model_.conductors) {
    Bounds bounds;
    for (const int t : conductor.triangles)
      for (const Vec3& corner : model_.mesh->corners(t)) bounds.add(corner);
    tightening = std::max(tightening, extent / bounds.diagonal() / smallness_allowance);
  }
  const Progress& progress = settings.options.progress;
  const double fraction = solids_.empty() ? 1 : 0.5;

  const bool is_compressed = settings.compresses(device, unknowns(), false);
  // A residual that gathers on a few of very many triangles is small in its norm, but not in their charge.
  const double residual_tightening = is_compressed ? std::max(1.0, std::sqrt(unknowns()) / 10) : 1;
  const SensitiveSystem sensitive{[&](const Options& options, AssemblyReport& assembly) {
                                    return assemble_system(device, options, is_compressed, assembly);
                                  },
                                  [&](const LinearSystem& system, const std::vector<Vector>& densities) {
                                    return cancellation(system, densities) / cancellation_allowance;
                                  },
                                  tightening, residual_tightening};
  SolveSettings first = settings;
  first.options.progress = progress.part(0, fraction, "solving");
  SolveReport report;
  densities_ = solve_to_tolerance(sensitive, first, report);

  const Stopwatch watch;
  find_free_charges(device,
                    settings.for_matrix(report.tolerance, progress.part(fraction, 1, "finding charges")));
  report.assembly_seconds += watch.seconds();
  return report;
}

SurfaceFunction Electrostatics::density_at(std::span<const double> potentials) const {
  if (potentials.size() != densities_.size())
    throw InputError("{} potentials were given, and {} conductors have been solved for", potentials.size(),
                     densities_.size());
  SurfaceFunction density{space_, Vector(space_.size())};
  for (std::size_t j = 0; j < potentials.size(); ++j)
    for (int k = 0; k < space_.size() && potentials[j] != 0; ++k)
      density.coefficients[k] += potentials[j] * densities_[j][k];
  return density;
}

std::vector<double> Electrostatics::free_charge_density(std::span<const double> potentials) const {
  std::vector<double> values(model_.mesh->triangles.size());
  for (std::size_t j = 0; j < potentials.size(); ++j)
    for (int t = 0; t < count_of(values); ++t)
      values[t] += potentials[j] * free_charges_.at(j)[t] / area(model_.mesh->corners(t));
  return values;
}

std::vector<double> Electrostatics::total_charge_density(std::span<const double> potentials) const {
  const SurfaceFunction density = density_at(potentials);
  std::vector<double> values(model_.mesh->triangles.size());
  for (const Space::Element& element : space_.elements())
    if (!is_image(element.triangle))
      values[element.triangle] = vacuum_permittivity * density.at(element, middle_of_triangle).real();
  return values;
}

std::vector<ElectrostaticSample> Electrostatics::sample(const Device& device,
                                                        std::span<const double> potentials,
                                                        std::span<const Vec3> points,
                                                        const SolveSettings& settings) const {
  if (points.empty()) return {};
  const Options options = settings.for_fields(device);
  const SurfaceQuery surface(*model_.mesh);
  std::vector<Vec3> targets(points.begin(), points.end());
  std::vector<std::size_t> field_targets;
  for (const Vec3& point : points) {
    const SurfaceQuery::Nearest nearest = surface.nearest(point);
    const Corners corners = model_.mesh->corners(nearest.triangle);
    const double gap = clearance(corners, point, options.precision);
    if (nearest.distance < gap) targets.push_back(centroid(corners) + gap * unit_normal(corners));
    field_targets.push_back(nearest.distance < gap ? targets.size() - 1 : field_targets.size());
  }
  const std::vector<FieldSample> found =
      evaluate_with_gradient(device, {equation(), density_at(potentials)}, targets, options);
  std::vector<ElectrostaticSample> samples;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto& gradient = found[field_targets[i]].gradient;
    samples.push_back(
        {found[i].value.real(), {-gradient[0].real(), -gradient[1].real(), -gradient[2].real()}});
    if (model_.ground && model_.ground->is_left_by(model_.ground->point - points[i])) samples.back() = {};
    for (const Solid& solid : solids_)
      if (solid.contains(targets[field_targets[i]])) samples.back() = {potentials[solid.conductor], {}};
  }
  return samples;
}

std::vector<ElectrostaticSample> Electrostatics::means_over(const Device& device,
                                                            std::span<const double> potentials,
                                                            std::span<const int> triangles,
                                                            const SolveSettings& settings) const {
  const std::vector<TrianglePoint> rule = triangle_rule(8);
  const Precision precision = settings.for_fields(device).precision;
  std::vector<Vec3> points;
  for (const int t : triangles)
    for (const Corners corners = model_.mesh->corners(t); const TrianglePoint& node : rule) {
      const Vec3 point = point_at(corners, node.barycentric);
      points.push_back(point + 1.5 * clearance(corners, point, precision) * unit_normal(corners));
    }
  std::vector<ElectrostaticSample> means(triangles.size());
  for (std::size_t n = 0; const ElectrostaticSample& found : sample(device, potentials, points, settings)) {
    means[n / rule.size()].add(rule[n % rule.size()].weight, found);
    ++n;
  }
  return means;
}

}  // namespace fieldline::bem
