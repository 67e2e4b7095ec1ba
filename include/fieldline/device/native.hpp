#pragma once

// The kernel language as plain C++. Include a kernel's source inside a struct and hand its functions to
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
#include "fieldline/device/parameters.hpp"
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
// A struct by value would be copied for each work item; of this copy, the compiler keeps only what is used.
// NOLINTBEGIN(bugprone-macro-parentheses): they declare the names
#define FL_PARAMETER(Struct, name) const Struct& name##_given
#define FL_UNPACK(Struct, name) [[maybe_unused]] Struct name = name##_given
// NOLINTEND(bugprone-macro-parentheses)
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
template <class Element>
using KernelArray = Element*;
template <class Element>
using RestrictedArray = Element* __restrict;

/// The position of a work item in its launch.
struct WorkItem {
  using int64 = fieldline::int64;
  template <class Element>
  using KernelArray = fieldline::KernelArray<Element>;
  template <class Element>
  using RestrictedArray = fieldline::RestrictedArray<Element>;

  std::array<int, 3> group{}, group_count{}, local{}, group_size{};
};

template <class Real>
struct LaneAccess {
  static Real load(const Real* address) { return *address; }
};

/// The kernel language's functions on single numbers; argument-dependent lookup finds their SIMD
/// counterparts. Kernels outside the namespace `fieldline` need `using namespace fieldline::dialect`.
inline namespace dialect {

using std::atan2, std::cos, std::exp, std::fabs, std::floor, std::log, std::log1p, std::pow, std::sin,
    std::sqrt;

auto inverse_sqrt(std::floating_point auto x) { return 1 / std::sqrt(x); }
auto nearest_integer(std::floating_point auto x) { return std::nearbyint(x); }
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
bool any_negative(std::floating_point auto x) { return x < 0; }
auto sum_lanes(std::floating_point auto x) { return x; }
auto lane(std::floating_point auto x, int /*index*/) { return x; }
template <std::floating_point Real>
void store_lanes(Real* address, Real x) {
  *address = x;
}
inline int take_ticket(int* counter) {
  return std::atomic_ref(*counter).fetch_add(1, std::memory_order_relaxed);
}

}  // namespace dialect

namespace detail {

/// Calls `run(body, first item)` for each group of the grid, on all threads.
void for_each_group(const Grid& grid, void (*run)(const void*, const WorkItem&), const void* body);

/// Whether the function in the `__PRETTY_FUNCTION__` of `signature_with` has that name.
[[nodiscard]] bool is_named(const char* signature, std::string_view name);

// The functions from here on are static, as GCC 12 would let the linker merge those of two instruction sets.

template <auto function>
static const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

/// Makes a parameter of the arguments that travel for it, one for each number or pointer in it. It does not
/// depend on the kernel, so each struct's code is compiled once.
struct ArgumentReader {
  const void* const*& next;

  template <class T>
  [[gnu::noinline]] T operator()(std::type_identity<T> /*type*/) const {
    if constexpr (ParameterStruct<T>)
      return from_members<T>(*this);
    else
      return *static_cast<const T*>(*next++);
  }
};

/// Lists those arguments.
struct ArgumentLister {
  std::vector<Parameter>& all;

  template <class T>
  [[gnu::noinline]] T operator()(std::type_identity<T> /*type*/) const {
    if constexpr (ParameterStruct<T>) {
      return from_members<T>(*this);
    } else {
      using Element = std::remove_pointer_t<T>;
      all.push_back({std::is_pointer_v<T>, std::is_floating_point_v<Element>, sizeof(Element)});
      return {};
    }
  }
};

/// A way to cover a grid with calls of `body(item)`.
template <bool is_once_per_group>
struct GridLoop {
  template <class Kernels, class Body>
  static void run(const Grid& grid, const Body& shared_body) {
    const auto run_group = [](const void* shared, const WorkItem& first_item) {
      const Body body =
          *static_cast<const Body*>(shared);  // no store of the kernel can then change its arguments
      Kernels item{first_item};
      const std::array<int, 3> size = is_once_per_group ? std::array{1, 1, 1} : item.group_size;
      for (item.local[2] = 0; item.local[2] < size[2]; ++item.local[2])
        for (item.local[1] = 0; item.local[1] < size[1]; ++item.local[1])
          for (item.local[0] = 0; item.local[0] < size[0]; ++item.local[0]) body(item);
    };
    for_each_group(grid, run_group, &shared_body);
  }
};

template <auto function, class Loop, class Kernels, class... Parameters>
static NativeKernel wrap_native(void (Kernels::* /*function*/)(Parameters...)) {
  struct Launch {
    Launch(const Grid& grid, const std::decay_t<Parameters>&... values) {
      Loop::template run<Kernels>(grid, [=](Kernels& item) { (item.*function)(values...); });
    }
  };
  NativeKernel kernel{
      +[](const Grid& grid, std::span<const void* const> arguments) {
        [[maybe_unused]] const void* const* next = arguments.data();
        // Only braces evaluate their arguments in order.
        const Launch launch{grid, ArgumentReader{next}(std::type_identity<std::decay_t<Parameters>>())...};
      },
      {}};
  (ArgumentLister{kernel.parameters}(std::type_identity<std::decay_t<Parameters>>()), ...);
  return kernel;
}

/// A function with its loop over the grid.
template <auto its_function, class ItsLoop>
struct Looped {
  static constexpr auto function = its_function;
  using Loop = ItsLoop;
};

template <auto kernel>
static NativeKernel kernel_if_named(std::string_view name) {
  using Entry = std::conditional_t<std::is_class_v<decltype(kernel)>, decltype(kernel),
                                   Looped<kernel, GridLoop<false>>>;
  if (!is_named(signature_with<Entry::function>(), name)) return {};
  return wrap_native<Entry::function, typename Entry::Loop>(Entry::function);
}

}  // namespace detail

/// Runs a kernel once for each work item.
template <auto function>
static NativeKernel native_kernel() {
  return detail::wrap_native<function, detail::GridLoop<false>>(function);
}

/// Runs a hand-written loop nest once for each group. It takes the parameters of the kernel it stands in for.
template <auto function>
static NativeKernel native_group_kernel() {
  return detail::wrap_native<function, detail::GridLoop<true>>(function);
}

/// Marks such a loop nest for `kernel_named`.
template <auto function>
constexpr detail::Looped<function, detail::GridLoop<true>> per_group{};

/// The one of these member functions that has the name, or else the empty kernel.
template <auto... kernels>
static NativeKernel kernel_named(std::string_view name) {
  for (const auto find : {&detail::kernel_if_named<kernels>...})
    if (NativeKernel kernel = find(name)) return kernel;
  return {};
}

}  // namespace fieldline
