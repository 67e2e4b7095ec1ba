// One stage of a step of two phases, for the cells of some rows.
// The program fixes KIND, STAGE, PATTERN, IS_INDIRECT and GROUP_ITEMS.

/// The stage that gathers loads as the next collision will, and from the lattices that the last one wrote.
FL_KERNEL void FL_GROUP_LIMIT(GROUP_ITEMS, FL_DOUBLE ? 1 : 2)
    run_stage(LATTICE_PARAMETERS, PHASE_PARAMETERS, int stage, int pattern, int first_row, int rows,
              FL_GLOBAL const stored* from, FL_GLOBAL stored* to, FL_GLOBAL stored* order_from,
              FL_GLOBAL stored* order_to) {
  DECLARE_LATTICE(lattice);
  DECLARE_PHASES(phases);
  phases.kind = KIND;
  lattice.is_indirect = IS_INDIRECT;
  if (IS_INDIRECT) lattice.pitch = INDIRECT_PITCH;
  if (FL_GLOBAL_ID(0) >= rows * lattice.pitch) return;
  const int index = first_row * lattice.pitch + (int)FL_GLOBAL_ID(0);
  Place place;
  PhaseCell cell;
  real f[Q], g[Q];
  find_place(&lattice, index, &place);
  FL_GLOBAL stored* const error =
      order_from + (KIND == LIQUID_VAPOUR ? index : slot_of(&lattice, &place, 0, 0));

  if (STAGE == STAGE_COLLIDE) {
    Source source;
    real left_out = *error;
    load_cell(&lattice, &place, PATTERN & LOADS_SHIFTED, from, f);
    load_phase_cell(&lattice, &phases, &place, &cell);
    if (KIND == LIQUID_VAPOUR) {
      collide_vapour(&phases.mixture, lattice.force, &cell, f, &left_out);
      *error = left_out;
    } else {
      collide_fluid(KIND, &phases.mixture, lattice.force, &cell, f, &source);
    }
    store_cell(&lattice, &place, PATTERN & STORES_SHIFTED, f, to);
    if (KIND == LIQUID_VAPOUR) return;
    emit_order(KIND, &source, cell.order, left_out, g);
    store_cell(&lattice, &place, PATTERN & STORES_SHIFTED, g, order_to);
  } else if (STAGE == STAGE_GATHER) {
    load_fields(&phases, index, &cell);
    if (KIND != LIQUID_VAPOUR) load_cell(&lattice, &place, PATTERN & LOADS_SHIFTED, order_from, g);
    if (KIND != FREE_ENERGY) {
      load_cell(&lattice, &place, PATTERN & LOADS_SHIFTED, from, f);
      take_density(KIND, f[0] + sum_beyond(0, f), &cell);
      potentials[index] = cell.potential;
    }
    if (KIND != LIQUID_VAPOUR)
      *error = add_keeping_error(&cell.order, g[0] + sum_beyond(order_level(KIND, cell.order), g));
    orders[index] = cell.order;
  } else {
    load_phase_cell(&lattice, &phases, &place, &cell);
    potentials[index] = chemical_potential(&phases.mixture, cell.order, cell.order_slopes.laplacian);
  }
}
