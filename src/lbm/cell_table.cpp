#include "lbm/cell_table.hpp"

#include <numeric>
#include <unordered_map>

#include "fieldline/base/error.hpp"
#include "lbm/programs.hpp"

namespace fieldline::lbm {

int dense_pitch(const DeviceInfo& device, int width, Storage storage) {
  const int granule = device.is_gpu ? 32 : tile_cells, pitch = pieces(width, granule) * granule;
  // Lines a multiple of this apart would all compete for the same few places in a CPU's first cache.
  constexpr int alias = 2048;
  return !device.is_gpu && pitch * bytes_of(storage) % alias == 0 ? pitch + granule : pitch;
}

CellTable::CellTable(const Device& device, const Domain& domain, Addressing addressing, Storage storage)
    : fluid_(domain.fluid), fluid_before_(domain.grid().row_count() + 1) {
  const VoxelGrid& grid = domain.grid();
#pragma omp parallel for
  for (int row = 0; row < grid.row_count(); ++row)
    fluid_before_[row + 1] = std::accumulate(fluid_.row(row), fluid_.row(row + 1), 0);
  std::partial_sum(fluid_before_.begin(), fluid_before_.end(), fluid_before_.begin());
  if (fluid_cells() == 0) throw InputError("the domain has no fluid cell");

  const bool is_dense = addressing == Addressing::dense;
  size = is_dense ? grid.size : Index3{fluid_before_.back(), 1, 1};
  pitch = is_dense ? dense_pitch(device.info(), size[0], storage) : INDIRECT_PITCH;
  rows = is_dense ? grid.row_count() : pieces(size[0], pitch);
  if (1.0 * rows * pitch > std::numeric_limits<int>::max() - 1e6)
    throw InputError("the lattice has {:.3g} cells with the padding of its rows, past the limit of 2^31",
                     1.0 * rows * pitch);
  if (is_dense)
    share_masks(device, domain);
  else
    list_sources(device, domain);
}

int CellTable::place_of(std::int64_t cell) const {
  const int width = fluid_.grid.size[0], row = static_cast<int>(cell / width),
            x = static_cast<int>(cell % width);
  return start_of(row) + (is_indirect() ? std::accumulate(fluid_.row(row), fluid_.row(row) + x, 0) : x);
}

void CellTable::share_masks(const Device& device, const Domain& domain) {
  std::vector<int> starts(rows), distinct;
  std::unordered_map<std::size_t, int> start_by_hash;
#pragma omp parallel
  {
    std::vector<int> masks(pitch), last;
    int start = 0;
#pragma omp for
    for (int row = 0; row < rows; ++row) {
      domain.find_blocked_links(row, masks);
      if (masks != last) {
        last = masks;
        const std::size_t hash = std::hash<std::string_view>()(
            {reinterpret_cast<const char*>(masks.data()), masks.size() * sizeof(int)});
#pragma omp critical
        {
          start = start_by_hash.try_emplace(hash, count_of(distinct)).first->second;
          if (start == count_of(distinct) ||
              !std::equal(masks.begin(), masks.end(), distinct.begin() + start)) {
            start = count_of(distinct);
            distinct.insert(distinct.end(), masks.begin(), masks.end());
          }
        }
      }
      starts[row] = start;
    }
  }
  row_masks = device.upload(starts);
  links = device.upload(distinct);
}

void CellTable::list_sources(const Device& device, const Domain& domain) {
  const VoxelGrid& grid = domain.grid();
  const int width = grid.size[0], moving = domain.velocities.count() - 1;
  const std::size_t count = std::size_t{INDIRECT_PITCH} * rows * moving;
  const auto sources = std::make_unique_for_overwrite<int[]>(count);
  std::fill(&sources[count] - INDIRECT_PITCH * moving, &sources[count], -1);
#pragma omp parallel
  {
    std::vector<int> masks(width), places(9 * width);
    const auto places_at = [&](const Index3& step) { return &places[(4 + step[1] + 3 * step[2]) * width]; };
#pragma omp for schedule(dynamic, 64)
    for (int row = 0; row < grid.row_count(); ++row) {
      if (start_of(row) == start_of(row + 1)) continue;
      domain.find_blocked_links(row, masks);
      for (int n = 0; n < 9; ++n) {
        const Index3 step{0, n % 3 - 1, n / 3 - 1};
        const auto first = grid.wrapped(Index3{0, row % grid.size[1], row / grid.size[1]} + step);
        if (!first) continue;
        const int other = (*first)[2] * grid.size[1] + (*first)[1];
        std::exclusive_scan(fluid_.row(other), fluid_.row(other + 1), places_at(step), start_of(other));
      }
      for_each_cell(row, [&](int x, int place) {
        int* const own = &sources[std::size_t{INDIRECT_PITCH} * (place / INDIRECT_PITCH) * moving +
                                  place % INDIRECT_PITCH];
        for (int i = 1; i <= moving; ++i) {
          const Index3 step = Index3{} - domain.velocities[i];
          const int beside = x + step[0], wrapped = beside < 0 ? width - 1 : beside == width ? 0 : beside;
          own[(i - 1) * INDIRECT_PITCH] = (masks[x] >> i & 1) != 0 ? -1 : places_at(step)[wrapped];
        }
      });
    }
  }
  links = device.upload(std::span<const int>(sources.get(), count));
}

}  // namespace fieldline::lbm
