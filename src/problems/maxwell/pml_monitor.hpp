#pragma once

// How much of its waves the layer of a `maxwell` run returns, by frequency.

#include "fieldline/case/result.hpp"
#include "fieldline/dg/solver.hpp"

namespace fieldline {

/// A wave that reaches the wall behind the layer loses as much again on its way back. That is too little
/// where it meets the layer at a grazing angle, as in a guide near its cutoff.
class LayerWatch {
 public:
  /// The model must have a layer.
  LayerWatch(const dg::Solver& solver, const dg::Model& model, std::vector<double> frequencies);

  void sample();
  void serialize(Archive& archive);
  void review(Result& result) const;

 private:
  struct Surface {
    Surface(const dg::Solver& solver, const VolumeMesh& mesh, std::span<const int> sides,
            std::span<const double> frequencies);
    /// The mean squares of the tangential E and H.
    [[nodiscard]] std::pair<double, double> squares(int frequency) const;

    std::vector<Vec3> normals;
    std::optional<dg::Sampler> sampler;
  };

  std::vector<double> frequencies_;
  Surface front_, back_;
};

}  // namespace fieldline
