#pragma once

#include "fieldline/io/vtk.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {

/// The pieces of a grid whose rows lie on several ranks. VTK wants whole layers, and pieces that share one,
/// so each rank fetches a few rows from those after it.
class GridSlabs {
 public:
  /// The piece must outlive it.
  GridSlabs(const GridPiece& piece, const Communicator& ranks);

  void write_own(std::ostream& file) const;

  std::vector<int> writers;        ///< the ranks that have a piece
  std::vector<LayerRange> layers;  ///< of those

 private:
  const GridPiece& piece_;
  int own_end_;
  LayerRange own_layers_;
  std::vector<double> fetched_;  ///< the rows from `own_end_` on
};

}  // namespace fieldline
