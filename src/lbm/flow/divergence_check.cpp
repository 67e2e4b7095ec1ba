#include "lbm/flow/divergence_check.hpp"

#include "fieldline/base/text.hpp"
#include "lbm/domain/stencils.hpp"
#include "lbm/lattice/models.hpp"
#include "ranks/archive.hpp"

namespace fieldline::lbm {

/// The fastest cell, or the middle of those that have overflowed.
DivergenceCheck::Suspect DivergenceCheck::find_suspect(int level) const {
  const Solver& solver = levels_[level];
  const Domain& domain = solver.domain();
  const VoxelGrid& grid = domain.grid();
  const int piece = std::max(1, (1 << 20) / grid.size[0]);
  constexpr double overflowed_speed = 1e3;  // such cells no longer tell where it began
  struct Finding {
    Index3 fastest{};
    Vec3 sum;
    double most = 0, broken = 0;
  } own, all;
  const int rank = solver.ranks().rank(), end = solver.row_cuts()[rank + 1];
  for (int row = solver.row_cuts()[rank]; row < end; row += piece) {
    const std::vector<double> fields = solver.read_rows(row, std::min(piece, end - row));
    for (std::int64_t n = 0; n < std::ssize(fields) / 4; ++n) {
      const double speed = norm({fields[4 * n + 1], fields[4 * n + 2], fields[4 * n + 3]});
      if (speed <= own.most && speed < overflowed_speed) continue;
      const Index3 cell = grid.cell_at(std::int64_t{row} * grid.size[0] + n);
      if (speed < overflowed_speed) {
        own.most = speed;
        own.fastest = cell;
      } else {
        own.sum = own.sum + grid.center_of(cell);
        ++own.broken;
      }
    }
  }
  for (const Finding& part : solver.ranks().gather_all(std::vector{own})) {
    if (part.most > all.most) {
      all.most = part.most;
      all.fastest = part.fastest;
    }
    all.sum = all.sum + part.sum;
    all.broken += part.broken;
  }
  const auto [fastest, sum, most, broken] = all;
  if (broken > 0) return {sum / broken};

  Stencils stencils{{{0, 1}, {static_cast<int>(grid.index_of(fastest))}}, {1}};
  for (int direction = 1; direction <= 2 * domain.velocities.dimensions(); ++direction)
    if (const auto other = follow_link(domain, fastest, direction))
      stencils.cells.items.push_back(static_cast<int>(grid.index_of(*other)));
  stencils.cells.close_list();
  stencils.weights.resize(stencils.cells.items.size(),
                          1 / std::max(1.0, count_of(stencils.cells.items) - 1.0));
  const std::vector<CellState> states = solver.sampler(stencils)();
  // A resolved flow does not change by a third of its speed from one cell to the next.
  return {grid.center_of(fastest), distance(states[0].velocity, states[1].velocity) > 0.35 * most};
}

void DivergenceCheck::fail(int level) const {
  const Relaxation& relaxation = plan_.relaxation_on(level);
  std::string advice = fmt::format("Lower the spacing: the cell Reynolds number is {:.3g}.",
                                   std::ldexp(plan_.cell_reynolds, -level));
  // 0.17 is Lilly's value of the constant.
  if (relaxation.collision != Collision::mrt || relaxation.smagorinsky < 0.17)
    advice += " Or set lattice.collision = \"mrt\" and lattice.smagorinsky = 0.17.";
  advice += fmt::format(" Or shorten the time step, with a lattice.mach below {:.2g}.", plan_.mach);
  throw RunError(
      "the flow diverged at step {} ({:.4g} s) near {} m, with {} at a relaxation time of {:.6g}. {}",
      levels_[0].steps(), levels_[0].steps() * plan_.time_step, format_point(find_suspect(level).place),
      row_of(relaxation.collision).name, relaxation.time(), advice);
}

double DivergenceCheck::counted_speed(double highest) {
  if (!plan_.has_eddies()) return highest;
  constexpr double harmless_excess = 1.5;
  const double weight =
      last_step_ == 0 ? 1 : (levels_[0].steps() - last_step_) * plan_.time_step / plan_.flow_time;
  last_step_ = levels_[0].steps();
  lasting_speed_ = std::lerp(lasting_speed_, highest, std::min(1.0, weight));
  return std::max(lasting_speed_, highest / harmless_excess);
}

void DivergenceCheck::check(std::span<const Totals> of_levels, double ramp) {
  // A finer level takes more steps, so it mostly breaks first.
  for (int level = count_of(levels_) - 1; level >= 0; --level) {
    const Totals& own = of_levels[level];
    if (!std::isfinite(own.square_speed + own.density) || own.most_speed > broken_speed) fail(level);
    most_density =
        std::max(most_density, own.most_density - std::abs(of_levels[0].density) /
                                                      static_cast<double>(levels_[0].fluid_cells()));
  }
  const auto fastest =
      static_cast<int>(std::ranges::max_element(of_levels, {}, &Totals::most_speed) - of_levels.begin());
  const Totals& totals = of_levels[fastest];
  const double counted = counted_speed(totals.most_speed);
  most_speed = std::max(most_speed, counted);
  // Eddies reach over twice the stream's speed, and a coarser companion has a higher Mach number by design.
  const double of_eddies =
      plan_.has_eddies() && plan_.steps > 0 ? std::min(3 * plan_.mach, 1.5 * most_mach) : 0;
  const double limit = std::max({most_mach, 2 * plan_.mach, of_eddies}) * sound_speed;
  is_alert_ = totals.most_speed > 1.5 * limit;
  // Finding the cell reads the whole lattice, so that waits for another 15 % of speed.
  if (!plan_.may_restart || counted < std::max(limit, 1.15 * examined_speed_)) return;
  examined_speed_ = counted;
  const Suspect suspect = find_suspect(fastest);
  if (suspect.is_rough) return;
  const double speed = totals.most_speed * levels_[0].domain().grid().spacing / plan_.time_step;
  // Early in the ramp, more than a factor of five would be a guess.
  throw SpeedOutgrown(speed, speed / std::max(ramp, 0.2), suspect.place);
}

void DivergenceCheck::serialize(Archive& archive) {
  archive.members("divergence")("most_speed", most_speed)("most_density", most_density)(
      "examined_speed", examined_speed_)("is_alert", is_alert_)("lasting_speed", lasting_speed_)("last_step",
                                                                                                 last_step_);
}

SpeedOutgrown::SpeedOutgrown(double reached, double its_expected, Vec3 place)
    : RunError("the flow reached {:.3g} m/s near {} m, too fast for its time step", reached,
               format_point(place)),
      expected(its_expected) {}

}  // namespace fieldline::lbm
