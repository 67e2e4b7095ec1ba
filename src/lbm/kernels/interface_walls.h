// What the host sets and reads at the walls of a phase field.

/// Contact angles begin in the middle of their range.
FL_KERNEL void center_cosines(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Phases, phases), int count) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Phases, phases);
  if (FL_GLOBAL_ID(0) >= count) return;
  Place place;
  const Around around = {&lattice, &phases, &place, (int)FL_GLOBAL_ID(0), 0};
  find_place(&lattice, around.index, &place);
  set_value(&around, BAND_COSINE,
            (wall_value(&around, WETTING_LEAST) + wall_value(&around, WETTING_MOST)) / 2);
}

/// That of the contact line within a face of a cell. `way` leads from there into the fluid.
FL_INLINE void find_line_force(const Mixture* mixture, const Around* around, const LinkEnd* own,
                               const real* way, real* force) {
  real wall[3], tangent[3];
  for (int axis = 0; axis < DIMENSIONS; ++axis) wall[axis] = wall_value(around, WETTING_NORMAL + axis);
  for (int axis = 0; axis < DIMENSIONS; ++axis)
    tangent[axis] = own->normal[axis] - inner(own->normal, wall) * wall[axis];
  const real cosine = own_value(around, BAND_COSINE), slope = interface_weight(mixture, own->phi);
  // The length of the line is the rise of half the smooth step along the wall, which is this times the
  // tangent's length.
  const real line = FL_CONSTANT(-0.75) * mixture->sharpness * slope * slope * inner(way, wall);
  const real across = sqrt(larger(FL_CONSTANT(0), 1 - cosine * cosine) * inner(tangent, tangent));
  for (int axis = 0; axis < DIMENSIONS; ++axis)
    force[axis] = mixture->tension * line * (cosine * tangent[axis] - across * wall[axis]);
}

/// The force on a wall over each of some blocked links, as [link][3]: the momentum that bounces, and the pull
/// of the interface. `links` has the place, the arriving direction, and the record or -1.
FL_KERNEL void find_link_forces(FL_PARAMETER(Lattice, lattice), FL_PARAMETER(Phases, phases),
                                FL_PARAMETER(Pass, pass), FL_IN(int) links, FL_OUT(scalar) forces) {
  FL_UNPACK(Lattice, lattice);
  FL_UNPACK(Phases, phases);
  FL_UNPACK(Pass, pass);
  if (FL_GLOBAL_ID(0) >= pass.count) return;
  FL_GLOBAL const int* const link = links + 3 * FL_GLOBAL_ID(0);
  Place place;
  const Around around = {&lattice, &phases, &place, link[0], 0};
  find_place(&lattice, link[0], &place);
  LinkEnd own;
  load_link_end(&around, 0, &own);
  const int i = link[1];
  const real way[3] = {(real)component_of(i, 0), (real)component_of(i, 1), (real)component_of(i, 2)};
  const real exchange = link[2] < 0 || pass.steps == 0
                            ? 2 * arrived_at(&around, i)
                            : *state_of(&lattice.fluid, STATE_EXCHANGE + (pass.steps - 1) % 2, link[2]);
  real pull[3] = {0};
  if (i <= 2 * DIMENSIONS) find_line_force(&phases.mixture, &around, &own, way, pull);
  for (int axis = 0; axis < 3; ++axis)
    forces[3 * FL_GLOBAL_ID(0) + axis] =
        pull[axis] - density_at(&phases.mixture, smooth_step(own.phi)) * exchange * way[axis];
}
