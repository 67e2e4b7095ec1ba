#include "device/halo.hpp"

#include <cstring>

#include "embedded.hpp"

namespace fieldline {
namespace {

/// Its arrays are the host's, so messages need no second copy.
bool is_native(const Device& device) { return device.info().backend == "cpu"; }

template <class Word>
void move_runs(std::span<const Halo::Places::Run> runs, bool is_packing, Word* array, Word* message) {
  for (const auto [first, count] : runs) {
    Word *const to = is_packing ? message : array + first, *const from = is_packing ? array + first : message;
    if (count == 1)
      *to = *from;
    else
      std::memcpy(to, from, count * sizeof(Word));
    message += count;
  }
}

struct alignas(16) WideWord {
  std::array<std::uint32_t, 4> parts;
};

template <class Body>
void with_word(std::size_t bytes, Body body) {
  if (bytes == 2) return body(std::uint16_t(), "binary16");
  if (bytes == 4) return body(std::uint32_t(), "unsigned");
  if (bytes == 8) return body(std::int64_t(), "int64");
  body(WideWord(), "uint4");
}

}  // namespace

void Halo::Places::add(std::int64_t place) {
  if (runs.empty() || runs.back().first + runs.back().count != place) runs.push_back({place, 0});
  ++runs.back().count;
  ++count;
}

Halo::Halo(const Device& device, std::size_t element_bytes, const std::map<int, Route>& routes)
    : element_bytes_(element_bytes) {
  if (routes.empty()) return;
  for (const auto& [side, part] : {std::pair{&own_, &Route::own}, {&ghosts_, &Route::ghosts}}) {
    for (const auto& [rank, route] : routes) {
      const Places& places = route.*part;
      side->places.runs.insert(side->places.runs.end(), places.runs.begin(), places.runs.end());
      side->places.count += places.count;
      side->shares.emplace_back(rank, places.count * element_bytes);
    }
    if (is_native(device)) continue;
    std::vector<std::int64_t> listed;
    for (const auto [first, count] : std::exchange(side->places.runs, {}))
      for (std::int64_t n = 0; n < count; ++n) listed.push_back(first + n);
    side->listed = device.upload(listed);
  }
  with_word(element_bytes, [&]<class Word>(Word, const char* name) {
    if (is_native(device)) {
      move_ = [](const Side& side, bool is_packing, const Memory& array, std::int64_t offset,
                 std::size_t first, const Memory& message) {
        move_runs(side.places.runs, is_packing, static_cast<Word*>(array.on_host().get()) + offset,
                  static_cast<Word*>(message.on_host().get()) + first / sizeof(Word));
      };
      return;
    }
    move_ = [kernel = device.kernel<void(int, int, In<std::int64_t>, std::int64_t, Out<Word>, std::int64_t,
                                         Out<Word>)>({{kernel_file("device/kernels/halo.h")}}, "move_halo",
                                                     {Precision::float32, {{"word", name}}})](
                const Side& side, bool is_packing, const Memory& array, std::int64_t offset,
                std::size_t first, const Memory& message) {
      kernel(Grid::covering(side.listed.size(), 256), count_of(side.listed), is_packing, side.listed, offset,
             Buffer<Word>(array), first / sizeof(Word), Buffer<Word>(message));
    };
  });
}

void Courier::Tray::reserve(const Device& device, std::size_t size) {
  if (size <= on_device.bytes()) return;
  device.finish();
  on_device = device.allocate<std::byte>(size).memory();
  if (!is_native(device)) on_host.resize(size);
}

void Courier::exchange(std::span<const Order> orders, const std::function<void(const Queue&)>& bulk) {
  // Calls `visit(order, side, first byte)` for what leaves or for what arrives, and returns the bytes of all.
  const auto for_each_side = [&](bool leaves, const auto& visit) {
    std::size_t first = 0;
    for (const Order& order : orders) {
      if (order.halo->is_empty()) continue;
      const Halo::Side& side =
          leaves == (order.way == Way::to_ghosts) ? order.halo->own_ : order.halo->ghosts_;
      visit(order, side, first);
      first += pieces<std::size_t>(side.places.count * order.halo->element_bytes_, 64) * 64;
    }
    return first;
  };
  const std::size_t leaving = for_each_side(true, [](auto&&...) {}),
                    arriving = for_each_side(false, [](auto&&...) {});
  if (leaving + arriving == 0) return bulk ? bulk(device_.queue()) : void();
  outgoing_.reserve(device_, leaving);
  incoming_.reserve(device_, arriving);
  const auto move = [&](bool leaves) {
    for_each_side(leaves, [&](const Order& order, const Halo::Side& side, std::size_t first) {
      order.halo->move_(side, leaves, order.array, order.offset, first,
                        (leaves ? outgoing_ : incoming_).on_device);
    });
  };
  Transport& transport = device_.ranks().transport();
  const auto post = [&](bool leaves) {
    Tray& tray = leaves ? outgoing_ : incoming_;
    auto* const bytes =
        is_native(device_) ? static_cast<std::byte*>(tray.on_device.on_host().get()) : tray.on_host.data();
    for_each_side(leaves, [&](const Order& /*order*/, const Halo::Side& side, std::size_t first) {
      for (const auto& [rank, size] : side.shares) {
        if (size > 0 && leaves) transport.send(rank, {bytes + first, size});
        if (size > 0 && !leaves) transport.expect(rank, {bytes + first, size});
        first += size;
      }
    });
  };

  move(true);
  post(false);
  if (is_native(device_)) {
    post(true);
    if (bulk) bulk(device_.queue());
    transport.wait();
    return move(false);
  }
  if (!beside_) beside_ = device_.new_queue();
  beside_->wait_for(device_.queue());
  if (bulk) bulk(*beside_);
  outgoing_.on_device.read(0, std::span(outgoing_.on_host).first(leaving));
  post(true);
  transport.wait();
  incoming_.on_device.write(0, std::span(incoming_.on_host).first(arriving));
  move(false);
  device_.queue().wait_for(*beside_);
}

}  // namespace fieldline
