#include "problems/flow/spacing.hpp"

#include "case/geometry/geometry_files.hpp"

namespace fieldline {
namespace {

constexpr double cells_across_plane = 32, cells_across_space = 24, cells_across_passage = 20;
/// Of the logarithm of the spacing.
constexpr double leeway = 0.13;

/// Levels repay their seams where the far field can be this much coarser than a body's cells.
constexpr double least_contrast = 3;
/// Around the bodies of a refined lattice in three dimensions.
constexpr double most_refined_cells = 2e7;

/// Of a flow, with a boundary layer of one or two cells while that can be had.
double cells_across(const SpacingNeeds& needs, double reynolds) {
  return std::max(needs.cells_across_body, std::min(0.6 * std::sqrt(reynolds), 96.0));
}

double volume_of(const Bounds& box, int dimensions) {
  double volume = 1;
  for (int axis = 0; axis < dimensions; ++axis) volume *= std::max(0.0, box.upper[axis] - box.lower[axis]);
  return volume;
}

/// Roughly, with its wake.
double cells_around_body(Bounds body, double spacing, const Bounds& box, int dimensions) {
  for (int axis = 0; axis < dimensions; ++axis) {
    body.lower[axis] = std::max(box.lower[axis], body.lower[axis] - 12 * spacing);
    body.upper[axis] = std::min(box.upper[axis], body.upper[axis] + 12 * spacing);
  }
  return 2 * volume_of(body, dimensions) / std::pow(spacing, dimensions);
}

}  // namespace

std::optional<double> SpacingNeeds::Given::least() const {
  std::vector<double> all = others;
  for (const std::optional<double>& spacing : bodies)
    if (spacing) all.push_back(*spacing);
  return all.empty() ? std::nullopt : std::optional(std::ranges::min(all));
}

double body_width(const Bounds& body, int dimensions) {
  const Vec3 size = body.upper - body.lower;
  std::array sides{size.x, size.y, dimensions == 2 ? Bounds::infinity : size.z};
  std::ranges::sort(sides);
  return sides[1];
}

FirstSpacing first_spacing(const SpacingNeeds& needs, const Bounds& box, int dimensions, double width) {
  double far = width / cells_across_passage;
  for (int axis = 0; axis < dimensions; ++axis)
    far = std::min(far, (box.upper[axis] - box.lower[axis]) /
                            (dimensions == 2 ? cells_across_plane : cells_across_space));
  const std::vector<Bounds> bodies = transformed(needs.bodies, [](const Section& body) {
    Warnings repeated;
    return bounding_box(Geometry(body, repeated).mesh(std::nullopt).vertices);
  });
  const double per_metre = needs.reynolds_per_metre && !bodies.empty() ? needs.reynolds_per_metre(box) : 0;
  std::vector<double> wanted;
  double finest = far, refined_cells = 0;
  for (const Bounds& body : bodies) {
    const double across = body_width(body, dimensions);
    double own = std::min(far, across / cells_across(needs, per_metre * across)), gap = Bounds::infinity;
    for (const Bounds& other : bodies)
      if (const double apart = std::sqrt(distance_squared(body, other)); apart > 1e-6 * box.diagonal())
        gap = std::min(gap, apart);
    if (needs.cells_across_gap > 0)
      own = std::clamp(gap / needs.cells_across_gap, own * std::pow(16, -1.0 / dimensions), own);
    if (needs.finer) own = needs.finer->bodies[wanted.size()].value_or(own);
    finest = std::min(finest, wanted.emplace_back(own));
    refined_cells += cells_around_body(body, own, box, dimensions);
  }
  const double volume = volume_of(box, dimensions), per_cell = dimensions == 2 ? 10 : 1;
  const auto halved_from_far = [&](double spacing) {
    return spacing * std::exp2(std::floor(std::log2(far / spacing) + 0.2));
  };
  if (const auto given = needs.finer ? needs.finer->least() : std::nullopt)
    return {halved_from_far(*given), wanted};
  if (!needs.finer || far < least_contrast * finest ||
      !(2 * refined_cells < volume / std::pow(finest, dimensions)))
    return {std::max(finest, std::pow(per_cell * volume / needs.most_cells, 1.0 / dimensions))};
  const double excess =
      std::max(1.0, std::pow(per_cell * refined_cells / most_refined_cells, 1.0 / dimensions));
  for (double& spacing : wanted) spacing *= excess;
  return {halved_from_far(excess * finest), wanted};
}

double fitted_spacing(double wanted, const SpacingNeeds& needs, const Bounds& box, int dimensions,
                      const std::array<bool, 3>& is_periodic) {
  std::vector<std::pair<double, double>> lengths(dimensions);  // with their weights
  for (int axis = 0; axis < dimensions; ++axis) {
    // Among equals the largest faces win, as one that misses by any amount lists all its links.
    const double length = box.upper[axis] - box.lower[axis];
    lengths[axis] = {length, is_periodic[axis] ? 1e6 : 1.1 - 0.1 * length / box.diagonal()};
  }
  for (const Section& body : needs.bodies) {
    Warnings repeated;
    const auto own = body.has(detail::file_key) ? std::nullopt : Geometry(body, repeated).as_aligned_box();
    for (int axis = 0; own && axis < dimensions; ++axis)
      for (const double place : {own->lower[axis], own->upper[axis]})
        if (place > box.lower[axis] && place < box.upper[axis])
          lengths.emplace_back(place - box.lower[axis], 1.0 / count_of(needs.bodies));
  }
  // A misfit matters beside the cells of its length.
  const auto misfit = [&](double spacing) {
    double sum = std::abs(std::log(spacing / wanted)) / 50;
    for (const auto& [length, weight] : lengths)
      sum += weight * std::abs(std::remainder(length, spacing)) / std::max(length, spacing);
    return sum;
  };
  double best = wanted;
  for (int axis = 0; axis < dimensions; ++axis) {
    const double length = lengths[axis].first, cells = std::min(length / wanted, 1e6);
    for (int count = static_cast<int>(std::ceil(cells * std::exp(-leeway)));
         count <= cells * std::exp(leeway); ++count)
      if (misfit(length / count) < misfit(best)) best = length / count;
  }
  return best;
}

std::array<std::pair<std::int64_t, double>, 8> cells_around(const VoxelGrid& grid, Vec3 point) {
  const Vec3 place = grid.coordinates_of(point);
  std::array<std::pair<std::int64_t, double>, 8> all;
  for (int corner = 0; corner < 8; ++corner) {
    Index3 cell{};
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double at = std::floor(place[axis]) + (corner >> axis & 1);
      weight *= 1 - std::abs(place[axis] - at);
      cell[axis] = std::clamp(static_cast<int>(at), 0, grid.size[axis] - 1);
    }
    all[corner] = {grid.index_of(cell), weight};
  }
  return all;
}

Voxels coarser_image(const Voxels& pores, double spacing, int dimensions) {
  const VoxelGrid& fine = pores.grid;
  VoxelGrid grid = fine;
  grid.spacing = spacing;
  for (int axis = 0; axis < dimensions; ++axis)
    grid.size[axis] = std::max(1, static_cast<int>(std::lround(fine.size[axis] * fine.spacing / spacing)));
  grid.origin = fine.bounds().center() - spacing / 2 * vector_of(grid.size);
  Voxels coarse(grid, false);
#pragma omp parallel for
  for (std::int64_t index = 0; index < grid.cell_count(); ++index) {
    double fraction = 0;
    for (const auto& [cell, weight] : cells_around(fine, grid.center_of(grid.cell_at(index))))
      fraction += weight * pores.open[cell];
    coarse.open[index] = fraction > 0.5 ? 1 : 0;
  }
  return coarse;
}

}  // namespace fieldline
