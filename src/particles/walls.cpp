#include "particles/swarm.hpp"

namespace fieldline::sph {
namespace {

double tag_of(const WallSite& wall) { return wall.body + tag_faces * wall.faces; }

/// Those that move get their places from `move_walls`.
Swarm swarm_of_walls(const Frame& frame) {
  const Basin& basin = *frame.model.basin;
  Placed placed;
  std::vector<double> motions;
  for (const WallSite& wall : *frame.model.walls) {
    frame.place(basin.position_of(wall.site), placed);
    motions.insert(motions.end(), {0, 0, 0, tag_of(wall)});
  }
  return {frame, placed, motions};
}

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
    : swarm(swarm_of_walls(frame)),
      ghosts(frame.device, frame.scheme.precision, swarm.sorted.places.size()),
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
  first_mover_ = swarm.count - count_of(rests) / 4;
  frame.launch("flag_cells", Grid::covering(first_mover_), first_mover_, 0, frame.layout, frame.numbers,
               swarm.loose.places, swarm.keys, flags);
  if (rests.empty()) {
    swarm.sort(frame);
    frame.device.finish();
    swarm.free_work_space();
  } else {
    rests_ = Reals(frame.device, frame.scheme.precision, rests);
    loose_keys_ = frame.device.upload(swarm.keys.download());
  }
}

void Walls::move(const Frame& frame, double time) {
  const int movers = swarm.count - first_mover_;
  bodies.write(body_table(frame, time));
  frame.launch("move_walls", Grid::covering(movers), movers, first_mover_, frame.layout, frame.numbers,
               bodies, rests_, swarm.loose.places, swarm.loose.motions, loose_keys_);
  frame.launch("flag_cells", Grid::covering(movers), swarm.count, first_mover_, frame.layout, frame.numbers,
               swarm.loose.places, loose_keys_, flags);
  swarm.keys.memory().copy_from(loose_keys_.memory());
  swarm.sort(frame);
}

void Walls::update(const Frame& frame, double time, const Swarm& fluid) {
  if (first_mover_ < swarm.count) move(frame, time);
  const Vec3 g = frame.gravity_at(time);
  frame.launch("extrapolate_to_walls", swarm.grid(), swarm.count, g.x, g.y, g.z, frame.layout, frame.numbers,
               bodies, fluid.starts, fluid.sorted.places, fluid.sorted.motions, swarm.keys,
               swarm.sorted.places, swarm.sorted.motions, ghosts);
}

}  // namespace fieldline::sph
