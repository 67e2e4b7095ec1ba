// NVIDIA GPUs through the driver API, with kernels compiled by NVRTC.

#include <unordered_map>

#include "device/backend.hpp"
#include "device/cuda/graphs.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/kernel_cache.hpp"

namespace fieldline::detail {
namespace {

int device_at(int index) {
  int device = 0;
  check_cuda(cuda().device_get(&device, index), "finding a device");
  return device;
}

int attribute(int device, int which) {
  int value = 0;
  check_cuda(cuda().device_attribute(&value, which, device), "asking about a device");
  return value;
}

CudaCompiler compiler_for(int device) {
  int driver_version = 0;
  check_cuda(cuda().driver_version(&driver_version), "asking about the driver");
  return {10 * attribute(device, CudaApi::capability_major) + attribute(device, CudaApi::capability_minor),
          driver_version};
}

class CudaStream final : public Stream {
 public:
  explicit CudaStream(const CudaContext& context) : context_(context), graphs_(context) {
    check_cuda(context_->stream_create(&handle_, CudaApi::stream_non_blocking), "creating a queue");
    check_cuda(context_->event_create(&event_, CudaApi::event_without_timing), "creating a queue");
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream() override {
    context_->event_destroy(event_);
    context_->stream_destroy(handle_);
  }

  void finish() override { check_cuda(context_->stream_synchronize(handle()), "running kernels"); }
  void wait_for(Stream& other) override {
    check_cuda(context_->event_record(event_, static_cast<CudaStream&>(other).handle()), "ordering queues");
    check_cuda(context_->stream_wait(handle(), event_, 0), "ordering queues");
  }

  void begin_batch() { ++open_batches_; }
  void end_batch() {
    if (--open_batches_ == 0) flush();
  }

  void launch(void* function, const Grid& grid, std::span<const Parameter> parameters,
              std::span<const void*> arguments) {
    constexpr std::size_t longest_batch = 2048;
    if (open_batches_ == 0) return launch_on(context_, handle_, function, grid, arguments.data());
    pending_.add(function, grid, parameters, arguments);
    if (pending_.launches().size() == longest_batch) flush();
  }

  /// After the launches that are held back, which may take it.
  void release(void* memory) {
    if (pending_.launches().empty())
      context_->free(memory);
    else
      released_.push_back(memory);
  }

  /// With all launches so far in its queue.
  [[nodiscard]] void* handle() {
    flush();
    return handle_;
  }

 private:
  void flush() {
    std::swap(pending_, running_);
    pending_.clear();
    graphs_.run(running_, handle_);
    for (void* const memory : std::exchange(released_, {})) context_->free(memory);
  }

  const CudaContext& context_;
  void *handle_ = nullptr, *event_ = nullptr;
  int open_batches_ = 0;
  LaunchSequence pending_, running_;  ///< two, so that a failure leaves none pending
  std::vector<void*> released_;
  GraphCache graphs_;
};

class CudaFunction final : public Function {
 public:
  CudaFunction(const CudaContext& context, void* module, const KernelRequest& request)
      : context_(context), parameters_(request.parameters.begin(), request.parameters.end()) {
    if (context_->module_function(&handle_, module, request.name.c_str()) != CudaApi::success)
      throw DeviceError("the program has no kernel '{}'", request.name);
    largest_group = attribute(CudaApi::function_max_threads);
    local_memory_bytes = attribute(CudaApi::function_shared_bytes);
    if (cuda().function_parameter != nullptr) check_parameters(request);
  }

  void launch(Stream& stream, const Grid& grid, std::span<const void*> arguments) override {
    static_cast<CudaStream&>(stream).launch(handle_, grid, parameters_, arguments);
  }

 private:
  [[nodiscard]] int attribute(int which) const {
    int value = 0;
    check_cuda(context_->function_attribute(&value, which, handle_), "asking about a kernel");
    return value;
  }

  void check_parameters(const KernelRequest& request) const {
    for (std::size_t i = 0; i <= request.parameters.size(); ++i) {
      const std::size_t expected = i < request.parameters.size() ? request.parameters[i].argument_bytes() : 0;
      std::size_t offset = 0, size = 0;
      if (context_->function_parameter(handle_, i, &offset, &size) != CudaApi::success) size = 0;
      if (size != expected) throw_parameter_mismatch(request, i);
    }
  }

  const CudaContext& context_;
  std::vector<Parameter> parameters_;
  void* handle_ = nullptr;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const DeviceInfo& described)
      : device_(device_at(described.index)),
        compiler_(compiler_for(device_)),
        context_(device_),
        stream_(context_) {
    info = described;
    for (int axis = 0; axis < 3; ++axis) {
      largest_grid[axis] = attribute(device_, CudaApi::max_grid_x + axis);
      largest_group_size[axis] = attribute(device_, CudaApi::max_block_x + axis);
    }
  }
  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;
  ~CudaBackend() override {
    context_->context_synchronize();
    for (const auto& [source, module] : modules_) context_->module_unload(module);
  }

  std::size_t available_memory() override {
    std::size_t free = 0, total = 0;
    check_cuda(context_->memory_info(&free, &total), "asking about memory");
    return free;
  }

  void* allocate(std::size_t bytes, bool zeroed) override {
    void* memory = nullptr;
    const int status = context_->allocate(&memory, bytes);
    if (status == CudaApi::out_of_memory) return nullptr;
    check_cuda(status, "allocating memory");
    if (zeroed) check_cuda(context_->fill(memory, 0, bytes, stream_.handle()), "clearing memory");
    return memory;
  }
  void release(void* handle, std::size_t /*bytes*/) noexcept override { stream_.release(handle); }

  void write(void* handle, std::size_t offset, std::span<const std::byte> from) override {
    check_cuda(
        context_->to_device(static_cast<char*>(handle) + offset, from.data(), from.size(), stream_.handle()),
        "copying to the device");
    stream_.finish();
  }
  void read(void* handle, std::size_t offset, std::span<std::byte> to) override {
    check_cuda(context_->to_host(to.data(), static_cast<char*>(handle) + offset, to.size(), stream_.handle()),
               "copying from the device");
    stream_.finish();
  }
  void copy(void* from, void* to, std::size_t bytes) override {
    check_cuda(context_->copy(to, from, bytes, stream_.handle()), "copying on the device");
  }

  Stream& default_stream() override { return stream_; }
  std::shared_ptr<Stream> new_stream() override { return std::make_shared<CudaStream>(context_); }
  void begin_batch() override { stream_.begin_batch(); }
  void end_batch() override { stream_.end_batch(); }

  std::unique_ptr<Function> build(const KernelRequest& request) override {
    const std::string source = full_source(request.program, request.specialization);
    if (!modules_.contains(source)) modules_.emplace(source, load_module(source));
    return std::make_unique<CudaFunction>(context_, modules_.at(source), request);
  }

 private:
  void* load_module(const std::string& source) {
    const std::string key = fmt::format("cuda {}\n{}", compiler_.description(), source);
    void* module = nullptr;
    if (const auto image = cache_.load(key);
        image && context_->module_load(&module, image->data()) == CudaApi::success)
      return module;
    const std::string binary = compiler_.compile(source);
    check_cuda(context_->module_load(&module, binary.data()),
               "loading a kernel from " + compiler_.description());
    cache_.store(key, binary);
    return module;
  }

  int device_;
  CudaCompiler compiler_;
  CudaContext context_;
  CudaStream stream_;
  KernelCache cache_;
  std::unordered_map<std::string, void*> modules_;  ///< by source
};

std::vector<DeviceInfo> list_cuda() {
  const int status = cuda().init(0);
  if (status == CudaApi::no_device || status == CudaApi::stub_library)
    throw InputError("the NVIDIA driver says: {}", describe_cuda(status));
  if (status != CudaApi::success) throw UnsuitedDevice("the NVIDIA driver says: {}", describe_cuda(status));
  int count = 0;
  check_cuda(cuda().device_count(&count), "counting devices");
  if (count == 0) throw InputError("the NVIDIA driver finds no device");
  std::vector<DeviceInfo> devices;
  for (int index = 0; index < count; ++index) {
    const int device = device_at(index);
    std::array<char, 256> name{};
    std::size_t memory = 0;
    check_cuda(cuda().device_name(name.data(), count_of(name), device), "asking about a device");
    check_cuda(cuda().device_memory(&memory, device), "asking about a device");
    devices.push_back(
        {.backend = "cuda",
         .index = index,
         .name = name.data(),
         .is_gpu = true,
         .compute_units = attribute(device, CudaApi::multiprocessor_count),
         .memory_bytes = memory,
         .largest_buffer_bytes = memory,
         .local_memory_bytes =
             static_cast<std::size_t>(attribute(device, CudaApi::max_shared_memory_per_block)),
         .largest_group = static_cast<std::size_t>(attribute(device, CudaApi::max_threads_per_block)),
         .is_integrated = attribute(device, CudaApi::integrated) != 0});
    check_cuda((cuda().device_uuid != nullptr ? cuda().device_uuid : cuda().card_uuid)(
                   devices.back().uuid.data(), device),
               "asking about a device");
    try {
      (void)compiler_for(device);
    } catch (const InputError& error) {
      devices.back().obstacle = error.what();
    }
  }
  return devices;
}

std::shared_ptr<Backend> open_cuda(const DeviceInfo& device) { return std::make_shared<CudaBackend>(device); }

}  // namespace

const Driver cuda_driver{"cuda", list_cuda, open_cuda};

}  // namespace fieldline::detail
