#include "fieldline/dg/edges.hpp"

#include <map>

#include "base/bernstein_matrices.hpp"
#include "base/parallel.hpp"
#include "base/quadrature.hpp"

namespace fieldline::dg {
namespace {

/// From a wall through the elements around one of its edges, up to the next wall.
double opening_at(const Model& model, int first, std::pair<int, int> edge) {
  const VolumeMesh& mesh = model.mesh();
  double opening = 0;
  for (int side = first; opening < 3 * pi;) {
    TetrahedronPoint middle{};
    int next = 0;
    for (int corner = 0; corner < 4; ++corner) {
      const int vertex = mesh.tetrahedra[side / 4][corner];
      middle[corner] = vertex == edge.first || vertex == edge.second ? 0.5 : 0;
      if (middle[corner] == 0 && corner != side % 4) next = side / 4 * 4 + corner;
    }
    const Chart chart = mesh.chart(side / 4, middle);
    opening += std::acos(std::clamp(
        -dot(normalized(chart.area_vector(side % 4)), normalized(chart.area_vector(next % 4))), -1.0, 1.0));
    if (const Wall* const last = model.wall(next)) {
      const auto is_mixed = [](const Wall* a, const Wall* b) {
        return a->type == Wall::Type::magnetic && b->conducts();
      };
      return is_mixed(model.wall(first), last) || is_mixed(last, model.wall(first))
                 ? std::min(2 * opening, 2 * pi)
                 : opening;
    }
    side = mesh.opposite[next];
    if (side == VolumeMesh::no_side) break;
  }
  return opening;
}

std::map<std::pair<int, int>, double> openings(const Model& model, bool counts_pml) {
  std::map<std::pair<int, int>, double> all;
  for (int side = 0; side < count_of(model.wall_of); ++side) {
    if (model.wall(side) == nullptr || (model.is_in_pml(side / 4) && !counts_pml) ||
        model.material(side / 4).is_inert)
      continue;
    for (const auto& edge : model.mesh().face_edges(side))
      all[edge] = std::max(all[edge], opening_at(model, side, edge));
  }
  return all;
}

constexpr double most_excess = 1;

/// How far the polynomials of an element miss a singular field. Its first corners, one or two, are on the
/// edge.
class SingularFit {
 public:
  SingularFit(int order, int corners_on_edge) {
    // The distance goes as the square of a coordinate, in which the field is then smooth.
    const std::vector<LinePoint> rule = gauss_rule(order + 4);
    for (const LinePoint& root : rule)
      for (const auto& [u, u_weight] : rule)
        for (const auto& [v, v_weight] : rule) {
          const double far = root.position * root.position, near = 1 - far;
          points_.push_back(corners_on_edge == 2
                                ? TetrahedronPoint{near * u, near * (1 - u), far * v, far * (1 - v)}
                                : TetrahedronPoint{near, far * (1 - u), far * u * v, far * u * (1 - v)});
          weights_.push_back(root.weight * u_weight * v_weight * root.position * far *
                             (corners_on_edge == 2 ? near : far * u));
        }
    projection_ = {basis_values(order, points_), weights_};
  }

  /// The energy of the least error, over that of the field. `places` are those of the corners in the plane
  /// across the edge, whose middle lies on the positive real axis.
  [[nodiscard]] double error(const std::array<Complex, 4>& places, double power) const {
    Matrix values(count_of(points_), 2);
    double energy = 0;
    for (int n = 0; n < values.rows(); ++n) {
      const Complex value = std::pow(
          std::inner_product(places.begin(), places.end(), points_[n].begin(), Complex()), power - 1);
      values.row(n) << value.real(), value.imag();
      energy += weights_[n] * std::norm(value);
    }
    const Matrix moments = projection_.moments.lazyProduct(values),
                 fitted = projection_.inverse_mass.lazyProduct(moments);
    return 1 - fitted.cwiseProduct(moments).sum() / energy;
  }

 private:
  std::vector<TetrahedronPoint> points_;
  std::vector<double> weights_;
  Projection projection_;
};

}  // namespace

double widest_opening(const Model& model) {
  double widest = 0;
  for (const auto& [edge, opening] : openings(model, false)) widest = std::max(widest, opening);
  return widest;
}

std::vector<double> edge_factors(const Model& model, int order, bool is_grid) {
  const VolumeMesh& mesh = model.mesh();
  struct SharpEdge {
    int other;
    double power;
  };
  std::vector<std::vector<SharpEdge>> at_vertices(mesh.vertices.size());
  for (const auto& [edge, opening] : openings(model, true))
    if (opening > least_singular_opening) {
      at_vertices[edge.first].push_back({edge.second, pi / opening});
      at_vertices[edge.second].push_back({edge.first, pi / opening});
    }
  const std::array fits{SingularFit(order, 1), SingularFit(order, 2)};
  const auto excess_at = [&](Tetrahedron corners, int vertex, const SharpEdge& edge) {
    std::stable_partition(corners.begin(), corners.end(),
                          [&](int corner) { return corner == vertex || corner == edge.other; });
    const Vec3 origin = mesh.vertices[vertex], along = normalized(mesh.vertices[edge.other] - origin),
               across = perpendicular(along);
    std::array<Complex, 4> places;
    for (int k = 0; k < 4; ++k)
      places[k] = {dot(mesh.vertices[corners[k]] - origin, across),
                   dot(mesh.vertices[corners[k]] - origin, cross(along, across))};
    const Complex middle = std::accumulate(places.begin(), places.end(), Complex());
    for (Complex& place : places) place /= middle;
    // Elements miss the field by more than their best polynomials would, as they must also join up. These
    // factors for that are fits: to an L-shaped cavity and irises on grids, and to that cavity, a disc and a
    // dipole by Gmsh.
    const double factor = is_grid ? 2.3 : 1 / (edge.power * edge.power);
    return fits[std::ranges::count(corners, edge.other)].error(places, edge.power) * factor;
  };
  std::vector<double> factors(mesh.tetrahedra.size());
  parallel_for(mesh.element_count(), [&](int element) {
    const Tetrahedron& corners = mesh.tetrahedra[element];
    double excess = 0;
    for (const int vertex : corners) {
      // The edge that it lies along counts, or else the one that it is clearest of.
      double least = Bounds::infinity;
      for (const SharpEdge& edge : at_vertices[vertex]) {
        const double own = excess_at(corners, vertex, edge);
        least = std::fmin(least, own);
        if (std::ranges::count(corners, edge.other) > 0) excess = std::max(excess, own);
      }
      if (std::isfinite(least)) excess = std::max(excess, least);
    }
    factors[element] =
        1 + std::round(200 * std::min(excess, most_excess)) / 200;  // so that elements share their media
  });
  return factors;
}

}  // namespace fieldline::dg
