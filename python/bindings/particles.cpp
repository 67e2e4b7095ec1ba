// The neighbour search and the sort.

#include <nanobind/stl/array.h>

#include "bindings.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/device/sort.hpp"
#include "fieldline/particles/neighbors.hpp"

namespace fieldline::python {
namespace {

/// A period of 0 is none.
nb::object find_pairs(const SharedDevice& shared, const Triples<double>& points, double radius,
                      int dimensions, std::array<double, 3> periods) {
  return to_numpy<std::int64_t>(compute(shared, [&] {
    const Space space{dimensions,
                      {periods[0] > 0, periods[1] > 0, periods[2] > 0},
                      {{}, {periods[0], periods[1], periods[2]}}};
    const NeighborPairs found = neighbor_pairs(shared.device, points_of(points), radius, space);
    const std::size_t count = found.first.size();
    if (const std::size_t bytes = 24 * count; bytes > available_host_memory())
      throw InputError("the {} pairs need {}, which the host does not have; lower the radius", count,
                       format_bytes(static_cast<double>(bytes)));
    const auto first = found.first.memory().on_host(), second = found.second.memory().on_host();
    std::vector<std::array<std::int64_t, 2>> pairs(count);
    for (std::size_t n = 0; n < count; ++n)
      pairs[n] = {static_cast<const int*>(first.get())[n], static_cast<const int*>(second.get())[n]};
    return pairs;
  }));
}

template <class Key>
nb::object find_order(const SharedDevice& shared, const Numbers<Key>& keys, int bits) {
  return to_numpy<int>(compute(shared, [&] {
    RadixSort<Key> sorter(shared.device, keys.size());
    Buffer<Key> on_device = shared.device.upload(span_of(keys));
    Buffer<int> order = shared.device.allocate<int>(keys.size());
    sorter.find_order(on_device, order, keys.size(), bits);
    return order.download();
  }));
}

}  // namespace

void bind_particles(nb::module_& module) {
  module.def("find_pairs", find_pairs);
  module.def("find_order", find_order<std::uint32_t>);
  module.def("find_order", find_order<std::uint64_t>);
}

}  // namespace fieldline::python
