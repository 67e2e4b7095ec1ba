#pragma once

#include <array>
#include <memory>
#include <span>
#include <type_traits>

#include "fieldline/device/buffer.hpp"
#include "fieldline/device/program.hpp"

namespace fieldline {

namespace detail {
struct BuiltKernel;
}

/// Kernel parameters in a signature: a buffer that is only read, and one that is written.
template <class T>
struct In {};
template <class T>
struct Out {};

/// Launches in one queue run in order; those in different queues may overlap.
class Queue {
 public:
  Queue(std::shared_ptr<detail::Backend> backend, std::shared_ptr<detail::Stream> stream)
      : backend_(std::move(backend)), stream_(std::move(stream)) {}

  /// Returns when everything queued so far is done. A kernel's fault is thrown from here as a DeviceError.
  void finish() const;
  /// Holds back later work in this queue until what is now in `other` is done. The host does not wait.
  void wait_for(const Queue& other) const;

  [[nodiscard]] const detail::Backend* backend() const { return backend_.get(); }
  [[nodiscard]] detail::Stream& stream() const { return *stream_; }

 private:
  std::shared_ptr<detail::Backend> backend_;
  std::shared_ptr<detail::Stream> stream_;
};

namespace detail {

template <class T>
struct Passing {
  static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>, "pass numbers, In<T> or Out<T>");
  using Type = T;
  static constexpr Parameter parameter{false, std::is_floating_point_v<T>, sizeof(T)};
  static const void* address(const T& value) { return &value; }
};

template <class T>
struct Passing<In<T>> {
  using Type = Buffer<T>;
  static constexpr Parameter parameter{true, std::is_floating_point_v<T>, sizeof(T)};
  static const void* address(const Buffer<T>& buffer) { return buffer.memory().allocation(); }
};

template <class T>
struct Passing<Out<T>> : Passing<In<T>> {};

/// `arguments` holds the address of each number, and the Allocation of each buffer. No queue is the default
/// one.
void launch(const BuiltKernel& kernel, const Queue* queue, const Grid& grid,
            std::span<const void*> arguments);

}  // namespace detail

template <class Signature>
class Kernel;

/// A built kernel. Calling it queues a launch and returns; a grid with no group does nothing.
template <class... Parameters>
class Kernel<void(Parameters...)> {
 public:
  static constexpr std::array<Parameter, sizeof...(Parameters)> parameters{
      detail::Passing<Parameters>::parameter...};

  explicit Kernel(std::shared_ptr<const detail::BuiltKernel> built) : built_(std::move(built)) {}

  void operator()(const Grid& grid, const typename detail::Passing<Parameters>::Type&... arguments) const {
    launch(nullptr, grid, arguments...);
  }
  void operator()(const Queue& queue, const Grid& grid,
                  const typename detail::Passing<Parameters>::Type&... arguments) const {
    launch(&queue, grid, arguments...);
  }

 private:
  void launch(const Queue* queue, const Grid& grid,
              const typename detail::Passing<Parameters>::Type&... arguments) const {
    std::array<const void*, sizeof...(Parameters)> addresses{
        detail::Passing<Parameters>::address(arguments)...};
    detail::launch(*built_, queue, grid, addresses);
  }

  std::shared_ptr<const detail::BuiltKernel> built_;
};

}  // namespace fieldline
