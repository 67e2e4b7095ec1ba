#include "lbm/refinement/reflux.hpp"

#include "base/parallel.hpp"

namespace fieldline::lbm {
namespace {

constexpr int reflux_group = 64;

}  // namespace

Reflux::Reflux(const DeviceLattice& coarse, const DeviceLattice& fine, const Seam& seam)
    : coarse_(coarse), fine_(fine) {
  const Device& device = coarse.device;
  const int rank = coarse.ranks().rank(), count = count_of(seam.stitches);
  const auto is_open = [&](int stitch) { return seam.stitches[stitch].is_open; };
  // The open stitches come last, and then their sum.
  std::vector<int> order = indices(count), place_of(count);
  const auto closed = static_cast<int>(
      std::stable_partition(order.begin(), order.end(), std::not_fn(is_open)) - order.begin());
  for (int n = 0; n < count; ++n) place_of[order[n]] = n;

  std::array<std::vector<Tally>, 2> own;
  std::vector<int> stitches;
  for (const int side : {0, 1}) {
    const CellTable& table = (side == 0 ? coarse : fine).cells;
    for (const Seam::Tally& tally : seam.tallies[side]) {
      if (table.owner_of(tally.cell) != rank) continue;
      own[side].push_back({tally.cell, tally.directions, tally.weight, 0});
      stitches.push_back(place_of[tally.stitch]);
    }
    parallel_for(count_of(own[side]), [&](int n) { own[side][n].cell = table.place_of(own[side][n].cell); });
  }
  const Lists by_stitch = invert(stitches, count);
  for (int n = 0; n < count_of(stitches); ++n) {
    const int item = by_stitch.items[n], coarse_count = count_of(own[0]);
    (item < coarse_count ? own[0][item] : own[1][item - coarse_count]).account = n;
  }
  tallies_ = {device.upload(own[0]), device.upload(own[1])};
  debts_ = {.count = count,
            .closed = closed,
            .starts = device.upload(by_stitch.starts),
            .gains = coarse.zeros(stitches.size() * DEBT_COLUMNS),
            .sums = coarse.zeros(std::size_t{DEBT_COLUMNS} * (count + 1))};

  // Where no open stitch has a coarse cell, all others pay for them.
  const bool has_open_payer = std::ranges::any_of(seam.payers, is_open, &std::pair<int, int>::second);
  const auto shares_pool = [&](int stitch) { return is_open(stitch) || !has_open_payer; };
  std::vector<double> members(count + 1);
  for (const auto& [cell, stitch] : seam.payers) {
    ++members[stitch];
    if (shares_pool(stitch)) ++members[count];
  }
  std::vector<Payer> payers;
  for (const auto& [cell, stitch] : seam.payers) {
    if (coarse.cells.owner_of(cell) != rank) continue;
    payers.push_back(
        {.cell = coarse.cells.place_of(cell),
         .stitch = place_of[stitch],
         .mass_members = is_open(stitch) ? 0 : static_cast<int>(members[stitch]),
         .momentum_members = seam.stitches[stitch].is_bounded ? 0 : static_cast<int>(members[stitch]),
         .pool_members = shares_pool(stitch) ? static_cast<int>(members[count]) : 0});
  }
  payers_ = device.upload(payers);
}

void Reflux::tally(bool is_fine) const {
  const DeviceLattice& lattice = is_fine ? fine_ : coarse_;
  const Buffer<Tally>& own = tallies_[is_fine ? 1 : 0];
  if (const auto count = static_cast<int>(own.size()); count > 0)
    lattice.launch("tally_arrivals", Grid::covering(count, reflux_group), lattice.next_pass(0, count), own,
                   debts_);
}

void Reflux::settle() const {
  if (debts_.count == 0) return;
  coarse_.kernels.launch("sum_debts", Grid::covering(std::size_t{DEBT_COLUMNS} * debts_.count, reflux_group),
                         debts_);
  coarse_.sum_over_ranks(debts_.sums);
  if (debts_.closed < debts_.count) coarse_.kernels.launch("pool_debts", Grid::covering(1, 1), debts_);
  if (const auto count = static_cast<int>(payers_.size()); count > 0)
    coarse_.launch("pay_debts", Grid::covering(count, reflux_group), coarse_.next_pass(0, count), payers_,
                   debts_);
}

std::size_t Reflux::device_bytes() const {
  return tallies_[0].memory().bytes() + tallies_[1].memory().bytes() + debts_.gains.memory().bytes() +
         payers_.memory().bytes();
}

}  // namespace fieldline::lbm
