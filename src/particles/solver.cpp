#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"
#include "particles/solver_state.hpp"

namespace fieldline::sph {
namespace {

void add_motion(const Frame& frame, Vec3 velocity, double pressure, std::vector<double>& motions) {
  const Vec3 scaled = velocity / frame.scheme.sound_speed;
  motions.insert(motions.end(), {scaled.x, scaled.y, frame.model.basin->dimensions == 3 ? scaled.z : 0,
                                 pressure / frame.pressure});
}

void check_particles(const Frame& frame, const Particles& particles, double time) {
  const std::size_t count = particles.ids.size();
  if (count == 0 || std::ssize(particles.ids) > frame.fluid_count || particles.positions.size() != count ||
      particles.velocities.size() != count || particles.pressures.size() != count)
    throw InputError(
        "the fluid needs an id, a position, a velocity and a pressure for each of 1 to {} particles",
        frame.fluid_count);
  const Basin& basin = *frame.model.basin;
  const auto is_buried = basin.burial_at(std::min(time, frame.model.horizon));
  const double sound = frame.scheme.sound_speed, most_pressure = 0.4 * frame.model.density * sound * sound;
  for (std::size_t n = 0; n < count; ++n) {
    const Vec3 position = particles.positions[n];
    bool is_inside = norm(position) < 1e6 * (norm(basin.box.lower) + basin.box.diagonal());
    for (int axis = 0; axis < basin.dimensions; ++axis)
      is_inside = is_inside && (basin.grid.is_periodic[axis] ||
                                (position[axis] >= basin.box.lower[axis] - basin.spacing[axis] &&
                                 position[axis] <= basin.box.upper[axis] + basin.spacing[axis]));
    if (!is_inside || is_buried(position))
      throw InputError("particle {} would be at {} m, {}", particles.ids[n], format_point(position),
                       is_inside ? "within a solid" : "outside the domain");
    if (!(norm(particles.velocities[n]) < sound && std::abs(particles.pressures[n]) < most_pressure))
      throw InputError(
          "particle {} would have {:.3g} m/s and {:.3g} Pa, but a speed of sound of {:.3g} m/s allows less "
          "than that speed, and {:.3g} Pa; raise particles.sound_speed",
          particles.ids[n], norm(particles.velocities[n]), particles.pressures[n], sound, most_pressure);
  }
}

}  // namespace

Particles sorted_by_id(const Particles& particles) {
  Particles sorted;
  if (particles.ids.empty()) return sorted;
  for (const int n : invert(particles.ids, std::ranges::max(particles.ids) + 1).items) {
    sorted.ids.push_back(particles.ids[n]);
    sorted.positions.push_back(particles.positions[n]);
    sorted.velocities.push_back(particles.velocities[n]);
    sorted.pressures.push_back(particles.pressures[n]);
  }
  return sorted;
}

Footprint estimate_footprint(const DeviceInfo& device, const Basin& basin, double fluid, double walls,
                             Precision precision) {
  const double number = static_cast<double>(size_of(precision)), quad = 4 * number;
  const double cells = CellGrid(basin, device, fluid).count();
  // Two copies of place, motion and id; key and order, and their copies in the sort.
  const double swarm = 4 * quad + 6 * 4;
  const bool has_loads = std::ranges::any_of(basin.bodies, &Body::is_metered);
  // Walls at rest give up their second copy before the fluid comes.
  const double wall =
      quad + (basin.movers.empty() ? 2 * quad + 2 * 4 : swarm + quad + 4) + (has_loads ? 6 * number : 0);
  return {std::max(fluid * (swarm + 4) + walls * wall, walls * (swarm + quad)) +
              cells * (2 * 4 + 1.0 / (1 << flag_shift)),
          std::max({fluid * quad, walls * 6 * number, cells * 4})};
}

Solver::State::State(const Device& device, const Model& model, const Scheme& scheme)
    : frame(device, model, scheme),
      walls(frame),
      fluid(frame, 0),
      scanner(device),
      surveys(device, scheme.precision, std::size_t{survey_size} * survey_items),
      border(device) {
  size_work_space();
  load([&](const Visit& visit) {
    const Basin& basin = *model.basin;
    const std::vector<double> heads = hydrostatic_heads(basin, model.gravity(0));
    int id = 0;
    Vec3 position;
    const std::function<std::pair<Vec3, double>()> start = [&] {
      return std::pair(model.initial_velocity ? model.initial_velocity(position) : Vec3(),
                       model.initial_pressure ? model.initial_pressure(position) : model.density * heads[id]);
    };
    basin.for_each_fluid_site([&](const Index3& site) {
      position = basin.position_of(site);
      visit(id, position, start);
      ++id;
    });
  });
}

void Solver::State::load(const std::function<void(const Visit&)>& for_each) {
  Placed placed;
  std::vector<double> motions;
  std::vector<int> ids;
  for_each([&](int id, Vec3 position, const auto& velocity_and_pressure) {
    frame.place(position, placed);
    if (frame.is_split() &&
        !is_needed_in(frame.slabs.zone_of(frame.slabs.layer_of(placed.keys.back())), placed.keys.back()))
      return placed.drop_last();
    const auto [velocity, pressure] = velocity_and_pressure();
    add_motion(frame, velocity, pressure, motions);
    ids.push_back(id);
  });
  fluid.count = 0;
  reserve(count_of(ids));
  fluid.load(frame, placed, motions, ids);
  settle(0);
}

void Solver::State::settle(double step) {
  fluid.sort(frame);
  if (frame.is_split()) find_border();
  walls.move(frame, time);
  walls.extrapolate(frame, time, fluid);
  if (frame.is_split())
    accelerate_and_share(step);
  else
    accelerate(frame.device.queue(), zone_core, step);
  std::swap(fluid.loose.motions, fluid.sorted.motions);
  take_census(scanner.reduce(paces, fluid.count, Reduction::maximum));
}

void Solver::State::kick(double step) const {
  frame.launch("kick_fluid", fluid.grid(), fluid.count, fluid.stride, step / 2 / frame.duration,
               fluid.loose.places, fluid.sorted.places, fluid.sorted.motions);
}

void Solver::State::drift(const Queue& queue, int zone, double step) const {
  const Vec3 g = frame.gravity_at(time + step / 2);
  frame.launch("drift_fluid", queue, fluid.grid(), fluid.count, border.zones, zone, step / 2 / frame.duration,
               std::min(pace - 1, 0.1), g.x, g.y, g.z, frame.layout, frame.numbers, fluid.starts,
               fluid.sorted.places, fluid.sorted.motions, walls.flags, walls.swarm.starts,
               walls.swarm.sorted.places, walls.swarm.sorted.motions, fluid.loose.places, fluid.loose.motions,
               fluid.keys);
}

void Solver::State::accelerate(const Queue& queue, int zone, double step) const {
  const Vec3 g = frame.gravity_at(time);
  frame.launch("accelerate_fluid", queue, fluid.grid(), fluid.count, border.zones, zone,
               step / 2 / frame.duration, g.x, g.y, g.z, frame.layout, frame.numbers, fluid.starts,
               fluid.sorted.places, fluid.sorted.motions, walls.flags, walls.swarm.starts,
               walls.swarm.sorted.places, walls.ghosts, fluid.loose.places, fluid.loose.motions, fluid.keys,
               paces);
}

void Solver::State::take_census(double own_pace) {
  fluid.starts.read({&fluid.count, 1}, frame.grid.count());
  const std::vector<double> all =
      frame.device.ranks().gather_all(std::vector<double>{own_pace, 1.0 * (fluid.count - border.ghosts)});
  pace = 1, total = largest_share = 0;
  for (std::size_t n = 0; n < all.size(); n += 2) {
    pace = std::isnan(all[n]) ? Bounds::infinity : std::max(pace, all[n]);
    total += static_cast<int>(all[n + 1]);
    largest_share = std::max(largest_share, static_cast<int>(all[n + 1]));
  }
  if (!(pace < 1e29))
    throw RunError(
        "the flow blew up at {:.4g} s, in step {}: a particle passed twice the speed of sound, which is "
        "{:.3g} m/s, or its density changed by half. Raise the speed of sound or shorten the step, and see "
        "that no moving wall traps the fluid",
        time, steps, frame.scheme.sound_speed);
}

Solver::Solver(const Device& device, const Model& model, const Scheme& scheme)
    : state_(std::make_unique<State>(device, model, scheme)) {}

Solver::~Solver() = default;

double Solver::stable_step() const {
  return sph::stable_step(state_->frame.model, state_->frame.scheme, state_->pace);
}

void Solver::step_to(double time) {
  State& state = *state_;
  const double step = time - state.time;
  if (!(step > 0)) throw InputError("a step from {} s must go forward, not to {} s", state.time, time);
  state.rebalance();
  state.kick(step);
  std::swap(state.fluid.loose.ids, state.fluid.sorted.ids);
  if (state.frame.is_split())
    state.drift_and_migrate(step);
  else
    state.drift(state.frame.device.queue(), zone_core, step);
  state.time = time, ++state.steps;
  state.settle(step);
}

void Solver::set_particles(const Particles& particles) {
  State& state = *state_;
  check_particles(state.frame, particles, state.time);
  state.load([&](const State::Visit& visit) {
    for (std::size_t n = 0; n < particles.ids.size(); ++n)
      visit(particles.ids[n], particles.positions[n],
            [&] { return std::pair(particles.velocities[n], particles.pressures[n]); });
  });
}

void Solver::step_towards(double goal) {
  const double count = std::ceil((goal - time()) / stable_step());
  step_to(count <= 1 ? goal : time() + (count < 1e9 ? (goal - time()) / count : stable_step()));
}

void Solver::advance_to(double goal) {
  while (time() < goal) step_towards(goal);
}

const Model& Solver::model() const { return state_->frame.model; }
double Solver::time() const { return state_->time; }
std::int64_t Solver::steps() const { return state_->steps; }
int Solver::count() const { return state_->total; }
const Communicator& Solver::ranks() const { return state_->frame.device.ranks(); }
int Solver::largest_share() const { return state_->largest_share; }
std::size_t Solver::halo_bytes() const { return state_->border.sent_bytes; }
int Solver::rebalancings() const { return state_->rebalancings; }
int Solver::lost() const { return state_->frame.fluid_count - count(); }

std::size_t Solver::device_bytes() const {
  return state_->fluid.device_bytes() + state_->walls.device_bytes() +
         bytes_of(state_->paces, state_->surveys);
}

Particles Solver::particles() const {
  const Frame& frame = state_->frame;
  const Swarm& fluid = state_->fluid;
  const std::vector<double> places = fluid.download(frame, fluid.sorted.places, fluid.loose.motions),
                            motions = fluid.download(frame, fluid.sorted.motions, fluid.loose.motions);
  const std::vector<std::uint32_t> keys = fluid.keys.download();
  const std::vector<int> ids = fluid.sorted.ids.download();
  Particles all;
  for (const std::size_t i : state_->own_particles()) {
    all.ids.push_back(ids[i]);
    all.positions.push_back(
        frame.unscaled(frame.grid.place_of(keys[i], {places[4 * i], places[4 * i + 1], places[4 * i + 2]})));
    all.velocities.push_back(frame.scheme.sound_speed *
                             Vec3{motions[4 * i], motions[4 * i + 1], motions[4 * i + 2]});
    all.pressures.push_back(frame.pressure * motions[4 * i + 3]);
  }
  return all;
}

}  // namespace fieldline::sph
