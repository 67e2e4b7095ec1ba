#include "dg/cross_section.hpp"

#include <map>

#include "dg/sheets.hpp"
#include "dg/tables.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

using EdgeSet = std::set<std::pair<int, int>>;

/// A product of barycentric coordinates, times Whitney's function of an edge if `from` is below `to`.
struct LocalShape {
  std::array<int, 3> powers;
  int from = 0, to = 0;
};

std::vector<LocalShape> local_shapes(int degree, bool is_transverse) {
  std::vector<LocalShape> all;
  const int sum = is_transverse ? degree - 1 : degree;
  for (int a = 0; a <= sum; ++a)
    for (int b = 0; a + b <= sum; ++b) {
      const std::array powers{a, b, sum - a - b};
      if (!is_transverse) all.push_back({powers});
      if (is_transverse) all.insert(all.end(), {{powers, 0, 1}, {powers, 0, 2}});
      if (is_transverse && a == 0) all.push_back({powers, 1, 2});
    }
  return all;
}

/// The barycentric coordinates of a face at a point, and their gradients.
struct FacePoint {
  FacePoint(const VolumeMesh& mesh, const SidePoint& at) : normal(normalized(at.area)) {
    const TetrahedronPoint own = on_face(at.point, at.side % 4, 3);
    values = {own[0], own[1], own[2]};
    gradients = Chart{{}, face_frame(mesh, at)}.gradients();
    gradients[0] = Vec3() - gradients[1] - gradients[2];
  }

  [[nodiscard]] SectionShape evaluate(const LocalShape& shape, int unknown) const {
    double value = 1;
    Vec3 gradient;
    for (int k = 0; k < 3; ++k) value *= std::pow(values[k], shape.powers[k]);
    for (int k = 0; k < 3; ++k) gradient = gradient + shape.powers[k] * value / values[k] * gradients[k];
    if (shape.from == shape.to) return {unknown, gradient, 0, value};
    const Vec3 whitney = values[shape.from] * gradients[shape.to] - values[shape.to] * gradients[shape.from];
    return {unknown, value * whitney,
            dot(normal,
                cross(gradient, whitney) + 2 * value * cross(gradients[shape.from], gradients[shape.to]))};
  }

  Vec3 normal;
  std::array<double, 3> values{};
  std::array<Vec3, 3> gradients;
};

/// Numbers the shapes that triangles share, and leaves out those that do not vanish on the walls.
class Unknowns {
 public:
  /// Triangles share nothing across the `cuts`.
  Unknowns(const VolumeMesh& mesh, std::span<const int> sides, const EdgeSet& walls, const EdgeSet& cuts)
      : mesh_(mesh), sides_(sides), walls_(walls), cuts_(cuts), fans_(3 * count_of(sides)) {
    for (const auto& [a, b] : walls) vertices_.insert({a, b});
    std::map<std::pair<int, int>, int> first_at;  // by its vertex and the other one of an edge, a corner
    for (int corner = 0; corner < 3 * count_of(sides); ++corner) {
      const Triangle vertices = mesh.face_vertices(sides[corner / 3]);
      for (const int own = vertices[corner % 3]; const int other : vertices)
        if (other != own && !cuts.contains(std::minmax(own, other)))
          fans_.merge(corner, first_at.try_emplace({own, other}, corner).first->second);
    }
  }

  /// -1 for none.
  [[nodiscard]] int of(const LocalShape& shape, int side) {
    const Triangle corners = mesh_.face_vertices(side);
    std::vector<int> factors;
    for (int k = 0; k < 3; ++k) factors.insert(factors.end(), shape.powers[k], corners[k]);
    if (shape.from < shape.to) factors.insert(factors.end(), {corners[shape.from], corners[shape.to]});
    std::vector<int> support = factors;
    sort_unique(support);
    if (support.size() == 1 ? vertices_.contains(support[0])
                            : support.size() == 2 && walls_.contains({support[0], support[1]}))
      return -1;
    if (support.size() == 1 && !cuts_.empty())
      factors.push_back(-1 - fans_.find(3 * position_in(sides_, side) + position_in(corners, support[0])));
    if (support.size() == 2 && cuts_.contains({support[0], support[1]})) factors.push_back(-1 - side);
    return numbers_.try_emplace(factors, count()).first->second;
  }
  [[nodiscard]] int count() const { return count_of(numbers_); }

 private:
  const VolumeMesh& mesh_;
  std::span<const int> sides_;
  const EdgeSet &walls_, &cuts_;
  DisjointSets fans_;  ///< of the corners that share a vertex's unknown
  std::set<int> vertices_;
  std::map<std::vector<int>, int> numbers_;
};

/// The vertices of each but the ground, in the order of their places.
std::vector<std::set<int>> find_conductors(const VolumeMesh& mesh, const EdgeSet& walls) {
  DisjointSets joined(count_of(mesh.vertices));
  for (const auto& [a, b] : walls) joined.merge(a, b);
  struct Conductor {
    std::set<int> vertices;
    double length = 0, moment = 0;
  };
  std::map<int, Conductor> found;
  for (const auto& [a, b] : walls) {
    Conductor& own = found[joined.find(a)];
    const double length = distance(mesh.vertices[a], mesh.vertices[b]);
    own.vertices.insert({a, b});
    own.length += length;
    own.moment += length * dot(mesh.vertices[a] + mesh.vertices[b], {1e-2, 1e-1, 1});
  }
  std::vector<Conductor> all = transformed(found, [](const auto& entry) { return entry.second; });
  std::ranges::sort(all, {}, [](const Conductor& own) { return own.moment / own.length; });
  const double longest = std::ranges::max(all, {}, &Conductor::length).length;
  all.erase(std::ranges::find_if(all, [&](const Conductor& own) { return own.length > 0.95 * longest; }));
  return transformed(all, &Conductor::vertices);
}

}  // namespace

EdgeWalls::EdgeWalls(const Model& model, std::span<const int> sides) {
  const VolumeMesh& mesh = model.mesh();
  EdgeSet edges;
  std::set<int> own;
  for (const int side : sides) {
    own.insert({side, mesh.opposite[side]});
    for (const auto& edge : mesh.face_edges(side)) edges.insert(edge);
  }
  for (int side = 0; side < count_of(model.wall_of); ++side) {
    const Wall* const wall = own.contains(side) ? nullptr : model.wall(side);
    const Complex permittivity = model.material(side / 4).permittivity_at(model.band.center());
    const bool conducts = permittivity.imag() > 10 * std::abs(permittivity.real()) ||
                          (wall != nullptr && (wall->conducts() || wall->type == Wall::Type::sheet));
    const bool is_open = model.is_in_pml(side / 4) ? wall == nullptr : model.absorbs(side);
    const bool is_periodic = model.opposite[side] != mesh.opposite[side];
    if (!conducts && !is_open && !is_periodic) continue;
    for (const auto& edge : mesh.face_edges(side)) {
      if (!edges.contains(edge)) continue;
      if (conducts || is_open) (conducts ? conducting : open).insert(edge);
      has_period = has_period || is_periodic;
    }
  }
}

CrossSection::CrossSection(const Model& model, std::span<const SidePoint> points, int degree,
                           bool its_is_magnetic)
    : is_magnetic(its_is_magnetic), shapes(points.size()) {
  const VolumeMesh& mesh = model.mesh();
  std::vector<int> sides = transformed(points, &SidePoint::side);
  sort_unique(sides);
  auto [walls, open, has_period] = EdgeWalls(model, sides);
  if (has_period)
    throw InputError(
        "a wave port cannot reach a periodic face; use a plane wave, or \"pec\" and \"pmc\" walls");
  if (walls.empty())
    throw InputError(
        "the port touches no conductor. It must span the cross-section of a guide or a line, with its metal");
  walls.merge(open);
  EdgeSet rim, none;
  for (const int side : sides)
    for (const auto& edge : mesh.face_edges(side))
      if (!walls.contains(edge) && rim.erase(edge) == 0) rim.insert(edge);
  for (const bool is_transverse : {true, false}) {
    Unknowns numbers(mesh, sides, is_magnetic ? rim : walls, is_magnetic ? walls : none);
    const std::vector<LocalShape> local = local_shapes(degree, is_transverse);
    for (std::size_t n = 0; n < points.size(); ++n) {
      const FacePoint at(mesh, points[n]);
      for (const LocalShape& shape : local)
        if (const int number = numbers.of(shape, points[n].side); number >= 0)
          shapes[n].push_back(at.evaluate(shape, unknowns + number));
    }
    unknowns += numbers.count();
    if (is_transverse) transverse = unknowns;
  }
  for (const std::set<int>& vertices : find_conductors(mesh, walls))
    conductors.push_back(transformed(points, [&](const SidePoint& at) {
      Vec3 gradient;
      for (int k = 0; k < 3; ++k)
        if (vertices.contains(mesh.face_vertices(at.side)[k]))
          gradient = gradient + FacePoint(mesh, at).gradients[k];
      return gradient;
    }));
}

}  // namespace fieldline::dg
