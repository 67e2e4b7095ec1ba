#pragma once

// Rows of stretched triangles along creases. They are cut within the flat triangles of a coarse mesh, so they
// change no shape.

#include "geometry/adaptive/curved_mesh.hpp"

namespace fieldline {

class EdgeLayers {
 public:
  /// Row j of n ends at (j / n) to this power of the way from the crease.
  static constexpr double grading = 3;

  /// One or two triangles between two cuts, or a whole coarse one.
  struct Row {
    int coarse, first, end;
    std::array<double, 3> fractions{};  ///< of each side of the coarse triangle that borders on it
    std::array<int, 2> cut{};           ///< the vertices that it shares with the row before
  };

  /// `widths` are those of the first row at each vertex, or infinite. Only a crease may have two ends with a
  /// width, and no triangle three.
  EdgeLayers(const CurvedMesh& coarse, std::span<const double> widths);

  /// With the groups of `coarse`, which has the same triangles as before and any vertices.
  [[nodiscard]] SurfaceMesh applied_to(SurfaceMesh coarse) const;

  std::vector<Row> rows;     ///< in the order of the coarse triangles, each from its crease on
  std::vector<int> origins;  ///< the coarse triangle of each

 private:
  struct Cut {
    int from, to;
    double fraction;
  };
  /// The vertices along a side of a coarse triangle, with their fractions of it.
  using Rail = std::vector<std::pair<int, double>>;

  /// The rails leave the crease on the sides `left_side` and `right_side`, and the third side is a rung.
  void add_rows(int coarse, const Rail& left, const Rail& right, int left_side, int right_side);

  std::vector<Cut> cuts_;
  std::vector<Triangle> triangles_;
};

}  // namespace fieldline
