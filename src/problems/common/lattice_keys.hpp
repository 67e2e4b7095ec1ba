#pragma once

// What the problems on a lattice share.

#include <deque>

#include "fieldline/case/case.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/lbm/solver.hpp"
#include "lbm/lattice/models.hpp"
#include "problems/common/choices.hpp"

namespace fieldline {

struct LatticeKeys {
  /// Of the case itself.
  static const TextKey precision;
  /// Members of [lattice].
  static const TextKey velocities, streaming, addressing;
};

/// The keys that follow from a table of models: one for each of their constants.
class ModelKeys {
 public:
  /// `chooser` is the key that names a row.
  ModelKeys(std::span<const lbm::ModelRow> rows, std::string_view chooser);

  [[nodiscard]] KeyList keys() const;
  /// Those that the case gives of a row's.
  [[nodiscard]] lbm::Constants read(const Section& section, const lbm::ModelRow& row) const;

  std::vector<std::string> names;  ///< of the rows

 private:
  std::map<std::string_view, std::string> helps_;
  std::deque<NumberKey> keys_;
};

/// Which of "x", "y" and "z" the key lists.
[[nodiscard]] std::array<bool, 3> read_axes(const Section& section, const LabelsKey& key);
/// The same without z in a planar case, which is alike at every z anyway.
[[nodiscard]] std::array<bool, 3> read_periodic(const Section& section, const LabelsKey& key);
[[nodiscard]] lbm::Scheme read_scheme(const Section& root, const Section& lattice, const Device& device);
/// By default D2Q9 or D3Q19.
[[nodiscard]] lbm::VelocitySet read_velocities(const Section& lattice);

/// Throws InputError where the lattice does not fit on the device, or with `host_bytes` on the host. `advice`
/// ends the message.
void require_memory(const Device& device, const lbm::Footprint& footprint, double host_bytes,
                    std::string_view advice);

/// Fills in the precision, and the choices under `method`.
void record_method(Result& result, const lbm::VelocitySet& velocities, const lbm::Scheme& scheme,
                   lbm::Addressing addressing, const lbm::Relaxation& relaxation);

}  // namespace fieldline
