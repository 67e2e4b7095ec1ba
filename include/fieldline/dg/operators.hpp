#pragma once

// The building blocks of a nodal discontinuous Galerkin method, for other equations.

#include "fieldline/device/either_precision.hpp"
#include "fieldline/geometry/volume_mesh.hpp"

namespace fieldline::dg {

/// Values lie at the `lobatto_nodes` of one element after another.
class ElementOperators {
 public:
  ElementOperators(const Device& device, const VolumeMesh& mesh, int order, Precision precision);

  /// Of each node.
  [[nodiscard]] const std::vector<Vec3>& positions() const { return positions_; }
  /// For each side in turn, its nodes. Opposite sides list the same positions in the same order.
  [[nodiscard]] const std::vector<int>& face_nodes() const { return face_nodes_; }
  /// The outward unit normal at each of those.
  [[nodiscard]] const std::vector<Vec3>& normals() const { return normals_; }

  /// Three numbers for each node, within each element.
  [[nodiscard]] Reals gradient(const Reals& values) const;
  /// From a number for each of `face_nodes` to the nodal field whose integral with any polynomial over an
  /// element is that of the numbers over its surface. On a curved element this holds to the order of the
  /// method.
  [[nodiscard]] Reals lift(const Reals& face_values) const;

 private:
  void require_fit(const Reals& values, std::size_t count) const;

  Device device_;
  Precision precision_;
  Grid grid_;
  std::vector<Vec3> positions_, normals_;
  std::vector<int> face_nodes_;
  Reals slopes_, lift_, gradients_, areas_, volumes_;
  RealKernel<Reals, Reals, Reals, Reals> gradient_kernel_;
  RealKernel<int, Reals, Reals, Reals, Reals, Reals> lift_kernel_;
};

}  // namespace fieldline::dg
