#include "base/bernstein_matrices.hpp"
#include "base/lapack.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline {
namespace {

/// Zero where an exponent is negative.
double bernstein(const Exponents& a, const TetrahedronPoint& point) {
  double value = 1;
  for (int corner = 0, degree = 0; corner < 4; ++corner) {
    if (a[corner] < 0) return 0;
    for (int power = 1; power <= a[corner]; ++power) value *= point[corner] * ++degree / power;
  }
  return value;
}

template <class Function>
Matrix tabulate(int degree, std::span<const TetrahedronPoint> points, Function&& function) {
  const std::vector<Exponents> basis = basis_exponents(degree);
  Matrix table(points.size(), basis.size());
  for (int row = 0; row < table.rows(); ++row)
    for (int n = 0; n < table.cols(); ++n) table(row, n) = function(basis[n], points[row]);
  return table;
}

}  // namespace

std::vector<Exponents> basis_exponents(int degree) {
  std::vector<Exponents> basis;
  for_each_exponents(degree, [&](const Exponents& a) { basis.push_back(a); });
  return basis;
}

std::vector<TetrahedronPoint> lattice_points(int degree) {
  std::vector<TetrahedronPoint> points;
  const double n = degree;
  for (const Exponents& a : basis_exponents(degree))
    points.push_back({a[0] / n, a[1] / n, a[2] / n, a[3] / n});
  return points;
}

Matrix basis_values(int degree, std::span<const TetrahedronPoint> points) {
  return tabulate(degree, points, bernstein);
}

Matrix basis_slopes(int degree, std::span<const TetrahedronPoint> points, int axis) {
  return tabulate(degree, points, [&](const Exponents& a, const TetrahedronPoint& point) {
    return degree * (bernstein(raised(a, axis + 1, -1), point) - bernstein(raised(a, 0, -1), point));
  });
}

Matrix interpolation(int degree, std::span<const TetrahedronPoint> nodes,
                     std::span<const TetrahedronPoint> points) {
  return basis_values(degree, points).lazyProduct(inverse(basis_values(degree, nodes)));
}

Matrix inverse(Matrix matrix) {
  const auto n = static_cast<lapack_int>(matrix.rows());
  Matrix solution = Matrix::Identity(n, n);
  std::vector<lapack_int> pivots(n);
  lapack_int info = 0;
  LAPACK_dgesv(&n, &n, matrix.data(), &n, pivots.data(), solution.data(), &n, &info);
  if (info != 0) throw RunError("a matrix of {} rows is singular", n);
  return solution;
}

Projection::Projection(const Matrix& basis, std::span<const double> weights) : moments(basis.transpose()) {
  for (int point = 0; point < moments.cols(); ++point) moments.col(point) *= weights[point];
  inverse_mass = inverse(moments.lazyProduct(basis));
}

}  // namespace fieldline
