#include "device/halo.hpp"

#include <cstring>

#include "embedded.hpp"

namespace fieldline {
namespace {

/// Its arrays are the host's, so messages need no second copy.
bool is_native(const Device& device) { return device.info().backend == "cpu"; }

std::size_t aligned(std::size_t bytes) { return pieces<std::size_t>(bytes, 64) * 64; }

/// Calls `move(element of the array, bytes of the message before it, bytes)` for each run.
template <int element_bytes, class Move>
void for_each_run(const Halo::Places& places, std::byte* array, Move move) {
  std::size_t done = 0;
  for (const auto [first, count] : places.runs) {
    if (count == 1)
      move(array + first * element_bytes, done, std::integral_constant<std::size_t, element_bytes>());
    else
      move(array + first * element_bytes, done, count * element_bytes);
    done += count * element_bytes;
  }
}

}  // namespace

void Halo::Places::add(std::int64_t place) {
  if (runs.empty() || runs.back().first + runs.back().count != place) runs.push_back({place, 0});
  ++runs.back().count;
  ++count;
}

Halo::Halo(const Device& device, std::size_t element_bytes, const std::map<int, Route>& routes)
    : element_bytes_(element_bytes) {
  for (const auto& [side, part] : {std::pair{&own_, &Route::own}, {&ghosts_, &Route::ghosts}}) {
    std::vector<std::int64_t> listed;
    for (const auto& [rank, route] : routes) {
      if ((route.*part).count == 0) continue;
      Places& places = side->places[rank] = route.*part;
      side->bytes += places.count * element_bytes;
      if (is_native(device)) continue;
      for (const auto [first, count] : std::exchange(places.runs, {}))
        for (std::int64_t n = 0; n < count; ++n) listed.push_back(first + n);
    }
    side->listed = device.upload(listed);
  }
  if (is_native(device) || own_.bytes + ghosts_.bytes == 0) return;
  const std::map<std::size_t, std::string> words{
      {2, "binary16"}, {4, "unsigned"}, {8, "int64"}, {16, "uint4"}};
  kernels_ = KernelSet(device, {{kernel_file("device/kernels/halo.h")}},
                       {Precision::float32, {{"word", words.at(element_bytes)}}});
}

void HaloExchange::reserve(const std::vector<const Halo*>& halos) {
  if (device_.ranks().is_alone()) return;
  std::size_t bytes = 0;
  for (const Halo* halo : halos) bytes += aligned(std::max(halo->own_.bytes, halo->ghosts_.bytes));
  device_.ranks().mailbox().reserve(bytes);
  if (is_native(device_) || bytes <= outgoing_.bytes()) return;
  device_.finish();
  outgoing_ = device_.allocate<std::byte>(bytes).memory();
  incoming_ = device_.allocate<std::byte>(bytes).memory();
  beside_ = device_.new_queue();
}

void HaloExchange::exchange(std::span<const Order> orders, const std::function<void(const Queue&)>& bulk) {
  std::vector<Order> filled;
  std::ranges::copy_if(orders, std::back_inserter(filled),
                       [](const Order& order) { return order.leaving().bytes + order.arriving().bytes > 0; });
  if (filled.empty()) return bulk ? bulk(device_.queue()) : void();
  Mailbox& mailbox = device_.ranks().mailbox();
  for (const Order& order : filled)
    for (const auto& [rank, places] : order.arriving().places)
      mailbox.expect(rank, places.count * order.halo->element_bytes_);
  if (is_native(device_))
    exchange_in_place(filled, bulk);
  else
    exchange_by_staging(filled, bulk);
  mailbox.close();
}

void HaloExchange::exchange_in_place(std::span<const Order> orders,
                                     const std::function<void(const Queue&)>& bulk) const {
  Mailbox& mailbox = device_.ranks().mailbox();
  const auto move_runs = [](const Order& order, const Halo::Places& places, auto move) {
    const std::size_t bytes = order.halo->element_bytes_;
    std::byte* const array = static_cast<std::byte*>(order.array.on_host().get()) +
                             order.offset * static_cast<std::int64_t>(bytes);
    if (bytes == 2) return for_each_run<2>(places, array, move);
    if (bytes == 4) return for_each_run<4>(places, array, move);
    if (bytes == 8) return for_each_run<8>(places, array, move);
    for_each_run<16>(places, array, move);
  };
  std::byte* next = mailbox.open().data();
  for (const Order& order : orders)
    for (const auto& [rank, places] : order.leaving().places) {
      move_runs(order, places, [next](const void* element, std::size_t done, auto size) {
        std::memcpy(next + done, element, size);
      });
      const std::size_t size = places.count * order.halo->element_bytes_;
      mailbox.post(rank, {std::exchange(next, next + size), size});
    }
  if (bulk) bulk(device_.queue());
  const std::vector<std::span<const std::byte>> messages = mailbox.collect();
  auto message = messages.begin();
  for (const Order& order : orders)
    for (const auto& [rank, places] : order.arriving().places)
      move_runs(order, places, [bytes = (message++)->data()](void* element, std::size_t done, auto size) {
        std::memcpy(element, bytes + done, size);
      });
}

void HaloExchange::exchange_by_staging(std::span<const Order> orders,
                                       const std::function<void(const Queue&)>& bulk) {
  Mailbox& mailbox = device_.ranks().mailbox();
  // Returns the bytes that the messages take.
  const auto move_all = [&](bool is_packing, const Memory& messages) {
    std::size_t end = 0;
    for (const Order& order : orders) {
      const Halo::Side& side = is_packing ? order.leaving() : order.arriving();
      order.halo->kernels_->launch("move_halo", Grid::covering(side.listed.size(), 256),
                                   count_of(side.listed), is_packing, side.listed, order.offset, order.array,
                                   end / order.halo->element_bytes_, messages);
      end += aligned(side.bytes);
    }
    return end;
  };
  const std::size_t end = move_all(true, outgoing_);
  const Queue& beside = beside_.value();
  beside.wait_for(device_.queue());
  if (bulk) bulk(beside);

  const std::span<std::byte> box = mailbox.open();
  outgoing_.read(0, box.first(end));
  std::size_t next = 0;
  for (const Order& order : orders) {
    for (const auto& [rank, places] : order.leaving().places) {
      const std::size_t size = places.count * order.halo->element_bytes_;
      mailbox.post(rank, box.subspan(std::exchange(next, next + size), size));
    }
    next = aligned(next);
  }
  const std::vector<std::span<const std::byte>> messages = mailbox.collect();
  auto message = messages.begin();
  next = 0;
  for (const Order& order : orders) {
    for (std::size_t n = 0; n < order.arriving().places.size(); ++n, next += (message++)->size())
      incoming_.write(next, *message);
    next = aligned(next);
  }
  move_all(false, incoming_);
  device_.queue().wait_for(beside);
}

}  // namespace fieldline
