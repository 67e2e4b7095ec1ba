// A lane takes one point.
FL_KERNEL void find_nearest_centers(FL_PARAMETER(ClusteredPoints, points), int blocks,
                                    FL_GLOBAL const scalar* centers) {
  FL_UNPACK(ClusteredPoints, points);
  for (int64 first = FL_GLOBAL_ID(0) * ITEM_POINTS, end = first + ITEM_POINTS; first < end;
       first += FL_LANES) {
    real least = FL_CONSTANT(1e37), label = FL_CONSTANT(0);
    FL_GLOBAL const scalar* row = centers;
    for (int block = 0; block < blocks; ++block) {
      real sums[CENTER_BLOCK];
      FL_UNROLL
      for (int k = 0; k < CENTER_BLOCK; ++k) sums[k] = FL_CONSTANT(0);
      for (int64 axis = 0; axis < points.dimensions; ++axis, row += CENTER_BLOCK) {
        const real coordinate = FL_LOAD_LANES(points.coordinates + axis * points.stride + first);
        FL_UNROLL
        for (int k = 0; k < CENTER_BLOCK; ++k) {
          const real offset = coordinate - row[k];
          sums[k] += offset * offset;
        }
      }
      real nearest = sums[0];
      FL_UNROLL
      for (int k = 1; k < CENTER_BLOCK; ++k) nearest = smaller(nearest, sums[k]);
      if (!any_negative(nearest - least)) continue;
      FL_UNROLL
      for (int k = 0; k < CENTER_BLOCK; ++k) {
        label = choose_by_sign(sums[k] - least, (real)(scalar)(block * CENTER_BLOCK + k), label);
        least = smaller(least, sums[k]);
      }
    }
    store_lanes(points.labels + first, label);
    store_lanes(points.squares + first, least);
  }
}

// An item adds up one axis of one chunk of the points, and the axis past the last counts them. No sum depends
// on the order in which items run.
FL_KERNEL void sum_chunks_of_clusters(FL_PARAMETER(ClusteredPoints, points), int chunk,
                                      FL_GLOBAL scalar* partials) {
  FL_UNPACK(ClusteredPoints, points);
  const int64 item = FL_GLOBAL_ID(0), axis = item % (points.dimensions + 1),
              first = item / (points.dimensions + 1) * chunk;
  if (first >= points.count) return;
  FL_GLOBAL scalar* const sums = partials + item * points.clusters;
  for (int cluster = 0; cluster < points.clusters; ++cluster) sums[cluster] = 0;
  for (int64 n = first; n < first + chunk && n < points.count; ++n)
    sums[(int)points.labels[n]] +=
        axis < points.dimensions ? points.coordinates[axis * points.stride + n] : FL_CONSTANT(1);
}

FL_KERNEL void add_chunks_of_clusters(int64 size, int chunks, FL_GLOBAL const scalar* partials,
                                      FL_GLOBAL scalar* totals) {
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= size) return;
  scalar sum = 0;
  for (int chunk = 0; chunk < chunks; ++chunk) sum += partials[chunk * size + n];
  totals[n] = sum;
}
