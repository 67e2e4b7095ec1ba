// Chebyshev's iteration. On any mesh the eigenvalues of the mass matrix over its diagonal lie from 1/2 to 2
// (Wathen, IMA J. Numer. Anal. 7, 1987), so each step gains a factor of three.

#include "bem/spaces/coordinates.hpp"
#include "fieldline/bem/solve.hpp"

namespace fieldline::bem {

LinearMap mass_inverse(const Space& space) {
  const auto mass = std::make_shared<SparseMatrix>(identity(space, space));
  std::vector<double> inverse_diagonal(space.size());
  std::vector<int> starts(space.size() + 1);
  for (const auto& [row, column, value] : mass->entries()) {
    ++starts[row + 1];
    if (row == column) inverse_diagonal[row] = 1 / value.real();
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return [mass, inverse_diagonal, starts](const Vector& b) {
    constexpr int steps = 4;
    Vector x(b.size()), next(b.size());
    for (int step = 0; step < steps; ++step) {
      // The Chebyshev points of the interval from 1/2 to 2.
      const double node = 1.25 + 0.75 * std::cos(pi * (step + 0.5) / steps);
#pragma omp parallel for if (b.size() > least_parallel_size)
      for (std::size_t row = 0; row < b.size(); ++row) {
        Complex residual = b[row];
        for (int k = starts[row]; step > 0 && k < starts[row + 1]; ++k)
          residual -= mass->entries()[k].value.real() * x[mass->entries()[k].column];
        next[row] = x[row] + inverse_diagonal[row] / node * residual;
      }
      x.swap(next);
    }
    return x;
  };
}

}  // namespace fieldline::bem
