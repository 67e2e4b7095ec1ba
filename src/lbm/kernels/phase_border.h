// The boundary conditions of two phases. The fluid lattice takes those of border.h. The order parameter
// crosses an inlet or outlet with the fluid that does, and neither passes a wall.

/// Takes the fields as they were before the collision.
FL_FUNCTION void send_phases_from_cell(const Lattice* lattice, const Phases* phases, const Pass* pass,
                                       int entry) {
  int is_known = 0;
  real excess = 0;
  for (int n = first_link(lattice, entry); n < first_link(lattice, entry + 1); ++n) {
    const Link link = lattice->border.links[n];
    if (link.kind < LINK_PRESSURE) continue;
    if (!is_known) {
      Place place;
      PhaseCell cell;
      find_place(lattice, lattice->border.cells[entry].cell, &place);
      fetch_phase_cell(lattice, phases, &place, &cell);
      excess = excess_pressure(phases->kind, &phases->mixture, &cell);
      is_known = 1;
    }
    *state_of(&lattice->fluid, STATE_PENDING, link.record) -=
        momentum_weight_of_length(Q, link.square_length) * excess;
  }
  send_from_cell(lattice, &lattice->fluid, pass, entry);
  if (phases->kind != LIQUID_VAPOUR) send_from_cell(lattice, &phases->phi_lattice, pass, entry);
}

FL_INLINE void add_passed(const Distribution* phi_lattice, int which, int record, real amount) {
  FL_GLOBAL scalar* const error = state_of(phi_lattice, STATE_PASSED + 2 * which + 1, record);
  real total = *state_of(phi_lattice, STATE_PASSED + 2 * which, record);
  *error = add_keeping_error(&total, amount + *error);
  *state_of(phi_lattice, STATE_PASSED + 2 * which, record) = total;
}

/// For the meters of an inlet or an outlet: what has entered over a link in the step `done`.
FL_INLINE void book_passage(const Distribution* meters, int record, int done, real mass, real volume,
                            real phi, real indicator) {
  const real second = volume * (1 + indicator) / 2;
  const real amounts[4] = {mass, phi * volume, volume - second, second};
  for (int k = 0; k < 4; ++k) add_passed(meters, k, record, amounts[k]);
  for (int k = 0; k < 2; ++k) *state_of(meters, STATE_VOLUMES + 2 * k + done % 2, record) = amounts[2 + k];
}

/// Before the cell gathers its fields.
FL_FUNCTION void receive_phases_in_cell(const Lattice* lattice, const Phases* phases, const Pass* pass,
                                        int entry) {
  const int done = pass->steps - 1;
  const Mixture* const mixture = &phases->mixture;
  const Distribution *const fluid = &lattice->fluid, *const phi_lattice = &phases->phi_lattice;
  const int first = first_link(lattice, entry), end = first_link(lattice, entry + 1);
  Place place;
  PhaseCell cell;
  find_place(lattice, lattice->border.cells[entry].cell, &place);
  load_fields(phases, lattice->border.cells[entry].cell, &cell);
  Model model = lattice->model;
  model.shear_rate = rate_of(1 / fluidity_of(phases->kind, mixture, &cell));
  receive_in_cell(lattice, &model, pass, entry);

  real inflow = 0;
  for (int n = first; n < end; ++n)
    if (fabs(*state_of(phi_lattice, STATE_ENTERING, lattice->border.links[n].record)) == 1)
      inflow += *state_of(fluid, STATE_INFLOW + done % 2, lattice->border.links[n].record);
  for (int n = first; n < end; ++n) {
    const Link link = lattice->border.links[n];
    const real chosen = *state_of(phi_lattice, STATE_ENTERING, link.record);
    const real entering = inflow > 0 && chosen != FL_CONSTANT(NOTHING_ENTERS) ? chosen : 0;
    const real crossing = entering != 0 ? mixture->middle + entering / mixture->scale
                                        : carried_phi(phases->kind, mixture, cell.phi);
    const real density = entering < 0   ? mixture->densities[0]
                         : entering > 0 ? mixture->densities[1]
                                        : inertia_of(phases->kind, &cell);
    const slot_index slot = slot_of(lattice, &place, link.arriving, 0);
    // A given velocity carries the density of what crosses.
    const real more = link.kind == LINK_BOUNCED ? (density - 1) * given_on(&lattice->border, &link, done) : 0;
    fluid->from[slot] += more;
    const real mass = *state_of(fluid, STATE_INFLOW + done % 2, link.record) + more, volume = mass / density;
    if (chosen == FL_CONSTANT(NOTHING_ENTERS)) {
      // The links of a cell cancel only on a flat wall that moves evenly.
      fluid->from[slot_of(lattice, &place, 0, 0)] -= mass;
      continue;
    }
    if (phases->kind != LIQUID_VAPOUR)
      phi_lattice->from[slot] = link.kind == LINK_MIRRORED
                                    ? *state_of(phi_lattice, STATE_SENT + done % 2, link.record)
                                    : phi_lattice->from[slot] + crossing * volume;
    book_passage(phi_lattice, link.record, done, mass, volume, crossing, indicator_of(mixture, crossing));
  }
}

FL_KERNEL void cross_border(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Phases, phases),
                            FL_PARAMETER(Pass, cells)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Phases, phases);
  FL_UNPACK(Pass, cells);
  const int entry = cells.first + (int)FL_GLOBAL_ID(0);
  if (FL_GLOBAL_ID(0) >= cells.count) return;
  if (cells.stage == STAGE_COLLIDE)
    send_phases_from_cell(&lattice, &phases, &cells, entry);
  else
    receive_phases_in_cell(&lattice, &phases, &cells, entry);
}
