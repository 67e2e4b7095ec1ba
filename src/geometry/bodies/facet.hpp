#pragma once

#include <map>
#include <set>

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// The constrained Delaunay triangulation of one triangle with points and segments on it. Points are known by
/// their indices in `vertices`, which must outlive it.
class Facet {
 public:
  /// Within `rounding` of a line, a point lies on it.
  Facet(const std::vector<Vec3>& vertices, const Triangle& corners, double rounding);

  /// These come first. Side k runs from corner k to the next.
  void add_to_side(int side, std::vector<int> points);
  void add_inside(int point);
  /// Returns false where it crosses an earlier segment.
  [[nodiscard]] bool add_segment(int from, int to);

  /// They face as the whole does.
  [[nodiscard]] std::vector<Triangle> triangles() const;

 private:
  using Pair = std::pair<int, int>;

  int add_place(int point, Vec3 place);
  /// Of c to the left of the line from a to b.
  [[nodiscard]] double offset(int a, int b, int c) const;
  [[nodiscard]] int apex_of(int a, int b) const;
  void add_triangle(int a, int b, int c);
  void remove_triangle(int a, int b, int c);
  void split_edge(int a, int b, int middle);
  bool flip(int a, int b);
  void restore_delaunay();
  bool recover(int from, int to);

  const std::vector<Vec3>& vertices_;
  Vec3 normal_;
  double rounding_;
  std::vector<int> points_;
  std::map<int, int> local_;    ///< the inverse of that
  std::vector<Vec3> places_;    ///< from the first corner
  std::map<Pair, int> apexes_;  ///< to the left of each directed edge
  std::set<Pair> segments_;
  std::vector<Pair> unchecked_;
};

}  // namespace fieldline
