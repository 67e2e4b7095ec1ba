// GMRES and conjugate gradients. The vectors live on the host; only the products touch a device.

#include <Eigen/Core>
#include <Eigen/Jacobi>

#include "fieldline/base/error.hpp"
#include "fieldline/bem/solve.hpp"

namespace fieldline::bem {
namespace {

using Column = Eigen::VectorXcd;

Column to_column(const Vector& values) { return Eigen::Map<const Column>(values.data(), std::ssize(values)); }
Vector to_vector(const Column& column) { return {column.begin(), column.end()}; }
Column image_under(const LinearMap& map, const Column& x) { return to_column(map(to_vector(x))); }

/// Counts iterations and reports progress for one solve.
class Monitor {
 public:
  Monitor(const IterationLimits& limits, double b_norm) : limits_(limits), b_norm_(b_norm) {}

  /// After an iteration, with the method's own estimate of the residual.
  bool should_stop(double residual_norm) {
    limits_.progress.report(std::log(history.emplace_back(residual_norm / b_norm_)) /
                            std::log(limits_.tolerance));
    return iterations() >= limits_.max_iterations || !(residual_norm > 0.9 * limits_.tolerance * b_norm_);
  }

  [[nodiscard]] int iterations() const { return count_of(history); }

  std::vector<double> history;

 private:
  const IterationLimits& limits_;
  double b_norm_;
};

/// Repeats `correct(residual, monitor)` until the true residual is small enough: a method's estimate of it
/// drifts.
template <class Correct>
Iterate iterate(std::string_view method, const LinearMap& matrix, const Vector& right_hand_side,
                const IterationLimits& limits, Correct&& correct) {
  const Column b = to_column(right_hand_side);
  Column x = Column::Zero(b.size()), residual = b;
  if (b.norm() == 0) return {to_vector(x)};
  Monitor monitor(limits, b.norm());
  for (double before = 1;;) {
    x += correct(residual, monitor);
    residual = b - image_under(matrix, x);
    const double relative = residual.norm() / b.norm();
    if (relative <= limits.tolerance) return {to_vector(x), monitor.iterations(), relative, monitor.history};
    if (monitor.iterations() >= limits.max_iterations || !(relative < 0.99 * before))
      throw RunError(
          "{} did not converge: the relative residual is {:.2g} after {} iterations, and should be {:.2g}. "
          "{}, "
          "or set solver.method = \"lu\"",
          method, relative, monitor.iterations(), limits.tolerance,
          monitor.iterations() >= limits.max_iterations
              ? "Raise solver.max_iterations"
              : "It no longer falls: raise solver.tolerance, use double precision");
    before = relative;
  }
}

}  // namespace

Iterate gmres(const LinearMap& matrix, const LinearMap& preconditioner, const Vector& b,
              const IterationLimits& limits) {
  constexpr int restart = 300;
  return iterate("GMRES", matrix, b, limits, [&](const Column& residual, Monitor& monitor) {
    std::vector<Column> basis{residual.normalized()};
    std::vector<Eigen::JacobiRotation<Complex>> rotations;
    Eigen::MatrixXcd triangle = Eigen::MatrixXcd::Zero(restart + 1, restart);
    Column projected = Column::Unit(restart + 1, 0) * residual.norm();
    int size = 0;
    do {
      Column next = image_under(matrix, image_under(preconditioner, basis.back()));
      auto column = triangle.col(size);
      for (int k = 0; k <= size; ++k) {
        column[k] = basis[k].dot(next);
        next -= column[k] * basis[k];
      }
      column[size + 1] = next.norm();
      basis.push_back(next.normalized());
      for (int k = 0; k < size; ++k) column.applyOnTheLeft(k, k + 1, rotations[k].adjoint());
      rotations.emplace_back().makeGivens(column[size], column[size + 1]);
      column.applyOnTheLeft(size, size + 1, rotations.back().adjoint());
      projected.applyOnTheLeft(size, size + 1, rotations.back().adjoint());
      ++size;
    } while (!monitor.should_stop(std::abs(projected[size])) && size < restart);
    const Column weights =
        triangle.topLeftCorner(size, size).triangularView<Eigen::Upper>().solve(projected.head(size));
    Column sum = Column::Zero(residual.size());
    for (int k = 0; k < size; ++k) sum += weights[k] * basis[k];
    return image_under(preconditioner, sum);
  });
}

Iterate conjugate_gradients(const LinearMap& matrix, const LinearMap& preconditioner, const Vector& b,
                            const IterationLimits& limits) {
  return iterate("CG", matrix, b, limits, [&](Column residual, Monitor& monitor) {
    Column x = Column::Zero(residual.size()), direction = x;
    double energy = 1;
    do {
      const Column preconditioned = image_under(preconditioner, residual);
      const double before = std::exchange(energy, residual.dot(preconditioned).real());
      direction = preconditioned + energy / before * direction;
      const Column image = image_under(matrix, direction);
      const double step = energy / direction.dot(image).real();
      x += step * direction;
      residual -= step * image;
    } while (!monitor.should_stop(residual.norm()));
    return x;
  });
}

}  // namespace fieldline::bem
