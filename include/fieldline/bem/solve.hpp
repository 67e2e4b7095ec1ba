#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "fieldline/bem/compressed.hpp"

namespace fieldline::bem {

using LinearMap = std::function<Vector(const Vector&)>;
/// A linear map that takes several vectors at a time.
using BatchMap = std::function<std::vector<Vector>(std::span<const Vector>)>;

struct IterationLimits {
  double tolerance = 1e-6;  ///< on the 2-norm of the residual, relative to that of the right-hand side
  int max_iterations = 500;
  Progress progress = {};
};

struct Iterate {
  Vector x;
  int iterations = 0;
  double residual = 0;               ///< relative, of `x` itself
  std::vector<double> history = {};  ///< the method's estimate of it after each iteration
};

/// GMRES, preconditioned from the right. Throws RunError where it does not converge.
[[nodiscard]] Iterate gmres(const LinearMap& matrix, const LinearMap& preconditioner, const Vector& b,
                            const IterationLimits& limits);
/// Conjugate gradients, for a Hermitian positive definite matrix and preconditioner. Throws as `gmres` does.
[[nodiscard]] Iterate conjugate_gradients(const LinearMap& matrix, const LinearMap& preconditioner,
                                          const Vector& b, const IterationLimits& limits);

/// The same for several right-hand sides, which keep step so that they share their products.
[[nodiscard]] std::vector<Iterate> gmres_together(const BatchMap& matrix, const BatchMap& preconditioner,
                                                  std::span<const Vector> right_hand_sides,
                                                  const IterationLimits& limits);
[[nodiscard]] std::vector<Iterate> conjugate_gradients_together(const BatchMap& matrix,
                                                                const BatchMap& preconditioner,
                                                                std::span<const Vector> right_hand_sides,
                                                                const IterationLimits& limits);

/// Takes the vectors one after another.
[[nodiscard]] BatchMap each_by(LinearMap map);

/// A sparse approximation of the inverse, from the entries between each unknown and its neighbours in space.
/// It is symmetric positive definite where the matrix is.
[[nodiscard]] LinearMap sparse_inverse(const DenseMatrix& matrix, std::span<const Vec3> positions);
/// The same from the stored entries, so it sees nothing on scales beyond a dozen triangles.
[[nodiscard]] LinearMap sparse_inverse(const CompressedMatrix& matrix, std::span<const Vec3> positions);

/// A symmetric positive definite approximation of the inverse of `single_layer(equation)`, for Laplace or
/// modified Helmholtz, that is about as good on every mesh. That must fill the first rows and columns of
/// `matrix`, which are those of `space`.
[[nodiscard]] LinearMap single_layer_inverse(const CompressedMatrix& matrix, const Space& space,
                                             const Equation& equation);

/// The inverse of `identity(space, space)` to 3 %, and zero for functions without triangles.
[[nodiscard]] LinearMap mass_inverse(const Space& space);

/// LU on the host, with partial pivoting. It overwrites the matrix where that lies in host memory, and else
/// works on a copy. Throws RunError for a singular matrix.
[[nodiscard]] std::vector<Vector> solve_by_lu(DenseMatrix& matrix, std::span<const Vector> right_hand_sides);

enum class SolverMethod { automatic, lu, gmres, cg };

[[nodiscard]] std::string_view name_of(SolverMethod method);

struct SolverOptions {
  SolverMethod method = SolverMethod::automatic;
  IterationLimits limits = {};
};

struct CompressedSystem {
  CompressedMatrix matrix;
  BatchMap preconditioner;
  std::string preconditioner_name = {};
};

struct LinearSystem {
  DenseMatrix matrix;  ///< without rows where `compressed` stands in for it
  std::vector<Vector> right_hand_sides;
  std::vector<Vec3> positions;  ///< of the unknowns
  /// The integral of each test function. Residuals are divided by its root, so that small triangles count
  /// too.
  std::vector<double> integrals;
  bool is_positive_definite = false;
  std::optional<CompressedSystem> compressed = {};
};

struct SolverReport {
  SolverMethod method = SolverMethod::automatic;
  int iterations = 0;                ///< the most of any right-hand side; 0 for LU
  double residual = 0;               ///< likewise
  std::vector<double> history = {};  ///< of the residual, for the right-hand side with the most iterations
  std::string preconditioner = {};
};

/// By default LU where it is estimated to be sooner, else CG or GMRES with the matrix left on its device. LU
/// uses up the matrix, and needs a dense one.
[[nodiscard]] std::vector<Vector> solve(LinearSystem& system, const SolverOptions& options,
                                        SolverReport& report);

}  // namespace fieldline::bem
