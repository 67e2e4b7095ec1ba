#include "fieldline/geometry/voxels.hpp"

#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

/// The stretches of open cells in each row, as lists of where they begin and end.
class Runs {
 public:
  explicit Runs(const Voxels& voxels) {
    const int width = voxels.grid.size[0];
    for (int row = 0; row < voxels.grid.row_count(); ++row) {
      const std::uint8_t *const cells = voxels.row(row), *const end = cells + width;
      for (const std::uint8_t* at = std::find(cells, end, 1); at != end; at = std::find(at, end, 1)) {
        begins.items.push_back(static_cast<int>(at - cells));
        at = std::find(at, end, 0);
        ends.push_back(static_cast<int>(at - cells));
      }
      begins.close_list();
    }
  }

  template <class Visit>
  void for_each_overlap(int row, int other, Visit visit) const {
    for (int a = begins.starts[row], b = begins.starts[other];
         a < begins.starts[row + 1] && b < begins.starts[other + 1]; ++(ends[a] < ends[b] ? a : b))
      if (begins.items[a] < ends[b] && begins.items[b] < ends[a]) visit(a, b);
  }

  Lists begins;
  std::vector<int> ends;
};

/// Sets of runs that know how many periods along one axis lie between their members.
class WindingSets {
 public:
  explicit WindingSets(int count) : parents_(indices(count)), periods_(count), winds_(count) {}

  /// The set's root, and the periods from there to the member.
  std::pair<int, int> find(int member) {
    int periods = 0;
    for (; parents_[member] != member; member = parents_[member]) {
      periods += periods_[member] += periods_[parents_[member]];
      parents_[member] = parents_[parents_[member]];
    }
    return {member, periods};
  }

  /// `b` lies `periods` beyond `a`.
  void merge(int a, int b, int periods) {
    auto [root, to_a] = find(a);
    auto [other, to_b] = find(b);
    int between = to_a + periods - to_b;
    if (other < root) {
      std::swap(root, other);
      between = -between;
    }
    winds_[root] = winds_[root] || winds_[other] || (root == other && between != 0);
    if (root != other) {
      parents_[other] = root;
      periods_[other] = between;
    }
  }

  [[nodiscard]] bool winds(int root) const { return winds_[root]; }

 private:
  std::vector<int> parents_, periods_;
  std::vector<bool> winds_;
};

WindingSets connect(const VoxelGrid& grid, const Runs& runs, int axis) {
  WindingSets sets(count_of(runs.ends));
  for (int row = 0; row < grid.row_count(); ++row) {
    const int first = runs.begins.starts[row], last = runs.begins.starts[row + 1] - 1;
    if (last < first) continue;
    if (grid.is_periodic[0] && runs.begins.items[first] == 0 && runs.ends[last] == grid.size[0])
      sets.merge(last, first, axis == 0 ? 1 : 0);
    for (int across = 1; across < 3; ++across) {
      Index3 cell{0, row % grid.size[1], row / grid.size[1]};
      const int periods = ++cell[across] == grid.size[across] && across == axis ? 1 : 0;
      if (const auto next = grid.wrapped(cell))
        runs.for_each_overlap(row, (*next)[2] * grid.size[1] + (*next)[1],
                              [&](int a, int b) { sets.merge(a, b, periods); });
    }
  }
  return sets;
}

}  // namespace

std::int64_t VoxelGrid::index_nearest(Vec3 point) const {
  Index3 cell{};
  for (int axis = 0; axis < 3; ++axis) {
    const double place = std::floor((point[axis] - origin[axis]) / spacing),
                 within = is_periodic[axis] ? place - size[axis] * std::floor(place / size[axis]) : place;
    cell[axis] = static_cast<int>(std::fmin(std::fmax(within, 0), size[axis] - 1));
  }
  return index_of(cell);
}

std::vector<Vec3> find_images(const VoxelGrid& grid, const Bounds& box) {
  std::vector<Vec3> shifts{{}};
  for (int axis = 0; axis < 3; ++axis) {
    const double period = grid.size[axis] * grid.spacing, low = grid.origin[axis] - grid.spacing;
    if (!grid.is_periodic[axis] || box.upper[axis] - box.lower[axis] > period * (1 + 1e-6)) continue;
    for (Vec3 shift : std::vector(shifts))
      for (const double by : {-period, period}) {
        shift[axis] = by;
        if (box.upper[axis] + by > low && box.lower[axis] + by < low + period + 2 * grid.spacing)
          shifts.push_back(shift);
      }
  }
  return shifts;
}

std::int64_t count_open(const Voxels& voxels) {
  const std::uint8_t* const cells = voxels.open.data();
  std::int64_t count = 0;
#pragma omp parallel for simd reduction(+ : count)
  for (std::int64_t cell = 0; cell < voxels.grid.cell_count(); ++cell) count += cells[cell];
  return count;
}

std::int64_t count_walls(const Voxels& voxels, std::array<bool, 3> is_sealed) {
  const VoxelGrid& grid = voxels.grid;
  std::int64_t count = 0;
#pragma omp parallel for reduction(+ : count)
  for (int row = 0; row < grid.row_count(); ++row) {
    const int width = grid.size[0];
    const std::uint8_t* const own = voxels.row(row);
    const auto count_beside = [](const std::uint8_t* cells, const std::uint8_t* others, int length) {
      int walls = 0;
#pragma omp simd reduction(+ : walls)
      for (int x = 0; x < length; ++x) walls += cells[x] & (others[x] ^ 1);
      return walls;
    };
    count += count_beside(own, own + 1, width - 1) + count_beside(own + 1, own, width - 1);
    count += grid.is_periodic[0] ? own[0] ^ own[width - 1] : is_sealed[0] ? own[0] + own[width - 1] : 0;
    for (int side = 2; side < 6; ++side) {
      Index3 start{0, row % grid.size[1], row / grid.size[1]};
      start[side / 2] += side % 2 * 2 - 1;
      if (const auto next = grid.wrapped(start))
        count += count_beside(own, &voxels.open[grid.index_of(*next)], width);
      else if (is_sealed[side / 2])
        count += std::count(own, own + width, 1);
    }
  }
  return count;
}

Clusters find_clusters(const Voxels& voxels) {
  const Runs runs(voxels);
  WindingSets sets = connect(voxels.grid, runs, 0);
  Clusters clusters{std::vector(voxels.open.size(), -1)};
  std::vector<int> of_runs(runs.ends.size());
  for (int row = 0; row < voxels.grid.row_count(); ++row)
    for (int run = runs.begins.starts[row]; run < runs.begins.starts[row + 1]; ++run) {
      const int root = sets.find(run).first;  // the first of its set
      of_runs[run] = root == run ? clusters.count++ : of_runs[root];
      const auto start = clusters.labels.begin() + std::int64_t{row} * voxels.grid.size[0];
      std::fill(start + runs.begins.items[run], start + runs.ends[run], of_runs[run]);
    }
  return clusters;
}

Voxels keep_percolating(const Voxels& voxels, int axis) {
  const VoxelGrid& grid = voxels.grid;
  const Runs runs(voxels);
  WindingSets sets = connect(grid, runs, axis);
  const auto for_each_run = [&](const auto& visit) {
    for (int row = 0; row < grid.row_count(); ++row)
      for (int run = runs.begins.starts[row]; run < runs.begins.starts[row + 1]; ++run)
        visit(Index3{runs.begins.items[run], row % grid.size[1], row / grid.size[1]},
              runs.ends[run] - runs.begins.items[run], sets.find(run).first);
  };
  std::vector<std::uint8_t> faces(runs.ends.size());  // one bit for each face that a cluster touches
  for_each_run([&](const Index3& first, int length, int root) {
    faces[root] |=
        (first[axis] == 0 ? 1 : 0) | (first[axis] + (axis == 0 ? length : 1) == grid.size[axis] ? 2 : 0);
  });
  Voxels kept(grid, false);
  for_each_run([&](const Index3& first, int length, int root) {
    if (grid.is_periodic[axis] ? sets.winds(root) : faces[root] == 3)
      std::fill_n(kept.open.begin() + grid.index_of(first), length, 1);
  });
  return kept;
}

}  // namespace fieldline
