#include <functional>
#include <map>

#include "fieldline/geometry/shells.hpp"
#include "fieldline/lbm/domain.hpp"
#include "geometry/voxelize.hpp"

namespace fieldline::lbm {
namespace {

/// A centre closer to a surface than this part of a link lies on it, and is solid.
constexpr float on_surface = 1e-4F;

Crossing make_crossing(const VoxelGrid& grid, const Index3& cell, int direction, int patch, double fraction,
                       Vec3 normal) {
  return {static_cast<int>(grid.index_of(cell)), direction, patch, static_cast<float>(fraction),
          floats_of(normal)};
}

/// One cut of each link between open cells that enters a solid and leaves it at one point.
std::vector<Cut> find_grazes(std::span<const Cut> cuts, const Voxels& fluid, const Index3& step) {
  std::map<Index3, std::vector<Cut>> by_link;
  for (const Cut& cut : cuts)
    if (fluid.is_open(cut.cell) && fluid.is_open(cut.cell + step)) by_link[cut.cell].push_back(cut);
  std::vector<Cut> grazes;
  for (const auto& [cell, own] : by_link)
    if (own.size() == 2 && std::abs(own[0].fraction - own[1].fraction) < on_surface) grazes.push_back(own[0]);
  return grazes;
}

/// Whether uncut links along the axes lead from a cell over this step, in any order.
bool has_way_around(const Domain& domain, const Index3& cell, const Index3& step) {
  const auto from = domain.grid().wrapped(cell);
  if (!from || !domain.fluid.is_open(*from)) return false;
  for (int axis = 0; axis < 3; ++axis) {
    Index3 along{};
    along[axis] = step[axis];
    if (step[axis] != 0 && domain.crossing_of(*from, domain.velocities.find(along)) == nullptr &&
        has_way_around(domain, *from + along, step - along))
      return true;
  }
  return step == Index3{};
}

}  // namespace

DomainBuilder::DomainBuilder(const VelocitySet& velocities, Voxels fluid,
                             const std::optional<VoxelGrid>& whole)
    : domain_{velocities, std::move(fluid), {Condition::wall}}, whole_(whole.value_or(domain_.grid())) {}

int DomainBuilder::add_patch(Condition condition, BoundaryRule rule) {
  domain_.rules[count_of(domain_.patches)] = std::move(rule);
  domain_.patches.push_back(condition);
  return count_of(domain_.patches) - 1;
}

void DomainBuilder::set_face(int face, int patch, double distance) {
  faces_.push_back({face, patch, distance});
}

void DomainBuilder::keep_inside(const SurfaceMesh& surface, std::span<const int> patches) {
  Voxels inside(domain_.grid(), false);
  fill_inside(surface, inside, true);
  std::ranges::transform(domain_.fluid.open, inside.open, domain_.fluid.open.begin(), std::bit_and());
  cut_links(surface, patches);
}

void DomainBuilder::add_obstacle(const SurfaceMesh& surface, int patch) {
  const std::vector<std::vector<int>> enclosures = find_enclosures(surface);
  const std::vector<int> patches(surface.triangles.size(), patch);
  for (const Vec3& shift : find_images(whole_, bounding_box(surface.vertices))) {
    SurfaceMesh image{surface.vertices, surface.triangles};
    for (Vec3& vertex : image.vertices) vertex = vertex + shift;
    SurfaceMesh enclosure{image.vertices, {}};
    for (const std::vector<int>& triangles : enclosures) {
      enclosure.triangles.clear();
      for (const int t : triangles) enclosure.triangles.push_back(image.triangles[t]);
      fill_inside(enclosure, domain_.fluid, false);
    }
    cut_links(image, patches);
  }
}

void DomainBuilder::cut_links(const SurfaceMesh& surface, std::span<const int> patches) {
  const VoxelGrid grid = domain_.grid(), closed{grid.size};
  std::vector<Crossing> touched;
  for (int direction = 1; direction < domain_.velocities.count(); direction += 2) {
    const Index3 step = domain_.velocities[direction];
    const std::vector<Cut> cuts = find_cuts(surface, grid, step);
    for (const Cut& cut : find_grazes(cuts, domain_.fluid, step)) {
      grazes_.push_back({cut.cell, direction, cut.fraction});
      grazes_.push_back({cut.cell + step, direction + 1, 1 - cut.fraction});
    }
    for (const auto& [cell, fraction, triangle] : cuts) {
      Vec3 normal = area_vector(surface.corners(triangle));
      if (domain_.velocities.dimensions() == 2) normal.z = 0;
      normal = (dot(normal, vector_of(step)) > 0 ? 1 : -1) * normalized(normal);
      const auto add = [&, patch = patches[triangle]](const Index3& from, int way, float part, Vec3 outward) {
        if (!closed.wrapped(from)) return;
        if (part < on_surface) touched.push_back(make_crossing(grid, from, way, patch, part, outward));
        if (domain_.fluid.is_open(from))
          domain_.crossings.push_back(make_crossing(grid, from, way, patch, part, outward));
      };
      add(cell, direction, fraction, normal);
      add(cell + step, direction + 1, 1 - fraction, -normal);
    }
  }
  // A surface through a centre cuts only some of its links, but ends all.
  std::ranges::stable_sort(touched, {}, &Crossing::cell);
  const auto is_same = [](const Crossing& a, const Crossing& b) {
    return a.cell == b.cell && a.patch == b.patch;
  };
  touched.erase(std::unique(touched.begin(), touched.end(), is_same), touched.end());
  for (const Crossing& center : touched) domain_.fluid.open[center.cell] = 0;
  for (const Crossing& center : touched)
    for (int direction = 1; direction < domain_.velocities.count(); ++direction) {
      const Index3 step = domain_.velocities[direction], from = grid.cell_at(center.cell) - step;
      const double side = dot(center.unit_normal(), vector_of(step)) < 0 ? -1 : 1;
      if (const auto source = grid.wrapped(from); source && domain_.fluid.is_open(*source))
        domain_.crossings.push_back(
            make_crossing(grid, *source, direction, center.patch, 1, side * center.unit_normal()));
    }
}

void DomainBuilder::cut_at_faces() {
  const VoxelGrid& grid = domain_.grid();
  for (int face = 0; face < 2 * domain_.velocities.dimensions(); ++face)
    if (!grid.is_periodic[face / 2] && std::ranges::count(faces_, face, &Face::index) == 0)
      set_face(face, resting_wall);
  for (const auto& [face, patch, distance] : faces_) {
    const int axis = face / 2, sign = face % 2 * 2 - 1, a = axis == 0 ? 1 : 0, b = axis == 2 ? 1 : 2;
    Vec3 normal;
    normal[axis] = sign;
    Index3 cell{};
    cell[axis] = sign < 0 ? 0 : grid.size[axis] - 1;
    for (cell[b] = 0; cell[b] < grid.size[b]; ++cell[b])
      for (cell[a] = 0; cell[a] < grid.size[a]; ++cell[a])
        for (int direction = 1; direction < domain_.velocities.count(); ++direction)
          if (domain_.velocities[direction][axis] == sign && domain_.fluid.is_open(cell))
            domain_.crossings.push_back(make_crossing(grid, cell, direction, patch, distance, normal));
  }
}

/// Across a periodic face, a surface that is not repeated cuts a link from one end only.
void DomainBuilder::complete_pairs() {
  const VoxelGrid& grid = domain_.grid();
  std::vector<Crossing> missing;
  for (const Crossing& crossing : domain_.crossings) {
    const Index3 beyond = grid.cell_at(crossing.cell) + domain_.velocities[crossing.direction];
    const auto other = grid.wrapped(beyond);
    const int back = VelocitySet::opposite(crossing.direction);
    if (other && domain_.fluid.is_open(*other) && domain_.crossing_of(*other, back) == nullptr)
      missing.push_back(
          make_crossing(grid, *other, back, crossing.patch, 1 - crossing.fraction, -crossing.unit_normal()));
  }
  if (missing.empty()) return;
  domain_.crossings.insert(domain_.crossings.end(), missing.begin(), missing.end());
  keep_nearest();
}

void DomainBuilder::keep_nearest() {
  std::vector<Crossing>& all = domain_.crossings;
  std::erase_if(all, [&](const Crossing& crossing) { return domain_.fluid.open[crossing.cell] == 0; });
  std::ranges::stable_sort(all, {},
                           [](const Crossing& c) { return std::int64_t{c.cell} * 32 + c.direction; });
  const auto comes_first = [&](const Crossing& a, const Crossing& b) {
    // All but walls act half way, wherever they lie.
    const bool has_wall =
        domain_.patches[a.patch] == Condition::wall || domain_.patches[b.patch] == Condition::wall;
    if ((has_wall || domain_.patches[a.patch] == domain_.patches[b.patch]) &&
        std::abs(a.fraction - b.fraction) > on_surface)
      return a.fraction < b.fraction;
    return domain_.patches[a.patch] < domain_.patches[b.patch];
  };
  std::size_t kept = 0;
  for (const Crossing& crossing : all) {
    if (kept == 0 || all[kept - 1].cell != crossing.cell || all[kept - 1].direction != crossing.direction)
      all[kept++] = crossing;
    else if (comes_first(crossing, all[kept - 1]))
      all[kept - 1] = crossing;
  }
  all.resize(kept);
}

/// A diagonal link that only touches the edge of a solid passes, as it does at a voxel. `find_cuts` blocks it
/// on one side of a box and not on the other. Where another surface meets that edge, it stays blocked.
void DomainBuilder::open_grazes() {
  std::vector<bool> passes(domain_.crossings.size());
  for (const auto& [cell, direction, fraction] : grazes_) {
    if (!has_way_around(domain_, cell, domain_.velocities[direction])) continue;
    const Crossing* const crossing = domain_.crossing_of(domain_.grid().wrapped(cell).value(), direction);
    if (crossing != nullptr && std::abs(crossing->fraction - fraction) < on_surface)
      passes[crossing - domain_.crossings.data()] = true;
  }
  std::size_t kept = 0;
  for (std::size_t n = 0; n < passes.size(); ++n)
    if (!passes[n]) domain_.crossings[kept++] = domain_.crossings[n];
  domain_.crossings.resize(kept);
}

/// A pressure acts as if the domain went on beyond it. So must a wall that ends there, or the corner between
/// them would disturb the flow.
void DomainBuilder::continue_walls() {
  const VoxelGrid& grid = domain_.grid();
  for (Crossing& crossing : domain_.crossings) {
    const auto axis = crossing.normal_axis();
    const Index3 step = domain_.velocities[crossing.direction];
    if (!gives_pressure(domain_.patches[crossing.patch]) || !axis || std::ranges::count(step, 0) == 2)
      continue;
    Index3 outward{};
    outward[*axis] = step[*axis];
    const Index3 cell = grid.cell_at(crossing.cell);
    const auto inner = grid.wrapped(cell - outward);
    const auto wall_on = [&](const Index3& from, const Index3& way) {
      const Crossing* const other = domain_.crossing_of(from, domain_.velocities.find(way));
      return other != nullptr && domain_.patches[other->patch] == Condition::wall ? other : nullptr;
    };
    const Crossing* const twin =
        inner && wall_on(cell, step - outward) != nullptr ? wall_on(*inner, step) : nullptr;
    if (twin != nullptr)
      crossing = {crossing.cell, crossing.direction, twin->patch, twin->fraction, twin->normal};
  }
}

Domain DomainBuilder::finish(bool has_staircase) && {
  cut_at_faces();
  keep_nearest();
  open_grazes();
  complete_pairs();
  if (!has_staircase) continue_walls();
  // Such a link needs no entry: plain bounce-back is right for it, and the cells tell its normal.
  std::erase_if(domain_.crossings, [&](const Crossing& crossing) {
    return crossing.patch == resting_wall && std::abs(crossing.fraction - 0.5) < on_surface &&
           (has_staircase || crossing.normal_axis()) &&
           !domain_.fluid.is_open(domain_.grid().cell_at(crossing.cell) +
                                  domain_.velocities[crossing.direction]);
  });
  domain_.crossings.shrink_to_fit();
  return std::move(domain_);
}

}  // namespace fieldline::lbm
