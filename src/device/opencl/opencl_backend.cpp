// Any OpenCL 1.2 device, with kernels compiled by its driver.

#include <limits>
#include <unordered_map>

#include "device/backend.hpp"
#include "device/kernel_cache.hpp"
#include "device/opencl/loader_api.hpp"
#include "fieldline/base/host.hpp"

namespace fieldline::detail {
namespace {

const OpenClApi& cl() {
  static const OpenClApi api;
  return api;
}

void check(cl_int status, std::string_view doing) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
    throw DeviceError("OpenCL ran out of memory while {}", doing);
  if (status != CL_SUCCESS) throw DeviceError("OpenCL failed while {}: error {}", doing, status);
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// What one of the clCreate... functions makes. Their last argument takes the status.
template <class Handle, class Create, class... Arguments>
Owned<Handle> create(std::string_view doing, cl_int (*release)(Handle), Create make, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> handle(make(arguments..., &status), release);
  check(status, doing);
  return handle;
}

/// The answer of one of the clGet...Info functions, whose leading arguments are `subject`.
template <class T, class Query, class... Subject>
T ask(Query query, Subject... subject) {
  T value{};
  if constexpr (std::is_same_v<T, std::string>) {
    std::size_t size = 0;
    check(query(subject..., 0, nullptr, &size), "asking the driver");
    value.resize(size);
    check(query(subject..., size, value.data(), nullptr), "asking the driver");
    value.erase(std::min(value.find('\0'), value.size()));
  } else {
    check(query(subject..., sizeof(T), &value, nullptr), "asking the driver");
  }
  return value;
}

template <class T>
T device_info(cl_device_id device, cl_device_info what) {
  return ask<T>(cl().GetDeviceInfo, device, what);
}

std::vector<cl_device_id> all_devices() {
  std::array<cl_platform_id, 32> platforms{};
  cl_uint platform_count = 0;
  cl().GetPlatformIDs(platforms.size(), platforms.data(), &platform_count);
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform :
       std::span(platforms).first(std::min<std::size_t>(platform_count, platforms.size()))) {
    cl_uint count = 0;
    if (cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    devices.resize(devices.size() + count);
    check(cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count], nullptr),
          "listing devices");
  }
  return devices;
}

class OpenClStream final : public Stream {
 public:
  OpenClStream(cl_context context, cl_device_id device)
      : queue_(create("creating a queue", cl().ReleaseCommandQueue, cl().CreateCommandQueue, context, device,
                      0)) {}
  OpenClStream(const OpenClStream&) = delete;
  OpenClStream& operator=(const OpenClStream&) = delete;
  ~OpenClStream() override { cl().Finish(handle()); }

  void finish() override { check(cl().Finish(handle()), "running kernels"); }
  void wait_for(Stream& other) override {
    cl_command_queue earlier = static_cast<OpenClStream&>(other).handle();
    cl_event event = nullptr;
    check(cl().EnqueueMarkerWithWaitList(earlier, 0, nullptr, &event), "ordering queues");
    const Owned<cl_event> guard(event, cl().ReleaseEvent);
    check(cl().Flush(earlier), "ordering queues");
    check(cl().EnqueueBarrierWithWaitList(handle(), 1, &event, nullptr), "ordering queues");
  }

  [[nodiscard]] cl_command_queue handle() const { return queue_.get(); }

 private:
  Owned<cl_command_queue> queue_;
};

class OpenClFunction final : public Function {
 public:
  OpenClFunction(cl_program program, cl_device_id device, const KernelRequest& request)
      : kernel_(cl().CreateKernel(program, request.name.c_str(), nullptr), cl().ReleaseKernel) {
    if (!kernel_) throw DeviceError("the program has no kernel '{}'", request.name);
    largest_group =
        ask<std::size_t>(cl().GetKernelWorkGroupInfo, kernel_.get(), device, CL_KERNEL_WORK_GROUP_SIZE);
    local_memory_bytes =
        ask<cl_ulong>(cl().GetKernelWorkGroupInfo, kernel_.get(), device, CL_KERNEL_LOCAL_MEM_SIZE);
    // The driver refuses an argument of the wrong size, so zeros try out the signature.
    const cl_ulong zero = 0;
    for (const Parameter& parameter : request.parameters) {
      if (cl().SetKernelArg(kernel_.get(), sizes_.size(), parameter.argument_bytes(), &zero) != CL_SUCCESS)
        throw_parameter_mismatch(request, sizes_.size());
      sizes_.push_back(parameter.argument_bytes());
    }
    if (ask<cl_uint>(cl().GetKernelInfo, kernel_.get(), CL_KERNEL_NUM_ARGS) != sizes_.size())
      throw_parameter_mismatch(request, sizes_.size());
  }

  void launch(Stream& stream, const Grid& grid, std::span<const void*> arguments) override {
    for (cl_uint i = 0; i < arguments.size(); ++i)
      check(cl().SetKernelArg(kernel_.get(), i, sizes_[i], arguments[i]), "setting a kernel's argument");
    std::array<std::size_t, 3> items{};
    for (int axis = 0; axis < 3; ++axis) items[axis] = grid.groups[axis] * grid.group_size[axis];
    check(cl().EnqueueNDRangeKernel(static_cast<OpenClStream&>(stream).handle(), kernel_.get(), 3, nullptr,
                                    items.data(), grid.group_size.data(), 0, nullptr, nullptr),
          "launching a kernel");
  }

 private:
  Owned<cl_kernel> kernel_;
  std::vector<std::size_t> sizes_;
};

class OpenClBackend final : public Backend {
 public:
  explicit OpenClBackend(const DeviceInfo& described)
      : device_(all_devices().at(described.index)),
        context_(create("opening a device", cl().ReleaseContext, cl().CreateContext, nullptr, 1, &device_,
                        nullptr, nullptr)),
        stream_(context_.get(), device_) {
    info = described;
    largest_grid.fill(std::numeric_limits<int>::max());
    largest_group_size = device_info<std::array<std::size_t, 3>>(device_, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    if (device_info<std::string>(device_, CL_DEVICE_VENDOR).starts_with("NVIDIA"))
      options_ += " -DFL_NVIDIA=1";
  }

  /// OpenCL does not tell what other programs hold.
  std::size_t available_memory() override {
    const std::size_t left = info.memory_bytes - std::min(allocated_, info.memory_bytes);
    return info.shares_host_memory ? std::min(left, available_host_memory()) : left;
  }

  void* allocate(std::size_t bytes, bool zeroed) override {
    Owned<cl_mem> memory(cl().CreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, nullptr),
                         cl().ReleaseMemObject);
    if (!memory) return nullptr;
    const cl_uint zero = 0;
    if (zeroed)
      check(
          cl().EnqueueFillBuffer(stream_.handle(), memory.get(), &zero,
                                 bytes % sizeof(zero) == 0 ? sizeof(zero) : 1, 0, bytes, 0, nullptr, nullptr),
          "clearing memory");
    allocated_ += bytes;
    return memory.release();
  }
  void release(void* handle, std::size_t bytes) noexcept override {
    cl().ReleaseMemObject(static_cast<cl_mem>(handle));
    allocated_ -= bytes;
  }

  void write(void* handle, std::size_t offset, std::span<const std::byte> from) override {
    check(cl().EnqueueWriteBuffer(stream_.handle(), static_cast<cl_mem>(handle), CL_TRUE, offset, from.size(),
                                  from.data(), 0, nullptr, nullptr),
          "copying to the device");
    stream_.finish();
  }
  void read(void* handle, std::size_t offset, std::span<std::byte> to) override {
    check(cl().EnqueueReadBuffer(stream_.handle(), static_cast<cl_mem>(handle), CL_TRUE, offset, to.size(),
                                 to.data(), 0, nullptr, nullptr),
          "copying from the device");
  }
  void copy(void* from, void* to, std::size_t bytes) override {
    check(cl().EnqueueCopyBuffer(stream_.handle(), static_cast<cl_mem>(from), static_cast<cl_mem>(to), 0, 0,
                                 bytes, 0, nullptr, nullptr),
          "copying on the device");
  }
  std::shared_ptr<void> map(void* handle, std::size_t bytes) override {
    auto* const memory = static_cast<cl_mem>(handle);
    cl_int status = CL_SUCCESS;
    void* const address = cl().EnqueueMapBuffer(stream_.handle(), memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                0, bytes, 0, nullptr, nullptr, &status);
    check(status, "mapping memory");
    return {address, [queue = stream_.handle(), memory](void* mapped) {
              cl().EnqueueUnmapMemObject(queue, memory, mapped, 0, nullptr, nullptr);
            }};
  }

  Stream& default_stream() override { return stream_; }
  std::shared_ptr<Stream> new_stream() override {
    return std::make_shared<OpenClStream>(context_.get(), device_);
  }

  std::unique_ptr<Function> build(const KernelRequest& request) override {
    const std::string source = full_source(request.program, request.specialization);
    if (!programs_.contains(source)) programs_.emplace(source, load_program(source));
    return std::make_unique<OpenClFunction>(programs_.at(source).get(), device_, request);
  }

 private:
  bool try_build(const Owned<cl_program>& program) const {
    return program &&
           cl().BuildProgram(program.get(), 1, &device_, options_.c_str(), nullptr, nullptr) == CL_SUCCESS;
  }

  Owned<cl_program> load_program(const std::string& source) {
    const std::string key =
        fmt::format("opencl {} {} {} {}\n{}", info.name, device_info<std::string>(device_, CL_DEVICE_VERSION),
                    device_info<std::string>(device_, CL_DRIVER_VERSION), options_, source);
    Owned<cl_program> program(nullptr, cl().ReleaseProgram);
    if (const auto cached = cache_.load(key)) {
      const std::size_t size = cached->size();
      const auto* bytes = reinterpret_cast<const unsigned char*>(cached->data());
      program.reset(
          cl().CreateProgramWithBinary(context_.get(), 1, &device_, &size, &bytes, nullptr, nullptr));
      if (try_build(program)) return program;
    }
    const char* text = source.c_str();
    program = create("reading a kernel", cl().ReleaseProgram, cl().CreateProgramWithSource, context_.get(), 1,
                     &text, nullptr);
    if (!try_build(program)) throw_build_error(program.get(), source);

    std::string binary(ask<std::size_t>(cl().GetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES), '\0');
    char* destination = binary.data();
    check(cl().GetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof(destination), &destination, nullptr),
          "saving a kernel");
    cache_.store(key, binary);
    return program;
  }

  [[noreturn]] void throw_build_error(cl_program program, std::string_view source) const {
    const std::string log = with_source_places(
        ask<std::string>(cl().GetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_LOG), source);
    if (log.find("too much shared data") != std::string::npos)
      throw DeviceError("a kernel needs more local memory than the limit of {}; use smaller tiles:\n{}",
                        info.name, log);
    throw DeviceError("a kernel does not build for {}:\n{}", info.name, log);
  }

  cl_device_id device_;
  Owned<cl_context> context_;
  OpenClStream stream_;
  std::string options_ = "-cl-std=CL1.2 -w";
  std::size_t allocated_ = 0;
  KernelCache cache_;
  std::unordered_map<std::string, Owned<cl_program>> programs_;  ///< by source
};

std::vector<DeviceInfo> list_opencl() {
  std::vector<DeviceInfo> devices;
  for (cl_device_id device : all_devices()) {
    devices.push_back(
        {.backend = "opencl",
         .index = count_of(devices),
         .name = device_info<std::string>(device, CL_DEVICE_NAME),
         .is_gpu = (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
         .has_double = device_info<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
         .shares_host_memory = device_info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
         .compute_units = static_cast<int>(device_info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
         .memory_bytes = device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
         .largest_buffer_bytes = device_info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
         .local_memory_bytes = device_info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
         .largest_group = device_info<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)});
    DeviceInfo& info = devices.back();
    info.is_integrated = info.is_gpu && info.shares_host_memory;
    constexpr cl_device_info uuid_query = 0x106A;  // of cl_khr_device_uuid; without that it stays zero
    cl().GetDeviceInfo(device, uuid_query, info.uuid.size(), info.uuid.data(), nullptr);
  }
  if (devices.empty()) throw InputError("no OpenCL driver is installed (pocl-opencl-icd is one for the CPU)");
  return devices;
}

std::shared_ptr<Backend> open_opencl(const DeviceInfo& device) {
  return std::make_shared<OpenClBackend>(device);
}

}  // namespace

const Driver opencl_driver{"opencl", list_opencl, open_opencl};

}  // namespace fieldline::detail
