#include "lbm/boundaries/wall_load.hpp"

namespace fieldline::lbm {
namespace {

void add_force(Load& load, Vec3 force, Vec3 arm) { load = load + Load{force, cross(arm, force)}; }

}  // namespace

WallLoad::WallLoad(const FlowModel& model, const std::vector<Patch>& patches, std::span<const Seam> seams,
                   int index, std::optional<Vec3> center)
    : sums(center ? 6 : 3),
      model_(model),
      patches_(patches),
      patch_(patches.at(index)),
      center_(center),
      acceleration_(model.acceleration()) {
  for (int link = 0; link < patch_.count(); ++link) {
    if (patch_.share(link) == 0) continue;
    add_weight(patch_, link, patch_.share(link) * patch_.way(link), patch_.place(link));
    if (dot(patch_.way(link), patch_.way(link)) == 1) add_face(link);
  }
  for (int level = 0; level < count_of(seams); ++level)
    for (const Seam::Stitch& stitch : seams[level].stitches)
      if (stitch.wall != nullptr && stitch.wall->patch == index) add_step(stitch, level);
  if (acceleration_.varies_in_time()) return;
  constant_ = constant_ + on_slivers(0);
  slivers_ = {};
}

Vec3 WallLoad::arm_to(Vec3 place) const {
  const VoxelGrid& grid = model_.domain->grid();
  Vec3 arm = place - center_.value_or(place);
  for (int axis = 0; axis < 3; ++axis)
    if (grid.is_periodic[axis]) arm[axis] = std::remainder(arm[axis], grid.size[axis] * grid.spacing);
  return arm;
}

void WallLoad::add_weight(const Patch& owner, int link, Vec3 force, Vec3 place) {
  std::vector<double>& own = weights[owner.index];
  own.resize(std::size_t{1} * sums * owner.count());
  const Vec3 torque = cross(arm_to(place), force);
  for (int n = 0; n < sums; ++n)
    own[std::size_t{1} * n * owner.count() + link] += n < 3 ? force[n] : torque[n - 3];
}

void WallLoad::add_area(Vec3 area, Vec3 place) {
  add_force(per_pressure_, area, arm_to(place));
  add_force(constant_, dot(model_.hydrostatic_gradient(), place) * area, arm_to(place));
}

/// It closes the wall where that passes from one level to the next, and bears the pressure at a link nearby.
void WallLoad::add_step(const Seam::Stitch& stitch, int coarse_level) {
  const VelocitySet& velocities = model_.domain->velocities;
  const int link = patch_.link_of(coarse_level + (stitch.is_wall_fine ? 1 : 0), *stitch.wall);
  const double share = std::ldexp(1.0, -coarse_level * (velocities.dimensions() - 1));
  add_weight(patch_, link, share / (6 * velocities.weight(stitch.wall->direction)) * stitch.link_area,
             patch_.place(link));
  for (const auto& [place, area] : stitch.faces)
    add_area(share * model_.cell_volume() / model_.domain->grid().spacing * area, place);
}

/// That of the cell which this link along an axis crosses.
void WallLoad::add_face(int link) {
  const Domain& domain = patch_.domain(link);
  const VoxelGrid& grid = domain.grid();
  const Crossing& own = patch_.crossing(link);
  const Index3 cell = grid.cell_at(own.cell);
  const Vec3 way = patch_.way(link), face = grid.center_of(cell) + grid.spacing / 2 * way,
             gradient = model_.hydrostatic_gradient();
  const double depth = domain.sliver_depth(own),
               face_area = patch_.share(link) * model_.cell_volume() / model_.domain->grid().spacing;

  // Where the patch meets another, that one's sliver lengthens it, and its own sliver has an end. Diagonal
  // links also press along the wall, in pairs that cancel but for the last.
  Vec3 edge, unpaired;
  for (int direction = 1; direction < domain.velocities.count(); ++direction) {
    const Index3 step = domain.velocities[direction];
    if (!domain.velocities.is_axial(direction) || dot(vector_of(step), way) != 0) continue;
    const Crossing* const other = domain.crossing_of(cell, direction);
    if (other != nullptr ? other->patch == own.patch : domain.fluid.is_open(cell + step)) continue;
    edge = edge + (other != nullptr ? domain.sliver_depth(*other) : 0) * way - depth * vector_of(step);
    complete_diagonals(link, direction);
    unpaired = unpaired + vector_of(step) / 6;
  }
  add_weight(patch_, link, patch_.share(link) * face_area / patch_.flux_area(link) * (edge - unpaired), face);
  add_area(face_area * (way + edge), face);
  if (depth == 0) return;
  const double volume = depth * face_area * grid.spacing;
  add_force(constant_, volume * gradient, arm_to(face));
  if (slivers_.empty() || acceleration_.varies_in_space()) slivers_.push_back({face});
  slivers_.back().volume += volume;
  slivers_.back().moment = slivers_.back().moment + volume * arm_to(face);
}

/// A link through the corner between two patches belongs to one of them, but both need it. The one that lacks
/// it counts that of an inlet or outlet as its own. Another wall's carries that wall's friction, so it then
/// counts its neighbour's twice.
void WallLoad::complete_diagonals(int link, int edge_direction) {
  const Domain& domain = patch_.domain(link);
  const Crossing& own = patch_.crossing(link);
  const Index3 cell = domain.grid().cell_at(own.cell), outward = domain.velocities[edge_direction];
  const auto neighbour = domain.grid().wrapped(cell - outward);
  const auto is_own = [&](const Index3& from, const Index3& step) {
    const Crossing* const crossing = domain.crossing_of(from, domain.velocities.find(step));
    return crossing != nullptr && crossing->patch == own.patch ? crossing : nullptr;
  };
  for (int direction = 1; neighbour && direction < domain.velocities.count(); ++direction) {
    const Index3 step = domain.velocities[direction];
    const Vec3 across = vector_of(step - outward);
    if (dot(across, vector_of(outward)) != 0 || dot(across, patch_.way(link)) != 1 ||
        is_own(cell, step) != nullptr)
      continue;
    const Crossing *const twin = is_own(*neighbour, step), *const corner =
                                                               domain.crossing_of(cell, direction);
    if (twin == nullptr) continue;
    const Crossing& counted =
        corner != nullptr && is_inlet_or_outlet(domain.patches[corner->patch]) ? *corner : *twin;
    const Patch& owner = patches_[counted.patch];
    // A link along three axes may be reached from two faces of the cell.
    const Index3 third = step - outward - domain.velocities[own.direction];
    const double fraction = third != Index3{} && is_own(cell, third) != nullptr ? 0.5 : 1;
    add_weight(owner, owner.link_of(patch_.level_of(link), counted),
               patch_.share(link) * fraction * vector_of(step),
               domain.place_of(*twin) + domain.grid().spacing * vector_of(outward));
  }
}

Load WallLoad::on_slivers(double time) const {
  Load load;
  for (const auto& [place, volume, moment] : slivers_) {
    const Vec3 force = model_.density * acceleration_.at(place, time);
    load = load + Load{volume * force, cross(moment, force)};
  }
  return load;
}

Load WallLoad::beside_exchange(double pressure, double time) const {
  return Load{pressure * per_pressure_.force, pressure * per_pressure_.torque} + constant_ + on_slivers(time);
}

}  // namespace fieldline::lbm
