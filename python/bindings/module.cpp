// The module itself: errors, devices, threads and signals.

#include <cxxabi.h>
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>

#include "bindings.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"

namespace fieldline::python {
namespace {

constexpr double seconds_between_checks = 0.1;

std::atomic<int> chosen_threads;
PyObject *input_error = nullptr, *run_error = nullptr;

PyObject* add_error(nb::module_& module, const std::string& name, PyObject* base, const char* doc) {
  PyObject* const type = PyErr_NewExceptionWithDoc(("fieldline." + name).c_str(), doc, base, nullptr);
  module.attr(name.c_str()) = nb::handle(type);
  return type;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetObject(input_error, to_text(error.what()).ptr());
  } catch (const RunError& error) {
    PyErr_SetObject(run_error, to_text(error.what()).ptr());
  }
}

nb::list describe_devices() {
  DeviceList found;
  without_gil([&] { found = list_devices(); });
  nb::list list;
  for (const DeviceInfo& info : found.devices)
    list.append(
        nb::make_tuple(info.id(), to_text(info.name), info.is_gpu, info.has_double, info.memory_bytes));
  return list;
}

}  // namespace

nb::object to_text(std::string_view utf8) {
  return nb::steal(PyUnicode_DecodeUTF8(utf8.data(), std::ssize(utf8), "replace"));
}

nb::list to_texts(const Warnings& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_text(text));
  return list;
}

std::function<void()> signal_check() {
  if (gettid() != getpid()) return {};  // only the main thread runs handlers
  return [watch = Stopwatch()]() mutable {
    if (watch.seconds() < seconds_between_checks) return;
    const nb::gil_scoped_acquire gil;
    watch.lap();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
}

void without_gil(const std::function<void()>& work) {
  PyThreadState* const state = PyEval_SaveThread();
  std::exception_ptr error;
  try {
    set_thread_count(chosen_threads);  // OpenMP keeps a count for each calling thread
    work();
  } catch (...) {
    error = std::current_exception();
  }
  try {
    PyEval_RestoreThread(state);
  } catch (const abi::__forced_unwind&) {  // Python ends a daemon thread so, which would abort the process
    for (;;) pause();
  }
  if (error) std::rethrow_exception(error);
}

void on_device(const SharedDevice& device, bool is_disposable, const std::function<void()>& work) {
  // A forked child must not wait for a thread that only its parent has.
  if (device.turn->process != getpid()) *device.turn = {getpid(), std::make_unique<std::recursive_mutex>()};
  without_gil([&] {
    const std::scoped_lock lock(*device.turn->mutex);
    const LaunchPoll poll(is_disposable ? signal_check() : nullptr);
    work();
  });
}

}  // namespace fieldline::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace fieldline;
  using namespace fieldline::python;
  nb::set_leak_warnings(false);  // a notebook ends with its variables alive
  module.attr("version") = std::string(version());
  input_error =
      add_error(module, "InputError", PyExc_ValueError, "A bad case, mesh, argument or choice of device.");
  run_error =
      add_error(module, "RunError", PyExc_RuntimeError,
                "Good input whose run failed: it diverged, did not converge, or ran out of memory or disk.");
  nb::register_exception_translator(translate);

  // A forked child would wait for ever for OpenMP's threads, which it does not have.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
  chosen_threads = thread_count();
  module.def("thread_count", [] { return chosen_threads.load(); });
  module.def("set_thread_count", [](int count) {
    set_thread_count(count);
    chosen_threads = count;
  });

  module.def("devices", describe_devices);
  nb::class_<SharedDevice>(module, "Device")
      .def("__init__", [](SharedDevice* self, const std::string& choice) {
        without_gil([&] { new (self) SharedDevice{Device::open(choice)}; });
      });
  bind_runs(module);
  bind_boundary_elements(module);
  bind_particles(module);
  bind_kmeans(module);
}
