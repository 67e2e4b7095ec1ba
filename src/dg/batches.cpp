#include "dg/batches.hpp"

namespace fieldline::dg {

Batches::Batches(const Model& model, int its_lanes) : lanes(its_lanes), slots(model.material_of.size()) {
  const auto add_range = [&](bool is_curved, bool is_in_layer) {
    for (const int element : model.volume->compact_order())
      if (model.mesh().is_curved(element) == is_curved && model.is_in_layer(element) == is_in_layer) {
        slots[element] = count_of(elements);
        elements.push_back(element);
      }
    const int end = pieces(count_of(elements), lanes);
    elements.resize(static_cast<std::size_t>(end) * lanes, no_element);
    return end;
  };
  first_in_layer = add_range(false, false);
  first_curved = add_range(false, true);
  layer_end = add_range(true, true);
  owned = add_range(true, false);
}

std::vector<int> Batches::links(const Model& model) const {
  std::vector<int> all(4 * elements.size(), 4 * owned * lanes + 1);
#pragma omp parallel for
  for (int side = 0; side < count_of(model.wall_of); ++side) {
    const int slot = slots[side / 4], beyond = model.mesh().opposite[side];
    if (model.wall_of[side] == Model::no_wall)
      all[(slot / lanes * 4 + side % 4) * lanes + slot % lanes] = 4 * slots[beyond / 4] + beyond % 4;
  }
  return all;
}

}  // namespace fieldline::dg
