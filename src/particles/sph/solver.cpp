#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"
#include "particles/sph/solver_state.hpp"

namespace fieldline::sph {
namespace {

void add_particle(const Context& context, int id, const Place& place, Vec3 velocity, double pressure,
                  HostColumns& to) {
  if (context.model.basin->dimensions == 2) velocity.z = 0;
  to.add(id, place, velocity / context.scheme.sound_speed, pressure / context.pressure);
}

void check_particles(const Context& context, const Particles& particles, double time) {
  const std::size_t count = particles.ids.size();
  if (count == 0 || std::ssize(particles.ids) > context.fluid_count || particles.positions.size() != count ||
      particles.velocities.size() != count || particles.pressures.size() != count)
    throw InputError(
        "the fluid needs an id, a position, a velocity and a pressure for each of 1 to {} particles",
        context.fluid_count);
  const Basin& basin = *context.model.basin;
  const auto is_buried = basin.burial_at(std::min(time, context.model.horizon));
  // A margin below the change by half at which a run counts as blown up.
  const double sound = context.scheme.sound_speed, most_pressure = 0.4 * context.pressure;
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
  const double number = static_cast<double>(size_of(precision)), vec4 = 4 * number;
  const double cells = CellGrid(basin, device, fluid).count();
  // Two copies of place, motion and id; key and order, and their copies in the sort.
  const double in_set = 4 * vec4 + 6 * 4;
  const bool has_loads = std::ranges::any_of(basin.bodies, &Body::is_metered);
  // Walls at rest give up their second copy before the fluid comes.
  const double wall =
      vec4 + (basin.movers.empty() ? 2 * vec4 + 2 * 4 : in_set + vec4 + 4) + (has_loads ? 6 * number : 0);
  return {std::max(fluid * (in_set + 4) + walls * wall, walls * (in_set + vec4)) +
              cells * (2 * 4 + 1.0 / (1 << flag_shift)),
          std::max({fluid * vec4, walls * 6 * number, cells * 4})};
}

Solver::State::State(const Device& device, const Model& model, const Scheme& scheme)
    : context(device, model, scheme),
      walls(context),
      fluid(context, 0),
      scanner(device),
      surveys(context.zeros(std::size_t{survey_size} * survey_items)),
      halo(device) {
  size_work_space();
  load(initial_particles());
}

HostColumns Solver::State::initial_particles() const {
  const Model& model = context.model;
  const std::vector<double> heads = hydrostatic_heads(*model.basin, model.gravity(0));
  HostColumns given;
  int id = 0;
  model.basin->for_each_fluid_site([&](const Index3& site) {
    const Vec3 at = model.basin->position_of(site);
    if (const Place place = context.place_of(at); is_needed_here(place.key))
      add_particle(context, id, place, model.initial_velocity ? model.initial_velocity(at) : Vec3(),
                   model.initial_pressure ? model.initial_pressure(at) : model.density * heads[id], given);
    ++id;
  });
  return given;
}

void Solver::State::load(const HostColumns& given) {
  fluid.count = 0;
  reserve(count_of(given.ids));
  fluid.load(context, given);
  finish_step(0);
}

void Solver::State::finish_step(double step) {
  fluid.sort(context);
  if (context.is_split()) find_halo();
  walls.move(context, time);
  context.kernels.launch("extrapolate_to_walls", walls.particles.grid(), flow_at(time));
  if (context.is_split())
    accelerate_and_exchange(step);
  else
    accelerate(context.device.queue(), zone_interior, step);
  std::swap(fluid.unsorted.motions, fluid.sorted.motions);
  reduce_over_ranks(scanner.reduce(cfl_speeds, fluid.count, Reduction::maximum));
}

Host::Flow Solver::State::flow_at(double at) const {
  return {.cells = context.cells,
          .physics = context.physics,
          .gravity = context.gravity_at(at),
          .fluid = fluid.arrays(fluid.sorted),
          .walls = walls.particles.arrays(walls.particles.sorted),
          .ghosts = walls.ghosts,
          .bodies = walls.bodies,
          .near_wall = walls.flags};
}

Host::HalfStep Solver::State::half_of(double step, int zone) const {
  return {.duration = step / 2 / context.duration,
          .zone = zone,
          .zones = halo.zones,
          .accelerations = fluid.unsorted.places,
          .new_motions = fluid.unsorted.motions};
}

void Solver::State::kick(double step) const {
  context.kernels.launch("kick_fluid", fluid.grid(), fluid.arrays(fluid.sorted), step / 2 / context.duration,
                         fluid.unsorted.places);
}

void Solver::State::drift(const Queue& queue, int zone, double step) const {
  // Shifting follows the fastest particle, up to the Mach number that the speed of sound is chosen for.
  const double top_speed = std::min(cfl_speed - 1, 0.1);
  context.kernels.launch("drift_fluid", queue, fluid.grid(), flow_at(time + step / 2), half_of(step, zone),
                         context.fluid_limits, top_speed);
}

void Solver::State::accelerate(const Queue& queue, int zone, double step) const {
  context.kernels.launch("accelerate_fluid", queue, fluid.grid(), flow_at(time), half_of(step, zone),
                         cfl_speeds);
}

void Solver::State::reduce_over_ranks(double own_cfl_speed) {
  fluid.starts.read({&fluid.count, 1}, context.grid.count());
  const std::vector<double> all = context.device.ranks().gather_all(
      std::vector<double>{own_cfl_speed, 1.0 * (fluid.count - halo.ghosts)});
  cfl_speed = 1;
  total = 0;
  largest_share = 0;
  for (std::size_t n = 0; n < all.size(); n += 2) {
    cfl_speed = std::isnan(all[n]) ? Bounds::infinity : std::max(cfl_speed, all[n]);
    total += static_cast<int>(all[n + 1]);
    largest_share = std::max(largest_share, static_cast<int>(all[n + 1]));
  }
  if (!(cfl_speed < 1e29))  // see cfl_speed_of
    throw RunError(
        "the flow blew up at {:.4g} s, in step {}: a particle passed twice the speed of sound, which is "
        "{:.3g} m/s, or its density changed by half. Raise the speed of sound or shorten the step, and see "
        "that no moving wall traps the fluid",
        time, steps, context.scheme.sound_speed);
}

Solver::Solver(const Device& device, const Model& model, const Scheme& scheme)
    : state_(std::make_unique<State>(device, model, scheme)) {}

Solver::~Solver() = default;

double Solver::stable_step() const {
  return sph::stable_step(state_->context.model, state_->context.scheme, state_->cfl_speed);
}

void Solver::step_to(double time) {
  State& state = *state_;
  const double step = time - state.time;
  if (!(step > 0)) throw InputError("a step from {} s must go forward, not to {} s", state.time, time);
  state.rebalance();
  state.kick(step);
  std::swap(state.fluid.unsorted.ids, state.fluid.sorted.ids);
  if (state.context.is_split())
    state.drift_and_migrate(step);
  else
    state.drift(state.context.device.queue(), zone_interior, step);
  state.time = time;
  ++state.steps;
  state.finish_step(step);
}

void Solver::set_particles(const Particles& particles) {
  State& state = *state_;
  check_particles(state.context, particles, state.time);
  HostColumns given;
  for (std::size_t n = 0; n < particles.ids.size(); ++n)
    if (const Place place = state.context.place_of(particles.positions[n]); state.is_needed_here(place.key))
      add_particle(state.context, particles.ids[n], place, particles.velocities[n], particles.pressures[n],
                   given);
  state.load(given);
}

void Solver::step_towards(double goal) {
  const double count = std::ceil((goal - time()) / stable_step());
  step_to(count <= 1 ? goal : time() + (count < 1e9 ? (goal - time()) / count : stable_step()));
}

void Solver::advance_to(double goal) {
  while (time() < goal) step_towards(goal);
}

const Model& Solver::model() const { return state_->context.model; }
double Solver::time() const { return state_->time; }
std::int64_t Solver::steps() const { return state_->steps; }
int Solver::count() const { return state_->total; }
const Communicator& Solver::ranks() const { return state_->context.device.ranks(); }
int Solver::largest_share() const { return state_->largest_share; }
std::size_t Solver::halo_bytes() const { return state_->halo.sent_bytes; }
int Solver::rebalancings() const { return state_->rebalancings; }
int Solver::lost() const { return state_->context.fluid_count - count(); }

std::size_t Solver::device_bytes() const {
  return state_->fluid.device_bytes() + state_->walls.device_bytes() +
         bytes_of(state_->cfl_speeds, state_->surveys);
}

Particles Solver::particles() const {
  const Context& context = state_->context;
  const ParticleSet& fluid = state_->fluid;
  const std::vector<double> places = fluid.download(context, fluid.sorted.places),
                            motions = fluid.download(context, fluid.sorted.motions);
  const std::vector<std::uint32_t> keys = fluid.keys.download();
  const std::vector<int> ids = fluid.sorted.ids.download();
  Particles all;
  for (const std::size_t i : state_->own_particles()) {
    all.ids.push_back(ids[i]);
    all.positions.push_back(context.unscaled(context.grid.place_of(keys[i], vector_at(&places[4 * i]))));
    all.velocities.push_back(context.scheme.sound_speed * vector_at(&motions[4 * i]));
    all.pressures.push_back(context.pressure * motions[4 * i + 3]);
  }
  return all;
}

}  // namespace fieldline::sph
