#pragma once

// The particles of the fluid, or of the walls, sorted by cell.

#include "fieldline/device/sort.hpp"
#include "particles/frame.hpp"

namespace fieldline::sph {

template <class... Buffers>
std::size_t bytes_of(const Buffers&... buffers) {
  return (buffers.memory().bytes() + ...);
}

struct Columns {
  Columns() = default;
  Columns(const Frame& frame, int count);

  Reals places, motions;  ///< quads
  Ints ids;
};

class Swarm {
 public:
  Swarm(const Frame& frame, int capacity);

  [[nodiscard]] int capacity() const { return count_of(keys); }
  /// Keeps `loose` and `keys`.
  void grow(const Frame& frame, int capacity);

  /// Fills `loose` and `keys` with at most its capacity; `motions` has four numbers for each.
  void load(const Frame& frame, const Placed& placed, std::span<const double> motions,
            std::span<const int> ids);
  /// Sorts `keys`, and `loose` into `sorted`. Those beyond the cells come last.
  void sort(const Frame& frame);
  /// From sorted keys.
  void find_starts(const Frame& frame) const;
  /// For particles that never move.
  void free_work_space();
  [[nodiscard]] std::vector<double> download(const Frame& frame, const Reals& quads, const Reals& room) const;
  [[nodiscard]] Grid grid() const { return Grid::covering(count); }
  [[nodiscard]] std::size_t device_bytes() const;

  int count = 0, stride;
  Columns sorted, loose;
  Keys keys;
  Ints starts;  ///< of each cell, and then of those beyond

 private:
  Ints order_;
  std::optional<RadixSort<std::uint32_t>> sorter_;
};

/// The walls, which follow their bodies. A rank has those at rest around its slab, and all that move.
class Walls {
 public:
  explicit Walls(const Frame& frame);

  /// After the slabs or the time have jumped.
  void take_slab(const Frame& frame, double time);
  void move(const Frame& frame, double time);
  /// Gives them the fluid's pressure.
  void extrapolate(const Frame& frame, double time, const Swarm& fluid) const;
  /// Whether a wall can reach into this cell after the next step. Only where there are several ranks.
  [[nodiscard]] bool may_be_near(std::uint32_t key) const {
    return movers_ > 0 || resting_flags_[key >> flag_shift] != 0;
  }
  [[nodiscard]] std::size_t device_bytes() const {
    return swarm.device_bytes() + bytes_of(ghosts, bodies, flags, rests_, loose_keys_);
  }

  Swarm swarm;
  Reals ghosts, bodies;
  Flags flags;
  int slabs_taken = 0;

 private:
  /// Of the walls with the ids from `first` up to `end`: all, or those that the slab needs.
  void load(const Frame& frame, int first, int end, bool takes_all);

  int movers_ = 0;
  std::vector<std::uint8_t> resting_flags_;
  Reals rests_;
  Keys loose_keys_;
};

}  // namespace fieldline::sph
