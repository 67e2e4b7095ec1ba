// Finding and opening devices.

#include <unistd.h>

#include <algorithm>

#include "device/backend.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/ranks/communicator.hpp"

namespace fieldline {
namespace {

constexpr std::array drivers{&detail::cpu_driver, &detail::cuda_driver, &detail::opencl_driver};

/// `wanted` is an index, part of a name, or empty for a GPU, else any device. `turn` counts among those that
/// fit.
DeviceInfo pick(const std::vector<DeviceInfo>& devices, const std::string& wanted, int turn) {
  const bool is_index = wanted.size() <= 2 && parse_number(wanted).has_value();
  const bool has_gpu = std::ranges::any_of(devices, &DeviceInfo::is_gpu);
  std::vector<DeviceInfo> fitting;
  std::ranges::copy_if(devices, std::back_inserter(fitting), [&](const DeviceInfo& device) {
    if (wanted.empty()) return device.is_gpu || !has_gpu;
    return is_index ? std::to_string(device.index) == wanted
                    : lower_case(device.name).find(wanted) != std::string::npos;
  });
  if (!fitting.empty()) return fitting[turn % fitting.size()];
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const DeviceInfo& device : devices) names.push_back(fmt::format("{} ({})", device.id(), device.name));
  throw InputError("this back end has only {}", join(names));
}

std::shared_ptr<detail::Backend> open_any_gpu(int turn) {
  for (const detail::Driver* driver : drivers) {
    std::vector<DeviceInfo> devices;
    try {
      devices = driver->list();
    } catch (const InputError&) {
      continue;
    }
    if (std::ranges::any_of(devices, &DeviceInfo::is_gpu)) return driver->open(pick(devices, "", turn));
  }
  return nullptr;
}

}  // namespace

std::string DeviceInfo::id() const {
  return backend == "cpu" ? backend : fmt::format("{}:{}", backend, index);
}

DeviceList list_devices() {
  DeviceList list;
  for (const detail::Driver* driver : drivers) {
    try {
      for (DeviceInfo& device : driver->list()) list.devices.push_back(std::move(device));
    } catch (const InputError& error) {
      list.notes.push_back(fmt::format("{}: {}", driver->name, error.what()));
    }
  }
  return list;
}

Device::Device(std::shared_ptr<detail::Backend> backend, const Communicator& ranks)
    : backend_(std::move(backend)), ranks_(std::make_shared<const Communicator>(ranks)) {
  // The ranks of a host that have the same device. A launcher may show each rank a device of its own, as the
  // first.
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::hash<std::string> hash;
  const std::size_t kind = hash(fmt::format("{} {}", info().backend, info().is_gpu)),
                    own = hash(fmt::format("{} {} {}", host.data(), info().id(),
                                           visible != nullptr && info().is_gpu ? visible : ""));
  const std::vector<std::size_t> all = ranks.gather_all(std::vector{kind, own});
  users_ = static_cast<int>(std::ranges::count(all, own));
  if (std::ranges::count(all, kind) != ranks.size())
    throw InputError("the ranks have found devices of different kinds, this one {}; name one with --device",
                     info().id());
}

Device Device::open(std::string_view choice) { return open(choice, Communicator()); }

Device Device::open(std::string_view choice, const Communicator& ranks) {
  const std::string lower = lower_case(choice);
  if (lower == "auto") {
    auto gpu = open_any_gpu(ranks.rank_on_host());
    return gpu ? Device(std::move(gpu), ranks) : open("cpu", ranks);
  }
  const std::size_t colon = std::min(lower.find(':'), lower.size());
  for (const detail::Driver* driver : drivers) {
    if (lower.substr(0, colon) != driver->name) continue;
    std::shared_ptr<detail::Backend> backend;
    try {
      backend = driver->open(
          pick(driver->list(), lower.substr(std::min(colon + 1, lower.size())), ranks.rank_on_host()));
    } catch (const InputError& error) {
      throw InputError("the device '{}' is missing: {}. `fieldline devices` lists those present", choice,
                       error.what());
    }
    return {std::move(backend), ranks};
  }
  throw InputError("unknown device '{}'; use auto, cpu, cuda[:N] or opencl[:N]", choice);
}

}  // namespace fieldline
