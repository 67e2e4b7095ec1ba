// The state of a lattice. In a checkpoint, records are those of the fluid cells and of the crossings, in
// their order in the domain.

#include "device/striped.hpp"
#include "fieldline/base/error.hpp"
#include "lbm/lattice/device_lattice.hpp"

namespace fieldline::lbm {

std::map<std::string, Memory> DeviceLattice::state() const {
  std::map<std::string, Memory> all{{"lattice.link_values", links.border.values.memory()}};
  for (const auto& [name, arrays, is_by_record] : distributions_)
    all.insert({{name + ".populations", arrays.from}, {name + ".link_state", arrays.link_state.memory()}});
  for (const Field& field : fields_) all[field.name] = field.numbers.memory();
  return all;
}

void DeviceLattice::restore(const std::map<std::string, Memory>& state, int its_steps) {
  if (state.at(fields_.front().name).bytes() > 0) earlier_velocities();
  for (const auto& [name, memory] : this->state()) {
    if (!state.contains(name) || state.at(name).bytes() != memory.bytes())
      throw InputError("'{}' is from another lattice", name);
    if (memory.bytes() > 0) memory.copy_from(state.at(name));
  }
  steps = its_steps;
  stage_ = STAGE_COLLIDE;
}

void DeviceLattice::serialize_pieces(
    Archive& archive, const std::string& name,
    const std::function<void(Records&, std::vector<int>& places, const Pass&)>& move) const {
  Records records(archive, name, cells.slab.fluid_before[cells.slab.own.first]);
  for_each_piece(cells.slab.own, [&](int first_row, int end_row, int first, int count) {
    std::vector<int> listed;
    for (int row = first_row; row < end_row; ++row)
      cells.for_each_cell(row, [&](int /*x*/, int place) { listed.push_back(place); });
    move(records, listed, next_pass(first, count));
  });
}

/// A checkpoint has them in the form of the lattice that wrote it.
void DeviceLattice::serialize_populations(Archive& archive, const Distribution& distribution) const {
  const bool has_moments =
      archive.is_reading ? !archive.lacks(distribution.name + ".moments") : keeps_moments();
  const std::size_t record_bytes =
      std::size_t{1} * (has_moments ? int{MOMENTS} : domain->velocities.count()) * bytes_of(scheme.storage);
  const Memory piece = device.allocate<std::byte>(largest_piece() * record_bytes).memory();
  const auto move = [&](Records& records, std::vector<int>& listed, const Pass& pass) {
    const Grid grid = Grid::covering(pass.count);
    for (int& place : listed) place -= pass.first;
    const bool is_alike = has_moments == keeps_moments();
    if (is_alike) launch("copy_cells", grid, distribution.arrays, pass, false, piece);
    Striped{piece, record_bytes}.serialize(records, listed);
    if (!is_alike)
      launch("convert_cells", grid, pass, piece);
    else if (archive.is_reading)
      launch("copy_cells", grid, distribution.arrays, pass, true, piece);
  };
  serialize_pieces(archive, distribution.name + (has_moments ? ".moments" : ".populations"), move);
  device.finish();
}

void DeviceLattice::serialize_field(Archive& archive, const std::string& name, const Reals& numbers) const {
  const Striped lines{numbers.memory(), size_of(numbers.precision()), numbers.size() / places(),
                      static_cast<std::size_t>(cells.pitch)};
  serialize_pieces(archive, name, [&](Records& records, const std::vector<int>& listed, const Pass&) {
    lines.serialize(records, listed);
  });
}

void DeviceLattice::serialize_links(Archive& archive, const std::string& name, const Reals& numbers,
                                    bool is_by_record) {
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
    Striped{numbers.memory(), size_of(numbers.precision()), numbers.size() / count, is_by_record ? 1 : count}
        .serialize(records, items);
  }
}

void DeviceLattice::serialize(Archive& archive) {
  bool has_compared = fields_.front().numbers.size() > 0;
  // A force that has once acted keeps its kernel, and so its rounding.
  int flags = parameters.model.flags;
  archive.members("lattice")("steps", steps)("knot", parameters.border.knot)(
      "slope", parameters.border.slope)("flags", flags)("has_compared", has_compared);
  parameters.model.flags |= flags & (IS_FORCED | HAS_EXACT_DIFFERENCE);
  if (has_compared) earlier_velocities();
  for (const Distribution& distribution : distributions_) {
    if (distribution.arrays.from.bytes() > 0) serialize_populations(archive, distribution);
    serialize_links(archive, distribution.name + ".link_state", distribution.arrays.link_state,
                    distribution.is_by_record);
  }
  serialize_links(archive, "lattice.link_values", links.border.values);
  for (const Field& field : fields_)
    if (has_compared || &field != &fields_.front()) serialize_field(archive, field.name, field.numbers);
  if (!archive.is_reading) return;
  if (!renewed_patches.empty()) prepare_border();
  exchange_fields();
}

}  // namespace fieldline::lbm
