// One stage of a step of two phases, for the cells of some rows.
// The program fixes KIND, STAGE, PATTERN, IS_INDIRECT and GROUP_ITEMS.

/// The stage that gathers loads as the next collision will, and from the arrays that the last one wrote.
FL_KERNEL void FL_GROUP_LIMIT(GROUP_ITEMS, FL_DOUBLE ? 1 : 2)
    run_stage(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Phases, phases), FL_PARAMETER(Pass, rows)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Phases, phases);
  FL_UNPACK(Pass, rows);
  phases.kind = KIND;
  lattice.is_indirect = IS_INDIRECT;
  if (IS_INDIRECT) lattice.pitch = INDIRECT_PITCH;
  if (FL_GLOBAL_ID(0) >= rows.count * lattice.pitch) return;
  const int index = rows.first * lattice.pitch + (int)FL_GLOBAL_ID(0);
  Place place;
  PhaseCell cell;
  real f[Q], g[Q];
  find_place(&lattice, index, &place);
  FL_GLOBAL stored* const error = KIND == LIQUID_VAPOUR
                                      ? phases.errors + index
                                      : phases.phi_lattice.from + slot_of(&lattice, &place, 0, 0);

  if (STAGE == STAGE_COLLIDE) {
    Hermite target;
    real left_out = *error;
    load_cell(&lattice, &place, PATTERN & LOADS_SHIFTED, f);
    load_phase_cell(&lattice, &phases, &place, &cell);
    if (KIND == LIQUID_VAPOUR) {
      collide_vapour(&phases.mixture, &lattice.model, &cell, f, &left_out);
      *error = left_out;
    } else {
      collide_fluid(KIND, &phases.mixture, &lattice.model, &cell, f, &target);
    }
    store_cell(&lattice, &place, PATTERN & STORES_SHIFTED, f, lattice.fluid.to);
    if (KIND == LIQUID_VAPOUR) return;
    emit_phi(KIND, &target, cell.phi, left_out, g);
    store_cell(&lattice, &place, PATTERN & STORES_SHIFTED, g, phases.phi_lattice.to);
  } else if (STAGE == STAGE_GATHER) {
    load_fields(&phases, index, &cell);
    if (KIND != LIQUID_VAPOUR)
      load_populations(&lattice, &place, PATTERN & LOADS_SHIFTED, phases.phi_lattice.from, g);
    if (KIND != FREE_ENERGY) {
      load_cell(&lattice, &place, PATTERN & LOADS_SHIFTED, f);
      take_density(KIND, f[0] + sum_beyond(0, f), &cell);
      phases.potentials[index] = cell.potential;
    }
    if (KIND != LIQUID_VAPOUR)
      *error = add_keeping_error(&cell.phi, g[0] + sum_beyond(phi_level(KIND, cell.phi), g));
    phases.phis[index] = cell.phi;
  } else {
    load_phase_cell(&lattice, &phases, &place, &cell);
    phases.potentials[index] = chemical_potential(&phases.mixture, cell.phi, cell.phi_slopes.laplacian);
  }
}
