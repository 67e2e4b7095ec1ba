#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace fieldline {

namespace detail {
class Backend;
class Stream;
struct Allocation;
}  // namespace detail

/// Untyped device memory. Copies share it, and it is freed with the last of them. Transfers are ordered on
/// the device's default queue and return when they are done.
class Memory {
 public:
  Memory() = default;
  explicit Memory(std::shared_ptr<detail::Allocation> allocation) : allocation_(std::move(allocation)) {}

  [[nodiscard]] std::size_t bytes() const;
  void write(std::size_t offset, std::span<const std::byte> from) const;
  void read(std::size_t offset, std::span<std::byte> to) const;
  /// Queues a copy of all of `source`, on the same device, to the start of this memory.
  void copy_from(const Memory& source) const;
  /// The bytes on the host for as long as the pointer lives, without a copy where the device shares the
  /// host's memory. After writing to them, what the device holds is unspecified.
  [[nodiscard]] std::shared_ptr<void> on_host() const;

  [[nodiscard]] const detail::Allocation* allocation() const { return allocation_.get(); }

 private:
  std::shared_ptr<detail::Allocation> allocation_;
};

/// An array of `T` on a device. The default one is empty, and reaches a kernel as a null pointer.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(Memory memory) : memory_(std::move(memory)) {}

  [[nodiscard]] std::size_t size() const { return memory_.bytes() / sizeof(T); }
  [[nodiscard]] const Memory& memory() const { return memory_; }

  void write(std::span<const T> from, std::size_t first = 0) const {
    memory_.write(first * sizeof(T), std::as_bytes(from));
  }
  void read(std::span<T> to, std::size_t first = 0) const {
    memory_.read(first * sizeof(T), std::as_writable_bytes(to));
  }
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size());
    read(values);
    return values;
  }

 private:
  Memory memory_;
};

}  // namespace fieldline
