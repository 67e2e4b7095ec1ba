// The border of a lattice. After a collision, each border cell sends what its links need, and then replaces
// the populations that were bounced back. Both touch only slots of the cell itself, so they can run as soon
// as its neighbours have collided.

FL_INLINE FL_GLOBAL scalar* state_of(const Distribution* distribution, int line, int record) {
  return distribution->link_state + (int64)line * distribution->records + record;
}

FL_INLINE int first_link(const Lattice* lattice, int entry) {
  return lattice->border.cells[entry].first_link;
}

/// The link's value half way through the step `done`, times six of its weight.
FL_INLINE scalar given_on(const Border* border, const Link* link, int done) {
  const scalar fraction = ((scalar)(done - border->knot) + FL_CONSTANT(0.5)) * border->slope;
  const scalar start = border->values[link->record],
               end = border->values[(int64)VALUE_END * border->records + link->record];
  return (start + fraction * (end - start)) * momentum_weight_of_length(Q, link->square_length);
}

FL_INLINE int is_modelled(const Link* link) {
  return link->kind == LINK_MODELLED || link->kind == LINK_FACE_START;
}

/// What the wall model adds to `given_on`, at a fraction of the period.
FL_INLINE scalar slip_at(const Lattice* lattice, const Link* link, scalar fraction) {
  if (!is_modelled(link)) return 0;
  return *state_of(&lattice->walls, WALL_SLIP, link->record) -
         (1 - fraction) * *state_of(&lattice->walls, WALL_RISE, link->record);
}

/// Half way through the step `done`.
FL_INLINE scalar slip_on(const Lattice* lattice, const Link* link, int done) {
  return slip_at(lattice, link, ((scalar)(done % WALL_PERIOD) + FL_CONSTANT(0.5)) / (scalar)WALL_PERIOD);
}

/// `pass` is the collision that has just stored its populations.
FL_FUNCTION void send_from_cell(const Lattice* lattice, const Distribution* distribution, const Pass* pass,
                                int entry) {
  Place place;
  find_place(lattice, lattice->border.cells[entry].cell, &place);
  for (int n = first_link(lattice, entry); n < first_link(lattice, entry + 1); ++n) {
    const Link link = lattice->border.links[n];
    if (link.sent == 0) continue;
    const slot_index slot = slot_of(lattice, &place, opposite(link.sent), pass->pattern & STORES_SHIFTED);
    *state_of(distribution, STATE_SENT + pass->steps % 2, link.partner) =
        load_population(distribution->to + slot) +
        (link.kind >= LINK_PRESSURE ? *state_of(distribution, STATE_PENDING, link.record) : 0);
  }
}

FL_FUNCTION void prepare_pressures(const Lattice* lattice, const Model* model, int entry, const Place* place,
                                   int is_shifted) {
  real f[Q], speed;
  Cell cell;
  load_cell(lattice, place, is_shifted, lattice->fluid.from, f);
  split_pairs(f, &cell.pairs);
  find_moments(&cell.pairs, &cell.moments);
  cell.has_stress = 0;
  for (int n = first_link(lattice, entry); n < first_link(lattice, entry + 1); ++n) {
    const Link link = lattice->border.links[n];
    if (link.kind < LINK_PRESSURE) continue;
    *state_of(&lattice->fluid, STATE_PENDING, link.record) =
        pending_at_pressure(model, &link, lattice->border.stream, &cell, &speed);
    *state_of(&lattice->fluid, STATE_SPEED, link.partner) = speed;
  }
}

/// Beside a modelled wall: sums the cell's state, and gives it its push and the wall's eddy viscosity. The
/// hot kernel knows nothing of that, so the stress is scaled to what the collision must find to leave the
/// same.
FL_FUNCTION void mix_at_wall(const Lattice* lattice, int entry, const Place* place, int is_shifted) {
  real f[Q], change[Q], stress[6];
  Pairs pairs, added = {0, {0}, {0}};
  Moments moments;
  load_cell(lattice, place, is_shifted, lattice->fluid.from, f);
  split_pairs(f, &pairs);
  find_moments(&pairs, &moments);
  scalar viscosity = 0;
  real push[3] = {0};
  for (int n = first_link(lattice, entry); n < first_link(lattice, entry + 1); ++n) {
    if (lattice->border.links[n].kind != LINK_FACE_START) continue;
    const int record = lattice->border.links[n].record;
    *state_of(&lattice->walls, WALL_DENSITY, record) += moments.density;
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      *state_of(&lattice->walls, WALL_VELOCITY + axis, record) += moments.velocity[axis];
      push[axis] += *state_of(&lattice->walls, WALL_PUSH + axis, record);
    }
    viscosity = larger(viscosity, *state_of(&lattice->walls, WALL_VISCOSITY, record));
  }
  if (viscosity == 0) return;
  const scalar rate = lattice->model.shear_rate, slower = rate / (1 + 3 * viscosity * rate);
  find_stress(&pairs, &moments, stress);
  add_stress(stress, (rate - slower) / (1 - rate), 0, &added);
  add_momentum(push, &added);
  join_pairs(&added, change);
  FL_UNROLL
  for (int i = 0; i < Q; ++i) f[i] += change[i];
  replace_cell(lattice, place, is_shifted, f);
}

FL_INLINE int is_far_side(const Border* border, const Link* link) {
  const int axis = link->normal[1] != 0 ? 1 : link->normal[2] != 0 ? 2 : 0;
  const int is_upper = link->normal[0] + link->normal[1] + link->normal[2] > 0;
  return link->kind == LINK_MIRRORED && (border->far_sides >> (2 * axis + is_upper) & 1) != 0;
}

/// What a link of a far side adds to the population that was `sent`, as the side gives way at the speed of a
/// sound wave that leaves. The link along the normal comes first, and finds that `velocity` from the quick
/// part of its populations, w (rho + 3 u). It takes those of two steps, as they may alternate.
FL_INLINE scalar yield_to_sound(const Lattice* lattice, const Link* link, scalar sent, int done,
                                scalar* velocity) {
  const scalar normal[3] = {normal_of(link, 0), normal_of(link, 1), normal_of(link, 2)};
  const scalar weight = momentum_weight_of_length(Q, link->square_length);
  if (link->square_length == 1) {
    FL_GLOBAL scalar* const slow = state_of(&lattice->fluid, STATE_SLOW, link->record);
    const scalar mean =
        done == 0 ? sent : (sent + *state_of(&lattice->fluid, STATE_SENT + 1 - done % 2, link->record)) / 2;
    const scalar quick = done == 0 ? 0 : (1 - lattice->border.far_rate) * (mean - *slow);
    *slow = mean - quick;
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      velocity[axis] += FL_CONSTANT(6 / (3 + 1.7320508075688772)) * quick / weight * normal[axis];
  }
  // With what was sent, the fluid that passes takes its momentum along.
  return -(weight + 6 * sent) * (velocity[0] * normal[0] + velocity[1] * normal[1] + velocity[2] * normal[2]);
}

FL_INLINE void load_link_parameters(const Border* border, int record, int bytes, scalar* parameters) {
  FL_UNROLL
  for (int n = 0; n < bytes / (int)sizeof(scalar); ++n)
    parameters[n] = border->parameters ? border->parameters[(int64)n * border->records + record] : 0;
}

#define NUMBER_RULE(name, condition, Type, constants) RULE_##name,
enum { BOUNDARY_RULES(NUMBER_RULE) };

#define CALL_RULE(name, condition, Type, constants)                                    \
  if (at->link.rule == RULE_##name) {                                                  \
    Type parameters;                                                                   \
    load_link_parameters(border, at->link.record, sizeof(Type), (scalar*)&parameters); \
    arrived = arrive_##name(&parameters, at);                                          \
  }

FL_INLINE scalar arrive(const Border* border, const Arrival* at) {
  scalar arrived = 0;
  BOUNDARY_RULES(CALL_RULE)
  return arrived;
}

/// `pass` follows the collision; before the first one, nothing is replaced. What an interpolated wall leaks
/// goes back to the population at rest. `model` has the viscosity of the cell.
FL_FUNCTION void receive_in_cell(const Lattice* lattice, const Model* model, const Pass* pass, int entry) {
  const int done = pass->steps - 1, is_shifted = pass->pattern & LOADS_SHIFTED;
  Place place;
  find_place(lattice, lattice->border.cells[entry].cell, &place);
  int has_pressure = 0, has_leak = 0, has_model = 0;
  scalar returned = 0, yielding[3] = {0};
  const Distribution* const fluid = &lattice->fluid;
  for (int n = first_link(lattice, entry); n < first_link(lattice, entry + 1); ++n) {
    const Link link = lattice->border.links[n];
    has_pressure |= link.kind >= LINK_PRESSURE;
    if (done < 0) continue;
    FL_GLOBAL stored* const slot = fluid->from + slot_of(lattice, &place, link.arriving, 0);
    const scalar given = given_on(&lattice->border, &link, done) + slip_on(lattice, &link, done);
    Arrival at = {link, load_population(slot), given, 0, link.sent != 0, 0, 0};
    if (at.has_partner)
      at.sent = *state_of(fluid, STATE_SENT + done % 2, link.record);
    else if (link.kind >= LINK_PRESSURE)
      at.pending = *state_of(fluid, STATE_PENDING, link.record);
    else if (link.fraction < 0.5F)
      at.behind =
          load_population(fluid->from + slot_of(lattice, &place, opposite(link.arriving), is_shifted));
    if (lattice->border.far_sides != 0 && is_far_side(&lattice->border, &link))
      at.sent += yield_to_sound(lattice, &link, at.sent, done, yielding);
    const scalar arrived = arrive(&lattice->border, &at);
    store_population(slot, arrived);
    if (is_modelled(&link)) {
      has_model = 1;
      *state_of(&lattice->walls, WALL_EXCHANGE, link.record) += arrived + at.left;
    }
    if (link.fraction != 0.5F || is_modelled(&link)) {
      has_leak = 1;
      returned += *state_of(fluid, STATE_SOURCE, link.record) - (load_population(slot) - at.left - at.given);
    }
    for (int parity = done % 2; parity <= (done == 0 ? 1 : done % 2); ++parity) {
      *state_of(fluid, STATE_EXCHANGE + parity, link.record) = arrived + at.left;
      *state_of(fluid, STATE_INFLOW + parity, link.record) = arrived - at.left;
    }
  }
  if (has_leak) {
    FL_GLOBAL stored* const at_rest = fluid->from + slot_of(lattice, &place, 0, 0);
    store_population(at_rest, load_population(at_rest) + returned);
  }
  if (has_model) mix_at_wall(lattice, entry, &place, is_shifted);
  if (has_pressure) prepare_pressures(lattice, model, entry, &place, is_shifted);
}

FL_KERNEL void send_at_border(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, cells)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, cells);
  if (FL_GLOBAL_ID(0) < cells.count)
    send_from_cell(&lattice, &lattice.fluid, &cells, cells.first + (int)FL_GLOBAL_ID(0));
}

FL_KERNEL void receive_at_border(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, cells)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, cells);
  if (FL_GLOBAL_ID(0) < cells.count)
    receive_in_cell(&lattice, &lattice.model, &cells, cells.first + (int)FL_GLOBAL_ID(0));
}
