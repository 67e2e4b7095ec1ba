#include "lbm/multiphase/coflow.hpp"

#include <map>

#include "fieldline/base/error.hpp"
#include "fieldline/lbm/phase_flow_model.hpp"
#include "lbm/flow/survey.hpp"
#include "lbm/multiphase/phase_start.hpp"
#include "ranks/archive.hpp"

namespace fieldline::lbm {
namespace {

/// Throats of a few cells then compress the lattice by some percent.
constexpr double lattice_tension = 0.02;

std::int64_t source_of(const VoxelGrid& sample, int axis, Index3 cell) {
  cell[axis] = std::min(cell[axis], 2 * sample.size[axis] - 1 - cell[axis]);
  return sample.index_of(cell);
}

std::shared_ptr<const Domain> make_domain(const Voxels& pores, int axis, const VelocitySet& velocities) {
  Voxels cells(coflow_grid(pores.grid, axis), false);
  for (std::int64_t cell = 0; cell < cells.grid.cell_count(); ++cell)
    cells.open[cell] = pores.open[source_of(pores.grid, axis, cells.grid.cell_at(cell))];
  return std::make_shared<const Domain>(Domain{velocities, std::move(cells), {Condition::wall}, {}, true});
}

Mixture make_mixture(const Voxels& pores, int axis, int dimensions, const CoflowOptions& options) {
  // Far lower, and menisci would swing.
  const double viscosity = std::clamp(
                   quickest_viscosity(find_pore_width(pores, axis, dimensions), pores.grid.size[axis]), 0.05,
                   1.0 / 6),
               root = std::sqrt(options.viscosity_ratio);
  return {.model = PhaseModel::phase_field,
          .viscosities = {viscosity / root, viscosity * root},
          .longest_odd_time = 5,
          .least_bulk_time = 1,
          .mobility = 0.05,
          .coexistence =
              phase_field_coexistence(lattice_tension, usual_interface_width(PhaseModel::phase_field))};
}

/// The pressure that a force builds up across a pore, over that of a meniscus in it. Under a far weaker force
/// than the usual one, the flow is lost in that of the menisci as they settle.
constexpr double usual_bond_number = 0.02, flooding_bond_number = 0.1;
constexpr double flooded_widths = 2;

bool has_throats(const Voxels& pores, int axis) {
  for (std::int64_t cell = 0; cell < pores.grid.cell_count(); ++cell) {
    Index3 first = pores.grid.cell_at(cell);
    first[axis] = 0;
    if (pores.open[cell] != pores.open[pores.grid.index_of(first)]) return true;
  }
  return false;
}

/// The precedence at which the wetting phase has its share of the cells, and the part of those with just that
/// one which it leaves.
std::pair<float, double> find_border(const Voxels& pores, std::span<const float> precedence,
                                     double wetting_saturation) {
  std::map<float, double> counts;
  for (std::size_t cell = 0; cell < precedence.size(); ++cell)
    if (pores.open[cell] != 0) ++counts[precedence[cell]];
  double left = wetting_saturation * static_cast<double>(count_open(pores));
  for (const auto& [level, count] : counts)
    if ((left -= count) < 0) return {level, -left / count};
  return {std::numeric_limits<float>::infinity(), 0};
}

}  // namespace

VoxelGrid coflow_grid(VoxelGrid grid, int axis) {
  if (!std::exchange(grid.is_periodic[axis], true)) grid.size[axis] *= 2;
  return grid;
}

Coflow::Coflow(const Device& device, const Voxels& pores, int axis, std::span<const float> precedence,
               double wetting_saturation, const PermeationOptions& lattice, const CoflowOptions& options)
    : axis_(axis),
      interval_(2 * std::clamp(pores.grid.size[axis], 100, 250)),
      options_(options),
      mixture_(make_mixture(pores, axis, lattice.velocities.dimensions(), options)),

      solver_(device, make_domain(pores, axis, lattice.velocities), lattice.scheme, mixture_) {
  const double width = find_pore_width(pores, axis, lattice.velocities.dimensions());
  force_ = lattice_tension * (options.capillary_number ? *options.capillary_number / options.permeability
                                                       : usual_bond_number / (width * width));
  flooding_force_ = std::max(force_, lattice_tension * flooding_bond_number / (width * width));
  if (wetting_saturation > 0 && wetting_saturation < 1 && has_throats(pores, axis)) {
    const double porosity =
        static_cast<double>(count_open(pores)) / static_cast<double>(pores.grid.cell_count());
    const double speed = flooding_force_ * options.permeability / (porosity * mixture_.viscosities[0]);
    flooding_steps_ =
        interval_ *
        static_cast<int>(std::min(flooded_widths * width / speed, lattice.most_steps / 3.0) / interval_);
  }
  solver_.fluid().set_force(force());
  solver_.set_wetting(solver_.fluid().domain(), std::array{-std::cos(options.contact_angle)});
  const std::pair<float, double> border = find_border(pores, precedence, wetting_saturation);
  start_in_balance(
      solver_, mixture_,
      [&](const Index3& cell) {
        const float own = precedence[source_of(pores.grid, axis, cell)];
        return PhaseSolver::Start{own == border.first ? 2 * border.second - 1 : own > border.first ? 1 : -1};
      },
      force());
}

Vec3 Coflow::force() const {
  Vec3 force;
  force[axis_] = solver_.fluid().steps() < flooding_steps_ ? flooding_force_ : force_;
  return force;
}

void Coflow::advance(int steps) {
  const Solver& fluid = solver_.fluid();
  for (const int end = fluid.steps() + steps; fluid.steps() < end;) {
    solver_.fluid().set_force(force());
    solver_.advance(std::min(end - fluid.steps(), interval_ - fluid.steps() % interval_));
    if (fluid.steps() % interval_ != 0) return;
    const PhaseTotals totals = solver_.totals();
    if (!std::isfinite(totals.fluid.square_speed))
      throw RunError("the flow of two phases along {} diverged; lower the capillary number", "xyz"[axis_]);
    if (fluid.steps() <= flooding_steps_) continue;
    for (const int phase : {0, 1})
      samples_[phase].push_back(totals.phases[phase].velocity[axis_] * mixture_.viscosities[phase] /
                                (force_ * static_cast<double>(fluid.domain().grid().cell_count())));
  }
}

Coflow::Mean Coflow::permeability(int phase) const {
  const std::span samples(samples_[phase]);
  const std::size_t third = samples.size() / 3;
  if (third == 0) return {NAN, NAN};
  const auto mean = [](std::span<const double> part) {
    return std::accumulate(part.begin(), part.end(), 0.0) / static_cast<double>(part.size());
  };
  const double last = mean(samples.last(third));
  // The two thirds may agree by chance where the flow comes and goes.
  const std::span recent = samples.last(third);
  const double swing = third > 1 ? std::abs(mean(recent.first(third / 2)) - mean(recent.last(third / 2))) : 0;
  return {last, std::max(std::abs(last - mean(samples.last(2 * third).first(third))), swing)};
}

bool Coflow::is_settled() const {
  return samples_[0].size() >= 12 &&
         std::max(permeability(0).error, permeability(1).error) <= options_.tolerance * options_.permeability;
}

void Coflow::serialize(Archive& archive) {
  solver_.fluid().serialize(archive);
  archive.members("coflow")("samples", samples_);
}

}  // namespace fieldline::lbm
