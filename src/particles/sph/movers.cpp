#include "particles/sph/movers.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"
#include "ranks/archive.hpp"

namespace fieldline::bodies {

static void pack(Packer& packer, Motion& motion) {
  packer(motion.center, motion.velocity, motion.acceleration, motion.rotation, motion.spin, motion.spin_rate);
}

}  // namespace fieldline::bodies

namespace fieldline::sph {

static void pack(Packer& packer, Drive& drive) {
  packer(drive.load.force, drive.load.torque, drive.rim, drive.rim_head);
}
static void pack(Packer& packer, Paddle::State& state) {
  packer(state.offset, state.velocity, state.acceleration, state.yielding, state.still_push);
}

Paddle::Paddle(const Model& model, const WaveFace& its_face)
    : face(its_face),
      model_(model),
      inward_(-vector_of(step_through(face.face))),
      anchor_(model.basin->anchor_of(model.basin->bodies[face.paddle])) {
  if (face.waves.components.empty()) return;
  const Basin& basin = *model.basin;
  sheet_.emplace(
      face.waves, std::vector<double>(), transformed(indices(basin.grid.size[face.up.axis]), [&](int layer) {
        return face.up.sign * basin.position_of({layer, layer, layer})[face.up.axis] - face.section.bed;
      }));
}

void Paddle::advance(double time, double step, Vec3 push) {
  const Sea& sea = face.waves.sea;
  const double speed = std::sqrt(sea.gravity * sea.depth);
  if (time == 0) state.still_push = -dot(push, inward_);
  const double excess = ((-dot(push, inward_) - state.still_push) / model_.density -
                         face.section.width * face.waves.thrust(time)) /
                        face.section.area;
  // Its impedance matches that of the zone. It has the least mass with which sound does not shake it.
  const double impedance = 0.83 * speed, mass = 0.75 * model_.basin->support;
  state.yielding = (mass * state.yielding - step * excess) / (mass + step * impedance);
  // It returns to the middle too slowly to reflect, until it nears the end of its stroke.
  const double back = speed / (60 * sea.depth) * (1 + std::pow(2.2 * state.offset / sea.depth, 8));
  const double velocity = (state.yielding - back * state.offset) / (1 + step * back);
  state.acceleration = (velocity - std::exchange(state.velocity, velocity)) / step;
  state.offset += step * velocity;
}

Pose Paddle::pose() const {
  return {{}, anchor_ + state.offset * inward_, state.velocity * inward_, state.acceleration * inward_, {},
          {}};
}

std::vector<Pose> Paddle::layer_poses(double time, double step) const {
  std::vector<Pose> poses(model_.basin->grid.size[face.up.axis], pose());
  if (!sheet_) return poses;
  const std::vector<double> before = sheet_->displacements(time - step), now = sheet_->displacements(time),
                            after = sheet_->displacements(time + step);
  for (std::size_t n = 0; n < poses.size(); ++n) {
    poses[n].anchor = poses[n].anchor + now[n] * inward_;
    poses[n].velocity = poses[n].velocity + (now[n] - before[n]) / step * inward_;
    poses[n].acceleration =
        poses[n].acceleration + (after[n] - 2 * now[n] + before[n]) / (step * step) * inward_;
  }
  return poses;
}

Movers::Movers(const Model& model, double interval)
    : drives(model.basin->bodies.size()),
      step(interval),
      model_(model),
      free_(indices_where(count_of(model.basin->bodies),
                          [&](int body) { return model.basin->bodies[body].free.has_value(); })),
      dynamics_(transformed(free_, [&](int body) { return model.basin->bodies[body].free.value(); })),
      collisions_(*model.basin) {
  for (const WaveFace& face : model.wave_faces) paddles.emplace_back(model, face);
  find_snap_rate();
  if (collisions_.overlap)
    throw InputError("a free body reaches into a wall or another solid at {} m",
                     format_point(collisions_.overlap->point));
}

Pose Movers::pose_of(int body) const {
  if (model_.basin->bodies[body].free) {
    const bodies::Motion& motion = dynamics_.motions[position_in(free_, body)];
    const auto [acceleration, spin_rate] = smoothed_[position_in(free_, body)];
    const Placement turn = motion.placement_from({});
    return {{turn.axis, turn.radians, {}, {}},
            motion.center,
            motion.velocity,
            acceleration,
            motion.spin,
            spin_rate};
  }
  for (const Paddle& paddle : paddles)
    if (paddle.face.paddle == body) return paddle.pose();
  return pose_at(model_, model_.basin->bodies[body], time, step);
}

Placement Movers::placement_of(int body) const {
  const Body& own = model_.basin->bodies[body];
  if (own.motion) return own.motion(std::min(time, model_.horizon));
  const Pose pose = pose_of(body);
  const Vec3 start = model_.basin->anchor_of(own);
  return {pose.turn.axis, pose.turn.radians, start, pose.anchor - start};
}

std::vector<Placement> Movers::placements() const {
  return transformed(indices(count_of(drives)), [this](int body) { return placement_of(body); });
}

void Movers::advance_to(double end) {
  const std::vector<bodies::Contact> contacts = collisions_.find([this](int body) { return pose_of(body); });
  step = end - time;
  Vec3 gravity = model_.gravity(std::min(time, model_.horizon));
  if (model_.basin->dimensions == 2) gravity.z = 0;
  dynamics_.advance(step, gravity, transformed(free_, [this](int body) { return drives[body].load; }),
                    contacts);
  for (std::size_t n = 0; n < free_.size(); ++n) {
    auto& [acceleration, spin_rate] = smoothed_[n];
    acceleration = acceleration + (dynamics_.motions[n].acceleration - acceleration) / 6;
    spin_rate = spin_rate + (dynamics_.motions[n].spin_rate - spin_rate) / 6;
  }
  for (Paddle& paddle : paddles) paddle.advance(time, step, drives[paddle.face.paddle].load.force);
  time = end;
  find_snap_rate();
}

void Movers::find_snap_rate() {
  snap_rate = 0;
  for (int n = 0; n < count_of(free_); ++n) snap_rate = std::max(snap_rate, dynamics_.snap_rate(n));
}

void Movers::serialize(Archive& archive) {
  std::vector<Paddle::State> states = transformed(paddles, [](const Paddle& paddle) { return paddle.state; });
  archive.members("movers")("step", step)("drives", drives)("paddles", states)("motions", dynamics_.motions)(
      "last_step", dynamics_.last_step)("smoothed", smoothed_);
  for (std::size_t n = 0; n < paddles.size(); ++n) paddles[n].state = states.at(n);
  find_snap_rate();
}

}  // namespace fieldline::sph
