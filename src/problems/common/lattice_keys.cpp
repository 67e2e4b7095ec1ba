#include "problems/common/lattice_keys.hpp"

#include "problems/common/memory.hpp"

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

ModelKeys::ModelKeys(std::span<const lbm::ModelRow> rows, std::string_view chooser) {
  for (const lbm::ModelRow& row : rows) {
    if (row.condition != lbm::Condition::stokes_pressure) names.push_back(row.name);  // only for permeability
    for (const auto& constant : row.constants) {
      if (constant.derive != nullptr) continue;
      // Rows may share a name, each with its own default and range.
      std::string& help = helps_[constant.name];
      if (help.empty()) keys_.push_back({{.name = constant.name, .help = {}}});
      help +=
          fmt::format("{}{} With the {} \"{}\": from {:g} to {:g}, by default {:g}.", help.empty() ? "" : " ",
                      constant.help, chooser, row.name, constant.low, constant.high, constant.fallback);
    }
  }
  for (NumberKey& key : keys_) key.help = helps_[key.name];
}

KeyList ModelKeys::keys() const {
  KeyList list;
  for (const NumberKey& key : keys_) list.push_back(&key);
  return list;
}

lbm::Constants ModelKeys::read(const Section& section, const lbm::ModelRow& row) const {
  lbm::Constants given;
  for (const NumberKey& key : keys_) {
    if (!section.has(key)) continue;
    given[std::string(key.name)] = section[key];
    section.within(&key, [&] { return row.with_defaults(given); });
  }
  return given;
}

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
  const bool is_double = read_precision(root, LatticeKeys::precision, device) == Precision::float64;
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
  require_memory_for("the lattice", device, footprint, host_bytes, advice);
}

void record_method(Result& result, const lbm::VelocitySet& velocities, const lbm::Scheme& scheme,
                   lbm::Addressing addressing, const lbm::Relaxation& relaxation) {
  result.precision = precision_of(scheme.storage);
  Json& method = result.method;
  method["velocities"] = velocities.name();
  const lbm::ModelRow& collision = lbm::row_of(relaxation.collision);
  method["collision"] = collision.name;
  for (const auto& [name, value] : collision.with_defaults(relaxation.constants)) method[name] = value;
  if (relaxation.collision == lbm::Collision::trt) method["magic"] = relaxation.magic;
  if (relaxation.smagorinsky > 0) method["smagorinsky"] = relaxation.smagorinsky;
  if (relaxation.qr > 0) method["qr"] = relaxation.qr;
  method["relaxation_time"] = relaxation.time();
  method["streaming"] = lbm::streaming_names[static_cast<int>(scheme.streaming)];
  method["addressing"] = lbm::addressing_names[static_cast<int>(addressing)];
  method["storage"] = lbm::storage_names[static_cast<int>(scheme.storage)];
}

}  // namespace fieldline
