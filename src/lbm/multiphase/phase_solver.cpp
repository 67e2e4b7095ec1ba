#include "fieldline/lbm/phase_solver.hpp"

#include "fieldline/base/error.hpp"
#include "lbm/lattice/solver_parts.hpp"
#include "lbm/multiphase/phase_engine.hpp"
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
  if (flat.orders[0] == flat.orders[1] || (mixture.model == PhaseModel::free_energy && !(flat.slope > 0)))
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
    states[n] = {view[FIELD_DENSITY],
                 {view[FIELD_VELOCITY], view[FIELD_VELOCITY + 1], view[FIELD_VELOCITY + 2]},
                 view[FIELD_PRESSURE],
                 view[FIELD_INDICATOR]};
  }
  return states;
}

PhaseTotals fold_phases(const std::vector<double>& records, const Solver& fluid) {
  const Domain& domain = fluid.domain();
  const std::vector<double> sums = fold_records(fluid.ranks(), records, PHASE_TOTAL_COLUMNS, PEAK_SQUARE);
  PhaseTotals totals;
  totals.fluid.density = sums[SUM_FLUID];
  totals.fluid.square_speed = sums[SUM_SQUARE];
  totals.fluid.square_change = sums[SUM_CHANGE];
  totals.fluid.most_speed = std::sqrt(sums[PEAK_SQUARE]);
  totals.order = sums[SUM_ORDER];
  totals.pressure = sums[SUM_PRESSURE];
  totals.interface_potential =
      sums[SUM_INTERFACE] > 0 ? sums[SUM_INTERFACE_POTENTIAL] / sums[SUM_INTERFACE] : 0;
  totals.most_indicator = sums[PEAK_INDICATOR];
  for (int n = 0; n < 2; ++n) {
    PhaseTotals::Phase& phase = totals.phases[n];
    phase.volume = sums[SUM_VOLUMES + n];
    phase.mean_pressure = sums[SUM_CORE_PRESSURES + n] / sums[SUM_CORES + n];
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

Domain with_stairs(const Domain& domain, const std::vector<bool>& is_moving) {
  Domain stairs{domain.velocities, domain.fluid, domain.patches, {}, domain.seals_diagonals};
  for (Crossing crossing : domain.crossings) {
    if (domain.patches[crossing.patch] == Condition::wall) {
      const Index3 beyond = domain.grid().cell_at(crossing.cell) + domain.velocities[crossing.direction];
      if (!is_moving.at(crossing.patch) && !domain.fluid.is_open(beyond)) continue;
      crossing.fraction = 0.5;
    }
    stairs.crossings.push_back(crossing);
  }
  return stairs;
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
        lattice(*fluid.parts_),
        mixture(its_mixture),
        engine(lattice.arrays, fluid.domain().fluid, mixture),
        halo(cell_halo(lattice.arrays.device, fluid.domain(), lattice.arrays.cells,
                       bytes_of(lattice.scheme.storage))) {
    const Halo* const links = &lattice.arrays.links.halo;
    lattice.halo_exchange.reserve({&lattice.halo, links, &lattice.halo, links, &halo, &halo});
    for (int patch = 0; patch < count_of(fluid.domain().patches); ++patch)
      if (fluid.domain().patches[patch] == Condition::wall) set_entering(patch, NOTHING_ENTERS);
  }

  void set_entering(int patch, double what) const {
    const LinkTable& links = lattice.arrays.links;
    engine.link_state.write(std::vector(links.count_in(patch), what),
                            std::size_t{STATE_ENTERING} * links.records() + links.patch_starts[patch]);
  }

  /// Writes a field in pieces. `find(row, values)` gives those of a row of the grid, on any thread.
  template <class Find>
  void write_field(const Reals& field, const Find& find) const {
    const VoxelGrid& grid = fluid.domain().grid();
    std::vector<double> piece;
    lattice.for_each_piece(
        lattice.arrays.cells.slab.own, [&](int first_row, int end_row, int first, int count) {
          piece.assign(count, 0);
          parallel_for_with_copies(end_row - first_row, find, [&](const Find& own, int n) {
            std::vector<double> values(grid.size[0]);
            own(first_row + n, values);
            lattice.arrays.cells.for_each_cell(first_row + n,
                                               [&](int x, int place) { piece[place - first] = values[x]; });
          });
          field.write(piece, first);
        });
  }

  [[nodiscard]] double density_at(const Start& start) const {
    const Coexistence& flat = mixture.coexistence;
    const double at_rest = mixture.model == PhaseModel::liquid_vapour
                               ? flat.order_at(start.indicator)
                               : flat.densities[0] - flat.dip * (1 - start.indicator * start.indicator);
    return at_rest + 3 * start.pressure;
  }

  /// The step and the stage of a pass, counted from the next.
  [[nodiscard]] std::pair<int, int> step_and_stage(int pass) const {
    const int stages = stages_of(engine.kind);
    return {lattice.steps - (stage == STAGE_COLLIDE ? 0 : 1) + (stage + pass) / stages,
            (stage + pass) % stages};
  }

  void update(int pass, RowRange rows, const Queue& queue) {
    const auto [step, part] = step_and_stage(pass);
    const int pattern = lattice.pattern_of(part == STAGE_COLLIDE ? step : step + 1);
    if (part == STAGE_GATHER) engine.cross_border(queue, rows, true, step, (pattern & LOADS_SHIFTED) != 0);
    engine.run_stage(queue, part, pattern, rows);
    if (part == STAGE_COLLIDE) engine.cross_border(queue, rows, false, step, (pattern & STORES_SHIFTED) != 0);
  }

  [[nodiscard]] std::vector<HaloExchange::Order> orders_after(int pass) const {
    const auto [step, part] = step_and_stage(pass);
    std::vector<HaloExchange::Order> orders;
    if (part == STAGE_GATHER) orders.push_back({&halo, engine.orders.memory()});
    if (part == stages_of(engine.kind) - 1) orders.push_back({&halo, engine.potentials.memory()});
    if (part != STAGE_COLLIDE) return orders;
    lattice.add_orders(orders, step, lattice.arrays.written(), lattice.arrays.link_state);
    if (engine.kind != LIQUID_VAPOUR)
      lattice.add_orders(orders, step, engine.written().memory(), engine.link_state);
    return orders;
  }

  void end_passes(int count) {
    if (stage == STAGE_COLLIDE && lattice.scheme.streaming == Streaming::two_lattices) {
      std::swap(lattice.arrays.populations, lattice.arrays.next_populations);
      if (engine.kind != LIQUID_VAPOUR) std::swap(engine.populations, engine.next_populations);
    }
    const auto [step, next] = step_and_stage(count);
    lattice.steps = step + (next == STAGE_COLLIDE ? 0 : 1);
    stage = next;
  }

  void share_fields() {
    lattice.halo_exchange.exchange({{{&halo, engine.orders.memory()}, {&halo, engine.potentials.memory()}}});
  }

  Solver fluid;
  Solver::Parts& lattice;
  Mixture mixture;
  PhaseEngine engine;
  Halo halo;                  ///< of a field
  int stage = STAGE_COLLIDE;  ///< the next; the fluid counts a step when it has collided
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
  return fluid().device_bytes() + parts_->engine.device_bytes();
}
std::size_t PhaseSolver::halo_bytes() const {
  return (parts_->engine.kind == LIQUID_VAPOUR ? 1 : 2) * fluid().halo_bytes() + 2 * parts_->halo.bytes();
}
int PhaseSolver::stage_count() const { return stages_of(parts_->engine.kind); }

void PhaseSolver::set_wetting(const Domain& surfaces, std::span<const double> cosines) {
  Parts& p = *parts_;
  if (cosines.size() != surfaces.patches.size() || surfaces.fluid.open != fluid().domain().fluid.open)
    throw InputError("the wetting needs the cells of the lattice, and a cosine for each patch");
  p.engine.wetting = {};
  if (std::ranges::count(cosines, 0) == std::ssize(cosines)) return;
  p.engine.wetting = p.lattice.zeros(p.lattice.arrays.places());
  p.write_field(p.engine.wetting,
                [&](int row, std::span<double> values) { find_wetting(surfaces, cosines, row, values); });
}

void PhaseSolver::set_entering_phase(int patch, int phase) {
  if (!is_opening(fluid().domain().patches.at(patch)))
    throw InputError("nothing enters through patch {}", patch);
  parts_->set_entering(patch, phase == 0 ? -1 : 1);
}

void PhaseSolver::set_cells(const Solver::OfCell<Start>& start) {
  Parts& p = *parts_;
  const Voxels& cells = fluid().domain().fluid;
  p.fluid.set_cells([&p, start](const Index3& cell) {
    const Start state = start(cell);
    const double density = p.density_at(state);
    return CellState{density - 1, (p.engine.kind == FREE_ENERGY ? 1 : density) * state.velocity};
  });
  const auto run_stage = [&](int stage) {
    p.engine.run_stage(p.lattice.arrays.device.queue(), stage, p.lattice.pattern(),
                       p.lattice.arrays.cells.own);
  };
  // With an order and its lattice of zeros, this gathers only the density.
  p.engine.orders = p.lattice.zeros(p.engine.orders.size());
  if (fluid().steps() > 0) p.engine.populations = p.lattice.zeros(p.engine.populations.size());
  run_stage(STAGE_GATHER);
  if (p.engine.kind != LIQUID_VAPOUR)
    p.write_field(p.engine.orders, [&p, &cells, start](int row, std::span<double> values) {
      const int height = cells.grid.size[1];
      for (int x = 0; x < count_of(values); ++x)
        if (cells.row(row)[x] != 0)
          values[x] = p.mixture.coexistence.order_at(start({x, row % height, row / height}).indicator);
    });
  p.share_fields();
  if (p.engine.kind == FREE_ENERGY) run_stage(STAGE_POTENTIAL);
  p.share_fields();
  p.engine.offset_momentum(p.lattice.is_shifted());
  p.stage = STAGE_COLLIDE;
}

void PhaseSolver::advance(int steps) {
  Parts& p = *parts_;
  const Arrays& arrays = p.lattice.arrays;
  Solver::Parts::Passes passes{
      {},
      [&](int pass, RowRange rows, const Queue& queue) { p.update(pass, rows, queue); },
      [&](const Wavefront& plan) { p.engine.merge_stages(p.step_and_stage(0).first, p.stage, plan); },
      [&](int pass) { return p.orders_after(pass); }};
  const double row_bytes =
      static_cast<double>(arrays.populations.bytes() + p.engine.populations.memory().bytes()) /
      arrays.cells.rows;
  for (const int end = p.lattice.steps + steps; p.lattice.steps < end || p.stage != STAGE_COLLIDE;) {
    passes.plan =
        arrays.plan_merging(third_cache_bytes / row_bytes,
                            std::min(end - p.step_and_stage(0).first, 1000) * stage_count() - p.stage);
    p.end_passes(p.lattice.run(passes));
  }
  if (steps > 0) p.lattice.share_speeds();
}

void PhaseSolver::update_rows(int first, int count, const Queue& queue) {
  parts_->update(0, parts_->lattice.checked_rows(first, count), queue);
}

void PhaseSolver::finish_stage() { parts_->end_passes(1); }

PhaseTotals PhaseSolver::totals() const {
  return fold_phases(parts_->engine.find_totals(parts_->lattice.is_shifted(), {}), fluid());
}

PhaseTotals PhaseSolver::compare() {
  Parts& p = *parts_;
  return fold_phases(p.engine.find_totals(p.lattice.is_shifted(), p.lattice.earlier_velocities()), fluid());
}

std::vector<PhaseState> PhaseSolver::read_rows(int first, int count) const {
  Parts& p = *parts_;
  static_assert(int{PHASE_FIELD_COLUMNS} <= int{FIELD_COLUMNS}, "they share the scratch");
  return states_of(
      p.lattice.read_rows(first, count, PHASE_FIELD_COLUMNS, [&](int place, int places, const Reals& piece) {
        p.engine.view_cells(place, places, p.lattice.is_shifted(), {}, {}, {}, piece);
      }));
}

std::function<std::vector<PhaseState>()> PhaseSolver::sampler(const Stencils& stencils) const {
  const auto add = [&p = *parts_, count = stencils.cells.count()](const auto&... arrays) {
    p.engine.view_cells(0, count, p.lattice.is_shifted(), arrays...);
  };
  return [read = parts_->lattice.sampler(stencils, PHASE_FIELD_COLUMNS, add)] { return states_of(read()); };
}

std::function<PhasePassage()> PhaseSolver::passage_meter(int patch) const {
  const Parts& p = *parts_;
  const std::vector ones(p.lattice.arrays.links.totals.at(patch), 1.0);
  std::array<std::function<std::vector<double>()>, (STATE_ENTERING - STATE_VOLUMES) / 2> pairs;
  for (int n = 0; n < count_of(pairs); ++n)
    pairs[n] = p.lattice.link_sampler(patch, p.engine.link_state, STATE_VOLUMES + 2 * n, 1, ones);
  return [pairs] {
    const auto mean = [&](int n) { return pairs[n]()[0]; };
    return PhasePassage{{mean(0), mean(1)}, 2 * mean(2), 2 * mean(3), {2 * mean(4), 2 * mean(5)}};
  };
}

std::map<std::string, Memory> PhaseSolver::state() const {
  const PhaseEngine& engine = parts_->engine;
  std::map<std::string, Memory> arrays = fluid().state();
  arrays.insert({{"order_populations", engine.populations.memory()},
                 {"order_link_state", engine.link_state.memory()},
                 {"orders", engine.orders.memory()},
                 {"potentials", engine.potentials.memory()}});
  return arrays;
}

void PhaseSolver::restore(const std::map<std::string, Memory>& state, int steps) {
  Parts& p = *parts_;
  if (state.at("earlier_velocity").bytes() > 0) (void)p.lattice.earlier_velocities();
  copy_state(state, this->state());
  p.lattice.steps = steps;
  p.stage = STAGE_COLLIDE;
}

void PhaseSolver::serialize(Archive& archive) {
  Parts& p = *parts_;
  p.fluid.serialize(archive);
  if (p.engine.kind == LIQUID_VAPOUR)
    p.lattice.serialize_cells(archive, "phases.rounding", p.engine.populations);
  else
    p.lattice.serialize_populations(archive, "phases.populations", p.engine.populations.memory());
  p.lattice.serialize_links(archive, "phases.link_state", p.engine.link_state);
  p.lattice.serialize_cells(archive, "phases.orders", p.engine.orders);
  p.lattice.serialize_cells(archive, "phases.potentials", p.engine.potentials);
  if (archive.is_reading) p.share_fields();
}

}  // namespace fieldline::lbm
