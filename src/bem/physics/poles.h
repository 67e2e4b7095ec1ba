// The Green's function between two poles. Needs HAS_DIPOLES; without it every pole is a unit charge.

/// A pole takes a field u to charge * u + moment . grad u at its position.
typedef struct {
  real position[3], moment[3];
  Value charge;
} Pole;

/// `FETCH(address)` gives a `real`.
#define LOAD_POLE(pole, FETCH, fields, stride)                                   \
  FL_UNROLL                                                                      \
  for (int axis = 0; axis < 3; ++axis) {                                         \
    (pole).position[axis] = FETCH((fields) + (POLE_POSITION + axis) * (stride)); \
    (pole).moment[axis] = FETCH((fields) + (POLE_MOMENT + axis) * (stride));     \
  }                                                                              \
  (pole).charge =                                                                \
      make_value(FETCH((fields) + POLE_CHARGE * (stride)), FETCH((fields) + (POLE_CHARGE + 1) * (stride)))

/// Consecutive poles, one in each lane.
FL_INLINE Pole load_poles(FL_GLOBAL const scalar* fields, int64 stride) {
  Pole pole;
  LOAD_POLE(pole, FL_LOAD_LANES, fields, stride);
  return pole;
}

/// One pole, in all lanes.
FL_INLINE Pole load_pole(FL_GLOBAL const scalar* fields, int64 stride) {
  Pole pole;
  LOAD_POLE(pole, *, fields, stride);
  return pole;
}

FL_INLINE real dot_of(const real a[3], const real b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

FL_INLINE Value between_poles(const Pole* x, const Pole* y, Wave wave) {
  const real d[3] = {x->position[0] - y->position[0], x->position[1] - y->position[1],
                     x->position[2] - y->position[2]};
  const Green green = green_at(length_squared(d[0], d[1], d[2]), wave);
  if (!HAS_DIPOLES) return green.value;
  const real x_height = dot_of(x->moment, d), y_height = dot_of(y->moment, d);
  Value of_rate = scaled(x_height, y->charge);
  add_scaled(&of_rate, -y_height, x->charge);
  of_rate.re -= dot_of(x->moment, y->moment);
  Value factor = product(x->charge, y->charge);
  add_product(&factor, of_rate, green.rate);
  add_scaled(&factor, -(x_height * y_height), curvature_rate(green, wave));
  return product(factor, green.value);
}
