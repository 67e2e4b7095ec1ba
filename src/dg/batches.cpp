#include "dg/batches.hpp"

#include <metis.h>

#include "dg/programs.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

/// Beside a straight element's 1, from the rates of the kernels.
constexpr int work_of_curve = 2, work_of_pml = 3;

/// The rank of each element: parts of equal work with few faces between them, by METIS.
std::vector<int> partition(const Model& model, idx_t parts) {
  idx_t count = model.mesh().element_count(), constraints = 1, cut_faces = 0;
  std::vector<idx_t> starts{0}, neighbours, work, owners(count);
  for (int element = 0; element < count; ++element) {
    for (int face = 0; face < 4; ++face)
      if (const auto beyond = model.neighbour(4 * element + face)) neighbours.push_back(*beyond);
    starts.push_back(count_of(neighbours));
    work.push_back(1 + (model.mesh().is_curved(element) ? work_of_curve : 0) +
                   (model.is_in_pml(element) ? work_of_pml : 0));
  }
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_UFACTOR] = 10;  // thousandths of imbalance
  if (count < 16 * parts) {            // too few for METIS
    for (int n = 0; n < count; ++n) owners[model.volume->compact_order()[n]] = n * parts / count;
  } else if (METIS_PartGraphKway(&count, &constraints, starts.data(), neighbours.data(), work.data(), nullptr,
                                 nullptr, &parts, nullptr, nullptr, options.data(), &cut_faces,
                                 owners.data()) != METIS_OK) {
    throw RunError("METIS cannot split {} elements among {} ranks", count, parts);
  }
  return {owners.begin(), owners.end()};
}

std::vector<int> find_owners(const Model& model, const Communicator& ranks) {
  if (ranks.is_alone()) return std::vector<int>(model.material_of.size());
  std::vector<int> owners;
  append_bytes(owners, ranks.broadcast(ranks.is_first() ? to_bytes(partition(model, ranks.size())) : ""));
  return owners;
}

}  // namespace

Batches::Batches(const Model& model, int its_lanes, const Communicator& ranks)
    : lanes(its_lanes), owners(find_owners(model, ranks)), slots(owners.size(), -1) {
  const auto is_own = [&](int element) { return owners[element] == ranks.rank(); };
  const auto is_at_cut = [&](int element) {
    return !ranks.is_alone() && std::ranges::any_of(std::array{0, 1, 2, 3}, [&](int face) {
      return is_own(model.neighbour(4 * element + face).value_or(element)) != is_own(element);
    });
  };
  std::vector<int> own = model.volume->compact_order();
  std::erase_if(own, [&](int element) { return !is_own(element); });
  std::stable_partition(own.begin(), own.end(), [&](int element) { return !is_at_cut(element); });
  const auto add_range = [&](bool is_curved, bool is_in_pml) {
    for (const int element : own)
      if (model.mesh().is_curved(element) == is_curved && model.is_in_pml(element) == is_in_pml) {
        slots[element] = count_of(elements);
        elements.push_back(element);
      }
    const int end = pieces(count_of(elements), lanes);
    elements.resize(static_cast<std::size_t>(end) * lanes, no_element);
    return end;
  };
  first_pml = add_range(false, false);
  first_curved = add_range(false, true);
  pml_end = add_range(true, true);
  owned = add_range(true, false);
  const auto first_at_cut = std::ranges::find_if(
      elements, [&](int element) { return element != no_element && is_at_cut(element); });
  interior = static_cast<int>(first_at_cut - elements.begin()) / lanes;
  int next = (owned + 1) * lanes;
  for (int element = 0; element < count_of(slots); ++element)
    if (!is_own(element) && is_at_cut(element)) slots[element] = next++;
  all = pieces(next, lanes);
}

std::vector<int> Batches::links(const Model& model) const {
  std::vector<int> links(4 * elements.size(), 4 * owned * lanes + 1);
#pragma omp parallel for
  for (int side = 0; side < count_of(model.wall_of); ++side) {
    const int slot = slots[side / 4], beyond = model.mesh().opposite[side];
    if (model.wall_of[side] == Model::no_wall && owns(side / 4))
      links[(slot / lanes * 4 + side % 4) * lanes + slot % lanes] = 4 * slots[beyond / 4] + beyond % 4;
  }
  return links;
}

std::map<int, Halo::Route> Batches::routes(const Model& model, int order) const {
  const Shared::Tables& tables = tables_of<double>(order);
  std::map<int, Halo::Route> routes;
  for (int side = 0; all > owned + 1 && side < count_of(model.wall_of); ++side) {
    const int element = side / 4, face = side % 4, beyond = model.neighbour(side).value_or(element);
    if (owns(element) == owns(beyond)) continue;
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
