#include "lbm/multiphase/phase_start.hpp"

#include "fieldline/lbm/phase_flow_model.hpp"
#include "geometry/conduction.hpp"
#include "geometry/voxelize.hpp"
#include "ranks/communicator.hpp"

namespace fieldline::lbm {
namespace {

/// Points in each cell, as a lattice that puts them at as many different places along each axis.
constexpr int samples = 16;
constexpr std::array<int, 3> sample_strides{1, 7, 5};

/// Each pass adds a quarter of a squared cell to the variance of a step's slope, until that is a tanh's.
void blur(const Domain& domain, double interface_width, std::vector<float>& fractions) {
  const auto blurs = static_cast<int>(std::lround(std::pow(pi * interface_width, 2) / 12));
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

/// The cells of a phase field on the first rank, and their pressure.
class Balance {
 public:
  Balance(const PhaseSolver& solver, const Mixture& mixture)
      : domain_(solver.fluid().domain()),
        mixture_(mixture),
        cells_(solver.gather(columns, [](const PhaseState& state, float* numbers) {
          std::ranges::copy(std::array{state.indicator, state.side, state.laplace_step, state.curvature},
                            numbers);
        })) {}

  /// Gives the indicator and `Start::pressure` of each cell, and last the level.
  [[nodiscard]] std::vector<float> solve(Vec3 force, const PressureAt& pressure_at) const {
    std::vector<bool> is_crossed(domain_.fluid.open.size());
    for (const Crossing& crossing : domain_.crossings) is_crossed[crossing.cell] = true;
    const auto force_in = [&](std::int64_t cell) {
      return force + mixture_.first_force + second_in(cell) * mixture_.contrast;
    };
    const ConductorAt conductor_at = [&](std::int64_t cell, int face, std::int64_t other) -> Conductor {
      const Index3 step = step_through(face);
      if (const Crossing* const crossing =
              is_crossed[cell]
                  ? domain_.crossing_of(domain_.grid().cell_at(cell), domain_.velocities.find(step))
                  : nullptr) {
        const std::optional<double> given = pressure_at && other < 0 ? pressure_at(*crossing) : std::nullopt;
        return given ? Conductor{2 / density_in(cell), *given - dot(force_in(cell), vector_of(step)) / 2}
                     : Conductor();
      }
      if (other < 0) return {};
      const double laplace =
          mixture_.coexistence.surface_tension * (at(cell, curvature) + at(other, curvature)) / 2;
      return {2 / (density_in(cell) + density_in(other)),
              laplace * (at(cell, laplace_step) - at(other, laplace_step)) / 2 -
                  dot(force_in(cell) + force_in(other), vector_of(step)) / 2};
    };
    return with_level_taken_off(solve_conduction(domain_.fluid, conductor_at, 1e-4).potentials);
  }

 private:
  enum Column { phi, side, laplace_step, curvature, columns };

  [[nodiscard]] double at(std::int64_t cell, Column column) const { return cells_[columns * cell + column]; }
  [[nodiscard]] double second_in(std::int64_t cell) const { return (1 + at(cell, side)) / 2; }
  [[nodiscard]] double density_in(std::int64_t cell) const {
    return std::lerp(mixture_.densities[0], mixture_.densities[1], second_in(cell));
  }

  template <class Visit>
  void for_each_cell(Visit visit) const {
    for (std::int64_t cell = 0, node = 0; cell < std::ssize(domain_.fluid.open); ++cell)
      if (domain_.fluid.open[cell] != 0) visit(cell, node++);
  }

  [[nodiscard]] std::vector<float> with_level_taken_off(const std::vector<float>& pressures) const {
    double level = 0, weights = 0;
    for_each_cell([&](std::int64_t cell, std::int64_t node) {
      const double weight = std::pow(density_in(cell), -2);
      level += weight * pressures[node];
      weights += weight;
    });
    level /= weights;
    std::vector<float> found(2 * domain_.fluid.open.size() + 1, static_cast<float>(level));
    // The cells of a compressed phase hold more of it, for which the interfaces make up.
    double indicators = 0, excesses = 0, products = 0, slopes = 1e-9;
    for_each_cell([&](std::int64_t cell, std::int64_t node) {
      const double indicator = at(cell, phi),
                   excess = 3 * (pressures[node] - found.back()) / density_in(cell);
      found[2 * cell + 1] = static_cast<float>(excess / 3);
      indicators += indicator;
      excesses += excess;
      products += indicator * excess;
      slopes += 1 - indicator * indicator;
    });
    const double push =
        std::clamp((indicators * excesses / count_of(pressures) - products) / slopes, -0.3, 0.3);
    for_each_cell([&](std::int64_t cell, std::int64_t /*node*/) {
      found[2 * cell] = static_cast<float>(at(cell, phi) + push * (1 - at(cell, phi) * at(cell, phi)));
    });
    return found;
  }

  const Domain& domain_;
  const Mixture& mixture_;
  std::vector<float> cells_;
};

double start_with_pressure(PhaseSolver& solver, const Mixture& mixture,
                           const Solver::OfCell<PhaseSolver::Start>& start, Vec3 force,
                           const PressureAt& pressure_at) {
  const Communicator& ranks = solver.fluid().ranks();
  std::vector<float> found;
  if (const Balance balance(solver, mixture); ranks.is_first()) found = balance.solve(force, pressure_at);
  if (!ranks.is_alone()) append_bytes(found, ranks.broadcast(to_bytes(std::exchange(found, {}))));
  solver.set_cells([&found, &grid = solver.fluid().domain().grid(), start](const Index3& cell) {
    const std::int64_t index = grid.index_of(cell);
    return PhaseSolver::Start{found[2 * index], start(cell).velocity, found[2 * index + 1]};
  });
  return found.back();
}

}  // namespace

double start_in_balance(PhaseSolver& solver, const Mixture& mixture,
                        const Solver::OfCell<PhaseSolver::Start>& start, Vec3 force,
                        const PressureAt& pressure_at) {
  solver.set_cells(start);
  if (mixture.model == PhaseModel::phase_field)
    return start_with_pressure(solver, mixture, start, force, pressure_at);
  if (mixture.model != PhaseModel::free_energy) return 0;
  const double shift = solver.totals().interface_potential / mixture.coexistence.curvature();
  solver.set_cells([start, shift = std::clamp(shift, -0.1, 0.1)](const Index3& cell) {
    PhaseSolver::Start state = start(cell);
    state.indicator += shift * state.indicator * state.indicator;
    return state;
  });
  return 0;
}

std::vector<float> find_enclosed_fractions(const Domain& domain, std::span<const SurfaceMesh> surfaces,
                                           PhaseModel model, const std::optional<Voxels>& filled) {
  const VoxelGrid& grid = domain.grid();
  std::vector<float> fractions(grid.cell_count());
  if (surfaces.empty() && !filled) return fractions;
  for (int sample = 0; sample < samples && !surfaces.empty(); ++sample) {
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
  for (std::size_t cell = 0; filled && cell < fractions.size(); ++cell)
    if (filled->open[cell] != 0) fractions[cell] = 1;
  blur(domain, usual_interface_width(model), fractions);
  if (model != PhaseModel::phase_field) restore_volume(domain.fluid, fractions);
  return fractions;
}

}  // namespace fieldline::lbm
