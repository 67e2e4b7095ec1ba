#include "fieldline/device/sort.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "fieldline/base/lists.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

FIELDLINE_DEVICE_SUITE(Sort);
FIELDLINE_DEVICE_SUITE(Scan);

/// Around the ends of a group, of a tile and of a share.
constexpr std::array lengths{0, 1, 2, 255, 257, 2048, 4097, 8191, 8192, 70001};

template <class Key>
void expect_stable_sort(const Device& device, int length, int bits, Key varying) {
  std::mt19937_64 random(length + bits);
  std::vector<Key> keys(length);
  for (Key& key : keys) key = static_cast<Key>(random()) | ~varying;
  const Key mask = bits == 8 * sizeof(Key) ? ~Key{0} : (Key{1} << bits) - 1;
  std::vector<int> order = indices(length);
  const auto device_keys = device.upload(keys);
  const auto values = device.upload(order);
  sort_pairs(device, device_keys, values, bits);
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return (keys[a] & mask) < (keys[b] & mask); });
  std::vector<Key> sorted(length);
  for (int i = 0; i < length; ++i) sorted[i] = keys[order[i]];
  EXPECT_TRUE(values.download() == order && device_keys.download() == sorted) << length << ", " << bits;
}

TEST_P(Sort, IsStableAtEveryLengthAndNumberOfBits) {
  for (const int length : lengths) {
    expect_stable_sort<std::uint32_t>(device(), length, 32, ~0U);
    expect_stable_sort<std::uint64_t>(device(), length, 64, ~0ULL);
  }
  for (const int bits : {0, 1, 8, 9, 21}) expect_stable_sort<std::uint32_t>(device(), 9000, bits, ~0U);
  expect_stable_sort<std::uint64_t>(device(), 9000, 37, ~0ULL);
  expect_stable_sort<std::uint32_t>(device(), 9000, 32, 0x10001);
  if (device().info().is_gpu) expect_stable_sort<std::uint32_t>(device(), 9000001, 32, ~0U);
}

TEST_P(Sort, FindsTheOrderOfAPartAndRefusesWhatDoesNotFit) {
  RadixSort<std::uint32_t> sort(device(), 5);
  auto keys = device().upload(std::vector<std::uint32_t>{7, 2, 7, 0, 1});
  auto order = device().allocate<int>(5);
  sort.find_order(keys, order, 4, 3);
  EXPECT_THAT(order.download(), testing::ElementsAre(3, 1, 0, 2, testing::_));
  EXPECT_ERROR(sort.sort(keys, order, 6, 3), InputError, "capacity of 5 pairs");
  EXPECT_ERROR(sort.sort(keys, order, 5, 33), InputError, "0 to 32 bits");
  EXPECT_ERROR(sort_pairs(device(), keys, device().allocate<int>(4)), InputError, "5 keys and 4 values");
}

template <class T>
void expect_exact_sums(const Device& device, int length, T unit) {
  std::mt19937 random(length);
  std::vector<T> values(length), sums(length);
  for (T& value : values) value = unit * (static_cast<int>(random() % 19) - 9);
  std::exclusive_scan(values.begin(), values.end(), sums.begin(), T{0});
  const auto buffer = device.upload(values);
  EXPECT_TRUE(exclusive_scan(device, buffer).download() == sums) << length;
  EXPECT_EQ(reduce(device, buffer), std::accumulate(values.begin(), values.end(), T{0}));
  if (length == 0) return;
  EXPECT_EQ(reduce(device, buffer, Reduction::minimum), *std::min_element(values.begin(), values.end()));
  EXPECT_EQ(reduce(device, buffer, Reduction::maximum), *std::max_element(values.begin(), values.end()));
}

TEST_P(Scan, SumsAndExtremesAreExactAtEveryLength) {
  for (const int length : lengths) {
    expect_exact_sums<int>(device(), length, 1);
    expect_exact_sums<std::int64_t>(device(), length, std::int64_t{1} << 40);
    expect_exact_sums<float>(device(), length, 0.25F);
    expect_exact_sums<double>(device(), length, 0.25);
  }
  expect_exact_sums<int>(device(), 2100001, 1);
}

TEST_P(Scan, PassesOnNotANumberAndKnowsTheExtremesOfNothing) {
  std::vector<double> values(5000, 1.0);
  values[3001] = NAN;
  for (const Reduction reduction : {Reduction::sum, Reduction::minimum, Reduction::maximum})
    EXPECT_TRUE(std::isnan(reduce(device(), device().upload(values), reduction)));
  EXPECT_EQ(reduce(device(), Buffer<float>(), Reduction::minimum), INFINITY);
  EXPECT_EQ(reduce(device(), Buffer<int>(), Reduction::maximum), std::numeric_limits<int>::min());
}

}  // namespace
}  // namespace fieldline
