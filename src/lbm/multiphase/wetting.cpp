#include "lbm/multiphase/wetting.hpp"

#include "geometry/voxel_walls.hpp"
#include "lbm/multiphase/phase_programs.hpp"

namespace fieldline::lbm {
namespace {

/// The part of a link that goes along the normal of a wall without a crossing.
double reach_into_voxels(const Domain& domain, const Index3& cell, const Index3& step,
                         std::optional<Vec3>& normal) {
  if (!domain.grid().wrapped(cell + step)) return 1;
  if (!normal) normal = estimate_normal(domain.fluid, cell);
  return *normal == Vec3() ? 1 : std::abs(dot(*normal, vector_of(step)));
}

}  // namespace

void find_wetting(const Domain& domain, std::span<const double> cosines, int row, std::span<double> wetting) {
  const VoxelGrid& grid = domain.grid();
  const VelocitySet& velocities = domain.velocities;
  std::vector<int> masks(grid.size[0]);
  domain.find_blocked_links(row, masks);
  for (int x = 0; x < grid.size[0]; ++x) {
    wetting[x] = 0;
    if (masks[x] == 0 || domain.fluid.row(row)[x] == 0) continue;
    const Index3 cell = grid.cell_in_row(row, x);
    const std::span<const Crossing> crossings =
        domain.crossings_in(grid.index_of(cell), grid.index_of(cell) + 1);
    std::optional<Vec3> normal;
    double blocked = 0;
    for (int direction = 1; direction < velocities.count(); ++direction) {
      if ((masks[x] >> VelocitySet::opposite(direction) & 1) == 0) continue;
      const double weight = velocities.weight(direction);
      const auto crossing = std::ranges::find(crossings, direction, &Crossing::direction);
      blocked += weight;
      if (crossing == crossings.end() && cosines[DomainBuilder::resting_wall] != 0)
        wetting[x] += weight * cosines[DomainBuilder::resting_wall] *
                      reach_into_voxels(domain, cell, velocities[direction], normal);
      if (crossing != crossings.end() && domain.patches[crossing->patch] == Condition::wall)
        wetting[x] += weight * cosines[crossing->patch] *
                      dot(crossing->unit_normal(), vector_of(velocities[direction]));
    }
    wetting[x] /= blocked;
  }
}

void find_wetted_walls(const Domain& domain, std::span<const double> least, std::span<const double> most,
                       int row, std::span<double> lines) {
  const VoxelGrid& grid = domain.grid();
  const VelocitySet& velocities = domain.velocities;
  std::vector<int> masks(grid.size[0]);
  domain.find_blocked_links(row, masks);
  std::ranges::fill(lines, 0);
  for (int x = 0; x < grid.size[0]; ++x) {
    if (masks[x] == 0 || domain.fluid.row(row)[x] == 0) continue;
    const Index3 cell = grid.cell_in_row(row, x);
    const std::span<double> wall = lines.subspan(std::size_t{WETTING_LINES} * x, WETTING_LINES);
    Vec3 normals;
    for (int direction = 1; direction <= 2 * velocities.dimensions(); ++direction) {
      if ((masks[x] >> VelocitySet::opposite(direction) & 1) == 0) continue;
      const Crossing* const crossing = domain.crossing_of(cell, direction);
      const int patch = crossing != nullptr ? crossing->patch : DomainBuilder::resting_wall;
      const Vec3 normal = crossing != nullptr ? crossing->unit_normal()
                                              : estimate_normal(domain.fluid, cell, velocities[direction]);
      const double area = dot(normal, vector_of(velocities[direction]));
      normals = normals + area * normal;
      wall[WETTING_AREA] += area;
      if (domain.patches[patch] != Condition::wall) continue;
      if (crossing != nullptr) wall[WETTING_HEIGHT] += area * area * (crossing->fraction - 0.5);
      wall[WETTING_LEAST] += area * least[patch];
      wall[WETTING_MOST] += area * most[patch];
    }
    if (!(wall[WETTING_AREA] > 0)) continue;
    for (const int line : {WETTING_HEIGHT, WETTING_LEAST, WETTING_MOST}) wall[line] /= wall[WETTING_AREA];
    for (int axis = 0; axis < 3 && norm(normals) > 0.1 * wall[WETTING_AREA]; ++axis)
      wall[WETTING_NORMAL + axis] = normalized(normals)[axis];
  }
}

}  // namespace fieldline::lbm
