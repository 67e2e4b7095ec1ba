// The fluid among ranks: migration, ghosts and rebalancing; and in checkpoints, which redistribute it
// likewise.

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "particles/sph/solver_state.hpp"
#include "ranks/archive.hpp"

namespace fieldline::sph {
namespace {

/// New cuts must take this fraction off the largest slab.
constexpr double least_gain = 0.02;

/// A checkpoint of format 1 has no volumes, but in their place a mark on particles that are pressed into a
/// wall.
void give_volumes(Message& message) {
  message.change_each([](int, std::span<double, record_size> record) {
    if (std::exchange(record[record_acceleration + 3], 1) != 0)
      record[record_acceleration] = Host::buried_mark();
  });
}

}  // namespace

bool Solver::State::is_needed_here(std::uint32_t key) const {
  return !context.is_split() || context.slabs.zone_of(context.slabs.layer_of(key)) <= zone_near;
}

std::vector<std::string> Solver::State::messages_for(std::span<const int> ranks, const Message& message,
                                                     int last_zone) const {
  std::vector<std::vector<int>> takers(context.slabs.layers), chosen(ranks.size());
  for (int layer = 0; layer < count_of(takers); ++layer)
    for (int k = 0; k < count_of(ranks); ++k)
      if (context.slabs.zone_of(ranks[k], layer) <= last_zone) takers[layer].push_back(k);
  for (int n = 0, count = message.count(); n < count; ++n) {
    const std::uint32_t key = message.key(n);
    if (key >= static_cast<std::uint32_t>(context.grid.count())) continue;
    for (const int k : takers[context.slabs.layer_of(key)]) chosen[k].push_back(n);
  }
  std::vector<std::string> messages(ranks.size());
  std::ranges::transform(chosen, messages.begin(),
                         [&](const std::vector<int>& some) { return message.bytes_of(some); });
  return messages;
}

void Solver::State::reserve(int count) {
  if (count <= fluid.capacity()) return;
  fluid.grow(context, context.is_split() || !context.model.openings.empty() ? count + count / 4 : count);
  size_work_space();
}

void Solver::State::size_work_space() {
  for (Reals* array : {&shifted, &in_wall}) *array = context.zeros(std::size_t{4} * fluid.stride);
  pressures = context.zeros(fluid.stride);
  cfl_speeds = context.device.allocate<float>(fluid.capacity());
  if (!context.is_split()) return;
  halo.zones = context.device.allocate<std::uint8_t>(fluid.capacity());
  halo.marks = context.device.zeros<int>(fluid.capacity() + 1);
  halo.listed = context.device.allocate<int>(std::size_t{2} * fluid.capacity());
}

void Solver::State::find_halo() {
  const Slabs& slabs = context.slabs;
  const Host::ParticleArrays arrays = fluid.arrays(fluid.sorted);
  context.kernels.launch("mark_zones", Grid::covering(fluid.count, 256), context.cells, arrays, halo.zones,
                         halo.marks);
  halo.counter.scan(halo.marks, fluid.count + 1, halo.marks);
  context.kernels.launch("list_marked", Grid::covering(fluid.count, 256), context.cells, arrays, halo.zones,
                         halo.marks, halo.listed);
  int count = 0;
  halo.marks.read({&count, 1}, fluid.count);
  std::vector<int> listed(std::size_t{2} * count);
  halo.listed.read(listed);

  halo.boundary.clear();
  halo.sent.assign(slabs.partners.size(), {});
  halo.received.assign(slabs.partners.size(), {});
  std::vector<std::vector<std::vector<int>*>> lists(slabs.layers);  // that each layer's particles join
  for (int layer = 0; layer < count_of(lists); ++layer) {
    const int zone = slabs.zone_of(layer);
    if (zone == zone_boundary) lists[layer].push_back(&halo.boundary);
    for (int k = 0; k < count_of(slabs.partners); ++k) {
      const int theirs = slabs.zone_of(slabs.partners[k], layer);
      if (zone == zone_boundary && theirs == zone_near) lists[layer].push_back(&halo.sent[k]);
      if (zone == zone_near && theirs <= zone_boundary) lists[layer].push_back(&halo.received[k]);
    }
  }
  for (std::size_t n = 0; n < listed.size(); n += 2)
    for (std::vector<int>* const list : lists[listed[n + 1]]) list->push_back(listed[n]);
  halo.ghosts = count - count_of(halo.boundary);
}

Message Solver::State::migrate() {
  Message message(context.scheme.precision, record_size);
  if (!context.is_split()) return message;
  packer.pack({fluid.arrays(fluid.unsorted), stresses()}, halo.boundary, message);
  std::vector<std::string> messages = messages_for(context.slabs.partners, message, zone_near);
  halo.sent_bytes = 0;
  for (const std::string& bytes : messages) halo.sent_bytes += bytes.size();
  message.resize(0);
  for (const std::string& bytes :
       context.device.ranks().trade(context.slabs.partners, std::move(messages), [] {}))
    message.append(bytes);
  return message;
}

/// A cell has as many ghosts as its owner has particles, so these take the owner's order.
void Solver::State::find_and_exchange_stresses(double step) {
  const auto update = [&](const Queue& queue, int zone) {
    context.kernels.launch("find_stresses", queue, fluid.grid(), flow(), step_of(step, zone, zone),
                           stresses());
  };
  update(context.device.queue(), zone_boundary);
  halo.beside.wait_for(context.device.queue());
  // A GPU begins with the interior while the host packs.
  const bool is_early = context.device.info().is_gpu;
  if (is_early) update(halo.beside, zone_interior);
  Message message(context.scheme.precision, stress_record_size);
  const RecordMover::Arrays arrays{fluid.arrays(fluid.sorted), stresses()};
  std::vector<std::string> messages;
  for (const std::vector<int>& chosen : halo.sent) {
    packer.pack(arrays, chosen, message);
    halo.sent_bytes += messages.emplace_back(message.bytes()).size();
  }
  const std::vector<std::string> arrived =
      context.device.ranks().trade(context.slabs.partners, std::move(messages), [&] {
        if (!is_early) update(halo.beside, zone_interior);
      });
  context.device.queue().wait_for(halo.beside);
  for (std::size_t k = 0; k < arrived.size(); ++k) {
    message.resize(0);
    message.append(arrived[k]);
    if (message.count() != count_of(halo.received[k]))
      throw RunError(
          "the flow blew up at {:.4g} s, in step {}: a particle jumped between ranks. Shorten the step", time,
          steps);
    packer.unpack(message, arrays, halo.received[k]);
  }
}

std::vector<int> Solver::State::own_particles() const {
  std::vector<int> own = indices(fluid.count);
  if (!context.is_split()) return own;
  const std::vector<std::uint8_t> zones = halo.zones.download();
  std::erase_if(own, [&](int n) { return zones[n] > zone_boundary; });
  return own;
}

Message Solver::State::pack_own() {
  Message message(context.scheme.precision, record_size);
  packer.pack({shifted_fluid(), stresses()}, own_particles(), message);
  return message;
}

void Solver::State::redistribute(Message message, std::vector<int> cuts) {
  const Communicator& ranks = context.device.ranks();
  context.cut_at(std::move(cuts));
  walls.take_slab();
  if (context.is_split()) {
    std::vector<std::string> messages = messages_for(indices(ranks.size()), message, zone_boundary);
    message.resize(0);
    for (const std::string& bytes : ranks.trade(std::move(messages))) message.append(bytes);
  }
  std::vector<int> order = indices(message.count()), places(order.size());
  if (const auto key = [&](int n) { return message.key(n); }; !std::ranges::is_sorted(order, {}, key))
    std::ranges::stable_sort(order, {}, key);
  for (int n = 0; n < count_of(order); ++n) places[order[n]] = n;
  reserve(message.count());
  fluid.count = message.count();
  packer.unpack(message, {shifted_fluid(), stresses()}, places);
  fluid.find_starts(context);
  walls.move(flow());
  if (context.is_split()) find_halo();
  reduce_over_ranks(cfl_speed);
}

std::vector<int> Solver::State::count_before_layers(std::span<const std::uint32_t> own_keys) const {
  std::vector<double> counts(context.slabs.layers);
  for (const std::uint32_t key : own_keys) ++counts[context.slabs.layer_of(key)];
  context.device.ranks().sum(counts);
  std::vector<int> before{0};
  for (const double count : counts) before.push_back(before.back() + static_cast<int>(count));
  return before;
}

void Solver::State::rebalance() {
  const int ranks = context.device.ranks().size();
  // It costs about as much as a few steps on a CPU, and hundreds on a GPU.
  if (steps % (context.device.info().is_gpu ? 500 : 50) != 0 ||
      (1 - least_gain) * largest_share * ranks <= total)
    return;
  std::vector<std::uint32_t> keys(fluid.count);
  fluid.keys.read(keys);
  std::erase_if(keys, [&](std::uint32_t key) { return !context.slabs.owns(context.slabs.layer_of(key)); });
  const std::vector<int> before = count_before_layers(keys), cuts = even_cuts(before, ranks);
  for (int rank = 0; rank < ranks; ++rank)
    if (before[cuts[rank + 1]] - before[cuts[rank]] > (1 - least_gain) * largest_share) return;
  redistribute(pack_own(), cuts);
  ++rebalancings;
}

void Solver::serialize(Archive& archive) {
  State& state = *state_;
  const Context& context = state.context;
  CellGrid grid = context.grid;
  std::vector<int> cuts = context.slabs.cuts;
  int axis = context.slabs.axis;
  std::optional<int> lost = archive.is_reading ? std::nullopt : std::optional(state.lost);
  archive.members("particles")("time", state.time)("steps", state.steps)("cfl_speed", state.cfl_speed)(
      "cells", grid.cells)("edges", grid.edges)("axis", axis)("cuts", cuts)(
      "rebalancings", state.rebalancings)("lost", lost)("next_id", state.next_id);
  state.movers.time = state.time;
  state.movers.serialize(archive);
  state.sides.serialize(archive);

  Message message(context.scheme.precision, record_size);
  const std::int64_t saved = archive.is_reading ? archive.record_count("particles.tags") : 0;
  const auto first_of = [&](int rank) { return saved * rank / archive.ranks.size(); };
  if (archive.is_reading)
    message.resize(static_cast<int>(first_of(archive.ranks.rank() + 1) - first_of(archive.ranks.rank())));
  else
    message = state.pack_own();
  const std::int64_t first = archive.ranks.count_before(message.count());
  archive.move("particles.numbers", first, message.record_bytes(), message.numbers);
  archive.move("particles.tags", first, 2 * sizeof(int), std::as_writable_bytes(std::span(message.tags)));
  if (!archive.is_reading) return;

  const bool has_same_cells = grid.cells == context.grid.cells && grid.edges == context.grid.edges;
  if (!has_same_cells) message.regrid(grid, context);
  if (!lost) give_volumes(message);
  state.lost = lost.value_or(std::max(0, context.fluid_count - static_cast<int>(saved)));
  if (!has_same_cells || axis != context.slabs.axis || cuts.size() != context.slabs.cuts.size()) {
    std::vector<std::uint32_t> keys(message.count());
    for (int n = 0; n < message.count(); ++n) keys[n] = message.key(n);
    cuts = even_cuts(state.count_before_layers(keys), archive.ranks.size());
  }
  state.redistribute(std::move(message), std::move(cuts));
}

}  // namespace fieldline::sph
