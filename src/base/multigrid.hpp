#pragma once

// The potentials of a network of conductances whose nodes lie in the cells of a grid.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace fieldline {

/// Node n is joined to `neighbours[k]` by `conductances[k]`, for k from `starts[n]` up to `starts[n + 1]`.
/// Each link stands at both its ends.
struct ResistorNetwork {
  std::vector<std::int64_t> starts;
  std::vector<int> neighbours;
  std::vector<float> conductances;
  std::vector<float> grounds;  ///< the conductance of each node to a potential of zero
  std::vector<std::array<int, 3>> cells;
};

struct NetworkSolution {
  std::vector<float> potentials;
  int iterations = 0;
  /// By which the dissipation is still too high.
  double excess = 0;
};

/// By conjugate gradients with aggregation multigrid (Notay 2010). The currents `sources` sum to zero in each
/// part that has no ground. `dissipation` is that at potentials of zero, and the iteration lowers it to
/// within `tolerance` of its least value. The result is the same on any number of threads.
[[nodiscard]] NetworkSolution solve_network(ResistorNetwork network, std::vector<float> sources,
                                            double dissipation, double tolerance);

}  // namespace fieldline
