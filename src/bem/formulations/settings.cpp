#include "fieldline/bem/settings.hpp"

#include "fieldline/base/host.hpp"

namespace fieldline::bem {

Options SolveSettings::for_matrix(double tolerance, const Progress& progress) const {
  return {std::max(tolerance, std::min(options.tolerance, 1e-10)), options.precision, progress,
          options.compression};
}

Options SolveSettings::for_fields(const Device& device) const {
  return {options.tolerance, device.info().has_double ? Precision::float64 : Precision::float32,
          options.progress, options.compression};
}

bool SolveSettings::compresses(const Device& device, double unknowns, bool is_complex) const {
  if (options.compression || method == SolverMethod::lu) return options.compression.value_or(false);
  const double dense = dense_system_bytes(unknowns, is_complex, options.precision);
  return prefers_compression(device, unknowns, unknowns, options) ||
         (dense >
              static_cast<double>(std::min(device.available_memory(), device.info().largest_buffer_bytes)) &&
          dense > compressed_system_bytes(unknowns, is_complex, options));
}

std::vector<Vector> solve_to_tolerance(const SensitiveSystem& sensitive, const SolveSettings& settings,
                                       SolveReport& report) {
  report = {};
  const Progress& progress = settings.options.progress;
  double tightening = std::max(sensitive.least_tightening, settings.expected_tightening);
  std::vector<Vector> solutions;
  const double least_residual = settings.options.precision == Precision::float32 ? 1e-5 : 1e-12;
  Stopwatch watch;
  for (int pass = 0; pass < 3; ++pass) {
    report.assembly = {};
    report.tolerance = settings.options.tolerance / tightening;
    const Options options = settings.for_matrix(report.tolerance, progress.part(0, 0.75));
    LinearSystem system = sensitive.assemble(options, report.assembly);
    system.matrix.device().finish();
    report.is_compressed = system.compressed.has_value();
    report.unknowns = system.compressed ? system.compressed->matrix.rows() : system.matrix.rows();
    report.matrix_bytes =
        system.compressed ? system.compressed->matrix.bytes() : system.matrix.shape().bytes();
    report.assembly_seconds += watch.lap();
    // The residual is held a hundred times below the tolerance, as far as the precision allows.
    const double residual = std::max(options.tolerance / sensitive.residual_tightening / 100, least_residual);
    solutions = solve(system, {settings.method, {residual, settings.max_iterations, progress.part(0.75, 1)}},
                      report.solver);
    report.solver_seconds += watch.lap();
    report.tightening = std::max(1.0, sensitive.tightening(system, solutions));
    if (report.tightening <= 2 * tightening) break;
    tightening = report.tightening;
  }
  return solutions;
}

double dense_system_bytes(double unknowns, bool is_complex, Precision precision) {
  const double matrix = unknowns * unknowns * static_cast<double>(size_of(precision)) * (is_complex ? 2 : 1);
  return 1.04 * matrix + 4000 * unknowns;
}

double compressed_system_bytes(double unknowns, bool is_complex, const Options& options) {
  // Entries for each unknown: near ones, and those of skeletons, which grow about as the cube of the
  // digits. Sound has two triangles an unknown, and a second matrix for its preconditioner.
  const double entries = 800 + 300 * std::pow(-std::log10(options.tolerance) / 4, 3);
  return unknowns * (is_complex ? 5 : 1) * (entries * static_cast<double>(size_of(options.precision)) + 2000);
}

}  // namespace fieldline::bem
