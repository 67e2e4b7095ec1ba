#include "fieldline/lbm/phase_solver.hpp"

#include "fieldline/base/error.hpp"
#include "lbm/multiphase/phase_dynamics.hpp"
#include "lbm/multiphase/wetted_walls.hpp"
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
      (!has_interaction(mixture.model) && !(flat.slope > 0)))
    throw InputError("the coexistence needs two different phases and the slope between them");
  return {device,
          std::move(domain),
          scheme,
          {std::ranges::min(mixture.viscosities), Collision::trt, mixture.magic}};
}

std::vector<PhaseState> states_of(const std::vector<double>& columns) {
  std::vector<PhaseState> states(columns.size() / PHASE_VIEW_COLUMNS);
  for (std::size_t n = 0; n < states.size(); ++n) {
    const double* const view = &columns[n * PHASE_VIEW_COLUMNS];
    states[n] = {view[FIELD_DENSITY],  vector_at(view + FIELD_VELOCITY),
                 view[FIELD_PRESSURE], view[FIELD_INDICATOR],
                 view[FIELD_AREA],     view[FIELD_CURVATURE],
                 view[FIELD_SIDE],     view[FIELD_LAPLACE_STEP]};
  }
  return states;
}

PhaseTotals totals_of(const std::vector<double>& sums, const Domain& domain,
                      const std::array<Vec3, 2>& centers) {
  PhaseTotals totals;
  totals.area = sums[SUM_AREA];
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
    phase.fourth_power = sums[SUM_FOURTH_POWERS + n];
    phase.center = centers[n];
    Vec3 lower, upper;
    for (int axis = 0; axis < domain.velocities.dimensions(); ++axis) {
      const double size = domain.grid().size[axis];
      phase.velocity[axis] = sums[SUM_VELOCITIES + 2 * axis + n];
      if (phase.volume > 0) phase.center[axis] += sums[SUM_PLACES + 2 * axis + n] / phase.volume;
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
  const int own = model == PhaseModel::phase_field
                      ? velocities.count() + BAND_FIELDS + WETTING_LINES - 2 * (3 - velocities.dimensions())
                      : std::max(1, lattices * velocities.count()) + 2 + (has_wetting ? 1 : 0);
  const int numbers = own + (compares ? velocities.dimensions() : 0);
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

  /// Writes a field of [row][lines][pitch] in pieces. `find(row, values)` gives those of a row of the grid as
  /// [x][lines], on any thread.
  template <class Find>
  void write_field(const Reals& field, const Find& find) const {
    const VoxelGrid& grid = fluid.domain().grid();
    const std::size_t lines = field.size() / lattice.places(), pitch = lattice.cells.pitch;
    std::vector<double> piece;
    lattice.for_each_piece(lattice.cells.slab.own, [&](int first_row, int end_row, int first, int count) {
      // Listed cells may share their first row with the last piece.
      const std::size_t start = first / pitch * pitch;
      piece.resize((pieces<std::size_t>(first + count, pitch) * pitch - start) * lines);
      field.read(piece, start * lines);
      parallel_for_with_copies(end_row - first_row, find, [&](const Find& own, int n) {
        std::vector<double> values(grid.size[0] * lines);
        own(first_row + n, values);
        lattice.cells.for_each_cell(first_row + n, [&](int x, int place) {
          for (std::size_t line = 0; line < lines; ++line)
            piece[((place - start) / pitch * lines + line) * pitch + place % pitch] =
                values[x * lines + line];
        });
      });
      field.write(piece, start * lines);
    });
  }

  void write_phis(const Solver::OfCell<Start>& start) const {
    const Voxels& cells = fluid.domain().fluid;
    write_field(dynamics.phases.phis, [this, &cells, start](int row, std::span<double> values) {
      for (int x = 0; x < count_of(values); ++x)
        if (cells.row(row)[x] != 0)
          values[x] = mixture.coexistence.order_parameter_at(start(cells.grid.cell_in_row(row, x)).indicator);
    });
  }

  /// From the host, as the device may have no room for a second array of zeros.
  static void clear(const Memory& memory) {
    const std::vector<std::byte> zeros(std::min<std::size_t>(memory.bytes(), 1 << 24));
    for (std::size_t first = 0; first < memory.bytes(); first += zeros.size())
      memory.write(first, std::span(zeros).first(std::min(zeros.size(), memory.bytes() - first)));
  }

  void start_fields(const Solver::OfCell<Start>& start) {
    fluid.set_cells([this, start](const Index3& cell) {
      const Start state = start(cell);
      const double density = density_at(state);
      return CellState{density - 1, (dynamics.phases.kind == FREE_ENERGY ? 1 : density) * state.velocity};
    });
    // With zeros for the order parameter and its lattice, this gathers only the density.
    const PhaseHost::Phases& phases = dynamics.phases;
    clear(phases.phis.memory());
    if (fluid.steps() > 0)
      clear(phases.kind == LIQUID_VAPOUR ? phases.errors.memory() : phases.phi_lattice.from);
    run_stage(STAGE_GATHER);
    if (phases.kind != LIQUID_VAPOUR) write_phis(start);
    lattice.exchange_fields();
    if (phases.kind == FREE_ENERGY) run_stage(STAGE_POTENTIAL);
    lattice.exchange_fields();
  }

  /// Without a flow and a tension, the steps of a phase field only shape its profile.
  void start_band(const Solver::OfCell<Start>& start) {
    constexpr int steps = 40;
    PhaseHost::Phases& phases = dynamics.phases;
    clear(lattice.parameters.fluid.from);
    for (int field = 0; field < BAND_FIELDS; ++field)
      if (field != BAND_COSINE) clear(phases.band[field].memory());
    // Solid cells keep this, so that they do not look like an interface.
    phases.potentials.write(std::vector(lattice.places(), 10.0));
    write_phis(start);
    write_field(phases.band[BAND_MEMBER],
                [](int /*row*/, std::span<double> values) { std::ranges::fill(values, 1); });
    const PhaseHost::Mixture constants = phases.mixture;
    phases.mixture.tension = phases.mixture.grip = 0;
    for (int step = 0; step <= steps; ++step) {
      phases.mixture.mobility = step == 0 ? 0 : 0.125;  // the first finds the normals
      for (const int stage : {STAGE_SCATTER, STAGE_GEOMETRY}) {
        lattice.exchange_fields();
        run_stage(stage);
      }
    }
    lattice.exchange_fields();
    phases.mixture = constants;

    fluid.set_cells([start](const Index3& cell) {
      const Start state = start(cell);
      return CellState{3 * state.pressure, state.velocity};
    });
  }

  [[nodiscard]] PhaseTotals totals(const Reals& earlier, const Reference& reference) {
    const Vec3 middle = vector_of(fluid.domain().grid().size) / 2;
    const std::array centers{reference.centers[0].value_or(middle), reference.centers[1].value_or(middle)};
    return totals_of(dynamics.find_totals(earlier, centers, reference.pressure_gradient), fluid.domain(),
                     centers);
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

void PhaseSolver::set_wetting(const Domain& surfaces, std::span<const double> cosines,
                              std::span<const double> receding) {
  Parts& p = *parts_;
  if (receding.empty()) receding = cosines;
  if (cosines.size() != surfaces.patches.size() || receding.size() != cosines.size() ||
      surfaces.fluid.open != fluid().domain().fluid.open)
    throw InputError("the wetting needs the cells of the lattice, and a cosine for each patch");
  if (p.dynamics.has_band()) {
    const WettedWalls walls(surfaces, cosines, receding);
    p.write_field(p.dynamics.phases.wetting,
                  [&](int row, std::span<double> lines) { walls.fill(row, lines); });
    return p.dynamics.launch("center_cosines", Grid::covering(p.lattice.places(), 64),
                             static_cast<int>(p.lattice.places()));
  }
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
  if (p.dynamics.has_band())
    p.start_band(start);
  else
    p.start_fields(start);
  const auto places = static_cast<int>(p.lattice.places());
  p.dynamics.launch("offset_momentum", Grid::covering(places, 64), p.lattice.next_pass(0, places));
}

void PhaseSolver::advance(int steps) { parts_->lattice.advance(parts_->dynamics, steps); }

PhaseTotals PhaseSolver::totals(const Reference& reference) const { return parts_->totals({}, reference); }

PhaseTotals PhaseSolver::compare() { return parts_->totals(parts_->lattice.earlier_velocities(), {}); }

std::vector<float> PhaseSolver::gather(int columns,
                                       const std::function<void(const PhaseState&, float*)>& select) const {
  const int first = fluid().row_cuts()[fluid().ranks().rank()],
            end = fluid().row_cuts()[fluid().ranks().rank() + 1];
  const int width = fluid().domain().grid().size[0], piece = std::max(1, (1 << 18) / width);
  std::vector<float> numbers(std::size_t{1} * (end - first) * width * columns);
  for (int row = first; row < end; row += piece) {
    const std::vector<PhaseState> states = read_rows(row, std::min(piece, end - row));
    float* const start = &numbers[std::size_t{1} * (row - first) * width * columns];
    parallel_for(count_of(states), [&](int n) { select(states[n], start + std::size_t{1} * n * columns); });
  }
  if (fluid().ranks().is_alone()) return numbers;
  const std::vector<std::string> parts =
      fluid().ranks().gather_on_first(to_bytes(std::exchange(numbers, {})));
  for (const std::string& part : parts) append_bytes(numbers, part);
  return numbers;
}

std::vector<PhaseState> PhaseSolver::read_rows(int first, int count) const {
  return states_of(parts_->lattice.read_rows(parts_->dynamics, first, count, PHASE_VIEW_COLUMNS));
}

std::function<std::vector<PhaseState>()> PhaseSolver::sampler(const Stencils& stencils) const {
  return [read = parts_->lattice.sampler(parts_->dynamics, stencils, PHASE_VIEW_COLUMNS)] {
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

std::function<Load()> PhaseSolver::load_meter(const Domain& surfaces, int patch, Vec3 center) const {
  const Parts& p = *parts_;
  if (!p.dynamics.has_band()) throw InputError("only a phase field gives the loads on walls");
  const Domain& domain = fluid().domain();
  std::vector<int> links;
  std::vector<Vec3> arms;
  int record = p.lattice.links.patch_starts[patch];
  for (const Crossing& crossing : surfaces.crossings) {
    if (crossing.patch != patch || p.lattice.cells.owner_of(crossing.cell) != fluid().ranks().rank())
      continue;
    const Index3 cell = domain.grid().cell_at(crossing.cell);
    const bool is_listed = domain.crossing_of(cell, crossing.direction) != nullptr;
    links.insert(links.end(), {p.lattice.cells.place_of(crossing.cell),
                               VelocitySet::opposite(crossing.direction), is_listed ? record++ : -1});
    arms.push_back(vector_of(cell) + Vec3{0.5, 0.5, 0.5} +
                   vector_of(domain.velocities[crossing.direction]) / 2 - center);
  }
  return [&p, arms, listed = p.lattice.device.upload(links), forces = p.lattice.zeros(links.size())] {
    if (!arms.empty())
      p.dynamics.launch("find_link_forces", Grid::covering(arms.size(), 64),
                        p.lattice.next_pass(0, count_of(arms)), listed, forces);
    const std::vector<double> found = forces.download();
    std::array<double, 6> sums{};
    for (std::size_t n = 0; n < arms.size(); ++n)
      for (int axis = 0; axis < 3; ++axis) {
        sums[axis] += found[3 * n + axis];
        sums[3 + axis] += cross(arms[n], vector_at(&found[3 * n]))[axis];
      }
    p.lattice.ranks().sum(sums);
    return Load{vector_at(sums.data()), vector_at(&sums[3])};
  };
}

}  // namespace fieldline::lbm
