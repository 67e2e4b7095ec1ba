// The native back end: host memory, and kernels that run to their end when launched.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "device/backend.hpp"
#include "device/cpu/instruction_set.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline::detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t cache_line = 64;
constexpr std::size_t largest_group = 1024;

class CpuStream final : public Stream {
 public:
  void finish() override {}
  void wait_for(Stream& /*other*/) override {}
};

class CpuFunction final : public Function {
 public:
  explicit CpuFunction(NativeKernel kernel) : kernel_(std::move(kernel)) {
    largest_group = detail::largest_group;
  }
  void launch(Stream& /*stream*/, const Grid& grid, std::span<const void*> arguments) override {
    kernel_.run(grid, arguments);
  }

 private:
  NativeKernel kernel_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const DeviceInfo& device) {
    info = device;
    largest_grid.fill(std::numeric_limits<int>::max());
    largest_group_size.fill(largest_group);
  }

  std::size_t available_memory() override { return available_host_memory(); }

  void* allocate(std::size_t bytes, bool zeroed) override {
    if (bytes < huge_page) {
      void* const memory = std::aligned_alloc(cache_line, pieces(bytes, cache_line) * cache_line);
      return zeroed && memory != nullptr ? std::memset(memory, 0, bytes) : memory;
    }
    // Fresh pages are zero, and land near the thread that first writes them. Huge ones save most of the
    // faults.
    void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }

  void release(void* handle, std::size_t bytes) noexcept override {
    if (bytes < huge_page)
      std::free(handle);
    else
      munmap(handle, bytes);
  }

  void write(void* handle, std::size_t offset, std::span<const std::byte> from) override {
    std::memcpy(static_cast<std::byte*>(handle) + offset, from.data(), from.size());
  }
  void read(void* handle, std::size_t offset, std::span<std::byte> to) override {
    std::memcpy(to.data(), static_cast<std::byte*>(handle) + offset, to.size());
  }
  void copy(void* from, void* to, std::size_t bytes) override {
    const auto threads = static_cast<std::size_t>(thread_count());
    const std::size_t part = std::max(pieces(bytes, threads), huge_page);
#pragma omp parallel for
    for (std::size_t first = 0; first < bytes; first += part)
      write(to, first, {static_cast<const std::byte*>(from) + first, std::min(part, bytes - first)});
  }
  std::shared_ptr<void> map(void* handle, std::size_t /*bytes*/) override {
    return {handle, [](void* /*address*/) {}};
  }

  Stream& default_stream() override { return stream_; }
  std::shared_ptr<Stream> new_stream() override { return std::make_shared<CpuStream>(); }

  std::unique_ptr<Function> build(const KernelRequest& request) override {
    NativeKernel kernel;
    if (request.program.native) kernel = request.program.native(request.name, request.specialization);
    if (!kernel)
      throw DeviceError(
          "kernel '{}' has no native form, and the CPU has no run-time compiler; set Program::native",
          request.name);
    const auto fits = [](const Parameter& declared, const Parameter& given) {
      return given.size == 0 ? declared.is_buffer : declared == given;
    };
    const auto [ours, theirs] = std::ranges::mismatch(kernel.parameters, request.parameters, fits);
    if (ours != kernel.parameters.end() || theirs != request.parameters.end())
      throw_parameter_mismatch(request, ours - kernel.parameters.begin());
    return std::make_unique<CpuFunction>(std::move(kernel));
  }

 private:
  CpuStream stream_;
};

std::vector<DeviceInfo> list_cpu() {
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return {{.backend = "cpu",
           .name = fmt::format("{} ({})", processor_name(), name_of(best_instruction_set())),
           .shares_host_memory = true,
           .compute_units = thread_count(),
           .memory_bytes = memory,
           .largest_buffer_bytes = memory,
           .largest_group = largest_group}};
}

std::shared_ptr<Backend> open_cpu(const DeviceInfo& device) { return std::make_shared<CpuBackend>(device); }

}  // namespace

const Driver cpu_driver{"cpu", list_cpu, open_cpu};

bool is_named(const char* signature, std::string_view name) {
  const std::string_view text = signature, last = text.substr(text.rfind("::") + 2);
  return last.substr(0, last.find_first_of("<;]")) == name;
}

void for_each_group(const Grid& grid, void (*run)(const void*, const WorkItem&), const void* body) {
  WorkItem shape;
  for (int axis = 0; axis < 3; ++axis) {
    shape.group_count[axis] = static_cast<int>(grid.groups[axis]);
    shape.group_size[axis] = static_cast<int>(grid.group_size[axis]);
  }
  const std::size_t total = grid.groups[0] * grid.groups[1] * grid.groups[2];
#pragma omp parallel for schedule(dynamic, 1 + total / 64 / thread_count()) if (total > 1)
  for (std::size_t index = 0; index < total; ++index) {
    WorkItem item = shape;
    item.group = {static_cast<int>(index % grid.groups[0]),
                  static_cast<int>(index / grid.groups[0] % grid.groups[1]),
                  static_cast<int>(index / grid.groups[0] / grid.groups[1])};
    run(body, item);
  }
}

}  // namespace fieldline::detail
