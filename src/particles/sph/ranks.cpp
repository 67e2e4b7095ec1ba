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

Packer::Arrays sorted_arrays(const ParticleSet& fluid, const Reals& motions) {
  return {fluid.arrays({fluid.sorted.places, motions, fluid.sorted.ids}), fluid.unsorted.places};
}

}  // namespace

bool Solver::State::is_needed_in(int zone, std::uint32_t key) const {
  return zone < zone_far || (zone == zone_far && walls.may_be_near(key));
}

bool Solver::State::is_needed_here(std::uint32_t key) const {
  return !context.is_split() || is_needed_in(context.slabs.zone_of(context.slabs.layer_of(key)), key);
}

std::vector<std::string> Solver::State::messages_for(std::span<const int> ranks,
                                                     const Message& message) const {
  std::vector<std::vector<int>> takers(context.slabs.layers), chosen(ranks.size());
  for (int layer = 0; layer < count_of(takers); ++layer)
    for (int k = 0; k < count_of(ranks); ++k)
      if (context.slabs.zone_of(ranks[k], layer) != zone_beyond) takers[layer].push_back(k);
  for (int n = 0, count = message.count(); n < count; ++n) {
    const std::uint32_t key = message.key(n);
    if (key >= static_cast<std::uint32_t>(context.grid.count())) continue;
    const int layer = context.slabs.layer_of(key);
    for (const int k : takers[layer])
      if (is_needed_in(context.slabs.zone_of(ranks[k], layer), key)) chosen[k].push_back(n);
  }
  std::vector<std::string> messages(ranks.size());
  std::ranges::transform(chosen, messages.begin(),
                         [&](const std::vector<int>& some) { return message.bytes_of(some); });
  return messages;
}

void Solver::State::reserve(int count) {
  if (count <= fluid.capacity()) return;
  fluid.grow(context, context.is_split() ? count + count / 4 : count);
  size_work_space();
}

void Solver::State::size_work_space() {
  cfl_speeds = context.device.allocate<float>(fluid.capacity());
  if (!context.is_split()) return;
  halo.zones = context.device.allocate<std::uint8_t>(fluid.capacity());
  halo.marks = context.device.zeros<int>(fluid.capacity() + 1);
  halo.listed = context.device.allocate<int>(std::size_t{2} * fluid.capacity());
}

void Solver::State::find_halo() {
  const Slabs& slabs = context.slabs;
  context.cells.layers.wetness.write(std::vector<int>(slabs.layers, layer_dry));
  const Host::ParticleArrays arrays = fluid.arrays(fluid.sorted);
  context.kernels.launch("mark_zones", Grid::covering(fluid.count, 256), context.cells, arrays, halo.zones,
                         halo.marks, cfl_speeds);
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

void Solver::State::overlap(const std::function<void(const Queue&, int zone)>& update,
                            const std::function<std::vector<std::string>()>& pack,
                            const std::function<void(std::vector<std::string>)>& unpack) {
  update(context.device.queue(), zone_boundary);
  halo.beside.wait_for(context.device.queue());
  // A GPU begins with the interior while the host packs.
  const bool is_early = context.device.info().is_gpu;
  if (is_early) update(halo.beside, zone_interior);
  std::vector<std::string> messages = pack();
  for (const std::string& bytes : messages) halo.sent_bytes += bytes.size();
  std::vector<std::string> arrived =
      context.device.ranks().trade(context.slabs.partners, std::move(messages), [&] {
        if (!is_early) update(halo.beside, zone_interior);
      });
  context.device.queue().wait_for(halo.beside);
  unpack(std::move(arrived));
}

void Solver::State::drift_and_migrate(double step) {
  halo.sent_bytes = 0;
  Message message(context.scheme.precision, record_acceleration);
  const auto arrays = [&] { return Packer::Arrays{fluid.arrays(fluid.unsorted), {}}; };
  overlap([&](const Queue& queue, int zone) { drift(queue, zone, step); },
          [&] {
            packer.pack(arrays(), halo.boundary, message);
            return messages_for(context.slabs.partners, message);
          },
          [&](const std::vector<std::string>& arrived) {
            context.kernels.launch("drop_particles", Grid::covering(fluid.count, 256),
                                   fluid.arrays(fluid.unsorted), halo.zones, context.grid.count());
            message.resize(0);
            for (const std::string& bytes : arrived) message.append(bytes);
            reserve(fluid.count + message.count());
            std::vector<int> places(message.count());
            std::iota(places.begin(), places.end(), fluid.count);
            packer.unpack(message, arrays(), places);
            fluid.count += message.count();
          });
}

/// A cell has as many ghosts as its owner has particles, so these take the owner's order.
void Solver::State::accelerate_and_exchange(double step) {
  Message message(context.scheme.precision, record_size);
  const Packer::Arrays arrays = sorted_arrays(fluid, fluid.unsorted.motions);
  overlap(
      [&](const Queue& queue, int zone) { accelerate(queue, zone, step); },
      [&] {
        std::vector<std::string> messages;
        for (const std::vector<int>& chosen : halo.sent) {
          packer.pack(arrays, chosen, message);
          messages.push_back(message.bytes());
        }
        return messages;
      },
      [&](const std::vector<std::string>& arrived) {
        for (std::size_t k = 0; k < arrived.size(); ++k) {
          message.resize(0);
          message.append(arrived[k]);
          if (message.count() != count_of(halo.received[k]))
            throw RunError(
                "the flow blew up at {:.4g} s, in step {}: a particle jumped between ranks. Shorten the step",
                time, steps);
          packer.unpack(message, arrays, halo.received[k]);
        }
      });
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
  packer.pack(sorted_arrays(fluid, fluid.sorted.motions), own_particles(), message);
  return message;
}

void Solver::State::redistribute(Message message, std::vector<int> cuts) {
  const Communicator& ranks = context.device.ranks();
  context.cut_at(std::move(cuts));
  walls.take_slab(context, time);
  if (context.is_split()) {
    std::vector<std::string> messages = messages_for(indices(ranks.size()), message);
    message.resize(0);
    for (const std::string& bytes : ranks.trade(std::move(messages))) message.append(bytes);
  }
  std::vector<int> order = indices(message.count()), places(order.size());
  if (const auto key = [&](int n) { return message.key(n); }; !std::ranges::is_sorted(order, {}, key))
    std::ranges::stable_sort(order, {}, key);
  for (int n = 0; n < count_of(order); ++n) places[order[n]] = n;
  reserve(message.count());
  fluid.count = message.count();
  packer.unpack(message, sorted_arrays(fluid, fluid.sorted.motions), places);
  fluid.find_starts(context);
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
  std::string flags = archive.is_reading ? "" : to_bytes(state.walls.flags.download());
  archive.members("particles")("time", state.time)("steps", state.steps)("cfl_speed", state.cfl_speed)(
      "cells", grid.cells)("edges", grid.edges)("axis", axis)("cuts", cuts)(
      "rebalancings", state.rebalancings)("flags", flags);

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
  if (has_same_cells)
    state.walls.flags.memory().write(0, std::as_bytes(std::span(flags)));
  else
    message.regrid(grid, context);
  if (!has_same_cells || axis != context.slabs.axis || cuts.size() != context.slabs.cuts.size()) {
    std::vector<std::uint32_t> keys(message.count());
    for (int n = 0; n < message.count(); ++n) keys[n] = message.key(n);
    cuts = even_cuts(state.count_before_layers(keys), archive.ranks.size());
  }
  state.redistribute(std::move(message), std::move(cuts));
  context.kernels.launch("extrapolate_to_walls", state.walls.particles.grid(), state.flow_at(state.time));
}

}  // namespace fieldline::sph
