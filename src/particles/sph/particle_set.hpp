#pragma once

// The particles of the fluid, or of the walls, sorted by cell.

#include "fieldline/device/sort.hpp"
#include "particles/sph/context.hpp"

namespace fieldline::sph {

template <class... Buffers>
std::size_t bytes_of(const Buffers&... buffers) {
  return (buffers.memory().bytes() + ...);
}

[[nodiscard]] inline Vec3 vector_at(const double* numbers) { return {numbers[0], numbers[1], numbers[2]}; }

struct Columns {
  Reals places, motions, accelerations;  ///< of Vec4
  Ints ids;
};

/// The same on the host, with the numbers of a Vec4 side by side.
struct HostColumns {
  void add(int id, const Place& place, double volume, Vec3 velocity, double w) {
    places.insert(places.end(), place.numbers.begin(), place.numbers.end());
    motions.insert(motions.end(), {velocity.x, velocity.y, velocity.z, w});
    accelerations.insert(accelerations.end(), {0, 0, 0, volume});
    keys.push_back(place.key);
    ids.push_back(id);
  }

  std::vector<double> places, motions, accelerations;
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
  /// An array of Vec4.
  [[nodiscard]] std::vector<double> download(const Context& context, const Reals& array) const;
  /// For a kernel: `sorted` or `unsorted`.
  [[nodiscard]] Host::ParticleArrays arrays(const Columns& columns) const {
    return {count, stride, columns.places, columns.motions, columns.accelerations, keys, columns.ids, starts};
  }
  [[nodiscard]] Grid grid() const { return Grid::covering(count); }
  [[nodiscard]] std::size_t device_bytes() const;

  int count = 0, stride;
  Columns sorted, unsorted;
  Keys keys;
  Ints starts;  ///< of each cell, and then of those that have left and of those that are lost

 private:
  Ints order_;
  std::optional<RadixSort<std::uint32_t>> sorter_;
};

}  // namespace fieldline::sph
