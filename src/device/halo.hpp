#pragma once

// Parts of arrays on a device that ranks hold copies of, and their exchange.

#include <map>
#include <optional>

#include "fieldline/device/either_precision.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {

class Halo {
 public:
  /// Places in an array, as runs of neighbours.
  struct Places {
    struct Run {
      std::int64_t first, count;
    };
    void add(std::int64_t place);

    std::vector<Run> runs;
    std::size_t count = 0;
  };
  /// What one other rank has copies of, and what this one has of that rank's. Both list them in the same
  /// order.
  struct Route {
    Places own, ghosts;
  };

  Halo() = default;
  /// `routes` are by rank. An element has 2, 4, 8 or 16 bytes.
  Halo(const Device& device, std::size_t element_bytes, const std::map<int, Route>& routes);

  /// That this rank sends to the ghosts of others.
  [[nodiscard]] std::size_t bytes() const { return own_.bytes; }

 private:
  friend class HaloExchange;
  struct Side {
    std::map<int, Places> places;  ///< by rank
    std::size_t bytes = 0;
    Buffer<std::int64_t> listed;  ///< all places, where a kernel moves them
  };

  std::size_t element_bytes_ = 0;
  Side own_, ghosts_;
  std::optional<KernelSet> kernels_;  ///< that pack and unpack messages, unless the device is the host
};

/// Carries halos between the ranks of a device.
class HaloExchange {
 public:
  enum class Way { to_ghosts, to_owners };
  struct Order {
    const Halo* halo;
    Memory array;
    Way way = Way::to_ghosts;
    std::int64_t offset = 0;  ///< of all places

    [[nodiscard]] const Halo::Side& leaving() const {
      return way == Way::to_ghosts ? halo->own_ : halo->ghosts_;
    }
    [[nodiscard]] const Halo::Side& arriving() const {
      return way == Way::to_ghosts ? halo->ghosts_ : halo->own_;
    }
  };

  explicit HaloExchange(Device device) : device_(std::move(device)) {}

  /// All ranks call this first, with the halos of their largest exchange.
  void reserve(const std::vector<const Halo*>& halos);

  /// Follows what is in the default queue. `bulk` launches work on the queue that it is given, which overlaps
  /// the messages, and must leave their places alone.
  void exchange(std::span<const Order> orders, const std::function<void(const Queue&)>& bulk = {});

 private:
  void exchange_in_place(std::span<const Order> orders, const std::function<void(const Queue&)>& bulk) const;
  void exchange_by_staging(std::span<const Order> orders, const std::function<void(const Queue&)>& bulk);

  Device device_;
  std::optional<Queue> beside_;
  Memory outgoing_, incoming_;  ///< the messages, where the device has its own memory
};

}  // namespace fieldline
