#include "problems/acoustics/solve.hpp"

#include "problems/common/boundary_elements.hpp"

namespace fieldline {
namespace {

/// An amplitude counts as at least this fraction of the largest in its set, so that the nulls of a pattern do
/// not set the mesh. A power counts as its square of the larger one.
constexpr double small_amplitude = 0.1;

double modulus_of(const Json& pair) {
  return std::hypot(largest_in(child_of(pair, "", 0)), largest_in(child_of(pair, "", 1)));
}

/// Gives both parts of a complex number the error of the whole, and the level the error that follows from it.
/// Returns the largest relative error.
double judge_set(const Json& values, Json& errors, double tolerance) {
  const bool is_far = values.contains("amplitude_pa_m");
  const std::string total = is_far ? "amplitude_pa_m" : "pressure_pa",
                    level = is_far ? "spl_1m_db" : "spl_db";
  double largest = 0, worst = 0;
  for (const Json& pair : values[total]) largest = std::max(largest, modulus_of(pair));
  for (std::size_t n = 0; n < values[total].size(); ++n) {
    if (errors[total][n][0].is_null()) continue;
    const double size = modulus_of(values[total][n]),
                 error = std::hypot(modulus_of(errors[total][n]), tolerance * size);
    errors[total][n] = errors[is_far ? "scattered_pa_m" : "scattered_pa"][n] = {error, error};
    errors[level][n] = error < size ? Json(-20 * std::log10(1 - error / size)) : Json();
    if (largest > 0) worst = std::max(worst, error / std::max(size, small_amplitude * largest));
  }
  return worst;
}

}  // namespace

std::shared_ptr<const bem::AcousticDomain> AcousticCase::domain_of(
    SurfaceMesh mesh, const std::optional<bem::Ground>& ground) const {
  const std::vector<int> thin = sources.thin_triangles(mesh);
  return std::make_shared<bem::AcousticDomain>(std::move(mesh), is_interior, thin, ground);
}

AcousticSolve::AcousticSolve(const AcousticCase& its_case, const Accuracy& accuracy, TrueSurface surface,
                             const std::optional<bem::Ground>& ground, SweepPoint sweep_point)
    : AdaptiveSolve(accuracy, std::move(surface), ground),
      case_(its_case),
      sweep_point_(std::move(sweep_point)),
      warns_of_mesh_(!accuracy.estimates),
      model_{{}, sweep_point_.frequency.value(), its_case.sound_speed, its_case.density,
             {}, accuracy.goal.has_value()} {}

std::optional<std::string> AcousticSolve::prepare(SurfaceMesh mesh,
                                                  const std::optional<bem::Ground>& ground) {
  sounds_.clear();
  normals_ = transformed(all_triangles(mesh), [&](int t) { return area_vector(mesh.corners(t)); });
  model_.domain = case_.domain_of(std::move(mesh), ground);
  Warnings repeated;
  case_.sources.check(*model_.domain, std::array{model_.frequency}, repeated);
  return memory_shortfall(case_.device, case_.settings, count_of(model_.domain->with_images()->vertices),
                          true);
}

void AcousticSolve::solve(Result& result, const Progress& progress) {
  const double frequency = model_.frequency;
  for (const std::string& warning : warns_of_mesh_ ? model_.domain->warnings() : Warnings())
    result.warn(warning);
  const SurfaceMesh& mesh = *model_.domain->mesh();
  model_.walls = case_.sources.walls(mesh, frequency);
  const bem::SolveSettings settings = for_pass(case_.settings, progress);
  bem::SolveReport report;
  try {
    sounds_ =
        solve_acoustics(case_.device, model_, case_.sources.excitations(mesh, frequency), settings, report);
  } catch (const RunError& error) {
    throw RunError("at {:g} Hz: {}", frequency, error.what());
  }
  record(result, settings, report, sweep_point_);
  result.elements = mesh.triangle_count();
  result.unknowns = report.unknowns;

  Json& entry =
      result.results = {{"frequency_hz", frequency},
                        {"elements", mesh.triangle_count()},
                        {"elements_per_wavelength", case_.sound_speed / frequency / longest_edge(mesh)},
                        {"iterations", report.solver.iterations}};
  SweepPoint point = sweep_point_;
  for (std::size_t e = 0; e < sounds_.size(); ++e) {
    point.excitation = case_.sources.excitation_names()[e];
    (sounds_.size() == 1 ? entry : entry["excitations"][point.excitation])
        .update(case_.output.report(result, case_.device, case_.settings.for_fields(case_.device), model_,
                                    point, sounds_[e]));
  }
}

/// The gradient of the pressure: along the surface, or across it where that is the unknown.
bem::Density AcousticSolve::density_of(const bem::SoundField& sound) const {
  const SurfaceMesh& mesh = *model_.domain->mesh();
  const bem::Vector velocities = sound.surface_velocity();
  bem::Density density{6, std::vector<double>(6 * normals_.size())};
  density.slopes.resize(normals_.size());
  double energy = 1e-300;
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    const Corners corners = mesh.corners(t);
    std::array<Complex, 3> gradient{};
    for (int k = 0; k < 3; ++k) {
      const Vec3 slope =
          cross(unit_normal(corners), corners[(k + 2) % 3] - corners[(k + 1) % 3]) / (2 * area(corners));
      for (int axis = 0; axis < 3; ++axis)
        gradient[axis] += slope[axis] * sound.surface_pressure()[mesh.triangles[t][k]];
    }
    const Complex flux = 2 * pi * model_.frequency * model_.density * velocities[t];
    if (model_.walls[t].is_soft) gradient = {flux};
    energy += area(corners) *
              (std::norm(gradient[0]) + std::norm(gradient[1]) + std::norm(gradient[2]) + std::norm(flux));
    for (int axis = 0, first = 6 * model_.domain->kept()[t]; axis < 3; ++axis) {
      density.values[first + axis] = gradient[axis].real();
      density.values[first + 3 + axis] = gradient[axis].imag();
    }
    double pressure = 0;
    for (const int vertex : mesh.triangles[t]) pressure += std::norm(sound.surface_pressure()[vertex]) / 3;
    density.slopes[model_.domain->kept()[t]] = std::sqrt(pressure) * std::pow(model_.wavenumber(), 2);
  }
  const double length = 1 / (model_.wavenumber() + 1 / std::sqrt(area(mesh) / (4 * pi)));
  for (std::vector<double>* numbers : {&density.values, &density.slopes})
    for (double& value : *numbers) value /= std::sqrt(energy * length);
  return density;
}

bem::ErrorEstimate AcousticSolve::estimate(Result& result) {
  const bem::AcousticDomain& domain = *model_.domain;
  std::vector<bem::Medium> media(coarse().mesh.triangles.size());
  for (int t = 0; const int given : domain.kept()) {
    const bool is_turned = dot(area_vector(domain.mesh()->corners(t)), normals_[given]) < 0;
    media[coarse_of(given)] = {model_.walls[t].is_soft ? 1 : 0,
                               domain.face(t) == bem::AcousticDomain::Face::thin ? 0
                               : is_turned                                       ? -1
                                                                                 : 1};
    ++t;
  }
  bem::ErrorEstimate found = estimate_from(
      media, transformed(sounds_, [&](const bem::SoundField& sound) { return density_of(sound); }));
  const double floor = std::hypot(case_.settings.options.tolerance, found.of_blur);
  result.errors = errors_by(result.results, [&](double value) { return floor * std::abs(value); });
  result.errors["frequency_hz"] = nullptr;
  return found;
}

double AcousticSolve::judge(Result& result) const {
  double worst = 0;
  for (const std::string& name : case_.sources.excitation_names()) {
    const Json& values = sounds_.size() == 1 ? result.results : result.results["excitations"][name];
    Json& errors = sounds_.size() == 1 ? result.errors : result.errors["excitations"][name];
    const std::array powers{"radiated_power_w", "absorbed_power_w"};
    // A cavity absorbs what it is given. Without loss both are rounding.
    if (case_.is_interior)
      errors[powers[0]] = std::max(largest_in(errors[powers[0]]), std::abs(values[powers[0]].get<double>() -
                                                                           values[powers[1]].get<double>()) +
                                                                      largest_in(errors[powers[1]]));
    const double larger = case_.is_interior && values[powers[1]] == 0
                              ? 0
                              : std::max(largest_in(values[powers[0]]), largest_in(values[powers[1]]));
    for (const char* const power : powers)
      if (larger > 0)
        worst = std::max(worst, largest_in(errors[power]) / std::max(largest_in(values[power]),
                                                                     std::pow(small_amplitude, 2) * larger));
    for (const char* const kind : {"probes", "far_fields"})
      for (const auto& set : child_of(values, kind, 0).items()) {
        const double own = judge_set(set.value(), errors[kind][set.key()], case_.settings.options.tolerance);
        if (!case_.output.is_map(set.key())) worst = std::max(worst, own);
      }
  }
  return worst;
}

}  // namespace fieldline
