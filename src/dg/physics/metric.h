// Three-by-three algebra at a point. The metric is J^T J / det J, as its entries xx, yy, zz, xy, xz and yz.

FL_INLINE void metric_times(const real* metric, const real* v, real* product) {
  product[0] = metric[0] * v[0] + metric[3] * v[1] + metric[4] * v[2];
  product[1] = metric[3] * v[0] + metric[1] * v[1] + metric[5] * v[2];
  product[2] = metric[4] * v[0] + metric[5] * v[1] + metric[2] * v[2];
}

FL_INLINE real dot_of(const real* a, const real* b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

FL_INLINE void cross_of(const real* a, const real* b, real* product) {
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
}

/// By Cramer's rule, for a matrix stored by rows.
FL_INLINE void solve_three(const real* matrix, const real* right, real* solution) {
  real columns[9];
  cross_of(matrix + 3, matrix + 6, columns);
  cross_of(matrix + 6, matrix, columns + 3);
  cross_of(matrix, matrix + 3, columns + 6);
  const real scale = FL_CONSTANT(1) / dot_of(matrix, columns);
  FL_UNROLL
  for (int c = 0; c < 3; ++c)
    solution[c] = scale * (columns[c] * right[0] + columns[3 + c] * right[1] + columns[6 + c] * right[2]);
}

/// The square of a field times |det J|, from its covariant components.
FL_INLINE real square_density(const real* metric, const real* field) {
  const real matrix[9] = {metric[0], metric[3], metric[4], metric[3], metric[1],
                          metric[5], metric[4], metric[5], metric[2]};
  real contravariant[3];
  solve_three(matrix, field, contravariant);
  return fabs(dot_of(field, contravariant));
}
