#include "geometry/pore_sizes.hpp"

#include <functional>
#include <map>

#include "base/parallel.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

/// The wall lies half a voxel before the solid centre, and the best place for a ball up to half a voxel from
/// an open one.
double radius_of(float square) { return std::sqrt(double{square}) - 0.25; }
float square_of(double radius) { return static_cast<float>(std::round((radius + 0.25) * (radius + 0.25))); }

/// Up to this, squared distances and their sums fit into 16 bits, which are several times as quick.
constexpr float most_short = 16000;

/// Lowers `own` to the lesser of two other lines plus `square`. Returns its greatest value.
template <class T>
T lower_line(T* own, const T* before, const T* after, T square, int width) {
  T most = 0;
#pragma omp simd reduction(max : most)
  for (int x = 0; x < width; ++x) {
    const auto nearer = static_cast<T>((before[x] < after[x] ? before[x] : after[x]) + square);
    const T value = own[x] < nearer ? own[x] : nearer;
    own[x] = value;
    most = most > value ? most : value;
  }
  return most;
}

/// The passes of a distance transform. They look no further than a value can still fall, so they are quick
/// where distances are short or capped.
template <class T>
class DistancePasses {
 public:
  explicit DistancePasses(T cap) : cap_(cap) {}

  void along_row(T* row, int width, bool is_periodic) {
    if (is_capped(row, width)) return;
    const int margin = std::min(width, static_cast<int>(std::sqrt(cap_)) + 1);
    copy_.assign(width + 2 * margin, cap_);
    T* const middle = &copy_[margin];
    std::copy_n(row, width, middle);
    if (is_periodic) {
      std::copy_n(row + width - margin, margin, copy_.begin());
      std::copy_n(row, margin, middle + width);
    }
    T most = cap_;
    for (int reach = 1; reach < margin && square(reach) < most; ++reach)
      most = lower_line(row, middle - reach, middle + reach, square(reach), width);
  }

  /// Of `count` rows, `stride` apart.
  void across_rows(T* rows, int count, std::int64_t stride, int width, bool is_periodic) {
    copy_.resize(std::size_t{1} * count * width);
    std::vector<const T*> lines(count);  // null where capped
    for (int row = 0; row < count; ++row)
      if (!is_capped(rows + row * stride, width))
        lines[row] = std::copy_n(rows + row * stride, width, &copy_[std::size_t{1} * row * width]) - width;
    const auto line_at = [&](int row) {
      return row >= 0 && row < count ? lines[row] : is_periodic ? lines[(row + count) % count] : nullptr;
    };
    for (int row = 0; row < count; ++row) {
      T most = cap_;
      for (int reach = 1; reach < count && square(reach) < most; ++reach)
        if (const T* before = line_at(row - reach), *after = line_at(row + reach);
            before != nullptr || after != nullptr)
          most = lower_line(rows + row * stride, before != nullptr ? before : after,
                            after != nullptr ? after : before, square(reach), width);
    }
  }

 private:
  static T square(int reach) { return static_cast<T>(static_cast<T>(reach) * static_cast<T>(reach)); }

  [[nodiscard]] bool is_capped(const T* row, int width) const {
    T least = cap_;
#pragma omp simd reduction(min : least)
    for (int x = 0; x < width; ++x) least = least < row[x] ? least : row[x];
    return least >= cap_;
  }

  T cap_;
  std::vector<T> copy_;
};

/// The squares of the distances from the cells where `values` are at least `least`, up to `cap`.
template <class T, class Value>
void find_square_distances(const VoxelGrid& grid, const Value* values, Value least, T cap,
                           std::vector<T>& squares) {
  const int width = grid.size[0], height = grid.size[1], depth = grid.size[2];
  const std::int64_t layer = std::int64_t{width} * height;
  squares.resize(grid.cell_count());
  T* const all = squares.data();
#pragma omp parallel
  {
    DistancePasses<T> passes(cap);
#pragma omp for schedule(dynamic)
    for (int z = 0; z < depth; ++z) {
#pragma omp simd
      for (std::int64_t cell = z * layer; cell < (z + 1) * layer; ++cell)
        all[cell] = values[cell] >= least ? T{0} : cap;
      for (int y = 0; y < height; ++y)
        passes.along_row(all + z * layer + std::int64_t{y} * width, width, grid.is_periodic[0]);
      passes.across_rows(all + z * layer, height, width, width, grid.is_periodic[1]);
    }
#pragma omp for schedule(dynamic)
    for (int y = 0; y < height; ++y)
      passes.across_rows(all + std::int64_t{y} * width, depth, layer, width, grid.is_periodic[2]);
  }
}

/// Squared distances that a grid has, descending by about a fifth of the radius from `most` to 1.
std::vector<float> levels_below(float most) {
  std::vector<float> levels{most};
  while (levels.back() > 1) levels.push_back(std::max(1.0F, std::floor(levels.back() / 1.5F)));
  return levels;
}

/// Calls `visit(level, distances)`, where the latter are below the former in the cells that the balls of at
/// least that size cover. `sizes` has the squared distance that each cell's ball may have.
template <class Visit>
void open_by_levels(const VoxelGrid& grid, std::span<const float> sizes, std::span<const float> levels,
                    Visit visit) {
  std::vector<float> long_distances;
  std::vector<std::int16_t> short_distances;
  const auto open = [&]<class T>(float level, std::vector<T>& distances) {
    find_square_distances(grid, sizes.data(), level, static_cast<T>(level), distances);
    visit(static_cast<T>(level), distances.data());
  };
  for (const float level : levels)
    level > most_short ? open(level, long_distances) : open(level, short_distances);
}

/// A cell that a larger ball covers stays covered, which the smaller ones of a grid do not ensure.
std::vector<Opening> count_openings(const VoxelGrid& grid, std::span<const float> sizes,
                                    std::span<const float> levels) {
  std::vector<Opening> openings;
  Voxels covered(grid, false);
  open_by_levels(grid, sizes, levels, [&](auto level, const auto* distances) {
    std::uint8_t* const marks = covered.open.data();
    const std::int64_t count = grid.cell_count();
#pragma omp parallel for simd
    for (std::int64_t cell = 0; cell < count; ++cell) marks[cell] |= distances[cell] < level ? 1 : 0;
    openings.push_back({radius_of(level), count_open(covered)});
  });
  return openings;
}

/// The largest ball that reaches each cell from the lower face. They spread in the order of their size.
std::vector<float> invade(VoxelGrid grid, std::vector<float> sizes, int axis) {
  grid.is_periodic[axis] = false;
  // A cell that has been reached has the negative of its ball.
  std::map<float, std::vector<int>, std::greater<>> fronts;
  for (int row = 0; row < grid.row_count(); ++row)
    for (int x = 0; x < (axis == 0 ? 1 : grid.cell_in_row(row)[axis] == 0 ? grid.size[0] : 0); ++x)
      if (float& size = sizes[std::int64_t{row} * grid.size[0] + x]; size > 0) {
        fronts[size].push_back(row * grid.size[0] + x);
        size = -size;
      }
  const std::array<int, 3> strides{1, grid.size[0], grid.size[0] * grid.size[1]};
  for (; !fronts.empty(); fronts.erase(fronts.begin())) {
    auto& [level, front] = *fronts.begin();
    std::ranges::sort(front);
    while (!front.empty()) {
      const int cell = front.back(), row = cell / grid.size[0];
      const Index3 place = grid.cell_in_row(row, cell - row * grid.size[0]);
      front.pop_back();
      for (int face = 0; face < 6; ++face) {
        const int along = face / 2, step = face % 2 * 2 - 1, next = place[along] + step;
        const bool wraps = next < 0 || next == grid.size[along];
        if (wraps && !grid.is_periodic[along]) continue;
        const int other = cell + step * strides[along] * (wraps ? 1 - grid.size[along] : 1);
        if (float& size = sizes[other]; size > 0) {
          (size >= level ? front : fronts[size]).push_back(other);
          size = -std::min(size, level);
        }
      }
    }
  }
  for (float& size : sizes) size = std::max(-size, 0.0F);
  return sizes;
}

float largest(std::span<const float> values) {
  float most = 0;
#pragma omp parallel for simd reduction(max : most)
  for (std::size_t n = 0; n < values.size(); ++n) most = most > values[n] ? most : values[n];
  return most;
}

}  // namespace

PoreSizes::PoreSizes(const Voxels& pores) : pores_(pores) {
  std::vector<std::uint8_t> solid(pores.open.size());
  std::ranges::transform(pores.open, solid.begin(), [](std::uint8_t open) { return open ^ 1; });
  const float longest = std::pow(static_cast<float>(std::min(std::ranges::max(pores.grid.size), 4000)), 2.0F);
  std::vector<std::int16_t> short_squares;
  find_square_distances(pores.grid, solid.data(), std::uint8_t{1},
                        static_cast<std::int16_t>(std::min(longest, most_short)), short_squares);
  squares_.assign(short_squares.begin(), short_squares.end());
  if (largest(squares_) >= most_short)
    find_square_distances(pores.grid, solid.data(), std::uint8_t{1}, longest, squares_);
}

std::vector<Opening> PoreSizes::distribution() const {
  return count_openings(pores_.grid, squares_, levels_below(largest(squares_)));
}

std::vector<float> PoreSizes::between_sealed_faces(int axis) const {
  const VoxelGrid& grid = pores_.grid;
  std::vector<float> squares(squares_.size());
  const auto to_face = [&](int across, int place) {
    const auto distance = static_cast<float>(std::min(place + 1, grid.size[across] - place));
    const bool is_sealed = across != axis && !grid.is_periodic[across] && (across < 2 || grid.size[2] > 1);
    return is_sealed ? distance * distance : std::numeric_limits<float>::infinity();
  };
  const std::vector<float> along_row =
      transformed(indices(grid.size[0]), [&](int x) { return to_face(0, x); });
  parallel_for(grid.row_count(), [&](int row) {
    const Index3 cell = grid.cell_in_row(row);
    const std::int64_t first = grid.index_of(cell);
    const float of_row = std::min(to_face(1, cell[1]), to_face(2, cell[2]));
    for (int x = 0; x < grid.size[0]; ++x)
      squares[first + x] = std::min(squares_[first + x], std::min(of_row, along_row[x]));
  });
  return squares;
}

double PoreSizes::critical_radius(int axis) const {
  const std::vector<float> squares = between_sealed_faces(axis);
  Voxels centers = pores_;
  const auto passes = [&](float level) {
    std::uint8_t* const open = centers.open.data();
#pragma omp parallel for simd
    for (std::size_t cell = 0; cell < squares.size(); ++cell) open[cell] = squares[cell] >= level ? 1 : 0;
    return count_open(keep_percolating(centers, axis)) > 0;
  };
  float passing = 0;
  for (float blocked = largest(squares) + 1; blocked > passing + 1;) {
    const float middle = std::floor((passing + blocked) / 2);
    (passes(middle) ? passing : blocked) = middle;
  }
  return passing > 0 ? radius_of(passing) : 0;
}

std::vector<Opening> PoreSizes::drainage(int axis, double critical) const {
  const std::vector<float> sizes = invade(pores_.grid, between_sealed_faces(axis), axis);
  const float widest = largest(sizes);
  if (widest == 0) return {};
  std::vector<float> levels = levels_below(widest);
  // The curve jumps there.
  if (const float level = square_of(critical); critical > 0) levels.insert(levels.end(), {level, level + 1});
  sort_unique(levels);
  std::ranges::reverse(levels);
  VoxelGrid grid = pores_.grid;
  grid.is_periodic[axis] = false;
  return count_openings(grid, sizes, levels);
}

std::vector<float> PoreSizes::precedence(int axis) const {
  const std::vector<float> sizes = between_sealed_faces(axis);
  std::vector<float> found(sizes.size());
  const float most = largest(sizes);
  open_by_levels(pores_.grid, sizes, levels_below(most), [&](auto level, const auto* distances) {
    for (std::size_t cell = 0; cell < found.size(); ++cell)
      if (found[cell] == 0 && distances[cell] < level) found[cell] = level + sizes[cell] / (most + 1);
  });
  return found;
}

}  // namespace fieldline
