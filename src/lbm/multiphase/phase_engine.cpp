#include "lbm/multiphase/phase_engine.hpp"

#include <bit>

#include "fieldline/base/host.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::lbm {
namespace {

using Constants = MixtureOf<double>::Mixture;

Constants constants_of(const Mixture& mixture) {
  const Coexistence& flat = mixture.coexistence;
  const double first = 1 / (3 * mixture.viscosities[0]), second = 1 / (3 * mixture.viscosities[1]);
  Constants constants{};
  constants.fluidity = (first + second) / 2;
  constants.fluidity_rise = (second - first) / 2;
  constants.magic = mixture.collision == Collision::bgk ? 0 : mixture.magic;
  constants.most_odd_time = mixture.longest_odd_time - 0.5;
  const bool has_bulk_rate =
      mixture.collision == Collision::trt && mixture.forcing == PhaseForcing::guo &&
      Relaxation{std::ranges::min(mixture.viscosities)}.time() < mixture.least_bulk_time;
  constants.bulk_rate = has_bulk_rate ? 1 / mixture.least_bulk_time : 2;
  constants.square_share = mixture.forcing == PhaseForcing::exact_difference ? 0.25 : 0;
  constants.is_shift = mixture.forcing == PhaseForcing::velocity_shift ? 1 : 0;
  constants.stiffness = flat.stiffness();
  constants.step_square = std::pow(std::tanh(flat.slope), 2);
  // Minus a sixth of the Laplacian of a tanh, plus 7/360 of its fourth derivative, as polynomials
  // in the tanh.
  const double second_order = flat.slope * flat.slope / 3, fourth_order = 7.0 / 45 * std::pow(flat.slope, 4);
  std::ranges::copy(
      std::array{1 + second_order + 2 * fourth_order, -second_order - 5 * fourth_order, 3 * fourth_order},
      constants.steepening);
  constants.mobility = mixture.mobility;
  constants.interaction = mixture.interaction;
  constants.middle = flat.order_at(0);
  constants.scale = 1 / (flat.orders[1] - constants.middle);
  constants.slope = flat.adhesion * flat.slope;
  std::ranges::copy(flat.densities, constants.densities);
  constants.pressure = flat.pressure;
  for (int axis = 0; axis < 3; ++axis) constants.contrast[axis] = mixture.contrast[axis];
  return constants;
}

}  // namespace

PhaseEngine::PhaseEngine(const Arrays& arrays, const Voxels& fluid, const Mixture& mixture)
    : kind(static_cast<int>(mixture.model)), arrays_(arrays), grid_size_(fluid.grid.size) {
  static_assert(static_cast<int>(PhaseModel::shan_chen) == SHAN_CHEN &&
                static_cast<int>(PhaseModel::liquid_vapour) == LIQUID_VAPOUR);
  const Precision precision = arrays.specialization.precision;
  const auto zeros = [&](std::size_t count) { return Reals(arrays.device, precision, count); };
  mixture_ = {arrays.device, precision,
              std::bit_cast<std::array<double, sizeof(Constants) / sizeof(double)>>(constants_of(mixture))};
  orders = zeros(arrays.places());
  potentials = zeros(arrays.places());
  link_state = zeros(std::size_t{PHASE_STATE_LINES} * arrays.links.records());
  populations = zeros(kind == LIQUID_VAPOUR ? arrays.places() : arrays.slots());
  if (kind != LIQUID_VAPOUR && arrays.next_populations.bytes() > 0) next_populations = zeros(arrays.slots());
  if (!arrays.cells.is_indirect()) return;
  std::vector<int> grid_cells;
  const RowRange& own = arrays.cells.slab.own;
  for (int cell = own.first * grid_size_[0]; cell < own.end * grid_size_[0]; ++cell)
    if (fluid.open[cell] != 0) grid_cells.push_back(cell);
  grid_cells_ = arrays.device.upload(grid_cells);
}

std::size_t PhaseEngine::device_bytes() const {
  std::size_t bytes = grid_cells_.memory().bytes();
  for (const Reals& numbers :
       {populations, next_populations, link_state, wetting, orders, potentials, records_})
    bytes += numbers.memory().bytes();
  return bytes;
}

Reals PhaseEngine::fluid_populations(bool is_next) const {
  return {arrays_.specialization.precision, is_next ? arrays_.written() : arrays_.populations};
}

template <class AnyKernel>
const AnyKernel& PhaseEngine::built(std::optional<AnyKernel>& kernel, const char* name,
                                    Program (*program)()) const {
  return kernel ? *kernel : kernel.emplace(arrays_.device, program(), name, arrays_.specialization);
}

template <class AnyKernel, class... Rest>
void PhaseEngine::launch(const AnyKernel& kernel, const Queue& queue, const Grid& grid,
                         const Rest&... rest) const {
  arrays_.launch(kernel, queue, grid, arrays_.profile, kind, mixture_, wetting, orders, potentials, rest...);
}

template <class AnyKernel, class... Rest>
void PhaseEngine::launch_at_border(const AnyKernel& kernel, const Queue& queue, const Grid& grid,
                                   const Rest&... rest) const {
  const Arrays& a = arrays_;
  launch(kernel, queue, grid, a.links.cells, a.links.links, a.links.records(), a.knot, a.slope, a.values,
         a.link_state, link_state, rest...);
}

void PhaseEngine::run_stage(const Queue& queue, int stage, int pattern, RowRange rows) {
  // The stages after the collision have fewer variants.
  const int variant = stage == STAGE_COLLIDE ? pattern : stage == STAGE_GATHER ? pattern & LOADS_SHIFTED : 0;
  auto& kernel = stages_[{stage, variant}];
  if (!kernel)
    kernel.emplace(arrays_.device, phase_bulk_program(), "run_stage",
                   arrays_.bulk_specialization(variant).define("KIND", kind).define("STAGE", stage));
  launch(*kernel, queue, arrays_.grid_over(rows.count()), stage, variant, rows.first, rows.count(),
         fluid_populations(), fluid_populations(true), populations, written());
}

void PhaseEngine::merge_stages(int first_step, int first_stage, const Wavefront& plan) {
  for (const int is_wedge : {0, 1})
    launch_at_border(built(merge_, "merge_stages", phase_bulk_program), arrays_.device.queue(),
                     Grid::covering(plan.slabs, 1), arrays_.links.row_borders, first_step, first_stage,
                     plan.steps, plan.outer_is_y ? 1 : 0, plan.strip, plan.first, plan.end, is_wedge,
                     fluid_populations(), populations);
}

void PhaseEngine::cross_border(const Queue& queue, RowRange rows, bool receives, int done, bool is_shifted) {
  const LinkTable& links = arrays_.links;
  const int first = links.row_starts[rows.first], count = links.row_starts[rows.end] - first;
  if (count == 0 || !(receives || links.has_senders || links.has_pressures)) return;
  launch_at_border(built(border_, "cross_border", phase_cell_program), queue, Grid::covering(count, 64),
                   first, count, receives, done, is_shifted, fluid_populations(!receives),
                   receives ? populations : written());
}

void PhaseEngine::view_cells(int first, int count, bool is_shifted, const Buffer<int>& starts,
                             const Buffer<int>& cells, const Reals& weights, const Reals& sums) {
  launch(built(view_, "view_cells", phase_cell_program), arrays_.device.queue(), Grid::covering(count, 64),
         first, count, is_shifted, fluid_populations(), starts, cells, weights, sums);
}

void PhaseEngine::offset_momentum(bool is_shifted) {
  launch(built(offset_, "offset_momentum", phase_cell_program), arrays_.device.queue(),
         Grid::covering(arrays_.places(), 64), static_cast<int>(arrays_.places()), is_shifted,
         fluid_populations());
}

std::vector<double> PhaseEngine::find_totals(bool is_shifted, const Reals& earlier) {
  const bool is_gpu = arrays_.device.info().is_gpu;
  const int cells = static_cast<int>(arrays_.places()), group = is_gpu ? 64 : 1;
  // Few enough cells in a record that its sums keep their digits, and the same on any number of threads.
  const int run = std::clamp(cells >> 15, is_gpu ? 16 : 256, 2048),
            items = pieces(pieces(cells, run), group) * group;
  if (records_.size() == 0)
    records_ = {arrays_.device, arrays_.specialization.precision, std::size_t{PHASE_TOTAL_COLUMNS} * items};
  launch(built(totals_, "find_phase_totals", phase_cell_program), arrays_.device.queue(),
         Grid::covering(items, group), grid_size_[0], grid_size_[1], grid_size_[2],
         arrays_.cells.slab.window.first, grid_cells_, cells, run, is_gpu ? items : 1, is_shifted,
         fluid_populations(), earlier, records_);
  return records_.download();
}

}  // namespace fieldline::lbm
