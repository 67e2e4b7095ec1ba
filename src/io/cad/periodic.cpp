#include "io/cad/periodic.hpp"

#include <fmt/format.h>

#include "fieldline/base/lists.hpp"

namespace fieldline::cad {

void Periods::add(const Faces& first, const Faces& second) {
  if (first.empty() || second.empty()) return;
  Bounds from, to;
  for (const auto& [tag, box] : first) from.add(box);
  for (const auto& [tag, box] : second) to.add(box);
  Period& period = periods_.emplace_back(Period{from.lower, to.lower - from.lower, {}});
  for (const auto& copy : second) {
    // The boxes are those of coarse triangles, which miss a round edge a little.
    const auto miss = [&](const auto& own) {
      return distance(own.second.lower + period.shift, copy.second.lower) +
             distance(own.second.upper + period.shift, copy.second.upper);
    };
    const auto nearest = std::ranges::min_element(first, {}, miss);
    if (miss(*nearest) < 0.1 * copy.second.diagonal()) period.faces.emplace_back(nearest->first, copy.first);
  }
}

std::string Periods::script(double unit) const {
  std::string text;
  for (const auto& [origin, shift, faces] : periods_)
    for (const auto& [own, copy] : faces)
      text += fmt::format("Periodic Surface {{{}}} = {{{}}} Translate {{{}, {}, {}}};\n", copy, own,
                          shift.x / unit, shift.y / unit, shift.z / unit);
  return text;
}

void Periods::sort_nodes(MshFile& msh) const {
  if (periods_.empty()) return;
  // By the place of the node that each is a copy of, along a direction that no two of them share.
  const std::vector<double> ranks = transformed(msh.nodes, [&](Vec3 node) {
    for (const auto& [origin, shift, faces] : periods_)
      node = node - (1 - 1e-7) * std::floor(dot(node - origin, shift) / dot(shift, shift) + 1e-9) * shift;
    return dot(node, {1, std::numbers::e, pi});
  });
  std::vector<int> order = indices(count_of(ranks)), places(order.size());
  std::ranges::stable_sort(order, {}, [&](int node) { return ranks[node]; });
  for (int place = 0; place < count_of(order); ++place) places[order[place]] = place;
  msh.nodes = transformed(order, [&](int node) { return msh.nodes[node]; });
  for (MshFile::Block& block : msh.blocks)
    for (int& node : block.nodes) node = places[node];
}

}  // namespace fieldline::cad
