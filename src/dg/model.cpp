#include "fieldline/dg/model.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::dg {

Model::Model(std::shared_ptr<const VolumeQuery> its_volume)
    : volume(std::move(its_volume)),
      material_of(mesh().tetrahedra.size()),
      wall_of(mesh().opposite.size(), no_wall),
      opposite(mesh().opposite),
      band{0.1 * speed_of_light / volume->bounds().diagonal(),
           3 * speed_of_light / volume->bounds().diagonal()} {
  for (const int side : sides_in(mesh(), {})) wall_of[side] = 0;
}

std::vector<int> Model::elements_outside_pml() const {
  std::vector<int> elements = indices(mesh().element_count());
  std::erase_if(elements, [&](int element) { return is_in_pml(element); });
  return elements;
}

std::vector<int> Model::open_sides() const {
  std::vector<int> sides;
  for (int side = 0; side < count_of(wall_of); ++side) {
    const std::optional<int> beyond = neighbour(side);
    if (!is_in_pml(side / 4) && (beyond ? is_in_pml(*beyond) : absorbs(side))) sides.push_back(side);
  }
  return sides;
}

std::optional<int> Model::back_of_sheet(int side) const {
  const int other = opposite[side];
  if (other == VolumeMesh::no_side || wall_of[side] == no_wall || wall_of[other] != wall_of[side] ||
      wall(side)->type != Wall::Type::sheet)
    return std::nullopt;
  return other;
}

bool Model::has_loss() const {
  const auto is_lossy = [&](int index) { return materials[index].has_loss(); };
  const auto takes_power = [&](int index) {
    if (index == no_wall) return false;
    const Wall& own = walls[index];
    return own.type == Wall::Type::absorbing || own.type == Wall::Type::metal || own.impedance > 0 ||
           own.circuit.resistance > 0;
  };
  return pml || std::ranges::any_of(material_of, is_lossy) || std::ranges::any_of(wall_of, takes_power);
}

void Model::set_material(std::span<const int> elements, const Material& material) {
  for (const int element : elements) material_of[element] = count_of(materials);
  materials.push_back(material);
}

void Model::set_wall(std::span<const int> sides, const Wall& wall) {
  for (const int side : sides) {
    wall_of[side] = count_of(walls);
    if (const int other = opposite[side]; other != VolumeMesh::no_side) wall_of[other] = count_of(walls);
  }
  walls.push_back(wall);
}

void Model::make_periodic(std::span<const int> first, std::span<const int> second) {
  const auto middle_of = [&](int side) { return mesh().side_chart(side).position; };
  const auto corner_of_all = [&](std::span<const int> sides) {
    Bounds box;
    for (const int side : sides)
      for (const int vertex : mesh().face_vertices(side)) box.add(mesh().vertices[vertex]);
    return box.lower;
  };
  const Vec3 period = corner_of_all(second) - corner_of_all(first), slant{1, std::numbers::e, pi};
  const double tolerance = 1e-6 * volume->bounds().diagonal();
  const auto rank_of = [&](int side) { return dot(slant, middle_of(side)); };
  std::vector<int> sorted(second.begin(), second.end());
  std::ranges::sort(sorted, {}, rank_of);
  for (const int side : first) {
    const auto is_copy = [&](int other) {
      return mesh().opposite[side] == VolumeMesh::no_side && mesh().opposite[other] == VolumeMesh::no_side &&
             std::ranges::equal(mesh().face_vertices(side), mesh().face_vertices(other), [&](int a, int b) {
               return distance(mesh().vertices[a] + period, mesh().vertices[b]) < tolerance;
             });
    };
    const double rank = rank_of(side) + dot(slant, period);
    const auto end = std::ranges::upper_bound(sorted, rank + 5 * tolerance, {}, rank_of);
    const auto copy =
        std::find_if(std::ranges::lower_bound(sorted, rank - 5 * tolerance, {}, rank_of), end, is_copy);
    if (copy == end || first.size() != second.size() || norm(period) < tolerance)
      throw InputError(
          "periodic faces must lie on the outside and be meshed alike, but the triangle at {} has no copy at "
          "{}",
          format_point(middle_of(side)), format_point(middle_of(side) + period));
    opposite[side] = *copy;
    opposite[*copy] = side;
    wall_of[side] = wall_of[*copy] = no_wall;
  }
  periods.push_back(period);
}

}  // namespace fieldline::dg
