// The velocity sets D2Q9, D3Q15, D3Q19 and D3Q27, known by their count `q`. Direction 0 is at rest, and
// directions 2 k + 1 and 2 k + 2 are the opposite ends of pair k. With constant arguments all of this folds.

FL_INLINE int dimensions_of(int q) { return q == 9 ? 2 : 3; }
FL_INLINE int opposite(int i) { return i == 0 ? 0 : i % 2 == 1 ? i + 1 : i - 1; }

/// -1, 0 or 1.
FL_INLINE int velocity_of(int q, int i, int axis) {
  if (i == 0) return 0;
  const int k = (i - 1) / 2;
  const int pair = q == 9 && k >= 2 ? k + 1 : q == 15 && k >= 3 ? k + 6 : k;
  const char sign = axis == 0   ? "+00++++00++++"[pair]
                    : axis == 1 ? "0+0+-00++++--"[pair]
                                : "00+00+-+-+-+-"[pair];
  return sign == '0' ? 0 : (sign == '+') == (i % 2 == 1) ? 1 : -1;
}

FL_INLINE int square_length_of(int q, int i) {
  return (velocity_of(q, i, 0) & 1) + (velocity_of(q, i, 1) & 1) + (velocity_of(q, i, 2) & 1);
}

FL_INLINE int weight_in_216ths(int q, int square_length) {
  if (q == 9) return square_length == 0 ? 96 : square_length == 1 ? 24 : 6;
  if (q == 15) return square_length == 0 ? 48 : square_length == 1 ? 24 : 3;
  if (q == 19) return square_length == 0 ? 72 : square_length == 1 ? 12 : 6;
  return 64 >> (2 * square_length);
}

/// 1 / 216, rounded so that its multiples are exact. The weights then sum to exactly 1. An error of one bit
/// there would be a source of mass, or a drag as large as the viscous one in a channel of 1,000 cells.
FL_INLINE scalar weight_unit(void) { return (FL_CONSTANT(1.0 / 216) + FL_CONSTANT(0.5)) - FL_CONSTANT(0.5); }

FL_INLINE scalar weight_of(int q, int i) {
  const int parts = weight_in_216ths(q, square_length_of(q, i));
  return i == 0 ? 1 - (scalar)(216 - parts) * weight_unit() : (scalar)parts * weight_unit();
}

/// Six times the weight, such that the pairs with a component along one axis sum to exactly 1.
FL_INLINE scalar momentum_weight_of_length(int q, int square_length) {
  const int parts = 6 * weight_in_216ths(q, square_length);
  return square_length == 1 ? 1 - (scalar)(216 - parts) * weight_unit() : (scalar)parts * weight_unit();
}

FL_INLINE scalar momentum_weight_of(int q, int i) {
  return momentum_weight_of_length(q, square_length_of(q, i));
}
