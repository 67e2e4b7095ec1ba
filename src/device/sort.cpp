#include "fieldline/device/sort.hpp"

#include "device/kernel_files.hpp"
#include "device/segments.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline {
namespace {

constexpr int digit_bits = 8, digits = 1 << digit_bits;
/// The indices of a whole last tile must stay below 2^31.
constexpr std::size_t most_pairs = 2147000000;

template <class sort_key>
struct Host : HostTypes {
#include "device/kernels/sort_pass.h"
};

template <class sort_key>
struct Kernels : WorkItem {
#include "device/kernels/sort_pass.h"

  void count_digits(SortPass pass) {
    // Two tallies, since a run of equal digits would wait on one.
    int tally[2][digits] = {};
    for (int i = group[0] * pass.segment, end = i + std::min(pass.segment, pass.count - i); i < end; ++i)
      ++tally[i & 1][pass.keys[i] >> pass.shift & pass.mask];
    for (int digit = 0; digit < digits; ++digit)
      pass.counts[digit * group_count[0] + group[0]] = tally[0][digit] + tally[1][digit];
  }
  void scatter_digits(SortPass pass, const int* values, sort_key* new_keys, int* new_values) {
    constexpr int ahead = 16;  // a cache line of values
    int next[digits];
    for (int digit = 0; digit < digits; ++digit) next[digit] = pass.counts[digit * group_count[0] + group[0]];
    for (int i = group[0] * pass.segment, end = i + std::min(pass.segment, pass.count - i); i < end; ++i) {
      const sort_key key = pass.keys[i];
      const int to = next[key >> pass.shift & pass.mask]++;
      new_keys[to] = key;
      new_values[to] = values != nullptr ? values[i] : i;
      __builtin_prefetch(new_keys + to + ahead, 1);
      __builtin_prefetch(new_values + to + ahead, 1);
    }
  }
};

template <class Key>
Program sort_program() {
  return {
      kernel_files_in("device/kernels/", {"bits", "group_scan", "sort_pass", "sort"}),
      [](std::string_view name, const Specialization&) {
        return kernel_named<per_group<&Kernels<Key>::count_digits>, per_group<&Kernels<Key>::scatter_digits>>(
            name);
      }};
}

/// As many keys as the group's local memory holds.
template <class Key>
std::size_t tile_of(const DeviceInfo& device) {
  return Segments::group_items * (device.local_memory_bytes >= 48 << 10 ? 128 : 64) / sizeof(Key);
}

template <class Key>
Specialization sort_specialization(std::size_t tile) {
  return Specialization{Precision::float32,
                        {{"ELEMENT", "int"}, {"sort_key", sizeof(Key) == 8 ? "uint64" : "unsigned"}}}
      .define("RUN", tile / Segments::group_items);
}

std::size_t checked_capacity(std::size_t capacity) {
  if (capacity > most_pairs)
    throw InputError("{} pairs are past the sort's limit of {}", capacity, most_pairs);
  return capacity;
}

}  // namespace

template <class Key>
RadixSort<Key>::RadixSort(const Device& device, std::size_t capacity)
    : tile_(tile_of<Key>(device.info())),
      most_groups_(device.info().backend == "cpu" ? device.info().compute_units : most_pairs),
      kernels_(device, sort_program<Key>(), sort_specialization<Key>(tile_)),
      scanner_(device),
      spare_keys_(device.allocate<Key>(checked_capacity(capacity))),
      spare_values_(device.allocate<int>(capacity)),
      counts_(device.allocate<int>(digits * std::min(most_groups_, pieces(capacity, tile_)))) {}

template <class Key>
void RadixSort<Key>::run(Buffer<Key>& keys, Buffer<int>& values, std::size_t count, int bits,
                         bool numbers_values) {
  const std::size_t capacity = spare_keys_.size();
  if (keys.size() != capacity || values.size() != capacity || count > capacity)
    throw InputError("a sort with a capacity of {} pairs was asked for {} of {} keys and {} values", capacity,
                     count, keys.size(), values.size());
  if (bits < 0 || bits > 8 * static_cast<int>(sizeof(Key)))
    throw InputError("a key has 0 to {} bits, not {}", 8 * sizeof(Key), bits);
  const Segments segments(count, tile_, most_groups_);
  for (int shift = 0; shift < bits || numbers_values; shift += digit_bits) {
    const int mask = (1 << std::min(digit_bits, bits - shift)) - 1;
    const typename Host<Key>::SortPass pass{
        static_cast<int>(count), static_cast<int>(segments.length), shift, mask, keys, counts_};
    kernels_.launch("count_digits", segments.grid(), pass);
    scanner_.scan(counts_, digits * segments.groups, counts_);
    kernels_.launch("scatter_digits", segments.grid(), pass,
                    std::exchange(numbers_values, false) ? Buffer<int>() : values, spare_keys_,
                    spare_values_);
    std::swap(keys, spare_keys_);
    std::swap(values, spare_values_);
  }
}

template <class Key>
std::size_t RadixSort<Key>::device_bytes() const {
  return spare_keys_.memory().bytes() + spare_values_.memory().bytes() + counts_.memory().bytes();
}

template <class Key>
void sort_pairs(const Device& device, const Buffer<Key>& keys, const Buffer<int>& values, int bits) {
  Buffer<Key> sorted_keys = keys;
  Buffer<int> sorted_values = values;
  RadixSort<Key>(device, keys.size()).sort(sorted_keys, sorted_values, keys.size(), bits);
  if (sorted_keys.memory().allocation() == keys.memory().allocation()) return;
  keys.memory().copy_from(sorted_keys.memory());
  values.memory().copy_from(sorted_values.memory());
}

template class RadixSort<std::uint32_t>;
template class RadixSort<std::uint64_t>;
template void sort_pairs(const Device&, const Buffer<std::uint32_t>&, const Buffer<int>&, int);
template void sort_pairs(const Device&, const Buffer<std::uint64_t>&, const Buffer<int>&, int);

}  // namespace fieldline
