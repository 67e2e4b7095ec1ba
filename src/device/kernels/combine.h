/// `reduction` is a Reduction. A NaN in either place wins.
FL_INLINE element combine(int reduction, element a, element b) {
  if (reduction == 0) return a + b;
  return (reduction == 1 ? a < b : a > b) || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}
