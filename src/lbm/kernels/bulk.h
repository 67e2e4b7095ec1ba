// One step of the cells of some rows. Walls at rest need nothing else.
// The program fixes PATTERN, COLLISION, MODEL_FLAGS, IS_INDIRECT, GROUP_ITEMS, ITEM_CELLS and SKIPS_SOLIDS.

FL_KERNEL void FL_GROUP_LIMIT(GROUP_ITEMS, FL_DOUBLE || Q > 19 ? 1 : 2)
    collide_and_stream(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Pass, rows)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Pass, rows);
  Model model = lattice.model;  // apart from the lattice, or NVRTC computes some slots twice
  model.collision = COLLISION;
  model.flags = MODEL_FLAGS;
  lattice.is_indirect = IS_INDIRECT;
  if (IS_INDIRECT) lattice.pitch = INDIRECT_PITCH;
  const int first = FL_GROUP_ID(0) * (ITEM_CELLS * GROUP_ITEMS) + FL_LOCAL_ID(0),
            count = rows.count * lattice.pitch;
  if (first >= count) return;
  Place place[ITEM_CELLS];
  real f[ITEM_CELLS][Q], force[3];
  FL_UNROLL
  for (int c = 0; c < ITEM_CELLS; ++c) {
    const int cell = first + c * GROUP_ITEMS;
    find_place(&lattice, rows.first * lattice.pitch + (cell < count ? cell : first), &place[c]);
    if (SKIPS_SOLIDS && (place[c].mask & IS_SOLID) != 0) return;
    load_cell(&lattice, &place[c], PATTERN & LOADS_SHIFTED, f[c]);
  }
  FL_UNROLL
  for (int c = 0; c < ITEM_CELLS; ++c) {
    // A cell past the end is the first one again, and stores the same values.
    if ((MODEL_FLAGS & IS_FORCED) != 0) load_force(&lattice, &place[c], force);
    collide(&model, force, f[c]);
    store_cell(&lattice, &place[c], PATTERN & STORES_SHIFTED, f[c], lattice.fluid.to);
  }
}
