#include "fieldline/base/bernstein.hpp"

#include "fieldline/base/numbers.hpp"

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
  Matrix table(count_of(points), count_of(basis));
  for (int row = 0; row < table.rows; ++row)
    for (int n = 0; n < table.columns; ++n) table(row, n) = function(basis[n], points[row]);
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

}  // namespace fieldline
