#include "lbm/multiphase/wetted_walls.hpp"

#include "base/parallel.hpp"
#include "geometry/voxel_walls.hpp"
#include "lbm/multiphase/phase_programs.hpp"

namespace fieldline::lbm {

WettedWalls::WettedWalls(const Domain& domain, std::span<const double> least, std::span<const double> most)
    : domain_(domain), rows_(domain.grid().row_count()) {
  parallel_for(count_of(rows_), [&](int row) {
    std::vector<int> masks(domain.grid().size[0]);
    domain.find_blocked_links(row, masks);
    for (int x = 0; x < count_of(masks); ++x)
      if (masks[x] != 0 && domain.fluid.row(row)[x] != 0)
        if (const Wall wall = measure(domain.grid().cell_in_row(row, x), masks[x], least, most);
            wall.area > 0)
          rows_[row].push_back(wall);
  });
}

WettedWalls::Wall WettedWalls::measure(const Index3& cell, int mask, std::span<const double> least,
                                       std::span<const double> most) const {
  Wall sum{cell[0]};
  for (int direction = 1; direction <= 2 * domain_.velocities.dimensions(); ++direction) {
    if ((mask >> VelocitySet::opposite(direction) & 1) == 0) continue;
    const Crossing* const crossing = domain_.crossing_of(cell, direction);
    const int patch = crossing != nullptr ? crossing->patch : DomainBuilder::resting_wall;
    const Index3 step = domain_.velocities[direction];
    const Vec3 normal =
        crossing != nullptr ? crossing->unit_normal() : estimate_normal(domain_.fluid, cell, step);
    const double area = dot(normal, vector_of(step)),
                 fraction = crossing != nullptr ? crossing->fraction : 0.5;
    sum.normal = sum.normal + area * normal;
    sum.offset = sum.offset + area * fraction * vector_of(step);
    sum.area += area;
    if (domain_.patches[patch] != Condition::wall) continue;
    sum.height += area * area * (fraction - 0.5);
    sum.least += area * least[patch];
    sum.most += area * most[patch];
    sum.solid += area;
  }
  return {sum.x,
          norm(sum.normal) > 0.1 * sum.area ? normalized(sum.normal) : Vec3(),
          sum.offset / sum.area,
          sum.area,
          sum.height / sum.area,
          sum.least / sum.area,
          sum.most / sum.area,
          sum.solid / sum.area};
}

/// By least squares over the walls within two cells, but for those beyond an edge.
std::array<double, 6> WettedWalls::shape_at(int row, const Wall& wall) const {
  constexpr int reach = 2;
  const VoxelGrid& grid = domain_.grid();
  if (wall.normal == Vec3()) return {};
  const Vec3 u = normalized(
                 cross(wall.normal, std::abs(wall.normal.z) < 0.7 ? Vec3{0, 0, 1} : Vec3{1, 0, 0})),
             v = cross(wall.normal, u);
  // Of the places along u and v with each other, and with the normals.
  double uu = 0.5, uv = 0, vv = 0.5;
  Vec3 by_u, by_v;
  const int depth = domain_.velocities.dimensions() == 3 ? reach : 0;
  for (int z = -depth; z <= depth; ++z)
    for (int y = -reach; y <= reach; ++y) {
      const std::optional<int> beside = grid.row_beside(row, {0, y, z});
      if (!beside) continue;
      const std::vector<Wall>& walls = rows_[*beside];
      for (auto other = std::ranges::lower_bound(walls, wall.x - reach, {}, &Wall::x);
           other != walls.end() && other->x <= wall.x + reach; ++other) {
        if (dot(other->normal, wall.normal) < 0.75) continue;
        const Vec3 away = vector_of({other->x - wall.x, y, z}) + other->offset - wall.offset,
                   turn = other->normal - wall.normal;
        const double along_u = dot(away, u), along_v = dot(away, v);
        uu += along_u * along_u;
        uv += along_u * along_v;
        vv += along_v * along_v;
        by_u = by_u + along_u * turn;
        by_v = by_v + along_v * turn;
      }
    }
  const double determinant = uu * vv - uv * uv;
  const Vec3 turn_u = (vv * by_u - uv * by_v) / determinant, turn_v = (uu * by_v - uv * by_u) / determinant;
  const auto entry = [&](int a, int b) { return turn_u[a] * u[b] + turn_v[a] * v[b]; };
  return {entry(0, 0),
          entry(1, 1),
          entry(2, 2),
          entry(1, 2) + entry(2, 1),
          entry(2, 0) + entry(0, 2),
          entry(0, 1) + entry(1, 0)};
}

void WettedWalls::fill(int row, std::span<double> lines) const {
  std::ranges::fill(lines, 0);
  for (const Wall& wall : rows_[row]) {
    double* const own = &lines[std::size_t{WETTING_LINES} * wall.x];
    for (int axis = 0; axis < 3; ++axis) own[WETTING_NORMAL + axis] = wall.normal[axis];
    own[WETTING_AREA] = wall.area;
    own[WETTING_HEIGHT] = wall.height;
    own[WETTING_LEAST] = wall.least;
    own[WETTING_MOST] = wall.most;
    own[WETTING_SOLID] = wall.solid;
    std::ranges::copy(shape_at(row, wall), own + WETTING_SHAPE);
  }
}

}  // namespace fieldline::lbm
