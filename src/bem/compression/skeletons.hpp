#pragma once

// Nested bases for the far field of one side of an operator.

#include <functional>

#include "bem/compression/block_product.hpp"
#include "bem/compression/clusters.hpp"

namespace fieldline::bem {

/// Takes a field u to charge * u + moment . grad u at a point. Lengths are in metres.
struct Pole {
  Vec3 position;
  Vec3 moment;
  Complex charge;
};

/// The rows of a cluster, each as a sum of weights times poles.
struct PoleSums {
  struct Term {
    int row, pole;
    Complex weight;
  };
  std::vector<Pole> poles;
  std::vector<Term> terms;

  /// Adds the pole that takes u to value * u + slope * du/dn, as a multiple of one with a real moment.
  /// Returns that multiple.
  Complex add_pole(Vec3 position, Vec3 normal, Complex value, Complex slope);
};

/// What a tolerance must be divided by where a damped field has only far sources. It is then much weaker than
/// that of a cluster's nearest pole.
[[nodiscard]] inline double damping_margin(const Equation& equation, double gap) {
  return std::pow(1 + std::abs(equation.wavenumber().imag()) * gap / 2, 2);
}

/// One side of an operator's far field.
struct FarSide {
  const ClusterTree& tree;
  const std::vector<double>& gaps;
  /// The rows of a leaf, for fields whose sources lie outside the ball. It is called from several threads.
  std::function<PoleSums(const ClusterTree::Cluster& leaf, const Ball& clear)> sample;
  int rows_of_item = 1;
};

/// For each cluster with a far partner, a few poles whose combinations stand for its rows, far from it. Those
/// of a parent are among its children's.
class Skeletons {
 public:
  struct Demand {
    /// The error allowed in a pole's field, relative to that field at the nearest far cluster.
    std::function<double(double gap)> tolerance;
    bool goes_up, goes_down;
  };

  Skeletons(const Arithmetic& arithmetic, const Frame& frame, const FarSide& side, const Demand& demand,
            const Progress& progress);

  /// Adds the strengths of the poles that stand for `x`.
  void go_up(int vectors, const Reals& x, const Reals& strengths) const;
  /// Adds the values of the rows to `y`, from those of the poles, which it changes.
  void go_down(int vectors, const Reals& fields, const Reals& y) const;

  [[nodiscard]] std::size_t bytes() const;

  /// As kernels/couple.h reads them, in the unit of the frame.
  std::vector<BlockProduct::Range> ranges;
  Buffer<int> device_ranges;
  Reals centers, poles;
  int pole_count = 0, pole_stride = 0;
  bool has_dipoles = false;

 private:
  class Builder;
  /// Clusters of one height. A stage of leaves joins poles to rows, and the others join poles to poles.
  struct Stage {
    bool has_leaves;
    std::optional<BlockProduct> upward, downward;
  };
  std::vector<Stage> stages_;
};

}  // namespace fieldline::bem
