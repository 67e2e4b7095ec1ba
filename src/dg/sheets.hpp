#pragma once

// The faces that carry a current, as kernels/sheets.h describes them.

#include <map>

#include "dg/filter.hpp"
#include "fieldline/dg/sources.hpp"

namespace fieldline::dg {

/// The lower side of each, ascending.
[[nodiscard]] std::vector<int> find_sheets(const Model& model);

struct Sheet {
  /// `time_step` is that of `stepped`.
  Sheet(const Model& model, int side, double time_step);

  /// What the fields of one side add to the field without current. Both are along the two edges, and H counts
  /// as Z0 H.
  [[nodiscard]] std::array<double, 2> open_field(int side, std::array<double, 2> e,
                                                 std::array<double, 2> h) const;
  /// Of the cross product with the normal, which points out of the first side.
  [[nodiscard]] std::array<double, 2> turned(std::array<double, 2> field) const;

  std::vector<int> sides;
  double admittance = 0;  ///< of the waves on all of them
  std::array<double, 4> weights{};
  std::array<double, 3> metric{};
};

/// Keeps the filters of a model's walls, as a fit takes milliseconds.
class WallFilters {
 public:
  explicit WallFilters(const Model& model) : model_(model) {}
  [[nodiscard]] const Filter& of(const Sheet& sheet);

 private:
  const Model& model_;
  std::map<std::pair<int, double>, Filter> known_;
};

/// A point of a side, as that of another with the same vertices.
[[nodiscard]] TetrahedronPoint on_face(const TetrahedronPoint& point, int from, int to);
/// The unit normal, and the tangents along the two edges of the face.
[[nodiscard]] std::array<Vec3, 3> face_frame(const VolumeMesh& mesh, const SidePoint& at);
/// A vector's components along the two edges of a face, from its covariant ones.
[[nodiscard]] std::array<double, 2> along_edges(int face, Vec3 covariant);

}  // namespace fieldline::dg
