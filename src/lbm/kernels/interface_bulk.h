// One stage of a step of the phase field, for the cells of some rows.
// The program fixes STAGE, PATTERN, IS_INDIRECT and GROUP_ITEMS.

FL_KERNEL void FL_GROUP_LIMIT(GROUP_ITEMS, FL_DOUBLE ? 1 : 2)
    run_stage(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Phases, phases), FL_PARAMETER(Pass, rows)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Phases, phases);
  FL_UNPACK(Pass, rows);
  lattice.is_indirect = IS_INDIRECT;
  if (IS_INDIRECT) lattice.pitch = INDIRECT_PITCH;
  if (FL_GLOBAL_ID(0) >= rows.count * lattice.pitch) return;
  const int index = rows.first * lattice.pitch + (int)FL_GLOBAL_ID(0);
  Place place;
  const Around around = {&lattice, &phases, &place, index, PATTERN & LOADS_SHIFTED};
  const int is_in_band = own_value(&around, BAND_MEMBER) != 0;
  if (STAGE == STAGE_SCATTER && !is_in_band) return;
  find_place(&lattice, index, &place);
  real f[Q];

  if (STAGE == STAGE_COLLIDE) {
    real velocity[3];
    load_cell(&lattice, &place, PATTERN & LOADS_SHIFTED, f);
    collide_phase_field(&phases.mixture, &lattice.model, own_value(&around, BAND_PHI),
                        is_in_band ? own_value(&around, BAND_LEAST_LAG) : 0, f, velocity);
    store_cell(&lattice, &place, PATTERN & STORES_SHIFTED, f, lattice.fluid.to);
    FL_UNROLL
    for (int axis = 0; axis < DIMENSIONS; ++axis)
      if (is_in_band) set_value(&around, BAND_VELOCITY + axis, velocity[axis]);
  } else if (STAGE == STAGE_SCATTER) {
    scatter_at_cell(&phases.mixture, &around, has_walls_around(&around));
  } else if ((place.mask & IS_SOLID) == 0) {
    if (is_in_band) {
      load_populations(&lattice, &place, 0, phases.arrivals, f);
      replace_cell(&lattice, &place, PATTERN & LOADS_SHIFTED, f);
    }
    update_geometry(&phases.mixture, &around, has_walls_around(&around));
  }
}
