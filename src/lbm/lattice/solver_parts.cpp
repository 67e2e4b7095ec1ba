#include "lbm/lattice/solver_parts.hpp"

#include "fieldline/base/error.hpp"

namespace fieldline::lbm {

void copy_state(const std::map<std::string, Memory>& from, const std::map<std::string, Memory>& to) {
  for (const auto& [name, memory] : to) {
    if (from.at(name).bytes() != memory.bytes()) throw InputError("'{}' is from another lattice", name);
    if (memory.bytes() > 0) memory.copy_from(from.at(name));
  }
}

std::vector<double> fold_records(const Communicator& ranks, const std::vector<double>& records, int columns,
                                 int sums) {
  const auto fold = [&](const std::vector<double>& all) {
    std::vector<double> folded(columns);
    for (std::size_t first = 0; first < all.size(); first += columns)
      for (int n = 0; n < columns; ++n)
        folded[n] = n < sums ? folded[n] + all[first + n] : std::max(folded[n], all[first + n]);
    return folded;
  };
  return fold(ranks.gather_all(fold(records)));
}

RowRange Solver::Parts::checked_rows(int first, int count) const {
  if (!ranks().is_alone()) throw InputError("a step in parts needs a device with one rank");
  if (first < 0 || count < 0 || count > arrays.cells.rows - first)
    throw InputError("the lattice has only {} rows", arrays.cells.rows);
  return {first, first + count};
}

int Solver::Parts::run(const Passes& passes) {
  const CellTable& cells = arrays.cells;
  const auto [low_rim, high_rim] = cells.rims();
  const int count = passes.plan ? passes.plan->steps : 1;
  for (int pass = 0; pass < (ranks().is_alone() ? 1 : count); ++pass) {
    const auto update = [&](RowRange rows, const Queue& queue) {
      if (rows.count() > 0) passes.update(pass, rows, queue);
    };
    for (const RowRange rim : cells.rims()) update(rim, arrays.device.queue());
    halo_exchange.exchange(passes.orders(pass),
                           [&, low = low_rim.count() > 0, high = high_rim.count() > 0](const Queue& queue) {
                             if (!passes.plan) return update(cells.core, queue);
                             if (pass == 0) return passes.merge(*passes.plan);
                             const int wedge = pass * cells.slab.layer_rows;
                             if (low) update({cells.core.first, cells.core.first + wedge}, queue);
                             if (high) update({cells.core.end - wedge, cells.core.end}, queue);
                           });
  }
  return count;
}

void Solver::Parts::add_orders(std::vector<HaloExchange::Order>& orders, int step, const Memory& written,
                               const Reals& link_state) const {
  using enum HaloExchange::Way;
  orders.push_back({&halo, written, (pattern_of(step) & STORES_SHIFTED) != 0 ? to_owners : to_ghosts});
  orders.push_back({&arrays.links.halo, link_state.memory(), to_owners,
                    std::int64_t{STATE_SENT + step % 2} * arrays.links.records()});
}

void Solver::Parts::share_speeds() {
  halo_exchange.exchange({{{&arrays.links.halo, arrays.link_state.memory(), HaloExchange::Way::to_owners,
                            std::int64_t{STATE_SPEED} * arrays.links.records()}}});
}

std::vector<double> Solver::Parts::read_rows(int first, int count, std::size_t columns,
                                             const std::function<void(int, int, const Reals&)>& read) {
  const VoxelGrid& grid = domain->grid();
  if (first < 0 || count < 0 || count > grid.row_count() - first)
    throw InputError("the grid has only {} rows", grid.row_count());
  const std::size_t width = grid.size[0];
  std::vector<double> rows(columns * width * count), piece;
  for_each_piece({first, first + count}, [&](int first_row, int end_row, int first_place, int cells) {
    read(first_place, cells, scratch());
    piece.resize(columns * cells);
    scratch().read(piece);
#pragma omp parallel for
    for (int row = first_row; row < end_row; ++row)
      arrays.cells.for_each_cell(row, [&](int x, int place) {
        std::copy_n(&piece[columns * (place - first_place)], columns,
                    &rows[columns * (width * (row - first) + x)]);
      });
  });
  return rows;
}

std::function<std::vector<double>()> Solver::Parts::sampler(const Stencils& stencils, std::size_t columns,
                                                            const Adder& add) const {
  Stencils own;
  for (int sum = 0; sum < stencils.cells.count(); ++sum, own.cells.close_list())
    for (int n = stencils.cells.starts[sum]; n < stencils.cells.starts[sum + 1]; ++n)
      if (const int cell = stencils.cells.items[n];
          arrays.cells.slab.own.has(cell / domain->grid().size[0])) {
        own.cells.items.push_back(arrays.cells.place_of(cell));
        own.weights.push_back(stencils.weights[n]);
      }
  const Reals weights = zeros(own.weights.size()), sums = zeros(own.cells.count() * columns);
  weights.write(own.weights);
  return [this, add, weights, sums, starts = arrays.device.upload(own.cells.starts),
          cells = arrays.device.upload(own.cells.items)] {
    if (cells.size() > 0) add(starts, cells, weights, sums);
    std::vector<double> found = sums.download();
    ranks().sum(found);
    return found;
  };
}

std::function<std::vector<double>()> Solver::Parts::link_sampler(int patch, const Reals& state, int which,
                                                                 int sums,
                                                                 std::span<const double> weights) const {
  const std::size_t links = arrays.links.count_in(patch), all = arrays.links.totals[patch];
  if (weights.size() != all * sums) throw InputError("patch {} needs {} weights for each sum", patch, all);
  const auto shares = static_cast<int>(std::clamp<std::size_t>(links / 64, 1, 2048));
  const Reals factors = zeros(links * sums), parts = zeros(std::size_t{1} * sums * shares);
  for (int sum = 0; sum < sums; ++sum)
    factors.write(arrays.links.share_of(patch, weights.subspan(sum * all, all)), sum * links);
  return [=, this] {
    engine->sum_links(patch, state, which, sums, shares, factors, parts);
    const std::vector<double> found = parts.download();
    std::vector<double> totals(sums);
    for (int n = 0; n < count_of(found); ++n) totals[n / shares] += found[n];
    ranks().sum(totals);
    return totals;
  };
}

}  // namespace fieldline::lbm
