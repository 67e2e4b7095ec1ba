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
  auto [rows, count] = compute(shared, [&] {
    const Space space{dimensions,
                      {periods[0] > 0, periods[1] > 0, periods[2] > 0},
                      {{}, {periods[0], periods[1], periods[2]}}};
    ParticleDomain domain(shared.device, radius, space);
    domain.add("points", points_of(points));
    const Buffer<std::int64_t> found = domain.sort_into_cells().pair_rows("points");
    if (const std::size_t bytes = found.memory().bytes();
        !shared.device.info().shares_host_memory && bytes > available_host_memory())
      throw InputError("the {} pairs need {}, which the host does not have; lower the radius",
                       found.size() / 2, format_bytes(static_cast<double>(bytes)));
    return std::pair(found.memory().on_host(), found.size() / 2);
  });
  if (count == 0) return to_numpy<std::int64_t>(std::vector<std::array<std::int64_t, 2>>());
  auto* const data = static_cast<std::int64_t*>(rows.get());
  const nb::capsule owner(new std::shared_ptr(std::move(rows)),
                          [](void* held) noexcept { delete static_cast<std::shared_ptr<void>*>(held); });
  return nb::cast(nb::ndarray<nb::numpy, std::int64_t>(data, {count, 2}, owner));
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
