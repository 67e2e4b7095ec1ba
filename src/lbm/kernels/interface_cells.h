// What interface_stages.h reads and writes of one cell.

typedef struct {
  const Lattice* lattice;
  const Phases* phases;
  const Place* place;
  int index, is_shifted;
} Around;

/// One of the BAND fields.
FL_INLINE real own_value(const Around* around, int field) {
  return around->phases->band[field][around->index];
}

FL_INLINE void set_value(const Around* around, int field, real value) {
  around->phases->band[field][around->index] = value;
}

/// Of the cell that direction i comes from. Over a blocked link it is any finite number.
FL_INLINE real value_beside(const Around* around, int field, int i) {
  const int source = i == 0 ? -1 : source_of(around->lattice, around->place, i);
  return around->phases->band[field][source < 0 ? around->index : source];
}

FL_INLINE real walled_at(const Around* around, int i) {
  return source_of(around->lattice, around->place, i) < 0 ? 1 : 0;
}

FL_INLINE int has_walls_around(const Around* around) {
  int has_walls = 0;
  FL_UNROLL
  for (int i = 1; i < Q; ++i) has_walls |= source_of(around->lattice, around->place, i) < 0;
  return has_walls;
}

/// One of the WETTING lines.
FL_INLINE real wall_value(const Around* around, int line) {
  // In a plane these outnumber the populations, which are all that a `slot_index` can count.
  return around->phases->wetting[((int64)around->place->row * WETTING_LINES + line) * around->lattice->pitch +
                                 around->place->x];
}

FL_INLINE real arrived_at(const Around* around, int i) {
  return around->lattice->fluid.from[slot_of(around->lattice, around->place, i, around->is_shifted)];
}

/// What went the other way over that link.
FL_INLINE real left_at(const Around* around, int i) {
  return around->lattice->fluid.from[slot_of(around->lattice, around->place, i, !around->is_shifted)];
}

FL_INLINE void keep_arrival(const Around* around, int i, real population) {
  around->phases->arrivals[slot_of(around->lattice, around->place, i, 0)] = population;
}
