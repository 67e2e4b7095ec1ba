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

/// Calls `body` for each group of the grid, on all threads.
void for_each_group(const Grid& grid, const std::function<void(const WorkItem&)>& body);

/// Whether the function in the `__PRETTY_FUNCTION__` of `signature_with` has that name.
[[nodiscard]] bool is_named(const char* signature, std::string_view name);

// The functions from here on are static, as GCC 12 would let the linker merge those of two instruction sets.

template <auto function>
static const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

/// A parameter from `make(std::type_identity<T>())` for each number or pointer in it.
template <class T, class Make>
static constexpr T assemble(const Make& make) {
  if constexpr (ParameterStruct<T>)
    return from_members<T>([&]<class Member>(std::type_identity<Member>) { return assemble<Member>(make); });
  else
    return make(std::type_identity<T>());
}

/// Calls `visit` with each argument that travels for these parameters, and returns their number.
template <class... Parameters, class Visit>
static constexpr std::size_t describe(const Visit& visit) {
  std::size_t count = 0;
  [[maybe_unused]] const auto make = [&]<class T>(std::type_identity<T>) {
    using Element = std::remove_pointer_t<T>;
    visit(count++, Parameter{std::is_pointer_v<T>, std::is_floating_point_v<Element>, sizeof(Element)});
    return T{};
  };
  (assemble<Parameters>(make), ...);
  return count;
}

template <class... Parameters>
constexpr auto flat_parameters = [] {
  std::array<Parameter, describe<Parameters...>([](std::size_t, Parameter) {})> all{};
  describe<Parameters...>([&](std::size_t index, Parameter parameter) { all[index] = parameter; });
  return all;
}();

/// A way to cover a grid with calls of `body(item)`.
template <bool is_once_per_group>
struct GridLoop {
  template <class Kernels, class Body>
  static void run(const Grid& grid, const Body& shared_body) {
    for_each_group(grid, [&](const WorkItem& first_item) {
      const Body body = shared_body;  // no store of the kernel can then change its arguments
      Kernels item{first_item};
      const std::array<int, 3> size = is_once_per_group ? std::array{1, 1, 1} : item.group_size;
      for (item.local[2] = 0; item.local[2] < size[2]; ++item.local[2])
        for (item.local[1] = 0; item.local[1] < size[1]; ++item.local[1])
          for (item.local[0] = 0; item.local[0] < size[0]; ++item.local[0]) body(item);
    });
  }
};

template <auto function, class Loop, class Kernels, class... Parameters>
static NativeKernel wrap_native(void (Kernels::* /*function*/)(Parameters...)) {
  struct Launch {
    Launch(const Grid& grid, const std::decay_t<Parameters>&... values) {
      Loop::template run<Kernels>(grid, [=](Kernels& item) { (item.*function)(values...); });
    }
  };
  const auto run = [](const Grid& grid, std::span<const void* const> arguments) {
    const void* const* next = arguments.data();
    [[maybe_unused]] const auto read = [&]<class T>(std::type_identity<T>) {
      return *static_cast<const T*>(*next++);
    };
    // Only braces evaluate their arguments in order.
    const Launch launch{grid, assemble<std::decay_t<Parameters>>(read)...};
  };
  constexpr auto parameters = flat_parameters<std::decay_t<Parameters>...>;
  return {run, {parameters.data(), parameters.data() + parameters.size()}};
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
