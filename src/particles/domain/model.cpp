#include "fieldline/particles/model.hpp"

namespace fieldline::sph {

Model::Model(Basin its_basin, std::function<Vec3(double)> its_gravity)
    : basin(std::make_shared<const Basin>(std::move(its_basin))),
      walls(std::make_shared<const std::vector<WallSite>>(find_wall_sites(*basin))),
      is_reacting(find_reacting_bodies(*basin, *walls)),
      gravity(std::move(its_gravity)) {}

Pose pose_at(const Model& model, const Body& body, double time, double interval) {
  const Vec3 anchor = model.basin->anchor_of(body);
  if (!body.motion) return {{}, anchor, {}, {}, {}, {}};
  const Placement now = body.motion(std::min(time, model.horizon));
  interval = std::min(interval, model.horizon / 16);
  // The wider difference evens out the corners of a table.
  const double from = std::clamp(time - interval, 0.0, model.horizon - interval), wide = 4 * interval;
  const double middle = std::clamp(time, wide, model.horizon - wide);
  const auto rates_of = [&](const auto& at) {
    return std::pair((at(from + interval) - at(from)) / interval,
                     (at(middle + wide) - 2 * at(middle) + at(middle - wide)) / (wide * wide));
  };
  const auto [velocity, acceleration] = rates_of([&](double at) { return body.motion(at).apply(anchor); });
  const auto [spin, spin_rate] = rates_of([&](double at) { return body.motion(at).radians * now.axis; });
  return {{now.axis, now.radians - body.motion(0).radians, {}, {}},
          now.apply(anchor),
          velocity,
          acceleration,
          spin,
          spin_rate};
}

double artificial_viscosity(const Model& model, const Scheme& scheme) {
  return scheme.artificial_viscosity * model.basin->support / 2 * scheme.sound_speed /
         (2 * (model.basin->dimensions + 2));
}

double stable_step(const Model& model, const Scheme& scheme, double cfl_speed) {
  const double length = model.basin->support / 2;
  // The fastest viscous mode decays at about 19 nu / h^2, and walls that hold the fluid add to that.
  double rate = cfl_speed * scheme.sound_speed / length +
                10 * (model.viscosity + artificial_viscosity(model, scheme)) / (length * length);
  const double of_fluid = rate;
  for (const Basin::Mover& mover : model.basin->movers)
    if (const Body& body = model.basin->bodies[mover.body]; body.free)
      // A light body rings on the fluid beside it. The factor leaves a margin of a quarter.
      rate = std::max(
          {rate, highest_rate(*body.free), 0.8 * (1 + model.density / body.densest_fluid) * of_fluid});
  return scheme.courant / rate;
}

}  // namespace fieldline::sph
