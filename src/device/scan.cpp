#include "fieldline/device/scan.hpp"

#include <limits>

#include "device/shares.hpp"
#include "embedded.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline {
namespace {

constexpr std::size_t tile = 2048, most_groups = 1024;

template <class element>
struct Combine {
#include "device/kernels/combine.h"
};

template <class T>
struct Kernels : WorkItem {
  /// A long sum of floats, one after another, would lose digits.
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, T>;

  template <int reduction>
  static T fold(T neutral, const T* first, const T* end) {
    Wide all = neutral;
    for (; first < end; ++first) all = Combine<Wide>::combine(reduction, all, *first);
    return static_cast<T>(all);
  }
  static T fold(int reduction, T neutral, const T* first, const T* end) {
    return (reduction == 0 ? fold<0> : reduction == 1 ? fold<1> : fold<2>)(neutral, first, end);
  }

  void reduce_shares(int64 count, int64 share, int reduction, T neutral, const T* values, T* partials) {
    const int64 first = group[0] * share;
    partials[group[0]] = fold(reduction, neutral, values + first, values + std::min(first + share, count));
  }
  void scan_shares(int64 count, int64 share, const T* partials, const T* values, T* sums) {
    Wide sum = fold<0>(0, partials, partials + group[0]);
    for (int64 i = group[0] * share, end = std::min(i + share, count); i < end; ++i)
      sums[i] = static_cast<T>(std::exchange(sum, sum + values[i]));
  }
};

template <class T>
Program scan_program() {
  return {{kernel_file("device/kernels/group_scan.h"), kernel_file("device/kernels/combine.h"),
           kernel_file("device/kernels/scan.h")},
          [](std::string_view name, const Specialization&) {
            return name == "scan_shares" ? native_group_kernel<&Kernels<T>::scan_shares>()
                                         : native_group_kernel<&Kernels<T>::reduce_shares>();
          }};
}

template <class T>
Specialization scan_specialization() {
  return {std::is_same_v<T, double> ? Precision::float64 : Precision::float32,
          {{"ELEMENT", std::is_floating_point_v<T> ? "scalar"
                       : sizeof(T) == 8            ? "int64"
                                                   : "int"}}};
}

void require_length(std::size_t count, std::size_t length) {
  if (count > length) throw DeviceError("{} values were asked for, of a buffer that holds {}", count, length);
}

}  // namespace

template <class T>
Scanner<T>::Scanner(const Device& device)
    : reduce_(device.kernel<void(int64, int64, int, T, In<T>, Out<T>)>(scan_program<T>(), "reduce_shares",
                                                                       scan_specialization<T>())),
      scan_(device.kernel<void(int64, int64, In<T>, In<T>, Out<T>)>(scan_program<T>(), "scan_shares",
                                                                    scan_specialization<T>())),
      partials_(device.allocate<T>(most_groups)) {}

template <class T>
T Scanner<T>::reduce(const Buffer<T>& values, std::size_t count, Reduction reduction) const {
  require_length(count, values.size());
  using Limits = std::numeric_limits<T>;
  const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max(),
          lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  const T neutral = reduction == Reduction::sum ? 0 : reduction == Reduction::minimum ? highest : lowest;
  const Shares shares(count, tile, most_groups);
  reduce_(shares.grid(), count, shares.length, static_cast<int>(reduction), neutral, values, partials_);
  std::vector<T> partials(shares.groups);
  partials_.read(partials);
  return Kernels<T>::fold(static_cast<int>(reduction), neutral, partials.data(),
                          partials.data() + partials.size());
}

template <class T>
void Scanner<T>::scan(const Buffer<T>& values, std::size_t count, const Buffer<T>& sums) const {
  require_length(count, std::min(values.size(), sums.size()));
  const Shares shares(count, tile, most_groups);
  if (shares.groups > 1) reduce_(shares.grid(), count, shares.length, 0, 0, values, partials_);
  scan_(shares.grid(), count, shares.length, partials_, values, sums);
}

template class Scanner<std::int32_t>;
template class Scanner<std::int64_t>;
template class Scanner<float>;
template class Scanner<double>;

}  // namespace fieldline
