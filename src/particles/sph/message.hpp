#pragma once

#include <string>

#include "particles/sph/particle_set.hpp"

namespace fieldline::sph {

/// Particles on the host, in the form of kernels/messages.h and the precision of the device.
class Message {
 public:
  explicit Message(Precision precision)
      : precision_(precision), record_bytes_(record_size * size_of(precision)) {}
  Message(Precision precision, const HostColumns& given);

  [[nodiscard]] int count() const { return count_of(tags) / 2; }
  [[nodiscard]] std::uint32_t key(int n) const { return tags[2 * n]; }
  [[nodiscard]] std::size_t record_bytes() const { return record_bytes_; }
  void resize(int count) {
    numbers.resize(count * record_bytes_);
    tags.resize(std::size_t{2} * count);
  }

  /// The bytes of these particles, for `append`.
  [[nodiscard]] std::string bytes_of(std::span<const int> chosen) const;
  void append(std::string_view bytes);

  /// Calls `change(n, numbers)` with the first three Vec4 of each.
  void change_each(const std::function<void(int, std::span<double, record_size>)>& change);
  /// Gives the particles their cells and offsets in another grid.
  void regrid(const CellGrid& from, const Context& to);

  std::vector<std::byte> numbers;
  std::vector<int> tags;

 private:
  Precision precision_;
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

  void pack(const Arrays& from, const Host::Selection& chosen, Message& message);
  void unpack(const Message& message, const Arrays& to, const Host::Selection& chosen);

  /// Where so many particles go that come from a partner.
  using Destination = std::function<std::pair<Arrays, Host::Selection>(int partner, int count)>;
  /// Sends each of the slab's partners its selection, in records of `size` numbers, and takes theirs. All
  /// ranks call this. `meanwhile` runs while they travel. Returns the bytes that it sent.
  std::size_t trade(const Arrays& from, std::span<const Host::Selection> chosen, int size,
                    const std::function<void()>& meanwhile, const Destination& destination);

 private:
  /// From the device, or to it if the bytes are constant.
  template <class Byte>
  void move(const Arrays& arrays, const Host::Selection& chosen, int size, std::span<Byte> numbers,
            std::span<Byte> tags);
  [[nodiscard]] std::size_t record_bytes(int size) const { return size * size_of(context_.scheme.precision); }

  const Context& context_;
  Ints tags_;
  Reals numbers_;
  std::size_t mailbox_bytes_ = 0;
};

}  // namespace fieldline::sph
