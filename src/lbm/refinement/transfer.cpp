#include "lbm/refinement/transfer.hpp"

#include "lbm/refinement/ghosts.hpp"

namespace fieldline::lbm {
namespace {

/// On the CPU, a group looks ahead among its cells.
int group_of(const DeviceLattice& lattice) { return lattice.takes_rows ? 256 : 64; }

}  // namespace

Transfer::Transfer(const DeviceLattice& from, DeviceLattice& to, Role ghosts)
    : from_(from), to_(to), is_to_fine_(ghosts == Role::outer_ghost), exchange_(from.device) {
  const Ghosts all(*to.domain, ghosts, *from.domain);
  const int rank = from.ranks().rank(), directions = from.domain->velocities.count();
  std::vector<int> records(from.domain->grid().cell_count(), -1), made;
  for (const int cell : all.sources.cells.items) records[cell] = -2;
  for (int cell = 0; cell < count_of(records); ++cell)
    if (records[cell] == -2 && from.cells.owner_of(cell) == rank) {
      records[cell] = count_of(made);
      made.push_back(cell);
    }

  std::vector<std::pair<int, int>>
      shared;  // another rank, and a cell whose record passes between it and this one
  for (int n = 0; n < count_of(all.cells) && !from.ranks().is_alone(); ++n)
    for (const int cell : all.sources.cells[n])
      if (const int maker = from.cells.owner_of(cell), taker = to.cells.owner_of(all.cells[n]);
          (maker == rank) != (taker == rank))
        shared.emplace_back(maker == rank ? taker : maker, cell);
  sort_unique(shared);
  std::map<int, Halo::Route> routes;
  int count = count_of(made);
  for (const auto& [other, cell] : shared) {
    Halo::Places& side = from.cells.owner_of(cell) == rank ? routes[other].own : routes[other].ghosts;
    if (records[cell] < 0) records[cell] = count++;
    for (int i = 0; i < directions; ++i)
      side.add(static_cast<std::int64_t>(RECORD_INDEX(records[cell], i, directions, from.record_lanes())));
  }

  std::vector<int> filled;
  Stencils sums;
  for (int n = 0; n < count_of(all.cells); ++n) {
    if (to.cells.owner_of(all.cells[n]) != rank) continue;
    filled.push_back(all.cells[n]);
    for (int term = all.sources.cells.starts[n]; term < all.sources.cells.starts[n + 1]; ++term)
      sums.add(records[all.sources.cells.items[term]], all.sources.weights[term]);
    sums.cells.close_list();
  }
  sources_ = from.upload_places(std::move(made));
  ghosts_ = to.upload_places(std::move(filled));
  sums_ = to.upload(sums);
  records_ =
      from.zeros(std::size_t{1} * pieces(count, from.record_lanes()) * from.record_lanes() * directions);
  halo_ = Halo(from.device, size_of(records_.precision()), routes);
  exchange_.reserve({&halo_});
  has_pressure_ = std::ranges::any_of(to.domain->crossings, [&](const Crossing& crossing) {
    return gives_pressure(to.domain->patches[crossing.patch]) && to.domain->role_of(crossing.cell) == ghosts;
  });
}

void Transfer::run() {
  const Host::Rescaling rescaling{from_.parameters.model, to_.parameters.model.shear_rate,
                                  is_to_fine_ ? 0.5 : 2};
  if (const auto count = static_cast<int>(sources_.size()); count > 0)
    from_.launch("record_cells", Grid::covering(count, group_of(to_)), from_.next_pass(0, count), sources_,
                 rescaling, records_);
  exchange_.exchange({{{&halo_, records_.memory()}}});
  if (const auto count = static_cast<int>(ghosts_.size()); count > 0)
    to_.launch("fill_ghosts", Grid::covering(count, group_of(to_)), to_.next_pass(0, count), ghosts_, sums_,
               rescaling, records_);
  if (has_pressure_) to_.prepare_border();
}

std::size_t Transfer::device_bytes() const {
  return sources_.memory().bytes() + ghosts_.memory().bytes() + records_.memory().bytes() +
         sums_.starts.memory().bytes() + sums_.cells.memory().bytes() + sums_.weights.memory().bytes();
}

}  // namespace fieldline::lbm
