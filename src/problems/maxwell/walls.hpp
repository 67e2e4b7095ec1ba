#pragma once

// The `[[boundary]]` entries of a `maxwell` case, and the conductors that act as walls.

#include "fieldline/case/case.hpp"
#include "fieldline/dg/model.hpp"

namespace fieldline {

struct MaxwellWalls {
  static const TablesKey key;
  static const LabelsKey surfaces_key;
  static const TextKey type_key;

  /// The sides of an entry's `groups`. Refuses faces that the tetrahedra lack.
  [[nodiscard]] static std::vector<int> select(const VolumeMesh& mesh, const Section& entry,
                                               const LabelsKey& groups_key);
  /// Also sets the model's band, if the case has none but a metal states its frequency.
  static void read(const Section& entry, bool has_band, dg::Model& model);
};

/// Whether the material is far more a conductor than a dielectric, up to this frequency.
[[nodiscard]] bool is_good_conductor(const dg::Material& material, double frequency);

/// Each body of a good conductor that is opaque, and whose elements of this order cannot
/// follow its skin, gets a metal wall. No field enters it then.
void turn_conductors_into_walls(dg::Model& model, int order, Warnings& warnings);

}  // namespace fieldline
