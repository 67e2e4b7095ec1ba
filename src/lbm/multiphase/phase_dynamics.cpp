#include "lbm/multiphase/phase_dynamics.hpp"

namespace fieldline::lbm {
namespace {

PhaseHost::Mixture constants_of(const Mixture& mixture) {
  const Coexistence& flat = mixture.coexistence;
  const double first = 1 / (3 * mixture.viscosities[0] * mixture.densities[0]),
               second = 1 / (3 * mixture.viscosities[1] * mixture.densities[1]);
  PhaseHost::Mixture constants{};
  constants.fluidity = (first + second) / 2;
  constants.fluidity_rise = (second - first) / 2;
  constants.magic = mixture.collision == Collision::bgk ? 0 : mixture.magic;
  constants.most_odd_lag = mixture.longest_odd_time - 0.5;
  const bool has_bulk_rate =
      mixture.collision == Collision::trt && mixture.forcing == PhaseForcing::guo &&
      Relaxation{std::ranges::min(mixture.viscosities)}.time() < mixture.least_bulk_time;
  constants.bulk_rate =
      has_bulk_rate || mixture.model == PhaseModel::phase_field ? 1 / mixture.least_bulk_time : 2;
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
  constants.density = (mixture.densities[0] + mixture.densities[1]) / 2;
  constants.density_rise = (mixture.densities[1] - mixture.densities[0]) / 2;
  constants.tension = flat.surface_tension;
  constants.sharpness = flat.slope;
  // A viscosity of this is an Ohnesorge number of 1 at the size of a cell.
  const double capillary_viscosity = std::sqrt(flat.surface_tension);
  constants.least_lag = 3 * std::min(std::ranges::min(mixture.viscosities), 0.015 * capillary_viscosity);
  constants.line_lag = 3 * 0.3 * capillary_viscosity;
  constants.grip = 2 / flat.slope;  // as if the level were held half a cell away
  for (int axis = 0; axis < 3; ++axis) {
    constants.contrast[axis] = mixture.contrast[axis];
    constants.first_force[axis] = mixture.first_force[axis];
  }
  return constants;
}

}  // namespace

PhaseDynamics::PhaseDynamics(DeviceLattice& its_lattice, const Mixture& mixture)
    : lattice(its_lattice),
      kernels_(lattice.device,
               mixture.model == PhaseModel::phase_field ? interface_cell_program() : phase_cell_program(),
               lattice.specialization) {
  static_assert(static_cast<int>(PhaseModel::shan_chen) == SHAN_CHEN &&
                static_cast<int>(PhaseModel::liquid_vapour) == LIQUID_VAPOUR &&
                static_cast<int>(PhaseModel::phase_field) == PHASE_FIELD);
  phases.kind = static_cast<int>(mixture.model);
  phases.mixture = constants_of(mixture);
  if (phases.kind == LIQUID_VAPOUR || has_band())
    lattice.add_link_state("phases", phases.phi_lattice, PHASE_STATE_LINES, false);
  else
    lattice.add_distribution("phases", phases.phi_lattice, PHASE_STATE_LINES);
  phases.phis = lattice.add_field("phases.orders", has_band() ? STAGE_GEOMETRY : STAGE_GATHER);
  phases.potentials =
      lattice.add_field("phases.potentials", has_band() ? STAGE_SCATTER : stages_of(phases.kind) - 1);
  if (has_band()) add_band();
  if (phases.kind == LIQUID_VAPOUR) phases.errors = lattice.add_field("phases.rounding");

  const Voxels& fluid = lattice.domain->fluid;
  const auto [width, height, depth] = fluid.grid.size;
  const Slab& slab = lattice.cells.slab;
  std::vector<int> listed;
  for (int cell = slab.own.first * width; lattice.cells.is_indirect() && cell < slab.own.end * width; ++cell)
    if (fluid.open[cell] != 0) listed.push_back(cell);
  grid_ = {width, height, depth, lattice.device.upload(listed), slab.window.first, {}, {}, {}};
  for (int axis = 0; axis < 3; ++axis)
    grid_.periods[axis] = fluid.grid.is_periodic[axis] ? fluid.grid.size[axis] : 0;
}

void PhaseDynamics::add_band() {
  Reals* const band = phases.band;
  band[BAND_PHI] = phases.phis;
  band[BAND_LEVEL] = phases.potentials;
  band[BAND_CURVATURE] = lattice.add_field("phases.curvatures", STAGE_GEOMETRY);
  for (int axis = 0; axis < lattice.domain->velocities.dimensions(); ++axis) {
    band[BAND_NORMAL + axis] = lattice.add_field(fmt::format("phases.normals.{}", axis), STAGE_GEOMETRY);
    band[BAND_VELOCITY + axis] = lattice.add_field(fmt::format("phases.velocities.{}", axis), STAGE_COLLIDE);
  }
  band[BAND_MEMBER] = lattice.add_field("phases.band");
  band[BAND_CHANGE] = lattice.add_field("phases.changes");
  band[BAND_LEAST_LAG] = lattice.add_field("phases.least_lags");
  band[BAND_INNER_CURVATURE] = lattice.add_field("phases.inner_curvatures");
  band[BAND_PENDING] = lattice.add_field("phases.rounding");
  band[BAND_COSINE] = lattice.add_field("phases.cosines");
  phases.arrivals = lattice.zeros(lattice.places() * lattice.domain->velocities.count());
  phases.wetting = lattice.zeros(lattice.places() * WETTING_LINES);
}

std::size_t PhaseDynamics::device_bytes() const {
  return grid_.indices.memory().bytes() + phases.wetting.memory().bytes() + phases.arrivals.memory().bytes() +
         records_.memory().bytes();
}

void PhaseDynamics::run_stage(const Queue& queue, const Pass& rows) {
  // The stages after the collision have fewer variants.
  const int pattern = rows.stage == STAGE_COLLIDE                ? rows.pattern
                      : rows.stage == STAGE_GATHER || has_band() ? rows.pattern & LOADS_SHIFTED
                                                                 : 0;
  lattice
      .bulk_kernels(has_band() ? interface_bulk_program : phase_bulk_program,
                    {{"PATTERN", pattern}, {"KIND", phases.kind}, {"STAGE", rows.stage}})
      .launch("run_stage", queue, lattice.grid_over_rows(rows.count), lattice.parameters, phases, rows);
  if (has_band() && rows.stage == STAGE_GEOMETRY && lattice.links.has_cell_work)
    cross_border(queue, rows, false);
}

void PhaseDynamics::cross_border(const Queue& queue, const Pass& rows, bool /*receives*/) {
  if (const Pass cells = lattice.border_cells_of(rows); cells.count > 0)
    kernels_.launch(has_band() ? "cross_interface_border" : "cross_border", queue,
                    Grid::covering(cells.count, border_group), lattice.parameters, phases, cells);
}

void PhaseDynamics::merge_stages(const Grid& grid, const Pass& first, const Wavefront& plan, bool is_wedge) {
  launch("merge_stages", grid, first, plan, is_wedge);
}

void PhaseDynamics::view(const Pass& pass, const Host::CellSums& sums, int /*columns*/,
                         const Reals& found) const {
  launch("view_phases", Grid::covering(pass.count, 64), pass, sums, found);
}

std::vector<double> PhaseDynamics::find_totals(const Reals& earlier, const std::array<Vec3, 2>& centers,
                                               Vec3 tilt) {
  for (int axis = 0; axis < 3; ++axis) {
    for (const int phase : {0, 1}) grid_.centers[2 * axis + phase] = centers[phase][axis];
    grid_.tilt[axis] = tilt[axis];
  }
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
