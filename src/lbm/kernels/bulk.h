// One step of the cells of some rows, a cell to a work item. Walls at rest need nothing else.
// The program fixes PATTERN, MODEL_FLAGS, IS_INDIRECT and GROUP_ITEMS.

FL_KERNEL void FL_GROUP_LIMIT(GROUP_ITEMS, RESIDENT_GROUPS)
    collide_and_stream(LATTICE_PARAMETERS, int pattern, int first_row, int rows, FL_GLOBAL const stored* from,
                       FL_GLOBAL stored* to) {
  DECLARE_LATTICE(lattice);
  lattice.model.flags = MODEL_FLAGS;
  lattice.is_indirect = IS_INDIRECT;
#ifdef FIXED_PITCH
  lattice.pitch = FIXED_PITCH;
#endif
#ifdef FIXED_NY
  lattice.ny = FIXED_NY;
#endif
  const int first = (FL_GROUP_ID(0) * CELLS) * GROUP_ITEMS + FL_LOCAL_ID(0);
  if (first >= rows * lattice.pitch) return;
  Place place[CELLS];
  real f[CELLS][Q], force[3];
  FL_UNROLL
  for (int c = 0; c < CELLS; ++c) {
    find_place(&lattice, first_row * lattice.pitch + first + c * GROUP_ITEMS, &place[c]);
    load_cell(&lattice, &place[c], PATTERN & LOADS_SHIFTED, from, f[c]);
  }
  FL_UNROLL
  for (int c = 0; c < CELLS; ++c) {
    if ((MODEL_FLAGS & IS_FORCED) != 0) load_force(&lattice, &place[c], force);
    collide(&lattice.model, force, f[c]);
    FL_UNROLL
    for (int i = 0; i < Q; ++i)
      store_population(to + slot_of(&lattice, &place[c], i, PATTERN & STORES_SHIFTED), f[c][opposite(i)]);
  }
}
