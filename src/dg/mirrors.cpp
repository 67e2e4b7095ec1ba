#include "fieldline/dg/mirrors.hpp"

#include <set>

namespace fieldline::dg {
namespace {

double height_above(const Model& model, const Mirror& mirror, int vertex) {
  return (dot(mirror.normal, model.mesh().vertices[vertex]) - mirror.offset) /
         model.volume->bounds().diagonal();
}

constexpr double flatness = 1e-6;

}  // namespace

bool Mirror::holds(const Model& model, int side) const {
  return std::ranges::all_of(model.mesh().face_vertices(side), [&](int vertex) {
    return std::abs(height_above(model, *this, vertex)) < flatness;
  });
}

Mirrors find_mirrors(const Model& model) {
  const VolumeMesh& mesh = model.mesh();
  const std::vector<int> open = model.open_sides();
  std::set<std::pair<int, int>> rim;
  for (const int side : open)
    for (const auto& edge : mesh.face_edges(side))
      if (rim.erase(edge) == 0) rim.insert(edge);
  std::set<std::pair<int, int>> unexplained = rim;
  Mirrors found;
  for (int side = 0; side < count_of(model.wall_of) && !rim.empty(); ++side) {
    const Wall* const wall = model.wall(side);
    if (wall == nullptr || model.is_in_pml(side / 4) || model.absorbs(side)) continue;
    for (const auto& edge : mesh.face_edges(side)) {
      if (!rim.contains(edge)) continue;
      unexplained.erase(edge);
      const Vec3 normal = normalized(mesh.side_chart(side).area_vector(side % 4)),
                 at = mesh.vertices[edge.first];
      const Mirror own{normal, dot(normal, at), wall->conducts(), wall->is_symmetry || !wall->conducts()};
      const auto is_alike = [&](const Mirror& other) {
        return other.holds(model, side) && dot(other.normal, normal) > 0 &&
               other.is_electric == own.is_electric && other.is_symmetry == own.is_symmetry;
      };
      if (!wall->conducts() && wall->type != Wall::Type::magnetic) return {{}, at};
      if (std::ranges::any_of(found.planes, is_alike)) continue;
      const auto is_slanted = [&](const Mirror& other) {
        return std::abs(dot(other.normal, normal)) > flatness;
      };
      const auto is_behind = [&](int other) {
        return height_above(model, own, mesh.face_vertices(other)[0]) > flatness;
      };
      if (std::ranges::any_of(found.planes, is_slanted) || std::ranges::any_of(open, is_behind))
        return {{}, at};
      found.planes.push_back(own);
    }
  }
  return unexplained.empty() ? found : Mirrors{{}, mesh.vertices[unexplained.begin()->first]};
}

}  // namespace fieldline::dg
