#include "dg/partition.hpp"

#include <metis.h>

#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

/// Beside a straight element's 1, from the rates of the kernels.
constexpr int work_of_curve = 2, work_of_pml = 3;

std::vector<int> partition(const Model& model, idx_t parts) {
  idx_t count = model.mesh().element_count(), constraints = 1, cut_faces = 0;
  std::vector<idx_t> starts{0}, neighbours, work, owners(count);
  for (int element = 0; element < count; ++element) {
    for (int face = 0; face < 4; ++face)
      if (const auto beyond = model.neighbour(4 * element + face)) neighbours.push_back(*beyond);
    starts.push_back(count_of(neighbours));
    work.push_back(1 + (model.mesh().is_curved(element) ? work_of_curve : 0) +
                   (model.is_in_layer(element) ? work_of_pml : 0));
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

}  // namespace

std::vector<int> find_owners(const Model& model, const Communicator& ranks) {
  if (ranks.is_alone()) return std::vector<int>(model.material_of.size());
  std::vector<int> owners;
  append_bytes(owners, ranks.broadcast(ranks.is_first() ? to_bytes(partition(model, ranks.size())) : ""));
  return owners;
}

}  // namespace fieldline::dg
