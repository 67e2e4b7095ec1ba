#pragma once

// What a back end implements. Checks that hold for all of them are in device.cpp.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fieldline/device/device.hpp"

namespace fieldline::detail {

class Stream {
 public:
  virtual ~Stream() = default;
  virtual void finish() = 0;
  /// `other` belongs to the same back end.
  virtual void wait_for(Stream& other) = 0;
};

/// One compiled entry point.
class Function {
 public:
  virtual ~Function() = default;
  /// `arguments` holds the address of each number, and the address of each buffer's handle.
  virtual void launch(Stream& stream, const Grid& grid, std::span<const void*> arguments) = 0;

  std::size_t largest_group = 0;
  std::size_t local_memory_bytes = 0;
};

struct KernelRequest {
  const Program& program;
  const std::string& name;
  const Specialization& specialization;
  std::span<const Parameter> parameters;
};

/// A handle is whatever a kernel takes for a buffer: a host address, a CUDA address or a cl_mem.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::size_t available_memory() = 0;
  /// Null where memory is short.
  [[nodiscard]] virtual void* allocate(std::size_t bytes, bool zeroed) = 0;
  virtual void release(void* handle, std::size_t bytes) noexcept = 0;
  virtual void write(void* handle, std::size_t offset, std::span<const std::byte> from) = 0;
  virtual void read(void* handle, std::size_t offset, std::span<std::byte> to) = 0;
  virtual void copy(void* from, void* to, std::size_t bytes) = 0;
  /// The memory at a host address. Called only where `info.shares_host_memory`.
  [[nodiscard]] virtual std::shared_ptr<void> map(void* /*handle*/, std::size_t /*bytes*/) { return nullptr; }

  [[nodiscard]] virtual Stream& default_stream() = 0;
  [[nodiscard]] virtual std::shared_ptr<Stream> new_stream() = 0;
  /// See `Device::batch`. Batches nest.
  virtual void begin_batch() {}
  virtual void end_batch() {}
  /// Throws DeviceError where the kernel does not build or takes other parameters than the request's.
  [[nodiscard]] virtual std::unique_ptr<Function> build(const KernelRequest& request) = 0;

  DeviceInfo info;
  std::array<std::size_t, 3> largest_grid{}, largest_group_size{};
};

struct Allocation {
  Allocation(std::shared_ptr<Backend> owner, void* memory, std::size_t size)
      : backend(std::move(owner)), handle(memory), bytes(size) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { backend->release(handle, bytes); }

  std::shared_ptr<Backend> backend;
  void* handle;
  std::size_t bytes;
};

/// One kind of device. `list` throws InputError with the reason where there is none, and UnsuitedDevice where
/// a driver is at fault.
struct Driver {
  const char* name;
  std::vector<DeviceInfo> (*list)();
  std::shared_ptr<Backend> (*open)(const DeviceInfo&);
};

extern const Driver cpu_driver, cuda_driver, opencl_driver;

/// Under `fieldline trace`, a CPU kernel that records its launches. The tracer sees other kernels at their
/// drivers, and gets only their types from here.
[[nodiscard]] std::unique_ptr<Function> traced(std::unique_ptr<Function> function,
                                               const KernelRequest& request, const DeviceInfo& device);

/// The text for a run-time compiler: definitions, the kernel language, and the files under `#line`
/// directives.
[[nodiscard]] std::string full_source(const Program& program, const Specialization& specialization);

/// The macros behind FL_PARAMETER and FL_UNPACK, for each struct that the program passes.
[[nodiscard]] std::string struct_definitions(const Program& program);

/// Puts the file and line of `source`'s #line directives in place of each "<kernel>:LINE", for compilers that
/// ignore them.
[[nodiscard]] std::string with_source_places(std::string log, std::string_view source);

/// Throws the DeviceError for a signature whose parameter `index` (from 0) does not fit, or whose count does
/// not.
[[noreturn]] void throw_parameter_mismatch(const KernelRequest& request, std::size_t index);

}  // namespace fieldline::detail
