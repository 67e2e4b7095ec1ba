#include "problems/flow/spacing.hpp"

#include "case/geometry/geometry_files.hpp"

namespace fieldline {
namespace {

constexpr double cells_across_plane = 32, cells_across_space = 24, cells_across_passage = 20;
/// Of the logarithm of the spacing.
constexpr double leeway = 0.13;

}  // namespace

double first_spacing(const SpacingNeeds& needs, const Bounds& box, int dimensions, double width) {
  double spacing = width / cells_across_passage, volume = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    volume *= box.upper[axis] - box.lower[axis];
    spacing = std::min(spacing, (box.upper[axis] - box.lower[axis]) /
                                    (dimensions == 2 ? cells_across_plane : cells_across_space));
  }
  std::vector<Bounds> earlier;
  double gap = Bounds::infinity;
  for (const Section& body : needs.bodies) {
    Warnings repeated;
    const Bounds own = bounding_box(Geometry(body, repeated).mesh(std::nullopt).vertices);
    for (const Bounds& other : earlier)
      if (const double apart = std::sqrt(distance_squared(own, other)); apart > 1e-6 * box.diagonal())
        gap = std::min(gap, apart);
    earlier.push_back(own);
    std::array sides{own.upper.x - own.lower.x, own.upper.y - own.lower.y,
                     dimensions == 2 ? Bounds::infinity : own.upper.z - own.lower.z};
    std::ranges::sort(sides);
    spacing = std::min(spacing, sides[1] / needs.cells_across_body);
  }
  if (needs.cells_across_gap > 0)
    spacing = std::clamp(gap / needs.cells_across_gap, spacing * std::pow(16, -1.0 / dimensions), spacing);
  return std::max(spacing,
                  std::pow(volume / needs.most_cells * (dimensions == 2 ? 10 : 1), 1.0 / dimensions));
}

double fitted_spacing(double wanted, const SpacingNeeds& needs, const Bounds& box, int dimensions,
                      const std::array<bool, 3>& is_periodic) {
  std::vector<std::pair<double, double>> lengths(dimensions);  // with their weights
  for (int axis = 0; axis < dimensions; ++axis)
    lengths[axis] = {box.upper[axis] - box.lower[axis], is_periodic[axis] ? 1e6 : 1};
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
