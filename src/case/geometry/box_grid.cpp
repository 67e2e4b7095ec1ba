// The planes of a built-in box of tetrahedra.

#include "case/geometry/volume_needs.hpp"
#include "geometry/volume/box_volume.hpp"

namespace fieldline {
namespace {

/// Of a cube whose six tetrahedra have a size of 1.
const double cube_side = 1 / std::cbrt(std::numbers::sqrt2), cube_diagonal = std::sqrt(3.0) * cube_side;

/// In the box's own frame.
class BoxGrid {
 public:
  BoxGrid(const cad::Part& part, const VolumeNeeds& needs)
      : needs_(needs), placement_(part.placement), own_labels_{"box", "1", part.name} {
    const Box& box = std::get<Box>(std::get<Shape>(part.form));
    box_ = {box.min, box.max};
    inner_ = unplaced(needs.pml_insets.within(
        bounding_box(std::array{placement_.apply(box.min), placement_.apply(box.max)})));
    marks_ = {inner_.lower, inner_.upper};
  }

  /// None for one that the planes cannot follow.
  [[nodiscard]] std::optional<Bounds> box_of(const Geometry& region) const {
    const std::optional<Bounds> box = region.as_aligned_box();
    return box && placement_.radians == 0 ? std::optional(unplaced(*box)) : std::nullopt;
  }

  GridPlanes planes(std::optional<double> size, std::span<const VolumeGroup> groups) {
    for (const VolumeGroup& group : groups)
      for (const Geometry& region : group.region)
        if (const auto box = box_of(region)) marks_.insert(marks_.end(), {box->lower, box->upper});
    size_ = size.value_or(box_.diagonal() / 4);
    edge_refinement_ = size ? std::pow(4, needs_.edge_level) : 4 * std::exp2(needs_.edge_level);
    if (size && needs_.edge_level > 0) grade_walls(groups);
    if (size || !needs_.size) return grid_planes(box_, size_, marks_);
    size_ = std::min(size_, cube_diagonal * needs_.size(own_labels_));
    for (int axis = 0; axis < 3; ++axis) {
      limit_pml(axis, box_.lower[axis], inner_.lower[axis]);
      limit_pml(axis, inner_.upper[axis], box_.upper[axis]);
    }
    for (const VolumeGroup& group : groups)
      for (const Geometry& region : group.region) limit_group(group.name, box_of(region));
    grade_walls(groups);
    for (const auto& [place, own] : needs_.spots)
      for (int axis = 0; axis < 3; ++axis)
        grade(axis, placement_.undo(place)[axis], cube_side * own / 2, 2.5);
    return grid_planes(box_, size_, marks_, std::bind_front(&BoxGrid::size_at, this));
  }

 private:
  [[nodiscard]] Bounds unplaced(const Bounds& box) const {
    return bounding_box(std::array{placement_.undo(box.lower), placement_.undo(box.upper)});
  }

  [[nodiscard]] double size_at(int axis, double place) const {
    double size = size_;
    for (const Limit& limit : limits_)
      if (limit.axis == axis && place >= limit.from && place <= limit.to) size = std::min(size, limit.size);
    return size;
  }

  void limit_pml(int axis, double from, double to) {
    if (to - from > 1e-7 * box_.diagonal())
      limits_.push_back({axis, from, to, std::sqrt(3.0) * (to - from) / needs_.pml_elements});
  }

  void limit_group(const std::string& name, const std::optional<Bounds>& region) {
    const Bounds box = region.value_or(box_);
    const Vec3 extent = box.upper - box.lower;
    const int thinnest = std::ranges::min(std::array{0, 1, 2}, {}, [&](int axis) { return extent[axis]; });
    if (extent[thinnest] == 0) return;
    std::vector<std::string> labels = own_labels_;
    labels.push_back(name);
    for (int axis = 0; axis < 3; ++axis)
      limits_.push_back({axis, box.lower[axis], box.upper[axis], cube_diagonal * needs_.size(labels)});
    if (has_name(needs_.pml_groups, name)) limit_pml(thinnest, box.lower[thinnest], box.upper[thinnest]);
  }

  void grade_walls(std::span<const VolumeGroup> groups) {
    for (const VolumeGroup& group : groups)
      for (const Geometry& region : group.region)
        if (const auto box = box_of(region);
            box && (has_name(needs_.walls, group.name) || has_name(needs_.conductors, group.name)))
          grade_edges(*box);
  }

  /// A wall has an edge in the fields where two of its faces lie within the box.
  void grade_edges(const Bounds& wall) {
    std::vector<std::pair<int, double>> faces;
    double width = Bounds::infinity;
    for (int axis = 0; axis < 3; ++axis)
      for (const double place : {wall.lower[axis], wall.upper[axis]})
        if (const double gap = std::min(place - box_.lower[axis], box_.upper[axis] - place);
            gap > 1e-7 * box_.diagonal()) {
          faces.emplace_back(axis, place);
          width = std::min({width, 2 * gap, size_at(axis, place) / std::sqrt(3.0)});
        }
    if (faces.empty() || faces.front().first == faces.back().first) return;
    for (const auto& [axis, place] : faces)
      grade(axis, place, std::min(width, wall.diagonal() / 2) / edge_refinement_, 4);
  }

  /// Adds planes on both sides of a place, at distances that grow from `nearest`, unless others lie near
  /// them.
  void grade(int axis, double place, double nearest, double growth) {
    for (int n = 0; nearest * std::pow(growth, n) < 0.4 * size_at(axis, place); ++n)
      for (const double away = nearest * std::pow(growth, n);
           const double at : {place - away, place + away}) {
        const auto is_near = [&](Vec3 mark) { return std::abs(mark[axis] - at) < 0.7 * away; };
        if (is_near(box_.lower) || is_near(box_.upper) || std::ranges::any_of(marks_, is_near)) continue;
        marks_.emplace_back(box_.lower)[axis] = at;
      }
  }

  struct Limit {
    int axis;
    double from, to, size;
  };
  const VolumeNeeds& needs_;
  Placement placement_;
  std::vector<std::string> own_labels_;
  Bounds box_, inner_;
  double size_ = 0;  ///< the longest diagonal of a cell
  double edge_refinement_ = 1;
  std::vector<Vec3> marks_;
  std::vector<Limit> limits_;
};

}  // namespace

VolumeMesh mesh_box(const cad::Part& box, std::optional<double> size, std::span<const VolumeGroup> groups,
                    const VolumeNeeds& needs) {
  const GridPlanes planes = BoxGrid(box, needs).planes(size, groups);
  needs.require_memory_fit(6.0 * (count_of(planes[0]) - 1) * (count_of(planes[1]) - 1) *
                           (count_of(planes[2]) - 1));
  return mesh_box_volume(planes);
}

}  // namespace fieldline
