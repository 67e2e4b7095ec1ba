#include "problems/common/lattice_sections.hpp"

#include <numeric>

#include "base/units/units.hpp"
#include "fieldline/base/lists.hpp"
#include "problems/common/figures.hpp"

namespace fieldline {
namespace {

constexpr double most_cells = 1e6;  // about the pixels of a picture

/// The layer nearest to the focus that has at least a third as much fluid as any.
int choose_layer(const Voxels& fluid, int axis, Vec3 focus) {
  const VoxelGrid& grid = fluid.grid;
  if (grid.size[axis] == 1) return 0;
  std::vector<std::int64_t> counts(grid.size[axis]);
  for (int row = 0; row < grid.row_count(); ++row) {
    const std::span cells(fluid.row(row), grid.size[0]);
    if (axis == 0)
      std::ranges::transform(counts, cells, counts.begin(), std::plus());
    else
      counts[axis == 1 ? row % grid.size[1] : row / grid.size[1]] +=
          std::reduce(cells.begin(), cells.end(), 0);
  }
  const std::int64_t most = std::ranges::max(counts);
  return std::ranges::min(indices(grid.size[axis]), {}, [&](int layer) {
    return std::pair(3 * counts[layer] < most, std::abs(layer - grid.coordinates_of(focus)[axis] - 1e-6));
  });
}

class LatticeSection {
 public:
  LatticeSection(std::span<const SectionLevel> levels, const VoxelGrid& shown, int axis, Vec3 focus)
      : axis_(axis) {
    const Voxels& finest = levels.back().source.fluid;

    const double spacing = finest.grid.spacing;
    position_ = finest.grid.origin[axis] + (choose_layer(finest, axis, focus) + 0.5) * spacing;
    const Vec3 size = std::round(shown.spacing / spacing) * vector_of(shown.size);
    stride_ = static_cast<int>(std::ceil(std::sqrt(size.x * size.y * size.z / size[axis] / most_cells)));
    cells_ = {{}, spacing * stride_, shown.origin};
    Vec3 first;
    for (int k = 0; k < 3; ++k) {
      cells_.size[k] = k == axis ? 1 : std::max(1, static_cast<int>(size[k]) / stride_);
      first[k] = k == axis
                     ? position_
                     : shown.origin[k] + (std::floor(std::min<double>(stride_, size[k]) / 2) + 0.5) * spacing;
    }
    columns_ = levels[0].read(0, 1, false).size() / levels[0].source.fluid.grid.size[0];
    numbers_.resize(cells_.cell_count() * columns_);
    std::vector<bool> is_painted(cells_.cell_count());
    for (auto level = levels.rbegin(); level != levels.rend(); ++level) paint(*level, first, is_painted);
    for (std::size_t pixel = 0; pixel < is_painted.size(); ++pixel)
      if (!is_painted[pixel]) std::fill_n(&numbers_[pixel * columns_], columns_, NAN);
    levels[0].source.ranks.sum(numbers_);
  }

  [[nodiscard]] std::vector<double> values(const LatticePicture& picture) const {
    FieldArray array{{}, {}, picture.components};
    for (std::size_t first = picture.column; first < numbers_.size(); first += columns_)
      array.values.insert(array.values.end(), &numbers_[first], &numbers_[first] + picture.components);
    return magnitudes(array);
  }

  [[nodiscard]] double variance(const LatticePicture& picture) const {
    double count = 0, sum = 0, squares = 0;
    for (const double value : values(picture))
      if (!std::isnan(value)) {
        ++count;
        sum += value;
        squares += value * value;
      }
    return squares / count - std::pow(sum / count, 2);
  }

  [[nodiscard]] Scene scene(const LatticePicture& picture, const std::string& caption, bool is_planar) const {
    const double spacing = cells_.spacing / stride_;
    const std::string place =
        fmt::format("in the plane {} = {}", "xyz"[axis_],
                    format_quantity(std::abs(position_) < 1e-6 * spacing ? 0 : position_, "m",
                                    digits_to_show(position_, spacing)));
    return {picture.quantity,
            listed({listed({picture.subject, caption}, " "), is_planar ? "" : place,
                    stride_ > 1 ? fmt::format("one cell in {}", stride_ * stride_) : ""}),
            std::make_shared<Stage>(Stage{.cells = cells_, .normal_axis = axis_}),
            values(picture),
            false,
            picture.has_streamlines ? in_plane(picture) : std::vector<std::array<double, 2>>()};
  }

 private:
  [[nodiscard]] std::vector<std::array<double, 2>> in_plane(const LatticePicture& picture) const {
    std::vector<std::array<double, 2>> vectors;
    for (std::size_t first = picture.column; first < numbers_.size(); first += columns_)
      vectors.push_back({numbers_[first + (axis_ == 0 ? 1 : 0)], numbers_[first + (axis_ == 2 ? 1 : 2)]});
    return vectors;
  }

  /// The pixels that no finer level has, from the cells that it has. `first` is the place of the first.
  void paint(const SectionLevel& level, Vec3 first, std::vector<bool>& is_painted) {
    const auto& [source, read] = level;
    const VoxelGrid& grid = source.fluid.grid;
    std::vector<double> all;
    for (std::int64_t pixel = 0, held = -1; pixel < cells_.cell_count(); ++pixel) {
      const Vec3 place = first + cells_.spacing * vector_of(cells_.cell_at(pixel));
      if (is_painted[pixel] || distance_squared(grid.bounds(), {place, place}) > 0) continue;
      const std::int64_t cell = grid.index_nearest(place);
      if (!source.roles.empty() && source.roles[cell] > lbm::Role::outer_ghost) continue;
      is_painted[pixel] = true;
      const auto row = static_cast<int>(cell / grid.size[0]);
      if (part_with(source.row_cuts, row) != source.ranks.rank()) continue;
      if (std::exchange(held, row) != row) all = read(row, 1, false);
      for (std::size_t column = 0; column < columns_; ++column)
        numbers_[pixel * columns_ + column] =
            source.fluid.open[cell] != 0 ? all[cell % grid.size[0] * columns_ + column] : NAN;
    }
  }

  int axis_, stride_;
  double position_;
  VoxelGrid cells_;
  std::size_t columns_ = 0;
  std::vector<double> numbers_;  ///< [cell][column]
};

}  // namespace

void show_sections(Result& result, std::span<const SectionLevel> levels,
                   const std::vector<LatticePicture>& pictures, const std::string& caption,
                   const SectionChoice& choice) {
  const auto& [focus, kept_axis] = choice;
  std::size_t widest = 0;
  const auto reach = [&](std::size_t level) { return levels[level].source.fluid.grid.bounds().diagonal(); };
  while (widest + 3 < levels.size() && reach(widest + 1) > 2.5 * reach(levels.size() - 1)) ++widest;
  const SectionSource& source = levels[widest].source;
  const Index3& size = source.fluid.grid.size;
  const bool is_planar = size[2] == 1;
  std::vector axes{2, 1, 0};
  std::erase(axes, kept_axis);
  std::ranges::stable_sort(axes, {}, [&](int axis) { return size[axis]; });
  std::vector<LatticeSection> sections;
  sections.reserve(2);
  for (int n = 0; n < (is_planar || kept_axis ? 1 : 2); ++n)
    sections.emplace_back(levels, source.fluid.grid, axes[n],
                          focus.value_or(source.fluid.grid.bounds().center()));
  if (sections.size() > 1 &&
      sections.back().variance(pictures[0]) > 1.5 * sections.front().variance(pictures[0]))
    std::ranges::reverse(sections);
  for (const LatticePicture& picture : pictures)
    result.scenes.push_back(sections[0].scene(picture, caption, is_planar));
  if (sections.size() > 1) result.scenes.push_back(sections[1].scene(pictures[0], caption, false));
}

std::string time_caption(double time, bool is_steady) {
  return is_steady ? "" : "at " + format_quantity(time, "s");
}

}  // namespace fieldline
