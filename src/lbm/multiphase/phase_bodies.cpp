#include "lbm/multiphase/phase_bodies.hpp"

#include "base/packer.hpp"
#include "ranks/communicator.hpp"

namespace fieldline::lbm {

static void serialize(Members& members, PhaseBody& body) {
  members("volume", body.volume)("area", body.area)("center", body.center)("velocity", body.velocity);
}

namespace {

enum Column { indicator, density, area, velocity, columns = velocity + 3 };

/// The mean place of cells in a grid that may be periodic.
class MeanPlace {
 public:
  explicit MeanPlace(const VoxelGrid& grid) : grid_(grid) {
    for (int axis = 0; axis < 3; ++axis)
      for (int n = 0; n < grid.size[axis]; ++n)
        terms_[axis].push_back(grid.is_periodic[axis] ? std::polar(1.0, 2 * pi * (n + 0.5) / grid.size[axis])
                                                      : Complex(1, n + 0.5));
  }

  using Sum = std::array<Complex, 3>;
  void add(Sum& sum, const Index3& cell, double weight) const {
    for (int axis = 0; axis < 3; ++axis) sum[axis] += weight * terms_[axis][cell[axis]];
  }
  [[nodiscard]] Vec3 mean(const Sum& sum) const {
    Vec3 place;
    for (int axis = 0; axis < 3; ++axis)
      place[axis] = grid_.is_periodic[axis] ? grid_.size[axis] * (0.5 + std::arg(-sum[axis]) / (2 * pi))
                    : sum[axis].real() > 0  ? sum[axis].imag() / sum[axis].real()
                                            : grid_.size[axis] / 2.0;
    return place;
  }

 private:
  const VoxelGrid& grid_;
  std::array<std::vector<Complex>, 3> terms_;
};

/// Gives the cells within the reach of an interface to the nearest cluster.
void spread_labels(const Voxels& fluid, std::vector<int>& labels) {
  constexpr int reach = 12;
  const VoxelGrid& grid = fluid.grid;
  std::vector<std::int64_t> front, next;
  const auto spread_from = [&](std::int64_t index) {
    const Index3 cell = grid.cell_at(index);
    for (int face = 0; face < 6; ++face)
      if (const auto other = grid.wrapped(cell + step_through(face)))
        if (const std::int64_t beyond = grid.index_of(*other);
            fluid.open[beyond] != 0 && labels[beyond] < 0) {
          labels[beyond] = labels[index];
          next.push_back(beyond);
        }
  };
  for (std::int64_t index = 0; index < grid.cell_count(); ++index)
    if (labels[index] >= 0) front.push_back(index);
  for (int layer = 0; layer < reach; ++layer, front = std::exchange(next, {}))
    std::ranges::for_each(front, spread_from);
}

std::vector<PhaseBody> bodies_of(const Voxels& fluid, std::span<const float> cells, int phase,
                                 bool is_diffuse) {
  const VoxelGrid& grid = fluid.grid;
  const auto side_of = [&](std::int64_t index) {
    return (2 * phase - 1) * double{cells[columns * index + indicator]};
  };
  Voxels filled = fluid;
  double amount = 0;
  for (std::int64_t index = 0; index < grid.cell_count(); ++index) {
    amount += fluid.open[index] * (1.0 + cells[columns * index + density]);
    if ((cells[columns * index + indicator] > 0) != (phase == 1)) filled.open[index] = 0;
  }
  amount /= static_cast<double>(count_open(fluid));
  Clusters clusters = find_clusters(filled);
  spread_labels(fluid, clusters.labels);
  const auto for_each_cell = [&](const auto& visit) {
    for (std::int64_t index = 0; index < grid.cell_count(); ++index)
      if (const int label = clusters.labels[index]; label >= 0)
        visit(label, index,
              is_diffuse ? (1 + side_of(index)) / 2 * (1 + cells[columns * index + density]) / amount
                         : filled.open[index]);
  };

  const MeanPlace places(grid);
  std::vector<MeanPlace::Sum> sums(clusters.count);
  std::vector<PhaseBody> bodies(clusters.count);
  std::vector<double> whole_cells(clusters.count);
  for_each_cell([&](int label, std::int64_t index, double volume) {
    const float* const cell = &cells[columns * index];
    places.add(sums[label], grid.cell_at(index), volume);
    bodies[label].volume += volume;
    bodies[label].area += cell[area];
    if (filled.open[index] == 0) return;
    bodies[label].velocity =
        bodies[label].velocity + Vec3{cell[velocity], cell[velocity + 1], cell[velocity + 2]};
    ++whole_cells[label];
  });
  // The mean of the angles tells which images belong together.
  const std::vector<Vec3> near =
      transformed(sums, [&](const MeanPlace::Sum& sum) { return places.mean(sum); });
  for_each_cell([&](int label, std::int64_t index, double volume) {
    Vec3 offset = vector_of(grid.cell_at(index)) + Vec3{0.5, 0.5, 0.5} - near[label];
    for (int axis = 0; axis < 3; ++axis)
      if (grid.is_periodic[axis]) offset[axis] = std::remainder(offset[axis], grid.size[axis]);
    bodies[label].center = bodies[label].center + volume * offset;
  });
  for (int label = 0; label < clusters.count; ++label) {
    bodies[label].center = near[label] + bodies[label].center / bodies[label].volume;
    bodies[label].velocity = bodies[label].velocity / whole_cells[label];
  }
  std::ranges::stable_sort(bodies, std::greater(), &PhaseBody::volume);
  return bodies;
}

}  // namespace

std::array<std::vector<PhaseBody>, 2> find_bodies(const PhaseSolver& solver, bool is_diffuse) {
  const std::vector<float> cells = solver.gather(columns, [](const PhaseState& state, float* numbers) {
    std::ranges::copy(floats_of({state.indicator, state.density, state.area}), numbers);
    std::ranges::copy(floats_of(state.velocity), numbers + velocity);
  });
  const Communicator& ranks = solver.fluid().ranks();
  std::array<std::vector<PhaseBody>, 2> bodies;
  for (int phase = 0; phase < 2 && ranks.is_first(); ++phase)
    bodies[phase] = bodies_of(solver.fluid().domain().fluid, cells, phase, is_diffuse);
  unpack(ranks.broadcast(packed(bodies)), bodies);
  return bodies;
}

Vec3 find_center(const Voxels& fluid, const std::function<double(const Index3&)>& weight) {
  const MeanPlace places(fluid.grid);
  MeanPlace::Sum sum;
  for (int row = 0; row < fluid.grid.row_count(); ++row)
    for (Index3 cell = fluid.grid.cell_in_row(row); cell[0] < fluid.grid.size[0]; ++cell[0])
      if (fluid.row(row)[cell[0]] != 0) places.add(sum, cell, weight(cell));
  return places.mean(sum);
}

}  // namespace fieldline::lbm
