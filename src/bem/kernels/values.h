// Arrays of real or complex numbers. An imaginary part stands `gap` numbers after its real part.

enum { PARTS = IS_COMPLEX ? 2 : 1 };

/// Consecutive ones, one in each lane.
FL_INLINE Value load_values(FL_GLOBAL const scalar* re, int64 gap) {
  return make_value(FL_LOAD_LANES(re), IS_COMPLEX ? FL_LOAD_LANES(re + gap) : (real)FL_CONSTANT(0));
}

/// One, in all lanes.
FL_INLINE Value load_value(FL_GLOBAL const scalar* re, int64 gap) {
  return make_value(re[0], IS_COMPLEX ? re[gap] : FL_CONSTANT(0));
}

FL_INLINE void store_values(FL_GLOBAL scalar* re, int64 gap, Value value) {
  store_lanes(re, value.re);
  if (IS_COMPLEX) store_lanes(re + gap, value.im);
}

/// Adds the first `count` lanes to entries that lie `spacing` numbers apart, each as (re, im).
FL_INLINE void add_to_entries(FL_GLOBAL scalar* entries, int spacing, int count, Value value) {
  scalar re[FL_LANES], im[FL_LANES];
  store_lanes(re, value.re);
  store_lanes(im, value.im);
  for (int k = 0; k < FL_LANES && k < count; ++k) {
    entries[k * spacing] += re[k];
    if (IS_COMPLEX) entries[k * spacing + 1] += im[k];
  }
}
