#pragma once

// Stable radix sort of keys with a value each. `Key` is std::uint32_t or std::uint64_t.

#include "fieldline/device/scan.hpp"

namespace fieldline {

/// Keeps its kernels and its work space for many sorts of buffers that hold `capacity` pairs, below 2^31.
template <class Key>
class RadixSort {
 public:
  RadixSort(const Device& device, std::size_t capacity);

  /// Queues a sort of the first `count` pairs by the lowest `bits` bits of their keys. The handles may be
  /// exchanged for those of the work space, so what lay beyond `count` is lost.
  void sort(Buffer<Key>& keys, Buffer<int>& values, std::size_t count, int bits) {
    run(keys, values, count, bits, false);
  }
  /// The same for the values 0, 1, 2, ..., which `order` need not hold.
  void find_order(Buffer<Key>& keys, Buffer<int>& order, std::size_t count, int bits) {
    run(keys, order, count, bits, true);
  }

  [[nodiscard]] std::size_t device_bytes() const;

 private:
  void run(Buffer<Key>& keys, Buffer<int>& values, std::size_t count, int bits, bool numbers_values);

  std::size_t tile_, most_groups_;
  KernelSet kernels_;
  Scanner<int> scanner_;
  Buffer<Key> spare_keys_;
  Buffer<int> spare_values_, counts_;
};

/// Sorts two buffers of one length in place.
template <class Key>
void sort_pairs(const Device& device, const Buffer<Key>& keys, const Buffer<int>& values,
                int bits = 8 * sizeof(Key));

}  // namespace fieldline
