// The derivative and the lift in the Bernstein basis, as J. Chan and T. Warburton factor them in SIAM J. Sci.
// Comput. 39 (2017) A628.

#include "dg/tables.hpp"

#include <fmt/format.h>

#include "fieldline/base/bernstein.hpp"

namespace fieldline::dg {
namespace {

/// A triangle's exponents are the last three of a tetrahedron's, in the same order.
std::vector<Exponents> face_exponents(int degree) {
  std::vector<Exponents> basis = basis_exponents(degree);
  basis.erase(basis.begin(), basis.end() - triangle_basis_size(degree));
  return basis;
}

int face_index(const Exponents& a) { return basis_index(a) - tetrahedron_basis_size(a[1] + a[2] + a[3] - 1); }

template <class Tables>
void add_sheet(Tables& tables, int order, int distance, int& row) {
  for (const Exponents& a : face_exponents(order - distance)) {
    tables.sheet_place[row] = face_index(a);
    for (int k = 0; k < 3; ++k) {
      tables.face_raised[face_index(a)][k] = face_index(raised(a, k + 1));
      tables.sheet_weights[row][k] = (a[k + 1] + 1.0) / (distance == 0 ? 1 : -1 - distance);
    }
    for (int face = 0; face < 4; ++face) {
      Exponents inside = raised(a, 0, distance);
      std::rotate(inside.begin(), inside.begin() + 1, inside.begin() + face + 1);
      tables.sheet_nodes[face][row] = basis_index(inside);
      if (distance == 0) tables.packed_face_nodes[row] |= basis_index(inside) << 8 * face;
    }
    ++row;
  }
}

template <class Tables>
Tables make_tables(int order) {
  Tables tables{};
  tables.nodes = tetrahedron_basis_size(order);
  tables.lower_nodes = tetrahedron_basis_size(order - 1);
  tables.face_nodes = triangle_basis_size(order);
  tables.raised_face_nodes = triangle_basis_size(order + 1);
  for (const Exponents& a : basis_exponents(order - 1))
    for (int corner = 0; corner < 4; ++corner) {
      tables.raised[basis_index(a)][corner] = basis_index(raised(a, corner));
      tables.raise_weights[basis_index(a)][corner] = a[corner] + 1;
    }
  for (int distance = 0, row = 0; distance <= order; ++distance) add_sheet(tables, order, distance, row);
  return tables;
}

template <class T>
std::string as_text(const T& item) {
  if constexpr (std::is_array_v<T>) {
    std::string text = "{";
    for (const auto& part : item) text += as_text(part) + ",";
    return text + "}";
  } else {
    return fmt::format(fmt::runtime(std::is_integral_v<T> ? "{}" : "(scalar){}"), item);
  }
}

}  // namespace

template <class Scalar>
const typename KernelLayout<Scalar>::Tables& tables_of(int order) {
  using Tables = typename KernelLayout<Scalar>::Tables;
  static const auto all = [] {
    std::array<Tables, Shared::most_order> made{};
    for (int k = 0; k < Shared::most_order; ++k) made[k] = make_tables<Tables>(k + 1);
    return made;
  }();
  return all[order - 1];
}

template const KernelLayout<float>::Tables& tables_of<float>(int);
template const KernelLayout<double>::Tables& tables_of<double>(int);

std::string tables_as_text(int order) {
  const Shared::Tables& t = tables_of<double>(order);
  return fmt::format("{{{},{},{},{},{},{},{},{},{},{},{}}}", t.nodes, t.lower_nodes, t.face_nodes,
                     t.raised_face_nodes, as_text(t.raised), as_text(t.raise_weights), as_text(t.face_raised),
                     as_text(t.sheet_place), as_text(t.sheet_weights), as_text(t.sheet_nodes),
                     as_text(t.packed_face_nodes));
}

}  // namespace fieldline::dg
