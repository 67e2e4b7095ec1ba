// Passes over a whole dense matrix; cpu/dense_simd.cpp is the CPU's form. Needs PARTS, 2 for complex entries.

/// y = A x, a row a group. For a complex A, `x` holds (re, -im) of each entry and then (im, re) of each, so
/// that each part of the result is a plain dot product with the row.
FL_KERNEL void multiply(FL_GLOBAL const scalar* matrix, int columns, FL_GLOBAL const scalar* x,
                        FL_GLOBAL scalar* y) {
  FL_LOCAL scalar partial[PARTS][GROUP_ITEMS];
  const int item = FL_LOCAL_ID(0), length = columns * PARTS;
  FL_GLOBAL const scalar* const row = matrix + (int64)FL_GROUP_ID(0) * length;
  scalar sums[PARTS] = {0};
#pragma unroll 4
  for (int k = item; k < length; k += GROUP_ITEMS)
    for (int part = 0; part < PARTS; ++part) sums[part] += row[k] * x[part * length + k];
  for (int part = 0; part < PARTS; ++part) partial[part][item] = sums[part];
  for (int active = GROUP_ITEMS / 2; active > 0; active /= 2) {
    FL_BARRIER();
    if (item < active)
      for (int part = 0; part < PARTS; ++part) partial[part][item] += partial[part][item + active];
  }
  if (item == 0)
    for (int part = 0; part < PARTS; ++part) y[FL_GROUP_ID(0) * PARTS + part] = partial[part][0];
}

/// A += A^T, a tile above the diagonal and its mirror image a group. With `is_upper`, entries below the
/// diagonal are not read.
FL_KERNEL void add_transpose(FL_GLOBAL scalar* matrix, int size, int is_upper) {
  FL_LOCAL scalar upper[TILE][TILE * PARTS + PARTS], lower[TILE][TILE * PARTS + PARTS];
  const int top = FL_GROUP_ID(1) * TILE, left = FL_GROUP_ID(0) * TILE;
  if (top > left) return;
  const int64 length = (int64)size * PARTS;
  FL_GLOBAL scalar* const upper_tile = matrix + top * length + left * PARTS;
  FL_GLOBAL scalar* const lower_tile = matrix + left * length + top * PARTS;
  for (int pass = 0; pass < 2; ++pass) {
    FL_UNROLL
    for (int step = 0; step < TILE * TILE * PARTS / GROUP_ITEMS; ++step) {
      const int k = step * GROUP_ITEMS + FL_LOCAL_ID(0);
      const int r = k / (TILE * PARTS), within = k % (TILE * PARTS), c = within / PARTS;
      const int mirrored = r * PARTS + within % PARTS;
      const int in_upper = top + r < size && left + c < size, in_lower = left + r < size && top + c < size;
      if (pass == 0) {
        upper[r][within] =
            in_upper && !(is_upper && top + r > left + c) ? upper_tile[r * length + within] : 0;
        lower[r][within] =
            in_lower && !(is_upper && left + r > top + c) ? lower_tile[r * length + within] : 0;
        continue;
      }
      if (in_upper && !(is_upper && top < left))
        upper_tile[r * length + within] = upper[r][within] + lower[c][mirrored];
      if (in_lower && top < left) lower_tile[r * length + within] = lower[r][within] + upper[c][mirrored];
    }
    FL_BARRIER();
  }
}
