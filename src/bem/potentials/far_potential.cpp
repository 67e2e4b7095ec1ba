#include "bem/potentials/far_potential.hpp"

#include "bem/compression/channels.hpp"
#include "bem/compression/far_blocks.hpp"

namespace fieldline::bem {
namespace {

template <class Item, class BallOf>
ClusterTree tree_of(std::span<const Item> items, BallOf&& ball_of) {
  std::vector<Ball> balls(items.size());
  std::ranges::transform(items, balls.begin(), ball_of);
  return ClusterTree(balls);
}

}  // namespace

FarPotential::FarPotential(Arithmetic arithmetic, std::span<const Panel> panels,
                           std::span<const Vec3> targets)
    : arithmetic_(std::move(arithmetic)),
      panels_(panels),
      targets_(targets),
      panel_tree_(tree_of(panels,
                          [](const Panel& panel) {
                            return Ball{centroid(panel.corners), radius(panel.corners)};
                          })),
      target_tree_(tree_of(targets, [](Vec3 point) { return Ball{point}; })),
      partition_(
          make_partition(target_tree_, panel_tree_, arithmetic_.equation.wavenumber(), faintest_wave)) {}

Vector FarPotential::sums(int outputs, int derivatives, const Options& options) const {
  const Accuracy accuracy(options, arithmetic_.equation, derivatives, Basis::discontinuous_linear);
  const auto on_panels = [&](const ClusterTree::Cluster& leaf, const Ball& clear) {
    SourceSums rows;
    for (int slot = leaf.begin; slot < leaf.end; ++slot) {
      const Panel& panel = panels_[panel_tree_.order[slot]];
      for_each_sample(accuracy, panel.corners, clear, [&](const Barycentric& place, double fraction) {
        const auto [single, dual] = panel.at(place);
        const Complex multiple = rows.add_source(point_at(panel.corners, place), panel.normal, single, dual);
        rows.terms.push_back({slot - leaf.begin, count_of(rows.sources) - 1, fraction * multiple});
      });
    }
    return rows;
  };
  // One point does not average errors as a triangle does, and a gradient magnifies those of small clusters.
  const auto tolerance = [&](double gap) {
    return options.tolerance / 2 * (derivatives == 2 ? std::min(1.0, 2 * gap) : 1) / (1 + derivatives) /
           damping_margin(arithmetic_.equation, gap);
  };
  const LocalCoordinates coordinates;  // the panels and the targets are local already
  const auto sources = std::make_shared<const Skeletons>(
      arithmetic_, coordinates, FarSide{panel_tree_, partition_.trial_gaps, on_panels},
      Skeletons::Demand{tolerance, true, false}, options.progress.part(0, 0.5));
  const Reals ones = arithmetic_.upload(to_parts(Vector(panels_.size(), 1), arithmetic_.is_complex));

  // Gradients have skeletons of their own: one that held charges too would leak the value into them.
  Vector all(targets_.size() * outputs);
  for (int first = 0, rows = 1; first < outputs; first += rows, rows = 3) {
    const auto at_targets = [&](const ClusterTree::Cluster& leaf, const Ball& /*clear*/) {
      SourceSums found;
      for (int row = 0; row < (leaf.end - leaf.begin) * rows; ++row) {
        Vec3 axis;
        axis[row % rows] = first;
        found.sources.push_back({targets_[target_tree_.order[leaf.begin + row / rows]], axis, 1 - first});
        found.terms.push_back({row, row, 1});
      }
      return found;
    };
    const auto targets = std::make_shared<const Skeletons>(
        arithmetic_, coordinates, FarSide{target_tree_, partition_.test_gaps, at_targets, rows},
        Skeletons::Demand{tolerance, false, true},
        options.progress.part(0.5, 1).part(1.0 * first / outputs, 1.0 * (first + rows) / outputs));
    const Reals found(arithmetic_.device, arithmetic_.precision,
                      targets_.size() * rows * arithmetic_.parts());
    FarBlocks(arithmetic_, coordinates, partition_.far, targets, sources, 1).add_product(1, ones, found);
    const Vector values = from_parts(found.download(), arithmetic_.is_complex);
    for (std::size_t k = 0; k < values.size(); ++k) all[k / rows * outputs + first + k % rows] = values[k];
  }
  return all;
}

}  // namespace fieldline::bem
