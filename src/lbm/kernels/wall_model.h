// What the wall model does once in a period; see wall_model.hpp.

FL_INLINE scalar take_mean(FL_GLOBAL scalar* sum) {
  const scalar mean = *sum / (scalar)WALL_PERIOD;
  *sum = 0;
  return mean;
}

/// The force is taken along the wall where the link meets it, which keeps the torque on a round one.
FL_INLINE void gather_at_link(const Lattice* lattice, const Link* link, int done, scalar* means) {
  const scalar exchange = take_mean(state_of(&lattice->walls, WALL_EXCHANGE, link->record));
  const scalar given = given_on(&lattice->border, link, done);
  scalar way[3], normal[3];
  for (int axis = 0; axis < 3; ++axis) {
    way[axis] = (scalar)velocity_of(Q, link->arriving, axis);
    normal[axis] = normal_of(link, axis);
  }
  const scalar across = inner(way, normal) / inner(normal, normal);
  for (int axis = 0; axis < 3; ++axis) {
    means[MEAN_FORCE + axis] -= exchange * (way[axis] - across * normal[axis]);
    means[MEAN_GIVEN + axis] += given * way[axis];
  }
}

/// Those of the faces of `pass`, each times its area.
FL_KERNEL void gather_at_faces(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Surfels, surfels),
                               FL_PARAMETER(Pass, pass)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Surfels, surfels);
  FL_UNPACK(Pass, pass);
  const int64 index = FL_GLOBAL_ID(0);
  if (index >= pass.count) return;
  const WallFace face = surfels.faces[index];
  scalar means[MEAN_COLUMNS] = {0};
  for (int n = 0; face.links >> n != 0; ++n) {
    if ((face.links >> n & 1) == 0) continue;
    const Link link = lattice.border.links[face.first_link + n];
    gather_at_link(&lattice, &link, pass.steps - 1, means);
    for (int column = 0; n == 0 && column < 4; ++column)
      means[MEAN_DENSITY + column] =
          face.area * take_mean(state_of_face(&lattice, link.record) + FACE_DENSITY + column);
  }

  for (int n = surfels.surfel_starts[index]; face.links != 0 && n < surfels.surfel_starts[index + 1]; ++n) {
    const Weighted part = surfels.surfel_weights[n];
    FL_GLOBAL const scalar* const state = surfels.states + (int64)part.index * SURFEL_COLUMNS;
    for (int column = 0; column < SURFEL_COLUMNS - SURFEL_DIFFUSING; ++column)
      means[MEAN_DIFFUSING + column] += face.area * part.weight * state[SURFEL_DIFFUSING + column];
  }
  if (face.matching_cell >= 0) {
    Place place;
    Cell cell;
    observe(&lattice, &pass, face.matching_cell, &place, &cell);
    for (int axis = 0; axis < 3; ++axis) means[MEAN_MATCHED + axis] = face.area * cell.moments.velocity[axis];
  }
  for (int column = 0; column < MEAN_COLUMNS; ++column)
    surfels.face_means[index * MEAN_COLUMNS + column] = means[column];
}

FL_KERNEL void average_over_surfels(FL_PARAMETER(Surfels, surfels)) {
  FL_UNPACK(Surfels, surfels);
  const int64 surfel = FL_GLOBAL_ID(0) / MEAN_COLUMNS, column = FL_GLOBAL_ID(0) % MEAN_COLUMNS;
  if (surfel >= surfels.count) return;
  scalar sum = 0;
  for (int n = surfels.face_starts[surfel]; n < surfels.face_starts[surfel + 1]; ++n)
    sum += surfels.face_weights[n].weight *
           surfels.face_means[(int64)surfels.face_weights[n].index * MEAN_COLUMNS + column];
  surfels.means[FL_GLOBAL_ID(0)] = sum;
}

FL_KERNEL void steer_surfels(FL_PARAMETER(Surfels, surfels)) {
  FL_UNPACK(Surfels, surfels);
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= surfels.count) return;
  const Surfel surfel = surfels.shapes[n];
  scalar means[MEAN_COLUMNS], state[SURFEL_COLUMNS];
  for (int column = 0; column < MEAN_COLUMNS; ++column)
    means[column] = surfels.means[n * MEAN_COLUMNS + column];
  for (int column = 0; column < SURFEL_COLUMNS; ++column)
    state[column] = surfels.states[n * SURFEL_COLUMNS + column];
  steer_slip(&surfel, surfels.viscosity, means, state);
  for (int column = 0; column < SURFEL_COLUMNS; ++column)
    surfels.states[n * SURFEL_COLUMNS + column] = state[column];
}

/// As the force at the wall that has the same torque as the stress has `lever` cells above it.
FL_INLINE void add_modelled_stress(const Surfels* surfels, Weighted part, scalar lever, scalar* sum) {
  FL_GLOBAL const scalar* const state = surfels->states + (int64)part.index * SURFEL_COLUMNS;
  const scalar matched[3] = {state[SURFEL_MATCHED], state[SURFEL_MATCHED + 1], state[SURFEL_MATCHED + 2]};
  const scalar friction = state[SURFEL_FRICTION];
  const scalar factor = part.weight * modelled_fraction(friction, surfels->viscosity) * friction * friction /
                        (sqrt(inner(matched, matched)) + FL_CONSTANT(1e-10));
  for (int axis = 0; axis < 3; ++axis) sum[axis] += factor * matched[axis];
  for (int n = 0; n < 9 && lever != 0; ++n)
    sum[n / 3] += lever * surfels->shapes[part.index].curvature[n] * factor * matched[n % 3];
}

FL_KERNEL void spread_to_faces(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Surfels, surfels), int count) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Surfels, surfels);
  const int64 index = FL_GLOBAL_ID(0);
  if (index >= count) return;
  const WallFace face = surfels.faces[index];
  const scalar lever = face.area / (2 * (face.area - face.passed_area));  // the mean height of the next cells
  scalar slip[3] = {0}, stress[3] = {0}, friction = 0;
  for (int n = surfels.surfel_starts[index]; n < surfels.surfel_starts[index + 1]; ++n) {
    const Weighted part = surfels.surfel_weights[n];
    FL_GLOBAL const scalar* const state = surfels.states + (int64)part.index * SURFEL_COLUMNS;
    friction += part.weight * state[SURFEL_FRICTION];
    add_modelled_stress(&surfels, part, lever, stress);
    for (int axis = 0; axis < 3; ++axis) slip[axis] += part.weight * state[SURFEL_SLIP + axis];
  }
  remove_part_along(face.normal, slip);
  for (int n = 0; face.links >> n != 0; ++n) {
    if ((face.links >> n & 1) == 0) continue;
    const Link link = lattice.border.links[face.first_link + n];
    FL_GLOBAL scalar* const end = state_of(&lattice.walls, WALL_SLIP, link.record);
    const scalar aim = along(link.arriving, slip) * momentum_weight_of_length(Q, link.square_length);
    *state_of(&lattice.walls, WALL_RISE, link.record) = aim - *end;
    *end = aim;
    if (n > 0) continue;
    for (int axis = 0; axis < 3; ++axis)
      state_of_face(&lattice, link.record)[FACE_PUSH + axis] = face.passed_area * stress[axis];
    state_of_face(&lattice, link.record)[FACE_VISCOSITY] =
        wall_eddy_viscosity(friction, larger(FL_CONSTANT(0.5), (scalar)face.height), surfels.viscosity);
  }
}

/// Gives the cells above the faces their part of the drag, for a whole period. The face's own cell gets its
/// force step by step, as the wall would feel a jolt.
FL_KERNEL void push_cells(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Surfels, surfels),
                          FL_PARAMETER(Pass, pass)) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Surfels, surfels);
  FL_UNPACK(Pass, pass);
  const int64 index = FL_GLOBAL_ID(0);
  if (index >= pass.count) return;
  real impulse[3] = {0};
  for (int n = surfels.push_starts[index]; n < surfels.push_starts[index + 1]; ++n)
    add_modelled_stress(&surfels, surfels.push_weights[n], 0, impulse);
  for (int axis = 0; axis < 3; ++axis) impulse[axis] *= (scalar)WALL_PERIOD;
  add_to_cell(&lattice, &pass, surfels.pushed_cells[index], 0, impulse);
}
