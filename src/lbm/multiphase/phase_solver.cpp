#include "fieldline/lbm/phase_solver.hpp"

#include "fieldline/base/error.hpp"
#include "lbm/multiphase/phase_dynamics.hpp"
#include "lbm/multiphase/wetting.hpp"

namespace fieldline::lbm {
namespace {

Solver make_fluid(const Device& device, std::shared_ptr<const Domain> domain, const Scheme& scheme,
                  const Mixture& mixture) {
  const int directions = domain->velocities.count();
  if ((directions != 9 && directions != 19) || scheme.storage == Storage::float16)
    throw InputError("two phases need D2Q9 or D3Q19, in single or double precision");
  if (mixture.collision != Collision::trt && mixture.collision != Collision::bgk)
    throw InputError("two phases need the collision TRT or BGK");
  const Coexistence& flat = mixture.coexistence;
  if (flat.order_parameters[0] == flat.order_parameters[1] ||
      (mixture.model == PhaseModel::free_energy && !(flat.slope > 0)))
    throw InputError("the coexistence needs two different phases and the slope between them");
  return {device,
          std::move(domain),
          scheme,
          {std::ranges::min(mixture.viscosities), Collision::trt, mixture.magic}};
}

std::vector<PhaseState> states_of(const std::vector<double>& columns) {
  std::vector<PhaseState> states(columns.size() / PHASE_FIELD_COLUMNS);
  for (std::size_t n = 0; n < states.size(); ++n) {
    const double* const view = &columns[n * PHASE_FIELD_COLUMNS];
    states[n] = {view[FIELD_DENSITY], vector_at(view + FIELD_VELOCITY), view[FIELD_PRESSURE],
                 view[FIELD_INDICATOR]};
  }
  return states;
}

PhaseTotals totals_of(const std::vector<double>& sums, const Domain& domain) {
  PhaseTotals totals;
  totals.fluid.density = sums[SUM_FLUID];
  totals.fluid.square_speed = sums[SUM_SQUARE];
  totals.fluid.square_change = sums[SUM_CHANGE];
  totals.fluid.most_speed = std::sqrt(sums[PEAK_SQUARE]);
  totals.order_parameter = sums[SUM_PHI];
  totals.pressure = sums[SUM_PRESSURE];
  totals.interface_potential =
      sums[SUM_INTERFACE] > 0 ? sums[SUM_INTERFACE_POTENTIAL] / sums[SUM_INTERFACE] : 0;
  totals.most_indicator = sums[PEAK_INDICATOR];
  for (int n = 0; n < 2; ++n) {
    PhaseTotals::Phase& phase = totals.phases[n];
    phase.volume = sums[SUM_VOLUMES + n];
    phase.mean_pressure = sums[SUM_BULK_PRESSURES + n] / sums[SUM_BULKS + n];
    Vec3 lower, upper;
    for (int axis = 0; axis < domain.velocities.dimensions(); ++axis) {
      const double size = domain.grid().size[axis];
      phase.velocity[axis] = sums[SUM_VELOCITIES + 2 * axis + n];
      lower[axis] = std::max(0.0, size - sums[PEAK_REACHES + 4 * axis + n]);
      upper[axis] = std::min(size, sums[PEAK_REACHES + 4 * axis + 2 + n]);
    }
    if (upper.x > 0) phase.extent = {lower, upper};
    totals.fluid.velocity = totals.fluid.velocity + phase.velocity;
  }
  return totals;
}

}  // namespace

Domain with_staircase_walls(const Domain& domain, const std::vector<bool>& is_moving) {
  Domain staircase{domain.velocities, domain.fluid, domain.patches, {}, domain.seals_diagonals, domain.rules};
  for (Crossing crossing : domain.crossings) {
    if (domain.patches[crossing.patch] == Condition::wall) {
      const Index3 beyond = domain.grid().cell_at(crossing.cell) + domain.velocities[crossing.direction];
      if (!is_moving.at(crossing.patch) && !domain.fluid.is_open(beyond)) continue;
      crossing.fraction = 0.5;
    }
    staircase.crossings.push_back(crossing);
  }
  return staircase;
}

Footprint estimate_phase_footprint(const DeviceInfo& device, const VelocitySet& velocities,
                                   const Index3& size, double fluid_cells, double crossings,
                                   const Scheme& scheme, PhaseModel model, bool has_wetting, bool compares) {
  const int lattices = model == PhaseModel::liquid_vapour        ? 0
                       : scheme.streaming == Streaming::in_place ? 1
                                                                 : 2;
  const int numbers = std::max(1, lattices * velocities.count()) + 2 + (has_wetting ? 1 : 0) +
                      (compares ? velocities.dimensions() : 0);
  Footprint footprint = estimate_footprint(device, velocities, size, fluid_cells, crossings, scheme, numbers);
  footprint.bytes += crossings * int{PHASE_STATE_LINES} * bytes_of(scheme.storage) +
                     (footprint.addressing == Addressing::indirect ? fluid_cells * sizeof(int) : 0);
  return footprint;
}

struct PhaseSolver::Parts {
  Parts(Solver its_fluid, const Mixture& its_mixture)
      : fluid(std::move(its_fluid)),
        lattice(fluid.lattice()),
        mixture(its_mixture),
        dynamics(lattice, mixture) {
    for (int patch = 0; patch < count_of(fluid.domain().patches); ++patch)
      if (fluid.domain().patches[patch] == Condition::wall) set_entering(patch, NOTHING_ENTERS);
  }

  void set_entering(int patch, double what) const {
    const LinkTable& links = lattice.links;
    dynamics.phases.phi_lattice.link_state.write(
        std::vector(links.count_in(patch), what),
        std::size_t{STATE_ENTERING} * links.records() + links.patch_starts[patch]);
  }

  /// Writes a field in pieces. `find(row, values)` gives those of a row of the grid, on any thread.
  template <class Find>
  void write_field(const Reals& field, const Find& find) const {
    const VoxelGrid& grid = fluid.domain().grid();
    std::vector<double> piece;
    lattice.for_each_piece(lattice.cells.slab.own, [&](int first_row, int end_row, int first, int count) {
      piece.assign(count, 0);
      parallel_for_with_copies(end_row - first_row, find, [&](const Find& own, int n) {
        std::vector<double> values(grid.size[0]);
        own(first_row + n, values);
        lattice.cells.for_each_cell(first_row + n,
                                    [&](int x, int place) { piece[place - first] = values[x]; });
      });
      field.write(piece, first);
    });
  }

  [[nodiscard]] double density_at(const Start& start) const {
    const Coexistence& flat = mixture.coexistence;
    const double at_rest = mixture.model == PhaseModel::liquid_vapour
                               ? flat.order_parameter_at(start.indicator)
                               : flat.densities[0] - flat.dip * (1 - start.indicator * start.indicator);
    return at_rest + 3 * start.pressure;
  }

  /// Outside a step.
  void run_stage(int stage) {
    Pass rows = lattice.next_pass(lattice.cells.own.first, lattice.cells.own.count());
    rows.stage = stage;
    dynamics.run_stage(lattice.device.queue(), rows);
  }

  Solver fluid;
  DeviceLattice& lattice;
  Mixture mixture;
  PhaseDynamics dynamics;
};

PhaseSolver::PhaseSolver(const Device& device, std::shared_ptr<const Domain> domain, const Scheme& scheme,
                         const Mixture& mixture)
    : parts_(std::make_unique<Parts>(make_fluid(device, std::move(domain), scheme, mixture), mixture)) {}
PhaseSolver::PhaseSolver(PhaseSolver&&) noexcept = default;
PhaseSolver& PhaseSolver::operator=(PhaseSolver&&) noexcept = default;
PhaseSolver::~PhaseSolver() = default;

Solver& PhaseSolver::fluid() { return parts_->fluid; }
const Solver& PhaseSolver::fluid() const { return parts_->fluid; }
std::size_t PhaseSolver::device_bytes() const {
  return fluid().device_bytes() + parts_->dynamics.device_bytes();
}

void PhaseSolver::set_wetting(const Domain& surfaces, std::span<const double> cosines) {
  Parts& p = *parts_;
  if (cosines.size() != surfaces.patches.size() || surfaces.fluid.open != fluid().domain().fluid.open)
    throw InputError("the wetting needs the cells of the lattice, and a cosine for each patch");
  p.dynamics.phases.wetting = {};
  if (std::ranges::count(cosines, 0) == std::ssize(cosines)) return;
  p.dynamics.phases.wetting = p.lattice.zeros(p.lattice.places());
  p.write_field(p.dynamics.phases.wetting,
                [&](int row, std::span<double> values) { find_wetting(surfaces, cosines, row, values); });
}

void PhaseSolver::set_entering_phase(int patch, int phase) {
  if (!is_inlet_or_outlet(fluid().domain().patches.at(patch)))
    throw InputError("nothing enters through patch {}", patch);
  parts_->set_entering(patch, phase == 0 ? -1 : 1);
}

void PhaseSolver::set_cells(const Solver::OfCell<Start>& start) {
  Parts& p = *parts_;
  const Voxels& cells = fluid().domain().fluid;
  p.fluid.set_cells([&p, start](const Index3& cell) {
    const Start state = start(cell);
    const double density = p.density_at(state);
    return CellState{density - 1, (p.dynamics.phases.kind == FREE_ENERGY ? 1 : density) * state.velocity};
  });
  // With zeros for the order parameter and its lattice, this gathers only the density.
  const PhaseHost::Phases& phases = p.dynamics.phases;
  const auto clear = [&](const Memory& memory) {
    if (memory.bytes() > 0) memory.copy_from(p.lattice.device.zeros<std::byte>(memory.bytes()).memory());
  };
  clear(phases.phis.memory());
  if (fluid().steps() > 0)
    clear(phases.kind == LIQUID_VAPOUR ? phases.errors.memory() : phases.phi_lattice.from);
  p.run_stage(STAGE_GATHER);
  if (phases.kind != LIQUID_VAPOUR)
    p.write_field(p.dynamics.phases.phis, [&p, &cells, start](int row, std::span<double> values) {
      for (int x = 0; x < count_of(values); ++x)
        if (cells.row(row)[x] != 0)
          values[x] =
              p.mixture.coexistence.order_parameter_at(start(cells.grid.cell_in_row(row, x)).indicator);
    });
  p.lattice.exchange_fields();
  if (phases.kind == FREE_ENERGY) p.run_stage(STAGE_POTENTIAL);
  p.lattice.exchange_fields();
  const auto places = static_cast<int>(p.lattice.places());
  p.dynamics.launch("offset_momentum", Grid::covering(places, 64), p.lattice.next_pass(0, places));
}

void PhaseSolver::advance(int steps) { parts_->lattice.advance(parts_->dynamics, steps); }

PhaseTotals PhaseSolver::totals() const {
  return totals_of(parts_->dynamics.find_totals({}), fluid().domain());
}

PhaseTotals PhaseSolver::compare() {
  return totals_of(parts_->dynamics.find_totals(parts_->lattice.earlier_velocities()), fluid().domain());
}

std::vector<PhaseState> PhaseSolver::read_rows(int first, int count) const {
  static_assert(int{PHASE_FIELD_COLUMNS} <= int{FIELD_COLUMNS}, "they share the scratch");
  return states_of(parts_->lattice.read_rows(parts_->dynamics, first, count, PHASE_FIELD_COLUMNS));
}

std::function<std::vector<PhaseState>()> PhaseSolver::sampler(const Stencils& stencils) const {
  return [read = parts_->lattice.sampler(parts_->dynamics, stencils, PHASE_FIELD_COLUMNS)] {
    return states_of(read());
  };
}

std::function<PhaseFlux()> PhaseSolver::flux_meter(int patch) const {
  const Parts& p = *parts_;
  const std::vector ones(p.lattice.links.totals.at(patch), 1.0);
  std::array<std::function<std::vector<double>()>, (STATE_ENTERING - STATE_VOLUMES) / 2> pairs;
  for (int n = 0; n < count_of(pairs); ++n)
    pairs[n] = p.lattice.link_sampler(patch, p.dynamics.phases.phi_lattice, STATE_VOLUMES + 2 * n, 1, ones);
  return [pairs] {
    const auto mean = [&](int n) { return pairs[n]()[0]; };
    return PhaseFlux{{mean(0), mean(1)}, 2 * mean(2), 2 * mean(3), {2 * mean(4), 2 * mean(5)}};
  };
}

}  // namespace fieldline::lbm
