#pragma once

// From the grey values of a scan to its pores.

#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

struct GreyScan {
  /// How far each centre lies within the pores, in voxels. That holds near a wall, and elsewhere its sign
  /// does.
  std::vector<float> depths;
  double threshold = 0;
  double threshold_error = 0;
  double slope =
      0;  ///< the change of the grey value over a voxel at a wall; positive where the pores are bright
  int smoothings = 0;
  std::vector<double> peaks;  ///< the grey values of the materials, ascending
  /// The histogram after smoothing: the middle of each bin, and its share of the voxels.
  std::vector<double> bins, shares;

  /// In voxels: from that of the threshold, and what interpolation leaves on a curved wall.
  [[nodiscard]] double wall_error() const { return std::hypot(threshold_error / slope, 0.06); }
};

/// Smooths until the noise is small beside the contrast, and puts the walls half way between the value of the
/// pores and that of the next material. Throws InputError where the histogram has no two peaks.
[[nodiscard]] GreyScan threshold_scan(const VoxelGrid& grid, std::vector<float> values, bool has_dark_pores);

}  // namespace fieldline
