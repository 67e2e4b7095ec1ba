#pragma once

// The boundaries of a free-surface case that fluid or waves pass.

#include "fieldline/case/case.hpp"
#include "fieldline/particles/model.hpp"

namespace fieldline {

class Passages {
 public:
  /// Members of `[[boundary]]`.
  [[nodiscard]] static KeyList keys();

  /// The entry that has each face, if it is of type velocity, outflow, wave or absorbing.
  std::array<std::optional<Section>, 6> entries;

  /// Extends a basin that has its solids and its fluid. `depth` is that of a planar case.
  void lay_out(sph::Basin& basin, Vec3 gravity, double depth, Warnings& warnings);
  void give_to(sph::Model& model);

 private:
  std::vector<sph::Opening> openings_;
  std::vector<sph::WaveFace> wave_faces_;
  std::array<bool, 6> is_free_outflow_{};
};

}  // namespace fieldline
