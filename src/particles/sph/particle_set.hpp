#pragma once

// The particles of the fluid, or of the walls, sorted by cell.

#include "fieldline/device/sort.hpp"
#include "particles/sph/context.hpp"

namespace fieldline::sph {

template <class... Buffers>
std::size_t bytes_of(const Buffers&... buffers) {
  return (buffers.memory().bytes() + ...);
}

struct Columns {
  Reals places, motions;  ///< of Vec4
  Ints ids;
};

/// The same on the host, with the numbers of a Vec4 side by side.
struct HostColumns {
  void add(int id, const Place& place, Vec3 velocity = {}, double w = 0) {
    places.insert(places.end(), place.numbers.begin(), place.numbers.end());
    motions.insert(motions.end(), {velocity.x, velocity.y, velocity.z, w});
    keys.push_back(place.key);
    ids.push_back(id);
  }

  std::vector<double> places, motions;
  std::vector<std::uint32_t> keys;
  std::vector<int> ids;
};

class ParticleSet {
 public:
  ParticleSet(const Context& context, int capacity);

  [[nodiscard]] int capacity() const { return count_of(keys); }
  /// Keeps `unsorted` and `keys`.
  void grow(const Context& context, int capacity);

  /// Fills `unsorted` and `keys` with at most its capacity.
  void load(const Context& context, const HostColumns& given);
  /// Sorts `keys`, and `unsorted` into `sorted`. Those beyond the cells come last.
  void sort(const Context& context);
  /// From sorted keys.
  void find_starts(const Context& context) const;
  /// For particles that never move.
  void free_work_space();
  /// An array of Vec4, by way of `unsorted.motions`.
  [[nodiscard]] std::vector<double> download(const Context& context, const Reals& array) const;
  /// For a kernel: `sorted` or `unsorted`.
  [[nodiscard]] Host::ParticleArrays arrays(const Columns& columns) const {
    return {count, stride, columns.places, columns.motions, keys, columns.ids, starts};
  }
  [[nodiscard]] Grid grid() const { return Grid::covering(count); }
  [[nodiscard]] std::size_t device_bytes() const;

  int count = 0, stride;
  Columns sorted, unsorted;
  Keys keys;
  Ints starts;  ///< of each cell, and then of those beyond

 private:
  Ints order_;
  std::optional<RadixSort<std::uint32_t>> sorter_;
};

/// The walls, which follow their bodies. A rank has those at rest around its slab, and all that move.
class Walls {
 public:
  explicit Walls(const Context& context);

  /// After the slabs or the time have jumped.
  void take_slab(const Context& context, double time);
  void move(const Context& context, double time);
  /// Whether a wall can reach into this cell after the next step. Only where there are several ranks.
  [[nodiscard]] bool may_be_near(std::uint32_t key) const {
    return movers_ > 0 || resting_flags_[key >> flag_shift] != 0;
  }
  [[nodiscard]] std::size_t device_bytes() const {
    return particles.device_bytes() + bytes_of(ghosts, bodies, flags, rests_, unsorted_keys_);
  }

  ParticleSet particles;
  Reals ghosts, bodies;
  Flags flags;
  int slabs_taken = 0;

 private:
  /// Of the walls with the ids from `first` up to `end`: all, or those that the slab needs.
  void load(const Context& context, int first, int end, bool takes_all);

  int movers_ = 0;
  std::vector<std::uint8_t> resting_flags_;
  Reals rests_;
  Keys unsorted_keys_;
};

}  // namespace fieldline::sph
