#include "dg/batches.hpp"

#include <metis.h>

#include "dg/programs.hpp"
#include "dg/sheets.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

/// The rank of each element: parts with few faces between them, by METIS. They have equal work in each level
/// that has much of it, as all ranks take a level's steps together.
std::vector<int> partition(const Model& model, std::span<const int> levels, idx_t parts) {
  constexpr int least_share = 16;  // of elements, for METIS
  idx_t count = model.mesh().element_count(), constraints = 0, cut_faces = 0;
  const int top = std::ranges::max(levels);
  std::vector<int> constraint_of(top + 1);
  for (int level = 0, waiting = 0, left = count; level <= top; ++level) {
    constraint_of[level] = constraints;
    const auto own = static_cast<int>(std::ranges::count(levels, level));
    waiting += own;
    left -= own;
    if (level < top && std::min(waiting, left) < 2 * least_share * parts) continue;
    ++constraints;
    waiting = 0;
  }
  std::vector<idx_t> starts{0}, neighbours, work(static_cast<std::size_t>(count) * constraints),
      owners(count);
  for (int element = 0; element < count; ++element) {
    for (int face = 0; face < 4; ++face)
      if (const auto beyond = model.neighbour(4 * element + face)) neighbours.push_back(*beyond);
    starts.push_back(count_of(neighbours));
    const int constraint = constraint_of[levels[element]],
              highest = position_in(constraint_of, constraint + 1) - 1;
    work[static_cast<std::size_t>(element) * constraints + constraint] = work_of(model, element)
                                                                         << (highest - levels[element]);
  }
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_UFACTOR] = constraints == 1 ? 10 : 50;  // thousandths of imbalance
  if (count < least_share * parts) {
    for (int n = 0; n < count; ++n) owners[model.volume->compact_order()[n]] = n * parts / count;
  } else if (METIS_PartGraphKway(&count, &constraints, starts.data(), neighbours.data(), work.data(), nullptr,
                                 nullptr, &parts, nullptr, nullptr, options.data(), &cut_faces,
                                 owners.data()) != METIS_OK) {
    throw RunError("METIS cannot split {} elements among {} ranks", count, parts);
  }
  // The two sides of a sheet stay together.
  DisjointSets joined(count);
  for (const int side : find_sheets(model))
    joined.merge(side / 4, model.back_of_sheet(side).value_or(side) / 4);
  return transformed(indices(count),
                     [&](int element) { return static_cast<int>(owners[joined.find(element)]); });
}

std::vector<int> find_owners(const Model& model, std::span<const int> levels, const Communicator& ranks) {
  if (ranks.is_alone()) return std::vector<int>(model.material_of.size());
  std::vector<int> owners;
  append_bytes(owners,
               ranks.broadcast(ranks.is_first() ? to_bytes(partition(model, levels, ranks.size())) : ""));
  return owners;
}

template <class Test>
bool has_neighbour(const Model& model, int element, const Test& holds) {
  return std::ranges::any_of(std::array{0, 1, 2, 3}, [&](int face) {
    return holds(model.neighbour(4 * element + face).value_or(element));
  });
}

}  // namespace

int work_of(const Model& model, int element) {
  return 1 + (counts_as_curved(model, element) ? 2 : 0) + (model.is_in_pml(element) ? 3 : 0) +
         (model.material(element).poles.empty() ? 0 : 1);
}

Batches::Batches(const Model& model, std::span<const int> its_levels, int its_lanes,
                 const Communicator& ranks)
    : lanes(its_lanes), levels(its_levels.begin(), its_levels.end()), sheets(find_sheets(model)) {
  levels.resize(model.material_of.size());
  top_level = std::ranges::max(levels);
  owners = find_owners(model, levels, ranks);
  slots.assign(owners.size(), -1);
  const auto is_own = [&](int element) { return owners[element] == ranks.rank(); };
  std::vector<int> own = model.volume->compact_order();
  std::erase_if(own, [&](int element) { return !is_own(element); });
  // Elements that a kernel picks lie together, so that it takes few batches.
  std::vector<int> sorts(owners.size());
  for (const int element : own)
    sorts[element] = 8 * levels[element] + (is_at_cut(model, element) ? 4 : 0) +
                     (model.material(element).poles.empty() ? 0 : 2) + (is_border(model, element) ? 1 : 0);
  std::ranges::stable_sort(own, {}, [&](int element) { return sorts[element]; });
  const auto fill_batch = [&] {
    elements.resize(static_cast<std::size_t>(pieces(count_of(elements), lanes)) * lanes, no_element);
    return count_of(elements) / lanes;
  };
  const auto add_range = [&](bool is_curved, bool is_in_pml) {
    for (int level = 0; const int element : own)
      if (counts_as_curved(model, element) == is_curved && model.is_in_pml(element) == is_in_pml) {
        if (std::exchange(level, levels[element]) != levels[element]) fill_batch();
        slots[element] = count_of(elements);
        elements.push_back(element);
      }
    return fill_batch();
  };
  first_pml = add_range(false, false);
  first_curved = add_range(false, true);
  pml_end = add_range(true, true);
  owned = add_range(true, false);
  first_sheet = (owned + 1) * lanes;
  for (int element = 0; element < count_of(slots); ++element)
    if (!is_own(element) && has_neighbour(model, element, is_own)) slots[element] = first_sheet++;
  std::erase_if(sheets, [&](int side) { return !is_own(side / 4); });
  all = pieces(first_sheet + count_of(sheets), lanes);
}

bool Batches::is_at_cut(const Model& model, int element) const {
  return has_neighbour(model, element, [&](int other) { return owners[other] != owners[element]; });
}

bool Batches::is_border(const Model& model, int element) const {
  return top_level > 0 &&
         has_neighbour(model, element, [&](int other) { return levels[other] < levels[element]; });
}

std::vector<int> Batches::batches_with(const std::function<bool(int)>& holds) const {
  return indices_where(owned, [&](int batch) {
    return std::ranges::any_of(std::span(elements).subspan(static_cast<std::size_t>(batch) * lanes, lanes),
                               [&](int element) { return element != no_element && holds(element); });
  });
}

std::vector<int> Batches::links(const Model& model) const {
  std::vector<int> links(4 * elements.size(), 4 * owned * lanes + 1);
#pragma omp parallel for
  for (int side = 0; side < count_of(model.wall_of); ++side) {
    if (!owns(side / 4)) continue;
    const int slot = slots[side / 4], beyond = model.opposite[side];
    int& link = links[(slot / lanes * 4 + side % 4) * lanes + slot % lanes];
    if (model.wall(side) == nullptr)
      link = 4 * slots[beyond / 4] + beyond % 4;
    else if (model.wall(side)->has_current())
      link = 4 * slot_of_sheet(model, side) + 1;
  }
  return links;
}

std::map<int, Halo::Route> Batches::routes(const Model& model, int order, int level) const {
  const Shared::Tables& tables = tables_of<double>(order);
  std::map<int, Halo::Route> routes;
  for (int side = 0; first_sheet > (owned + 1) * lanes && side < count_of(model.wall_of); ++side) {
    const int element = side / 4, face = side % 4, beyond = model.neighbour(side).value_or(element);
    if (owns(element) == owns(beyond) || levels[beyond] > level) continue;
    Halo::Places& places = owns(element) ? routes[owners[beyond]].own : routes[owners[element]].ghosts;
    for (int n = 0; n < tables.face_nodes; ++n)
      for (int axis = 0; axis < 3; ++axis)
        if (Host::edge_component(face, 0, axis) != 0 || Host::edge_component(face, 1, axis) != 0)
          places.add(
              Shared::index_in_fields(lanes, tables.nodes, slots[element], tables.sheet_nodes[face][n]) / 2 +
              axis * lanes);
  }
  return routes;
}

}  // namespace fieldline::dg
