#pragma once

#include <span>
#include <vector>

#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {

/// One triangle's use of an edge: the one from its corner `corner` to the next.
struct HalfEdge {
  int from, to;
  int triangle, corner;
};

/// The edges of a mesh, each as the half-edges that lie on it.
class Edges {
 public:
  explicit Edges(const SurfaceMesh& mesh);

  [[nodiscard]] int count() const { return count_of(starts_) - 1; }
  [[nodiscard]] std::span<const HalfEdge> operator[](int edge) const {
    return {halves_.data() + starts_[edge], halves_.data() + starts_[edge + 1]};
  }

 private:
  std::vector<HalfEdge> halves_;
  std::vector<int> starts_;
};

/// What keeps a surface from bounding a volume.
struct Openings {
  int open_edges = 0;       ///< with one triangle
  int holes = 0;            ///< connected sets of open edges
  int branching_edges = 0;  ///< with more than two triangles
  Vec3 open_place, branching_place;
};

[[nodiscard]] Openings find_openings(const SurfaceMesh& mesh);

/// Throws InputError with the count and a place of the open or branching edges, if there are any. `subject`
/// starts the message.
void require_closed(const SurfaceMesh& mesh, std::string_view subject);

}  // namespace fieldline
