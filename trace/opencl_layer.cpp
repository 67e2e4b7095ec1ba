// A layer of the OpenCL loader, which $OPENCL_LAYERS names. It records launches, and times them by events.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <unordered_map>
#include <vector>

#include "device/launch_log.hpp"

namespace fieldline::trace {
namespace {

constexpr std::int64_t nanoseconds_between_polls = 10'000'000;
constexpr std::string_view argument_info_option = " -cl-kernel-arg-info";

cl_icd_dispatch next, own;

struct KernelState {
  std::uint64_t id = 0;  ///< of its record, from its first launch on
  std::vector<std::string> arguments;
};

struct QueueState {
  std::uint32_t number = 0;
  bool hides_profiling = false;  ///< the program did not ask for it
  std::vector<cl_queue_properties> given_properties = {};
};

struct Running {
  std::uint64_t launch;
  cl_event event;
};

/// The state of a handle is replaced when a driver hands it out again. No driver is called under a lock that
/// a program's callback could wait for.
struct State {
  std::mutex mutex;
  std::unordered_map<cl_kernel, KernelState> kernels;
  std::unordered_map<cl_command_queue, QueueState> queues;
  std::unordered_map<std::uint32_t, std::deque<Running>> running;  ///< by the queue's number
  std::uint32_t queue_count = 0;
  std::int64_t last_poll = 0;
};

/// It is never destroyed, as a program may use OpenCL while it exits.
State& state() {
  static State& instance = *new State;
  return instance;
}

/// Answers a clGet...Info call.
cl_int answer(std::span<const std::byte> bytes, std::size_t capacity, void* value, std::size_t* size) {
  if (value != nullptr && capacity < bytes.size()) return CL_INVALID_VALUE;
  if (value != nullptr) std::ranges::copy(bytes, static_cast<std::byte*>(value));
  if (size != nullptr) *size = bytes.size();
  return CL_SUCCESS;
}

/// Empty where the driver does not tell.
template <class Query, class... Subject>
std::string ask_text(Query query, Subject... subject) {
  std::size_t size = 0;
  if (query(subject..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  query(subject..., size, text.data(), nullptr);
  text.resize(std::strlen(text.c_str()));
  return text;
}

// Queues. Each gets profiling, but looks to the program as it was asked for.

cl_command_queue noted(cl_command_queue queue, QueueState added) {
  const std::scoped_lock lock(state().mutex);
  if (queue != nullptr) {
    added.number = state().queue_count++;
    state().queues[queue] = std::move(added);
  }
  return queue;
}

QueueState state_of(cl_command_queue queue) {
  const std::scoped_lock lock(state().mutex);
  return state().queues[queue];
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                              cl_int* status) {
  return noted(next.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status),
               {.hides_profiling = (flags & CL_QUEUE_PROFILING_ENABLE) == 0});
}

cl_command_queue create_queue_with(cl_context context, cl_device_id device, const cl_queue_properties* given,
                                   cl_int* status) {
  QueueState added;
  std::vector<cl_queue_properties> changed{CL_QUEUE_PROPERTIES, 0};
  for (const cl_queue_properties* pair = given; pair != nullptr && pair[0] != 0; pair += 2) {
    added.given_properties.insert(added.given_properties.end(), pair, pair + 2);
    if (pair[0] == CL_QUEUE_PROPERTIES)
      changed[1] = pair[1];
    else
      changed.insert(changed.end(), pair, pair + 2);
  }
  if (given != nullptr) added.given_properties.push_back(0);
  added.hides_profiling = (changed[1] & CL_QUEUE_PROFILING_ENABLE) == 0;
  changed[1] |= CL_QUEUE_PROFILING_ENABLE;
  changed.push_back(0);
  return noted(next.clCreateCommandQueueWithProperties(context, device, changed.data(), status), added);
}

cl_int queue_info(cl_command_queue queue, cl_command_queue_info what, std::size_t capacity, void* value,
                  std::size_t* size) {
  if (what == CL_QUEUE_PROPERTIES_ARRAY &&
      next.clGetCommandQueueInfo(queue, what, 0, nullptr, nullptr) == CL_SUCCESS) {
    const QueueState known = state_of(queue);
    return answer(std::as_bytes(std::span(known.given_properties)), capacity, value, size);
  }
  const cl_int status = next.clGetCommandQueueInfo(queue, what, capacity, value, size);
  if (status == CL_SUCCESS && what == CL_QUEUE_PROPERTIES && value != nullptr &&
      state_of(queue).hides_profiling)
    *static_cast<cl_command_queue_properties*>(value) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  return status;
}

cl_int profiling_info(cl_event event, cl_profiling_info what, std::size_t capacity, void* value,
                      std::size_t* size) {
  cl_command_queue queue = nullptr;
  next.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(void*), &queue, nullptr);
  return state_of(queue).hides_profiling ? CL_PROFILING_INFO_NOT_AVAILABLE
                                         : next.clGetEventProfilingInfo(event, what, capacity, value, size);
}

// Programs. A driver need tell the types of parameters only where the build asked for that.

std::string with_argument_info(const char* options) {
  return std::string(options != nullptr ? options : "").append(argument_info_option);
}

using BuildCallback = void (*)(cl_program, void*);

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     BuildCallback callback, void* data) {
  return next.clBuildProgram(program, count, devices, with_argument_info(options).c_str(), callback, data);
}

cl_int compile_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** names,
                       BuildCallback callback, void* data) {
  return next.clCompileProgram(program, count, devices, with_argument_info(options).c_str(), header_count,
                               headers, names, callback, data);
}

cl_int build_info(cl_program program, cl_device_id device, cl_program_build_info what, std::size_t capacity,
                  void* value, std::size_t* size) {
  std::string options =
      what == CL_PROGRAM_BUILD_OPTIONS ? ask_text(next.clGetProgramBuildInfo, program, device, what) : "";
  if (!options.ends_with(argument_info_option.substr(1)))
    return next.clGetProgramBuildInfo(program, device, what, capacity, value, size);
  options.resize(options.size() - std::min(options.size(), argument_info_option.size()));
  return answer(std::as_bytes(std::span(options.c_str(), options.size() + 1)), capacity, value, size);
}

// Kernels

cl_kernel noted(cl_kernel kernel, cl_kernel original = nullptr) {
  const std::scoped_lock lock(state().mutex);
  if (kernel != nullptr)
    state().kernels[kernel] = original != nullptr ? state().kernels[original] : KernelState();
  return kernel;
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
  return noted(next.clCreateKernel(program, name, status));
}

cl_kernel clone_kernel(cl_kernel original, cl_int* status) {
  return noted(next.clCloneKernel(original, status), original);
}

cl_int create_kernels(cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count) {
  cl_uint own_count = 0;
  cl_uint* const made = count != nullptr ? count : &own_count;
  const cl_int status = next.clCreateKernelsInProgram(program, capacity, kernels, made);
  for (cl_uint n = 0; status == CL_SUCCESS && kernels != nullptr && n < *made; ++n) noted(kernels[n]);
  return status;
}

cl_int keep_argument(cl_int status, cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  if (status != CL_SUCCESS) return status;
  const std::scoped_lock lock(state().mutex);
  std::vector<std::string>& arguments = state().kernels[kernel].arguments;
  if (index >= arguments.size()) arguments.resize(index + 1);
  arguments[index].assign(value != nullptr ? static_cast<const char*>(value) : "",
                          value != nullptr ? size : 0);
  return status;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  return keep_argument(next.clSetKernelArg(kernel, index, size, value), kernel, index, size, value);
}

cl_int set_shared_pointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  return keep_argument(next.clSetKernelArgSVMPointer(kernel, index, pointer), kernel, index, sizeof(pointer),
                       pointer != nullptr ? &pointer : nullptr);
}

std::uint64_t describe(cl_kernel kernel, LaunchLog& log) {
  std::string tail = ask_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  cl_uint count = 0;
  next.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, nullptr);
  for (cl_uint n = 0; n < count; ++n)
    tail += '\0' + ask_text(next.clGetKernelArgInfo, kernel, n, CL_KERNEL_ARG_TYPE_NAME);
  const KernelRecord record{log.new_id(), Api::opencl};
  log.write(record, tail);
  return record.id;
}

// Launches

/// Whether it has ended, and its event is released.
bool collect(const Running& running, std::uint32_t queue) {
  cl_int status = CL_QUEUED;
  next.clGetEventInfo(running.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, nullptr);
  if (status > CL_COMPLETE) return false;
  TimingRecord record{running.launch, 0, 0, queue};
  const auto read = [&](cl_profiling_info what, std::int64_t& time) {
    return next.clGetEventProfilingInfo(running.event, what, sizeof(time), &time, nullptr) == CL_SUCCESS;
  };
  if (status == CL_COMPLETE && read(CL_PROFILING_COMMAND_QUEUED, record.queued) &&
      read(CL_PROFILING_COMMAND_START, record.start) && read(CL_PROFILING_COMMAND_END, record.end))
    LaunchLog::get()->write(record);
  next.clReleaseEvent(running.event);
  return true;
}

/// Each queue until so many launches still run. One that is out of order may have ended ones behind those.
void collect_ended(std::size_t most_running = 8) {
  std::unique_lock lock(state().mutex);
  state().last_poll = now();
  std::unordered_map<std::uint32_t, std::deque<Running>> taken;
  taken.swap(state().running);
  lock.unlock();
  for (auto& [queue, launches] : taken) {
    for (std::size_t n = 0; n < std::min(launches.size(), most_running);)
      if (collect(launches[n], queue))
        launches.erase(launches.begin() + static_cast<std::ptrdiff_t>(n));
      else
        ++n;
  }
  lock.lock();
  for (auto& [queue, launches] : taken) {
    if (launches.empty()) continue;
    std::deque<Running>& since = state().running[queue];
    launches.insert(launches.end(), since.begin(), since.end());
    since.swap(launches);
  }
}

/// The driver may be gone afterwards.
void collect_last() {
  collect_ended(SIZE_MAX);
  const std::scoped_lock lock(state().mutex);
  state().running.clear();
}

template <class Enqueue>
cl_int launch(cl_command_queue queue, cl_kernel kernel, LaunchRecord record, cl_event* event,
              Enqueue enqueue) {
  LaunchLog& log = *LaunchLog::get();
  std::unique_lock lock(state().mutex);
  KernelState& known = state().kernels[kernel];
  if (known.id == 0) {
    lock.unlock();
    const std::uint64_t id = describe(kernel, log);
    lock.lock();
    known.id = id;
  }
  std::string tail;
  for (const std::string& argument : known.arguments) add_argument(tail, argument);
  record.id = log.new_id();
  record.kernel = known.id;
  record.issued = now();
  lock.unlock();
  log.write(record, tail);

  cl_event timed = nullptr;
  if (const cl_int status = enqueue(&timed); status != CL_SUCCESS) {
    log.write(RefusalRecord{record.id});
    return status;
  }
  if (event != nullptr) next.clRetainEvent(*event = timed);
  // After the first launch, so that it runs before the driver's own handlers.
  [[maybe_unused]] static const int at_exit = std::atexit(collect_last);
  lock.lock();
  state().running[state().queues[queue].number].push_back({record.id, timed});
  const bool is_due = record.issued - state().last_poll > nanoseconds_between_polls;
  lock.unlock();
  if (is_due) collect_ended();
  return CL_SUCCESS;
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                     const std::size_t* global, const std::size_t* local, cl_uint wait_count,
                     const cl_event* waits, cl_event* event) {
  LaunchRecord record;
  record.dimensions = std::min(dimensions, 3U);
  if (global != nullptr) std::copy_n(global, record.dimensions, record.outer.begin());
  if (local != nullptr) std::copy_n(local, record.dimensions, record.inner.begin());
  return launch(queue, kernel, record, event, [&](cl_event* timed) {
    return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count, waits,
                                       timed);
  });
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* waits,
                    cl_event* event) {
  return launch(queue, kernel, {.outer = {1}, .inner = {1}, .dimensions = 1}, event,
                [&](cl_event* timed) { return next.clEnqueueTask(queue, kernel, wait_count, waits, timed); });
}

/// Replaces a call that may wait for kernels, so that their times are safe before the program goes on.
template <auto entry, class Answer, class... Arguments>
void collect_after(Answer (*cl_icd_dispatch::* /*entry*/)(Arguments...)) {
  own.*entry = [](Arguments... arguments) {
    const Answer result = (next.*entry)(arguments...);
    collect_ended();
    return result;
  };
}

template <auto... entries>
void collect_after_each() {
  (collect_after<entries>(entries), ...);
}

void install() {
  own.clCreateCommandQueue = create_queue;
  own.clCreateCommandQueueWithProperties = create_queue_with;
  own.clGetCommandQueueInfo = queue_info;
  own.clGetEventProfilingInfo = profiling_info;
  own.clBuildProgram = build_program;
  own.clCompileProgram = compile_program;
  own.clGetProgramBuildInfo = build_info;
  own.clCreateKernel = create_kernel;
  own.clCloneKernel = clone_kernel;
  own.clCreateKernelsInProgram = create_kernels;
  own.clSetKernelArg = set_argument;
  own.clSetKernelArgSVMPointer = set_shared_pointer;
  own.clEnqueueNDRangeKernel = enqueue_range;
  own.clEnqueueTask = enqueue_task;
  using Table = cl_icd_dispatch;
  collect_after_each<&Table::clFinish, &Table::clWaitForEvents, &Table::clEnqueueReadBuffer,
                     &Table::clEnqueueReadBufferRect, &Table::clEnqueueReadImage, &Table::clEnqueueMapBuffer,
                     &Table::clEnqueueMapImage, &Table::clEnqueueSVMMap, &Table::clReleaseCommandQueue>();
  // The parent's events are not the child's to collect.
  pthread_atfork([] { state().mutex.lock(); }, [] { state().mutex.unlock(); },
                 [] {
                   state().running.clear();
                   state().mutex.unlock();
                 });
}

}  // namespace
}  // namespace fieldline::trace

cl_int clGetLayerInfo(cl_layer_info param_name, std::size_t param_value_size, void* param_value,
                      std::size_t* param_value_size_ret) {
  static constexpr std::array<cl_layer_api_version, 1> version{CL_LAYER_API_VERSION_100};
  if (param_name != CL_LAYER_API_VERSION && param_name != CL_LAYER_NAME) return CL_INVALID_VALUE;
  using Bytes = std::span<const std::byte>;
  return fieldline::trace::answer(param_name == CL_LAYER_NAME
                                      ? Bytes(std::as_bytes(std::span("fieldline trace")))
                                      : std::as_bytes(std::span(version)),
                                  param_value_size, param_value, param_value_size_ret);
}

// A process may hold two loaders, such as PyOpenCL's own and the system's. Both hand each call to the driver
// of its object, so the first one's table serves the calls that are changed here.
cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  using namespace fieldline::trace;
  if (LaunchLog::get() == nullptr) return CL_INVALID_OPERATION;
  const std::size_t bytes = std::min(num_entries * sizeof(void*), sizeof(cl_icd_dispatch));
  static std::once_flag once;
  std::call_once(once, [&] {
    std::memcpy(&next, target_dispatch, bytes);
    install();
  });
  *num_entries_ret = bytes / sizeof(void*);
  *layer_dispatch_ret = &own;
  return CL_SUCCESS;
}

// Newer loaders want these two in its place.
extern "C" cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                            cl_uint* num_entries_ret,
                                            const cl_icd_dispatch** layer_dispatch_ret,
                                            const cl_properties* /*properties*/) {
  return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

extern "C" cl_int clDeinitLayer() {
  fieldline::trace::collect_last();
  return CL_SUCCESS;
}
