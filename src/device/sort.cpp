#include "fieldline/device/sort.hpp"

#include "device/shares.hpp"
#include "embedded.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline {
namespace {

constexpr int digit_bits = 8, digits = 1 << digit_bits;
/// Leaves room for a last tile below 2^31.
constexpr std::size_t most_pairs = 2147000000;

template <class Key>
struct Kernels : WorkItem {
  void count_digits(int count, int share, int shift, int mask, const Key* keys, int* counts) {
    // Two tallies, since a run of equal digits would wait on one.
    int tally[2][digits] = {};
    for (int i = group[0] * share, end = i + std::min(share, count - i); i < end; ++i)
      ++tally[i & 1][keys[i] >> shift & mask];
    for (int digit = 0; digit < digits; ++digit)
      counts[digit * group_count[0] + group[0]] = tally[0][digit] + tally[1][digit];
  }
  void scatter_digits(int count, int share, int shift, int mask, const int* starts, const Key* keys,
                      const int* values, Key* new_keys, int* new_values) {
    int next[digits];
    for (int digit = 0; digit < digits; ++digit) next[digit] = starts[digit * group_count[0] + group[0]];
    for (int i = group[0] * share, end = i + std::min(share, count - i); i < end; ++i) {
      const Key key = keys[i];
      const int to = next[key >> shift & mask]++;
      new_keys[to] = key;
      new_values[to] = values != nullptr ? values[i] : i;
      __builtin_prefetch(new_keys + to + 16, 1);
      __builtin_prefetch(new_values + to + 16, 1);
    }
  }
};

template <class Key>
Program sort_program() {
  return {{kernel_file("device/kernels/bits.h"), kernel_file("device/kernels/group_scan.h"),
           kernel_file("device/kernels/sort.h")},
          [](std::string_view name, const Specialization&) {
            return name == "count_digits" ? native_group_kernel<&Kernels<Key>::count_digits>()
                                          : native_group_kernel<&Kernels<Key>::scatter_digits>();
          }};
}

/// As many keys as the group's local memory holds.
template <class Key>
std::size_t tile_of(const DeviceInfo& device) {
  return Shares::group_items * (device.local_memory_bytes >= 48 << 10 ? 128 : 64) / sizeof(Key);
}

template <class Key>
Specialization sort_specialization(std::size_t tile) {
  return Specialization{Precision::float32,
                        {{"ELEMENT", "int"}, {"KEY", sizeof(Key) == 8 ? "uint64" : "unsigned"}}}
      .define("RUN", tile / Shares::group_items);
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
      count_(device.kernel<void(int, int, int, int, In<Key>, Out<int>)>(sort_program<Key>(), "count_digits",
                                                                        sort_specialization<Key>(tile_))),
      scatter_(device.kernel<void(int, int, int, int, In<int>, In<Key>, In<int>, Out<Key>, Out<int>)>(
          sort_program<Key>(), "scatter_digits", sort_specialization<Key>(tile_))),
      scanner_(device),
      spare_keys_(device.allocate<Key>(checked_capacity(capacity))),
      spare_values_(device.allocate<int>(capacity)),
      counts_(device.allocate<int>(digits * std::min(most_groups_, pieces(capacity, tile_)))) {}

template <class Key>
void RadixSort<Key>::run(Buffer<Key>& keys, Buffer<int>& values, std::size_t count, int bits,
                         bool numbers_values) {
  const std::size_t capacity = spare_keys_.size();
  if (keys.size() != capacity || values.size() != capacity || count > capacity)
    throw InputError("a sort with room for {} pairs was asked for {} of {} keys and {} values", capacity,
                     count, keys.size(), values.size());
  if (bits < 0 || bits > 8 * static_cast<int>(sizeof(Key)))
    throw InputError("a key has 0 to {} bits, not {}", 8 * sizeof(Key), bits);
  const Shares shares(count, tile_, most_groups_);
  for (int shift = 0; shift < bits || numbers_values; shift += digit_bits) {
    const int mask = (1 << std::min(digit_bits, bits - shift)) - 1;
    count_(shares.grid(), count, shares.length, shift, mask, keys, counts_);
    scanner_.scan(counts_, digits * shares.groups, counts_);
    scatter_(shares.grid(), count, shares.length, shift, mask, counts_, keys,
             std::exchange(numbers_values, false) ? Buffer<int>() : values, spare_keys_, spare_values_);
    std::swap(keys, spare_keys_);
    std::swap(values, spare_values_);
  }
}

template <class Key>
void RadixSort<Key>::sort(Buffer<Key>& keys, Buffer<int>& values, std::size_t count, int bits) {
  run(keys, values, count, bits, false);
}

template <class Key>
void RadixSort<Key>::find_order(Buffer<Key>& keys, Buffer<int>& order, std::size_t count, int bits) {
  run(keys, order, count, bits, true);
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
