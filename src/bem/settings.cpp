#include "fieldline/bem/settings.hpp"

namespace fieldline::bem {

SolverOptions SolveSettings::for_solver(const Progress& progress) const {
  const double floor = options.precision == Precision::float32 ? 1e-5 : 1e-12;
  return {method, {std::max(options.tolerance / 100, floor), max_iterations, progress}};
}

Options SolveSettings::for_fields(const Device& device) const {
  return {options.tolerance, device.info().has_double ? Precision::float64 : Precision::float32,
          options.progress};
}

double dense_system_bytes(double unknowns, bool is_complex, Precision precision) {
  const double matrix = unknowns * unknowns * static_cast<double>(size_of(precision)) * (is_complex ? 2 : 1);
  return 1.04 * matrix + 4000 * unknowns;
}

}  // namespace fieldline::bem
