// Memory, queues and launches, with the checks that every back end shares.

#include "fieldline/device/device.hpp"

#include <cstdlib>

#include "device/backend.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {

struct detail::BuiltKernel {
  std::shared_ptr<Backend> backend;  // first, so that it outlives the function
  std::unique_ptr<Function> function;
  std::string name;
  std::vector<Parameter> parameters;
};

namespace {

thread_local std::function<void()> launch_poll;

void check_range(const Memory& memory, std::size_t offset, std::size_t bytes) {
  if (offset > memory.bytes() || bytes > memory.bytes() - offset)
    throw DeviceError("a transfer of {} bytes at offset {} passes the end of a buffer of {} bytes", bytes,
                      offset, memory.bytes());
}

void check_grid(const detail::BuiltKernel& kernel, const Grid& grid) {
  const detail::Backend& backend = *kernel.backend;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.group_size[axis] == 0 || grid.group_size[axis] > backend.largest_group_size[axis])
      throw DeviceError(
          "kernel '{}': a work-group of {} items along axis {} is outside the limit of {}, 1 to {}",
          kernel.name, grid.group_size[axis], axis, backend.info.name, backend.largest_group_size[axis]);
    if (grid.groups[axis] > backend.largest_grid[axis])
      throw DeviceError("kernel '{}': {} groups along axis {} exceed the limit of {} on {}; split the launch",
                        kernel.name, grid.groups[axis], axis, backend.largest_grid[axis], backend.info.name);
  }
  const std::size_t items = grid.group_size[0] * grid.group_size[1] * grid.group_size[2];
  if (items > kernel.function->largest_group)
    throw DeviceError(
        "kernel '{}': a work-group of {} items exceeds its limit of {} on {}; use smaller groups",
        kernel.name, items, kernel.function->largest_group, backend.info.name);
}

}  // namespace

std::size_t Memory::bytes() const { return allocation_ ? allocation_->bytes : 0; }

void Memory::write(std::size_t offset, std::span<const std::byte> from) const {
  check_range(*this, offset, from.size());
  if (!from.empty()) allocation_->backend->write(allocation_->handle, offset, from);
}

void Memory::read(std::size_t offset, std::span<std::byte> to) const {
  check_range(*this, offset, to.size());
  if (!to.empty()) allocation_->backend->read(allocation_->handle, offset, to);
}

void Memory::copy_from(const Memory& source) const {
  check_range(*this, 0, source.bytes());
  if (source.bytes() == 0 || source.allocation_ == allocation_) return;
  if (source.allocation_->backend != allocation_->backend)
    throw DeviceError("a copy between two devices must pass through the host");
  allocation_->backend->copy(source.allocation_->handle, allocation_->handle, source.bytes());
}

std::shared_ptr<void> Memory::on_host() const {
  if (!allocation_) return nullptr;
  if (allocation_->backend->info.shares_host_memory) {
    std::shared_ptr<void> mapping = allocation_->backend->map(allocation_->handle, bytes());
    void* const address = mapping.get();
    return {std::make_shared<std::pair<Memory, std::shared_ptr<void>>>(*this, std::move(mapping)), address};
  }
  std::shared_ptr<void> copy(std::malloc(bytes()), std::free);
  if (!copy)
    throw RunError("the host has no memory for a copy of {}", format_bytes(static_cast<double>(bytes())));
  read(0, {static_cast<std::byte*>(copy.get()), bytes()});
  return copy;
}

void Queue::finish() const { stream_->finish(); }

void Queue::wait_for(const Queue& other) const {
  if (other.backend_ != backend_) throw DeviceError("a queue can wait only for a queue of its own device");
  stream_->wait_for(*other.stream_);
}

const DeviceInfo& Device::info() const { return backend_->info; }
std::size_t Device::available_memory() const { return backend_->available_memory(); }
Queue Device::queue() const { return {backend_, {backend_, &backend_->default_stream()}}; }
Queue Device::new_queue() const { return {backend_, backend_->new_stream()}; }

void Device::batch(const std::function<void()>& launches) const {
  backend_->begin_batch();
  try {
    launches();
  } catch (...) {
    backend_->end_batch();
    throw;
  }
  backend_->end_batch();
}

Memory Device::allocate_bytes(std::size_t count, std::size_t size, bool zeroed) const {
  if (count == 0) return {};
  void* const handle =
      count > info().largest_buffer_bytes / size ? nullptr : backend_->allocate(count * size, zeroed);
  if (handle == nullptr)
    throw DeviceError("{} has no memory for a buffer of {}: {} are free, and one buffer may take {}",
                      info().name, format_bytes(static_cast<double>(count) * static_cast<double>(size)),
                      format_bytes(static_cast<double>(available_memory())),
                      format_bytes(static_cast<double>(info().largest_buffer_bytes)));
  return Memory(std::make_shared<detail::Allocation>(backend_, handle, count * size));
}

std::shared_ptr<const detail::BuiltKernel> Device::build(const Program& program, const std::string& name,
                                                         const Specialization& specialization,
                                                         std::span<const Parameter> parameters) const {
  if (specialization.precision == Precision::float64 && !info().has_double)
    throw UnsuitedDevice("{} has no double precision; choose single precision or another device",
                         info().name);
  const detail::KernelRequest request{program, name, specialization, parameters};
  auto function = traced(backend_->build(request), request, info());
  if (function->local_memory_bytes > info().local_memory_bytes)
    throw DeviceError(
        "kernel '{}' needs {} bytes of local memory, past the limit of {} on {}; use smaller tiles", name,
        function->local_memory_bytes, info().local_memory_bytes, info().name);
  return std::make_shared<detail::BuiltKernel>(
      detail::BuiltKernel{backend_, std::move(function), name, {parameters.begin(), parameters.end()}});
}

LaunchPoll::LaunchPoll(std::function<void()> poll) : outer_(std::exchange(launch_poll, std::move(poll))) {}
LaunchPoll::~LaunchPoll() { launch_poll = std::move(outer_); }

void detail::launch(const BuiltKernel& kernel, const Queue* queue, const Grid& grid,
                    std::span<const void*> arguments) {
  if (launch_poll) launch_poll();
  check_grid(kernel, grid);
  if (queue != nullptr && queue->backend() != kernel.backend.get())
    throw DeviceError("kernel '{}' was launched on a queue of another device", kernel.name);
  static void* const no_buffer = nullptr;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!kernel.parameters[i].is_buffer) continue;
    const auto* allocation = static_cast<const Allocation*>(arguments[i]);
    if (allocation != nullptr && allocation->backend != kernel.backend)
      throw DeviceError("kernel '{}': argument {} is a buffer of another device", kernel.name, i + 1);
    arguments[i] = allocation != nullptr ? &allocation->handle : &no_buffer;
  }
  if (grid.groups[0] * grid.groups[1] * grid.groups[2] == 0) return;
  kernel.function->launch(queue != nullptr ? queue->stream() : kernel.backend->default_stream(), grid,
                          arguments);
}

}  // namespace fieldline
