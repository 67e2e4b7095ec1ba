#include "particles/swarm.hpp"

namespace fieldline::sph {
namespace {

double tag_of(const WallSite& wall) { return wall.body + tag_faces * wall.faces; }

std::vector<double> body_table(const Frame& frame, double time) {
  const Basin& basin = *frame.model.basin;
  const double interval = stable_step(frame.model, frame.scheme), speed = frame.scheme.sound_speed;
  std::vector<double> table;
  for (const Body& body : basin.bodies) {
    const Pose pose = pose_at(frame.model, body, time, interval);
    const Placement back{pose.turn.axis, -pose.turn.radians, {}, {}};
    Vec3 center = frame.scaled(pose.anchor);
    for (int axis = 0; axis < 3; ++axis)
      if (basin.grid.is_periodic[axis])
        center[axis] = std::fmod(center[axis], frame.grid.cells[axis] * frame.grid.edges[axis]);
    for (const Vec3& part :
         {back.apply({1, 0, 0}), back.apply({0, 1, 0}), back.apply({0, 0, 1}), center, pose.velocity / speed,
          frame.duration * pose.spin, frame.duration / speed * pose.acceleration,
          frame.duration * frame.duration * pose.spin_rate})
      table.insert(table.end(), {part.x, part.y, part.z});
    table.push_back(body.slips ? 1 : 0);
  }
  return table;
}

}  // namespace

Walls::Walls(const Frame& frame)
    : swarm(frame, 0),
      bodies(frame.device, frame.scheme.precision, body_table(frame, 0)),
      flags(frame.device.zeros<std::uint8_t>((frame.grid.count() >> flag_shift) + 1)) {
  const Basin& basin = *frame.model.basin;
  std::vector<Vec3> centers;
  centers.reserve(basin.bodies.size());
  for (const Body& body : basin.bodies)
    centers.push_back(body.motion ? body.motion(0).apply(basin.anchor_of(body)) : Vec3());
  std::vector<double> rests;
  for (const WallSite& wall : *frame.model.walls) {
    if (!basin.bodies[wall.body].motion) continue;
    const Vec3 arm = (basin.position_of(wall.site) - centers[wall.body]) / frame.length;
    rests.insert(rests.end(), {arm.x, arm.y, arm.z, tag_of(wall)});
  }
  rests_ = Reals(frame.device, frame.scheme.precision, rests);
  movers_ = count_of(rests) / 4;
  const int all = count_of(*frame.model.walls), share = pieces(all, frame.device.ranks().size());
  for (int first = 0; first < all; first += share) {
    load(frame, first, std::min(all, first + share), true);
    const int resting = std::clamp(all - movers_ - first, 0, swarm.count);
    frame.launch("flag_cells", Grid::covering(resting), resting, 0, frame.layout, frame.numbers,
                 swarm.loose.places, swarm.keys, flags);
  }
  if (frame.is_split()) {
    resting_flags_ = flags.download();
    load(frame, 0, all, false);
  }
  if (movers_ > 0) return;
  swarm.sort(frame);
  frame.device.finish();
  if (!frame.is_split()) swarm.free_work_space();
}

/// Those that move get their places from `move_walls`.
void Walls::load(const Frame& frame, int first, int end, bool takes_all) {
  const Basin& basin = *frame.model.basin;
  Placed placed;
  std::vector<double> motions;
  std::vector<int> ids;
  for (int id = first; id < end; ++id) {
    const WallSite& wall = (*frame.model.walls)[id];
    frame.place(basin.position_of(wall.site), placed);
    if (takes_all || basin.bodies[wall.body].motion ||
        frame.slabs.zone_of(frame.slabs.layer_of(placed.keys.back())) != zone_beyond) {
      motions.insert(motions.end(), {0, 0, 0, tag_of(wall)});
      ids.push_back(id);
    } else {
      placed.drop_last();
    }
  }
  if (count_of(ids) > swarm.capacity()) {
    swarm.count = 0;
    swarm.grow(frame, count_of(ids));
    frame.set_layout(layout_wall_stride, swarm.stride);
    ghosts = Reals(frame.device, frame.scheme.precision, swarm.sorted.places.size());
  }
  swarm.load(frame, placed, motions, ids);
  if (movers_ > 0) loose_keys_ = frame.device.upload(placed.keys);
}

void Walls::take_slab(const Frame& frame, double time) {
  ++slabs_taken;
  if (frame.is_split()) load(frame, 0, count_of(*frame.model.walls), false);
  if (frame.is_split() && movers_ == 0) swarm.sort(frame);
  move(frame, time);
}

void Walls::move(const Frame& frame, double time) {
  if (movers_ == 0) return;
  const int first = swarm.count - movers_;
  bodies.write(body_table(frame, time));
  frame.launch("move_walls", Grid::covering(movers_), movers_, first, frame.layout, frame.numbers, bodies,
               rests_, swarm.loose.places, swarm.loose.motions, loose_keys_);
  frame.launch("flag_cells", Grid::covering(movers_), swarm.count, first, frame.layout, frame.numbers,
               swarm.loose.places, loose_keys_, flags);
  swarm.keys.memory().copy_from(loose_keys_.memory());
  swarm.sort(frame);
}

void Walls::extrapolate(const Frame& frame, double time, const Swarm& fluid) const {
  const Vec3 g = frame.gravity_at(time);
  frame.launch("extrapolate_to_walls", swarm.grid(), swarm.count, g.x, g.y, g.z, frame.layout, frame.numbers,
               bodies, fluid.starts, fluid.sorted.places, fluid.sorted.motions, swarm.keys,
               swarm.sorted.places, swarm.sorted.motions, ghosts);
}

}  // namespace fieldline::sph
