#include "lbm/boundaries/wall_leaks.hpp"

#include <utility>

#include "fieldline/base/lists.hpp"

namespace fieldline::lbm {
namespace {

/// One work item sums so many.
constexpr int chunk_links = 128;

struct WallCell {
  int index;
  int cut_links = 0;  ///< a bit for each direction
};

/// Twice the width of the channel, so that a block holds its whole outline at any resolution.
int block_edge(const Domain& domain) {
  const auto faces = std::ranges::count_if(domain.crossings, [&](const Crossing& crossing) {
    return domain.patches[crossing.patch] == Condition::wall &&
           domain.velocities.is_axial(crossing.direction);
  });
  return static_cast<int>(std::clamp(
      4.0 * static_cast<double>(count_open(domain.fluid)) / static_cast<double>(faces + 1), 8.0, 1e9));
}

/// The group of each cell, numbered from 0.
std::vector<int> group_cells(const Domain& domain, const std::vector<WallCell>& cells) {
  const VoxelGrid& grid = domain.grid();
  const auto block_of =
      [&, edge = block_edge(domain)](Index3 cell) {  // alike on both sides of the grid's middle
        for (int axis = 0; axis < 3; ++axis)
          cell[axis] = static_cast<int>(std::lround((cell[axis] + 0.5 - grid.size[axis] / 2.0) / edge));
        return cell;
      };
  DisjointSets sets(count_of(cells));
  for (int n = 0; n < count_of(cells); ++n)
    for (int direction = 1; direction < domain.velocities.count(); direction += 2) {
      const Index3 cell = grid.cell_at(cells[n].index);
      const auto next = grid.wrapped(cell + domain.velocities[direction]);
      if (!next || (cells[n].cut_links >> direction & 1) != 0 || block_of(*next) != block_of(cell)) continue;
      const auto other = std::ranges::lower_bound(cells, grid.index_of(*next), {}, &WallCell::index);
      if (other != cells.end() && other->index == grid.index_of(*next))
        sets.merge(n, static_cast<int>(other - cells.begin()));
    }
  std::vector<int> groups(cells.size());
  for (int n = 0, count = 0; n < count_of(cells); ++n)
    groups[n] = sets.find(n) == n ? count++ : groups[sets.find(n)];
  return groups;
}

}  // namespace

Host::Leaks find_wall_leaks(const Device& device, const Domain& domain, const CellTable& table,
                            Precision precision) {
  const std::vector<Crossing>& crossings = domain.crossings;
  std::vector<std::uint8_t> leaks(crossings.size());
#pragma omp parallel for
  for (int n = 0; n < count_of(crossings); ++n)
    leaks[n] = domain.owns(crossings[n].cell) && (acting_fraction(domain, crossings[n]) != 0.5F ||
                                                  domain.modelled_walls.contains(crossings[n].patch))
                   ? 1
                   : 0;
  if (std::ranges::count(leaks, 1) == 0) return {};

  std::vector<WallCell> cells;
  std::vector<int> cell_of(crossings.size());
  for (int n = 0; n < count_of(crossings); ++n) {
    if (cells.empty() || cells.back().index != crossings[n].cell) cells.push_back({crossings[n].cell});
    cells.back().cut_links |= 1 << crossings[n].direction;
    cell_of[n] = count_of(cells) - 1;
  }
  std::vector<int> places(cells.size(), -1);
  std::vector<WallCell> leaking;
  for (int n = 0; n < count_of(crossings); ++n)
    if (leaks[n] != 0 && std::exchange(places[cell_of[n]], 0) < 0) leaking.push_back(cells[cell_of[n]]);
  for (int n = 0, count = 0; n < count_of(places); ++n) places[n] = places[n] < 0 ? -1 : count++;
  const std::vector<int> group_of = group_cells(domain, leaking);
  const int groups = std::ranges::max(group_of) + 1;

  const std::int64_t width = domain.grid().size[0];
  const std::span<const Crossing> own =
      domain.crossings_in(table.slab.own.first * width, table.slab.own.end * width);
  const auto first = static_cast<int>(own.data() - crossings.data());
  std::vector<double> sizes(groups);
  std::vector<std::vector<int>> links(groups);
  for (int n = 0; n < count_of(crossings); ++n) {
    if (leaks[n] == 0) continue;
    const int group = group_of[places[cell_of[n]]];
    ++sizes[group];
    if (n >= first && n < first + count_of(own)) links[group].push_back(n - first);
  }
  std::vector<int> pairs, chunks, starts{0};
  for (int group = 0; group < groups; ++group) {
    for (int n = 0; n < count_of(links[group]); ++n) {
      if (n % chunk_links == 0) chunks.push_back(count_of(pairs) / 2);
      pairs.insert(pairs.end(), {links[group][n], group});
    }
    starts.push_back(count_of(chunks));
    sizes[group] = 1 / sizes[group];
  }
  const std::size_t chunk_count = chunks.size();
  chunks.push_back(count_of(pairs) / 2);
  return {.count = count_of(pairs) / 2,
          .chunks = static_cast<int>(chunk_count),
          .groups = groups,
          .members = device.upload(pairs),
          .chunk_starts = device.upload(chunks),
          .group_starts = device.upload(starts),
          .inverse_sizes = {device, precision, sizes},
          .chunk_sums = {device, precision, chunk_count},
          .group_means = {device, precision, sizes.size()}};
}

}  // namespace fieldline::lbm
