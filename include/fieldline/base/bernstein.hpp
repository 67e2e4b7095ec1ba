#pragma once

// Polynomials on the tetrahedron with the corners 0, e_x, e_y and e_z, in the Bernstein basis:
// B_a = (n! / a!) l^a, for barycentric coordinates l and exponents a that sum to the degree n.

#include <array>
#include <vector>

namespace fieldline {

/// Barycentric coordinates. The last three are the reference coordinates.
using TetrahedronPoint = std::array<double, 4>;
using Exponents = std::array<int, 4>;

constexpr int triangle_basis_size(int degree) { return (degree + 1) * (degree + 2) / 2; }
constexpr int tetrahedron_basis_size(int degree) { return triangle_basis_size(degree) * (degree + 3) / 3; }

/// The place in the basis. It does not depend on the first exponent, so a lower degree's basis is a prefix.
constexpr int basis_index(const Exponents& a) {
  return tetrahedron_basis_size(a[1] + a[2] + a[3] - 1) + triangle_basis_size(a[2] + a[3] - 1) + a[3];
}
/// With one exponent changed.
constexpr Exponents raised(Exponents a, int corner, int by = 1) {
  a[corner] += by;
  return a;
}

/// In the order of `basis_index`.
template <class Visit>
constexpr void for_each_exponents(int degree, Visit&& visit) {
  for (int three = 0; three <= degree; ++three)
    for (int two = 0; two <= three; ++two)
      for (int one = 0; one <= two; ++one) visit(Exponents{degree - three, three - two, two - one, one});
}
[[nodiscard]] std::vector<Exponents> basis_exponents(int degree);
/// The evenly spaced points a / n, in the same order.
[[nodiscard]] std::vector<TetrahedronPoint> lattice_points(int degree);

}  // namespace fieldline
