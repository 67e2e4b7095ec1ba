#pragma once

// Laplace's equation in the open cells of a grid, by finite volumes.

#include <functional>

#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

/// The current into a cell is the conductance times: the potential beyond, plus the jump, less its own.
struct Conductor {
  double conductance = 0, jump = 0;
};

/// Of a face of a cell, from 0 to 5 for its lower x to its upper z. `other` is the open cell beyond. Where it
/// is -1, the potential there is zero. Both sides of a face give the same conductance, and opposite jumps.
using ConductorAt = std::function<Conductor(std::int64_t cell, int face, std::int64_t other)>;

struct Conduction {
  std::vector<float> potentials;  ///< of the open cells, in their order
  double dissipation = 0;
  double relative_error = 0;  ///< of that, from the iteration
  /// The same with that of each cell counted once for each of its faces that does not conduct.
  double beside_walls = 0;
  int iterations = 0;
};

/// In bytes, for each open cell.
inline constexpr double conduction_bytes = 130;

/// `tolerance` is that of the dissipation, whose error is the square of that of the currents.
[[nodiscard]] Conduction solve_conduction(const Voxels& voxels, const ConductorAt& conductor_at,
                                          double tolerance);

}  // namespace fieldline
