#include "lbm/refinement/transfer.hpp"

#include "base/parallel.hpp"
#include "lbm/refinement/ghosts.hpp"

namespace fieldline::lbm {
namespace {

constexpr int transfer_group = 64;

/// The sums of the ghosts in two stages, for all ranks.
struct Stages {
  /// Many ghosts share each cell, so that is a record.
  void record_cells(const Stencils& sums, std::int64_t cell_count) {
    std::vector<int> record_of(cell_count, -1);
    for (const int cell : sums.cells.items) record_of[cell] = 0;
    for (int cell = 0; cell < cell_count; ++cell) {
      if (record_of[cell] < 0) continue;
      record_of[cell] = records.cells.count();
      records.add(cell, 1);
      records.cells.close_list();
    }
    ghosts = sums;
    for (int& item : ghosts.cells.items) item = record_of[item];
  }

  /// A record is what one rank has of a sum.
  void record_sums(const Stencils& sums, const CellTable& table) {
    for (int sum = 0; sum < sums.cells.count(); ++sum, ghosts.cells.close_list()) {
      std::vector<int> owners = transformed(sums.cells[sum], [&](int cell) { return table.owner_of(cell); });
      sort_unique(owners);
      for (const int owner : owners) {
        ghosts.add(records.cells.count(), 1);
        for (int n = sums.cells.starts[sum]; n < sums.cells.starts[sum + 1]; ++n)
          if (table.owner_of(sums.cells.items[n]) == owner) records.add(sums.cells.items[n], sums.weights[n]);
        records.cells.close_list();
      }
    }
  }

  Stencils records, ghosts;
};

/// With `renumbered` for their items.
Host::CellSums upload_sums(const DeviceLattice& lattice, const Stencils& all, std::span<const int> chosen,
                           const std::function<int(int)>& renumbered) {
  Stencils own;
  for (const int sum : chosen) {
    for (int n = all.cells.starts[sum]; n < all.cells.starts[sum + 1]; ++n)
      own.add(all.cells.items[n], all.weights[n]);
    own.cells.close_list();
  }
  parallel_for(count_of(own.weights), [&](int n) { own.cells.items[n] = renumbered(own.cells.items[n]); });
  return lattice.upload(own);
}

}  // namespace

Transfer::Transfer(const DeviceLattice& from, DeviceLattice& to, Role ghosts)
    : from_(from), to_(to), is_to_fine_(ghosts == Role::outer_ghost), exchange_(from.device) {
  const Ghosts all(*to.domain, ghosts, *from.domain);
  Stages stages;
  if (is_to_fine_)
    stages.record_cells(all.sources, from.domain->grid().cell_count());
  else
    stages.record_sums(all.sources, from.cells);
  const int rank = from.ranks().rank(), directions = from.domain->velocities.count();
  const auto maker_of = [&](int record) { return from.cells.owner_of(stages.records.cells[record][0]); };
  const std::vector<int> made = indices_where(stages.records.cells.count(),
                                              [&](int n) { return maker_of(n) == rank; }),
                         filled = indices_where(count_of(all.cells), [&](int n) {
                           return to.cells.owner_of(all.cells[n]) == rank;
                         });

  std::vector<int> places(stages.records.cells.count(), -1);
  int count = 0;
  for (const int record : made) places[record] = count++;
  std::vector<std::pair<int, int>> shared;  // another rank, and a record that passes between it and this one
  for (int n = 0; n < count_of(all.cells) && !from.ranks().is_alone(); ++n)
    for (const int record : stages.ghosts.cells[n])
      if (const int maker = maker_of(record), taker = to.cells.owner_of(all.cells[n]);
          (maker == rank) != (taker == rank))
        shared.emplace_back(maker == rank ? taker : maker, record);
  sort_unique(shared);
  std::map<int, Halo::Route> routes;
  for (const auto& [other, record] : shared) {
    Halo::Places& side = maker_of(record) == rank ? routes[other].own : routes[other].ghosts;
    if (places[record] < 0) places[record] = count++;
    for (int i = 0; i < directions; ++i)
      side.add(RECORD_INDEX(places[record], i, directions, from.record_lanes()));
  }

  gathered_ = upload_sums(from, stages.records, made, [&](int cell) { return from.cells.place_of(cell); });
  scattered_ = upload_sums(to, stages.ghosts, filled, [&](int record) { return places[record]; });
  ghosts_ = to.upload_places(transformed(filled, [&](int n) { return all.cells[n]; }));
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
  const auto made = static_cast<int>(gathered_.starts.size()) - 1, filled = static_cast<int>(ghosts_.size());
  if (made > 0)
    from_.launch("gather_records", Grid::covering(made, transfer_group), from_.next_pass(0, made), gathered_,
                 rescaling, records_);
  exchange_.exchange({{{&halo_, records_.memory()}}});
  if (filled > 0)
    to_.launch("fill_ghosts", Grid::covering(filled, transfer_group), to_.next_pass(0, filled), ghosts_,
               scattered_, rescaling, records_);
  if (has_pressure_) to_.prepare_border();
}

std::size_t Transfer::device_bytes() const {
  std::size_t bytes = ghosts_.memory().bytes() + records_.memory().bytes();
  for (const Host::CellSums* sums : {&gathered_, &scattered_})
    bytes += sums->starts.memory().bytes() + sums->cells.memory().bytes() + sums->weights.memory().bytes();
  return bytes;
}

}  // namespace fieldline::lbm
