#include "problems/common/boundary_elements.hpp"

#include <set>

#include "geometry/adaptive/curved_mesh.hpp"
#include "problems/common/choices.hpp"
#include "problems/common/memory.hpp"

#include "fieldline/base/host.hpp"
#include "problems/common/ground_keys.hpp"

namespace fieldline {
namespace {

const TextKey precision_key{
    {.name = "precision",
     .fallback = "\"double\"",
     .choices = {"single", "double"},
     .help = "Of the matrix. Single takes half the memory, and limits the tolerance to 1e-5."}};
const TextKey method_key{
    {.name = "method",
     .fallback = "\"auto\"",
     .choices = {"auto", "lu", "gmres", "cg"},
     .help = "LU runs on the host, with a dense matrix; GMRES and CG leave the matrix on the device. "
             "\"auto\" takes the one estimated to be sooner."}};
const NumberKey tolerance_key{
    {.name = "tolerance",

     .range = {1e-10, 0.1},
     .help = "Relative error that quadrature, compression and iteration may add to that of the mesh. By "
             "default a tenth of `accuracy`, or without one 1e-4."}};
const IntegerKey iterations_key{{.name = "max_iterations",
                                 .fallback = "500",
                                 .range = {1, 1e6},
                                 .help = "The run fails where GMRES or CG needs more."}};
const BooleanKey compression_key{
    {.name = "compression",
     .help = "Whether the matrix and large sets of probes are compressed. By default they are where that is "
             "sooner, or where a dense matrix does not fit."}};
const TableKey solver_key{{.name = "solver",
                           .members = {&method_key, &tolerance_key, &iterations_key, &compression_key},
                           .help = "Accuracy and linear solver."}};

const NumberKey ground_tolerance_key{
    {.name = "tolerance",
     .unit = "m",
     .range = {0},
     .help = "Vertices closer to the plane are moved into it. By default 1e-4 of the mesh's diagonal."}};

}  // namespace

const TableKey ground_key{
    {.name = "ground",
     .members = {&GroundKeys::point, &GroundKeys::normal, &ground_tolerance_key},
     .help = "An endless plane, in which triangles may lie: rigid for sound, and at 0 V for charges."}};

std::optional<bem::Ground> read_ground(const Section& root) {
  if (!root.has(ground_key)) return std::nullopt;
  return bem::Ground{root[ground_key][GroundKeys::point], root[ground_key].direction(GroundKeys::normal),
                     root[ground_key].optional(ground_tolerance_key)};
}

KeyList solver_keys() { return {&precision_key, &solver_key}; }

bem::SolveSettings read_solve_settings(const Section& root, const Device& device, bool is_positive_definite,
                                       Accuracy& accuracy) {
  const Section solver = root[solver_key];
  bem::SolveSettings settings;
  settings.options.precision = read_precision(root, precision_key, device);
  const double least = settings.options.precision == Precision::float32 ? 1e-5 : 1e-10;
  settings.options.tolerance = accuracy.read_tolerance(solver, tolerance_key, 1e-4, least);
  if (accuracy.goal && *accuracy.goal < 2 * least)
    root.fail(&Accuracy::key, "single precision reaches {:g} at best; raise it, or use double precision",
              2 * least);
  settings.max_iterations = solver[iterations_key];
  const std::string method = solver[method_key];
  for (const auto candidate : {bem::SolverMethod::lu, bem::SolverMethod::gmres, bem::SolverMethod::cg})
    if (name_of(candidate) == method) settings.method = candidate;
  if (settings.method == bem::SolverMethod::cg && !is_positive_definite)
    solver.fail(
        &method_key,
        "CG needs a positive definite system, which only conductors without materials give; use \"gmres\"");
  settings.options.compression = solver.optional(compression_key);
  if (settings.method == bem::SolverMethod::lu && settings.options.compression == true)
    solver.fail(&method_key, "LU needs a dense matrix; use \"auto\", or remove solver.compression");
  return settings;
}

double system_bytes(const Device& device, const bem::SolveSettings& settings, double unknowns,
                    bool is_complex) {
  return settings.compresses(device, unknowns, is_complex)
             ? bem::compressed_system_bytes(unknowns, is_complex, settings.options)
             : bem::dense_system_bytes(unknowns, is_complex, settings.options.precision);
}

std::optional<std::string> memory_shortfall(const Device& device, const bem::SolveSettings& settings,
                                            double unknowns, bool is_complex) {
  const bool is_compressed = settings.compresses(device, unknowns, is_complex);
  const double needed = system_bytes(device, settings, unknowns, is_complex);
  // The ranks of a sweep each have a matrix.
  std::size_t available = device.available_memory() / (is_complex ? device.users() : 1);
  if (!is_compressed) available = std::min(available, device.info().largest_buffer_bytes);
  if (settings.method == bem::SolverMethod::lu) available = std::min(available, available_host_memory());
  // The mesh, the trees, the preconditioner and the Krylov vectors stay on the host.
  if (const double on_host = unknowns * (is_complex ? 5000 : 1600),
      free = static_cast<double>(available_host_memory());
      needed <= static_cast<double>(available) && on_host > free)
    return fmt::format("needs about {} of the host's memory for {:.0f} unknowns, but that has {}",
                       format_bytes(on_host), unknowns, format_bytes(free));
  if (needed <= static_cast<double>(available)) return std::nullopt;
  const bool is_dense_by_choice =
      settings.options.compression == false || settings.method == bem::SolverMethod::lu;
  return fmt::format(
      "needs at least {} of memory for {:.0f} unknowns, but {} has {} for the matrix, enough for about "
      "{:.0f}{}",
      format_bytes(needed), unknowns, device.info().name, format_bytes(static_cast<double>(available)),
      unknowns * std::pow(static_cast<double>(available) / needed, is_compressed ? 1 : 0.5),
      is_dense_by_choice ? " (far more with solver.compression = true, and without LU)"
      : settings.options.precision == Precision::float64 ? " (more with precision = \"single\")"
                                                         : "");
}

void require_memory(const SurfaceInput& surface, const Device& device, const bem::SolveSettings& settings,
                    double unknowns, bool is_complex) {
  if (const auto shortfall = memory_shortfall(device, settings, unknowns, is_complex))
    refuse_for_memory(device,
                      fmt::format("{}: the case {}. Raise mesh.size{}", surface.place(), *shortfall,
                                  surface.has_file() ? ", check mesh.unit, or coarsen the file" : ""));
}

void record_solve(Result& result, const bem::SolveSettings& settings, const bem::SolveReport& report,
                  const SweepPoint& sweep_point) {
  result.precision = settings.options.precision;
  Json& method = result.method;
  method["tolerance"] = settings.options.tolerance;
  method["matrix_tolerance"] = report.tolerance;
  method["solver"] = name_of(report.solver.method);
  if (report.solver.method != bem::SolverMethod::lu) method["preconditioner"] = report.solver.preconditioner;
  method["compression"] = report.is_compressed;
  method["matrix_bytes"] = report.matrix_bytes;
  method["far_quadrature_points"] = report.assembly.far_points;
  method["near_pairs"] = report.assembly.near_pairs;
  method["assembly_s"] = method.value("assembly_s", 0.0) + report.assembly_seconds;
  method["linear_solver_s"] = method.value("linear_solver_s", 0.0) + report.solver_seconds;
  Curve residuals{sweep_point.label()};
  for (const double residual : report.solver.history) residuals.add(count_of(residuals.x) + 1, residual);
  if (sweep_point.has_curves && !residuals.x.empty())
    result.plot({"iteration", "relative_residual", "", Plot::Style::logarithmic})
        .curves.push_back(std::move(residuals));
  if (const bool is_single = result.precision == Precision::float32;
      report.tolerance < (is_single ? 1e-5 : 1e-10))
    result.warn(
        "This case needs its matrix to a relative error of {:.1e}, which {} precision does not "
        "reach, so the results may miss the tolerance.{}",
        report.tolerance, name_of(result.precision), is_single ? " Use double precision." : "");
  for (const std::string& warning : report.assembly.warnings()) result.warn(warning);
}

Json describe_mesh(const SurfaceMesh& mesh, std::span<const QuadraticTriangle> patches) {
  const auto true_area = [curved = CurvedMesh(mesh, patches)](std::span<const int> triangles) {
    return std::transform_reduce(triangles.begin(), triangles.end(), 0.0, std::plus(),
                                 [&](int t) { return curved.true_area(t); });
  };
  const Bounds bounds = bounding_box(mesh.vertices);
  Json description{{"min_m", json_of(bounds.lower)},
                   {"max_m", json_of(bounds.upper)},
                   {"area_m2", true_area(all_triangles(mesh))},
                   {"longest_edge_m", longest_edge(mesh)}};
  std::set<std::string> labels;
  for (const Group& group : mesh.groups)
    if (labels.insert(group.label()).second)
      add_member(description["groups"], group.label())["area_m2"] = true_area(group.triangles);
  return description;
}

}  // namespace fieldline
