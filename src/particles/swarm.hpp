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
  /// Loads particles with the ids 0, 1, 2, ...
  Swarm(const Frame& frame, const Placed& placed, std::span<const double> motions);

  /// Fills `loose` and `keys` with at most as many as at first; `motions` has four numbers for each.
  void load(const Frame& frame, const Placed& placed, std::span<const double> motions,
            std::span<const int> ids);
  /// Sorts `keys`, and `loose` into `sorted`. Those beyond the cells come last.
  void sort(const Frame& frame);
  /// For particles that never move.
  void free_work_space();
  [[nodiscard]] std::vector<double> download(const Frame& frame, const Reals& quads, const Reals& room) const;
  [[nodiscard]] Grid grid() const { return Grid::covering(count); }
  [[nodiscard]] std::size_t device_bytes() const;

  int count, stride;
  Columns sorted, loose;
  Keys keys;
  Ints starts;  ///< of each cell, and then of those beyond

 private:
  Ints order_;
  std::optional<RadixSort<std::uint32_t>> sorter_;
};

/// The walls, which follow their bodies.
class Walls {
 public:
  explicit Walls(const Frame& frame);

  /// Moves them to `time`, and gives them the fluid's pressure.
  void update(const Frame& frame, double time, const Swarm& fluid);
  [[nodiscard]] std::size_t device_bytes() const {
    return swarm.device_bytes() + bytes_of(ghosts, bodies, flags, rests_, loose_keys_);
  }

  Swarm swarm;
  Reals ghosts, bodies;
  Flags flags;

 private:
  void move(const Frame& frame, double time);

  int first_mover_;
  Reals rests_;
  Keys loose_keys_;
};

}  // namespace fieldline::sph
