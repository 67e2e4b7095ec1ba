#include "particles/swarm.hpp"

#include <bit>

#include "fieldline/base/lists.hpp"

namespace fieldline::sph {

Columns::Columns(const Frame& frame, int count)
    : places(frame.device, frame.scheme.precision, std::size_t{4} * Frame::stride_for(count)),
      motions(frame.device, frame.scheme.precision, places.size()),
      ids(frame.device.allocate<int>(count)) {}

Swarm::Swarm(const Frame& frame, const Placed& placed, std::span<const double> motions)
    : count(count_of(placed.keys)),
      stride(Frame::stride_for(count)),
      sorted(frame, count),
      loose(frame, count),
      keys(frame.device.allocate<std::uint32_t>(count)),
      starts(frame.device.allocate<int>(frame.grid.count() + 1)),
      order_(frame.device.allocate<int>(count)),
      sorter_(std::in_place, frame.device, count) {
  load(frame, placed, motions, indices(count));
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
  const int cells = frame.grid.count() + 1, run = frame.device.info().is_gpu ? 8 : 256;
  sorter_.value().find_order(keys, order_, count,
                             static_cast<int>(std::bit_width(static_cast<unsigned>(cells - 1))));
  frame.launch("gather_particles", grid(), count, stride, order_, loose.places, loose.motions, loose.ids,
               sorted.places, sorted.motions, sorted.ids);
  frame.launch("find_starts", Grid::covering(pieces(cells, run), 64), cells, run, count, keys, starts);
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
