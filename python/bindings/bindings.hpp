#pragma once

// What the parts of `fieldline._core` share. The Python package checks shapes and converts types, so arrays
// arrive contiguous and of the right type.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "fieldline/base/vec3.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline::python {

namespace nb = nanobind;

void bind_runs(nb::module_& module);
void bind_boundary_elements(nb::module_& module);
void bind_particles(nb::module_& module);
void bind_kmeans(nb::module_& module);

/// A device that Python's threads take turns on.
struct SharedDevice {
  struct Turn {
    pid_t process = 0;
    std::unique_ptr<std::recursive_mutex> mutex;
  };

  Device device;
  std::shared_ptr<Turn> turn = std::make_shared<Turn>();
};

/// Without the GIL: a function that raises what a pending signal's handler raises, and is cheap to call.
/// There is none on other threads than the main one.
[[nodiscard]] std::function<void()> signal_check();

/// Runs `work` without the GIL, on the threads that the user chose.
void without_gil(const std::function<void()>& work);
/// The same on a device. With `is_disposable`, a signal may stop it before any launch.
void on_device(const SharedDevice& device, bool is_disposable, const std::function<void()>& work);

template <class Work>
auto compute(const SharedDevice& device, Work&& work) {
  std::optional<decltype(work())> result;
  on_device(device, true, [&] { result.emplace(work()); });
  return std::move(result).value();
}

template <class T>
using Numbers = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
template <class T>
using Triples = nb::ndarray<const T, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;

template <class T>
[[nodiscard]] std::span<const T> span_of(const Numbers<T>& array) {
  return {array.data(), array.size()};
}
[[nodiscard]] inline std::span<const Vec3> points_of(const Triples<double>& array) {
  return {reinterpret_cast<const Vec3*>(array.data()), array.shape(0)};
}

/// Hands the items, each made of numbers of one type, to NumPy.
template <class Number, class Item>
[[nodiscard]] nb::object to_numpy(std::vector<Item> items, const std::vector<std::size_t>& shape) {
  auto held = std::make_unique<std::vector<Item>>(std::move(items));
  void* const data = held->data();
  const nb::capsule owner(held.release(),
                          [](void* vector) noexcept { delete static_cast<std::vector<Item>*>(vector); });
  return nb::cast(
      nb::ndarray<nb::numpy, Number>(static_cast<Number*>(data), shape.size(), shape.data(), owner));
}
/// With an item in each row.
template <class Number, class Item>
[[nodiscard]] nb::object to_numpy(std::vector<Item> items) {
  std::vector<std::size_t> shape{items.size()};
  if constexpr (!std::is_same_v<Item, Number>) shape.push_back(sizeof(Item) / sizeof(Number));
  return to_numpy<Number>(std::move(items), shape);
}

/// Bytes that are no UTF-8, as a file's name may have, become replacement characters.
[[nodiscard]] nb::object to_text(std::string_view utf8);
[[nodiscard]] nb::list to_texts(const Warnings& texts);

}  // namespace fieldline::python
