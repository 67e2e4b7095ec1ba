// Points that are the same in all lanes.

typedef struct {
  scalar x, y, z;
} Point;

FL_INLINE Point make_point(scalar x, scalar y, scalar z) {
  const Point point = {x, y, z};
  return point;
}
FL_INLINE Point load_point(FL_GLOBAL const scalar* xyz) { return make_point(xyz[0], xyz[1], xyz[2]); }
FL_INLINE void store_point(FL_GLOBAL scalar* xyz, Point point) {
  xyz[0] = point.x;
  xyz[1] = point.y;
  xyz[2] = point.z;
}
FL_INLINE Point point_difference(Point a, Point b) { return make_point(a.x - b.x, a.y - b.y, a.z - b.z); }
FL_INLINE Point point_times(scalar factor, Point a) {
  return make_point(factor * a.x, factor * a.y, factor * a.z);
}
/// a + factor * b
FL_INLINE Point point_step(Point a, scalar factor, Point b) {
  return make_point(a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z);
}
FL_INLINE scalar point_dot(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FL_INLINE scalar point_length(Point a) { return sqrt(point_dot(a, a)); }
FL_INLINE Point point_cross(Point a, Point b) {
  return make_point(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/// a - b for points that are stored with the remainders of their rounding, `gap` numbers later. In single
/// precision this keeps the shape of a small triangle far from the origin.
FL_INLINE Point exact_difference(FL_GLOBAL const scalar* a, int a_gap, FL_GLOBAL const scalar* b, int b_gap) {
  const Point rough = point_difference(load_point(a), load_point(b));
  if (sizeof(scalar) == 8) return rough;
  return point_step(rough, 1, point_difference(load_point(a + a_gap), load_point(b + b_gap)));
}

/// The corners of a record or a panel, relative to the first corner of `origin`.
FL_INLINE void load_corners(Point corners[3], FL_GLOBAL const scalar* stored,
                            FL_GLOBAL const scalar* origin) {
  FL_UNROLL
  for (int a = 0; a < 3; ++a) corners[a] = exact_difference(stored + 3 * a, 9, origin, 9);
}

FL_INLINE Point corner_mean(const Point corners[3]) {
  return point_times(FL_CONSTANT(1.0 / 3), point_step(point_step(corners[0], 1, corners[1]), 1, corners[2]));
}

/// The normal of a triangle, times twice its area. The product of two long edges of a needle would be tilted
/// along it by their rounding.
FL_INLINE Point doubled_normal(const Point corners[3]) {
  const Point a = point_difference(corners[1], corners[0]), b = point_difference(corners[2], corners[0]);
  const scalar aa = point_dot(a, a), ab = point_dot(a, b), bb = point_dot(b, b);
  return aa > bb ? point_cross(a, point_step(b, -ab / aa, a)) : point_cross(point_step(a, -ab / bb, b), b);
}

/// The least altitude of a triangle.
FL_INLINE scalar width_of(const Point corners[3]) {
  const Point a = point_difference(corners[1], corners[0]), b = point_difference(corners[2], corners[0]),
              c = point_difference(a, b);
  return point_length(doubled_normal(corners)) /
         sqrt(larger(larger(point_dot(a, a), point_dot(b, b)), point_dot(c, c)));
}
