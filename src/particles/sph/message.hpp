#pragma once

#include <string>

#include "particles/sph/particle_set.hpp"

namespace fieldline::sph {

/// Particles on the host, in the form of kernels/messages.h and the precision of the device.
class Message {
 public:
  /// `size` counts the numbers of a particle.
  Message(Precision precision, int size)
      : precision_(precision), size_(size), record_bytes_(size * size_of(precision)) {}

  [[nodiscard]] int count() const { return count_of(tags) / 2; }
  [[nodiscard]] std::uint32_t key(int n) const { return tags[2 * n]; }
  [[nodiscard]] std::size_t record_bytes() const { return record_bytes_; }
  void resize(int count) {
    numbers.resize(count * record_bytes_);
    tags.resize(std::size_t{2} * count);
  }

  /// The bytes of these particles, for `append`.
  [[nodiscard]] std::string bytes_of(std::span<const int> chosen) const;
  [[nodiscard]] std::string bytes() const { return to_bytes(numbers) + to_bytes(tags); }
  void append(std::string_view bytes);
  void append(const HostColumns& given);
  /// Calls `change(n, numbers)` with the first three Vec4 of each.
  void change_each(const std::function<void(int, std::span<double, record_size>)>& change);
  /// Gives the particles their cells and offsets in another grid.
  void regrid(const CellGrid& from, const Context& to);

  std::vector<std::byte> numbers;
  std::vector<int> tags;

 private:
  friend class RecordMover;

  Precision precision_;
  int size_;
  std::size_t record_bytes_;
};

/// Moves messages from and to the fluid's arrays, a piece at a time.
class RecordMover {
 public:
  struct Arrays {
    Host::ParticleArrays particles;
    Host::Stresses stresses;
  };

  explicit RecordMover(const Context& context) : context_(context) {}

  void pack(const Arrays& from, std::span<const int> chosen, Message& message);
  void unpack(const Message& message, const Arrays& to, std::span<const int> chosen);

 private:
  void launch(bool packs, const Arrays& arrays, std::span<const int> chosen, int size);
  void reserve(std::size_t count);

  const Context& context_;
  Ints chosen_, tags_;
  Reals numbers_;
};

}  // namespace fieldline::sph
