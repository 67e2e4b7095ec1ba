// Expands the corners of each triangle into its record.

/// `vertices` have three coordinates and their three remainders, and `corners` is that of a Layout. `factors`
/// has the value factor and the flux factor of each triangle, or is null.
FL_KERNEL void make_records(FL_PARAMETER(TrianglePairs, pairs), int count, FL_GLOBAL const scalar* vertices,
                            FL_GLOBAL const int* corners, FL_GLOBAL const scalar* factors,
                            FL_GLOBAL scalar* records) {
  FL_UNPACK(TrianglePairs, pairs);
  const int64 t = FL_GLOBAL_ID(0);
  if (t >= count) return;
  FL_GLOBAL scalar* const record = records + t * (RECORD_POINTS + 3 * pairs.far_points);
  FL_GLOBAL scalar* const given = record + RECORD_CORNERS;
  for (int k = 0; k < 18; ++k) given[k] = vertices[(int64)corners[4 * t + k / 3 % 3] * 6 + k / 9 * 3 + k % 3];

  Point at[3];
  load_corners(at, given, given);
  const Point normal = doubled_normal(at);
  const scalar inverse = (scalar)corners[4 * t + 3] / point_length(normal);
  record[RECORD_AREA] = point_length(normal) / 2;
  store_point(record + RECORD_NORMAL, point_times(inverse, normal));
  scalar radius = 0;
  for (int a = 0; a < 3; ++a) {
    store_point(record + RECORD_CURLS + 3 * a,
                point_times(inverse, point_difference(at[(a + 1) % 3], at[(a + 2) % 3])));
    radius = larger(radius, point_length(point_difference(at[a], corner_mean(at))));
  }
  record[RECORD_RADIUS] = radius;

  for (int term = 0; term < 4; ++term) {
    const scalar re = pairs.settings[SETTING_COEFFICIENTS + 2 * term],
                 im = pairs.settings[SETTING_COEFFICIENTS + 2 * term + 1];
    const int64 factor = 4 * t + (term % 2 == 1 ? 0 : 2);  // K and W take the value factor
    const scalar factor_re = factors ? factors[factor] : 1, factor_im = factors ? factors[factor + 1] : 0;
    record[RECORD_COEFFICIENTS + 2 * term] = re * factor_re - im * factor_im;
    record[RECORD_COEFFICIENTS + 2 * term + 1] = re * factor_im + im * factor_re;
  }
  for (int q = 0; q < pairs.far_points; ++q) {
    const Point offset =
        point_step(point_times(pairs.far_rule[4 * q + 1], at[1]), pairs.far_rule[4 * q + 2], at[2]);
    store_point(record + RECORD_POINTS + 3 * q,
                point_step(load_point(given), 1 / pairs.far_rule[4 * q + 3], offset));
  }
}
