#include "lbm/flow/far_sides.hpp"

#include "fieldline/base/lists.hpp"

namespace fieldline::lbm {

int find_far_sides(const FlowModel& model) {
  if (!model.length || std::ranges::count(model.domain->patches, Condition::outflow) == 0) return 0;
  const std::vector<std::shared_ptr<const Domain>> levels = model.lattices();
  Bounds bodies;
  for (const auto& level : levels)
    for (const Crossing& crossing : level->crossings)
      if (model.boundary_values[crossing.patch].body_length) bodies.add(level->place_of(crossing));
  if (bodies.lower.x > bodies.upper.x) return 0;
  int all = 0, near = 0;
  for (const auto& level : levels)
    for (const Crossing& crossing : level->crossings) {
      const std::optional<int> axis = crossing.normal_axis();
      if (level->patches[crossing.patch] != Condition::slip || !axis) continue;
      const bool is_upper = crossing.normal[*axis] > 0;
      const double place = level->place_of(crossing)[*axis],
                   gap = is_upper ? place - bodies.upper[*axis] : bodies.lower[*axis] - place;
      // Beside a step, some links that arrive would come from the fluid.
      const VoxelGrid& grid = level->grid();
      const bool ends_grid = grid.cell_at(crossing.cell)[*axis] == (is_upper ? grid.size[*axis] - 1 : 0);
      (level == levels[0] && ends_grid && gap >= *model.length ? all : near) |=
          1 << (2 * *axis + (is_upper ? 1 : 0));
    }
  return all & ~near;
}

double recovery_rate(const VoxelGrid& grid, int far_sides) {
  int width = 1;
  for (int axis = 0; axis < 3; ++axis)
    if ((far_sides >> 2 * axis & 3) != 0) width = std::max(width, grid.size[axis]);
  return pi / 4 * sound_speed / width;
}

}  // namespace fieldline::lbm
