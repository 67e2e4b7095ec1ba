#include "fieldline/lbm/solver.hpp"

#include "fieldline/base/error.hpp"
#include "lbm/lattice/solver_parts.hpp"

namespace fieldline::lbm {
namespace {

void set_rates(Arrays& arrays, const Relaxation& relaxation) {
  const double time = relaxation.time();
  if (!(time > 0.5 && std::isfinite(time) && relaxation.magic > 0))
    throw InputError("the viscosity and the magic number must be finite and above zero");
  arrays.shear_rate = arrays.odd_rate = arrays.bulk_rate = 1 / time;
  arrays.smagorinsky = relaxation.smagorinsky;
  arrays.flags = (relaxation.smagorinsky > 0 ? HAS_EDDY_VISCOSITY : 0);
  switch (relaxation.collision) {
    case Collision::bgk:
      arrays.flags |= relaxation.smagorinsky > 0 ? HAS_ONE_RATE : 0;
      break;
    case Collision::trt:
      arrays.odd_rate = 1 / (0.5 + relaxation.magic / (time - 0.5));
      break;
    case Collision::mrt:
      arrays.flags |= HAS_STRESS_RATES;
      arrays.bulk_rate = 1.2;
      arrays.odd_rate = 1.2;
      arrays.ghost_rate = 1.4;
      break;
    case Collision::regularized:
      arrays.flags |= HAS_STRESS_RATES;
      arrays.odd_rate = arrays.ghost_rate = 1;
      break;
    case Collision::entropic:
      arrays.flags |= IS_ENTROPIC | HAS_ONE_RATE;
  }
}

Totals fold(const Communicator& ranks, const std::vector<double>& records) {
  const std::vector<double> sums = fold_records(ranks, records, TOTAL_COLUMNS, MOST_SQUARE);
  return {{sums[TOTAL_VELOCITY], sums[TOTAL_VELOCITY + 1], sums[TOTAL_VELOCITY + 2]},
          sums[TOTAL_SPEED],
          sums[TOTAL_SQUARE],
          sums[TOTAL_DENSITY],
          sums[TOTAL_CHANGE],
          std::sqrt(sums[MOST_SQUARE]),
          sums[MOST_DENSITY]};
}

}  // namespace

Footprint estimate_footprint(const DeviceInfo& device, const VelocitySet& velocities, const Index3& size,
                             double fluid_cells, double crossings, const Scheme& scheme, int other_numbers) {
  const double lattice = velocities.count() * bytes_of(scheme.storage),
               sources = (velocities.count() - 1.0) * sizeof(int);
  const auto number = static_cast<double>(size_of(precision_of(scheme.storage)));
  const double padded = 1.0 * dense_pitch(device, size[0], scheme.storage) * size[1] * size[2];
  // Scattered access makes an indirect cell cost about this many dense ones.
  const double indirect_cost = device.is_gpu ? 1.7 : 3;
  const Addressing addressing = scheme.addressing.value_or(
      indirect_cost * fluid_cells < padded ? Addressing::indirect : Addressing::dense);
  const bool is_dense = addressing == Addressing::dense;
  const double cells = is_dense ? padded : fluid_cells + double{INDIRECT_PITCH};
  // Only rows that meet an obstacle have masks of their own.
  const double addresses =
      is_dense ? std::min(cells, size[0] * (1.0 * size[0] * size[1] * size[2] - fluid_cells + crossings)) *
                     sizeof(int)
               : cells * sources;
  return {addressing,
          cells * (lattice * (scheme.streaming == Streaming::in_place ? 1 : 2) + other_numbers * number) +
              addresses +
              crossings * (sizeof(Link) + sizeof(BorderCell) / 2.0 + 2 * sizeof(int) +
                           (int{STATE_LINES} + int{VALUE_LINES} + 6) * number),
          std::max(cells * lattice, addresses)};
}

Solver::Solver(const Device& device, std::shared_ptr<const Domain> domain, const Scheme& scheme,
               const Relaxation& relaxation)
    : parts_(std::make_unique<Parts>(device, std::move(domain), scheme, relaxation.forcing)) {
  set_rates(parts_->arrays, relaxation);
}

Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

const Domain& Solver::domain() const { return *parts_->domain; }
Addressing Solver::addressing() const {
  return parts_->arrays.cells.is_indirect() ? Addressing::indirect : Addressing::dense;
}
std::int64_t Solver::fluid_cells() const { return parts_->arrays.cells.fluid_cells(); }
int Solver::steps() const { return parts_->steps; }
const Communicator& Solver::ranks() const { return parts_->ranks(); }
const std::vector<int>& Solver::row_cuts() const { return parts_->arrays.cells.slab.cuts; }
std::size_t Solver::halo_bytes() const { return parts_->halo.bytes(); }
int Solver::row_count() const { return parts_->arrays.cells.rows; }

std::size_t Solver::device_bytes() const {
  const Arrays& a = parts_->arrays;
  std::size_t bytes = 0;
  for (const Memory& memory :
       {a.next_populations, a.profile.memory(), a.cells.row_masks.memory(), a.cells.links.memory(),
        a.links.cells.memory(), a.links.links.memory(), a.links.row_borders.memory(),
        a.leaks.members.memory(), parts_->fields.memory()})
    bytes += memory.bytes();
  for (const auto& [name, memory] : state()) bytes += memory.bytes();
  return bytes;
}

void Solver::set_force(Vec3 force) {
  parts_->arrays.force = force;
  if (force != Vec3())
    parts_->arrays.flags |=
        IS_FORCED | (parts_->forcing == Forcing::exact_difference ? HAS_EXACT_DIFFERENCE : 0);
}

void Solver::set_force_profile(const OfCell<Vec3>& profile) {
  const std::size_t pitch = parts_->arrays.cells.pitch;
  std::vector<double> factors(3 * parts_->arrays.places());
  const RowRange& own = parts_->arrays.cells.slab.own;
  parts_->evaluate(profile, own.first, own.end, [&](Vec3 factor, int place) {
    for (int axis = 0; axis < 3; ++axis)
      factors[(place / pitch * 3 + axis) * pitch + place % pitch] = factor[axis];
  });
  parts_->arrays.profile = parts_->zeros(factors.size());
  parts_->arrays.profile.write(factors);
}

void Solver::set_cells(const OfCell<CellState>& state, bool keeps_stress) {
  Parts& p = *parts_;
  std::vector<double> fields;
  p.for_each_piece(p.arrays.cells.slab.own, [&](int first_row, int end_row, int first, int count) {
    fields.assign(std::size_t{FIELD_ALPHA} * count, 0);
    p.evaluate(state, first_row, end_row, [&](const CellState& cell, int place) {
      double* const out = &fields[FIELD_ALPHA * (place - first)];
      out[FIELD_DENSITY] = cell.density;
      for (int axis = 0; axis < 3; ++axis) out[FIELD_VELOCITY + axis] = cell.velocity[axis];
    });
    p.scratch().write(fields);
    p.engine->write_cells(first, count, p.is_shifted(), keeps_stress, p.scratch());
  });
  p.engine->receive_at_border(p.arrays.device.queue(), p.arrays.cells.own, -1, p.is_shifted());
  p.share_speeds();
}

void Solver::set_patch_shape(int patch, std::span<const double> shape) {
  const LinkTable& links = parts_->arrays.links;
  if (count_of(shape) != links.totals.at(patch))
    throw InputError("patch {} needs {} values", patch, links.totals[patch]);
  parts_->arrays.values.write(links.share_of(patch, shape),
                              std::size_t{VALUE_SHAPE} * links.records() + links.patch_starts[patch]);
}

void Solver::aim_patch(int patch, const Aim& aim) {
  parts_->engine->aim_links(patch, aim.scale, aim.per_speed, aim.offset);
}

void Solver::set_patch_values(int patch, std::span<const double> values) {
  set_patch_shape(patch, values);
  for (int end = 0; end < 2; ++end) aim_patch(patch, {});
}

void Solver::set_value_span(int steps) {
  parts_->arrays.knot = parts_->steps;
  parts_->arrays.slope = 1.0 / steps;
}

void Solver::advance(int steps) {
  Parts& p = *parts_;
  Arrays& a = p.arrays;
  Parts::Passes passes{{},
                       [&](int pass, RowRange rows, const Queue& queue) {
                         const int step = p.steps + pass, pattern = p.pattern_of(step);
                         if (pass > 0)
                           p.engine->receive_at_border(queue, rows, step - 1, (pattern & LOADS_SHIFTED) != 0);
                         p.engine->collide_and_stream(queue, pattern, rows);
                         p.engine->send_at_border(queue, rows, step, (pattern & STORES_SHIFTED) != 0);
                       },
                       [&](const Wavefront& plan) { p.engine->merge_steps(p.steps, plan); },
                       [&](int pass) {
                         std::vector<HaloExchange::Order> orders;
                         p.add_orders(orders, p.steps + pass, a.written(), a.link_state);
                         return orders;
                       }};
  const double rows_in_cache =
      second_cache_bytes / (1.0 * a.cells.pitch * a.directions * bytes_of(p.scheme.storage));
  for (const int end = p.steps + steps; p.steps < end;) {
    const int until = a.leaks.groups > 0 ? p.steps + WallLeaks::period - p.steps % WallLeaks::period : end;
    passes.plan = a.plan_merging(rows_in_cache, std::min(end, until) - p.steps);
    p.end_steps(p.run(passes));
  }
  if (steps > 0) p.share_speeds();
}

void Solver::Parts::end_steps(int count) {
  if (scheme.streaming == Streaming::two_lattices) std::swap(arrays.populations, arrays.next_populations);
  steps += count;
  engine->receive_at_border(arrays.device.queue(), arrays.cells.own, steps - 1, is_shifted());
  if (arrays.leaks.groups > 0 && steps % WallLeaks::period == 0) balance_leaks();
}

void Solver::Parts::balance_leaks() {
  engine->average_leaks(steps - 1);
  if (!ranks().is_alone()) {
    std::vector<double> means = arrays.leaks.group_means.download();
    ranks().sum(means);
    arrays.leaks.group_means.write(means);
  }
  engine->set_leak_sources();
}

void Solver::update_rows(int first, int count, const Queue& queue) {
  parts_->engine->collide_and_stream(queue, parts_->pattern(), parts_->checked_rows(first, count));
}

void Solver::finish_step() {
  Parts& p = *parts_;
  p.engine->send_at_border(p.arrays.device.queue(), p.arrays.cells.own, p.steps,
                           (p.pattern() & STORES_SHIFTED) != 0);
  p.end_steps(1);
}

Totals Solver::totals() const { return fold(ranks(), parts_->engine->find_totals(parts_->is_shifted(), {})); }

Totals Solver::compare() {
  Parts& p = *parts_;
  return fold(ranks(), p.engine->find_totals(p.is_shifted(), p.earlier_velocities()));
}

std::vector<double> Solver::read_rows(int first, int count, bool has_entropy) const {
  Parts& p = *parts_;
  const int columns = has_entropy ? FIELD_COLUMNS : FIELD_ALPHA;
  return p.read_rows(first, count, columns, [&](int first_place, int places, const Reals& piece) {
    p.engine->read_cells(first_place, places, p.is_shifted(), columns, piece);
  });
}

std::function<std::vector<CellState>()> Solver::sampler(const Stencils& stencils) const {
  const auto add = [&p = *parts_](const auto&... arrays) { p.engine->sum_cells(p.is_shifted(), arrays...); };
  return [read = parts_->sampler(stencils, FIELD_ALPHA, add)] {
    std::vector<CellState> states;
    const std::vector<double> found = read();
    for (std::size_t s = 0; s < found.size(); s += FIELD_ALPHA)
      states.push_back(
          {found[s + FIELD_DENSITY],
           {found[s + FIELD_VELOCITY], found[s + FIELD_VELOCITY + 1], found[s + FIELD_VELOCITY + 2]}});
    return states;
  };
}

std::function<std::vector<double>()> Solver::link_sampler(int patch, LinkQuantity quantity, int sums,
                                                          std::span<const double> weights) const {
  return parts_->link_sampler(patch, parts_->arrays.link_state,
                              quantity == LinkQuantity::exchange ? STATE_EXCHANGE : STATE_INFLOW, sums,
                              weights);
}

std::map<std::string, Memory> Solver::state() const {
  const Arrays& arrays = parts_->arrays;
  return {{"populations", arrays.populations},
          {"link_state", arrays.link_state.memory()},
          {"link_values", arrays.values.memory()},
          {"earlier_velocity", parts_->earlier.memory()}};
}

void Solver::restore(const std::map<std::string, Memory>& state, int steps) {
  if (state.at("earlier_velocity").bytes() > 0) (void)parts_->earlier_velocities();
  copy_state(state, this->state());
  parts_->steps = steps;
}

}  // namespace fieldline::lbm
