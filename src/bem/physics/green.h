// The Green's function exp(i k r) / r and its derivatives. The factor 1 / (4 pi) is the caller's.
// Needs IS_COMPLEX and HAS_DECAY; without them the real and the imaginary part of k are zero.

typedef struct {
  real re, im;
} Value;

FL_INLINE Value make_value(real re, real im) {
  Value value;
  value.re = re;
  value.im = im;
  return value;
}

FL_INLINE Value zero_value(void) { return make_value(FL_CONSTANT(0), FL_CONSTANT(0)); }

FL_INLINE Value scaled(real factor, Value a) {
  if (!IS_COMPLEX) return make_value(factor * a.re, FL_CONSTANT(0));
  return make_value(factor * a.re, factor * a.im);
}

FL_INLINE Value product(Value a, Value b) {
  if (!IS_COMPLEX) return scaled(a.re, b);
  return make_value(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

FL_INLINE void add_scaled(Value* sum, real factor, Value a) {
  sum->re += factor * a.re;
  if (IS_COMPLEX) sum->im += factor * a.im;
}

FL_INLINE void add_product(Value* sum, Value a, Value b) {
  add_scaled(sum, a.re, b);
  if (!IS_COMPLEX) return;
  sum->re -= a.im * b.im;
  sum->im += a.im * b.re;
}

/// k = wavenumber + i decay
typedef struct {
  scalar wavenumber, decay;
} Wave;

FL_INLINE Wave load_wave(FL_GLOBAL const scalar* settings) {
  const Wave wave = {settings[SETTING_WAVENUMBER], HAS_DECAY ? settings[SETTING_WAVENUMBER + 1] : 0};
  return wave;
}

FL_INLINE scalar wave_magnitude(Wave wave) {
  return sqrt(wave.wavenumber * wave.wavenumber + wave.decay * wave.decay);
}

FL_INLINE Value minus_k_squared(Wave wave) {
  return make_value(wave.decay * wave.decay - wave.wavenumber * wave.wavenumber,
                    -2 * wave.wavenumber * wave.decay);
}

/// amplitude * exp(2 pi i turns), to 1e-12 in double precision. The polynomials interpolate the sine and
/// cosine of half the angle at Chebyshev points; doubling it afterwards saves all case distinctions.
FL_INLINE Value rotated(real amplitude, real turns) {
  const real x = turns - nearest_integer(turns), z = x * x;
  real sine, cosine;
  if (sizeof(scalar) == 8) {
    sine = FL_CONSTANT(4.4749208490771011e-4) * z - FL_CONSTANT(7.3640054721157225e-3);
    cosine = FL_CONSTANT(1.8399894372694042e-3) * z - FL_CONSTANT(2.5776316427315859e-2);
    sine = sine * z + FL_CONSTANT(8.2144794670648549e-2);
    cosine = cosine * z + FL_CONSTANT(0.2353254365877112);
    sine = sine * z - FL_CONSTANT(0.59926443393572865);
    cosine = cosine * z - FL_CONSTANT(1.33526231526157);
    sine = sine * z + FL_CONSTANT(2.5501640359067447);
    cosine = cosine * z + FL_CONSTANT(4.0587121075374376);
    sine = sine * z - FL_CONSTANT(5.167712779987959);
    cosine = cosine * z - FL_CONSTANT(4.9348022002498495);
    sine = sine * z + FL_CONSTANT(3.1415926535896351);
    cosine = cosine * z + FL_CONSTANT(0.99999999999924796);
  } else {
    sine = FL_CONSTANT(7.7655912e-2) * z - FL_CONSTANT(0.59829041);
    cosine = FL_CONSTANT(0.21968242) * z - FL_CONSTANT(1.33187297);
    sine = sine * z + FL_CONSTANT(2.55007739);
    cosine = cosine * z + FL_CONSTANT(4.05841079);
    sine = sine * z - FL_CONSTANT(5.16771008);
    cosine = cosine * z - FL_CONSTANT(4.93479280);
    sine = sine * z + FL_CONSTANT(3.14159264);
    cosine = cosine * z + FL_CONSTANT(0.99999995);
  }
  sine *= x;
  const real lift = amplitude * (sine + sine);
  return make_value(amplitude - lift * sine, lift * cosine);
}

/// amplitude * exp(i k distance)
FL_INLINE Value travelled(real amplitude, real distance, Wave wave) {
  if (HAS_DECAY && wave.decay != 0) amplitude *= exp(-wave.decay * distance);
  if (!IS_COMPLEX) return make_value(amplitude, FL_CONSTANT(0));
  const scalar turns_a_radian = FL_CONSTANT(0.15915494309189535);
  return rotated(amplitude, wave.wavenumber * turns_a_radian * distance);
}

/// With d = x - y, the gradient by x is rate * value * d.
typedef struct {
  Value value, rate;
  real inverse_r2;
} Green;

FL_INLINE Green green_at(real r2, Wave wave) {
  const real inverse_r = inverse_sqrt(r2);
  Green green;
  green.value = travelled(inverse_r, r2 * inverse_r, wave);
  green.inverse_r2 = inverse_r * inverse_r;
  green.rate = make_value(-green.inverse_r2, wave.wavenumber * inverse_r);
  if (HAS_DECAY) green.rate.re -= wave.decay * inverse_r;
  return green;
}

/// The gradient by x is this times d.
FL_INLINE Value green_slope(Green green) { return product(green.rate, green.value); }

/// The gradient of the slope by x is this times the value times d.
FL_INLINE Value curvature_rate(Green green, Wave wave) {
  Value factor = minus_k_squared(wave);
  add_scaled(&factor, FL_CONSTANT(-3), green.rate);
  return scaled(green.inverse_r2, factor);
}

FL_INLINE Value green_curvature(Green green, Wave wave) {
  return product(curvature_rate(green, wave), green.value);
}

/// The floor keeps the Green's function finite at coincident points, whose weight is zero.
FL_INLINE real length_squared(real x, real y, real z) {
  return x * x + (y * y + (z * z + (sizeof(scalar) == 8 ? FL_CONSTANT(1e-36) : FL_CONSTANT(1e-22))));
}
