#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fieldline/base/warnings.hpp"
#include "fieldline/device/buffer.hpp"
#include "fieldline/device/kernel.hpp"
#include "fieldline/device/program.hpp"

namespace fieldline {

struct DeviceInfo {
  std::string backend;  ///< "cpu", "cuda" or "opencl"
  int index = 0;        ///< among the devices of its back end
  std::string name;
  bool is_gpu = false;
  bool has_double = true;
  bool shares_host_memory = false;
  int compute_units = 1;
  std::size_t memory_bytes = 0;
  std::size_t largest_buffer_bytes = 0;
  std::size_t local_memory_bytes = 0;       ///< that one group may declare
  std::size_t largest_group = 0;            ///< in work items
  bool is_integrated = false;               ///< a GPU on the processor's own memory
  std::array<unsigned char, 16> uuid = {};  ///< zero where the driver has none
  std::string obstacle = {};                ///< why it cannot be used, if so

  /// What `Device::open` and `--device` take to choose this one: "cpu", "cuda:0".
  [[nodiscard]] std::string id() const;
};

struct DeviceList {
  std::vector<DeviceInfo> devices;
  std::vector<std::string> notes;  ///< why a back end has no device, or cannot use one
};

[[nodiscard]] DeviceList list_devices();

class Communicator;

/// A handle on one device: copies share it. Use a device from one thread at a time.
class Device {
 public:
  /// `choice` is "auto", "cpu", "cuda[:N]" or "opencl[:N]", where N is an index or part of a name. "auto"
  /// takes a discrete GPU, else an integrated one, else the CPU. A missing device is an InputError: there is
  /// no fallback.
  [[nodiscard]] static Device open(std::string_view choice = "auto");

  /// For one of several ranks, which all call this. The ranks of a host take its devices in turn, unless
  /// `choice` has an index. Solvers that step in time then split their work among the ranks.
  [[nodiscard]] static Device open(std::string_view choice, const Communicator& ranks);

  /// Opens a device and passes it to `use`. With "auto", it goes on to the next best where that throws
  /// UnsuitedDevice, and returns a sentence on each GPU that it has passed over.
  static Warnings open_suitable(std::string_view choice, const Communicator& ranks,
                                const std::function<void(const Device&)>& use);

  [[nodiscard]] const Communicator& ranks() const { return *ranks_; }
  /// The ranks that use this device, with this one.
  [[nodiscard]] int users() const { return users_; }
  [[nodiscard]] const DeviceInfo& info() const;
  [[nodiscard]] std::size_t available_memory() const;

  [[nodiscard]] Queue queue() const;
  [[nodiscard]] Queue new_queue() const;
  /// Waits for the default queue.
  void finish() const { queue().finish(); }
  /// Calls `launches`, and may hold back what that puts into the default queue until it returns or waits. A
  /// batch whose kernels, grids and buffers recur then runs with shorter gaps, and the same results.
  void batch(const std::function<void()>& launches) const;

  /// Memory with unspecified contents. Throws DeviceError where it does not fit.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(std::size_t count) const {
    return Buffer<T>(allocate_bytes(count, sizeof(T), false));
  }
  template <class T>
  [[nodiscard]] Buffer<T> zeros(std::size_t count) const {
    return Buffer<T>(allocate_bytes(count, sizeof(T), true));
  }
  template <class T>
  [[nodiscard]] Buffer<T> upload(std::span<const T> values) const {
    Buffer<T> buffer = allocate<T>(values.size());
    buffer.write(values);
    return buffer;
  }
  template <class T>
  [[nodiscard]] Buffer<T> upload(const std::vector<T>& values) const {
    return upload(std::span<const T>(values));
  }

  /// Uploads numbers that the host keeps in double precision.
  template <class Real>
  [[nodiscard]] Buffer<Real> upload_as(std::span<const double> values) const {
    if constexpr (std::is_same_v<Real, double>)
      return upload(values);
    else
      return upload(std::vector<Real>(values.begin(), values.end()));
  }

  /// Builds the kernel `name`, or finds it in this device's memory or in the cache on disk. Throws
  /// DeviceError with the compiler's messages, which cite file and line, or where `Signature` does not fit
  /// the kernel.
  template <class Signature>
  [[nodiscard]] Kernel<Signature> kernel(const Program& program, const std::string& name,
                                         const Specialization& specialization = {}) const {
    return Kernel<Signature>(build(program, name, specialization, Kernel<Signature>::parameters));
  }

 private:
  friend class KernelSet;

  Device(std::shared_ptr<detail::Backend> backend, const Communicator& ranks);

  [[nodiscard]] Memory allocate_bytes(std::size_t count, std::size_t size, bool zeroed) const;
  [[nodiscard]] std::shared_ptr<const detail::BuiltKernel> build(const Program& program,
                                                                 const std::string& name,
                                                                 const Specialization& specialization,
                                                                 std::span<const Parameter> parameters) const;

  std::shared_ptr<detail::Backend> backend_;
  std::shared_ptr<const Communicator> ranks_;
  int users_ = 1;
  std::shared_ptr<void> spin_guard_;
};

/// While it lives, this thread calls `poll` before each launch. That may throw to stop long work, and
/// whatever the work was changing is then left half changed.
class LaunchPoll {
 public:
  explicit LaunchPoll(std::function<void()> poll);
  LaunchPoll(const LaunchPoll&) = delete;
  LaunchPoll& operator=(const LaunchPoll&) = delete;
  ~LaunchPoll();

 private:
  std::function<void()> outer_;
};

}  // namespace fieldline
