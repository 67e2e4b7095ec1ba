#include "lbm/domain/stencils.hpp"

#include <Eigen/Cholesky>

namespace fieldline::lbm {
namespace {

/// Cells keep the coordinates that they have beside the point, also across a periodic face.
struct Term {
  Index3 cell;
  double weight = 0;
};

/// In cells. A point this far behind a wall still lies on it.
constexpr double wall_tolerance = 0.05;

int direction_along(const Domain& domain, int axis, int sign) {
  Index3 step{};
  step[axis] = sign;
  return domain.velocities.find(step);
}

/// Empty where a wall parts the cells around the point.
std::vector<Term> interpolate_linearly(const Domain& domain, Vec3 point) {
  const int dimensions = domain.velocities.dimensions();
  std::vector<Term> terms;
  for (int corner = 0; corner < 1 << dimensions; ++corner) {
    Term term{{}, 1};
    for (int axis = 0; axis < dimensions; ++axis) {
      term.cell[axis] = static_cast<int>(std::floor(point[axis])) + (corner >> axis & 1);
      term.weight *= 1 - std::abs(point[axis] - term.cell[axis]);
    }
    if (!domain.fluid.is_open(term.cell)) return {};
    for (int axis = 0; axis < dimensions; ++axis)
      if ((corner >> axis & 1) == 0 && !follow_link(domain, term.cell, direction_along(domain, axis, 1)))
        return {};
    terms.push_back(term);
  }
  return terms;
}

/// Those that open links join to the nearest cell which sees the point.
std::vector<Term> gather_cells(const Domain& domain, Vec3 point) {
  const int dimensions = domain.velocities.dimensions();
  const auto away = [&](const Index3& cell) { return distance(point, vector_of(cell)); };
  std::vector<Term> terms;
  if (const auto first = nearest_in_sight(domain, point)) terms = {{*first}};
  for (std::size_t next = 0; next < terms.size(); ++next)
    for (int face = 0; face < 2 * dimensions; ++face) {
      const int direction = direction_along(domain, face / 2, face % 2 * 2 - 1);
      const Index3 cell = terms[next].cell + domain.velocities[direction];
      if (away(cell) < 3.2 && std::ranges::find(terms, cell, &Term::cell) == terms.end() &&
          follow_link(domain, terms[next].cell, direction))
        terms.push_back({cell});
    }
  return terms;
}

/// Least squares. A penalty on slopes, and a greater one on curvatures, drops those that a narrow gap leaves
/// open.
void fit_quadratic(Vec3 point, std::vector<Term>& terms) {
  using Basis = Eigen::Matrix<double, 10, 1>;
  const Vec3 origin = vector_of(terms.front().cell);
  const auto basis_at = [&](Vec3 place) {
    const auto [x, y, z] = place - origin;
    return (Basis() << 1, x, y, z, x * x, y * y, z * z, x * y, y * z, z * x).finished();
  };
  Eigen::Matrix<double, 10, 10> normal = Eigen::Matrix<double, 10, 10>::Zero();
  for (int k = 1; k < 10; ++k) normal(k, k) = k < 4 ? 1e-9 : 1e-6;
  for (Term& term : terms) {
    const Basis basis = basis_at(vector_of(term.cell));
    term.weight = std::exp(-std::pow(distance(point, vector_of(term.cell)), 2) / 3);
    normal += term.weight * basis.lazyProduct(basis.transpose());
  }
  const Basis solved = normal.ldlt().solve(basis_at(point));
  for (Term& term : terms) term.weight *= solved.dot(basis_at(vector_of(term.cell)));
}

}  // namespace

std::optional<Index3> follow_link(const Domain& domain, const Index3& cell, int direction) {
  const auto start = domain.grid().wrapped(cell),
             end = domain.grid().wrapped(cell + domain.velocities[direction]);
  const bool is_open =
      start && end && domain.fluid.is_open(*end) && domain.crossing_of(*start, direction) == nullptr;
  return is_open ? end : std::nullopt;
}

bool sees(const Domain& domain, const Index3& cell, Vec3 point) {
  const Vec3 offset = point - vector_of(cell);
  const auto alignment = [&](int direction) {
    return dot(offset, normalized(vector_of(domain.velocities[direction])));
  };
  int best = 1;
  for (int direction = 2; direction < domain.velocities.count(); ++direction)
    if (alignment(direction) > alignment(best)) best = direction;
  if (follow_link(domain, cell, best)) return norm(offset) < 1;
  if (const Crossing* crossing = domain.crossing_of(domain.grid().wrapped(cell).value(), best))
    return dot(offset - crossing->fraction * vector_of(domain.velocities[best]), crossing->unit_normal()) <
           wall_tolerance;
  return std::max({std::abs(offset.x), std::abs(offset.y), std::abs(offset.z)}) < 0.5 + wall_tolerance;
}

std::optional<Index3> nearest_in_sight(const Domain& domain, Vec3 point) {
  const bool is_planar = domain.velocities.dimensions() == 2;
  const auto away = [&](const Index3& cell) { return distance(point, vector_of(cell)); };
  const auto whole = [&](int axis) { return static_cast<int>(std::lround(point[axis])); };
  std::optional<Index3> nearest;
  for (int n = 0; n < (is_planar ? 9 : 27); ++n) {
    const Index3 cell{whole(0) + n % 3 - 1, whole(1) + n / 3 % 3 - 1, is_planar ? 0 : whole(2) + n / 9 - 1};
    if ((!nearest || away(cell) < away(*nearest)) && domain.fluid.is_open(cell) && sees(domain, cell, point))
      nearest = cell;
  }
  return nearest;
}

Stencils mean_over(const Patch& patch, int level) {
  Stencils stencils;
  for (int link = patch.level_starts[level]; link < patch.level_starts[level + 1]; ++link) {
    if (patch.area(link) == 0) continue;
    const Domain& domain = patch.domain(link);
    const Crossing& crossing = patch.crossing(link);
    const auto behind =
        follow_link(domain, domain.grid().cell_at(crossing.cell), VelocitySet::opposite(crossing.direction));
    const double fraction = patch.area(link) / patch.total_area;
    stencils.add(crossing.cell, 1.5 * fraction);
    stencils.add(behind ? static_cast<int>(domain.grid().index_of(*behind)) : crossing.cell, -0.5 * fraction);
    if (stencils.weights.size() % 8 == 0) stencils.cells.close_list();
  }
  stencils.cells.close_list();
  return stencils;
}

Stencils interpolate_at(const Domain& domain, std::span<const Vec3> points) {
  const VoxelGrid& grid = domain.grid();
  std::vector<std::vector<Term>> all(points.size());
#pragma omp parallel for schedule(dynamic, 64)
  for (int n = 0; n < count_of(points); ++n) {
    Vec3 point = grid.coordinates_of(points[n]);
    if (domain.velocities.dimensions() == 2) point.z = 0;
    if (!(norm(point) < 1e9)) continue;
    all[n] = interpolate_linearly(domain, point);
    if (!all[n].empty()) continue;
    all[n] = gather_cells(domain, point);
    if (!all[n].empty()) fit_quadratic(point, all[n]);
  }
  Stencils stencils;
  for (const std::vector<Term>& terms : all) {
    for (const Term& term : terms)
      stencils.add(static_cast<int>(grid.index_of(grid.wrapped(term.cell).value())), term.weight);
    stencils.cells.close_list();
  }
  return stencils;
}

}  // namespace fieldline::lbm
