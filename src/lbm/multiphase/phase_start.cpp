#include "lbm/multiphase/phase_start.hpp"

#include "fieldline/lbm/phase_flow_model.hpp"
#include "geometry/voxelize.hpp"

namespace fieldline::lbm {
namespace {

/// Points in each cell, as a lattice that puts them at as many different places along each axis.
constexpr int samples = 16;
constexpr std::array<int, 3> sample_strides{1, 7, 5};

/// Each adds a quarter of a squared cell to the variance of a step's slope, which is 2.5 in a tanh of the
/// default width.
constexpr int blurs = 10;

void blur(const Domain& domain, std::vector<float>& fractions) {
  const VoxelGrid& grid = domain.grid();
  const int width = grid.size[0], ways = 2 * domain.velocities.dimensions();
  std::vector<std::uint8_t> blocked(fractions.size());
#pragma omp parallel for
  for (int row = 0; row < grid.row_count(); ++row) {
    std::vector<int> masks(width);
    domain.find_blocked_links(row, masks);
    std::ranges::transform(masks, &blocked[std::size_t{1} * row * width],
                           [](int mask) { return mask & 0xff; });
  }
  std::vector<float> next(fractions.size());
  for (int pass = 0; pass < blurs; ++pass, fractions.swap(next)) {
#pragma omp parallel for
    for (int row = 0; row < grid.row_count(); ++row) {
      const std::int64_t first = std::int64_t{row} * width;
      std::copy_n(&fractions[first], width, &next[first]);
      for (int i = 1; i <= ways; ++i) {
        const Index3& step = domain.velocities[i];
        const auto source = grid.row_beside(row, Index3{} - step);
        if (!source) continue;
        const float* const others = &fractions[std::int64_t{*source} * width];
        for (int x = 0; x < width; ++x) {
          const int from = x - step[0], wrapped = from < 0 ? width - 1 : from == width ? 0 : from;
          if ((blocked[first + x] >> i & 1) == 0)
            next[first + x] += (others[wrapped] - fractions[first + x]) / 8;
        }
      }
    }
  }
}

/// A blur keeps the sum of the fractions, but draws the place where they are a half towards the centre of
/// curvature. This moves it back, by the same distance everywhere.
void restore_volume(const Voxels& fluid, std::vector<float>& fractions) {
  // The fractions rise by about a quarter in a cell there.
  constexpr float steepness = 4, most_push = 0.4F;
  const auto pushed = [](float fraction, float push) { return fraction + push * fraction * (1 - fraction); };
  float push = 0;
  for (int round = 0; round < 3; ++round) {
    double missing = 0, weight = 0;
#pragma omp parallel for reduction(+ : missing, weight)
    for (std::size_t cell = 0; cell < fractions.size(); ++cell) {
      if (fluid.open[cell] == 0) continue;
      missing +=
          fractions[cell] - std::clamp(0.5F + steepness * (pushed(fractions[cell], push) - 0.5F), 0.0F, 1.0F);
      weight += fractions[cell] * (1 - fractions[cell]);
    }
    if (weight > 0) push = std::clamp(push + static_cast<float>(missing / weight), -most_push, most_push);
  }
  for (float& fraction : fractions) fraction = pushed(fraction, push);
}

}  // namespace

void start_saturated(PhaseSolver& solver, const Mixture& mixture,
                     const Solver::OfCell<PhaseSolver::Start>& start) {
  solver.set_cells(start);
  if (mixture.model != PhaseModel::free_energy) return;
  const double shift = solver.totals().interface_potential / mixture.coexistence.curvature();
  solver.set_cells([start, shift = std::clamp(shift, -0.1, 0.1)](const Index3& cell) {
    PhaseSolver::Start state = start(cell);
    state.indicator += shift * state.indicator * state.indicator;
    return state;
  });
}

std::vector<float> find_enclosed_fractions(const Domain& domain, std::span<const SurfaceMesh> surfaces) {
  const VoxelGrid& grid = domain.grid();
  std::vector<float> fractions(grid.cell_count());
  if (surfaces.empty()) return fractions;
  for (int sample = 0; sample < samples; ++sample) {
    Vec3 origin = grid.origin;
    for (int axis = 0; axis < domain.velocities.dimensions(); ++axis)
      origin[axis] += ((sample * sample_strides[axis] % samples + 0.5) / samples - 0.5) * grid.spacing;
    Voxels inside(grid, false);
    for (const SurfaceMesh& surface : surfaces)
      for (const Vec3& shift : find_images(grid, bounding_box(surface.vertices))) {
        inside.grid.origin = origin - shift;
        fill_inside(surface, inside, true);
      }
#pragma omp parallel for simd
    for (std::size_t cell = 0; cell < fractions.size(); ++cell)
      fractions[cell] += static_cast<float>(inside.open[cell]) / samples;
  }
  blur(domain, fractions);
  restore_volume(domain.fluid, fractions);
  return fractions;
}

}  // namespace fieldline::lbm
