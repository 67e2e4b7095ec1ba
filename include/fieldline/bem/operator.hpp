#pragma once

#include <cstdint>

#include "fieldline/base/text.hpp"
#include "fieldline/bem/equation.hpp"
#include "fieldline/bem/matrix.hpp"
#include "fieldline/bem/space.hpp"

namespace fieldline::bem {

/// A sum of the four boundary operators of one equation, assembled in one pass. Rows belong to test functions
/// at x and columns to trial functions at y; nothing is conjugated and no identity is included.
struct Operator {
  Equation equation;
  Complex single_layer = 0;          ///< V, with the kernel G
  Complex double_layer = 0;          ///< K, with dG/dn_y
  Complex adjoint_double_layer = 0;  ///< K', with dG/dn_x
  Complex hypersingular = 0;         ///< W, with G (curl u . curl v - k^2 u v n_x . n_y)

  /// Optional factors for each triangle of the trial mesh: on the trial function in K and W, which act on
  /// boundary values, and in V and K', which act on fluxes.
  Vector value_factors = {}, flux_factors = {};

  /// Whether its matrix has complex entries.
  [[nodiscard]] bool is_complex() const;
};

[[nodiscard]] inline Operator single_layer(const Equation& equation) { return {equation, 1, 0, 0, 0}; }
[[nodiscard]] inline Operator double_layer(const Equation& equation) { return {equation, 0, 1, 0, 0}; }
[[nodiscard]] inline Operator adjoint_double_layer(const Equation& equation) {
  return {equation, 0, 0, 1, 0};
}
[[nodiscard]] inline Operator hypersingular(const Equation& equation) { return {equation, 0, 0, 0, 1}; }

/// What an assembly did. Counts add up over the calls that one report is passed to.
struct AssemblyReport {
  int far_degree = 0;  ///< of the `triangle_rule` on both triangles of a pair that is not near
  int far_points = 0;
  std::int64_t near_pairs = 0;
  /// Pairs that cross, overlap or touch without sharing vertices, so that subdivision ended short of the
  /// tolerance.
  std::int64_t unresolved_pairs = 0;
  Vec3 unresolved_place;

  /// Of those pairs, if there are any.
  [[nodiscard]] Warnings warnings() const;
};

/// The Galerkin matrix. The spaces may lie on different meshes, which touch where their vertices are equal.
[[nodiscard]] DenseMatrix assemble(const Device& device, const Operator& op, const Space& test,
                                   const Space& trial, const Options& options = {},
                                   AssemblyReport* report = nullptr);

/// The same, into rows of `matrix` from `first_row` on, which must hold zeros. The precision is the matrix's.
void assemble_rows(DenseMatrix& matrix, int first_row, const Operator& op, const Space& test,
                   const Space& trial, const Options& options = {}, AssemblyReport* report = nullptr);

/// The products of the Galerkin matrix with each of `vectors`, holding about `bytes` of the matrix at a time.
[[nodiscard]] std::vector<Vector> apply_in_pieces(const Device& device, const Operator& op, const Space& test,
                                                  const Space& trial, std::span<const Vector> vectors,
                                                  std::size_t bytes, const Options& options = {});

/// The Galerkin matrix is the sum of `matrix`, from the near pairs of triangles, and of all other pairs
/// integrated with `triangle_rule(report.far_degree)`.
struct NearField {
  SparseMatrix matrix;
  /// For each near pair, its triangles in the test mesh and in the trial mesh.
  std::vector<std::array<int, 2>> pairs;
  AssemblyReport report;
};

[[nodiscard]] NearField assemble_near_field(const Device& device, const Operator& op, const Space& test,
                                            const Space& trial, const Options& options = {});

/// The mass matrix of two spaces on one mesh, with an optional factor for each of its triangles.
[[nodiscard]] SparseMatrix identity(const Space& test, const Space& trial,
                                    std::span<const Complex> factors = {});

}  // namespace fieldline::bem
