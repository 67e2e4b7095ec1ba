#pragma once

#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/device/device.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {

/// Ranks may differ in their free memory, and so cannot go on to another device together.
[[noreturn]] inline void refuse_for_memory(const Device& device, std::string_view message) {
  if (device.ranks().is_alone()) throw UnsuitedDevice("{}", message);
  throw InputError("{}", message);
}

/// Throws InputError where `subject` does not fit on the device, or with `host_bytes` on the host. `advice`
/// ends the message. Ranks share out the footprint, but each needs `host_bytes`.
template <class Footprint>
void require_memory_for(std::string_view subject, const Device& device, const Footprint& footprint,
                        double host_bytes, std::string_view advice) {
  const DeviceInfo& info = device.info();
  const double ranks = device.ranks().size();
  host_bytes *= device.ranks().size_on_host();
  const auto require = [&](double needed, std::size_t available, std::string_view where) {
    if (needed > static_cast<double>(available))
      refuse_for_memory(device,
                        fmt::format("{} needs {} of memory, but {} has {}. {}", subject, format_bytes(needed),
                                    where, format_bytes(static_cast<double>(available)), advice));
  };
  require(footprint.bytes / ranks * device.users() + (info.shares_host_memory ? host_bytes : 0),
          device.available_memory(), info.name);
  require(footprint.largest_buffer_bytes / ranks, info.largest_buffer_bytes,
          "the largest array of " + info.name);
  require(host_bytes, available_host_memory(), "the host");
}

}  // namespace fieldline
