// The boundary conditions. After a step, each border cell sends what its links need, and then replaces the
// populations that were bounced back. Both touch only slots of the cell itself, so they can run as soon as
// its neighbours are through the step.

/// A link's value goes linearly from its start to its end, from step `knot` on, by `slope` of their
/// difference in each step. A value is a wall's velocity along the arriving direction, or a density.
typedef struct {
  FL_GLOBAL const BorderCell* cells;
  FL_GLOBAL const Link* links;
  int records, knot;
  scalar slope;
  FL_GLOBAL const scalar* values;
  FL_GLOBAL scalar* state;
} Border;

#define BORDER_PARAMETERS                                                                              \
  FL_GLOBAL const BorderCell *border_cells, FL_GLOBAL const Link *border_links, int records, int knot, \
      scalar slope, FL_GLOBAL const scalar *values, FL_GLOBAL scalar *state
#define DECLARE_BORDER(name) \
  const Border name = {border_cells, border_links, records, knot, slope, values, state}

FL_INLINE FL_GLOBAL scalar* state_of(const Border* border, int line, int record) {
  return border->state + (int64)line * border->records + record;
}

/// The link's value half way through the step `done`, times six of its weight.
FL_INLINE scalar drive_of(const Border* border, const Link* link, int done) {
  const scalar share = ((scalar)(done - border->knot) + FL_CONSTANT(0.5)) * border->slope;
  const scalar start = border->values[link->record],
               end = border->values[(int64)VALUE_END * border->records + link->record];
  return (start + share * (end - start)) * momentum_weight_of_order(Q, link->order);
}

/// `done` numbers the step that has just stored its populations.
FL_FUNCTION void send_from_cell(const Lattice* lattice, const Border* border, int entry, int done,
                                int is_shifted, FL_GLOBAL const stored* populations) {
  Place place;
  find_place(lattice, border->cells[entry].cell, &place);
  for (int n = border->cells[entry].first_link; n < border->cells[entry + 1].first_link; ++n) {
    const Link link = border->links[n];
    if (link.sent == 0) continue;
    *state_of(border, STATE_SENT + done % 2, link.partner) =
        load_population(populations + slot_of(lattice, &place, opposite(link.sent), is_shifted)) +
        (link.kind == LINK_COPIED_PRESSURE ? *state_of(border, STATE_PENDING, link.record) : 0);
  }
}

/// The derivative along the normal of the speed along it, from the cell's stress.
FL_INLINE real normal_strain(const Model* model, const Pairs* pairs, const Moments* moments,
                             const real* normal) {
  real stress[6], along_normal = 0;
  find_stress(pairs, moments, stress);
  for (int axis = 0; axis < 3; ++axis)
    along_normal += stress[axis] * (normal[axis] * normal[axis] - FL_CONSTANT(1) / (scalar)DIMENSIONS);
  const real rate =
      (model->flags & HAS_EDDY_VISCOSITY) != 0 ? eddy_shear_rate(model, stress) : model->shear_rate;
  return FL_CONSTANT(-1.5) * rate * along_normal;
}

/// The share of a cell's present state in the next population that a pressure link sends or takes. Fluid that
/// leaves keeps its tangential velocity, and fluid that enters has none. An absorbing link adds the pressure
/// of a sound wave that leaves; the host takes its slow part out of the link's value.
FL_FUNCTION void prepare_pressure(const Lattice* lattice, const Border* border, const Link* link,
                                  const Pairs* pairs, const Moments* moments) {
  const real normal[3] = {link->normal[0] / FL_CONSTANT(127), link->normal[1] / FL_CONSTANT(127),
                          link->normal[2] / FL_CONSTANT(127)};
  const real speed = inner(moments->velocity, normal);
  const real entering =
      -2 * speed * inverse_sqrt(inner(moments->velocity, moments->velocity) + FL_CONSTANT(1e-30));
  const real lost = larger(FL_CONSTANT(0), smaller(FL_CONSTANT(1), entering));
  Moments wall;
  wall.density = link->absorbs != 0 ? FL_CONSTANT(1.7320508075688772) * speed : 0;
  real change[3];
  for (int axis = 0; axis < 3; ++axis) {
    change[axis] = lost * (speed * normal[axis] - moments->velocity[axis]);
    wall.velocity[axis] = moments->velocity[axis] + change[axis];
  }
  // A plain copy has no strain, and would make up for that with pressure. All of the strain is unstable.
  const real strain = FL_CONSTANT(0.75) * (1 - lost) * normal_strain(&lattice->model, pairs, moments, normal);
  const int k = (link->arriving - 1) / 2;
  *state_of(border, STATE_SPEED, link->partner) = speed;
  *state_of(border, STATE_PENDING, link->record) =
      link->kind == LINK_COPIED_PRESSURE
          ? momentum_weight_of_order(Q, link->order) *
                ((wall.density - moments->density) / 3 + along(link->sent, change) - strain / 2)
          : equilibrium_even(k, &wall) +
                (1 - lattice->model.shear_rate / 2) * (pairs->even[k] - equilibrium_even(k, moments));
}

FL_FUNCTION void prepare_pressure_cell(const Lattice* lattice, const Border* border, int entry,
                                       const Place* place, int is_shifted,
                                       FL_GLOBAL const stored* populations) {
  real f[Q];
  Pairs pairs;
  Moments moments;
  load_cell(lattice, place, is_shifted, populations, f);
  split_pairs(f, &pairs);
  find_moments(&pairs, &moments);
  for (int n = border->cells[entry].first_link; n < border->cells[entry + 1].first_link; ++n) {
    const Link link = border->links[n];
    if (link.kind >= LINK_COPIED_PRESSURE) prepare_pressure(lattice, border, &link, &pairs, &moments);
  }
}

/// Walls are interpolated as by Bouzidi, Firdaouss and Lallemand (2001), and what that leaks goes back to the
/// population at rest. `is_shifted` is how the next step loads. Before the first step, `done` is -1 and
/// nothing is replaced.
FL_FUNCTION void receive_in_cell(const Lattice* lattice, const Border* border, int entry, int done,
                                 int is_shifted, FL_GLOBAL stored* populations) {
  Place place;
  find_place(lattice, border->cells[entry].cell, &place);
  int has_pressure = 0, has_leak = 0;
  scalar returned = 0;
  for (int n = border->cells[entry].first_link; n < border->cells[entry + 1].first_link; ++n) {
    const Link link = border->links[n];
    has_pressure |= link.kind >= LINK_COPIED_PRESSURE;
    if (done < 0) continue;
    const int i = link.arriving;
    FL_GLOBAL stored* const slot = populations + slot_of(lattice, &place, i, 0);
    const scalar left = load_population(slot);
    const scalar sent = link.sent != 0 ? *state_of(border, STATE_SENT + done % 2, link.record) : 0;
    const scalar driven = drive_of(border, &link, done);
    const scalar twice = 2 * (scalar)link.fraction;
    scalar arrived = left + driven;
    if (link.kind == LINK_NEAR_WALL && twice < 1)
      arrived += (1 - twice) *
                 (load_population(populations + slot_of(lattice, &place, opposite(i), is_shifted)) - left);
    if (link.kind == LINK_FAR_WALL) arrived = sent + (arrived - sent) / twice;
    if (link.kind == LINK_SLIP) arrived = sent;
    if (link.kind == LINK_STOKES_MIRROR) arrived = driven / 3 - sent;
    if (link.kind == LINK_COPIED_PRESSURE) arrived = driven / 3 + sent;
    if (link.kind == LINK_OBLIQUE_PRESSURE)
      arrived = driven / 3 + *state_of(border, STATE_PENDING, link.record) - left;
    store_population(slot, arrived);
    if (twice != 1) {
      has_leak = 1;
      returned += *state_of(border, STATE_SOURCE, link.record) - (load_population(slot) - left - driven);
    }
    for (int parity = done % 2; parity <= (done == 0 ? 1 : done % 2); ++parity) {
      *state_of(border, STATE_EXCHANGE + parity, link.record) = arrived + left;
      *state_of(border, STATE_INFLOW + parity, link.record) = arrived - left;
    }
  }
  if (has_leak) {
    FL_GLOBAL stored* const at_rest = populations + slot_of(lattice, &place, 0, 0);
    store_population(at_rest, load_population(at_rest) + returned);
  }
  if (has_pressure) prepare_pressure_cell(lattice, border, entry, &place, is_shifted, populations);
}

FL_KERNEL void send_at_border(LATTICE_PARAMETERS, BORDER_PARAMETERS, int first, int count, int done,
                              int is_shifted, FL_GLOBAL stored* populations) {
  DECLARE_LATTICE(lattice);
  DECLARE_BORDER(border);
  if (FL_GLOBAL_ID(0) < count)
    send_from_cell(&lattice, &border, first + (int)FL_GLOBAL_ID(0), done, is_shifted, populations);
}

FL_KERNEL void receive_at_border(LATTICE_PARAMETERS, BORDER_PARAMETERS, int first, int count, int done,
                                 int is_shifted, FL_GLOBAL stored* populations) {
  DECLARE_LATTICE(lattice);
  DECLARE_BORDER(border);
  if (FL_GLOBAL_ID(0) < count)
    receive_in_cell(&lattice, &border, first + (int)FL_GLOBAL_ID(0), done, is_shifted, populations);
}
