// Where the fields of two phases are: each has one number for each place of a cell.

FL_INLINE int cell_at(const Lattice* lattice, const Place* place) {
  return place->row * lattice->pitch + place->x;
}

/// The cell that direction i comes from, or -1 where the link is blocked.
FL_INLINE int source_of(const Lattice* lattice, const Place* place, int i) {
  if (lattice->is_indirect) return lattice->links[index_in_row(lattice, place->row, Q - 1, i - 1, place->x)];
  const int source = source_row(place, i) * lattice->pitch + place->xs[1 - velocity_of(Q, i, 0)];
  return (place->mask >> i & 1) != 0 ? -1 : source;
}

FL_INLINE void load_fields(const Phases* phases, int index, PhaseCell* cell) {
  cell->phi = phases->phis[index];
  cell->potential = phases->potentials[index];
}

/// The compiler drops the loads of what a kernel does not use.
FL_INLINE void load_phase_cell(const Lattice* lattice, const Phases* phases, const Place* place,
                               PhaseCell* cell) {
  const int index = cell_at(lattice, place);
  load_fields(phases, index, cell);
  real phi_rises[Q], potential_rises[Q], walled[Q];
  phi_rises[0] = potential_rises[0] = walled[0] = 0;
  int has_walls = 0;
  FL_UNROLL
  for (int i = 1; i < Q; ++i) {
    const int source = source_of(lattice, place, i);
    has_walls |= source < 0;
    walled[i] = source < 0 ? 1 : 0;
    phi_rises[i] = phases->phis[source < 0 ? index : source] - cell->phi;
    potential_rises[i] = phases->potentials[source < 0 ? index : source] - cell->potential;
  }
  real wetting = 0;
  if (has_walls && phases->wetting)
    wetting = phases->kind == PHASE_FIELD ? phases->band[BAND_COSINE][index] : phases->wetting[index];
  find_cell_slopes(phases->kind, &phases->mixture, has_walls, walled, wetting, phi_rises, potential_rises,
                   cell);
}

/// The same where speed matters less than the size of the code.
FL_FUNCTION void fetch_phase_cell(const Lattice* lattice, const Phases* phases, const Place* place,
                                  PhaseCell* cell) {
  load_phase_cell(lattice, phases, place, cell);
}
