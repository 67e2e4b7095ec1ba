#include "geometry/conduction.hpp"

#include "base/multigrid.hpp"
#include "base/parallel.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

class OpenCells {
 public:
  explicit OpenCells(const Voxels& voxels)
      : faces(voxels.grid.size[2] > 1 ? 6 : 4), voxels_(voxels), row_starts_(voxels.grid.row_count() + 1) {
    const int width = voxels.grid.size[0];
    parallel_for(voxels.grid.row_count(), [&](int row) {
      row_starts_[row + 1] = static_cast<int>(std::count(voxels.row(row), voxels.row(row) + width, 1));
    });
    std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
  }

  [[nodiscard]] int count() const { return row_starts_.back(); }

  struct Face {
    Index3 cell;
    int face, node;
    int other;  ///< the node itself where there is none
    bool is_grounded;
    Conductor conductor;
  };

  /// Returns the sum of `visit(face)` over all faces of the open cells.
  template <class Visit>
  auto sum_over_faces(const ConductorAt& conductor_at, const Visit& visit) const {
    using Sum = std::invoke_result_t<Visit, Face>;
    const VoxelGrid& grid = voxels_.grid;
    const int width = grid.size[0];
    std::vector<Sum> sums(grid.row_count());
    parallel_for(grid.row_count(), [&](int row) {
      const std::uint8_t* const open = voxels_.row(row);
      std::array<std::optional<int>, 6> rows{row, row};
      std::array<int, 6> next{};  // the first node from x on, in each row
      for (int face = 0; face < faces; ++face) {
        if (face > 1) rows[face] = grid.row_beside(row, step_through(face));
        next[face] = row_starts_[rows[face].value_or(row)];
      }
      Index3 cell = grid.cell_in_row(row);
      for (int x = 0, node = row_starts_[row]; x < width; node += open[x++]) {
        cell[0] = x;
        for (int face = 0; face < faces && open[x] != 0; ++face) {
          const int along = x + step_through(face)[0], wrapped = along < 0        ? width - 1
                                                                 : along == width ? 0
                                                                                  : along;
          const std::int64_t beyond = std::int64_t{rows[face].value_or(row)} * width + wrapped;
          const bool is_open =
              rows[face] && (wrapped == along || grid.is_periodic[0]) && voxels_.open[beyond] != 0;
          const int other = !is_open           ? node
                            : face > 1         ? next[face]
                            : wrapped == along ? node + along - x
                            : along < 0        ? row_starts_[row + 1] - 1
                                               : row_starts_[row];
          sums[row] += visit(Face{cell, face, node, other, !is_open,
                                  conductor_at(std::int64_t{row} * width + x, face, is_open ? beyond : -1)});
        }
        for (int face = 2; face < faces; ++face) next[face] += voxels_.row(rows[face].value_or(row))[x];
      }
    });
    return std::accumulate(sums.begin(), sums.end(), Sum());
  }

  const int faces;

 private:
  const Voxels& voxels_;
  std::vector<int> row_starts_;
};

/// A face between two cells is met twice.
double dissipation_at(const OpenCells::Face& at, double rise) {
  return (at.is_grounded ? 1 : 0.5) * at.conductor.conductance * (rise + at.conductor.jump) *
         (rise + at.conductor.jump);
}

}  // namespace

Conduction solve_conduction(const Voxels& voxels, const ConductorAt& conductor_at, double tolerance) {
  const OpenCells cells(voxels);
  const std::size_t count = cells.count();
  ResistorNetwork network{std::vector<std::int64_t>(count + 1), std::vector<int>(count * cells.faces),
                          std::vector<float>(count * cells.faces), std::vector<float>(count),
                          std::vector<Index3>(count)};
  std::vector<float> sources(count);
  std::vector<std::uint8_t> walls(count);
  const double at_zero = cells.sum_over_faces(conductor_at, [&](const OpenCells::Face& at) {
    const auto [conductance, jump] = at.conductor;
    const std::int64_t link = std::int64_t{at.node} * cells.faces + at.face;
    network.starts[at.node + 1] = link + 1;
    network.cells[at.node] = at.cell;
    network.neighbours[link] = conductance > 0 ? at.other : at.node;
    if (conductance == 0) ++walls[at.node];
    if (at.is_grounded) network.grounds[at.node] += static_cast<float>(conductance);
    if (at.other != at.node) network.conductances[link] = static_cast<float>(conductance);
    sources[at.node] += static_cast<float>(conductance * jump);
    return dissipation_at(at, 0);
  });
  NetworkSolution solution = solve_network(std::move(network), std::move(sources), at_zero, tolerance);
  const std::vector<float>& potentials = solution.potentials;
  const Complex sums = cells.sum_over_faces(conductor_at, [&](const OpenCells::Face& at) {
    return Complex(1, walls[at.node]) *
           dissipation_at(at, (at.is_grounded ? 0 : double{potentials[at.other]}) - potentials[at.node]);
  });
  return {std::move(solution.potentials), sums.real(), sums.real() > 0 ? solution.excess / sums.real() : 0,
          sums.imag(), solution.iterations};
}

}  // namespace fieldline
