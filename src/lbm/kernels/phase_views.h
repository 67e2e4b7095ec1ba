// What is read of two phases between steps.

FL_INLINE int is_far_from_interfaces(const Lattice* lattice, const Phases* phases, const Place* place) {
  return phases->kind == PHASE_FIELD && phases->band[BAND_MEMBER][cell_at(lattice, place)] == 0;
}

/// Fills the cell, and gives what a step adds to the momentum of its populations.
FL_INLINE void find_cell_force(const Lattice* lattice, const Phases* phases, const Place* place,
                               PhaseCell* cell, real* force) {
  const Mixture* const mixture = &phases->mixture;
  if (is_far_from_interfaces(lattice, phases, place)) {
    const PhaseCell flat = {phases->phis[cell_at(lattice, place)], 0, {{0}, 0}, {{0}, 0}};
    *cell = flat;
  } else {
    fetch_phase_cell(lattice, phases, place, cell);
  }
  const real side = smooth_step(cell->phi);
  if (phases->kind == PHASE_FIELD)
    find_acceleration(mixture, &lattice->model, side, 1 / density_at(mixture, side), force);
  else
    find_force(phases->kind, mixture, &lattice->model, cell, force);
}

/// Fills the PHASE_VIEW_COLUMNS of a fluid cell.
FL_FUNCTION void view_cell(const Lattice* lattice, const Phases* phases, const Pass* pass, const Place* place,
                           real* view) {
  PhaseCell cell;
  Pairs pairs;
  Moments moments;
  real f[Q], force[3];
  load_cell(lattice, place, pass->pattern & LOADS_SHIFTED, f);
  find_cell_force(lattice, phases, place, &cell, force);
  split_pairs(f, &pairs);
  find_moments(&pairs, &moments);

  find_velocity(phases->kind, &cell, force, &moments);
  view[FIELD_DENSITY] = moments.density;
  for (int axis = 0; axis < 3; ++axis) view[FIELD_VELOCITY + axis] = moments.velocity[axis];
  const Mixture* const mixture = &phases->mixture;
  const int has_band = phases->kind == PHASE_FIELD;
  view[FIELD_INDICATOR] = indicator_of(mixture, cell.phi);
  view[FIELD_SIDE] = smooth_step(view[FIELD_INDICATOR]);
  view[FIELD_LAPLACE_STEP] = laplace_step(view[FIELD_INDICATOR]);
  view[FIELD_PRESSURE] = has_band ? moments.density / 3 * density_at(mixture, view[FIELD_SIDE])
                                  : moments.density / 3 + excess_pressure(phases->kind, mixture, &cell);
  view[FIELD_AREA] =
      fabs(mixture->scale) / 2 * sqrt(inner(cell.phi_slopes.gradient, cell.phi_slopes.gradient));
  view[FIELD_CURVATURE] = has_band ? phases->band[BAND_CURVATURE][cell_at(lattice, place)] : 0;
}

/// As `view_cells`.
FL_KERNEL void view_phases(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Phases, phases),
                           FL_PARAMETER(Pass, pass), FL_PARAMETER(CellSums, sums), FL_OUT(scalar) found) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Phases, phases);
  FL_UNPACK(Pass, pass);
  FL_UNPACK(CellSums, sums);
  if (FL_GLOBAL_ID(0) >= pass.count) return;
  const int s = (int)FL_GLOBAL_ID(0), end = sums.starts ? sums.starts[s + 1] : s + 1;
  real sum[PHASE_VIEW_COLUMNS] = {0}, view[PHASE_VIEW_COLUMNS];
  for (int n = sums.starts ? sums.starts[s] : s; n < end; ++n) {
    Place place;
    find_place(&lattice, sums.starts ? sums.cells[n] : pass.first + n, &place);
    view_cell(&lattice, &phases, &pass, &place, view);
    for (int column = 0; column < PHASE_VIEW_COLUMNS; ++column)
      sum[column] += (sums.starts ? sums.weights[n] : 1) * view[column];
  }
  for (int column = 0; column < PHASE_VIEW_COLUMNS; ++column)
    found[(int64)s * PHASE_VIEW_COLUMNS + column] = sum[column];
}

/// Takes half a step of the force out of the populations of a start, so that the fluid has their velocity.
FL_KERNEL void offset_momentum(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Phases, phases),
                               FL_PARAMETER(Pass, pass)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Phases, phases);
  FL_UNPACK(Pass, pass);
  if (FL_GLOBAL_ID(0) >= pass.count) return;
  Place place;
  PhaseCell cell;
  real force[3];
  find_place(&lattice, (int)FL_GLOBAL_ID(0), &place);
  if ((place.mask & IS_SOLID) != 0) return;
  find_cell_force(&lattice, &phases, &place, &cell, force);
  for (int axis = 0; axis < 3; ++axis) force[axis] -= lattice.model.force[axis];  // `write_cells` took these
  FL_UNROLL
  for (int i = 1; i < Q; ++i)
    lattice.fluid.from[slot_of(&lattice, &place, i, pass.pattern & LOADS_SHIFTED)] -=
        momentum_weight_of(Q, i) / 4 * along(i, force);
}

/// Returns the fraction of the cell that its own phase fills. The interface is the plane through the places
/// on the links along the axes where the indicator is 0. `reaches` is how far the phase goes down and up
/// each.
FL_INLINE real measure_cell(const Lattice* lattice, const Phases* phases, const Place* place, real indicator,
                            real* reaches) {
  real closeness = 0;
  const int is_far = is_far_from_interfaces(lattice, phases, place);
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) {
    real nearest = 0;
    FL_UNROLL
    for (int way = 2 * axis; way < 2 * axis + 2; ++way) {
      const int source = is_far ? -1 : source_of(lattice, place, 1 + way);
      const real other = source < 0 ? indicator : indicator_of(&phases->mixture, phases->phis[source]);
      reaches[way] = FL_CONSTANT(0.5);
      if ((other > 0) == (indicator > 0)) continue;
      reaches[way] = indicator / (indicator - other);
      nearest = larger(nearest, 1 / larger(reaches[way], FL_CONSTANT(1e-6)));
    }
    closeness += nearest * nearest;
  }
  return closeness > 4 ? FL_CONSTANT(0.5) + inverse_sqrt(closeness) : 1;
}

/// An item makes one record from `run` cells, which lie `stride` apart. `earlier` is as for `find_totals`.
FL_KERNEL void find_phase_totals(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Phases, phases),
                                 FL_PARAMETER(Pass, pass), FL_PARAMETER(GridPlaces, grid), int run,
                                 int stride, FL_OUT(scalar) earlier, FL_OUT(scalar) records) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Phases, phases);
  FL_UNPACK(Pass, pass);
  FL_UNPACK(GridPlaces, grid);
  real totals[PHASE_TOTAL_COLUMNS] = {0}, errors[2] = {0, 0};
  int64 index = FL_GLOBAL_ID(0) * (stride == 1 ? run : 1);
  for (int n = 0; n < run && index < pass.count; ++n, index += stride) {
    Place place;
    find_place(&lattice, (int)index, &place);
    if ((place.mask & IS_SOLID) != 0) continue;
    real view[PHASE_VIEW_COLUMNS], reaches[6];
    view_cell(&lattice, &phases, &pass, &place, view);
    const real indicator = view[FIELD_INDICATOR],
               square = inner(view + FIELD_VELOCITY, view + FIELD_VELOCITY);
    const real fraction = measure_cell(&lattice, &phases, &place, indicator, reaches);
    // A cell counts for the pressure of its phase the more, the further it is from the interface.
    const real weight = interface_weight(&phases.mixture, phases.phis[index]),
               bulk = larger(FL_CONSTANT(0), fabs(indicator) - FL_CONSTANT(0.8));
    const int phase = indicator > 0 ? 1 : 0;
    errors[0] = add_keeping_error(&totals[SUM_FLUID], view[FIELD_DENSITY] + errors[0]);
    // A phase field is a share of what the cell holds.
    const real held = phases.kind == PHASE_FIELD ? view[FIELD_DENSITY] * indicator : 0;
    errors[1] = add_keeping_error(&totals[SUM_PHI], phases.phis[index] + (held + errors[1]));
    totals[SUM_SQUARE] += square;
    totals[SUM_AREA] += view[FIELD_AREA];
    const real squeeze = view[FIELD_DENSITY] * view[FIELD_DENSITY];
    totals[SUM_FOURTH_POWERS + phase] += squeeze * squeeze;
    totals[SUM_INTERFACE] += weight;
    totals[SUM_INTERFACE_POTENTIAL] += weight * phases.potentials[index];
    totals[SUM_VOLUMES + phase] += fraction;
    totals[SUM_VOLUMES + 1 - phase] += 1 - fraction;
    totals[SUM_BULKS + phase] += bulk;

    totals[PEAK_SQUARE] = larger(totals[PEAK_SQUARE], square);
    totals[PEAK_INDICATOR] = larger(totals[PEAK_INDICATOR], fabs(indicator));
    const int row = grid.indices ? grid.indices[index] / grid.width : grid.first_row + place.row;
    const int at[3] = {grid.indices ? grid.indices[index] % grid.width : place.x, row % grid.height,
                       row / grid.height},
              size[3] = {grid.width, grid.height, grid.depth};
    FL_UNROLL
    for (int axis = 0; axis < DIMENSIONS; ++axis) {
      const real speed = view[FIELD_VELOCITY + axis], center = (real)at[axis] + FL_CONSTANT(0.5);
      totals[SUM_VELOCITIES + 2 * axis + phase] += fraction * speed;
      totals[SUM_VELOCITIES + 2 * axis + 1 - phase] += (1 - fraction) * speed;
      view[FIELD_PRESSURE] += grid.tilt[axis] * (center - (real)size[axis] / 2);
      for (int which = 0; which < 2; ++which) {
        const real offset = center - grid.centers[2 * axis + which], period = grid.periods[axis];
        totals[SUM_PLACES + 2 * axis + which] +=
            (which == phase ? fraction : 1 - fraction) *
            (period > 0 ? offset - period * nearest_integer(offset / period) : offset);
      }
      real* const peaks = totals + PEAK_REACHES + 4 * axis + phase;
      peaks[0] = larger(peaks[0], (real)size[axis] - center + reaches[2 * axis]);
      peaks[2] = larger(peaks[2], center + reaches[2 * axis + 1]);
      if (!earlier) continue;
      FL_GLOBAL scalar* const before = earlier + index_in_row(&lattice, place.row, DIMENSIONS, axis, place.x);
      totals[SUM_CHANGE] += (speed - *before) * (speed - *before);
      *before = speed;
    }
    totals[SUM_PRESSURE] += view[FIELD_PRESSURE];
    totals[SUM_BULK_PRESSURES + phase] += bulk * view[FIELD_PRESSURE];
  }
  for (int column = 0; column < PHASE_TOTAL_COLUMNS; ++column)
    records[FL_GLOBAL_ID(0) * PHASE_TOTAL_COLUMNS + column] = totals[column];
}
