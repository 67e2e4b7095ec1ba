#include "lbm/multiphase/phase_dynamics.hpp"

namespace fieldline::lbm {
namespace {

PhaseHost::Mixture constants_of(const Mixture& mixture) {
  const Coexistence& flat = mixture.coexistence;
  const double first = 1 / (3 * mixture.viscosities[0]), second = 1 / (3 * mixture.viscosities[1]);
  PhaseHost::Mixture constants{};
  constants.fluidity = (first + second) / 2;
  constants.fluidity_rise = (second - first) / 2;
  constants.magic = mixture.collision == Collision::bgk ? 0 : mixture.magic;
  constants.most_odd_lag = mixture.longest_odd_time - 0.5;
  const bool has_bulk_rate =
      mixture.collision == Collision::trt && mixture.forcing == PhaseForcing::guo &&
      Relaxation{std::ranges::min(mixture.viscosities)}.time() < mixture.least_bulk_time;
  constants.bulk_rate = has_bulk_rate ? 1 / mixture.least_bulk_time : 2;
  constants.square_factor = mixture.forcing == PhaseForcing::exact_difference ? 0.25 : 0;
  constants.is_shift = mixture.forcing == PhaseForcing::velocity_shift ? 1 : 0;
  constants.stiffness = flat.stiffness();
  constants.step_square = std::pow(std::tanh(flat.slope), 2);
  // Minus a sixth of the Laplacian of a tanh, plus 7/360 of its fourth derivative, as polynomials
  // in the tanh.
  const double second_order = flat.slope * flat.slope / 3, fourth_order = 7.0 / 45 * std::pow(flat.slope, 4);
  constants.linear = 1 + second_order + 2 * fourth_order;
  constants.cubic = -second_order - 5 * fourth_order;
  constants.quintic = 3 * fourth_order;
  constants.mobility = mixture.mobility;
  constants.interaction = mixture.interaction;
  constants.middle = flat.order_parameter_at(0);
  constants.scale = 1 / (flat.order_parameters[1] - constants.middle);
  constants.slope = flat.adhesion * flat.slope;
  std::ranges::copy(flat.densities, constants.densities);
  constants.pressure = flat.pressure;
  for (int axis = 0; axis < 3; ++axis) constants.contrast[axis] = mixture.contrast[axis];
  return constants;
}

}  // namespace

PhaseDynamics::PhaseDynamics(DeviceLattice& its_lattice, const Mixture& mixture)
    : lattice(its_lattice), kernels_(lattice.device, phase_cell_program(), lattice.specialization) {
  static_assert(static_cast<int>(PhaseModel::shan_chen) == SHAN_CHEN &&
                static_cast<int>(PhaseModel::liquid_vapour) == LIQUID_VAPOUR);
  phases.kind = static_cast<int>(mixture.model);
  phases.mixture = constants_of(mixture);
  if (phases.kind == LIQUID_VAPOUR)
    lattice.add_link_state("phases", phases.phi_lattice, PHASE_STATE_LINES, false);
  else
    lattice.add_distribution("phases", phases.phi_lattice, PHASE_STATE_LINES);
  phases.phis = lattice.add_field("phases.orders", STAGE_GATHER);
  phases.potentials = lattice.add_field("phases.potentials", stages_of(phases.kind) - 1);
  if (phases.kind == LIQUID_VAPOUR) phases.errors = lattice.add_field("phases.rounding");

  const Voxels& fluid = lattice.domain->fluid;
  const auto [width, height, depth] = fluid.grid.size;
  const Slab& slab = lattice.cells.slab;
  std::vector<int> listed;
  for (int cell = slab.own.first * width; lattice.cells.is_indirect() && cell < slab.own.end * width; ++cell)
    if (fluid.open[cell] != 0) listed.push_back(cell);
  grid_ = {width, height, depth, lattice.device.upload(listed), slab.window.first};
}

std::size_t PhaseDynamics::device_bytes() const {
  return grid_.indices.memory().bytes() + phases.wetting.memory().bytes() + records_.memory().bytes();
}

void PhaseDynamics::run_stage(const Queue& queue, const Pass& rows) {
  // The stages after the collision have fewer variants.
  const int pattern = rows.stage == STAGE_COLLIDE  ? rows.pattern
                      : rows.stage == STAGE_GATHER ? rows.pattern & LOADS_SHIFTED
                                                   : 0;
  lattice
      .bulk_kernels(phase_bulk_program, {{"PATTERN", pattern}, {"KIND", phases.kind}, {"STAGE", rows.stage}})
      .launch("run_stage", queue, lattice.grid_over_rows(rows.count), lattice.parameters, phases, rows);
}

void PhaseDynamics::cross_border(const Queue& queue, const Pass& rows, bool /*receives*/) {
  if (const Pass cells = lattice.border_cells_of(rows); cells.count > 0)
    kernels_.launch("cross_border", queue, Grid::covering(cells.count, border_group), lattice.parameters,
                    phases, cells);
}

void PhaseDynamics::merge_stages(const Grid& grid, const Pass& first, const Wavefront& plan, bool is_wedge) {
  launch("merge_stages", grid, first, plan, is_wedge);
}

void PhaseDynamics::view(const Pass& pass, const Host::CellSums& sums, int /*columns*/,
                         const Reals& found) const {
  launch("view_phases", Grid::covering(pass.count, 64), pass, sums, found);
}

std::vector<double> PhaseDynamics::find_totals(const Reals& earlier) {
  const bool is_gpu = lattice.device.info().is_gpu;
  const int cells = static_cast<int>(lattice.places()), group = is_gpu ? 64 : 1;
  // Few enough cells in a record that its sums keep their digits, and the same on any number of threads.
  const int run = std::clamp(cells >> 15, is_gpu ? 16 : 256, 2048),
            items = pieces(pieces(cells, run), group) * group;
  if (records_.size() == 0) records_ = lattice.zeros(std::size_t{PHASE_TOTAL_COLUMNS} * items);
  launch("find_phase_totals", Grid::covering(items, group), lattice.next_pass(0, cells), grid_, run,
         is_gpu ? items : 1, earlier, records_);
  return lattice.fold_records(records_, PHASE_TOTAL_COLUMNS, PEAK_SQUARE);
}

}  // namespace fieldline::lbm
