#include "device/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "device/backend.hpp"
#include "device/shared_library.hpp"

namespace fieldline {
namespace detail {
namespace {

// Diagnostic 177 is an unused function, which every shared header has.
constexpr std::array fixed_options{"--std=c++17", "-DFL_NVIDIA=1", "--diag-suppress=177"};

struct Nvrtc {
  SharedLibrary library{{"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so",
                         "/usr/local/cuda/lib64/libnvrtc.so"},
                        "NVIDIA's run-time compiler libnvrtc was not found; install it, or add its folder to "
                        "LD_LIBRARY_PATH"};
  using SizeQuery = int (*)(void*, std::size_t*);
  using TextQuery = int (*)(void*, char*);

  int (*version)(int*, int*) = library["nvrtcVersion"];
  int (*architecture_count)(int*) = library["nvrtcGetNumSupportedArchs"];
  int (*architectures)(int*) = library["nvrtcGetSupportedArchs"];
  int (*create)(void**, const char*, const char*, int, const char* const*,
                const char* const*) = library["nvrtcCreateProgram"];
  int (*destroy)(void**) = library["nvrtcDestroyProgram"];
  int (*compile)(void*, int, const char* const*) = library["nvrtcCompileProgram"];
  const char* (*describe)(int) = library["nvrtcGetErrorString"];
  SizeQuery log_size = library["nvrtcGetProgramLogSize"];
  TextQuery log = library["nvrtcGetProgramLog"];
  SizeQuery cubin_size = library["nvrtcGetCUBINSize"];
  TextQuery cubin = library["nvrtcGetCUBIN"];
  SizeQuery ptx_size = library["nvrtcGetPTXSize"];
  TextQuery ptx = library["nvrtcGetPTX"];
};

const Nvrtc& nvrtc() {
  static const Nvrtc api;
  return api;
}

void check_nvrtc(int status) {
  if (status != 0) throw DeviceError("NVRTC failed: {}", nvrtc().describe(status));
}

std::string fetch(void* program, Nvrtc::SizeQuery size_of, Nvrtc::TextQuery text_of) {
  std::size_t size = 0;
  check_nvrtc(size_of(program, &size));
  std::string text(size, '\0');
  check_nvrtc(text_of(program, text.data()));
  return text;
}

int newest_architecture() {
  int count = 0;
  check_nvrtc(nvrtc().architecture_count(&count));
  std::vector<int> known(count);
  check_nvrtc(nvrtc().architectures(known.data()));
  return *std::max_element(known.begin(), known.end());
}

}  // namespace

std::string nvrtc_version() {
  int major = 0, minor = 0;
  check_nvrtc(nvrtc().version(&major, &minor));
  return fmt::format("{}.{}", major, minor);
}

std::string nvrtc_options() { return fmt::format("{}", fmt::join(fixed_options, " ")); }

std::string compile_with_nvrtc(const std::string& source, int capability) {
  const Nvrtc& api = nvrtc();
  void* program = nullptr;
  check_nvrtc(api.create(&program, source.c_str(), "definitions", 0, nullptr, nullptr));
  const std::unique_ptr<void*, int (*)(void**)> guard(&program, api.destroy);

  const int newest = newest_architecture();
  const bool as_machine_code = capability <= newest;
  const std::string target = as_machine_code ? fmt::format("--gpu-architecture=sm_{}", capability)
                                             : fmt::format("--gpu-architecture=compute_{}", newest);
  std::vector<const char*> options(fixed_options.begin(), fixed_options.end());
  options.push_back(target.c_str());
  const int status = api.compile(program, count_of(options), options.data());
  std::string log = fetch(program, api.log_size, api.log);
  log.erase(std::min(log.find('\0'), log.size()));
  if (log.find("too much shared data") != std::string::npos)
    throw DeviceError("a kernel needs more local memory than the device's limit; use smaller tiles:\n{}",
                      log);
  if (status != 0) throw DeviceError("a kernel does not build for CUDA ({}):\n{}", api.describe(status), log);
  return as_machine_code ? fetch(program, api.cubin_size, api.cubin) : fetch(program, api.ptx_size, api.ptx);
}

}  // namespace detail

std::string compile_for_cuda(const Program& program, const Specialization& specialization, int capability) {
  return detail::compile_with_nvrtc(detail::full_source(program, specialization), capability);
}

}  // namespace fieldline
