#include "device/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "device/backend.hpp"
#include "device/shared_library.hpp"

namespace fieldline::detail {

struct Nvrtc {
  explicit Nvrtc(const char* name) : library({name}, "not installed") {}

  SharedLibrary library;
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

namespace {

// Diagnostic 177 is an unused function, which every shared header has.
constexpr std::array fixed_options{"--std=c++17", "-DFL_NVIDIA=1", "--diag-suppress=177"};

constexpr std::array library_names{"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so",
                                   "/usr/local/cuda/lib64/libnvrtc.so"};

/// Null where it is not installed. Each is large, and is loaded only when it is asked for.
const Nvrtc* nvrtc_named(const char* name) {
  static std::mutex mutex;
  static std::map<std::string, std::optional<Nvrtc>> tried;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = tried.try_emplace(name);
  try {
    if (is_new) entry->second.emplace(name);
  } catch (const InputError&) {
    return nullptr;
  }
  return entry->second ? &*entry->second : nullptr;
}

void check_nvrtc(const Nvrtc& api, int status) {
  if (status != 0) throw DeviceError("NVRTC failed: {}", api.describe(status));
}

std::string fetch(const Nvrtc& api, void* program, Nvrtc::SizeQuery size_of, Nvrtc::TextQuery text_of) {
  std::size_t size = 0;
  check_nvrtc(api, size_of(program, &size));
  std::string text(size, '\0');
  check_nvrtc(api, text_of(program, text.data()));
  return text;
}

int version_of(const Nvrtc& api) {
  int major = 0, minor = 0;
  check_nvrtc(api, api.version(&major, &minor));
  return 1000 * major + 10 * minor;
}

std::string format_version(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

std::vector<int> architectures_of(const Nvrtc& api) {
  int count = 0;
  check_nvrtc(api, api.architecture_count(&count));
  std::vector<int> known(count);
  check_nvrtc(api, api.architectures(known.data()));
  return known;
}

std::string option_for(CudaTarget target) {
  return fmt::format("--gpu-architecture={}_{}", target.is_machine_code ? "sm" : "compute",
                     target.architecture);
}

/// NVRTC 13 begins at 7.5, and 12 at 5.0.
int generation_for(int capability, int driver_version) {
  return std::min(driver_version / 1000, capability >= 75 ? 13 : capability >= 50 ? 12 : 11);
}

}  // namespace

std::optional<CudaTarget> target_for(int capability, int driver_version, int nvrtc_version,
                                     std::span<const int> architectures) {
  if (nvrtc_version / 1000 > driver_version / 1000) return std::nullopt;
  // Machine code for Jetson and DRIVE runs only on its own chip.
  const auto is_embedded = [](int architecture) {
    return std::ranges::count(std::array{53, 62, 72, 87, 88, 101, 110}, architecture) > 0;
  };
  int nearest = 0;
  for (const int architecture : architectures)
    if (architecture == capability || (architecture < capability && !is_embedded(architecture)))
      nearest = std::max(nearest, architecture);
  if (nearest == capability || (nearest / 10 == capability / 10 && !is_embedded(capability)))
    return CudaTarget{nearest, true};
  if (nearest > 0 && nvrtc_version <= driver_version) return CudaTarget{nearest, false};
  return std::nullopt;
}

CudaCompiler::CudaCompiler(int capability, int driver_version) {
  std::set<std::string> unfit;
  for (const char* name : library_names) {
    const Nvrtc* const api = nvrtc_named(name);
    if (api == nullptr) continue;
    if (const auto target =
            target_for(capability, driver_version, version_of(*api), architectures_of(*api))) {
      api_ = api;
      target_ = *target;
      return;
    }
    unfit.insert(format_version(version_of(*api)));
  }
  const int generation = generation_for(capability, driver_version);
  throw InputError(
      "{}; install NVRTC {}, as with `pip install nvidia-cuda-nvrtc{}`, and add its folder to "
      "LD_LIBRARY_PATH",
      unfit.empty()
          ? "NVIDIA's run-time compiler libnvrtc was not found"
          : fmt::format("NVRTC {} cannot compile for the compute capability {}.{} under a driver for CUDA {}",
                        fmt::join(unfit, " or "), capability / 10, capability % 10,
                        format_version(driver_version)),
      generation, generation < 13 ? fmt::format("-cu{}", generation) : "");
}

std::string CudaCompiler::description() const {
  return fmt::format("NVRTC {} {} {}", format_version(version_of(*api_)), option_for(target_),
                     fmt::join(fixed_options, " "));
}

std::string CudaCompiler::compile(const std::string& source) const {
  const Nvrtc& api = *api_;
  void* program = nullptr;
  check_nvrtc(api, api.create(&program, source.c_str(), "definitions", 0, nullptr, nullptr));
  const std::unique_ptr<void*, int (*)(void**)> guard(&program, api.destroy);

  const std::string target = option_for(target_);
  std::vector<const char*> options(fixed_options.begin(), fixed_options.end());
  options.push_back(target.c_str());
  const int status = api.compile(program, count_of(options), options.data());
  std::string log = fetch(api, program, api.log_size, api.log);
  log.erase(std::min(log.find('\0'), log.size()));
  if (log.find("too much shared data") != std::string::npos)
    throw DeviceError("a kernel needs more local memory than the device's limit; use smaller tiles:\n{}",
                      log);
  if (status != 0) throw DeviceError("a kernel does not build for CUDA ({}):\n{}", api.describe(status), log);
  return target_.is_machine_code ? fetch(api, program, api.cubin_size, api.cubin)
                                 : fetch(api, program, api.ptx_size, api.ptx);
}

}  // namespace fieldline::detail
