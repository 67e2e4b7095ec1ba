#include "lbm/refinement/layout.hpp"

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/voxelize.hpp"

namespace fieldline::lbm {
namespace {

constexpr int tile_edge = 4;

/// Also opens the cells that touch an open one, be it only at a corner.
Voxels dilated(Voxels cells) {
  const VoxelGrid& grid = cells.grid;
  const int width = grid.size[0];
  for (int axis = 0; axis < 3; ++axis) {
    const Voxels before = cells;
    parallel_for(grid.row_count(), [&](int row) {
      std::uint8_t* const own = &cells.open[std::size_t{1} * row * width];
      for (const int end : {-1, 1}) {
        Index3 step{};
        step[axis] = end;
        const auto other = grid.row_beside(row, step);
        for (int x = 0; other && x < width; ++x)
          if (const int from = x + step[0]; grid.is_periodic[0] || (from >= 0 && from < width))
            own[x] |= before.row(*other)[from < 0 ? width - 1 : from == width ? 0 : from];
      }
    });
  }
  return cells;
}

void require_few(double cells, double spacing) {
  if (cells > most_cells)
    throw InputError(
        "the box around the cells of {:.3g} m has {:.3g} of them, past the limit of {:g}; raise that spacing",
        spacing, cells, most_cells);
}

/// Refuses at once what the last level would refuse after all others have been made.
void foresee(const VoxelGrid& base, int dimensions, const Refinement& wish, const LevelCheck& require_fit) {
  const Bounds own = bounding_box(wish.surface.vertices), whole = base.bounds();
  VoxelGrid grid{.spacing = std::ldexp(base.spacing, -wish.level)};
  double cells = 1, box = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    const double length =
        std::min(own.upper[axis], whole.upper[axis]) - std::max(own.lower[axis], whole.lower[axis]);
    require_few(cells *= std::max(1.0, length / grid.spacing), grid.spacing);
    grid.size[axis] = static_cast<int>(std::max(1.0, length / grid.spacing));
    box *= own.upper[axis] - own.lower[axis];
  }
  if (!wish.is_filled) return require_fit(grid, 0);
  SurfaceMesh surface = wish.surface;
  const double filled = dimensions == 2 ? shadow_area(surface, own, 2) : orient_and_measure(surface);
  require_fit(grid, cells * filled / box);
}

/// The tiles of one level that the next takes.
class TileMarker {
 public:
  TileMarker(const VoxelGrid& base, const VoxelGrid& grid, int dimensions)
      : base_(base), grid_(grid), dimensions_(dimensions), tiles_(grid), marks_({tiles_.counts}, false) {}

  /// Those within `reach` of a surface that is drawn out along `wake`.
  void mark_near(const SurfaceMesh& surface, double reach, Vec3 wake) {
    const auto widened = [&](Bounds box) {
      box.add(Bounds{box.lower + wake, box.upper + wake});
      return Bounds{box.lower - Vec3{reach, reach, reach}, box.upper + Vec3{reach, reach, reach}};
    };
    std::map<Index3, Bounds> pieces;  // of about a tile each
    std::vector<Corners> left;
    for (int t = 0; t < surface.triangle_count(); ++t)
      for (left = {surface.corners(t)}; !left.empty();) {
        Corners corners = left.back();
        left.pop_back();
        const Bounds box = bounding_box(corners);
        if ((dimensions_ == 2 && (box.lower.z > 0 || box.upper.z < 0)) || misses_grid(widened(box))) continue;
        if (halve(corners, left)) continue;
        Index3 place{};
        for (int axis = 0; axis < dimensions_; ++axis)
          place[axis] = static_cast<int>(std::floor(grid_.coordinates_of(box.center())[axis] / tile_edge));
        pieces[place].add(box);
      }
    for (const auto& [place, box] : pieces) mark_images(widened(box));
  }

  void mark_inside(const SurfaceMesh& surface) {
    Voxels inside(grid_, false);
    fill_inside(surface, inside, true);
    set_tiles(inside, 1);
  }

  /// The cells of the marked tiles, but for tiles that have a `barred` cell.
  [[nodiscard]] Voxels cells_without(const Voxels& barred) {
    set_tiles(barred, 0);
    Voxels cells(grid_, false);
    parallel_for(grid_.row_count(), [&](int row) {
      for (int x = 0; x < grid_.size[0]; ++x)
        cells.open[std::size_t{1} * row * grid_.size[0] + x] = mark_of(grid_.cell_in_row(row, x));
    });
    return cells;
  }

 private:
  [[nodiscard]] std::uint8_t& mark_of(Index3 cell) {
    for (int axis = 0; axis < 3; ++axis) cell[axis] = tiles_.tile_along(axis, cell[axis]);
    return marks_.open[marks_.grid.index_of(cell)];
  }

  void set_tiles(const Voxels& cells, std::uint8_t mark) {
    for (int row = 0; row < grid_.row_count(); ++row)
      for (int x = 0; x < grid_.size[0]; ++x)
        if (cells.row(row)[x] != 0) mark_of(grid_.cell_in_row(row, x)) = mark;
  }

  [[nodiscard]] bool misses_grid(const Bounds& box) const {
    const Bounds own = grid_.bounds();
    for (int axis = 0; axis < dimensions_; ++axis)
      if (!base_.is_periodic[axis] &&
          (box.upper[axis] < own.lower[axis] || box.lower[axis] > own.upper[axis]))
        return true;
    return false;
  }

  /// Lists the halves of a triangle that is longer than a tile, and returns whether it was.
  bool halve(const Corners& corners, std::vector<Corners>& halves) const {
    const auto length = [&](int end) {
      Vec3 along = corners[(end + 1) % 3] - corners[end];
      if (dimensions_ == 2) along.z = 0;
      return norm(along);
    };
    const int end = std::max({0, 1, 2}, [&](int a, int b) { return length(a) < length(b); }),
              next = (end + 1) % 3;
    if (!(length(end) > tile_edge * grid_.spacing)) return false;
    for (const int moved : {end, next})
      halves.emplace_back(corners)[moved] = 0.5 * (corners[end] + corners[next]);
    return true;
  }

  void mark_images(Bounds box) {
    const Bounds period = base_.bounds();
    for (int axis = 0; axis < dimensions_; ++axis)
      if (base_.is_periodic[axis] &&
          box.upper[axis] - box.lower[axis] >= period.upper[axis] - period.lower[axis]) {
        box.lower[axis] = period.lower[axis];
        box.upper[axis] = period.upper[axis];
      }
    for (const Vec3& shift : find_images(base_, box)) mark({box.lower + shift, box.upper + shift});
  }

  void mark(const Bounds& box) {
    constexpr double touch = 1e-6;  // of a cell
    Index3 first{}, last{};
    for (int axis = 0; axis < dimensions_; ++axis) {
      const double from = std::floor((box.lower - grid_.origin)[axis] / grid_.spacing + touch),
                   to = std::floor((box.upper - grid_.origin)[axis] / grid_.spacing - touch);
      if (to < 0 || from >= grid_.size[axis]) return;
      first[axis] = tiles_.tile_along(axis, static_cast<int>(std::max(from, 0.0)));
      last[axis] = tiles_.tile_along(axis, static_cast<int>(std::min(to, grid_.size[axis] - 1.0)));
    }
    for (int z = first[2]; z <= last[2]; ++z)
      for (int y = first[1]; y <= last[1]; ++y)
        std::fill_n(&marks_.open[marks_.grid.index_of({first[0], y, z})], last[0] + 1 - first[0], 1);
  }

  const VoxelGrid &base_, &grid_;
  int dimensions_;
  Tiles tiles_;
  Voxels marks_;
};

/// The cells of `level` that the next one takes. Two layers of own cells stay around them.
Voxels choose_cells(const VoxelGrid& base, const LevelGrid& coarse, int level, int dimensions,
                    std::span<const Refinement> wishes) {
  TileMarker marker(base, coarse.grid, dimensions);
  for (const Refinement& wish : wishes) {
    if (wish.level <= level) continue;
    const double finest = std::ldexp(base.spacing, -wish.level);
    const double reach = wish.band * (coarse.grid.spacing - (wish.is_filled ? 2 : 1) * finest);
    marker.mark_near(wish.surface, reach, std::ldexp(1.0, wish.level - level - 1) * wish.wake);
    if (wish.is_filled) marker.mark_inside(wish.surface);
  }
  Voxels foreign(coarse.grid, false);
  std::ranges::transform(coarse.roles, foreign.open.begin(), [](Role role) { return role != Role::own; });
  return marker.cells_without(dilated(dilated(std::move(foreign))));
}

/// Around the children of some cells, with a layer to spare. It has no roles yet.
LevelGrid enclose(const LevelGrid& coarse, const Voxels& cells, const std::array<bool, 6>& is_wall,
                  int dimensions) {
  Bounds taken;
  for (int row = 0; row < coarse.grid.row_count(); ++row)
    for (int x = 0; x < coarse.grid.size[0]; ++x)
      if (cells.row(row)[x] != 0) taken.add(vector_of(coarse.grid.cell_in_row(row, x)));
  LevelGrid fine{coarse.grid};
  VoxelGrid& grid = fine.grid;
  grid.spacing /= 2;
  if (dimensions == 2) grid.origin.z += grid.spacing / 2;
  double count = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    const int whole = 2 * coarse.grid.size[axis];
    std::array ends{2 * static_cast<int>(taken.lower[axis]) - 1, 2 * static_cast<int>(taken.upper[axis]) + 3};
    grid.is_periodic[axis] = grid.is_periodic[axis] && (ends[0] < 0 || ends[1] > whole);
    if (grid.is_periodic[axis]) ends = {0, whole};
    for (const int end : {0, 1}) {
      if (ends[end] >= 0 && ends[end] <= whole) continue;
      // A wall may lie up to a whole fine cell from the end of the coarse ones.
      const int face = 2 * axis + end;
      const double gap = is_wall[face] ? 2 * coarse.face_distances[face].value() - 0.5 : 0.5;
      const int added = static_cast<int>(std::floor(gap - 1e-3));
      fine.face_distances[face] = std::min(1.0, gap - added);
      ends[end] = end == 0 ? -added : whole + added;
    }
    grid.origin[axis] += ends[0] * grid.spacing;
    count *= grid.size[axis] = ends[1] - ends[0];
  }
  require_few(count, grid.spacing);
  return fine;
}

/// `around` is `taken`, dilated.
void hand_over(const Voxels& taken, const Voxels& around, int dimensions, LevelGrid& coarse,
               LevelGrid& fine) {
  Voxels kept = taken;
  for (std::uint8_t& cell : kept.open) cell ^= 1;
  const Voxels beside_kept = dilated(std::move(kept));
  coarse.roles.resize(taken.open.size(), Role::own);
  for (std::size_t cell = 0; cell < taken.open.size(); ++cell)
    if (taken.open[cell] != 0)
      coarse.roles[cell] = beside_kept.open[cell] != 0 ? Role::inner_ghost : Role::absent;

  const Nesting nesting(coarse.grid, fine.grid, dimensions);
  fine.roles.resize(fine.grid.cell_count());
  parallel_for(fine.grid.row_count(), [&](int row) {
    for (int x = 0; x < fine.grid.size[0]; ++x) {
      const std::int64_t parent = coarse.grid.index_of(nesting.parent_of(fine.grid.cell_in_row(row, x)));
      fine.roles[std::size_t{1} * row * fine.grid.size[0] + x] = taken.open[parent] != 0 ? Role::own
                                                                 : around.open[parent] != 0
                                                                     ? Role::outer_ghost
                                                                     : Role::absent;
    }
  });
}

}  // namespace

/// They mirror each other about the middle of the grid.
Tiles::Tiles(const VoxelGrid& grid) {
  for (int axis = 0; axis < 3; ++axis) {
    const int size = grid.size[axis];
    int& count = counts[axis] = std::max(1, size / tile_edge);
    if (size % 2 == 1 && count % 2 == 0) --count;
    const auto cut = [&](int n) {
      const auto from_end = static_cast<int>(std::int64_t{std::min(n, count - n)} * size / count);
      return 2 * n <= count ? from_end : size - from_end;
    };
    for (int tile = 0; tile < count; ++tile)
      for (int cell = cut(tile); cell < cut(tile + 1); ++cell) {
        const int excess = 2 * cell + 1 - cut(tile) - cut(tile + 1);
        const int corner = excess > 0 || (excess == 0 && 2 * cell < size) ? tile + 1 : tile;
        tiles_[axis].push_back(tile);
        corners_[axis].push_back(grid.is_periodic[axis] ? corner % count : corner);
      }
  }
}

int Tiles::corner_of(const Index3& cell) const {
  return (corners_[2][cell[2]] * (counts[1] + 1) + corners_[1][cell[1]]) * (counts[0] + 1) +
         corners_[0][cell[0]];
}

Nesting::Nesting(const VoxelGrid& coarse, const VoxelGrid& fine, int dimensions)
    : size_(coarse.size), dimensions_(dimensions) {
  for (int axis = 0; axis < dimensions; ++axis)
    offset_[axis] = static_cast<int>(std::lround((fine.origin - coarse.origin)[axis] / fine.spacing));
}

Index3 Nesting::parent_of(const Index3& cell) const {
  Index3 parent{};
  for (int axis = 0; axis < dimensions_; ++axis)
    parent[axis] = std::clamp((cell[axis] + offset_[axis]) / 2, 0, size_[axis] - 1);
  return parent;
}

Index3 Nesting::child_of(const Index3& cell, int number) const {
  Index3 child{};
  for (int axis = 0; axis < dimensions_; ++axis)
    child[axis] = 2 * cell[axis] + (number >> axis & 1) - offset_[axis];
  return child;
}

std::vector<LevelGrid> lay_out_levels(const LevelGrid& base, const std::array<bool, 6>& is_wall,
                                      int dimensions, std::span<const Refinement> wishes,
                                      const LevelCheck& require_fit) {
  for (const Refinement& wish : wishes)
    if (wish.level > 0) foresee(base.grid, dimensions, wish, require_fit);
  std::vector levels{base};
  for (int level = 0; std::ranges::any_of(wishes, [&](const Refinement& wish) { return wish.level > level; });
       ++level) {
    const Voxels taken = choose_cells(base.grid, levels.back(), level, dimensions, wishes);
    const auto count = static_cast<double>(count_open(taken));
    if (count == 0) break;
    const Voxels around = dilated(taken);
    LevelGrid fine = enclose(levels.back(), around, is_wall, dimensions);
    require_fit(fine.grid, std::ldexp(count, dimensions));
    hand_over(taken, around, dimensions, levels.back(), fine);
    levels.push_back(std::move(fine));
  }
  return levels;
}

}  // namespace fieldline::lbm
