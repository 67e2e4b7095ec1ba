#pragma once

// The derivative and the lift in the Bernstein basis, as J. Chan and T. Warburton factor them in SIAM J. Sci.
// Comput. 39 (2017) A628.

#include "fieldline/base/bernstein.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline::dg {

template <class Scalar>
struct KernelLayout {
  using scalar = Scalar;
#include "dg/kernels/layout.h"
};

/// For the constants, and the tables in double precision.
using Shared = KernelLayout<double>;

/// Elements in a batch on the CPU, whose rows are cache lines.
constexpr int cpu_lanes(std::size_t scalar_size) { return static_cast<int>(32 / scalar_size); }

/// The coefficients at one distance from each face, from `row` on.
template <class Tables>
constexpr void add_sheet(Tables& tables, int order, int distance, int& row) {
  for (int two = 0, place = 0; two <= order - distance; ++two)
    for (int one = 0; one <= two; ++one, ++place, ++row) {
      const std::array on_face{order - distance - two, two - one, one};
      tables.sheet_place[row] = place;
      for (int k = 0; k < 3; ++k) {
        tables.face_raised[place][k] = k == 0 ? place : place + two + k;
        tables.sheet_weights[row][k] = (on_face[k] + 1.0) / (distance == 0 ? 1 : -1 - distance);
      }
      for (int face = 0; face < 4; ++face) {
        Exponents a{};
        for (int corner = 0; corner < 4; ++corner)
          a[corner] = corner == face ? distance : on_face[corner < face ? corner : corner - 1];
        tables.sheet_nodes[face][row] = basis_index(a);
        if (distance == 0) tables.packed_face_nodes[row] |= basis_index(a) << 8 * face;
      }
    }
}

template <class Scalar>
constexpr auto make_tables(int order) {
  typename KernelLayout<Scalar>::Tables tables{};
  tables.nodes = tetrahedron_basis_size(order);
  tables.lower_nodes = tetrahedron_basis_size(order - 1);
  tables.face_nodes = triangle_basis_size(order);
  tables.raised_face_nodes = triangle_basis_size(order + 1);
  for_each_exponents(order - 1, [&](const Exponents& a) {
    for (int corner = 0; corner < 4; ++corner) {
      tables.raised[basis_index(a)][corner] = basis_index(raised(a, corner));
      tables.raise_weights[basis_index(a)][corner] = a[corner] + 1;
    }
  });
  for (int distance = 0, row = 0; distance <= order; ++distance) add_sheet(tables, order, distance, row);
  return tables;
}

template <class Scalar>
inline constexpr std::array all_tables{make_tables<Scalar>(1), make_tables<Scalar>(2),
                                       make_tables<Scalar>(3), make_tables<Scalar>(4),
                                       make_tables<Scalar>(5), make_tables<Scalar>(6)};

template <class Scalar>
constexpr const auto& tables_of(int order) {
  return all_tables<Scalar>[order - 1];
}

}  // namespace fieldline::dg
