#include "fieldline/dg/operators.hpp"

#include "dg/element.hpp"
#include "dg/programs.hpp"
#include "dg/tables.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

std::span<const int> nodes_of_face(int order, int face) {
  return {tables_of<double>(order).sheet_nodes[face], static_cast<std::size_t>(triangle_basis_size(order))};
}

/// [axis][from][to]
std::vector<double> nodal_slopes(const ReferenceElement& reference) {
  std::vector<double> all;
  for (int axis = 0; axis < 3; ++axis) {
    const Matrix slopes =
        basis_slopes(reference.order, reference.nodes.points, axis).lazyProduct(reference.nodes.from_points);
    for (int from = 0; from < reference.size; ++from)
      for (int to = 0; to < reference.size; ++to) all.push_back(slopes(to, from));
  }
  return all;
}

/// [face][from][to]
std::vector<double> nodal_lift(const ReferenceElement& reference) {
  std::vector<double> all;
  for (int face = 0; face < 4; ++face) {
    const SimplexRule rule = face_rule(reference.order + 1, face);
    const Matrix basis = basis_values(reference.order, rule.points);
    Matrix lift = basis.lazyProduct(reference.nodes.from_points);
    for (int point = 0; point < lift.rows(); ++point) lift.row(point) *= rule.weights[point];
    for (const Matrix& factor :
         {Matrix(basis.transpose()), reference.inverse_mass, reference.nodes.to_points})
      lift = Matrix(factor.lazyProduct(lift));
    for (const int from : nodes_of_face(reference.order, face))
      for (int to = 0; to < reference.size; ++to) all.push_back(lift(to, from));
  }
  return all;
}

}  // namespace

ElementOperators::ElementOperators(const Device& device, const VolumeMesh& mesh, int order,
                                   Precision precision)
    : device_(device),
      precision_(precision),
      gradient_kernel_(device, value_program(), "nodal_gradient", {precision}),
      lift_kernel_(device, value_program(), "nodal_lift", {precision}) {
  const ReferenceElement reference(order);
  std::vector<double> gradients, areas, volumes;
  for (int element = 0; element < mesh.element_count(); ++element) {
    const std::vector<Chart> charts = mesh.charts(element, reference.nodes.points);
    for (const Chart& chart : charts) {
      positions_.push_back(chart.position);
      volumes.push_back(std::abs(chart.determinant()));
      for (const Vec3& row : chart.gradients()) gradients.insert(gradients.end(), {row.x, row.y, row.z});
    }
    for (int face = 0; face < 4; ++face)
      for (const int node : nodes_of_face(order, face)) {
        face_nodes_.push_back(element * reference.size + node);
        areas.push_back(norm(charts[node].area_vector(face)));
        normals_.push_back(normalized(charts[node].area_vector(face)));
      }
  }
  grid_ = Grid::covering(positions_.size(), reference.size);
  slopes_ = {device, precision, nodal_slopes(reference)};
  lift_ = {device, precision, nodal_lift(reference)};
  gradients_ = {device, precision, gradients};
  areas_ = {device, precision, areas};
  volumes_ = {device, precision, volumes};
}

void ElementOperators::require_fit(const Reals& values, std::size_t count) const {
  if (values.size() != count || values.precision() != precision_)
    throw InputError("expected {} values in {} precision, but got {} in {}", count, name_of(precision_),
                     values.size(), name_of(values.precision()));
}

Reals ElementOperators::gradient(const Reals& values) const {
  require_fit(values, positions_.size());
  Reals result(device_, precision_, 3 * positions_.size());
  gradient_kernel_(grid_, slopes_, gradients_, values, result);
  return result;
}

Reals ElementOperators::lift(const Reals& face_values) const {
  require_fit(face_values, face_nodes_.size());
  Reals result(device_, precision_, positions_.size());
  lift_kernel_(grid_, static_cast<int>(lift_.size() / grid_.group_size[0]), lift_, areas_, volumes_,
               face_values, result);
  return result;
}

}  // namespace fieldline::dg
