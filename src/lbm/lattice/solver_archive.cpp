// The state of a lattice in a checkpoint. Records are those of the fluid cells and of the crossings, in their
// order in the domain.

#include <fmt/core.h>

#include "device/striped.hpp"
#include "lbm/lattice/solver_parts.hpp"

namespace fieldline::lbm {

void Solver::Parts::keep_pieces(
    Archive& archive, const std::string& name,
    const std::function<void(Records&, std::vector<int>& places, int first, int count)>& keep) const {
  const Slab& slab = arrays.cells.slab;
  Records records(archive, name, slab.fluid_before[slab.own.first]);
  for_each_piece(slab.own, [&](int first_row, int end_row, int first, int count) {
    std::vector<int> places;
    for (int row = first_row; row < end_row; ++row)
      arrays.cells.for_each_cell(row, [&](int /*x*/, int place) { places.push_back(place); });
    keep(records, places, first, count);
  });
}

void Solver::Parts::serialize_populations(Archive& archive, const std::string& name,
                                          const Memory& populations) const {
  const std::size_t record_bytes = std::size_t{1} * arrays.directions * bytes_of(scheme.storage);
  const Memory piece = arrays.device.allocate<std::byte>(largest_piece() * record_bytes).memory();
  keep_pieces(archive, name, [&](Records& records, std::vector<int>& places, int first, int count) {
    for (int& place : places) place -= first;
    engine->copy_populations(first, count, is_shifted(), false, populations, piece);
    Striped{piece, record_bytes}.serialize(records, places);
    if (archive.is_reading) engine->copy_populations(first, count, is_shifted(), true, populations, piece);
  });
  arrays.device.finish();
}

void Solver::Parts::serialize_cells(Archive& archive, const std::string& name, const Reals& numbers) const {
  const Striped lines{numbers.memory(), size_of(numbers.precision()), numbers.size() / arrays.places(),
                      static_cast<std::size_t>(arrays.cells.pitch)};
  keep_pieces(archive, name, [&](Records& records, const std::vector<int>& places, int, int) {
    lines.serialize(records, places);
  });
}

void Solver::Parts::serialize_links(Archive& archive, const std::string& name, const Reals& numbers) {
  const LinkTable& links = arrays.links;
  for (int patch = 0; patch < count_of(domain->patches); ++patch) {
    const std::string array = fmt::format("{}.{}", name, patch);
    // An earlier scheme may have cut other links. Their state is that of one step, and comes back with the
    // next.
    if (archive.is_reading && archive.record_count(array) != links.totals[patch]) {
      if (std::ranges::count(renewed_patches, patch) == 0) renewed_patches.push_back(patch);
      continue;
    }
    if (links.count_in(patch) == 0) continue;
    Records records(archive, array, links.before[patch]);
    std::vector<int> items = indices(links.count_in(patch));
    for (int& item : items) item += links.patch_starts[patch];
    const std::size_t count = links.records();
    Striped{numbers.memory(), size_of(numbers.precision()), numbers.size() / count, count}.serialize(records,
                                                                                                     items);
  }
}

const std::vector<int>& Solver::renewed_patches() const { return parts_->renewed_patches; }

void Solver::serialize(Archive& archive) {
  Parts& p = *parts_;
  bool has_compared = p.earlier.size() > 0;
  archive.members("lattice")("steps", p.steps)("knot", p.arrays.knot)("slope", p.arrays.slope)(
      "flags", p.arrays.flags)("has_compared", has_compared);
  p.serialize_populations(archive, "lattice.populations", p.arrays.populations);
  p.serialize_links(archive, "lattice.link_state", p.arrays.link_state);
  p.serialize_links(archive, "lattice.link_values", p.arrays.values);
  if (archive.is_reading && !p.renewed_patches.empty()) {
    p.engine->receive_at_border(p.arrays.device.queue(), p.arrays.cells.own, -1, p.is_shifted());
    p.share_speeds();
  }
  if (has_compared) p.serialize_cells(archive, "lattice.earlier_velocity", p.earlier_velocities());
}

}  // namespace fieldline::lbm
