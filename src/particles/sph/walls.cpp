#include "particles/sph/walls.hpp"

#include "fieldline/base/lists.hpp"

namespace fieldline::sph {
namespace {

double tag_of(const Basin& basin, int body) { return basin.bodies[body].slips ? -body - 1 : body + 1; }

std::size_t count_fixed(const Model& model) {
  return std::ranges::count_if(*model.walls,
                               [&](const WallSite& wall) { return !model.basin->bodies[wall.body].moves(); });
}

void add_row(const Context& context, int body, const Pose& pose, const Drive& drive,
             std::vector<double>& table) {
  const Basin& basin = *context.model.basin;
  const Placement back{pose.turn.axis, -pose.turn.radians, {}, {}};
  Vec3 center = context.scaled(pose.anchor);
  for (int axis = 0; axis < 3; ++axis)
    if (basin.grid.is_periodic[axis])
      center[axis] = std::fmod(center[axis], context.grid.cells[axis] * context.grid.edges[axis]);
  for (const Vec3& part :
       {back.apply({1, 0, 0}), back.apply({0, 1, 0}), back.apply({0, 0, 1}), center,
        pose.velocity / context.scheme.sound_speed, context.duration * pose.spin,
        pose.acceleration / context.acceleration(), context.duration * context.duration * pose.spin_rate})
    table.insert(table.end(), {part.x, part.y, part.z});
  table.insert(
      table.end(),
      {tag_of(basin, body), context.model.is_reacting[body] ? 1.0 : 0, basin.bodies[body].free ? 1.0 : 0,
       drive.rim > 0 ? drive.rim_head / drive.rim / context.pressure : 0, std::min(drive.rim, 1.0)});
}

}  // namespace

LoadSums::LoadSums(const Context& context, std::span<const int> bodies)
    : items(context.zeros(load_size * bodies.size())), context_(context) {
  std::vector<int> ends;
  for (int n = 0; n < count_of(bodies); ++n)
    if (owners_.empty() || owners_.back() != bodies[n] || n - ends.back() == 128) {
      ends.push_back(n);
      owners_.push_back(bodies[n]);
    }
  ends.push_back(count_of(bodies));
  ends_ = context.device.upload(ends);
  sums_ = context.zeros(load_size * owners_.size());
}

std::vector<Drive> LoadSums::totals() const {
  const Basin& basin = *context_.model.basin;
  std::vector<Drive> drives(basin.bodies.size());
  if (owners_.empty()) return drives;
  context_.kernels.launch("sum_loads", Grid::covering(sums_.size()), count_of(owners_), ends_, items, sums_);
  std::vector<double> parts = sums_.download();
  context_.device.ranks().sum(parts);
  const double torque = context_.pressure * basin.volume();
  for (std::size_t n = 0; n < owners_.size(); ++n) {
    const double* const part = &parts[load_size * n];
    Drive& drive = drives[owners_[n]];
    drive = {drive.load + Load{torque / context_.length * vector_at(part + load_force),
                               torque * vector_at(part + load_torque)},
             drive.rim + part[load_rim], drive.rim_head + context_.pressure * part[load_rim_head]};
  }
  return drives;
}

Walls::Walls(const Context& context, const Movers& movers)
    : fixed(context, 0),
      moving(context, 0),
      context_(context),
      movers_(movers),
      fixed_sites_(std::span(*context.model.walls).first(count_fixed(context.model))),
      moving_sites_(std::span(*context.model.walls).subspan(fixed_sites_.size())),
      fixed_flags_(context.device.zeros<std::uint8_t>((context.grid.count() >> flag_shift) + 1)),
      moving_flags_(context.device.zeros<std::uint8_t>(fixed_flags_.size())),
      moving_loads_(context,
                    transformed(moving_sites_, [](const WallSite& wall) -> int { return wall.body; })) {
  const Basin& basin = *context.model.basin;
  bodies = context.upload(body_table());
  const auto centers =
      transformed(indices(count_of(basin.bodies)), [&](int body) { return movers.pose_of(body).anchor; });
  std::vector<double> rests;
  for (const WallSite& wall : moving_sites_) {
    int row = wall.body, first = count_of(basin.bodies);
    for (const Paddle& paddle : movers.paddles) {
      const int axis = paddle.face.up.axis, layers = basin.grid.size[axis];
      if (paddle.face.paddle == wall.body) row = first + std::clamp(wall.site[axis], 0, layers - 1);
      first += layers;
    }
    const Vec3 arm = (wall.position(basin) - centers[wall.body]) / context.length;
    rests.insert(rests.end(), {arm.x, arm.y, arm.z, 1.0 * row, wall.fraction});
  }
  rests_ = context.upload(rests);
  if (moving_sites_.empty()) {
    moving.starts = {};
  } else {
    moving.grow(context, count_of(moving_sites_));
    moving.count = moving.capacity();
    moving.unsorted.ids.write(indices(moving.count));
  }
  take_slab();
}

std::vector<double> Walls::body_table() const {
  std::vector<double> table;
  for (int body = 0; body < count_of(movers_.drives); ++body)
    add_row(context_, body, movers_.pose_of(body), movers_.drives[body], table);
  for (const Paddle& paddle : movers_.paddles)
    for (const Pose& pose : paddle.layer_poses(movers_.time, movers_.step))
      add_row(context_, paddle.face.paddle, pose, {}, table);
  return table;
}

void Walls::take_slab() {
  if (slabs_taken++ > 0 && !context_.is_split()) return;
  const Basin& basin = *context_.model.basin;
  HostColumns given;
  for (int id = 0; id < count_of(fixed_sites_); ++id) {
    const WallSite& wall = fixed_sites_[id];
    const Place place = context_.place_of(wall.position(basin));
    if (context_.slabs.zone_of(context_.slabs.layer_of(place.key)) != zone_beyond)
      given.add(id, place, wall.fraction, {}, tag_of(basin, wall.body));
  }
  fixed.count = 0;
  fixed.grow(context_, count_of(given.ids));
  fixed.load(context_, given);
  fixed.sort(context_);
  context_.kernels.launch("flag_cells", fixed.grid(), context_.cells, fixed_set());
  context_.device.finish();
  fixed.free_work_space();
}

void Walls::move(Host::Flow flow) {
  if (moving.count == 0) return;
  bodies.write(body_table());
  flow.moving.particles = moving.arrays(moving.unsorted);
  context_.kernels.launch("move_walls", moving.grid(), flow, context_.box, rests_);
  moving.sort(context_);
  context_.kernels.launch("clear_flags", Grid::covering(moving_flags_.size(), 256), count_of(moving_flags_),
                          moving_flags_);
  context_.kernels.launch("flag_cells", moving.grid(), context_.cells, moving_set());
}

std::vector<Drive> Walls::load_moving(const Host::Flow& flow, const Host::Stresses& stresses) const {
  context_.kernels.launch("load_walls", moving.grid(), flow, stresses, moving.arrays(moving.sorted), 0,
                          moving_loads_.items);
  return moving_loads_.totals();
}

}  // namespace fieldline::sph
