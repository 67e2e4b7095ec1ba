// Finding and opening devices.

#include <unistd.h>

#include <algorithm>
#include <set>

#include "device/backend.hpp"
#include "device/cpu/spin_guard.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {
namespace {

constexpr std::array drivers{&detail::cpu_driver, &detail::cuda_driver, &detail::opencl_driver};

/// Lower is better.
int class_of(const DeviceInfo& device) {
  return !device.obstacle.empty() ? 3 : !device.is_gpu ? 2 : device.is_integrated ? 1 : 0;
}

/// `wanted` is an index, part of a name, or empty for one of the best class. `turn` counts among those that
/// fit.
DeviceInfo pick(const std::vector<DeviceInfo>& devices, const std::string& wanted, int turn) {
  const bool is_index = wanted.size() <= 2 && parse_number(wanted).has_value();
  const int best = class_of(std::ranges::min(devices, {}, class_of));
  std::vector<DeviceInfo> fitting;
  std::ranges::copy_if(devices, std::back_inserter(fitting), [&](const DeviceInfo& device) {
    if (wanted.empty()) return class_of(device) == best;
    return is_index ? std::to_string(device.index) == wanted
                    : lower_case(device.name).find(wanted) != std::string::npos;
  });
  if (!fitting.empty()) return fitting[turn % fitting.size()];
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const DeviceInfo& device : devices) names.push_back(fmt::format("{} ({})", device.id(), device.name));
  throw InputError("this back end has only {}", join(names));
}

bool has_uuid(const DeviceInfo& device) { return std::ranges::max(device.uuid) != 0; }

/// Equal for the processes that have one card. A launcher may show each a card of its own as the first.
std::string identity_of(const DeviceInfo& device) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::string identity = host.data();
  if (device.is_gpu && has_uuid(device)) return identity.append(device.uuid.begin(), device.uuid.end());
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK", "SLURM_STEP_GPUS"})
    if (const char* const visible = std::getenv(name); visible != nullptr && device.is_gpu)
      identity += visible;
  return identity + ' ' + device.id();
}

/// A card may be busy with another program.
std::shared_ptr<detail::Backend> open_candidate(const detail::Driver& driver, const DeviceInfo& device,
                                                const Communicator& ranks) {
  try {
    return driver.open(device);
  } catch (const DeviceError& error) {
    if (!ranks.is_alone()) throw;
    throw UnsuitedDevice("{}", error.what());
  }
}

/// The GPUs that `auto` tries, of one back end and one class. The back ends are asked only when they are
/// needed.
class GpuSearch {
 public:
  explicit GpuSearch(const Communicator& ranks) : ranks_(ranks) {}

  [[nodiscard]] std::vector<DeviceInfo> candidates(const detail::Driver& driver, int wanted_class) {
    if (!listed_.contains(&driver)) list(driver);
    std::vector<DeviceInfo> found = listed_[&driver];
    std::erase_if(found, [&](const DeviceInfo& device) { return class_of(device) != wanted_class; });
    if (!ranks_.is_alone() && !found.empty()) return {pick(found, "", ranks_.rank_on_host())};
    std::ranges::stable_sort(found, std::greater(), &DeviceInfo::memory_bytes);
    // A card that CUDA cannot serve the case with is no better under OpenCL.
    std::erase_if(found, [&](const DeviceInfo& device) {
      return has_uuid(device) && !tried_.insert(device.uuid).second;
    });
    return found;
  }

  void pass_over(const DeviceInfo& device, std::string_view reason) {
    passed_over.emplace_back(fmt::format("{} ({}) is passed over: {}.", device.id(), device.name, reason),
                             Severity::note);
  }

  Warnings passed_over;

 private:
  void list(const detail::Driver& driver) {
    std::vector<DeviceInfo>& devices = listed_[&driver];
    try {
      devices = driver.list();
    } catch (const UnsuitedDevice& error) {
      passed_over.emplace_back(fmt::format("The GPUs of {} are passed over: {}.", driver.name, error.what()),
                               Severity::note);
    } catch (const InputError&) {
      return;
    }
    for (const DeviceInfo& device : devices)
      if (!device.obstacle.empty()) pass_over(device, device.obstacle);
  }

  const Communicator& ranks_;
  std::map<const detail::Driver*, std::vector<DeviceInfo>> listed_;
  std::set<decltype(DeviceInfo::uuid)> tried_;
};

}  // namespace

std::string DeviceInfo::id() const {
  return backend == "cpu" ? backend : fmt::format("{}:{}", backend, index);
}

DeviceList list_devices() {
  DeviceList list;
  for (const detail::Driver* driver : drivers) {
    try {
      for (DeviceInfo& device : driver->list())
        if (device.obstacle.empty())
          list.devices.push_back(std::move(device));
        else
          list.notes.push_back(fmt::format("{}: {}: {}", driver->name, device.name, device.obstacle));
    } catch (const InputError& error) {
      list.notes.push_back(fmt::format("{}: {}", driver->name, error.what()));
    }
  }
  return list;
}

Device::Device(std::shared_ptr<detail::Backend> backend, const Communicator& ranks)
    : backend_(std::move(backend)),
      ranks_(std::make_shared<const Communicator>(ranks)),
      spin_guard_(detail::guard_against_spinning()) {
  const std::hash<std::string> hash;
  const std::size_t kind = hash(fmt::format("{} {} {}", info().backend, info().is_gpu, info().has_double)),
                    own = hash(identity_of(info()));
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
    std::optional<Device> best;
    (void)open_suitable(lower, ranks, [&](const Device& device) { best = device; });
    return std::move(best).value();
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

Warnings Device::open_suitable(std::string_view choice, const Communicator& ranks,
                               const std::function<void(const Device&)>& use) {
  if (lower_case(choice) != "auto") {
    use(open(choice, ranks));
    return {};
  }
  GpuSearch search(ranks);
  for (const int wanted_class : {0, 1})
    for (const detail::Driver* driver : {&detail::cuda_driver, &detail::opencl_driver})
      for (const DeviceInfo& candidate : search.candidates(*driver, wanted_class)) {
        try {
          use(Device(open_candidate(*driver, candidate, ranks), ranks));
          return search.passed_over;
        } catch (const UnsuitedDevice& error) {
          search.pass_over(candidate, error.what());
        }
      }
  try {
    use(open("cpu", ranks));
  } catch (const UnsuitedDevice& error) {
    std::string message = error.what();
    for (const Warning& sentence : search.passed_over) message += '\n' + sentence;
    throw UnsuitedDevice("{}", message);
  }
  return search.passed_over;
}

}  // namespace fieldline
