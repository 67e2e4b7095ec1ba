#pragma once

#include "fieldline/geometry/voxels.hpp"
#include "ranks/communicator.hpp"

namespace fieldline::lbm {

struct RowRange {
  int first = 0, end = 0;

  [[nodiscard]] int count() const { return end - first; }
  [[nodiscard]] bool has(int row) const { return row >= first && row < end; }
};

/// The rows of the grid that one rank updates. They follow each other, and all ranks have about as many fluid
/// cells.
class Slab {
 public:
  Slab(const Voxels& fluid, const Communicator& ranks);

  [[nodiscard]] int owner_of(int row) const { return part_with(cuts, row); }
  /// From the start of the window; -1 beyond it.
  [[nodiscard]] int place_in_window(int row) const;
  [[nodiscard]] int row_in_window(int place) const { return (window.first + place + rows_) % rows_; }

  std::vector<int> fluid_before;  ///< each row, and then all
  std::vector<int> cuts;          ///< between the ranks
  int layer_rows;
  RowRange own;
  /// Whole layers of those, without a neighbour on another rank.
  RowRange interior;
  /// The layers with the own rows and their neighbours. It may reach around a periodic face.
  RowRange window;

 private:
  int rows_;
};

}  // namespace fieldline::lbm
