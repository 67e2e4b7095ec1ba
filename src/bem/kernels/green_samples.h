// The Green's function at given points.

/// The value and the gradient by x, each as real and imaginary part.
FL_INLINE void store_green(FL_GLOBAL scalar* sample, Point d, Wave wave) {
  const Green green = green_at(point_dot(d, d), wave);
  const scalar factors[4] = {1, d.x, d.y, d.z};
  for (int k = 0; k < 4; ++k) {
    const Value value = scaled(factors[k], k == 0 ? green.value : green_slope(green));
    sample[2 * k] = lane(value.re, 0);
    sample[2 * k + 1] = lane(value.im, 0);
  }
}

/// Points have three coordinates and their three remainders. With `columns` zero, x[i] pairs with y[i].
FL_KERNEL void green_samples(FL_GLOBAL const scalar* settings, FL_GLOBAL const scalar* x,
                             FL_GLOBAL const scalar* y, int64 count, int64 columns,
                             FL_GLOBAL scalar* samples) {
  const int64 k = FL_GLOBAL_ID(0);
  if (k >= count) return;
  const int64 i = columns == 0 ? k : k / columns, j = columns == 0 ? k : k % columns;
  store_green(samples + 8 * k, exact_difference(x + 6 * i, 3, y + 6 * j, 3), load_wave(settings));
}
