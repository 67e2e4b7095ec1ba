#include "lbm/multiphase/wetting.hpp"

#include "geometry/voxel_walls.hpp"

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

}  // namespace fieldline::lbm
