// The neighbour search. `shape` holds the cells along each axis and then the number of each axis's first
// cell. `frame` holds these, each for the three axes:
enum {
  frame_origin = 0,
  frame_limit = 3,
  frame_cells_per_metre = 6,
  frame_period = 9,
  frame_per_period = 12
};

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
FL_INLINE int64 cell_along(int axis, scalar place, FL_GLOBAL const int64* shape,
                           FL_GLOBAL const scalar* frame) {
  const scalar limit = frame[frame_limit + axis];
  const scalar bounded = smaller(larger(place - frame[frame_origin + axis], -limit), limit);
  const int64 cells = shape[axis];
  const int64 cell = (int64)floor(bounded * frame[frame_cells_per_metre + axis]) - shape[3 + axis];
  return cell >= 0 && cell < cells ? cell : (cell % cells + cells) % cells;
}

FL_KERNEL void find_cell_ids(int count, FL_GLOBAL const int64* shape, FL_GLOBAL const scalar* frame,
                             FL_GLOBAL const scalar* x, FL_GLOBAL const scalar* y, FL_GLOBAL const scalar* z,
                             FL_GLOBAL uint64* ids) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= count) return;
  const int64 layer = z ? cell_along(2, z[i], shape, frame) : 0;
  ids[i] =
      (layer * shape[1] + cell_along(1, y[i], shape, frame)) * shape[0] + cell_along(0, x[i], shape, frame);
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
FL_INLINE int add_range(uint64 low, uint64 high, int cell_count, FL_GLOBAL const uint64* ids,
                        FL_GLOBAL const int* starts, int* ranges, int used) {
  int first = 0;
  for (int length = cell_count; length > 1; length -= length / 2)
    first += ids[first + length / 2 - 1] < low ? length / 2 : 0;
  first += ids[first] < low;
  int end = first;
  while (end < cell_count && ids[end] <= high) ++end;
  ranges[used] = starts[first];
  ranges[used + 1] = starts[end];
  return end > first ? used + 2 : used;
}

/// The particles of the distinct cells around `id`, without rows that end before `least`. Returns the length
/// of `ranges`.
FL_INLINE int find_ranges(uint64 id, uint64 least, FL_GLOBAL const int64* shape, int cell_count,
                          FL_GLOBAL const uint64* ids, FL_GLOBAL const int* starts, int* ranges) {
  const int nx = (int)shape[0], ny = (int)shape[1], nz = (int)shape[2];
  const int x = (int)(id % nx), y = (int)(id / nx % ny), z = (int)(id / nx / ny);
  const int low = nx > 3 && x > 0 ? x - 1 : 0, high = nx > 3 && x < nx - 1 ? x + 1 : nx - 1;
  const int across = nx <= 3 ? -1 : x == 0 ? nx - 1 : x == nx - 1 ? 0 : -1;
  int used = 0;
  for (int k = 0; k < 3 && k < nz; ++k)
    for (int j = 0; j < 3 && j < ny; ++j) {
      const uint64 row = ((uint64)((z + nz - 1 + k) % nz) * ny + (y + ny - 1 + j) % ny) * nx;
      if (row + nx <= least) continue;
      used = add_range(row + low, row + high, cell_count, ids, starts, ranges, used);
      if (across >= 0) used = add_range(row + across, row + across, cell_count, ids, starts, ranges, used);
    }
  return used;
}

FL_INLINE real nearest_image(real apart, int axis, FL_GLOBAL const scalar* frame) {
  const scalar period = frame[frame_period + axis];
  return period > 0 ? apart - period * nearest_integer(apart * frame[frame_per_period + axis]) : apart;
}

enum { search_between, search_within, search_pairs };

/// An item takes `run` particles. Without `found` it counts their neighbours into `offsets`; with it, it
/// writes them from there on. Pairs go to `found` and `partners`, by their `labels`. The other array is
/// padded.
FL_KERNEL void find_neighbors(int count, int run, int mode, scalar radius_squared,
                              FL_GLOBAL const int64* shape, FL_GLOBAL const scalar* frame,
                              FL_GLOBAL const scalar* own_x, FL_GLOBAL const scalar* own_y,
                              FL_GLOBAL const scalar* own_z, FL_GLOBAL const int* cell_of,
                              FL_GLOBAL const uint64* own_ids, int cell_count, FL_GLOBAL const uint64* ids,
                              FL_GLOBAL const int* starts, FL_GLOBAL const scalar* xs,
                              FL_GLOBAL const scalar* ys, FL_GLOBAL const scalar* zs,
                              FL_GLOBAL const int* labels, FL_GLOBAL int64* offsets, FL_GLOBAL int* found,
                              FL_GLOBAL int* partners) {
  int ranges[38], used = 0, cell = -1;
  for (int64 i = FL_GLOBAL_ID(0) * run, last = i + run; i < last && i < count; ++i) {
    if (cell != cell_of[i]) {
      cell = cell_of[i];
      const uint64 id = own_ids[cell];
      used = find_ranges(id, mode == search_pairs ? id : 0, shape, cell_count, ids, starts, ranges);
    }
    const scalar x = own_x[i], y = own_y[i], z = zs ? own_z[i] : 0;
    const int label = mode == search_pairs ? labels[i] : 0;
    int64 next = found ? offsets[i] : 0;
    for (int range = 0; range < used; range += 2) {
      const int end = ranges[range + 1];
      const int begin = mode == search_pairs && ranges[range] <= i ? (int)i + 1 : ranges[range];
      for (int first = begin; first < end; first += 64) {
        const int length = end - first < 64 ? end - first : 64;
        uint64 distant = 0;
        for (int k = 0; k < length; k += FL_LANES) {
          const real dx = nearest_image(FL_LOAD_LANES(xs + first + k) - x, 0, frame);
          const real dy = nearest_image(FL_LOAD_LANES(ys + first + k) - y, 1, frame);
          real squared = dx * dx + dy * dy;
          if (zs) {
            const real dz = nearest_image(FL_LOAD_LANES(zs + first + k) - z, 2, frame);
            squared += dz * dz;
          }
          distant |= negative_lanes(radius_squared - squared) << k;
        }
        uint64 close = ~distant & ~(uint64)0 >> (64 - length);
        if (mode == search_within && i >= first && i < first + length) close &= ~((uint64)1 << (i - first));
        if (!found) {
          next += count_bits(close);
        } else if (mode != search_pairs) {
          for (; close != 0; close &= close - 1) found[next++] = first + lowest_bit(close);
        } else {
          for (; close != 0; close &= close - 1) {
            const int other = labels[first + lowest_bit(close)];
            found[next] = other < label ? other : label;
            partners[next++] = other < label ? label : other;
          }
        }
      }
    }
    if (!found) offsets[i] = next;
  }
}
