#include "base/multigrid.hpp"

#include <deque>

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

using Numbers = std::vector<float>;

/// Of Jacobi's sweeps.
constexpr float damping = 0.8F;
constexpr int most_iterations = 500;

/// Sums `term(node)` in chunks whose size does not depend on the threads.
template <class Term>
double sum_over(int count, const Term& term) {
  constexpr int chunk = 4096;
  std::vector<double> sums(pieces(count, chunk));
#pragma omp parallel for if (count > chunk)
  for (int part = 0; part < count_of(sums); ++part) {
    double sum = 0;
    for (int node = part * chunk, end = node + std::min(chunk, count - node); node < end; ++node)
      sum += term(node);
    sums[part] = sum;
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

template <class Body>
void for_each_node(int count, const Body& body) {
#pragma omp parallel for if (count > 4096)
  for (int node = 0; node < count; ++node) body(node);
}

struct Level {
  explicit Level(ResistorNetwork its_network)
      : network(std::move(its_network)), count(count_of(network.grounds)), steps(count), rough(count) {
    for_each_node(count, [&](int node) { find_step(node); });
  }

  void find_step(int node) {
    float sum = network.grounds[node];
    for (std::int64_t k = network.starts[node]; k < network.starts[node + 1]; ++k)
      sum += network.conductances[k];
    steps[node] = sum > 0 ? damping / sum : 0;
  }

  /// Out of a node.
  [[nodiscard]] float current(const Numbers& values, int node) const {
    const float own = values[node];
    float sum = network.grounds[node] * own;
    for (std::int64_t k = network.starts[node]; k < network.starts[node + 1]; ++k)
      sum += network.conductances[k] * (own - values[network.neighbours[k]]);
    return sum;
  }

  /// Merges the nodes of each block of eight cells, as far as they are joined within it. So two pores with a
  /// thin wall between them stay apart.
  [[nodiscard]] ResistorNetwork coarsened() {
    for_each_node(count, [&](int node) {
      for (int& coordinate : network.cells[node]) coordinate /= 2;
    });
    DisjointSets sets(count);
    for (int node = 0; node < count; ++node)
      for (std::int64_t k = network.starts[node]; k < network.starts[node + 1]; ++k)
        if (const int other = network.neighbours[k];
            other < node && network.cells[other] == network.cells[node])
          sets.merge(node, other);
    ResistorNetwork coarse{{0}, {}, {}, {}, {}};
    parents.resize(count);
    for (int node = 0; node < count; ++node) {
      const int root = sets.find(node);
      parents[node] = root == node ? count_of(coarse.cells) : parents[root];
      if (root == node) coarse.cells.push_back(network.cells[node]);
    }
    network.cells = {};
    children = invert(parents, count_of(coarse.cells));
    std::vector<std::int64_t> places(coarse.cells.size(), -1);  // of the last link to each node
    for (int parent = 0; parent < children.count(); ++parent) {
      coarse.grounds.push_back(0);
      for (const int node : children[parent]) {
        coarse.grounds.back() += network.grounds[node];
        for (std::int64_t k = network.starts[node]; k < network.starts[node + 1]; ++k) {
          const int other = parents[network.neighbours[k]];
          if (other == parent) continue;
          if (places[other] < coarse.starts.back()) {
            places[other] = std::ssize(coarse.neighbours);
            coarse.neighbours.push_back(other);
            coarse.conductances.push_back(0);
          }
          coarse.conductances[places[other]] += network.conductances[k];
        }
      }
      coarse.starts.push_back(std::ssize(coarse.neighbours));
    }
    return coarse;
  }

  ResistorNetwork network;
  int count;
  Numbers steps;  ///< the damping over the sum of each node's conductances
  std::vector<int> parents;
  Lists children;  ///< of each node of the next level
  Numbers rough;   ///< the potentials before the last sweep
  /// Those of conjugate gradients.
  Numbers residuals, potentials, preconditioned, direction, currents;
};

class Multigrid {
 public:
  explicit Multigrid(ResistorNetwork network) {
    levels_.emplace_back(std::move(network));
    while (!levels_.back().network.neighbours.empty()) levels_.emplace_back(levels_.back().coarsened());
    const Level& parts = levels_.back();
    for (int part = 0; part < parts.count; ++part)
      if (parts.network.grounds[part] == 0) ground(count_of(levels_) - 1, part);
    for (Level& level : levels_)
      for (Numbers* numbers :
           {&level.residuals, &level.potentials, &level.preconditioned, &level.direction, &level.currents})
        numbers->resize(level.count);
  }

  [[nodiscard]] Level& finest() { return levels_.front(); }

  /// Flexible conjugate gradients on one level, from its `residuals`. `goes_on` gets by how much each step
  /// has lowered the dissipation.
  template <class GoesOn>
  void iterate(int depth, GoesOn goes_on) {
    Level& level = levels_[depth];
    double curvature = 0;
    for (bool is_first = true;; is_first = false) {
      precondition(depth);
      const auto product = [&](int node) {
        return double{level.preconditioned[node]} * level.currents[node];
      };
      const auto turn = static_cast<float>(curvature > 0 ? -sum_over(level.count, product) / curvature : 0);
      const double slope = sum_over(level.count, [&](int node) {
        level.direction[node] = level.preconditioned[node] + turn * level.direction[node];
        return double{level.direction[node]} * level.residuals[node];
      });
      curvature = sum_over(level.count, [&](int node) {
        level.currents[node] = level.current(level.direction, node);
        return double{level.direction[node]} * level.currents[node];
      });
      const auto length = static_cast<float>(curvature > 0 ? slope / curvature : 0);
      for_each_node(level.count, [&](int node) {
        level.potentials[node] = (is_first ? 0 : level.potentials[node]) + length * level.direction[node];
        level.residuals[node] -= length * level.currents[node];
      });
      if (!goes_on(length * slope)) return;
    }
  }

 private:
  /// Rounding would drive the potential of a part without a ground far off, and so take its digits. Its
  /// sources sum to zero, so a weak ground at one node changes no current. Returns that conductance.
  float ground(int depth, int node) {
    Level& level = levels_[depth];
    const auto step_of = [&](int child) { return levels_[depth - 1].steps[child]; };
    const float conductance =
        depth > 0 ? ground(depth - 1, std::ranges::min(levels_[depth - 1].children[node], {}, step_of))
        : level.steps[node] > 0 ? 0.01F / level.steps[node]
                                : 0;
    level.network.grounds[node] += conductance;
    level.find_step(node);
    return conductance;
  }

  /// A sweep, the correction from the next level, and another sweep.
  void precondition(int depth) {
    Level& level = levels_[depth];
    for_each_node(level.count,
                  [&](int node) { level.rough[node] = level.steps[node] * level.residuals[node]; });
    if (depth + 1 < count_of(levels_)) {
      Level& next = levels_[depth + 1];
      for_each_node(next.count, [&](int parent) {
        float sum = 0;
        for (const int node : level.children[parent])
          sum += level.residuals[node] - level.current(level.rough, node);
        next.residuals[parent] = sum;
      });
      // Two steps make the convergence independent of the size, and are cheap where the level is much
      // smaller.
      iterate(depth + 1, Countdown{level.count > 2.5 * next.count ? 2 : 1});
      for_each_node(level.count,
                    [&](int node) { level.rough[node] += next.potentials[level.parents[node]]; });
    }
    for_each_node(level.count, [&](int node) {
      level.preconditioned[node] =
          level.rough[node] + level.steps[node] * (level.residuals[node] - level.current(level.rough, node));
    });
  }

  struct Countdown {
    bool operator()(double /*gain*/) { return --steps > 0; }
    int steps;
  };

  std::deque<Level> levels_;
};

}  // namespace

NetworkSolution solve_network(ResistorNetwork network, std::vector<float> sources, double dissipation,
                              double tolerance) {
  Multigrid multigrid(std::move(network));
  multigrid.finest().residuals = std::move(sources);
  // Below this there is only rounding.
  const double floor = 1e-8 * dissipation;
  NetworkSolution solution;
  double last_gain = 0;
  multigrid.iterate(0, [&](double gain) {
    dissipation -= gain;
    // The gains to come are those of a geometric series.
    const double ratio = last_gain > 0 ? std::clamp(gain / last_gain, 0.5, 0.9) : 0.9;
    solution.excess = gain * ratio / (1 - ratio);
    last_gain = gain;
    if (++solution.iterations > most_iterations || !std::isfinite(gain))
      throw RunError("the multigrid iteration does not converge");
    return solution.excess > std::max(tolerance * dissipation, floor);
  });
  solution.potentials = std::move(multigrid.finest().potentials);
  return solution;
}

}  // namespace fieldline
