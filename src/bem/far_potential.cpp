#include "bem/far_potential.hpp"

#include "bem/channels.hpp"
#include "bem/far_blocks.hpp"

namespace fieldline::bem {
namespace {

/// In nepers: beyond this a wave is below the rounding of a nearer one.
constexpr double faintest_wave = 40;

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
  const auto at_targets = [&](const ClusterTree::Cluster& leaf, const Ball& /*clear*/) {
    PoleSums rows;
    for (int row = 0; row < (leaf.end - leaf.begin) * outputs; ++row) {
      Vec3 axis;
      if (row % outputs > 0) axis[row % outputs - 1] = 1;
      rows.poles.push_back(
          {targets_[target_tree_.order[leaf.begin + row / outputs]], axis, row % outputs == 0 ? 1 : 0});
      rows.terms.push_back({row, row, 1});
    }
    return rows;
  };
  const Accuracy accuracy(options, arithmetic_.equation, derivatives, Basis::discontinuous_linear);
  const auto on_panels = [&](const ClusterTree::Cluster& leaf, const Ball& clear) {
    PoleSums rows;
    for (int slot = leaf.begin; slot < leaf.end; ++slot) {
      const Panel& panel = panels_[panel_tree_.order[slot]];
      for_each_sample(accuracy, panel.corners, clear, [&](const Barycentric& place, double share) {
        const auto [single, dual] = panel.at(place);
        const Complex multiple = rows.add_pole(point_at(panel.corners, place), panel.normal, single, dual);
        rows.terms.push_back({slot - leaf.begin, count_of(rows.poles) - 1, share * multiple});
      });
    }
    return rows;
  };
  // One point does not average errors as a triangle does, and a gradient magnifies those of small clusters.
  const auto tolerance = [&](double gap) {
    return options.tolerance / 2 * (derivatives == 2 ? std::min(1.0, 2 * gap) : 1) / (1 + derivatives) /
           damping_margin(arithmetic_.equation, gap);
  };
  const FarSide sources{panel_tree_, partition_.trial_gaps, on_panels};
  const FarBlocks blocks(arithmetic_, Frame(Bounds{{}, {}}), partition_.far,
                         {target_tree_, partition_.test_gaps, at_targets, outputs}, &sources, 1, tolerance,
                         options.progress);

  const Reals ones(arithmetic_.device, arithmetic_.precision,
                   to_parts<double>(Vector(panels_.size(), 1), arithmetic_.is_complex));
  const Reals found(arithmetic_.device, arithmetic_.precision,
                    targets_.size() * outputs * arithmetic_.parts());
  blocks.add_product(1, ones, found);
  return from_parts(found.download(), arithmetic_.is_complex);
}

}  // namespace fieldline::bem
