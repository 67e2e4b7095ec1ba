#pragma once

#include <string>

#include "particles/swarm.hpp"

namespace fieldline::sph {

/// Particles on the host, in the form of kernels/parcels.h and the precision of the device.
class Parcel {
 public:
  /// `size` counts the numbers of a particle.
  Parcel(Precision precision, int size)
      : precision_(precision), size_(size), record_bytes_(size * size_of(precision)) {}

  [[nodiscard]] int count() const { return count_of(tags) / 2; }
  [[nodiscard]] std::uint32_t key(int n) const { return tags[2 * n]; }
  [[nodiscard]] std::size_t record_bytes() const { return record_bytes_; }
  void resize(int count) { numbers.resize(count * record_bytes_), tags.resize(std::size_t{2} * count); }

  /// The bytes of these particles, for `append`.
  [[nodiscard]] std::string bytes_of(std::span<const int> chosen) const;
  [[nodiscard]] std::string bytes() const { return to_bytes(numbers) + to_bytes(tags); }
  void append(std::string_view bytes);
  /// Gives the particles their cells and offsets in another grid.
  void regrid(const CellGrid& from, const Frame& to);

  std::vector<std::byte> numbers;
  std::vector<int> tags;

 private:
  friend class Porter;

  Precision precision_;
  int size_;
  std::size_t record_bytes_;
};

/// Moves parcels from and to a swarm's arrays, a piece at a time.
class Porter {
 public:
  struct Arrays {
    Reals places, motions, accelerations;
    Keys keys;
    Ints ids;
    int stride;
  };

  void fetch(const Frame& frame, const Arrays& from, std::span<const int> chosen, Parcel& parcel);
  void deliver(const Frame& frame, const Parcel& parcel, const Arrays& to, std::span<const int> chosen);

 private:
  void launch(const Frame& frame, const char* kernel, const Arrays& arrays, std::span<const int> chosen,
              int size);
  void reserve(const Frame& frame, std::size_t count);

  Ints chosen_, tags_;
  Reals numbers_;
};

}  // namespace fieldline::sph
