#pragma once

// What the electrostatic and the acoustic solver share.

#include "fieldline/bem/operator.hpp"
#include "fieldline/bem/solve.hpp"

namespace fieldline::bem {

struct SolveSettings {
  /// The tolerance bounds what quadrature and iteration add to the error of the mesh itself.
  Options options = {};
  SolverMethod method = SolverMethod::automatic;
  int max_iterations = 500;
  /// `SolveReport::tightening` of a coarser mesh, which saves a first solve to find it.
  double expected_tightening = 1;

  /// For a matrix with this tolerance, as far as it can be reached.
  [[nodiscard]] Options for_matrix(double tolerance, const Progress& progress) const;
  /// For fields: in double precision where the device has it, which points close to the surface need.
  [[nodiscard]] Options for_fields(const Device& device) const;
  /// What `options.compression` says. By default: where that is sooner or a dense matrix does not fit, but
  /// not for LU.
  [[nodiscard]] bool compresses(const Device& device, double unknowns, bool is_complex) const;
};

struct SolveReport {
  int unknowns = 0;
  /// What the matrix needs for the answer to meet the tolerance that was asked for.
  double tolerance = 0;
  double tightening = 1;  ///< how many times more accurate than the answer the solutions want the matrix
  AssemblyReport assembly;
  SolverReport solver;
  double assembly_seconds = 0, solver_seconds = 0;
  bool is_compressed = false;
  std::size_t matrix_bytes = 0;
};

/// A system whose solution may magnify the errors of its matrix.
struct SensitiveSystem {
  std::function<LinearSystem(const Options&, AssemblyReport&)> assemble;
  /// How many times more accurate than the answer the matrix must be, as its solutions show.
  std::function<double(const LinearSystem&, const std::vector<Vector>& solutions)> tightening;
  double least_tightening = 1;     ///< what is known beforehand
  double residual_tightening = 1;  ///< how many times smaller than usual the residual must be
};

/// Solves, and where the solutions call for a matrix that is much more accurate, solves again with one.
[[nodiscard]] std::vector<Vector> solve_to_tolerance(const SensitiveSystem& sensitive,
                                                     const SolveSettings& settings, SolveReport& report);

/// What a dense system takes on its device, with the work arrays of assembly and solution.
[[nodiscard]] double dense_system_bytes(double unknowns, bool is_complex, Precision precision);
/// The same for a compressed system, on a mesh of well-shaped triangles.
[[nodiscard]] double compressed_system_bytes(double unknowns, bool is_complex, const Options& options);

}  // namespace fieldline::bem
