#pragma once

// The spacing of cells or particles that a case leaves open, and that of its other levels.

#include "case/geometry/geometry_keys.hpp"

namespace fieldline {

/// Of the finer of two levels over that of the coarser. Their work differs by a factor of four or five.
[[nodiscard]] inline double level_ratio(int dimensions) { return dimensions == 2 ? 1.6 : 1.5; }
/// To which a case without a spacing is refined.
inline constexpr double usual_grid_accuracy = 0.05;

struct SpacingNeeds {
  /// Obstacles, drops and the like, which are geometries.
  std::vector<Section> bodies;
  double cells_across_body = 12;
  double most_cells = 4e6;      ///< at first, in three dimensions; a plane gets a tenth
  double cells_across_gap = 4;  ///< between two bodies, as far as that costs at most 16 times the cells

  /// The spacings that a case gives beside that of its domain.
  struct Given {
    std::vector<std::optional<double>> bodies;
    std::vector<double> others;

    [[nodiscard]] std::optional<double> least() const;
  };
  std::optional<Given> finer = {};  ///< none where all cells are alike
  /// Of the stream in a box. The cells across a body grow with the root of its Reynolds number.
  std::function<double(const Bounds&)> reynolds_per_metre = {};
};

inline constexpr int most_halvings = 12;

/// The middle one of its sides, or in a plane the longer.
[[nodiscard]] double body_width(const Bounds& body, int dimensions);

struct FirstSpacing {
  double spacing = 0;
  std::vector<double> bodies = {};  ///< where they get cells of their own
};

/// For a first run. `width` is that of the passages of a closed surface, or infinite.
[[nodiscard]] FirstSpacing first_spacing(const SpacingNeeds& needs, const Bounds& box, int dimensions,
                                         double width);

/// One near `wanted` that divides the periods, and as well as it can the box and the places of boxes within
/// it.
[[nodiscard]] double fitted_spacing(double wanted, const SpacingNeeds& needs, const Bounds& box,
                                    int dimensions, const std::array<bool, 3>& is_periodic);

/// Their indices and their trilinear weights. Beyond the grid, its last cells stand in.
[[nodiscard]] std::array<std::pair<std::int64_t, double>, 8> cells_around(const VoxelGrid& grid, Vec3 point);

/// The image that a scan with larger voxels would give.
[[nodiscard]] Voxels coarser_image(const Voxels& pores, double spacing, int dimensions);

}  // namespace fieldline
