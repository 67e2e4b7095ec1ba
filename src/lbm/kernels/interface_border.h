// The boundary conditions of the phase field. The lattice takes those of border.h, for which each cell's
// density is 1. The phi that comes in waits in BAND_PENDING.

/// What a given pressure adds to a population at this cell beyond what it would in the heavier phase. The
/// part of an outflow's value that absorbs sound is the same in both.
FL_INLINE real pressure_beyond_heavier(const Lattice* lattice, const Phases* phases, const Link* link,
                                       int done) {
  const Border* const border = &lattice->border;
  const real given = link->kind == LINK_PRESSURE
                         ? given_on(border, link, done)
                         : border->values[(int64)VALUE_SHAPE * border->records + link->record] *
                               momentum_weight_of_length(Q, link->square_length);
  return given / 6 * (1 / density_at(&phases->mixture, smooth_step(phases->band[BAND_PHI][link->cell])) - 1);
}

FL_FUNCTION void send_at_interface(const Lattice* lattice, const Phases* phases, const Pass* pass,
                                   int entry) {
  for (int n = first_link(lattice, entry); n < first_link(lattice, entry + 1); ++n) {
    const Link link = lattice->border.links[n];
    if (link.kind >= LINK_PRESSURE)
      *state_of(&lattice->fluid, STATE_PENDING, link.record) +=
          pressure_beyond_heavier(lattice, phases, &link, pass->steps);
  }
  send_from_cell(lattice, &lattice->fluid, pass, entry);
}

/// A mirror leads a diagonal to the neighbour along the face. Returns as `cross_link`.
FL_INLINE real cross_mirror(const Around* around, const Link* link, real left, real* arrived) {
  real gain = 0;
  FL_UNROLL
  for (int i = 1; i <= 2 * DIMENSIONS; ++i) {
    const int axis = (i - 1) / 2;
    if (link->normal[axis] != 0 || component_of(link->arriving, axis) != velocity_of(Q, i, axis)) continue;
    LinkEnd own, other;
    load_link_end(around, 0, &own);
    load_link_end(around, i, &other);
    gain = cross_link(&around->phases->mixture, i, weight_of(Q, Q - 1), walled_at(around, i), &own, &other,
                      left, arrived);
  }
  return gain;
}

/// Before the cell scatters.
FL_FUNCTION void receive_at_interface(const Lattice* lattice, const Phases* phases, const Pass* pass,
                                      int entry) {
  const int done = pass->steps - 1, first = first_link(lattice, entry), end = first_link(lattice, entry + 1);
  const Distribution *const fluid = &lattice->fluid, *const meters = &phases->phi_lattice;
  Place place;
  const Around around = {lattice, phases, &place, lattice->border.cells[entry].cell, 0};
  find_place(lattice, around.index, &place);
  const int is_in_band = own_value(&around, BAND_MEMBER) != 0;
  real inflow = 0, gain = 0;
  for (int n = first; n < end; ++n) {
    const Link link = lattice->border.links[n];
    FL_GLOBAL stored* const slot = fluid->from + slot_of(lattice, &place, link.arriving, 0);
    FL_GLOBAL scalar* const volume = state_of(fluid, STATE_INFLOW + done % 2, link.record);
    const real left = *slot, chosen = *state_of(meters, STATE_ENTERING, link.record);
    receive_over_link(lattice, pass, &place, &link);
    real arrived = *slot;
    if (link.kind >= LINK_PRESSURE) arrived += pressure_beyond_heavier(lattice, phases, &link, done);
    if (link.kind == LINK_MIRRORED && is_in_band) gain += cross_mirror(&around, &link, left, &arrived);
    *slot = arrived;
    *volume = arrived - left;
    if (fabs(chosen) == 1) inflow += *volume;
    // The links of a cell cancel only on a flat wall that moves evenly.
    if (chosen == FL_CONSTANT(NOTHING_ENTERS)) fluid->from[slot_of(lattice, &place, 0, 0)] -= *volume;
  }

  const real phi = own_value(&around, BAND_PHI), held = is_in_band ? phi : sign_of(phi);
  int wakes = 0;
  for (int n = first; n < end; ++n) {
    const int record = lattice->border.links[n].record;
    const real chosen = *state_of(meters, STATE_ENTERING, record);
    if (chosen == FL_CONSTANT(NOTHING_ENTERS)) continue;
    const real crossing = inflow > 0 && chosen != 0 ? chosen : held,
               volume = *state_of(fluid, STATE_INFLOW + done % 2, record);
    wakes |= crossing != held;
    gain += volume * (crossing - phi);
    book_passage(meters, record, done, volume, volume, crossing, crossing);
  }
  if (!is_in_band && !wakes) return;
  set_value(&around, BAND_PENDING, own_value(&around, BAND_PENDING) + gain);
  set_value(&around, BAND_MEMBER, 1);
}

/// Once the cell has its corrected populations.
FL_FUNCTION void prepare_at_interface(const Lattice* lattice, const Phases* phases, const Pass* pass,
                                      int entry) {
  const BorderCell own = lattice->border.cells[entry];
  if (own.has_pressure == 0) return;
  Place place;
  find_place(lattice, own.cell, &place);
  Model model = lattice->model;
  model.shear_rate = rate_of(lag_at(&phases->mixture, smooth_step(phases->band[BAND_PHI][own.cell])));
  real f[Q];
  load_cell(lattice, &place, pass->pattern & LOADS_SHIFTED, f);
  prepare_pressures(lattice, &model, entry, f);
}

FL_KERNEL void cross_interface_border(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Phases, phases),
                                      FL_PARAMETER(Pass, cells)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Phases, phases);
  FL_UNPACK(Pass, cells);
  const int entry = cells.first + (int)FL_GLOBAL_ID(0);
  if (FL_GLOBAL_ID(0) >= cells.count) return;
  if (cells.stage == STAGE_COLLIDE) send_at_interface(&lattice, &phases, &cells, entry);
  if (cells.stage == STAGE_SCATTER) receive_at_interface(&lattice, &phases, &cells, entry);
  if (cells.stage == STAGE_GEOMETRY) prepare_at_interface(&lattice, &phases, &cells, entry);
}
