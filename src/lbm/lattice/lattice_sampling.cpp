// What the host reads of a lattice.

#include "fieldline/base/error.hpp"
#include "lbm/lattice/device_lattice.hpp"

namespace fieldline::lbm {
namespace {

/// Fields pass between host and device in pieces of about this many cells, which bounds the scratch.
constexpr int piece_cells = 1 << 18;

}  // namespace

std::size_t DeviceLattice::largest_piece() const {
  return std::min<std::size_t>(places(), piece_cells + cells.pitch + domain->grid().size[0]);
}

const Reals& DeviceLattice::scratch(int columns) {
  if (scratch_.size() < largest_piece() * columns) scratch_ = zeros(largest_piece() * columns);
  return scratch_;
}

void DeviceLattice::for_each_piece(RowRange rows,
                                   const std::function<void(int, int, int, int)>& visit) const {
  const int first_row = std::max(rows.first, cells.slab.own.first),
            end_row = std::min(rows.end, cells.slab.own.end);
  for (int row = first_row, end = row; row < end_row; row = end) {
    while (end < end_row && cells.start_of(end) - cells.start_of(row) < piece_cells) ++end;
    if (const int count = cells.start_of(end) - cells.start_of(row); count > 0)
      visit(row, end, cells.start_of(row), count);
  }
}

std::vector<double> DeviceLattice::fold_records(const Reals& records, int columns, int sums) const {
  const auto fold = [&](const std::vector<double>& all) {
    std::vector<double> folded(columns);
    for (std::size_t first = 0; first < all.size(); first += columns)
      for (int n = 0; n < columns; ++n)
        folded[n] = n < sums ? folded[n] + all[first + n] : std::max(folded[n], all[first + n]);
    return folded;
  };
  return fold(ranks().gather_all(fold(records.download())));
}

std::vector<double> DeviceLattice::read_rows(const CellView& source, int first, int count, int columns) {
  const VoxelGrid& grid = domain->grid();
  if (first < 0 || count < 0 || count > grid.row_count() - first)
    throw InputError("the grid has only {} rows", grid.row_count());
  const std::size_t width = grid.size[0];
  std::vector<double> rows(columns * width * count), piece;
  for_each_piece({first, first + count}, [&](int first_row, int end_row, int first_place, int length) {
    source.view(next_pass(first_place, length), {}, columns, scratch(columns));
    piece.resize(std::size_t{1} * columns * length);
    scratch_.read(piece);
#pragma omp parallel for
    for (int row = first_row; row < end_row; ++row)
      cells.for_each_cell(row, [&](int x, int place) {
        std::copy_n(&piece[std::size_t{1} * columns * (place - first_place)], columns,
                    &rows[columns * (width * (row - first) + x)]);
      });
  });
  return rows;
}

Host::CellSums DeviceLattice::upload(const Stencils& sums) const {
  return {device.upload(sums.cells.starts),
          device.upload(sums.cells.items),
          {device, precision_of(scheme.storage), sums.weights}};
}

Buffer<int> DeviceLattice::upload_places(std::vector<int> indices) const {
  parallel_for(count_of(indices), [&](int n) { indices[n] = cells.place_of(indices[n]); });
  return device.upload(indices);
}

std::function<std::vector<double>()> DeviceLattice::sampler(const CellView& source, const Stencils& stencils,
                                                            int columns) const {
  Stencils own;
  for (int sum = 0; sum < stencils.cells.count(); ++sum, own.cells.close_list())
    for (int n = stencils.cells.starts[sum]; n < stencils.cells.starts[sum + 1]; ++n)
      if (const int cell = stencils.cells.items[n]; cells.owner_of(cell) == ranks().rank())
        own.add(cells.place_of(cell), stencils.weights[n]);
  const Host::CellSums sums = upload(own);
  return [=, this, &source, count = own.cells.count(),
          numbers = zeros(std::size_t{1} * own.cells.count() * columns)] {
    if (sums.cells.size() > 0) source.view(next_pass(0, count), sums, columns, numbers);
    std::vector<double> found = numbers.download();
    ranks().sum(found);
    return found;
  };
}

std::function<std::vector<double>()> DeviceLattice::link_sampler(int patch,
                                                                 const Host::Distribution& distribution,
                                                                 int line, int sums,
                                                                 std::span<const double> weights) const {
  const std::size_t count = links.count_in(patch), all = links.totals[patch];
  if (weights.size() != all * sums) throw InputError("patch {} needs {} weights for each sum", patch, all);
  // Long enough to be worth a work item, and few enough to add on the host.
  const int chunks =
      record_lanes() * pieces(static_cast<int>(std::clamp<std::size_t>(count / 64, 1, 2048)), record_lanes());
  const Reals factors = zeros(count * sums), parts = zeros(std::size_t{1} * sums * chunks);
  for (int sum = 0; sum < sums; ++sum)
    factors.write(links.own_part(patch, weights.subspan(sum * all, all)), sum * count);
  return [=, this] {
    kernels.launch("sum_links", Grid::covering(parts.size(), 64), distribution, links.patch_starts[patch],
                   links.count_in(patch), line, sums, chunks, factors, parts);
    const std::vector<double> found = parts.download();
    std::vector<double> totals(sums);
    for (int n = 0; n < count_of(found); ++n) totals[n / chunks] += found[n];
    ranks().sum(totals);
    return totals;
  };
}

}  // namespace fieldline::lbm
