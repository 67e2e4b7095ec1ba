// The entropic collision (Ansumali and Karlin 2002): BGK, with the step length alpha that keeps the entropy.
//
// The entropy is taken relative to the equilibrium, H = sum f ln(f / f_eq), so that the equilibrium is its
// exact minimum on every velocity set. With y = f / f_eq - 1, the state f + alpha (f_eq - f) has the excess
// (1 - alpha) y, and alpha is where that state has the H of f.

/// H(f_eq (1 - s y)) - H(f_eq (1 + y)) by its series to the fifth power of y, solved for s.
FL_INLINE real mirror_by_series(const real* whole, const real* excess) {
  real powers[4] = {FL_CONSTANT(1e-30), empty_sum(), empty_sum(), empty_sum()};
  FL_UNROLL
  for (int i = 0; i < Q; ++i) {
    const real square = excess[i] * excess[i], term = whole[i] * square;
    powers[0] += term;
    powers[1] += term * excess[i];
    powers[2] += term * square;
    powers[3] += term * square * excess[i];
  }
  const real inverse = FL_CONSTANT(1) / powers[0];
  const real a = FL_CONSTANT(1.0 / 3) * powers[1] * inverse, b = FL_CONSTANT(1.0 / 6) * powers[2] * inverse,
             c = FL_CONSTANT(0.1) * powers[3] * inverse, wanted = FL_CONSTANT(1) - a + b - c;
  real s = FL_CONSTANT(1) - a;
  FL_UNROLL
  for (int round = 0; round < 2; ++round)
    s -=
        (s * s * (FL_CONSTANT(1) + s * (a + s * (b + s * c))) - wanted) /
        (s * (FL_CONSTANT(2) + s * (FL_CONSTANT(3) * a + s * (FL_CONSTANT(4) * b + FL_CONSTANT(5) * s * c))));
  return s;
}

/// The same by Newton's method, no further than where a population would vanish.
FL_FUNCTION real mirror_by_logarithms(const real* whole, const real* excess) {
  const real least = FL_CONSTANT(1e-6);  // keeps the logarithm of a negative population finite
  real wanted = FL_CONSTANT(0), highest = least;
  for (int i = 0; i < Q; ++i) {
    const real ratio = larger(FL_CONSTANT(1) + excess[i], least);
    wanted += whole[i] * (ratio * log(ratio) - excess[i]);
    highest = larger(highest, excess[i]);
  }
  const real limit = FL_CONSTANT(0.999) / highest;
  real s = smaller(FL_CONSTANT(1), limit);
  for (int round = 0; round < 4; ++round) {
    real found = FL_CONSTANT(0), slope = FL_CONSTANT(1e-30);
    for (int i = 0; i < Q; ++i) {
      const real ratio = FL_CONSTANT(1) - s * excess[i], logarithm = log(ratio);
      found += whole[i] * (ratio * logarithm + s * excess[i]);
      slope -= whole[i] * excess[i] * logarithm;
    }
    s = larger(FL_CONSTANT(0), smaller(s - (found - wanted) / slope, limit));
  }
  return s;
}

/// 2 where the flow is resolved.
FL_INLINE real entropic_alpha(const Pairs* pairs, const Moments* moments) {
  real whole[Q], excess[Q], farthest = FL_CONSTANT(0);
  find_equilibrium(moments, whole);
  join_pairs(pairs, excess);
  FL_UNROLL
  for (int i = 0; i < Q; ++i) {
    const real difference = excess[i] - whole[i];
    whole[i] += weight_of(Q, i);
    const real root = inverse_sqrt(whole[i]);  // several times faster than a division
    excess[i] = difference * root * root;
    farthest = larger(farthest, fabs(excess[i]));
  }
  real s = mirror_by_series(whole, excess);
  const real margin = FL_CONSTANT(0.15) - farthest;  // the series drops terms of relative size 0.15^4
  if (any_negative(margin)) {
    real copies[2][Q];  // only these need an address, so the others can stay in registers
    FL_UNROLL
    for (int i = 0; i < Q; ++i) {
      copies[0][i] = whole[i];
      copies[1][i] = excess[i];
    }
    s = choose_by_sign(margin, mirror_by_logarithms(copies[0], copies[1]), s);
  }
  return FL_CONSTANT(1) + s;
}

FL_INLINE void collide_entropic(const NoParameters* none, Cell* cell) {
  (void)none;
  const real rate = cell->shear_rate * (FL_CONSTANT(0.5) * entropic_alpha(&cell->pairs, &cell->moments));
  relax(rate, rate, cell);
}
