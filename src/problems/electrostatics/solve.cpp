#include "problems/electrostatics/solve.hpp"

#include "base/bernstein_matrices.hpp"
#include "geometry/adaptive/patch_recovery.hpp"
#include "io/spice.hpp"

namespace fieldline {
namespace {

/// Those of floating conductors follow from their charges.
std::vector<double> conductor_potentials(std::span<const ElectrostaticCase::Condition> conditions,
                                         const std::vector<std::vector<double>>& capacitance) {
  const int count = count_of(conditions);
  Matrix matrix = Matrix::Identity(count, count);
  std::vector<double> given(count);
  for (int i = 0; i < count; ++i) {
    const std::vector<double>& row = capacitance[i];
    given[i] = conditions[i].value / (conditions[i].is_floating ? row[i] : 1);
    for (int j = 0; j < count && conditions[i].is_floating; ++j) matrix(i, j) = row[j] / row[i];
  }
  std::vector<double> potentials = times(inverse(matrix), given);
  for (int i = 0; i < count; ++i)
    if (!conditions[i].is_floating) potentials[i] = given[i];
  return potentials;
}

}  // namespace

ElectrostaticSolve::ElectrostaticSolve(const ElectrostaticCase& its_case, const Accuracy& accuracy,
                                       std::vector<QuadraticTriangle> patches)
    : AdaptiveSolve(accuracy, {*its_case.model.mesh, std::move(patches)}, its_case.model.ground),
      case_(its_case),
      follows_surface_(accuracy.goal.has_value()) {}

std::optional<std::string> ElectrostaticSolve::prepare(SurfaceMesh mesh,
                                                       const std::optional<bem::Ground>& ground) {
  bem::ElectrostaticModel model = case_.model;
  auto group = mesh.groups.begin();
  for (bem::Conductor& conductor : model.conductors) conductor.triangles = group++->triangles;
  for (bem::Dielectric& material : model.dielectrics) material.triangles = group++->triangles;
  model.mesh = std::make_shared<const SurfaceMesh>(std::move(mesh));
  model.ground = ground;
  return memory_shortfall(case_.device, case_.settings, solver_.emplace(std::move(model)).unknowns(), false);
}

void ElectrostaticSolve::solve(Result& result, const Progress& progress) {
  bem::SolveSettings settings = for_pass(case_.settings, progress.part(0, 0.9));
  const bem::SolveReport report = solver_.value().solve(case_.device, settings);
  record(result, settings, report);
  const SurfaceMesh& mesh = *solver().model().mesh;
  result.elements = mesh.triangle_count();
  result.unknowns = solver().unknowns();

  report_matrix(result);
  settings.options.progress = progress.part(0.9, 1, "probing");
  potentials_.assign(case_.model.conductors.size(), 0);
  potentials_[0] = 1;
  if (!case_.conditions.empty()) {
    potentials_ = conductor_potentials(case_.conditions, solver().capacitance());
    report_conductors(result, settings);
  }
  result.results["iterations"] = report.solver.iterations;
  for (const PointSet& probe : case_.probes) report_probe(result, probe, sample(probe.points, settings));

  std::vector<FieldArray> charges{{"charge_density_c_m2", solver().free_charge_density(potentials_)},
                                  {"total_charge_density_c_m2", solver().total_charge_density(potentials_)}};
  const FieldArray& shown = charges[case_.model.dielectrics.empty() ? 0 : 1];
  result.scenes.push_back({shown.name,
                           case_.conditions.empty()
                               ? fmt::format("with '{}' at 1 V", case_.model.conductors[0].name)
                               : "on the surface",
                           std::make_shared<Stage>(Stage{mesh}), shown.values, true});
  FieldPiece surface{mesh.vertices, mesh.triangles, {}, chosen_arrays(std::move(charges), case_.fields)};
  if (!surface.cell_data.empty()) result.fields.push_back({"surface", {}, std::move(surface)});
}

std::optional<Vec3> ElectrostaticSolve::foot_of(int coarse_triangle, Vec3 point) const {
  const Corners corners = coarse().mesh.corners(coarse_triangle);
  const Vec3 foot = coarse().lifted(coarse_triangle, closest_point(corners, point));
  const double curvature = coarse().curvature(coarse_triangle), bulge = coarse().bulge(coarse_triangle);
  // People type four digits of a point on a ball.
  const double margin = 1e-6 * longest_edge(corners) + 4 * coarse().blurs[coarse_triangle] +
                        (curvature > 0 ? std::min(2e-4 / curvature, 4 * bulge) : 0);
  const bool is_near =
      dot(point - foot, unit_normal(corners)) > -margin && distance(point, foot) < margin + bulge;
  return follows_surface_ && is_near ? std::optional(foot) : std::nullopt;
}

std::vector<bem::ElectrostaticSample> ElectrostaticSolve::sample(std::span<const Vec3> points,
                                                                 const bem::SolveSettings& settings) const {
  std::vector<bem::ElectrostaticSample> samples =
      solver().sample(case_.device, potentials_, points, settings);
  const SurfaceMesh& mesh = *solver().model().mesh;
  const SurfaceQuery query(mesh);
  const PatchRecovery recovery(mesh);
  std::map<int, Vec3> rises;
  std::map<int, std::vector<std::pair<int, double>>> uses;  // of each triangle: points and weights
  for (int n = 0; n < count_of(points); ++n) {
    const int nearest = query.nearest(points[n]).triangle, origin = coarse_of(nearest);
    const std::optional<Vec3> foot = foot_of(origin, points[n]);
    if (!foot) continue;
    rises[n] = points[n] - *foot;
    samples[n] = {};
    for (const auto& [triangle, weight] :
         recovery.weights(points[n], nearest, 2 * longest_edge(coarse().mesh.corners(origin))))
      uses[triangle].emplace_back(n, weight);
  }
  const std::vector<int> triangles = transformed(uses, [](const auto& use) { return use.first; });
  for (int k = 0; const auto& mean : solver().means_over(case_.device, potentials_, triangles, settings))
    for (const auto& [n, weight] : uses[triangles[k++]]) samples[n].add(weight, mean);
  for (const auto& [n, rise] : rises) samples[n].potential -= dot(samples[n].field, rise);
  return samples;
}

void ElectrostaticSolve::report_matrix(Result& result) const {
  const std::vector<std::vector<double>>& capacitance = solver().capacitance();
  const std::vector<std::string> names = transformed(case_.model.conductors, &bem::Conductor::name);
  result.results["capacitance_f"] = capacitance;
  Table& matrix = result.table("capacitance", {"capacitance_f"});
  for (std::size_t i = 0; i < names.size(); ++i) {
    matrix.columns.push_back(names[i]);
    matrix.rows.push_back({names[i]});
    matrix.rows.back().insert(matrix.rows.back().end(), capacitance[i].begin(), capacitance[i].end());
  }
  result.files.push_back(
      {"capacitance", "sp",
       [text = format_subcircuit(names, capacitance)](std::ostream& out) { out << text; }});
}

void ElectrostaticSolve::report_conductors(Result& result, const bem::SolveSettings& settings) const {
  const auto loads = solver().loads(case_.device, potentials_, settings);
  Table& table = result.table("conductors", {"conductor", "potential_v", "charge_c", "force_x_n", "force_y_n",
                                             "force_z_n", "torque_x_n_m", "torque_y_n_m", "torque_z_n_m"});
  double energy = 0;
  for (std::size_t i = 0; i < potentials_.size(); ++i) {
    const std::string& name = case_.model.conductors[i].name;
    const double charge =
        std::inner_product(potentials_.begin(), potentials_.end(), solver().capacitance()[i].begin(), 0.0);
    energy += charge * potentials_[i] / 2;
    Json& entry = add_member(result.results["conductors"], name) = {{"potential_v", potentials_[i]},
                                                                    {"charge_c", charge}};
    const auto [force, torque] = loads[i].value_or(bem::ElectrostaticLoad{{NAN, NAN, NAN}, {NAN, NAN, NAN}});
    if (loads[i]) entry.update({{"force_n", json_of(force)}, {"torque_n_m", json_of(torque)}});
    table.rows.push_back(
        {name, potentials_[i], charge, force.x, force.y, force.z, torque.x, torque.y, torque.z});
  }
  result.results["energy_j"] = energy;
}

void ElectrostaticSolve::report_probe(Result& result, const PointSet& probe,
                                      const std::vector<bem::ElectrostaticSample>& samples) const {
  Table& table = result.table(
      "probes", {"probe", "x_m", "y_m", "z_m", "potential_v", "field_x_v_m", "field_y_v_m", "field_z_v_m"});
  FieldArray potentials{"potential_v", {}}, components{"field_v_m", {}, 3};
  std::vector<Vec3> fields;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Vec3 point = probe.points[i], field = fields.emplace_back(samples[i].field);
    potentials.values.push_back(samples[i].potential);
    components.values.insert(components.values.end(), {field.x, field.y, field.z});
    table.rows.push_back(
        {probe.name, point.x, point.y, point.z, samples[i].potential, field.x, field.y, field.z});
  }
  add_member(result.results["probes"], probe.name) = {{"potential_v", potentials.values},
                                                      {"field_v_m", json_of(fields)}};
  for (const FieldArray* array : {&potentials, &components})
    show_point_set(result, probe, array->name, magnitudes(*array));
  FieldPiece piece{probe.points, probe.triangles, chosen_arrays({potentials, components}, case_.fields)};
  if (!piece.triangles.empty() && !piece.point_data.empty())
    result.fields.push_back({"probe-" + probe.name, {}, std::move(piece)});
}

}  // namespace fieldline
