#include "problems/lattice_keys.hpp"

#include "fieldline/base/host.hpp"

namespace fieldline {

const TextKey LatticeKeys::precision{{.name = "precision",
                                      .fallback = "\"single\"",
                                      .choices = {"single", "double"},
                                      .help = "Double takes twice the memory and time."}};
const TextKey LatticeKeys::velocities{{.name = "velocities",
                                       .choices = {"D2Q9", "D3Q15", "D3Q19", "D3Q27"},
                                       .help = "Velocity set. By default D2Q9 or D3Q19."}};
const TextKey LatticeKeys::streaming{{.name = "streaming",
                                      .fallback = "\"in-place\"",
                                      .choices = choices_of(lbm::streaming_names),
                                      .help = "Two lattices give the same results with twice the memory."}};
const TextKey LatticeKeys::addressing{
    {.name = "addressing",
     .choices = choices_of(lbm::addressing_names),
     .help =
         "Indirect addressing stores fluid cells only. By default the faster one for the fluid fraction."}};

std::array<bool, 3> read_axes(const Section& section, const LabelsKey& key) {
  std::array<bool, 3> is_listed{};
  for (const std::string& name : section[key]) is_listed[name[0] - 'x'] = true;
  return is_listed;
}

std::array<bool, 3> read_periodic(const Section& section, const LabelsKey& key) {
  const auto [x, y, z] = read_axes(section, key);
  return {x, y, z && section.dimensions() == 3};
}

lbm::Scheme read_scheme(const Section& root, const Section& lattice, const Device& device) {
  const bool is_double = root[LatticeKeys::precision] == "double";
  if (is_double && !device.info().has_double)
    root.fail(&LatticeKeys::precision, "{} has no double precision; set \"single\" or choose another device",
              device.info().name);
  lbm::Scheme scheme{is_double ? lbm::Storage::float64 : lbm::Storage::float32,
                     read_choice<lbm::Streaming>(lattice, LatticeKeys::streaming)};
  if (lattice.has(LatticeKeys::addressing))
    scheme.addressing = read_choice<lbm::Addressing>(lattice, LatticeKeys::addressing);
  return scheme;
}

lbm::VelocitySet read_velocities(const Section& lattice) {
  if (!lattice.has(LatticeKeys::velocities)) return lbm::VelocitySet(lattice.dimensions() == 2 ? 9 : 19);
  lbm::VelocitySet set(std::stoi(lattice[LatticeKeys::velocities].substr(3)));
  if (set.dimensions() != lattice.dimensions())
    lattice.fail(&LatticeKeys::velocities, "{} has {} dimensions, but the case has {}; remove this key",
                 set.name(), set.dimensions(), lattice.dimensions());
  return set;
}

void require_memory(const Device& device, const lbm::Footprint& footprint, double host_bytes,
                    std::string_view advice) {
  const DeviceInfo& info = device.info();
  const auto require = [&](double needed, std::size_t available, std::string_view where) {
    if (needed > static_cast<double>(available))
      throw InputError("the lattice needs {} of memory, but {} has {}. {}", format_bytes(needed), where,
                       format_bytes(static_cast<double>(available)), advice);
  };
  require(footprint.bytes + (info.shares_host_memory ? host_bytes : 0), device.available_memory(), info.name);
  require(footprint.largest_buffer_bytes, info.largest_buffer_bytes, "the largest array of " + info.name);
  require(host_bytes, available_host_memory(), "the host");
}

void record_method(Result& result, const lbm::VelocitySet& velocities, const lbm::Scheme& scheme,
                   lbm::Addressing addressing, const lbm::Relaxation& relaxation) {
  result.precision = precision_of(scheme.storage);
  Json& method = result.method;
  method["velocities"] = velocities.name();
  method["collision"] = lbm::collision_names[static_cast<int>(relaxation.collision)];
  if (relaxation.collision == lbm::Collision::trt) method["magic"] = relaxation.magic;
  if (relaxation.smagorinsky > 0) method["smagorinsky"] = relaxation.smagorinsky;
  method["relaxation_time"] = relaxation.time();
  method["streaming"] = lbm::streaming_names[static_cast<int>(scheme.streaming)];
  method["addressing"] = lbm::addressing_names[static_cast<int>(addressing)];
  method["storage"] = lbm::storage_names[static_cast<int>(scheme.storage)];
}

}  // namespace fieldline
