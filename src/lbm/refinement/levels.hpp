#pragma once

// The domains of a refined flow, together.

#include "fieldline/lbm/flow_model.hpp"
#include "fieldline/lbm/solver.hpp"
#include "lbm/refinement/layout.hpp"

namespace fieldline::lbm {

/// Gives a model the levels of these grids, of which its domain has the first. `build` makes a domain that
/// fills the grid. Coarse levels that keep no fluid are dropped.
void nest_levels(FlowModel& model, std::span<const LevelGrid> grids,
                 const std::function<Domain(const LevelGrid&)>& build);

/// The one that owns the place of a point.
[[nodiscard]] int level_at(std::span<const std::shared_ptr<const Domain>> levels, Vec3 point);

struct LevelPoints {
  std::vector<int> points;  ///< those that the level owns
  Stencils stencils;
};

/// `interpolate_at` for each level.
[[nodiscard]] std::vector<LevelPoints> interpolate_on_levels(
    std::span<const std::shared_ptr<const Domain>> levels, std::span<const Vec3> points);

}  // namespace fieldline::lbm
