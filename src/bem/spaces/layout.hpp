#pragma once

#include <span>
#include <vector>

#include "fieldline/base/lists.hpp"
#include "fieldline/bem/space.hpp"

namespace fieldline::bem {

/// The elements of a space in the order in which the kernels take them; a "position" counts in this order.
/// Where elements share functions, each run of PATCH positions is compact in space and made of strips, and
/// the corners of an element are permuted so that a function keeps its place along a strip. Otherwise the
/// order is the space's.
struct Layout {
  struct Placed {
    int element = 0, triangle = 0;
    std::array<int, 3> corners{0, 1, 2};  ///< of the triangle, at each place
  };
  std::vector<Placed> placed;
  /// Four numbers a position: the function at each place, and a bit for each place where its run ends.
  std::vector<int> functions;
  /// For each function, where it is 1, as 3 * position + place.
  Lists function_corners;

  /// The patches of each colour. Those of one colour share no function.
  Lists colours;
  /// For each patch, its range of `columns`. A column is a function of the patch and the start of its
  /// members, each of which is place * PATCH + position in the patch.
  std::vector<int> patch_columns{0}, columns, column_members;

  Bounds bounds;
  double area = 0;
  std::vector<double> radii;

  /// The vertices that the elements use, and four numbers a position: the index among them of the corner at
  /// each place, and the sign of the normal against that order.
  std::vector<Vec3> vertices;
  std::vector<int> corners;

  /// As kernels/near_search.h reads it, about the middle of `bounds`.
  struct Tree {
    std::vector<float> nodes, spheres;
    std::vector<int> links, positions;
  };
  Tree tree;

  [[nodiscard]] int count() const { return count_of(placed); }
};

[[nodiscard]] Layout make_layout(const SurfaceMesh& mesh, std::span<const Space::Element> elements, int size,
                                 bool shares_functions);

}  // namespace fieldline::bem
