#include "base/lapack.hpp"
#include "bem/spaces/coordinates.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/bem/solve.hpp"

namespace fieldline::bem {
namespace {

/// LAPACK sees the transpose of a matrix stored by rows. Returns its `info`.
template <class Real>
lapack_int factor_and_solve(bool is_complex, lapack_int n, Real* matrix, lapack_int count, Real* vectors) {
  std::vector<lapack_int> pivots(n);
  lapack_int info = 0;
  auto* const complex_matrix = reinterpret_cast<std::complex<Real>*>(matrix);
  auto* const complex_vectors = reinterpret_cast<std::complex<Real>*>(vectors);
#define FIELDLINE_SOLVE(prefix, a, b)                          \
  LAPACK_##prefix##getrf(&n, &n, a, &n, pivots.data(), &info); \
  if (info == 0) LAPACK_##prefix##getrs("T", &n, &count, a, &n, pivots.data(), b, &n, &info)
  if constexpr (std::is_same_v<Real, double>) {
    if (is_complex) {
      FIELDLINE_SOLVE(z, complex_matrix, complex_vectors);
    } else {
      FIELDLINE_SOLVE(d, matrix, vectors);
    }
  } else if (is_complex) {
    FIELDLINE_SOLVE(c, complex_matrix, complex_vectors);
  } else {
    FIELDLINE_SOLVE(s, matrix, vectors);
  }
#undef FIELDLINE_SOLVE
  return info;
}

}  // namespace

std::vector<Vector> solve_by_lu(DenseMatrix& matrix, std::span<const Vector> right_hand_sides) {
  const DenseMatrix::Shape shape = matrix.shape();
  const std::size_t n = shape.rows;
  Vector joined;
  for (const Vector& b : right_hand_sides) {
    if (shape.rows != shape.columns || b.size() != n)
      throw InputError("LU needs a square matrix and vectors of its size, not {} x {} and {}", shape.rows,
                       shape.columns, b.size());
    joined.insert(joined.end(), b.begin(), b.end());
  }
  // A real matrix takes the imaginary parts as further right-hand sides.
  const std::size_t given = joined.size();
  const bool is_split = !shape.is_complex && has_imaginary_part(joined);
  for (std::size_t k = 0; is_split && k < given; ++k) joined.emplace_back(joined[k].imag());
  if (joined.empty()) return {right_hand_sides.begin(), right_hand_sides.end()};

  with_precision(shape.precision, [&]<class Real>(Real) {
    std::vector<Real> parts = to_parts<Real>(joined, shape.is_complex);
    const std::shared_ptr<void> entries = matrix.memory().on_host();
    const lapack_int info = factor_and_solve(shape.is_complex, shape.rows, static_cast<Real*>(entries.get()),
                                             static_cast<lapack_int>(joined.size() / n), parts.data());
    if (info != 0 || !std::ranges::all_of(parts, [](Real part) { return std::isfinite(part); }))
      throw RunError(
          "LU failed: the matrix is singular or not finite; look for surfaces that lie on each other");
    joined = from_parts(parts, shape.is_complex);
  });
  std::vector<Vector> solutions(right_hand_sides.size());
  for (std::size_t k = 0; k < given; ++k)
    solutions[k / n].push_back(is_split ? Complex(joined[k].real(), joined[given + k].real()) : joined[k]);
  return solutions;
}

}  // namespace fieldline::bem
