#pragma once

// Nested bases for the far field of one side of an operator.

#include <functional>

#include "bem/compression/block_product.hpp"
#include "bem/compression/clusters.hpp"

namespace fieldline::bem {

/// A point source, monopole and dipole at once. It takes a field u to charge * u + moment . grad u at a
/// point. Lengths are in metres.
struct EquivalentSource {
  Vec3 position;
  Vec3 moment;
  Complex charge;
};

/// The rows of a cluster, each as a sum of weights times sources.
struct SourceSums {
  struct Term {
    int row, source;
    Complex weight;
  };
  std::vector<EquivalentSource> sources;
  std::vector<Term> terms;

  /// Adds the source that takes u to value * u + slope * du/dn, as a multiple of one with a real moment.
  /// Returns that multiple.
  Complex add_source(Vec3 position, Vec3 normal, Complex value, Complex slope);
};

/// What a tolerance must be divided by where a damped field has only far sources. It is then much weaker than
/// that of a cluster's nearest source.
[[nodiscard]] inline double damping_margin(const Equation& equation, double gap) {
  return std::pow(1 + std::abs(equation.wavenumber().imag()) * gap / 2, 2);
}

/// One side of an operator's far field.
struct FarSide {
  const ClusterTree& tree;
  const std::vector<double>& gaps;
  /// The rows of a leaf, for fields whose sources lie outside the ball. It is called from several threads.
  std::function<SourceSums(const ClusterTree::Cluster& leaf, const Ball& clear)> sample;
  /// The error allowed in a source's field, relative to that field at the nearest far cluster.
  std::function<double(double gap)> tolerance;
  bool goes_up, goes_down;
  int rows_of_item = 1;
};

/// For each cluster with a far partner, a few sources whose combinations stand for its rows, far from it.
/// Those of a parent are among its children's.
class Skeletons {
 public:
  Skeletons(const Arithmetic& arithmetic, const LocalCoordinates& coordinates, const FarSide& side,
            const Progress& progress);

  /// Adds the strengths of the sources that stand for `x`.
  void go_up(int vectors, const Reals& x, const Reals& strengths) const;
  /// Adds the values of the rows to `y`, from those of the sources, which it changes.
  void go_down(int vectors, const Reals& fields, const Reals& y) const;

  [[nodiscard]] std::size_t bytes() const;

  std::vector<BlockProduct::Range> ranges;  ///< of each cluster, among the sources
  Host::SkeletonTable table{};              ///< in local coordinates
  int source_count = 0;
  bool has_dipoles = false;

 private:
  class Builder;
  /// Clusters of one height. A stage of leaves joins sources to rows, and the others join sources to sources.
  struct Stage {
    bool has_leaves;
    std::optional<BlockProduct> upward, downward;
  };
  std::vector<Stage> stages_;
};

}  // namespace fieldline::bem
