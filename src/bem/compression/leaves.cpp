#include "bem/compression/leaves.hpp"

#include "bem/spaces/layout.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::bem {
namespace {

BlockProduct make_product(const Arithmetic& arithmetic, const Lists& near) {
  const std::int64_t block_size = std::int64_t{LEAF} * LEAF * arithmetic.parts();
  const std::size_t count = block_size * near.items.size() + LEAF,
                    bytes = count * size_of(arithmetic.precision);
  const Device& device = arithmetic.device;
  if (const std::size_t available = std::min(device.available_memory(), device.info().largest_buffer_bytes);
      bytes > available)
    throw InputError(
        "the near part of the compressed matrix needs {} of memory, but {} has {} for it; use fewer "
        "triangles, or refine those that are much longer than their neighbours",
        format_bytes(static_cast<double>(bytes)), device.info().name,
        format_bytes(static_cast<double>(available)));
  BlockProduct::Tasks tasks;
  std::vector<BlockProduct::Range> operands;
  for (int leaf = 0; leaf < near.count(); ++leaf) {
    operands.clear();
    for (const int other : near[leaf]) operands.push_back({other * LEAF, LEAF});
    tasks.add(block_size * near.starts[leaf], LEAF, {leaf * LEAF, LEAF}, operands);
  }
  return {arithmetic, tasks, Reals(device, arithmetic.precision, count)};
}

}  // namespace

ClusteredSpace::ClusteredSpace(Space functions) : space(std::move(functions)), tree(supports_of(space)) {
  const Layout& layout = space.layout();
  std::vector<int> positions;
  for (int leaf = 0; leaf < tree.leaf_count(); ++leaf) {
    positions.clear();
    for (int slot = leaf * LEAF; slot < std::min((leaf + 1) * LEAF, count_of(tree.order)); ++slot)
      for (const int use : layout.function_corners[tree.order[slot]]) positions.push_back(use / 3);
    sort_unique(positions);
    for (const int position : positions) {
      members.items.push_back(position);
      for (int place = 0; place < 3; ++place) {
        const int function = layout.functions[4 * position + place];
        members.items.push_back(
            function >= 0 && tree.slots[function] / LEAF == leaf ? tree.slots[function] % LEAF : -1);
      }
    }
    members.close_list();
  }
}

LeafBlocks::LeafBlocks(const Arithmetic& arithmetic, const Lists& near)
    : product(make_product(arithmetic, near)),
      stored{upload_lists(arithmetic.device, near), near.count(), product.entries()} {}

}  // namespace fieldline::bem
