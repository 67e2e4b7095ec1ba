#include "lbm/domain/slab.hpp"

#include <numeric>

#include "fieldline/base/error.hpp"
#include "fieldline/base/numbers.hpp"

namespace fieldline::lbm {

Slab::Slab(const Voxels& fluid, const Communicator& ranks)
    : fluid_before(fluid.grid.row_count() + 1),
      layer_rows(fluid.grid.layer_rows()),
      rows_(fluid.grid.row_count()) {
#pragma omp parallel for
  for (int row = 0; row < rows_; ++row)
    fluid_before[row + 1] = std::accumulate(fluid.row(row), fluid.row(row + 1), 0);
  std::partial_sum(fluid_before.begin(), fluid_before.end(), fluid_before.begin());
  if (fluid_before.back() == 0) throw InputError("the domain has no fluid cell");

  cuts = even_cuts(fluid_before, ranks.size());
  // A cut between layers keeps the interior thick, which is worth some imbalance.
  for (int n = 1; n < ranks.size(); ++n) {
    const int even = (cuts[n] + layer_rows / 2) / layer_rows * layer_rows;
    if (std::abs(fluid_before[even] - fluid_before[cuts[n]]) < 0.015 * fluid_before.back() / ranks.size())
      cuts[n] = std::clamp(even, cuts[n - 1], cuts[n + 1]);
  }
  interior = own = {cuts[ranks.rank()], cuts[ranks.rank() + 1]};
  window = {0, rows_};
  if (own.count() == rows_) return;

  const bool is_periodic = fluid.grid.is_periodic[fluid.grid.layer_axis()];
  const int below = is_periodic || own.first > 0 ? 1 : 0, above = is_periodic || own.end < rows_ ? 1 : 0;
  interior = {(pieces(own.first, layer_rows) + below) * layer_rows,
              (own.end / layer_rows - above) * layer_rows};
  if (interior.count() <= 0) interior = {own.end, own.end};
  RowRange around{(own.first / layer_rows - 1) * layer_rows, (pieces(own.end, layer_rows) + 1) * layer_rows};
  if (!is_periodic) around = {std::max(around.first, 0), std::min(around.end, rows_)};
  if (around.count() < rows_) window = around;
}

int Slab::place_in_window(int row) const {
  const int place = (row - window.first + rows_) % rows_;
  return place < window.count() ? place : -1;
}

}  // namespace fieldline::lbm
