// Finding and opening devices.

#include <algorithm>

#include "device/backend.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

constexpr std::array drivers{&detail::cpu_driver, &detail::cuda_driver, &detail::opencl_driver};

std::shared_ptr<detail::Backend> open_any_gpu() {
  for (const detail::Driver* driver : drivers) {
    std::vector<DeviceInfo> devices;
    try {
      devices = driver->list();
    } catch (const InputError&) {
      continue;
    }
    for (const DeviceInfo& device : devices)
      if (device.is_gpu) return driver->open(device);
  }
  return nullptr;
}

/// `wanted` is an index, part of a name, or empty for the first GPU, else the first device.
const DeviceInfo& pick(const std::vector<DeviceInfo>& devices, const std::string& wanted) {
  const auto first = [&](auto&& matches) { return std::find_if(devices.begin(), devices.end(), matches); };
  if (wanted.empty()) {
    const auto gpu = first([](const DeviceInfo& device) { return device.is_gpu; });
    return gpu == devices.end() ? devices.front() : *gpu;
  }
  const bool is_index = wanted.size() <= 2 && parse_number(wanted).has_value();
  const auto found = first([&](const DeviceInfo& device) {
    return is_index ? std::to_string(device.index) == wanted
                    : lower_case(device.name).find(wanted) != std::string::npos;
  });
  if (found != devices.end()) return *found;
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const DeviceInfo& device : devices) names.push_back(fmt::format("{} ({})", device.id(), device.name));
  throw InputError("this back end has only {}", join(names));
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

Device Device::open(std::string_view choice) {
  const std::string lower = lower_case(choice);
  if (lower == "auto") {
    auto gpu = open_any_gpu();
    return gpu ? Device(std::move(gpu)) : open("cpu");
  }
  const std::size_t colon = std::min(lower.find(':'), lower.size());
  for (const detail::Driver* driver : drivers) {
    if (lower.substr(0, colon) != driver->name) continue;
    try {
      return Device(driver->open(pick(driver->list(), lower.substr(std::min(colon + 1, lower.size())))));
    } catch (const InputError& error) {
      throw InputError("the device '{}' is missing: {}. `fieldline devices` lists those present", choice,
                       error.what());
    }
  }
  throw InputError("unknown device '{}'; use auto, cpu, cuda[:N] or opencl[:N]", choice);
}

}  // namespace fieldline
