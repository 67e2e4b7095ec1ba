#include "particles/sph/particle_set.hpp"

namespace fieldline::sph {
namespace {

double tag_of(const WallSite& wall) { return wall.body + tag_faces * wall.faces; }

std::vector<double> body_table(const Context& context, double time) {
  const Basin& basin = *context.model.basin;
  const double interval = stable_step(context.model, context.scheme), speed = context.scheme.sound_speed;
  std::vector<double> table;
  for (const Body& body : basin.bodies) {
    const Pose pose = pose_at(context.model, body, time, interval);
    const Placement back{pose.turn.axis, -pose.turn.radians, {}, {}};
    Vec3 center = context.scaled(pose.anchor);
    for (int axis = 0; axis < 3; ++axis)
      if (basin.grid.is_periodic[axis])
        center[axis] = std::fmod(center[axis], context.grid.cells[axis] * context.grid.edges[axis]);
    for (const Vec3& part :
         {back.apply({1, 0, 0}), back.apply({0, 1, 0}), back.apply({0, 0, 1}), center, pose.velocity / speed,
          context.duration * pose.spin, context.duration / speed * pose.acceleration,
          context.duration * context.duration * pose.spin_rate})
      table.insert(table.end(), {part.x, part.y, part.z});
    table.push_back(body.slips ? 1 : 0);
  }
  return table;
}

}  // namespace

Walls::Walls(const Context& context)
    : particles(context, 0),
      bodies(context.upload(body_table(context, 0))),
      flags(context.device.zeros<std::uint8_t>((context.grid.count() >> flag_shift) + 1)) {
  const Basin& basin = *context.model.basin;
  std::vector<Vec3> centers;
  centers.reserve(basin.bodies.size());
  for (const Body& body : basin.bodies)
    centers.push_back(body.motion ? body.motion(0).apply(basin.anchor_of(body)) : Vec3());
  std::vector<double> rests;
  for (const WallSite& wall : *context.model.walls) {
    if (!basin.bodies[wall.body].motion) continue;
    const Vec3 arm = (basin.position_of(wall.site) - centers[wall.body]) / context.length;
    rests.insert(rests.end(), {arm.x, arm.y, arm.z, tag_of(wall)});
  }
  rests_ = context.upload(rests);
  movers_ = count_of(rests) / 4;
  const int all = count_of(*context.model.walls), part = pieces(all, context.device.ranks().size());
  for (int first = 0; first < all; first += part) {
    load(context, first, std::min(all, first + part), true);
    Host::ParticleArrays resting = particles.arrays(particles.unsorted);
    resting.count = std::clamp(all - movers_ - first, 0, particles.count);
    context.kernels.launch("flag_cells", Grid::covering(resting.count), context.cells, resting, 0, flags);
  }
  if (context.is_split()) {
    resting_flags_ = flags.download();
    load(context, 0, all, false);
  }
  if (movers_ > 0) return;
  particles.sort(context);
  context.device.finish();
  if (!context.is_split()) particles.free_work_space();
}

/// Those that move get their places from `move_walls`.
void Walls::load(const Context& context, int first, int end, bool takes_all) {
  const Basin& basin = *context.model.basin;
  HostColumns given;
  for (int id = first; id < end; ++id) {
    const WallSite& wall = (*context.model.walls)[id];
    const Place place = context.place_of(basin.position_of(wall.site));
    if (takes_all || basin.bodies[wall.body].motion ||
        context.slabs.zone_of(context.slabs.layer_of(place.key)) != zone_beyond)
      given.add(id, place, {}, tag_of(wall));
  }
  if (count_of(given.ids) > particles.capacity()) {
    particles.count = 0;
    particles.grow(context, count_of(given.ids));
    ghosts = context.zeros(particles.sorted.places.size());
  }
  particles.load(context, given);
  if (movers_ > 0) unsorted_keys_ = context.device.upload(given.keys);
}

void Walls::take_slab(const Context& context, double time) {
  ++slabs_taken;
  if (context.is_split()) load(context, 0, count_of(*context.model.walls), false);
  if (context.is_split() && movers_ == 0) particles.sort(context);
  move(context, time);
}

void Walls::move(const Context& context, double time) {
  if (movers_ == 0) return;
  const int first = particles.count - movers_;
  bodies.write(body_table(context, time));
  Host::ParticleArrays arrays = particles.arrays(particles.unsorted);
  arrays.keys = unsorted_keys_;
  context.kernels.launch("move_walls", Grid::covering(movers_), context.cells, context.box, arrays, first,
                         bodies, rests_);
  context.kernels.launch("flag_cells", Grid::covering(movers_), context.cells, arrays, first, flags);
  particles.keys.memory().copy_from(unsorted_keys_.memory());
  particles.sort(context);
}

}  // namespace fieldline::sph
