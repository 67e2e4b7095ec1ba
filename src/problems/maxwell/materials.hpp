#pragma once

// The `[[material]]` entries of a `maxwell` case.

#include "fieldline/case/case.hpp"
#include "fieldline/dg/material.hpp"

namespace fieldline {

struct MaxwellMaterials {
  static const TablesKey key;
  /// For any entry.
  static const TextKey label_key;
  /// For tables that choose elements.
  static const LabelsKey volumes_key;

  /// `band` is what the case is about, if that is known. It `is_asked` for, or else only that of pulses.
  [[nodiscard]] static dg::Material read(const Section& entry, std::optional<Band> band, bool is_asked,
                                         Warnings& warnings);
};

/// Where a case has no band, a loss holds across this one around its stated frequency.
[[nodiscard]] inline Band band_around(double frequency) { return {frequency / 10, 10 * frequency}; }

}  // namespace fieldline
