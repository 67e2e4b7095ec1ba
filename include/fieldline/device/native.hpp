#pragma once

// The kernel dialect as plain C++. Include a kernel's source inside a struct and hand its functions to
// `native_kernel`:
//
//   template <class real>
//   struct Kernels : fieldline::WorkItem {
//     using scalar = real;
//   #include "kernels.h"
//   };
//
// Work items run one after another, so kernels with FL_BARRIER or FL_LOCAL need a loop nest of their own.

#include <array>
#include <atomic>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

#include "fieldline/device/binary16.hpp"
#include "fieldline/device/program.hpp"

#define FL_KERNEL
#define FL_GROUP_LIMIT(items, resident_groups)
#ifdef __SANITIZE_ADDRESS__  // instrumenting the flattened kernels would take the compiler very long
#define FL_INLINE static
#define FL_UNROLL
#else
#define FL_INLINE [[gnu::always_inline]] static inline
#define FL_UNROLL _Pragma("GCC unroll 32")
#endif
#define FL_FUNCTION static
#define FL_GLOBAL
#define FL_ADD_TO(address, value) (*(address) += (value))
#define FL_CONSTANT(value) (static_cast<scalar>(value))
#define FL_LANES (static_cast<int>(sizeof(real) / sizeof(scalar)))
#define FL_LOAD_LANES(address) (::fieldline::LaneAccess<real>::load(address))
#define FL_GROUP_ID(axis) (this->group[axis])
#define FL_GROUP_COUNT(axis) (this->group_count[axis])
#define FL_GROUP_SIZE(axis) (this->group_size[axis])
#define FL_LOCAL_ID(axis) (this->local[axis])
#define FL_GLOBAL_ID(axis) (static_cast<int64>(FL_GROUP_ID(axis)) * FL_GROUP_SIZE(axis) + FL_LOCAL_ID(axis))

namespace fieldline {

using int64 = std::int64_t;

/// The position of a work item in its launch, and the dialect's functions on single numbers. Their SIMD
/// counterparts are found by argument-dependent lookup.
struct WorkItem {
  using int64 = fieldline::int64;
  std::array<int, 3> group{}, group_count{}, local{}, group_size{};
};

template <class Real>
struct LaneAccess {
  static Real load(const Real* address) { return *address; }
};

/// The dialect's functions on single numbers. Kernels outside the namespace `fieldline` need
/// `using namespace fieldline::dialect`.
inline namespace dialect {

using std::atan2, std::cos, std::exp, std::fabs, std::floor, std::log, std::log1p, std::pow, std::sin,
    std::sqrt;

template <std::floating_point Real>
Real inverse_sqrt(Real x) {
  return 1 / std::sqrt(x);
}
template <std::floating_point Real>
Real nearest_integer(Real x) {
  return std::nearbyint(x);
}
template <std::floating_point Real>
Real smaller(Real a, Real b) {
  return a < b ? a : b;
}
template <std::floating_point Real>
Real larger(Real a, Real b) {
  return a > b ? a : b;
}
template <std::floating_point Real>
Real choose_by_sign(Real sign, Real if_negative, Real otherwise) {
  return sign < 0 ? if_negative : otherwise;
}
template <std::floating_point Real>
bool any_negative(Real x) {
  return x < 0;
}
template <std::floating_point Real>
Real sum_lanes(Real x) {
  return x;
}
template <std::floating_point Real>
Real lane(Real x, int /*index*/) {
  return x;
}
template <std::floating_point Real>
void store_lanes(Real* address, Real x) {
  *address = x;
}
inline int take_ticket(int* counter) {
  return std::atomic_ref(*counter).fetch_add(1, std::memory_order_relaxed);
}

}  // namespace dialect

namespace detail {

/// Calls `body` for each group of the grid, on all threads.
void for_each_group(const Grid& grid, const std::function<void(const WorkItem&)>& body);

template <class T>
constexpr Parameter native_parameter() {
  using Element = std::remove_pointer_t<T>;
  return {std::is_pointer_v<T>, std::is_floating_point_v<Element>, sizeof(Element)};
}

template <auto function, bool per_group, class Kernels, class... Parameters>
NativeKernel wrap_native(void (Kernels::* /*function*/)(Parameters...)) {
  const auto run = [](const Grid& grid, std::span<const void* const> arguments) {
    for_each_group(grid, [&](const WorkItem& first_item) {
      [&]<std::size_t... index>(std::index_sequence<index...>) {
        Kernels item{first_item};
        const std::array<int, 3> size = per_group ? std::array{1, 1, 1} : item.group_size;
        for (item.local[2] = 0; item.local[2] < size[2]; ++item.local[2])
          for (item.local[1] = 0; item.local[1] < size[1]; ++item.local[1])
            for (item.local[0] = 0; item.local[0] < size[0]; ++item.local[0])
              (item.*function)(*static_cast<const Parameters*>(arguments[index])...);
      }
      (std::index_sequence_for<Parameters...>());
    });
  };
  return {run, {native_parameter<Parameters>()...}};
}

}  // namespace detail

/// Runs a kernel written in the dialect once for each work item.
template <auto function>
NativeKernel native_kernel() {
  return detail::wrap_native<function, false>(function);
}

/// Runs a hand-written loop nest once for each group. It takes the parameters of the kernel it stands in for.
template <auto function>
NativeKernel native_group_kernel() {
  return detail::wrap_native<function, true>(function);
}

}  // namespace fieldline
