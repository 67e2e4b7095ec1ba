// The Green's function between two point sources. Needs HAS_DIPOLES; without it every source is a unit
// charge.

/// A point source, monopole and dipole at once. It takes a field u to charge * u + moment . grad u at its
/// position.
typedef struct {
  real position[3], moment[3];
  Value charge;
} EquivalentSource;

/// `FETCH(address)` gives a `real`.
#define LOAD_SOURCE(source, FETCH, fields, stride)                                       \
  FL_UNROLL                                                                              \
  for (int axis = 0; axis < 3; ++axis) {                                                 \
    (source).position[axis] = FETCH((fields) + (EQUIVALENT_POSITION + axis) * (stride)); \
    (source).moment[axis] = FETCH((fields) + (EQUIVALENT_MOMENT + axis) * (stride));     \
  }                                                                                      \
  (source).charge = make_value(FETCH((fields) + EQUIVALENT_CHARGE * (stride)),           \
                               FETCH((fields) + (EQUIVALENT_CHARGE + 1) * (stride)))

/// Consecutive sources, one in each lane.
FL_INLINE EquivalentSource load_source_lanes(FL_GLOBAL const scalar* fields, int64 stride) {
  EquivalentSource source;
  LOAD_SOURCE(source, FL_LOAD_LANES, fields, stride);
  return source;
}

/// One source, in all lanes.
FL_INLINE EquivalentSource load_source(FL_GLOBAL const scalar* fields, int64 stride) {
  EquivalentSource source;
  LOAD_SOURCE(source, *, fields, stride);
  return source;
}

FL_INLINE real dot_of(const real a[3], const real b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

FL_INLINE Value between_sources(const EquivalentSource* x, const EquivalentSource* y, Wave wave) {
  const real d[3] = {x->position[0] - y->position[0], x->position[1] - y->position[1],
                     x->position[2] - y->position[2]};
  const Green green = green_at(length_squared(d[0], d[1], d[2]), wave);
  if (!HAS_DIPOLES) return green.value;
  const real x_moment_along_d = dot_of(x->moment, d), y_moment_along_d = dot_of(y->moment, d);
  Value of_rate = scaled(x_moment_along_d, y->charge);
  add_scaled(&of_rate, -y_moment_along_d, x->charge);
  of_rate.re -= dot_of(x->moment, y->moment);
  Value factor = product(x->charge, y->charge);
  add_product(&factor, of_rate, green.rate);
  add_scaled(&factor, -(x_moment_along_d * y_moment_along_d), curvature_rate(green, wave));
  return product(factor, green.value);
}
