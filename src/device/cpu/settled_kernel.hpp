#pragma once

// Kernels that are launched again and again on the same arrays. Each thread begins with the same groups every
// time, whose data its caches may still hold, and helps the others when it is done.

#include "fieldline/device/native.hpp"

namespace fieldline {

/// Calls `body(first, last)` for ranges that cover the groups, on all threads.
void for_each_settled_range(int groups, const std::function<void(int, int)>& body);

// GCC 12 would let the linker merge these between the instruction sets.
namespace {

template <auto function, class Kernels, class... Parameters, std::size_t... index>
void run_settled(void (Kernels::* /*function*/)(Parameters...), int groups,
                 std::span<const void* const> arguments, std::index_sequence<index...> /*indices*/) {
  for_each_settled_range(groups, [&](int first, int last) {
    Kernels item{WorkItem{{first, 0, 0}, {groups, 1, 1}}};
    for (; item.group[0] < last; ++item.group[0])
      (item.*function)(*static_cast<const Parameters*>(arguments[index])...);
  });
}

/// As `native_group_kernel`, for a grid of one axis.
template <auto function>
NativeKernel native_settled_kernel() {
  return []<class Kernels, class... Parameters>(void (Kernels::*)(Parameters...)) {
    const auto run = [](const Grid& grid, std::span<const void* const> arguments) {
      run_settled<function>(function, static_cast<int>(grid.groups[0]), arguments,
                            std::index_sequence_for<Parameters...>());
    };
    return NativeKernel{run, {detail::native_parameter<Parameters>()...}};
  }(function);
}

}  // namespace
}  // namespace fieldline
