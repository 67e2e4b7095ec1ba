#include "lbm/refinement/levels.hpp"

#include "lbm/domain/stencils.hpp"
#include "lbm/refinement/ghosts.hpp"

namespace fieldline::lbm {
namespace {

/// Makes solid the cells for which `is_lost(index)` holds.
template <class Predicate>
void carve(Domain& domain, Predicate is_lost) {
  for (std::size_t cell = 0; cell < domain.roles.size(); ++cell)
    if (is_lost(cell)) domain.fluid.open[cell] = 0;
  std::erase_if(domain.crossings,
                [&](const Crossing& crossing) { return domain.fluid.open[crossing.cell] == 0; });
}

void drop_ghosts_without_source(Domain& own, Role role, const Domain& other) {
  const Ghosts ghosts(own, role, other);
  std::vector<bool> is_lost(own.roles.size());
  for (int n = 0; n < count_of(ghosts.cells); ++n) is_lost[ghosts.cells[n]] = ghosts.sources.cells[n].empty();
  carve(own, [&](std::size_t cell) { return is_lost[cell]; });
}

}  // namespace

void nest_levels(FlowModel& model, std::span<const LevelGrid> grids,
                 const std::function<Domain(const LevelGrid&)>& build) {
  std::vector<Domain> levels{*model.domain};
  levels[0].roles = grids[0].roles;
  for (const LevelGrid& grid : grids.subspan(1)) {
    if (levels.size() == 1 && levels[0].own_fluid_cells() == 0) {
      model.domain = std::make_shared<const Domain>(levels[0] = build(grid));
      std::ranges::replace(levels[0].roles = grid.roles, Role::outer_ghost, Role::own);
    } else {
      levels.emplace_back(build(grid)).roles = grid.roles;
    }
  }
  if (levels.size() == 1) return;
  for (Domain& level : levels)
    carve(level, [&](std::size_t cell) { return level.roles[cell] == Role::absent; });
  for (std::size_t n = 1; n < levels.size(); ++n) {
    drop_ghosts_without_source(levels[n - 1], Role::inner_ghost, levels[n]);
    drop_ghosts_without_source(levels[n], Role::outer_ghost, levels[n - 1]);
  }
  // A region within a solid has no cells.
  while (levels.size() > 1 && levels.back().own_fluid_cells() == 0) levels.pop_back();
  for (Domain& level : levels) model.levels.push_back(std::make_shared<const Domain>(std::move(level)));
}

int level_at(std::span<const std::shared_ptr<const Domain>> levels, Vec3 point) {
  int level = 0;
  while (level + 1 < count_of(levels) && !levels[level]->owns(levels[level]->grid().index_nearest(point)))
    ++level;
  return level;
}

std::vector<LevelPoints> interpolate_on_levels(std::span<const std::shared_ptr<const Domain>> levels,
                                               std::span<const Vec3> points) {
  std::vector<LevelPoints> parts(levels.size());
  for (int n = 0; n < count_of(points); ++n) parts[level_at(levels, points[n])].points.push_back(n);
  for (std::size_t level = 0; level < levels.size(); ++level)
    parts[level].stencils =
        interpolate_at(*levels[level], transformed(parts[level].points, [&](int n) { return points[n]; }));
  return parts;
}

}  // namespace fieldline::lbm
