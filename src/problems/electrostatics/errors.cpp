// The errors that follow from one electrostatic solution. That of the charge on conductor i under the
// potentials j is the product in energy of the errors of the solutions i and j, which is summed triangle by
// triangle.

#include "problems/electrostatics/solve.hpp"

namespace fieldline {
namespace {

/// On the estimator.
constexpr double margin = 1.5, gap_factor = 2.5;
/// Of the errors of pulls in opposite directions, what does not cancel.
constexpr double uneven_fraction = 0.2;
/// More points are a map, which may well cross an edge.
constexpr std::size_t most_listeners = 100;

Vec3 vector_of(const Json& numbers) { return {numbers[0], numbers[1], numbers[2]}; }

/// Of the unevenness of a triangle, what reaches the field at a distance from it.
double reach_of(double size, double away) { return 0.3 * std::pow(size / (size + away), 4); }

bool listens(const PointSet& probe) {
  return probe.triangles.empty() && !probe.is_line && probe.points.size() <= most_listeners;
}

/// The relative error of the field at a distance from a quadratic patch, whose curvature is not quite the
/// true one, were it `factor` times smaller.
double shape_error(const CurvedMesh& coarse, int triangle, double away, double factor = 1) {
  const double curvature = coarse.curvature(triangle);
  const double angle = std::pow(300 * coarse.blurs[triangle] * curvature, 0.25) / factor;
  return angle > 0 ? 0.4 * std::pow(angle, 3) * std::exp(-2 * pi * away * curvature / angle) : 0;
}

/// Between the conductors, and the ground or infinity at 0 V.
double largest_voltage(std::span<const double> potentials) {
  const auto [low, high] = std::ranges::minmax(potentials);
  return std::max(high, 0.0) - std::min(low, 0.0);
}

/// For each triangle, the nearest one of another kind or -1 for the ground, and the distance to that.
/// Triangles of the kind -1 neither have a gap nor make one.
std::vector<std::pair<int, double>> find_gaps(const SurfaceMesh& mesh, std::span<const int> kinds,
                                              const std::optional<bem::Ground>& ground) {
  const BoxTree tree(transformed(all_triangles(mesh), [&](int t) { return bounding_box(mesh.corners(t)); }));
  constexpr int several = -2;
  const std::vector<int> of_nodes = tree.fold(kinds, [](int a, int b) {
    return a == b || b == -1 ? a : a == -1 ? b : several;
  });
  std::vector<std::pair<int, double>> gaps(kinds.size());
#pragma omp parallel for schedule(dynamic, 256)
  for (int t = 0; t < count_of(kinds); ++t) {
    const Vec3 center = centroid(mesh.corners(t));
    std::pair<int, double>& gap = gaps[t] = {-1, ground ? ground->height_of(center) : Bounds::infinity};
    if (kinds[t] < 0) continue;
    tree.search(
        [&](int node) {
          return of_nodes[node] != kinds[t] && of_nodes[node] != -1 &&
                 tree.distance_squared_to(node, center) < gap.second * gap.second / 2;
        },
        [&](int other) {
          if (kinds[other] == kinds[t] || kinds[other] < 0) return;
          gap = std::min(gap, {other, distance(center, closest_point(mesh.corners(other), center))},
                         [](const auto& a, const auto& b) { return a.second < b.second; });
        },
        &center);
  }
  return gaps;
}

bool lies_on_crease(const CurvedMesh& coarse, Vec3 point) {
  const std::vector<int> signatures = group_signatures(coarse.mesh);
  bool is_found = false;
  for_each_edge(coarse.mesh, [&](Edge edge) {
    const Vec3 from = coarse.mesh.vertices[edge[0].from], to = coarse.mesh.vertices[edge[0].to];
    const double reach =
        1e-5 * distance(from, to) + 1.1 * norm(coarse.bulges[edge[0].triangle][edge[0].corner]);
    is_found = is_found || (distance(point, closest_point_on_segment(from, to, point)) < reach &&
                            coarse.is_crease(edge, signatures));
  });
  return is_found;
}

}  // namespace

double patch_refinement(const CurvedMesh& mesh, std::span<const int> conductors,
                        const std::optional<bem::Ground>& ground, std::span<const PointSet> probes,
                        double accuracy) {
  const SurfaceQuery query(mesh.mesh);
  double factor = 1;
  // The distance of a patch from the true surface falls as the fourth power of its size.
  for (int t = 0; const auto& [other, gap] : find_gaps(mesh.mesh, conductors, ground)) {
    const double width = std::max(gap - 2 * mesh.bulge(t), gap / 10);
    if (conductors[t] >= 0 && width > 0)
      factor = std::max(factor, std::pow(4 * mesh.blurs[t] / (accuracy * width), 0.25));
    ++t;
  }
  for (const PointSet& probe : probes)
    for (const Vec3& point : listens(probe) ? probe.points : std::vector<Vec3>()) {
      const SurfaceQuery::Nearest nearest = query.nearest(point);
      const double away = std::max(0.0, nearest.distance - 2 * mesh.bulge(nearest.triangle));
      while (shape_error(mesh, nearest.triangle, away, factor) > accuracy / 2) factor *= 1.1;
    }
  return factor;
}

bool ElectrostaticSolve::trusts_estimate() const {
  return case_.model.dielectrics.empty() && case_.probes.empty() &&
         case_.model.basis == bem::Basis::constant && case_.model.inverse_screening_length == 0;
}

bem::ErrorEstimate ElectrostaticSolve::estimate(Result& result) {
  const int count = count_of(potentials_), triangles = solver().model().mesh->triangle_count();
  std::vector<bem::Medium> media(coarse().mesh.triangles.size());
  for (int t = 0; t < triangles; ++t)
    if (const auto& around = solver().surroundings(t); around.has_charge())
      media[coarse_of(t)].kind = around.conductor + 1;

  // Each conductor at 1 V, and then the case's own potentials. The energies are doubled.
  std::vector<bem::Density> densities;
  std::vector<double> energies;
  for (int j = 0; j < count + (case_.conditions.empty() ? 0 : 1); ++j) {
    std::vector<double> potentials = j < count ? std::vector<double>(count) : potentials_;
    if (j < count) potentials[j] = 1;
    energies.push_back(
        std::abs(j < count ? solver().capacitance()[j][j] : 2 * result.results["energy_j"].get<double>()));
    const double unit = std::isnormal(energies[j] * vacuum_permittivity)
                            ? std::sqrt(energies[j] * vacuum_permittivity)
                            : Bounds::infinity;

    bem::Density& density = densities.emplace_back(
        bem::Density{1, solver().total_charge_density(potentials),
                     largest_voltage(potentials) * vacuum_permittivity / unit + 1e-300});
    density.is_linear = case_.model.basis != bem::Basis::constant;
    for (int t = 0; t < triangles; ++t) {
      const auto& around = solver().surroundings(t);
      // The charge of an interface has its field on the side of the lower permittivity.
      const auto [lower, higher] = std::minmax(around.front, around.back);
      density.values[t] *= std::sqrt(around.conductor < 0 ? lower : higher) / unit;
    }
  }
  bem::ErrorEstimate found = estimate_from(media, densities);
  estimate_conductors(result, found, energies);
  if (!case_.conditions.empty())
    estimate_loads(result, found.columns.back(), transformed(media, &bem::Medium::kind), energies.back());
  if (!case_.probes.empty()) estimate_probes(result, found, energies.back());
  return found;
}

void ElectrostaticSolve::estimate_conductors(Result& result, const bem::ErrorEstimate& estimate,
                                             std::span<const double> energies) const {
  const int count = count_of(potentials_), all = count_of(energies);
  const double tolerance = case_.settings.options.tolerance / 2;

  const auto roots = transformed(estimate.columns, [](const std::vector<double>& column) {
    return transformed(column, [](double error) { return std::sqrt(error); });
  });
  std::vector<std::vector<double>> products(all, std::vector<double>(all));
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < all; ++i)
    for (int j = 0; j <= i; ++j)
      products[i][j] = products[j][i] =
          std::sqrt(energies[i] * energies[j]) *
          std::hypot(margin * std::transform_reduce(roots[i].begin(), roots[i].end(), roots[j].begin(), 0.0),
                     tolerance);
  for (int i = 0; i < count; ++i)
    result.errors["capacitance_f"].push_back(std::vector(products[i].begin(), products[i].begin() + count));
  if (case_.conditions.empty()) return;

  const std::vector<double>& of_charges = products[count];
  const auto& capacitance = solver().capacitance();
  const auto of_potential = [&](int i) {
    return case_.conditions[i].is_floating ? of_charges[i] / capacitance[i][i] : 0;
  };

  for (int i = 0; i < count; ++i) {
    const bem::Conductor& conductor = solver().model().conductors[i];
    double of_charge = case_.conditions[i].is_floating ? 0 : of_charges[i];
    for (int j = 0; j < count && !case_.conditions[i].is_floating; ++j)
      of_charge += std::abs(capacitance[i][j]) * of_potential(j);
    add_member(result.errors["conductors"], conductor.name) = {{"potential_v", of_potential(i)},
                                                               {"charge_c", of_charge}};
  }
  result.errors["energy_j"] = of_charges[count] / 2;
}

/// A force is the slope of the energy, whose error changes by as much as it is over the width of a gap.
void ElectrostaticSolve::estimate_loads(Result& result, std::span<const double> fractions,
                                        std::span<const int> kinds, double energy) const {
  const int count = count_of(potentials_);
  const bool is_alone = count == 1 && !case_.model.ground && case_.model.dielectrics.empty();
  std::vector<Vec3> pulls(count + 1);  // by kind
  std::vector<double> sizes(count + 1);

  if (const double range = largest_voltage(potentials_); !is_alone && range > 0) {
    const SurfaceMesh& fine = *solver().model().mesh;
    const std::vector<double> densities = solver().total_charge_density(potentials_);
    std::vector<double> fields(kinds.size());
    for (int t = 0; t < fine.triangle_count(); ++t)
      fields[coarse_of(t)] += densities[t] / vacuum_permittivity * area(fine.corners(t)) /
                              area(coarse().mesh.corners(coarse_of(t)));
    for (int t = 0; const auto& [other, gap] : find_gaps(coarse().mesh, kinds, case_.model.ground)) {
      const int own = kinds[t], kind = other >= 0 ? kinds[other] : 0;
      const Corners corners = coarse().mesh.corners(t);
      const double field = std::abs(fields[t]), fraction = fractions[t++];
      if (own <= 0 || !(gap > 0 && field > 0) || std::isinf(gap)) continue;
      const double voltage = kind > 0    ? std::abs(potentials_[own - 1] - potentials_[kind - 1])
                             : other < 0 ? std::abs(potentials_[own - 1])
                                         : range;
      // A field far above that of the gap belongs to the conductor alone, and one far below to a wider gap.
      const double ratio = voltage / (gap * field);
      const double error = gap_factor * fraction * energy / gap * std::min(ratio * ratio, 1 / ratio);
      const Vec3 center = centroid(corners);
      const Vec3 across = other >= 0
                              ? normalized(closest_point(coarse().mesh.corners(other), center) - center)
                              : -case_.model.ground.value().normal;
      pulls[own] = pulls[own] + error * across;
      pulls[kind] = pulls[kind] - error * across;
      for (const int each : {own, kind}) sizes[each] += error;
    }
  }
  const double relative = energy > 0 ? 2 * result.errors["energy_j"].get<double>() / energy : 0;
  for (int i = 0; i < count; ++i) {
    const bem::Conductor& conductor = solver().model().conductors[i];
    const Json& entry = child_of(result.results["conductors"], conductor.name, i);
    if (!entry.contains("force_n")) continue;
    const double error = is_alone ? 0
                                  : std::hypot(2 * relative * norm(vector_of(entry["force_n"])),
                                               norm(pulls[i + 1]), uneven_fraction * sizes[i + 1]);
    const double arm =
        bounding_box(bare_submesh(*solver().model().mesh, conductor.triangles).vertices).diagonal() / 2;
    result.errors["conductors"][conductor.name].update(
        {{"force_n", std::vector(3, error)}, {"torque_n_m", std::vector(3, arm * error)}});
  }
}

/// A quarter of the outward pull on a conductor in the medium whose charge were even.
double ElectrostaticSolve::typical_force(const Result& result) const {
  double largest = 0;
  for (int i = 0; const Json& entry : result.results["conductors"]) {
    const bem::Conductor& conductor = solver().model().conductors[i++];

    largest = std::max(largest, std::pow(entry["charge_c"].get<double>(), 2) /
                                    (2 * case_.model.relative_permittivity * vacuum_permittivity *
                                     area(*solver().model().mesh, conductor.triangles)));
  }
  return largest / 4;
}

/// Also steers the refinement towards the listeners.
void ElectrostaticSolve::estimate_probes(Result& result, bem::ErrorEstimate& estimate, double energy) {
  const SurfaceMesh& mesh = coarse().mesh;
  const SurfaceQuery query(mesh);
  const int column = count_of(estimate.columns) - 1;
  const double unit = std::sqrt(energy / vacuum_permittivity), voltage = largest_in(potentials_);
  const double tolerance = case_.settings.options.tolerance / 2;
  std::vector<Vec3> places;
  double strongest = voltage / bounding_box(mesh.vertices).diagonal() / 10;
  listeners_.clear();
  for (const PointSet& probe : case_.probes) {
    Json& errors = add_member(result.errors["probes"], probe.name);
    const Json& fields = result.results["probes"][probe.name]["field_v_m"];

    for (int n = 0; const Vec3& point : probe.points) {
      const SurfaceQuery::Nearest nearest = query.nearest(point);
      const double size = longest_edge(mesh.corners(nearest.triangle)), field = norm(vector_of(fields[n]));
      const std::optional<Vec3> foot = foot_of(nearest.triangle, point);
      const bool is_fitted = foot.has_value();
      const bool is_on_crease =
          listens(probe) && nearest.distance < size / 10 && lies_on_crease(coarse(), point);
      // A fit along the surface is as smooth as the field at some height.
      const double local = unit * estimate.unevenness(column, nearest.triangle, size) *
                           reach_of(size, is_fitted && !is_on_crease ? size / 2 : nearest.distance);
      const double of_shape =
          field * (shape_error(coarse(), nearest.triangle, is_fitted ? 0 : nearest.distance) +
                   2 * coarse().curvature(nearest.triangle) * distance(point, foot.value_or(point)));
      errors["potential_v"].push_back(std::hypot(local * size / 10, tolerance * voltage));
      errors["field_v_m"].push_back(std::vector(3, std::hypot(local, tolerance * field, of_shape)));
      if (listens(probe) && !is_fitted && !is_on_crease && of_shape <= 16 * tolerance * field) {
        listeners_.push_back({probe.name, n});
        places.push_back(point);
        strongest = std::max(strongest, field);
      }
      ++n;
    }
  }
  for (int t = 0; t < mesh.triangle_count() && !places.empty() && strongest > 0; ++t) {
    const Corners corners = mesh.corners(t);
    double away = Bounds::infinity;
    for (const Vec3& place : places) away = std::min(away, distance(place, closest_point(corners, place)));
    const double size = longest_edge(corners);
    estimate.of_size[t] +=
        unit * estimate.unevenness(column, t, size) * reach_of(size, away) / strongest / 10;
  }
}

double ElectrostaticSolve::judge(Result& result) const {
  const auto& capacitance = solver().capacitance();
  double worst = 0;
  for (std::size_t i = 0; i < capacitance.size(); ++i)
    for (std::size_t j = 0; j < capacitance.size(); ++j)
      worst = std::max(worst, largest_in(result.errors["capacitance_f"][i][j]) /
                                  std::sqrt(std::abs(capacitance[i][i] * capacitance[j][j])));
  if (!std::isnormal(largest_in(child_of(result.results, "energy_j", 0)) * vacuum_permittivity)) return worst;

  double force = typical_force(result), of_force = 0;
  for (std::size_t i = 0; const auto& item : result.results["conductors"].items()) {
    force = std::max(force, largest_in(child_of(item.value(), "force_n", 2)));
    of_force = std::max(
        of_force, largest_in(child_of(child_of(result.errors["conductors"], item.key(), i++), "force_n", 2)));
  }
  double field = largest_in(potentials_) / bounding_box(coarse().mesh.vertices).diagonal() / 10, of_field = 0;
  for (const auto& [probe, point] : listeners_) {
    field = std::max(field, norm(vector_of(result.results["probes"][probe]["field_v_m"][point])));
    of_field = std::max(of_field, largest_in(result.errors["probes"][probe]["field_v_m"][point]));
    worst = std::max(
        worst, largest_in(result.errors["probes"][probe]["potential_v"][point]) / largest_in(potentials_));
  }
  return std::max({worst, largest_in(result.errors["energy_j"]) / largest_in(result.results["energy_j"]),
                   of_force / force, of_field / field});
}

}  // namespace fieldline
