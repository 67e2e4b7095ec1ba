#pragma once

// The rows of collisions/table.h and boundaries/table.h, for the host.

#include "fieldline/lbm/domain.hpp"
#include "fieldline/lbm/scheme.hpp"

namespace fieldline::lbm {

struct ModelRow {
  /// A member of the model's parameters.
  struct Constant {
    std::string_view name;
    std::size_t place = 0;
    double fallback = 0, low = 0, high = 0;
    std::string_view help = {};
    double (*derive)(const Relaxation&) = nullptr;  ///< null for one that a case may give
  };

  /// `given`, and the defaults of the others that can be. Throws InputError for a name or a value that the
  /// row does not allow.
  [[nodiscard]] Constants with_defaults(const Constants& given) const;
  /// The numbers of its struct.
  [[nodiscard]] std::vector<double> parameters(const Constants& given,
                                               const Relaxation& relaxation = {}) const;

  std::string name;  ///< with hyphens
  std::vector<Constant> constants;
  Condition condition = {};  ///< of a boundary rule
};

[[nodiscard]] const std::vector<ModelRow>& collision_table();
[[nodiscard]] const std::vector<ModelRow>& boundary_table();
[[nodiscard]] inline const ModelRow& row_of(Collision collision) {
  return collision_table().at(static_cast<std::size_t>(collision));
}

/// Throws InputError where the collision is not written for the set.
void require_suited(Collision collision, const VelocitySet& velocities);

/// The place of a patch's rule in its table. Throws InputError where it is none for the patch's condition.
[[nodiscard]] int rule_of(const Domain& domain, int patch);

}  // namespace fieldline::lbm
