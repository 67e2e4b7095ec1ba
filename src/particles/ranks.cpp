// The fluid among ranks: migration, ghosts and rebalancing; and in checkpoints, which deal it out likewise.

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "particles/solver_state.hpp"
#include "ranks/archive.hpp"

namespace fieldline::sph {
namespace {

/// New cuts must take this share off the largest slab.
constexpr double least_gain = 0.02;

Porter::Arrays sorted_arrays(const Swarm& fluid, const Reals& motions) {
  return {fluid.sorted.places, motions, fluid.loose.places, fluid.keys, fluid.sorted.ids, fluid.stride};
}

}  // namespace

bool Solver::State::is_needed_in(int zone, std::uint32_t key) const {
  return zone < zone_far || (zone == zone_far && walls.may_be_near(key));
}

std::vector<std::string> Solver::State::parcels_for(std::span<const int> ranks, const Parcel& parcel) const {
  std::vector<std::vector<int>> takers(frame.slabs.layers), chosen(ranks.size());
  for (int layer = 0; layer < count_of(takers); ++layer)
    for (int k = 0; k < count_of(ranks); ++k)
      if (frame.slabs.zone_of(ranks[k], layer) != zone_beyond) takers[layer].push_back(k);
  for (int n = 0, count = parcel.count(); n < count; ++n) {
    const std::uint32_t key = parcel.key(n);
    if (key >= static_cast<std::uint32_t>(frame.grid.count())) continue;
    const int layer = frame.slabs.layer_of(key);
    for (const int k : takers[layer])
      if (is_needed_in(frame.slabs.zone_of(ranks[k], layer), key)) chosen[k].push_back(n);
  }
  std::vector<std::string> parcels(ranks.size());
  std::ranges::transform(chosen, parcels.begin(),
                         [&](const std::vector<int>& some) { return parcel.bytes_of(some); });
  return parcels;
}

void Solver::State::reserve(int count) {
  if (count <= fluid.capacity()) return;
  fluid.grow(frame, frame.is_split() ? count + count / 4 : count);
  frame.set_layout(layout_fluid_stride, fluid.stride);
  size_work_space();
}

void Solver::State::size_work_space() {
  paces = frame.device.allocate<float>(fluid.capacity());
  if (!frame.is_split()) return;
  border.zones = frame.device.allocate<std::uint8_t>(fluid.capacity());
  border.marks = frame.device.zeros<int>(fluid.capacity() + 1);
  border.listed = frame.device.allocate<int>(std::size_t{2} * fluid.capacity());
}

void Solver::State::find_border() {
  const Slabs& slabs = frame.slabs;
  frame.layout.write(std::vector<int>(slabs.layers), layout_zones + slabs.layers);
  frame.launch("mark_zones", Grid::covering(fluid.count, 256), fluid.count, frame.layout, fluid.keys,
               border.zones, border.marks, paces);
  border.counter.scan(border.marks, fluid.count + 1, border.marks);
  frame.launch("list_marked", Grid::covering(fluid.count, 256), fluid.count, frame.layout, border.zones,
               border.marks, fluid.keys, border.listed);
  int count = 0;
  border.marks.read({&count, 1}, fluid.count);
  std::vector<int> listed(std::size_t{2} * count);
  border.listed.read(listed);

  border.rim.clear();
  border.sent.resize(slabs.partners.size()), border.received.resize(slabs.partners.size());
  std::vector<std::vector<std::vector<int>*>> lists(slabs.layers);  // that each layer's particles join
  for (std::size_t k = 0; k < slabs.partners.size(); ++k) border.sent[k].clear(), border.received[k].clear();
  for (int layer = 0; layer < count_of(lists); ++layer) {
    const int zone = slabs.zone_of(layer);
    if (zone == zone_rim) lists[layer].push_back(&border.rim);
    for (int k = 0; k < count_of(slabs.partners); ++k) {
      const int theirs = slabs.zone_of(slabs.partners[k], layer);
      if (zone == zone_rim && theirs == zone_near) lists[layer].push_back(&border.sent[k]);
      if (zone == zone_near && theirs <= zone_rim) lists[layer].push_back(&border.received[k]);
    }
  }
  for (std::size_t n = 0; n < listed.size(); n += 2)
    for (std::vector<int>* const list : lists[listed[n + 1]]) list->push_back(listed[n]);
  border.ghosts = count - count_of(border.rim);
}

void Solver::State::overlap(const std::function<void(const Queue&, int zone)>& update,
                            const std::function<std::vector<std::string>()>& pack,
                            const std::function<void(std::vector<std::string>)>& unpack) {
  update(frame.device.queue(), zone_rim);
  border.beside.wait_for(frame.device.queue());
  // A GPU begins with the core while the host packs.
  const bool is_early = frame.device.info().is_gpu;
  if (is_early) update(border.beside, zone_core);
  std::vector<std::string> parcels = pack();
  for (const std::string& bytes : parcels) border.sent_bytes += bytes.size();
  std::vector<std::string> arrived =
      frame.device.ranks().trade(frame.slabs.partners, std::move(parcels), [&] {
        if (!is_early) update(border.beside, zone_core);
      });
  frame.device.queue().wait_for(border.beside);
  unpack(std::move(arrived));
}

void Solver::State::drift_and_migrate(double step) {
  border.sent_bytes = 0;
  Parcel parcel(frame.scheme.precision, parcel_acceleration);
  const auto arrays = [&] {
    return Porter::Arrays{fluid.loose.places, fluid.loose.motions, {},
                          fluid.keys,         fluid.loose.ids,     fluid.stride};
  };
  overlap([&](const Queue& queue, int zone) { drift(queue, zone, step); },
          [&] {
            porter.fetch(frame, arrays(), border.rim, parcel);
            return parcels_for(frame.slabs.partners, parcel);
          },
          [&](const std::vector<std::string>& arrived) {
            frame.launch("drop_particles", Grid::covering(fluid.count, 256), fluid.count, frame.layout,
                         border.zones, fluid.loose.motions, fluid.keys);
            parcel.resize(0);
            for (const std::string& bytes : arrived) parcel.append(bytes);
            reserve(fluid.count + parcel.count());
            std::vector<int> places(parcel.count());
            std::iota(places.begin(), places.end(), fluid.count);
            porter.deliver(frame, parcel, arrays(), places);
            fluid.count += parcel.count();
          });
}

/// A cell has as many ghosts as its owner has particles, so these take the owner's order.
void Solver::State::accelerate_and_share(double step) {
  Parcel parcel(frame.scheme.precision, parcel_size);
  const Porter::Arrays arrays = sorted_arrays(fluid, fluid.loose.motions);
  overlap(
      [&](const Queue& queue, int zone) { accelerate(queue, zone, step); },
      [&] {
        std::vector<std::string> parcels;
        for (const std::vector<int>& chosen : border.sent) {
          porter.fetch(frame, arrays, chosen, parcel);
          parcels.push_back(parcel.bytes());
        }
        return parcels;
      },
      [&](const std::vector<std::string>& arrived) {
        for (std::size_t k = 0; k < arrived.size(); ++k) {
          parcel.resize(0);
          parcel.append(arrived[k]);
          if (parcel.count() != count_of(border.received[k]))
            throw RunError(
                "the flow blew up at {:.4g} s, in step {}: a particle jumped between ranks. Shorten the step",
                time, steps);
          porter.deliver(frame, parcel, arrays, border.received[k]);
        }
      });
}

std::vector<int> Solver::State::own_particles() const {
  std::vector<int> own = indices(fluid.count);
  if (!frame.is_split()) return own;
  const std::vector<std::uint8_t> zones = border.zones.download();
  std::erase_if(own, [&](int n) { return zones[n] > zone_rim; });
  return own;
}

Parcel Solver::State::fetch_own() {
  Parcel parcel(frame.scheme.precision, parcel_size);
  porter.fetch(frame, sorted_arrays(fluid, fluid.sorted.motions), own_particles(), parcel);
  return parcel;
}

void Solver::State::deal_out(Parcel parcel, std::vector<int> cuts) {
  const Communicator& ranks = frame.device.ranks();
  frame.cut_at(std::move(cuts));
  walls.take_slab(frame, time);
  if (frame.is_split()) {
    std::vector<std::string> parcels = parcels_for(indices(ranks.size()), parcel);
    parcel.resize(0);
    for (const std::string& bytes : ranks.trade(std::move(parcels))) parcel.append(bytes);
  }
  std::vector<int> order = indices(parcel.count()), places(order.size());
  if (const auto key = [&](int n) { return parcel.key(n); }; !std::ranges::is_sorted(order, {}, key))
    std::ranges::stable_sort(order, {}, key);
  for (int n = 0; n < count_of(order); ++n) places[order[n]] = n;
  reserve(parcel.count());
  fluid.count = parcel.count();
  porter.deliver(frame, parcel, sorted_arrays(fluid, fluid.sorted.motions), places);
  fluid.find_starts(frame);
  if (frame.is_split()) find_border();
  take_census(pace);
}

std::vector<int> Solver::State::count_before_layers(std::span<const std::uint32_t> own_keys) const {
  std::vector<double> counts(frame.slabs.layers);
  for (const std::uint32_t key : own_keys) ++counts[frame.slabs.layer_of(key)];
  frame.device.ranks().sum(counts);
  std::vector<int> before{0};
  for (const double count : counts) before.push_back(before.back() + static_cast<int>(count));
  return before;
}

void Solver::State::rebalance() {
  const int ranks = frame.device.ranks().size();
  // It costs about as much as a few steps on a CPU, and hundreds on a GPU.
  if (steps % (frame.device.info().is_gpu ? 500 : 50) != 0 ||
      (1 - least_gain) * largest_share * ranks <= total)
    return;
  std::vector<std::uint32_t> keys(fluid.count);
  fluid.keys.read(keys);
  std::erase_if(keys, [&](std::uint32_t key) { return !frame.slabs.owns(frame.slabs.layer_of(key)); });
  const std::vector<int> before = count_before_layers(keys), cuts = even_cuts(before, ranks);
  for (int rank = 0; rank < ranks; ++rank)
    if (before[cuts[rank + 1]] - before[cuts[rank]] > (1 - least_gain) * largest_share) return;
  deal_out(fetch_own(), cuts);
  ++rebalancings;
}

void Solver::serialize(Archive& archive) {
  State& state = *state_;
  const Frame& frame = state.frame;
  CellGrid grid = frame.grid;
  std::vector<int> cuts = frame.slabs.cuts;
  int axis = frame.slabs.axis;
  std::string flags = archive.is_reading ? "" : to_bytes(state.walls.flags.download());
  archive.members("particles")("time", state.time)("steps", state.steps)("cfl_speed", state.pace)(
      "cells", grid.cells)("edges", grid.edges)("axis", axis)("cuts", cuts)(
      "rebalancings", state.rebalancings)("flags", flags);

  Parcel parcel(frame.scheme.precision, parcel_size);
  const std::int64_t saved = archive.is_reading ? archive.record_count("particles.tags") : 0;
  const auto share = [&](int rank) { return saved * rank / archive.ranks.size(); };
  if (archive.is_reading)
    parcel.resize(static_cast<int>(share(archive.ranks.rank() + 1) - share(archive.ranks.rank())));
  else
    parcel = state.fetch_own();
  const std::int64_t first = archive.ranks.count_before(parcel.count());
  archive.move("particles.numbers", first, parcel.record_bytes(), parcel.numbers);
  archive.move("particles.tags", first, 2 * sizeof(int), std::as_writable_bytes(std::span(parcel.tags)));
  if (!archive.is_reading) return;

  const bool has_same_cells = grid.cells == frame.grid.cells && grid.edges == frame.grid.edges;
  if (has_same_cells)
    state.walls.flags.memory().write(0, std::as_bytes(std::span(flags)));
  else
    parcel.regrid(grid, frame);
  if (!has_same_cells || axis != frame.slabs.axis || cuts.size() != frame.slabs.cuts.size()) {
    std::vector<std::uint32_t> keys(parcel.count());
    for (int n = 0; n < parcel.count(); ++n) keys[n] = parcel.key(n);
    cuts = even_cuts(state.count_before_layers(keys), archive.ranks.size());
  }
  state.deal_out(std::move(parcel), std::move(cuts));
}

}  // namespace fieldline::sph
