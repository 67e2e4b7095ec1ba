// The boundary conditions of two phases. The fluid lattice takes those of border.h. The order crosses an
// opening with the fluid that does, and neither passes a wall.

/// `order_state` is the link state of the order lattice. Takes the fields as they were before the step
/// `done`.
FL_FUNCTION void send_phases_from_cell(const Lattice* lattice, const Phases* phases, const Border* border,
                                       FL_GLOBAL scalar* order_state, int entry, int done, int is_shifted,
                                       FL_GLOBAL const stored* populations,
                                       FL_GLOBAL const stored* order_populations) {
  int is_known = 0;
  real excess = 0;
  for (int n = border->cells[entry].first_link; n < border->cells[entry + 1].first_link; ++n) {
    const Link link = border->links[n];
    if (link.kind < LINK_COPIED_PRESSURE) continue;
    if (!is_known) {
      Place place;
      PhaseCell cell;
      find_place(lattice, border->cells[entry].cell, &place);
      fetch_phase_cell(lattice, phases, &place, &cell);
      excess = excess_pressure(phases->kind, &phases->mixture, &cell);
      is_known = 1;
    }
    *state_of(border, STATE_PENDING, link.record) -= momentum_weight_of_order(Q, link.order) * excess;
  }
  send_from_cell(lattice, border, entry, done, is_shifted, populations);
  Border of_order = *border;
  of_order.state = order_state;
  if (phases->kind != LIQUID_VAPOUR)
    send_from_cell(lattice, &of_order, entry, done, is_shifted, order_populations);
}

FL_INLINE void add_passed(const Border* of_order, int which, int record, real amount) {
  FL_GLOBAL scalar* const error = state_of(of_order, STATE_PASSED + 2 * which + 1, record);
  real total = *state_of(of_order, STATE_PASSED + 2 * which, record);
  *error = add_keeping_error(&total, amount + *error);
  *state_of(of_order, STATE_PASSED + 2 * which, record) = total;
}

/// Before the cell gathers its fields.
FL_FUNCTION void receive_phases_in_cell(const Lattice* lattice, const Phases* phases, const Border* border,
                                        FL_GLOBAL scalar* order_state, int entry, int done, int is_shifted,
                                        FL_GLOBAL stored* populations, FL_GLOBAL stored* order_populations) {
  const Mixture* const mixture = &phases->mixture;
  const int first = border->cells[entry].first_link, end = border->cells[entry + 1].first_link;
  Place place;
  PhaseCell cell;
  find_place(lattice, border->cells[entry].cell, &place);
  load_fields(phases, border->cells[entry].cell, &cell);
  Lattice here = *lattice;
  here.model.shear_rate = shear_rate_of(fluidity_of(phases->kind, mixture, &cell));
  receive_in_cell(&here, border, entry, done, is_shifted, populations);

  Border of_order = *border;
  of_order.state = order_state;
  real inflow = 0;
  for (int n = first; n < end; ++n)
    if (fabs(*state_of(&of_order, STATE_ENTERING, border->links[n].record)) == 1)
      inflow += *state_of(border, STATE_INFLOW + done % 2, border->links[n].record);
  for (int n = first; n < end; ++n) {
    const Link link = border->links[n];
    const real chosen = *state_of(&of_order, STATE_ENTERING, link.record);
    const real entering = inflow > 0 && chosen != FL_CONSTANT(NOTHING_ENTERS) ? chosen : 0;
    const real order = entering != 0 ? mixture->middle + entering / mixture->scale
                                     : carried_order(phases->kind, mixture, cell.order);
    const real density = entering < 0   ? mixture->densities[0]
                         : entering > 0 ? mixture->densities[1]
                                        : inertia_of(phases->kind, &cell);
    const slot_index slot = slot_of(lattice, &place, link.arriving, 0);
    // A given velocity carries the density of what crosses.
    const real more = link.kind <= LINK_FAR_WALL ? (density - 1) * drive_of(border, &link, done) : 0;
    populations[slot] += more;
    const real mass = *state_of(border, STATE_INFLOW + done % 2, link.record) + more, volume = mass / density;
    if (chosen == FL_CONSTANT(NOTHING_ENTERS)) {
      // The links of a cell cancel only on a flat wall that moves evenly.
      populations[slot_of(lattice, &place, 0, 0)] -= mass;
      continue;
    }
    if (phases->kind != LIQUID_VAPOUR)
      order_populations[slot] = link.kind == LINK_SLIP
                                    ? *state_of(&of_order, STATE_SENT + done % 2, link.record)
                                    : order_populations[slot] + order * volume;
    const real second = volume * (1 + indicator_of(mixture, order)) / 2;
    const real amounts[4] = {mass, order * volume, volume - second, second};
    for (int k = 0; k < 4; ++k) add_passed(&of_order, k, link.record, amounts[k]);
    for (int k = 0; k < 2; ++k)
      *state_of(&of_order, STATE_VOLUMES + 2 * k + done % 2, link.record) = amounts[2 + k];
  }
}

FL_KERNEL void cross_border(LATTICE_PARAMETERS, PHASE_PARAMETERS, BORDER_PARAMETERS,
                            FL_GLOBAL scalar* order_state, int first, int count, int receives, int done,
                            int is_shifted, FL_GLOBAL stored* populations,
                            FL_GLOBAL stored* order_populations) {
  DECLARE_LATTICE(lattice);
  DECLARE_PHASES(phases);
  DECLARE_BORDER(border);
  const int entry = first + (int)FL_GLOBAL_ID(0);
  if (FL_GLOBAL_ID(0) >= count) return;
  if (receives)
    receive_phases_in_cell(&lattice, &phases, &border, order_state, entry, done, is_shifted, populations,
                           order_populations);
  else
    send_phases_from_cell(&lattice, &phases, &border, order_state, entry, done, is_shifted, populations,
                          order_populations);
}
