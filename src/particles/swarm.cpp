#include "particles/swarm.hpp"

#include <bit>

#include "fieldline/base/lists.hpp"

namespace fieldline::sph {

Columns::Columns(const Frame& frame, int count)
    : places(frame.device, frame.scheme.precision, std::size_t{4} * Frame::stride_for(count)),
      motions(frame.device, frame.scheme.precision, places.size()),
      ids(frame.device.allocate<int>(count)) {}

Swarm::Swarm(const Frame& frame, int capacity)
    : stride(Frame::stride_for(capacity)),
      sorted(frame, capacity),
      loose(frame, capacity),
      keys(frame.device.allocate<std::uint32_t>(capacity)),
      starts(frame.device.zeros<int>(frame.grid.count() + 1)),
      order_(frame.device.allocate<int>(capacity)),
      sorter_(std::in_place, frame.device, capacity) {}

void Swarm::grow(const Frame& frame, int capacity) {
  frame.device.finish();
  sorted = {}, starts = {}, order_ = {}, sorter_.reset();
  Swarm larger(frame, capacity);
  larger.count = count;
  larger.keys.memory().copy_from(keys.memory());
  larger.loose.ids.memory().copy_from(loose.ids.memory());
  for (const auto quads : {&Columns::places, &Columns::motions}) {
    frame.launch("export_quads", grid(), count, stride, loose.*quads, larger.sorted.*quads);
    frame.launch("import_quads", grid(), count, larger.stride, larger.sorted.*quads, larger.loose.*quads);
  }
  frame.device.finish();
  *this = std::move(larger);
}

void Swarm::load(const Frame& frame, const Placed& placed, std::span<const double> motions,
                 std::span<const int> ids) {
  count = count_of(ids);
  keys.write(placed.keys);
  loose.ids.write(ids);
  sorted.places.write(placed.places);
  sorted.motions.write(motions);
  frame.launch("import_quads", grid(), count, stride, sorted.places, loose.places);
  frame.launch("import_quads", grid(), count, stride, sorted.motions, loose.motions);
}

void Swarm::sort(const Frame& frame) {
  sorter_.value().find_order(keys, order_, count,
                             static_cast<int>(std::bit_width(static_cast<unsigned>(frame.grid.count()))));
  frame.launch("gather_particles", grid(), count, stride, order_, loose.places, loose.motions, loose.ids,
               sorted.places, sorted.motions, sorted.ids);
  find_starts(frame);
}

void Swarm::find_starts(const Frame& frame) const {
  const int cells = frame.is_split() ? count_of(frame.spans) / 2 : frame.grid.count() + 1;
  frame.launch("find_starts", Grid::covering(frame.is_split() ? cells : pieces(cells, frame.start_run), 64),
               cells, frame.start_run, frame.spans, count, keys, starts);
}

void Swarm::free_work_space() {
  loose = {};
  order_ = {};
  sorter_.reset();
}

std::size_t Swarm::device_bytes() const {
  return bytes_of(sorted.places, sorted.motions, sorted.ids, loose.places, loose.motions, loose.ids, keys,
                  starts, order_) +
         (sorter_ ? sorter_->device_bytes() : 0);
}

std::vector<double> Swarm::download(const Frame& frame, const Reals& quads, const Reals& room) const {
  frame.launch("export_quads", grid(), count, stride, quads, room);
  std::vector<double> flat(std::size_t{4} * count);
  room.read(flat);
  return flat;
}

}  // namespace fieldline::sph
