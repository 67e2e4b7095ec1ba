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
  const real slope = interface_weight(&phases.mixture, own.phi),
             density = density_at(&phases.mixture, smooth_step(own.phi));
  // The tension, spread as in `cross_link`.
  const real pull = momentum_weight_of(Q, i <= 2 * DIMENSIONS ? 1 : Q - 1) * phases.mixture.tension *
                    FL_CONSTANT(0.75) * phases.mixture.sharpness * slope * slope * density /
                    phases.mixture.density;
  for (int axis = 0; axis < 3; ++axis)
    forces[3 * FL_GLOBAL_ID(0) + axis] =
        axis == DIMENSIONS
            ? 0
            : pull * (way[axis] - inner(way, own.normal) * own.normal[axis]) - density * exchange * way[axis];
}
