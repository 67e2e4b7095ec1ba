#pragma once

#include "dg/tables.hpp"
#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

/// With the permittivity that the integrator takes for it, which is higher in a good conductor.
[[nodiscard]] Material stepped(Material material, double time_step);

/// The coefficients of the equations and of the flux, as kernels/layout.h describes them.
struct Media {
  /// Kind 0 is all zeros, for the elements that fill up a batch.
  static constexpr int row_size = 2 * Shared::medium_columns;

  /// What the flux damps.
  enum class Damping {
    everywhere,
    where_needed,  ///< for the central flux: at the PML, and at walls and conductors that take power
    where_true     ///< as far as that is the true loss of a wall, which is not stable
  };

  /// `time_step` is the shortest. With local steps, conduction is left to the poles.
  Media(const Model& model, Damping damping, double time_step, bool has_local_steps);

  /// `field` is 0 for E and 1 for H.
  [[nodiscard]] double at(int element, int column, int field) const {
    return table[kinds[element] * row_size + 2 * column + field];
  }

  std::vector<int> kinds;  ///< of each element
  std::vector<double> table;
  bool has_stiff_conductor = false;
};

}  // namespace fieldline::dg
