#include "fieldline/device/scan.hpp"

#include <limits>

#include "device/kernel_files.hpp"
#include "device/segments.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline {
namespace {

/// A tile is one round of a group in scan.h. Each group adds up the sums of all groups before it, so they
/// must be few.
constexpr std::size_t tile = 2048, most_groups = 1024;

template <class element>
struct Host : HostTypes {
#include "device/kernels/scan_pass.h"
};

template <class element>
struct Combine {
#include "device/kernels/combine.h"
};

template <class T>
struct Kernels : WorkItem {
  using element = T;
#include "device/kernels/scan_pass.h"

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

  void reduce_segments(ScanPass pass, int reduction, T neutral) {
    const int64 first = group[0] * pass.segment, end = std::min(first + pass.segment, pass.count);
    pass.partials[group[0]] = fold(reduction, neutral, pass.values + first, pass.values + end);
  }
  void scan_segments(ScanPass pass, T* sums) {
    Wide sum = fold<0>(0, pass.partials, pass.partials + group[0]);
    for (int64 i = group[0] * pass.segment, end = std::min(i + pass.segment, pass.count); i < end; ++i)
      sums[i] = static_cast<T>(std::exchange(sum, sum + pass.values[i]));
  }
};

template <class T>
Program scan_program() {
  return {
      kernel_files_in("device/kernels/", {"group_scan", "combine", "scan_pass", "scan"}),
      [](std::string_view name, const Specialization&) {
        return kernel_named<per_group<&Kernels<T>::reduce_segments>, per_group<&Kernels<T>::scan_segments>>(
            name);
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
    : kernels_(device, scan_program<T>(), scan_specialization<T>()),
      partials_(device.allocate<T>(most_groups)) {}

template <class T>
T Scanner<T>::reduce(const Buffer<T>& values, std::size_t count, Reduction reduction) const {
  require_length(count, values.size());
  using Limits = std::numeric_limits<T>;
  const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max(),
          lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  const T neutral = reduction == Reduction::sum ? 0 : reduction == Reduction::minimum ? highest : lowest;
  const Segments segments(count, tile, most_groups);
  const typename Host<T>::ScanPass pass{static_cast<int64>(count), static_cast<int64>(segments.length),
                                        values, partials_};
  kernels_.launch("reduce_segments", segments.grid(), pass, reduction, neutral);
  std::vector<T> partials(segments.groups);
  partials_.read(partials);
  return Kernels<T>::fold(static_cast<int>(reduction), neutral, partials.data(),
                          partials.data() + partials.size());
}

template <class T>
void Scanner<T>::scan(const Buffer<T>& values, std::size_t count, const Buffer<T>& sums) const {
  require_length(count, std::min(values.size(), sums.size()));
  const Segments segments(count, tile, most_groups);
  const typename Host<T>::ScanPass pass{static_cast<int64>(count), static_cast<int64>(segments.length),
                                        values, partials_};
  if (segments.groups > 1) kernels_.launch("reduce_segments", segments.grid(), pass, Reduction::sum, T{0});
  kernels_.launch("scan_segments", segments.grid(), pass, sums);
}

template class Scanner<std::int32_t>;
template class Scanner<std::int64_t>;
template class Scanner<float>;
template class Scanner<double>;

}  // namespace fieldline
