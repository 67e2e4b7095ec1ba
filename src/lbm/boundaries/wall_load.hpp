#pragma once

// The links of a wall exchange the momentum that crosses the staircase of cell faces. The wall itself lies up
// to half a cell from that, and the sliver between the two passes on the forces that act on it.

#include "fieldline/lbm/flow.hpp"
#include "lbm/boundaries/patch.hpp"
#include "lbm/refinement/seam.hpp"

namespace fieldline::lbm {

class WallLoad {
 public:
  /// With a centre, also for the torque. `model` and `patches` must outlive it.
  WallLoad(const FlowModel& model, const std::vector<Patch>& patches, std::span<const Seam> seams, int index,
           std::optional<Vec3> center);

  /// All that the links do not exchange: the load of a pressure that is the same everywhere, of the
  /// hydrostatic one, and of the body force on the slivers.
  [[nodiscard]] Load beside_exchange(double pressure, double time) const;

  int sums;
  std::map<int, std::vector<double>> weights;  ///< of the exchange, by patch, as [sum][link]

 private:
  struct Sliver {
    Vec3 place;
    double volume = 0;
    Vec3 moment = {};  ///< of the volume about the centre
  };

  void add_face(int link);
  void add_step(const Seam::Stitch& stitch, int coarse_level);
  void add_area(Vec3 area, Vec3 place);
  void complete_diagonals(int link, int edge_direction);
  /// `force` is that of a unit of exchange, in coarse cells.
  void add_weight(const Patch& owner, int link, Vec3 force, Vec3 place);
  [[nodiscard]] Vec3 arm_to(Vec3 place) const;
  [[nodiscard]] Load on_slivers(double time) const;

  const FlowModel& model_;
  const std::vector<Patch>& patches_;
  const Patch& patch_;
  std::optional<Vec3> center_;
  VectorQuantity acceleration_;
  Load per_pressure_, constant_;
  std::vector<Sliver> slivers_;
};

}  // namespace fieldline::lbm
