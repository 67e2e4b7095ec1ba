#pragma once

// How ranks partition the cells: each has a slab across one axis, and copies of the particles around it.

#include "particles/sph/cell_grid.hpp"
#include "ranks/communicator.hpp"

namespace fieldline::sph {

/// A layer is the cells at one place along the axis.
class Slabs {
 public:
  /// With equal parts of the basin's fluid.
  Slabs(const Model& model, const CellGrid& grid, const Communicator& ranks);

  /// Gives each rank the layers from its cut up to the next.
  void cut_at(std::vector<int> its_cuts);

  [[nodiscard]] int layer_of(std::uint32_t key) const {
    return static_cast<int>((stride == 1 ? key : key / stride) % layers);
  }
  [[nodiscard]] int zone_of(int rank, int layer) const { return zones_[rank * layers + layer]; }
  [[nodiscard]] int zone_of(int layer) const { return zone_of(rank_, layer); }
  /// Of each layer, for one rank after another.
  [[nodiscard]] std::span<const std::uint8_t> zones() const { return zones_; }
  [[nodiscard]] bool owns(int layer) const { return zone_of(layer) <= zone_boundary; }
  /// For `find_starts`: the cells in this rank's zones, and the end of all.
  [[nodiscard]] std::vector<int> spans(int run) const;

  int axis;
  std::uint32_t stride, layers;  ///< between the keys of layers, and their number
  int near = 0;                  ///< the depth of the near zone
  std::vector<int> cuts;
  /// The other ranks whose particles may come near this one's within a step.
  std::vector<int> partners;

 private:
  /// In layers; 0 within the slab.
  [[nodiscard]] int distance_from(int rank, int layer) const;

  int rank_, cells_;
  bool is_periodic_;
  int far_, travel_;  ///< in layers: the depth of the far zone, and the longest way in a step
  std::vector<std::uint8_t> zones_;
};

}  // namespace fieldline::sph
