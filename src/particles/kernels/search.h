// The neighbour search.

FL_KERNEL void gather_words(int count, FL_GLOBAL const int* order, FL_GLOBAL const int* from,
                            FL_GLOBAL int* to) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count) to[i] = from[order[i]];
}

FL_KERNEL void gather_reals(int count, FL_GLOBAL const int* order, FL_GLOBAL const scalar* from,
                            FL_GLOBAL scalar* to) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count) to[i] = from[order[i]];
}

/// Every axis wraps around, periodic or not. That only adds candidates, which their distance rejects.
FL_INLINE int64 cell_along(Axis axis, scalar place) {
  const scalar bounded = smaller(larger(place - axis.origin, -axis.limit), axis.limit);
  const int64 cell = (int64)floor(bounded * axis.cells_per_metre) - axis.first_cell;
  return cell >= 0 && cell < axis.cells ? cell : (cell % axis.cells + axis.cells) % axis.cells;
}

FL_KERNEL void find_cell_ids(FL_PARAMETER(Axes, axes), FL_PARAMETER(Points, points), FL_GLOBAL uint64* ids) {
  FL_UNPACK(Axes, axes);
  FL_UNPACK(Points, points);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= points.count) return;
  const int64 layer = points.z ? cell_along(axes.z, points.z[i]) : 0;
  ids[i] = (layer * axes.y.cells + cell_along(axes.y, points.y[i])) * axes.x.cells +
           cell_along(axes.x, points.x[i]);
}

FL_KERNEL void mark_last_of_cells(int count, FL_GLOBAL const uint64* ids, FL_GLOBAL int* marks) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count) marks[i] = i + 1 == count || ids[i] != ids[i + 1];
}

/// `starts` comes as zeros.
FL_KERNEL void list_cells(int count, FL_GLOBAL const uint64* ids, FL_GLOBAL const int* cell_of,
                          FL_GLOBAL uint64* cell_ids, FL_GLOBAL int* starts) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count || (i + 1 < count && ids[i] == ids[i + 1])) return;
  cell_ids[cell_of[i]] = ids[i];
  starts[cell_of[i] + 1] = (int)i + 1;
}

FL_KERNEL void count_in_cells(int count, FL_GLOBAL const int* starts, FL_GLOBAL int* counts) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count) counts[i] = starts[i + 1] - starts[i];
}

/// Adds the range of the particles in the cells from `low` to `high`, of which there are three at most.
FL_INLINE int add_range(const SortedPoints* among, uint64 low, uint64 high, int* ranges, int used) {
  FL_GLOBAL const uint64* const ids = among->cell_ids;
  int first = 0;
  for (int length = among->cell_count; length > 1; length -= length / 2)
    first += ids[first + length / 2 - 1] < low ? length / 2 : 0;
  first += ids[first] < low;
  int end = first;
  while (end < among->cell_count && ids[end] <= high) ++end;
  ranges[used] = among->starts[first];
  ranges[used + 1] = among->starts[end];
  return end > first ? used + 2 : used;
}

/// The particles of the distinct cells around `id`, without rows that end before `least`. Returns the length
/// of `ranges`.
FL_INLINE int find_ranges(const Axes* axes, const SortedPoints* among, uint64 id, uint64 least, int* ranges) {
  const int nx = (int)axes->x.cells, ny = (int)axes->y.cells, nz = (int)axes->z.cells;
  const int x = (int)(id % nx), y = (int)(id / nx % ny), z = (int)(id / nx / ny);
  const int low = nx > 3 && x > 0 ? x - 1 : 0, high = nx > 3 && x < nx - 1 ? x + 1 : nx - 1;
  const int across = nx <= 3 ? -1 : x == 0 ? nx - 1 : x == nx - 1 ? 0 : -1;
  int used = 0;
  for (int k = 0; k < 3 && k < nz; ++k)
    for (int j = 0; j < 3 && j < ny; ++j) {
      const uint64 row = ((uint64)((z + nz - 1 + k) % nz) * ny + (y + ny - 1 + j) % ny) * nx;
      if (row + nx <= least) continue;
      used = add_range(among, row + low, row + high, ranges, used);
      if (across >= 0) used = add_range(among, row + across, row + across, ranges, used);
    }
  return used;
}

FL_INLINE real nearest_image(const Axis* axis, real apart) {
  return axis->period > 0 ? apart - axis->period * nearest_integer(apart * axis->per_period) : apart;
}

FL_KERNEL void find_neighbors(FL_PARAMETER(Search, search), FL_PARAMETER(Axes, axes),
                              FL_PARAMETER(SortedPoints, own), FL_PARAMETER(SortedPoints, among)) {
  FL_UNPACK(Search, search);
  FL_UNPACK(Axes, axes);
  FL_UNPACK(SortedPoints, own);
  FL_UNPACK(SortedPoints, among);
  const int mode = search.mode, is_counting = !search.found && !search.rows;
  // Nine rows of two ranges each, and one more that `add_range` may write and not keep.
  int ranges[2 * (9 * 2 + 1)], used = 0, cell = -1;
  for (int64 i = FL_GLOBAL_ID(0) * search.run, last = i + search.run; i < last && i < own.points.count; ++i) {
    if (cell != own.cell_of[i]) {
      cell = own.cell_of[i];
      const uint64 id = own.cell_ids[cell];
      used = find_ranges(&axes, &among, id, mode == search_pairs ? id : 0, ranges);
    }
    const scalar x = own.points.x[i], y = own.points.y[i], z = among.points.z ? own.points.z[i] : 0;
    const int label = mode == search_pairs ? own.labels[i] : 0;
    int64 next = !is_counting ? search.offsets[i] : 0;
    for (int range = 0; range < used; range += 2) {
      const int end = ranges[range + 1];
      const int begin = mode == search_pairs && ranges[range] <= i ? (int)i + 1 : ranges[range];
      for (int first = begin; first < end; first += 64) {
        const int length = end - first < 64 ? end - first : 64;
        uint64 distant = 0;
        for (int k = 0; k < length; k += FL_LANES) {
          const real dx = nearest_image(&axes.x, FL_LOAD_LANES(among.points.x + first + k) - x);
          const real dy = nearest_image(&axes.y, FL_LOAD_LANES(among.points.y + first + k) - y);
          real squared = dx * dx + dy * dy;
          if (among.points.z) {
            const real dz = nearest_image(&axes.z, FL_LOAD_LANES(among.points.z + first + k) - z);
            squared += dz * dz;
          }
          distant |= negative_lanes(search.radius_squared - squared) << k;
        }
        uint64 close = ~distant & ~(uint64)0 >> (64 - length);
        if (mode == search_within && i >= first && i < first + length) close &= ~((uint64)1 << (i - first));
        if (is_counting) {
          next += count_bits(close);
        } else if (mode != search_pairs) {
          for (; close != 0; close &= close - 1) search.found[next++] = first + lowest_bit(close);
        } else {
          for (; close != 0; close &= close - 1) {
            const int other = own.labels[first + lowest_bit(close)];
            const int lower = other < label ? other : label, higher = other < label ? label : other;
            if (search.rows) {
              search.rows[2 * next] = lower;
              search.rows[2 * next++ + 1] = higher;
            } else {
              search.found[next] = lower;
              search.partners[next++] = higher;
            }
          }
        }
      }
    }
    if (is_counting) search.offsets[i] = next;
  }
}
