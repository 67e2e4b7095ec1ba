// A cell as its first MOMENTS moments, for collisions that forget all others.

FL_INLINE Moments moments_in(const real* kept) {
  const Moments moments = {kept[MOMENT_DENSITY],
                           {kept[MOMENT_VELOCITY], kept[MOMENT_VELOCITY + 1], kept[MOMENT_VELOCITY + 2]}};
  return moments;
}

/// Populations that have these moments.
FL_INLINE void expand_moments(const real* kept, real* f) {
  const Moments moments = moments_in(kept);
  Pairs pairs;
  find_equilibrium_pairs(&moments, &pairs);
  add_stress(kept + MOMENT_STRESS, 1, 1, &pairs);
  join_pairs(&pairs, f);
}

FL_INLINE void reduce_to_moments(const real* f, real* kept) {
  Pairs pairs;
  Moments moments;
  split_pairs(f, &pairs);
  find_moments(&pairs, &moments);
  find_stress(&pairs, &moments, kept + MOMENT_STRESS);
  kept[MOMENT_DENSITY] = moments.density;
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) kept[MOMENT_VELOCITY + axis] = moments.velocity[axis];
}

/// As `prepare_cell`, but without the populations.
FL_INLINE void prepare_from_moments(const Model* model, const real* force, const real* kept, Cell* cell) {
  const Pairs none = {0, {0}, {0}};
  cell->pairs = none;
  cell->moments = moments_in(kept);
  cell->has_pairs = 0;
  cell->has_stress = 1;
  FL_UNROLL
  for (int entry = 0; entry < 6; ++entry) {
    cell->stress[entry] = kept[MOMENT_STRESS + entry];
    // Half of Guo's term falls short of the change of the equilibrium by this.
    if ((model->flags & (IS_FORCED | HAS_EXACT_DIFFERENCE)) == IS_FORCED)
      cell->stress[entry] += force[axis_of_entry(entry, 0)] * force[axis_of_entry(entry, 1)] / 4;
  }
  if ((model->flags & IS_FORCED) != 0) add_impulse(&cell->moments, force, FL_CONSTANT(0.5));
}
