// The fluid beyond the faces of the domain: in openings, where its velocity is set, and in wave zones.

/// How far a position lies beyond the face of a side.
FL_INLINE scalar depth_beyond(FL_GLOBAL const scalar* side, Vec4 at) {
  return side[side_inward] * (side[side_plane] - component_of(at, (int)side[side_axis]));
}

FL_INLINE Vec4 point_of(const CellLayout* cells, Position own) {
  return vec4_of(coordinate_of(cells, own, 0), coordinate_of(cells, own, 1), coordinate_of(cells, own, 2), 0);
}

/// The opening that holds a position, or -1.
FL_INLINE int opening_at(const Flow* flow, Position own) {
  for (int n = 0; n < flow->side_count; ++n) {
    FL_GLOBAL const scalar* const side = flow->sides + n * side_size;
    if (side[side_length] == 0 && depth_beyond(side, point_of(&flow->cells, own)) > 0) return n;
  }
  return -1;
}

FL_INLINE scalar interpolated(FL_GLOBAL const scalar* table, int columns, int rows, scalar x, scalar z) {
  x = smaller(larger(x, (scalar)0), columns - FL_CONSTANT(1.001));
  z = smaller(larger(z, (scalar)0), rows - FL_CONSTANT(1.001));
  FL_GLOBAL const scalar* const corner = table + (int)z * columns + (int)x;
  x -= (int)x;
  z -= (int)z;
  return (1 - z) * ((1 - x) * corner[0] + x * corner[1]) +
         z * ((1 - x) * corner[columns] + x * corner[columns + 1]);
}

/// Toward the velocity of the waves. With the paddle behind it, these rates reflect under 4 % at any
/// frequency in linear theory.
FL_INLINE Vec4 pull_of_wave_zones(const Flow* flow, Position own, Vec4 v) {
  const Vec4 at = point_of(&flow->cells, own);
  Vec4 pull = {0, 0, 0, 0};
  for (int n = 0; n < flow->side_count; ++n) {
    FL_GLOBAL const scalar* const side = flow->sides + n * side_size;
    const scalar depth = depth_beyond(side, at);
    if (side[side_length] == 0 || depth <= 0) continue;
    const scalar part = smaller(depth / side[side_length], (scalar)1);
    const Vec4 inward = scaled(side[side_inward], unit_along((int)side[side_axis]));
    const Vec4 up = scaled(side[side_up_sign], unit_along((int)side[side_up_axis]));
    scalar level = -dot_of(v, inward), upright = -dot_of(v, up);
    if (side[side_waves] > 0) {
      FL_GLOBAL const scalar* const table = flow->sides + (int)side[side_waves];
      const int columns = (int)side[side_columns], rows = (int)side[side_rows];
      const scalar x = (1 - part) * (columns - 1), z = (dot_of(at, up) - side[side_bed]) * side[side_per_row];
      level += interpolated(table, columns, rows, x, z);
      upright += interpolated(table + columns * rows, columns, rows, x, z);
    }
    pull = plus_scaled(pull, FL_CONSTANT(0.28) * side[side_rate] * part * part * level, inward);
    pull = plus_scaled(pull, FL_CONSTANT(1.55) * side[side_rate] * part * upright, up);
  }
  return pull;
}
