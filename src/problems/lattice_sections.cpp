#include "problems/lattice_sections.hpp"

#include <numeric>

#include "fieldline/base/units.hpp"
#include "problems/figures.hpp"

namespace fieldline {
namespace {

/// The layer nearest to the middle that has at least half as much fluid as any.
int choose_layer(const Voxels& fluid, int axis) {
  const VoxelGrid& grid = fluid.grid;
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
  for (int n = 0;; ++n)
    if (const int layer = grid.size[axis] / 2 + (n % 2 == 0 ? n / 2 : -(n + 1) / 2);
        2 * counts[layer] >= most)
      return layer;
}

class LatticeSection {
 public:
  LatticeSection(const Voxels& fluid, const RowReader& read, int axis) : axis_(axis), cells_(fluid.grid) {
    const int layer = choose_layer(fluid, axis), width = fluid.grid.size[0], height = fluid.grid.size[1];
    cells_.size[axis] = 1;
    cells_.origin[axis] += layer * cells_.spacing;
    const auto add_rows = [&](int first, int count) {
      const std::vector<double> all = read(first, count, false);
      columns_ = all.size() / count / width;
      for (int cell = axis == 0 ? layer : 0; cell < count * width; cell += axis == 0 ? width : 1)
        for (std::size_t column = 0; column < columns_; ++column)
          numbers_.push_back(fluid.row(first)[cell] != 0 ? all[cell * columns_ + column] : NAN);
    };
    for (int z = 0; z < fluid.grid.size[2]; ++z)
      if (axis != 2 || z == layer) add_rows(z * height + (axis == 1 ? layer : 0), axis == 1 ? 1 : height);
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
      if (!std::isnan(value)) ++count, sum += value, squares += value * value;
    return squares / count - std::pow(sum / count, 2);
  }

  [[nodiscard]] Scene scene(const LatticePicture& picture, const std::string& occasion,
                            bool is_planar) const {
    const double position = cells_.center_of({})[axis_];
    const std::string place =
        fmt::format("{} = {}", "xyz"[axis_],
                    format_quantity(std::abs(position) < 1e-6 * cells_.spacing ? 0 : position, "m"));
    return {picture.quantity,
            listed({listed({picture.subject, occasion}, " "), is_planar ? "" : "in the plane " + place}),
            std::make_shared<Stage>(Stage{.cells = cells_, .normal_axis = axis_}), values(picture)};
  }

 private:
  int axis_;
  VoxelGrid cells_;
  std::size_t columns_ = 0;
  std::vector<double> numbers_;  ///< [cell][column]
};

}  // namespace

void show_sections(Result& result, const Voxels& fluid, const RowReader& read,
                   const std::vector<LatticePicture>& pictures, const std::string& occasion,
                   std::optional<int> kept_axis) {
  const Index3& size = fluid.grid.size;
  const bool is_planar = size[2] == 1;
  std::vector axes{2, 1, 0};
  std::erase(axes, kept_axis);
  std::ranges::stable_sort(axes, {}, [&](int axis) { return size[axis]; });
  std::vector<LatticeSection> sections;
  for (int n = 0; n < (is_planar || kept_axis ? 1 : 2); ++n) sections.emplace_back(fluid, read, axes[n]);
  if (sections.back().variance(pictures[0]) > 1.5 * sections.front().variance(pictures[0]))
    std::ranges::reverse(sections);
  for (const LatticePicture& picture : pictures)
    result.scenes.push_back(sections[0].scene(picture, occasion, is_planar));
  if (sections.size() > 1) result.scenes.push_back(sections[1].scene(pictures[0], occasion, false));
}

std::string time_caption(double time, bool is_steady) {
  return is_steady ? "" : "at " + format_quantity(time, "s");
}

}  // namespace fieldline
