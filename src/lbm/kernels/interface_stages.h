// The stages of the phase field after its collision. An `Around` is one cell or some SIMD lanes of them, with
// the functions of interface_cells.h.

/// Of the cell that direction i comes from.
FL_INLINE void load_link_end(const Around* around, int i, LinkEnd* end) {
  end->phi = value_beside(around, BAND_PHI, i);
  end->curvature = value_beside(around, BAND_CURVATURE, i);
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) {
    end->normal[axis] = value_beside(around, BAND_NORMAL + axis, i);
    end->velocity[axis] = value_beside(around, BAND_VELOCITY + axis, i);
  }
}

/// Keeps the value of cells outside the band.
FL_INLINE void set_in_band(const Around* around, real band, int field, real value) {
  set_value(around, field, choose_by_sign(-band, value, own_value(around, field)));
}

/// That of the cells opposite the walls. The cell's own holds the pull of the wall.
FL_INLINE real find_inner_curvature(const Around* around) {
  real sum = FL_CONSTANT(0), weights = FL_CONSTANT(1e-6);
  FL_UNROLL
  for (int i = 1; i <= 2 * DIMENSIONS; ++i) {
    const real normal = wall_value(around, WETTING_NORMAL + (i - 1) / 2);
    const real weight =
        normal * normal * walled_at(around, opposite(i)) * (FL_CONSTANT(1) - walled_at(around, i));
    sum += weight * value_beside(around, BAND_CURVATURE, i);
    weights += weight;
  }
  return sum / weights;
}

/// Neighbours read the populations and phi, so the new ones wait for the next stage.
FL_INLINE void scatter_at_cell(const Mixture* mixture, const Around* around, int has_walls) {
  LinkEnd own, other;
  load_link_end(around, 0, &own);
  real sum = arrived_at(around, 0), gain = own_value(around, BAND_PENDING);
  keep_arrival(around, 0, sum);
  FL_UNROLL
  for (int i = 1; i < Q; ++i) {
    real arrived = arrived_at(around, i);
    load_link_end(around, i, &other);
    gain += cross_link(mixture, i, weight_of(Q, i), walled_at(around, i), &own, &other, left_at(around, i),
                       &arrived);
    keep_arrival(around, i, arrived);
    sum += arrived;
  }
  const real amount = FL_CONSTANT(1) + sum, band = own_value(around, BAND_MEMBER);
  const real change = (own.phi + gain / amount) - own.phi;
  set_in_band(around, band, BAND_CHANGE, change);
  set_in_band(around, band, BAND_PENDING, gain - change * amount);
  set_in_band(around, band, BAND_LEVEL, level_of(own.phi + change));
  if (has_walls) set_in_band(around, band, BAND_INNER_CURVATURE, find_inner_curvature(around));
}

FL_INLINE void find_level_rises(const Around* around, real* rises) {
  rises[0] = FL_CONSTANT(0);
  FL_UNROLL
  for (int i = 1; i < Q; ++i)
    rises[i] = choose_by_sign(-walled_at(around, i), FL_CONSTANT(0),
                              value_beside(around, BAND_LEVEL, i) - own_value(around, BAND_LEVEL));
}

/// Takes the new phi, and finds the band and the geometry for the next step.
FL_INLINE void update_geometry(const Mixture* mixture, const Around* around, int has_walls) {
  real rises[Q], walled[Q], normal[3];
  find_level_rises(around, rises);
  real most_walled = FL_CONSTANT(0), least_walled = FL_CONSTANT(1);
  FL_UNROLL
  for (int i = 1; i < Q; ++i) {
    walled[i] = walled_at(around, i);
    most_walled = larger(most_walled, walled[i]);
    least_walled = smaller(least_walled, walled[i]);
  }
  const real level = own_value(around, BAND_LEVEL), was_band = own_value(around, BAND_MEMBER);
  const real band =
      choose_by_sign(margin_to_band(level, rises), FL_CONSTANT(1) - least_walled, FL_CONSTANT(0));
  if (!any_negative(-(band + was_band))) return;
  const real change = was_band * own_value(around, BAND_CHANGE), phi = own_value(around, BAND_PHI) + change;
  set_value(around, BAND_PHI, phi);
  set_value(around, BAND_LEAST_LAG,
            band * least_lag_at(mixture, phi, change,
                                has_walls ? wall_value(around, WETTING_SOLID) : FL_CONSTANT(0)));
  set_value(around, BAND_MEMBER, band);
  real curvature = find_free_geometry(mixture, rises, normal);
  if (has_walls) {
    Wall wall;
    real bent[3];
    FL_UNROLL
    for (int axis = 0; axis < DIMENSIONS; ++axis)
      wall.normal[axis] = wall_value(around, WETTING_NORMAL + axis);
    FL_UNROLL
    for (int entry = 0; entry < 6; ++entry) wall.shape[entry] = wall_value(around, WETTING_SHAPE + entry);
    wall.area = wall_value(around, WETTING_AREA);
    wall.height = wall_value(around, WETTING_HEIGHT);
    wall.cosine =
        hold_contact_line(mixture, own_value(around, BAND_COSINE), wall_value(around, WETTING_LEAST),
                          wall_value(around, WETTING_MOST), phi, change);
    set_value(around, BAND_COSINE, wall.cosine);
    const real at_wall = find_wall_geometry(mixture, &wall, walled, level,
                                            own_value(around, BAND_INNER_CURVATURE), rises, bent);
    curvature = choose_by_sign(-most_walled, at_wall, curvature);
    FL_UNROLL
    for (int axis = 0; axis < DIMENSIONS; ++axis)
      normal[axis] = choose_by_sign(-most_walled, bent[axis], normal[axis]);
  }
  set_value(around, BAND_CURVATURE, band * curvature_at_interface(mixture, curvature, level));
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) set_value(around, BAND_NORMAL + axis, band * normal[axis]);
}
