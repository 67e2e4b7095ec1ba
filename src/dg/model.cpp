#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

Model::Model(std::shared_ptr<const VolumeQuery> its_volume)
    : volume(std::move(its_volume)),
      material_of(mesh().tetrahedra.size()),
      wall_of(mesh().opposite.size(), no_wall),
      frequency(speed_of_light / volume->bounds().diagonal()) {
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

bool Model::has_loss() const {
  const auto conducts = [&](int index) { return materials[index].conductivity > 0; };
  const auto takes_power = [&](int index) {
    return index != no_wall && (walls[index].type == Wall::Type::absorbing || walls[index].impedance > 0);
  };
  return pml || std::ranges::any_of(material_of, conducts) || std::ranges::any_of(wall_of, takes_power);
}

void Model::set_material(std::span<const int> elements, const Material& material) {
  for (const int element : elements) material_of[element] = count_of(materials);
  materials.push_back(material);
}

void Model::set_wall(std::span<const int> sides, const Wall& wall) {
  for (const int side : sides) {
    wall_of[side] = count_of(walls);
    if (const int other = mesh().opposite[side]; other != VolumeMesh::no_side)
      wall_of[other] = count_of(walls);
  }
  walls.push_back(wall);
}

}  // namespace fieldline::dg
