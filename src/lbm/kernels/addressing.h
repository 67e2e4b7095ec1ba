// Where the populations of a cell are. The type `slot_index` can count them all.

/// A cell, and the way to its neighbours: for each axis, from below, the same and from above.
typedef struct {
  int row, x, mask;
  int xs[3], y_steps[3], z_steps[3];
} Place;

/// Every axis wraps; the masks block what must not.
FL_INLINE void find_row_steps(const Lattice* lattice, Place* place) {
  const int ny = lattice->ny, nz = lattice->nz;
  const int z = (int)((unsigned)place->row / (unsigned)ny), y = place->row - z * ny;
  place->y_steps[0] = y == 0 ? ny - 1 : -1;
  place->y_steps[1] = 0;
  place->y_steps[2] = y == ny - 1 ? 1 - ny : 1;
  place->z_steps[0] = z == 0 ? (nz - 1) * ny : -ny;
  place->z_steps[1] = 0;
  place->z_steps[2] = z == nz - 1 ? (1 - nz) * ny : ny;
}

FL_INLINE void find_place(const Lattice* lattice, int cell, Place* place) {
  place->row = (int)((unsigned)cell / (unsigned)lattice->pitch);
  const int x = place->x = cell - place->row * lattice->pitch;
  place->xs[0] = x == 0 ? lattice->nx - 1 : x - 1;
  place->xs[1] = x;
  place->xs[2] = x >= lattice->nx - 1 ? 0 : x + 1;
  find_row_steps(lattice, place);
  place->mask = lattice->is_indirect ? (cell < lattice->nx ? 0 : IS_SOLID)
                                     : lattice->links[lattice->row_masks[place->row] + x];
}

/// In an array of [row][lines][pitch].
FL_INLINE slot_index index_in_row(const Lattice* lattice, int row, int lines, int line, int x) {
  return ((slot_index)row * lines + line) * lattice->pitch + x;
}

/// The row from which direction i arrives, with dense addressing.
FL_INLINE int source_row(const Place* place, int i) {
  return place->row + place->y_steps[1 - velocity_of(Q, i, 1)] + place->z_steps[1 - velocity_of(Q, i, 2)];
}

FL_INLINE slot_index indirect_slot(int cell, int i) {
  return (slot_index)(cell & -INDIRECT_PITCH) * (Q - 1) + cell + i * INDIRECT_PITCH;
}

/// A step loads direction i from this slot, and stores the opposite direction to it (the AA pattern of Bailey
/// et al. 2009). Unshifted, the slot is the cell's own; shifted, it is the opposite one of the neighbour that
/// i comes from. A blocked link always takes the cell's own, which bounces the population back. No two cells
/// share a slot in one step.
FL_INLINE slot_index slot_of(const Lattice* lattice, const Place* place, int i, int is_shifted) {
  const slot_index own = index_in_row(lattice, place->row, Q, i, place->x);
  if (!is_shifted || i == 0) return own;
  if (lattice->is_indirect) {
    const int source = lattice->links[index_in_row(lattice, place->row, Q - 1, i - 1, place->x)];
    return source < 0 ? own : indirect_slot(source, opposite(i));
  }
  const slot_index shifted =
      index_in_row(lattice, source_row(place, i), Q, opposite(i), place->xs[1 - velocity_of(Q, i, 0)]);
  return (place->mask >> i & 1) != 0 ? own : shifted;
}

FL_INLINE scalar load_population(FL_GLOBAL const stored* slot) {
  if (sizeof(stored) != sizeof(binary16)) return (scalar)*slot;
  return load_binary16((FL_GLOBAL const binary16*)slot) * (1 / (scalar)STORAGE_SCALE);
}

FL_INLINE void store_population(FL_GLOBAL stored* slot, scalar value) {
  if (sizeof(stored) != sizeof(binary16))
    *slot = (stored)value;
  else
    store_binary16((FL_GLOBAL binary16*)slot, (float)(value * FL_CONSTANT(STORAGE_SCALE)));
}

FL_INLINE void load_populations(const Lattice* lattice, const Place* place, int is_shifted,
                                FL_GLOBAL const stored* populations, scalar* f) {
  FL_UNROLL
  for (int i = 0; i < Q; ++i) f[i] = load_population(populations + slot_of(lattice, place, i, is_shifted));
}

FL_INLINE void store_cell(const Lattice* lattice, const Place* place, int is_shifted, const scalar* f,
                          FL_GLOBAL stored* populations) {
  FL_UNROLL
  for (int i = 0; i < Q; ++i)
    store_population(populations + slot_of(lattice, place, i, is_shifted), f[opposite(i)]);
}

#if KEEPS_MOMENTS
FL_INLINE FL_GLOBAL stored* moments_at(const Lattice* lattice, int row, int x, int is_shifted) {
  return lattice->fluid.from +
         index_in_row(lattice, row + (is_shifted ? lattice->shift_rows : 0), MOMENTS, 0, x);
}

FL_INLINE void load_moments(const Lattice* lattice, const Place* place, int is_shifted, scalar* kept) {
  FL_GLOBAL const stored* const first = moments_at(lattice, place->row, place->x, is_shifted);
  FL_UNROLL
  for (int n = 0; n < MOMENTS; ++n) kept[n] = load_population(first + n * lattice->pitch);
}

FL_INLINE void store_moments(const Lattice* lattice, const Place* place, int is_shifted, const scalar* kept) {
  FL_GLOBAL stored* const first = moments_at(lattice, place->row, place->x, is_shifted);
  FL_UNROLL
  for (int n = 0; n < MOMENTS; ++n) store_population(first + n * lattice->pitch, kept[n]);
}

FL_INLINE void load_cell(const Lattice* lattice, const Place* place, int is_shifted, scalar* f) {
  scalar kept[MOMENTS];
  load_moments(lattice, place, is_shifted, kept);
  expand_moments(kept, f);
}

FL_INLINE void replace_cell(const Lattice* lattice, const Place* place, int is_shifted, const scalar* f) {
  scalar kept[MOMENTS];
  reduce_to_moments(f, kept);
  store_moments(lattice, place, is_shifted, kept);
}
#else
FL_INLINE void load_cell(const Lattice* lattice, const Place* place, int is_shifted, scalar* f) {
  load_populations(lattice, place, is_shifted, lattice->fluid.from, f);
}

/// What `load_cell` will find.
FL_INLINE void replace_cell(const Lattice* lattice, const Place* place, int is_shifted, const scalar* f) {
  FL_UNROLL
  for (int i = 0; i < Q; ++i)
    store_population(lattice->fluid.from + slot_of(lattice, place, i, is_shifted), f[i]);
}
#endif

FL_INLINE void load_force(const Lattice* lattice, const Place* place, scalar* force) {
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    force[axis] = lattice->model.force[axis];
    if (lattice->profile)
      force[axis] *= lattice->profile[index_in_row(lattice, place->row, 3, axis, place->x)];
  }
}
