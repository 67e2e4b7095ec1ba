#include "dg/element.hpp"

#include "dg/tables.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {

ReferenceElement::ReferenceElement(int its_order) : order(its_order), size(tetrahedron_basis_size(order)) {
  if (order < 1 || order > Shared::most_order)
    throw InputError("the order must be 1 to {}, but is {}", int{Shared::most_order}, order);
  nodes.points = lobatto_nodes(order);
  nodes.to_points = basis_values(order, nodes.points);
  nodes.from_points = inverse(nodes.to_points);

  SimplexRule rule = symmetric_tetrahedron_rule(std::max(2 * order, 4));
  weights = std::move(rule.weights);
  quadrature.points = std::move(rule.points);
  quadrature.to_points = basis_values(order, quadrature.points);
  const Projection projection(quadrature.to_points, weights);
  inverse_mass = projection.inverse_mass;
  quadrature.from_points = projection.matrix();
}

std::array<double, 6> metric_of(const Chart& chart, Vec3 anisotropy) {
  std::array<Vec3, 3> tangents = chart.tangents;
  for (int axis = 0; axis < 3; ++axis)
    if (anisotropy[axis] != 1)
      for (Vec3& tangent : tangents) tangent[axis] /= std::sqrt(anisotropy[axis]);
  const auto& [x, y, z] = tangents;
  const double scale = 1 / chart.determinant();
  return {scale * dot(x, x), scale * dot(y, y), scale * dot(z, z),
          scale * dot(x, y), scale * dot(x, z), scale * dot(y, z)};
}

}  // namespace fieldline::dg
