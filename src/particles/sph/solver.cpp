#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"
#include "particles/sph/lists.hpp"
#include "particles/sph/solver_state.hpp"

namespace fieldline::sph {
namespace {

void check_particles(const Context& context, const Particles& particles,
                     std::span<const Placement> placements) {
  const std::size_t count = particles.ids.size();
  if (count == 0 || particles.positions.size() != count || particles.velocities.size() != count ||
      particles.pressures.size() != count ||
      (!particles.volumes.empty() && particles.volumes.size() != count))
    throw InputError(
        "the fluid needs at least one particle, and an id, a position, a velocity and a pressure for each");
  const Basin& basin = *context.model.basin;
  const auto is_buried = basin.burial_at(placements);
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
  std::vector<int> order = indices(count_of(particles.ids));
  std::ranges::sort(order, {}, [&](int n) { return particles.ids[n]; });
  for (const int n : order) {
    if (!particles.volumes.empty()) sorted.volumes.push_back(particles.volumes[n]);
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
  const CellGrid grid(basin, device, fluid);
  const double cells = grid.count(), list = list_bytes(device, basin, grid, fluid, walls);
  // Two copies of place, motion, acceleration and id; key and order, and their copies in the sort.
  const double in_set = 6 * vec4 + 6 * 4;
  const bool has_loads = std::ranges::any_of(basin.bodies, &Body::is_metered);
  // Fixed walls give up their second copy before the fluid comes. Moving ones count as all, as their share is
  // not known.
  const double wall = (basin.movers.empty() ? 3 * vec4 + 2 * 4 : in_set + 5 * number) +
                      (has_loads ? 2 * int{load_size} * number : 0);
  return {std::max(fluid * (in_set + 2 * vec4 + 3 * number + 4 + list) + walls * wall, walls * in_set) +
              cells * ((basin.movers.empty() ? 2 : 3) * 4 + 2.0 / (1 << flag_shift)),
          std::max({fluid * std::max(vec4, list), walls * int{load_size} * number, cells * 4})};
}

Solver::State::State(const Device& device, const Model& model, const Scheme& scheme)
    : context(device, model, scheme),
      movers(context.model, sph::stable_step(model, scheme)),
      walls(context, movers),
      sides(context),
      fluid(context, 0),
      scanner(device),
      survey_items(survey_group *
                   std::min(device.info().is_gpu ? 1024 : 64, pieces(context.fluid_count, 256) + 1)),
      surveys(context.zeros(std::size_t{survey_size} * survey_items)),
      folded_surveys(context.zeros(surveys.size() / survey_group)),
      halo(context) {
  size_work_space();
  load(initial_particles());
  // Again, now that the pressure in the gaps is known.
  if (!movers.is_driven()) return;
  walls.move(flow());
  movers.drives = walls.load_moving(flow(), stresses());
}

HostColumns Solver::State::initial_particles() {
  const Model& model = context.model;
  const Basin& basin = *model.basin;
  Vec3 gravity = model.gravity(0);
  const std::vector<double> heads = hydrostatic_heads(basin, gravity);
  for (int axis = 0; axis < 3; ++axis)
    if (basin.grid.is_periodic[axis]) gravity[axis] = 0;
  const std::unordered_map<std::int64_t, CellPart> parts = find_fluid_parts(basin);
  HostColumns given;
  basin.for_each_fluid_site([&](const Index3& site) {
    const int id = next_id++;
    const auto cut = parts.find(basin.grid.index_of(site));
    const CellPart part = cut != parts.end() ? cut->second : CellPart{1};
    const Vec3 at = basin.position_of(site, part.offset);
    const double head =
        heads[id] > 0 ? std::max(heads[id] + dot(gravity, at - basin.position_of(site)), 0.0) : 0;
    sides.offer(site, at, part.fraction * basin.volume(), model.density * head);
    const Place place = context.place_of(at);
    if (!is_needed_here(place.key)) return;
    // A wave zone starts as still water.
    const bool is_given = distance_squared(basin.domain, {at, at}) == 0;
    Vec3 velocity = model.initial_velocity && is_given ? model.initial_velocity(at) : Vec3();
    if (basin.dimensions == 2) velocity.z = 0;
    given.add(id, place, part.fraction, velocity / context.scheme.sound_speed,
              (model.initial_pressure && is_given ? model.initial_pressure(at) : model.density * head) /
                  context.pressure);
  });
  return given;
}

HostColumns Solver::State::columns_of(const Particles& particles) const {
  const Basin& basin = *context.model.basin;
  HostColumns given;
  for (std::size_t n = 0; n < particles.ids.size(); ++n) {
    const Place place = context.place_of(particles.positions[n]);
    if (!is_needed_here(place.key)) continue;
    Vec3 velocity = particles.velocities[n];
    if (basin.dimensions == 2) velocity.z = 0;
    given.add(particles.ids[n], place, particles.volumes.empty() ? 1 : particles.volumes[n] / basin.volume(),
              velocity / context.scheme.sound_speed, particles.pressures[n] / context.pressure);
  }
  return given;
}

void Solver::State::load(const HostColumns& given) {
  fluid.count = 0;
  reserve(count_of(given.ids));
  fluid.load(context, given);
  cfl_speeds.write(std::vector<float>(fluid.count));
  finish_step(0);
}

Host::Selection Solver::State::extend(int count) {
  reserve(fluid.count + count);
  return {std::exchange(fluid.count, fluid.count + count), count, {}};
}

void Solver::State::list_neighbors(const Queue& queue, int zone) const {
  if (lists.capacity > 0)
    context.kernels.launch("list_neighbors", queue, fluid.grid(), flow(), step_of(0, zone, zone), lists);
}

void Solver::State::find_stresses(const Queue& queue, double step, int zone) const {
  list_neighbors(queue, zone);
  context.kernels.launch("find_stresses", queue, fluid.grid(), flow(), step_of(step, zone, zone), lists,
                         stresses());
}

void Solver::State::finish_step(double step) {
  context.device.batch([&] {
    walls.move(flow());
    fluid.sort(context);
    if (context.is_split()) {
      find_halo();
      find_and_exchange_stresses(step);
    } else {
      find_stresses(context.device.queue(), step, zone_interior);
    }
    context.kernels.launch("accelerate_fluid", fluid.grid(), flow(),
                           step_of(step, zone_interior, zone_boundary), lists, stresses(), cfl_speeds);
    if (movers.is_driven()) movers.drives = walls.load_moving(flow(), stresses());
  });

  last_cfl_speed.reset();
  // Well below the speed of sound the CFL speed changes little in four steps, which then need no wait.
  const bool is_due =
      step == 0 || steps % 4 == 0 || cfl_speed > 1.3 || movers.is_driven() || sides.count() > 0;
  if (is_due || context.is_split()) take_stock();
  if (is_due) cfl_speed = last_cfl_speed.value_or(cfl_speed);
}

void Solver::State::take_stock() {
  if (last_cfl_speed) return;
  last_cfl_speed = reduce_over_ranks(scanner.reduce(cfl_speeds, fluid.count, Reduction::maximum));
  if (!(*last_cfl_speed < Host::blown_up_speed()))
    throw RunError(
        "the flow blew up by {:.4g} s, in step {}: a particle passed twice the speed of sound, which is "
        "{:.3g} m/s, or its density changed by half. Raise the speed of sound or shorten the step, and see "
        "that no moving wall traps the fluid",
        time, steps, context.scheme.sound_speed);
}

Host::Flow Solver::State::flow() const {
  return {.cells = context.cells,
          .physics = context.physics,
          .gravity = context.gravity_at(time),
          .fluid = fluid.arrays(fluid.sorted),
          .fixed = walls.fixed_set(),
          .moving = walls.moving_set(),
          .bodies = walls.bodies,
          .side_count = sides.count(),
          .sides = sides.table};
}

Host::ParticleArrays Solver::State::shifted_fluid() const {
  Host::ParticleArrays arrays = fluid.arrays(fluid.sorted);
  arrays.places = shifted;
  return arrays;
}

Host::Step Solver::State::step_of(double step, int first_zone, int last_zone) const {
  return {step / context.duration, first_zone, last_zone, halo.zones, shifted};
}

double Solver::State::reduce_over_ranks(double own_cfl_speed) {
  std::array<int, 2> ends{};
  fluid.starts.read(ends, context.grid.count());
  const std::vector<double> all = context.device.ranks().gather_all(
      std::vector<double>{own_cfl_speed, 1.0 * (ends[0] - halo.ghosts), 1.0 * (fluid.count - ends[1])});
  fluid.count = ends[0];
  double highest = 1;
  total = 0;
  largest_share = 0;
  for (std::size_t n = 0; n < all.size(); n += 3) {
    lost += static_cast<int>(all[n + 2]);
    highest = std::isnan(all[n]) ? Bounds::infinity : std::max(highest, all[n]);
    total += static_cast<int>(all[n + 1]);
    largest_share = std::max(largest_share, static_cast<int>(all[n + 1]));
  }
  return highest;
}

Solver::Solver(const Device& device, const Model& model, const Scheme& scheme)
    : state_(std::make_unique<State>(device, model, scheme)) {
  state_->sides.watch(*this);
}

Solver::~Solver() = default;

double Solver::stable_step() const {
  const Context& context = state_->context;
  // The meters read every fourth step, and then miss the peak of a snap by at most 2 %.
  return std::min(sph::stable_step(context.model, context.scheme, state_->cfl_speed),
                  context.scheme.courant / (8 * state_->movers.snap_rate));
}

void Solver::step_to(double time) {
  State& state = *state_;
  const double step = time - state.time;
  if (!(step > 0)) throw InputError("a step from {} s must go forward, not to {} s", state.time, time);
  state.rebalance();
  const Context& context = state.context;
  ParticleSet& fluid = state.fluid;
  if (state.steps % 4 == 0) state.sides.measure();
  context.kernels.launch("drift_fluid", fluid.grid(), context.cells, state.shifted_fluid(),
                         fluid.arrays(fluid.unsorted), state.step_of(step, zone_interior, zone_boundary),
                         context.fluid_limits, context.outlet_limits);
  std::swap(fluid.unsorted.ids, fluid.sorted.ids);
  state.migrate();
  Particles fed = state.sides.advance(time, step);
  // Ids begin anew after two thousand million.
  while (fed.ids.size() < fed.positions.size())
    fed.ids.push_back(std::exchange(state.next_id, (state.next_id + 1) % std::numeric_limits<int>::max()));
  if (!fed.ids.empty()) {
    const Message message(context.scheme.precision, state.columns_of(fed));
    const Host::Selection places = state.extend(message.count());
    state.packer.unpack(message, state.unsorted(), places);
  }
  state.movers.advance_to(time);
  state.time = time;
  ++state.steps;
  state.finish_step(step);
}

void Solver::set_particles(const Particles& particles) {
  State& state = *state_;
  check_particles(state.context, particles, placements());
  const int left_out = std::max(0, count() - count_of(particles.ids));
  state.lost += left_out;
  state.load(state.columns_of(particles));
}

void Solver::step_towards(double goal) {
  const double count = std::ceil((goal - time()) / stable_step());
  step_to(count <= 1 ? goal : time() + (count < 1e9 ? (goal - time()) / count : stable_step()));
}

void Solver::advance_to(double goal) {
  while (time() < goal) step_towards(goal);
  state_->take_stock();
}

const Model& Solver::model() const { return state_->context.model; }
double Solver::time() const { return state_->time; }
std::int64_t Solver::steps() const { return state_->steps; }
int Solver::count() const {
  state_->take_stock();
  return state_->total;
}
const Communicator& Solver::ranks() const { return state_->context.device.ranks(); }
int Solver::largest_share() const { return state_->largest_share; }
std::size_t Solver::halo_bytes() const { return state_->halo.sent_bytes; }
int Solver::rebalancings() const { return state_->rebalancings; }
int Solver::lost() const {
  state_->take_stock();
  return state_->lost;
}
std::vector<Placement> Solver::placements() const { return state_->movers.placements(); }
const bodies::Dynamics& Solver::dynamics() const { return state_->movers.dynamics(); }

std::size_t Solver::device_bytes() const {
  return state_->fluid.device_bytes() + state_->walls.device_bytes() +
         bytes_of(state_->shifted, state_->in_wall, state_->pressures, state_->overlaps, state_->volumes,
                  state_->lists.quads, state_->lists.ends, state_->cfl_speeds, state_->surveys);
}

Particles Solver::particles() const {
  state_->take_stock();
  const Context& context = state_->context;
  const ParticleSet& fluid = state_->fluid;
  const std::vector<double> places = fluid.download(context, state_->shifted),
                            accelerations = fluid.download(context, fluid.sorted.accelerations),
                            motions = fluid.download(context, fluid.sorted.motions);
  const std::vector<std::uint32_t> keys = fluid.keys.download();
  const std::vector<int> ids = fluid.sorted.ids.download();
  Particles all;
  for (const std::size_t i : state_->own_particles()) {
    all.ids.push_back(ids[i]);
    all.positions.push_back(context.unscaled(context.grid.place_of(keys[i], vector_at(&places[4 * i]))));
    all.velocities.push_back(context.scheme.sound_speed * vector_at(&motions[4 * i]));
    all.pressures.push_back(context.pressure * motions[4 * i + 3]);
    all.volumes.push_back(context.model.basin->volume() * accelerations[4 * i + 3]);
  }
  return all;
}

}  // namespace fieldline::sph
