#include "fieldline/lbm/domain.hpp"

#include <functional>

#include "fieldline/base/lists.hpp"

namespace fieldline::lbm {
namespace {

/// For each of the 27 steps from the cells of a row, whether it ends in fluid.
class Surroundings {
 public:
  Surroundings(const Voxels& fluid, int row) : width_(fluid.grid.size[0]), cells_(27 * width_) {
    const VoxelGrid& grid = fluid.grid;
    for (int dz = -1; dz <= 1; ++dz)
      for (int dy = -1; dy <= 1; ++dy) {
        const auto other = grid.row_beside(row, {0, dy, dz});
        if (!other) continue;
        const std::uint8_t* const cells = fluid.row(*other);
        std::copy_n(cells, width_, at({0, dy, dz}));
        std::copy_n(cells, width_ - 1, at({-1, dy, dz}) + 1);
        std::copy_n(cells + 1, width_ - 1, at({1, dy, dz}));
        if (!grid.is_periodic[0]) continue;
        at({-1, dy, dz})[0] = cells[width_ - 1];
        at({1, dy, dz})[width_ - 1] = cells[0];
      }
  }

  /// Keeps the steps that can also be made from face to face. One beyond the grid stays blocked.
  void seal_diagonals() {
    std::vector<std::uint8_t> has_way(width_);
    for (int axes = 2; axes <= 3; ++axes)
      for (int n = 0; n < 27; ++n) {
        const Index3 step{n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
        if (std::ranges::count(step, 0) != 3 - axes) continue;
        std::ranges::fill(has_way, 0);
        for (int axis = 0; axis < 3; ++axis) {
          Index3 before = step;
          before[axis] = 0;
          if (step[axis] != 0) combine(has_way.data(), at(before), std::bit_or());
        }
        combine(at(step), has_way.data(), std::bit_and());
      }
  }

  std::uint8_t* at(const Index3& step) {
    return &cells_[(13 + step[0] + 3 * step[1] + 9 * step[2]) * width_];
  }

 private:
  template <class Operation>
  void combine(std::uint8_t* into, const std::uint8_t* other, Operation operation) const {
    const std::size_t width = width_;
#pragma omp simd
    for (std::size_t x = 0; x < width; ++x) into[x] = operation(into[x], other[x]);
  }

  std::size_t width_;
  std::vector<std::uint8_t> cells_;
};

/// Of the staircase that a link meets, in a cell with these blocked links.
std::array<float, 3> staircase_normal(const VelocitySet& velocities, int direction, int mask) {
  const Vec3 way = vector_of(velocities[direction]);
  for (int axial = 1; velocities.is_axial(axial); ++axial)
    if ((mask >> VelocitySet::opposite(axial) & 1) != 0 && dot(vector_of(velocities[axial]), way) > 0)
      return floats_of(vector_of(velocities[axial]));
  return floats_of(normalized(way));
}

}  // namespace

std::optional<int> Crossing::normal_axis() const {
  for (int axis = 0; axis < 3; ++axis)
    if (std::abs(normal[axis]) > 1 - 1e-5) return axis;
  return std::nullopt;
}

std::vector<int> Domain::fluid_cells_with(Role role) const {
  return indices_where(count_of(roles),
                       [&](int cell) { return roles[cell] == role && fluid.open[cell] != 0; });
}

std::int64_t Domain::own_fluid_cells() const {
  if (roles.empty()) return count_open(fluid);
  return std::transform_reduce(roles.begin(), roles.end(), fluid.open.begin(), std::int64_t{0}, std::plus(),
                               [](Role role, std::uint8_t open) { return role == Role::own ? open : 0; });
}

std::span<const Crossing> Domain::crossings_in(std::int64_t first, std::int64_t end) const {
  return {std::ranges::lower_bound(crossings, first, {}, &Crossing::cell),
          std::ranges::lower_bound(crossings, end, {}, &Crossing::cell)};
}

const Crossing* Domain::crossing_of(const Index3& cell, int direction) const {
  const std::int64_t index = grid().index_of(cell);
  for (const Crossing& crossing : crossings_in(index, index + 1))
    if (crossing.direction == direction) return &crossing;
  return nullptr;
}

Vec3 Domain::place_of(const Crossing& crossing) const {
  return grid().center_of(grid().cell_at(crossing.cell)) +
         crossing.fraction * grid().spacing * vector_of(velocities[crossing.direction]);
}

double Domain::sliver_depth(const Crossing& crossing) const {
  const double slant = dot(vector_of(velocities[crossing.direction]), crossing.unit_normal());
  return patches[crossing.patch] == Condition::wall ? (crossing.fraction - 0.5) * slant * slant : 0;
}

std::vector<std::vector<int>> Domain::crossings_by_patch() const {
  std::vector<std::vector<int>> lists(patches.size());
  for (int n = 0; n < count_of(crossings); ++n) lists[crossings[n].patch].push_back(n);
  return lists;
}

void Domain::find_blocked_links(int row, std::span<int> masks) const {
  const int width = grid().size[0];
  Surroundings around(fluid, row);
  if (seals_diagonals) around.seal_diagonals();
  std::ranges::fill(masks, -1);
  const std::uint8_t* const own = fluid.row(row);
  for (int i = 0; i < velocities.count(); ++i) {
    const std::uint8_t* const source = around.at(velocities[VelocitySet::opposite(i)]);
#pragma omp simd
    for (int x = 0; x < width; ++x) masks[x] ^= (own[x] & source[x]) << i;
  }
  const std::int64_t first = std::int64_t{row} * width;
  for (const Crossing& crossing : crossings_in(first, first + width))
    masks[crossing.cell - first] |= 1 << VelocitySet::opposite(crossing.direction);
  const int used = (1 << velocities.count()) - 1;
  for (int& mask : masks) mask &= used;
}

void Domain::model_walls(const std::map<int, double>& roughnesses) {
  modelled_walls = roughnesses;
  if (!roughnesses.contains(DomainBuilder::resting_wall)) return;
  const int width = grid().size[0];
  std::vector<std::vector<Crossing>> rows(grid().row_count());
#pragma omp parallel for
  for (int row = 0; row < grid().row_count(); ++row) {
    std::vector<int> masks(width);
    find_blocked_links(row, masks);
    for (int x = 0; x < width; ++x) {
      const int cell = row * width + x;
      if (fluid.open[cell] == 0 || masks[x] == 0) continue;
      const std::span<const Crossing> listed = crossings_in(cell, cell + 1);
      int plain = masks[x];
      for (const Crossing& crossing : listed) plain &= ~(1 << VelocitySet::opposite(crossing.direction));
      for (int i = 1; i < velocities.count() && !owns(cell); ++i)
        if (const auto source = grid().wrapped(grid().cell_at(cell) - velocities[i]))
          if (roles[grid().index_of(*source)] == Role::absent) plain &= ~(1 << i);
      for (int direction = 1; direction < velocities.count(); ++direction)
        if (const auto own = std::ranges::find(listed, direction, &Crossing::direction); own != listed.end())
          rows[row].push_back(*own);
        else if ((plain >> VelocitySet::opposite(direction) & 1) != 0)
          rows[row].push_back({cell, direction, DomainBuilder::resting_wall, 0.5F,
                               staircase_normal(velocities, direction, plain)});
    }
  }
  crossings.clear();
  for (const std::vector<Crossing>& row : rows) crossings.insert(crossings.end(), row.begin(), row.end());
}

}  // namespace fieldline::lbm
