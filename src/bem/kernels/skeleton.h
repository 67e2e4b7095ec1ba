// The skeleton of a cluster: a few of its candidate sources that stand for all of them, seen from outside the
// unit sphere. Cross approximation finds it from the Green's function between the candidates and proxies on
// that sphere. The proxies surround the cluster, so that matrix has no blocks of zeros, whatever the sources
// are.

/// The candidates or the proxies, with one array of their factors for each cross.
typedef struct {
  FL_GLOBAL const scalar* sources;
  FL_GLOBAL scalar* factors;
  int source_stride, count, padded;
} Side;

FL_INLINE int padded_count(int count) { return (count + LANE_PADDING - 1) / LANE_PADDING * LANE_PADDING; }

FL_INLINE FL_GLOBAL scalar* factor_of(Side side, int cross, int which) {
  return side.factors + (int64)cross * PARTS * side.padded + which;
}

FL_INLINE scalar size_of_factor(FL_GLOBAL const scalar* re, int gap) {
  return fabs(re[0]) + (IS_COMPLEX ? fabs(re[gap]) : 0);
}

FL_INLINE Value inverse_of_factor(FL_GLOBAL const scalar* re, int gap) {
  const scalar size = size_of_factor(re, gap), a = re[0] / size, b = IS_COMPLEX ? re[gap] / size : 0;
  const scalar divisor = (a * a + b * b) * size;
  return make_value(a / divisor, -b / divisor);
}

/// Sets the factors of the cross `rank` on `own`: `scale` times what the earlier crosses leave of the field
/// of the other side's source `which`.
FL_FUNCTION void find_residual(Side own, Side other, int which, int rank, const Value* scale, Wave wave,
                               int first, int spacing) {
  const EquivalentSource fixed = load_source(other.sources + which, other.source_stride);
  for (int k = first; k < own.count; k += spacing) {
    const EquivalentSource source = load_source_lanes(own.sources + k, own.source_stride);
    Value known = zero_value();
    for (int cross = 0; cross < rank; ++cross)
      add_product(&known, load_value(factor_of(other, cross, which), other.padded),
                  load_values(factor_of(own, cross, k), own.padded));
    Value residual = between_sources(&source, &fixed, wave);
    add_scaled(&residual, FL_CONSTANT(-1), known);
    store_values(factor_of(own, rank, k), own.padded, product(*scale, residual));
  }
}

/// The place of the largest factor of a cross, other than `excluded`. All items of the group call this.
FL_INLINE int find_largest(Side side, int cross, int excluded, int item, int items,
                           FL_LOCAL_POINTER scalar* sizes, FL_LOCAL_POINTER int* places) {
  FL_BARRIER();
  scalar largest = -1;
  int place = 0;
  for (int k = item; k < side.count; k += items) {
    const scalar size = size_of_factor(factor_of(side, cross, k), side.padded);
    if (size > largest && k != excluded) {
      largest = size;
      place = k;
    }
  }
  sizes[item] = largest;
  places[item] = place;
  FL_BARRIER();
  int best = 0;
  largest = -1;
  for (int k = 0; k < items; ++k)
    if (sizes[k] > largest) {
      largest = sizes[k];
      best = k;
    }
  return places[best];
}

FL_INLINE Side candidate_side(FL_GLOBAL const int* task, FL_GLOBAL const scalar* candidates, int stride,
                              FL_GLOBAL scalar* factors) {
  const Side side = {candidates + task[SKELETON_CANDIDATES], factors + task[SKELETON_FACTORS], stride,
                     task[SKELETON_CANDIDATE_COUNT], padded_count(task[SKELETON_CANDIDATE_COUNT])};
  return side;
}

/// A cluster a group. The search
/// ends when the residual is small at several proxies in a row. Any run of those is spread over the sphere.
FL_KERNEL void find_skeletons(FL_PARAMETER(SkeletonSearch, search), FL_GLOBAL const scalar* task_reals,
                              FL_PARAMETER(SourceTable, candidates), FL_PARAMETER(SourceTable, proxies)) {
  FL_UNPACK(SkeletonSearch, search);
  FL_UNPACK(SourceTable, candidates);
  FL_UNPACK(SourceTable, proxies);
  enum { CONFIRMATIONS = 10 };
  FL_LOCAL scalar sizes[SKELETON_ITEMS];
  FL_LOCAL int places[SKELETON_ITEMS];
  FL_GLOBAL const int* const task = search.tasks + FL_GROUP_ID(0) * SKELETON_TASK_SIZE;
  FL_GLOBAL const scalar* const reals = task_reals + FL_GROUP_ID(0) * SKELETON_REALS;
  const Wave wave = load_wave(reals);
  const Side inner = candidate_side(task, candidates.fields, candidates.stride, search.factors);
  const int proxy_count = task[SKELETON_PROXY_COUNT],
            most = inner.count < proxy_count ? inner.count : proxy_count;
  const Side outer = {proxies.fields, factor_of(inner, most, 0), proxies.stride, proxy_count,
                      padded_count(proxy_count)};
  const Value one = make_value(FL_CONSTANT(1), FL_CONSTANT(0));
  const int item = FL_LOCAL_ID(0), items = TEAM_ITEMS;

  int rank = 0, proxy = 0, tried = 0, confirmed = 0;
  while (rank < most && confirmed < CONFIRMATIONS) {
    find_residual(inner, outer, proxy, rank, &one, wave, TEAM_FIRST, TEAM_STEP);
    const int pivot = find_largest(inner, rank, -1, item, items, sizes, places);
    const int is_large =
        size_of_factor(factor_of(inner, rank, pivot), inner.padded) > reals[SKELETON_THRESHOLD];
    Side crossed = outer;  // all items pass the same barriers either way
    if (is_large) {
      const Value scale = inverse_of_factor(factor_of(inner, rank, pivot), inner.padded);
      find_residual(outer, inner, pivot, rank, &scale, wave, TEAM_FIRST, TEAM_STEP);
      if (item == 0) search.pivots[task[SKELETON_CANDIDATES] + rank] = pivot;
    } else {
      crossed.count = 0;
    }
    const int largest = find_largest(crossed, rank, proxy, item, items, sizes, places);
    confirmed = is_large ? 0 : confirmed + (proxy >= REMOTE_PROXIES);  // a damped wave never gets that far
    proxy = is_large ? largest : ++tried % proxy_count;
    rank += is_large;
  }
  if (item == 0) search.ranks[FL_GROUP_ID(0)] = rank;
}

/// The matrix that gives the rows of a cluster from its skeleton, a cluster a group. A row is a sum of terms,
/// each a weight times a candidate, and `terms` has the row and the candidate of each. `downward` holds zeros
/// and gets the matrix with padded columns; `upward` gets its transpose, or is null. `starts` has the place
/// of the matrix in both.
FL_KERNEL void interpolate_rows(FL_PARAMETER(SkeletonSearch, search), FL_GLOBAL const int* terms,
                                FL_GLOBAL const scalar* weights, FL_GLOBAL const int* starts,
                                FL_GLOBAL scalar* downward, FL_GLOBAL scalar* upward) {
  FL_UNPACK(SkeletonSearch, search);
  FL_GLOBAL const int* const task = search.tasks + FL_GROUP_ID(0) * SKELETON_TASK_SIZE;
  const int rank = search.ranks[FL_GROUP_ID(0)];
  const Side inner = candidate_side(task, search.factors, 0, search.factors);
  const Side rows = {search.factors, downward + starts[2 * FL_GROUP_ID(0)], 0, task[SKELETON_ROWS],
                     padded_count(task[SKELETON_ROWS])};
  for (int cross = FL_LOCAL_ID(0); cross < rank; cross += TEAM_ITEMS)
    for (int term = task[SKELETON_TERMS]; term < task[SKELETON_TERMS] + task[SKELETON_TERM_COUNT]; ++term) {
      FL_GLOBAL const scalar* const from = factor_of(inner, cross, terms[2 * term + 1]);
      FL_GLOBAL scalar* const to = factor_of(rows, cross, terms[2 * term]);
      const scalar re = weights[2 * term], im = weights[2 * term + 1];
      to[0] += re * from[0] - (IS_COMPLEX ? im * from[inner.padded] : 0);
      if (IS_COMPLEX) to[rows.padded] += re * from[inner.padded] + im * from[0];
    }
  FL_BARRIER();
  // The factors of the pivots form a triangular matrix.
  FL_GLOBAL const int* const chosen = search.pivots + task[SKELETON_CANDIDATES];
  for (int row = TEAM_FIRST; row < rows.count; row += TEAM_STEP)
    for (int cross = rank - 1; cross >= 0; --cross) {
      Value known = zero_value();
      for (int later = cross + 1; later < rank; ++later)
        add_product(&known, load_value(factor_of(inner, cross, chosen[later]), inner.padded),
                    load_values(factor_of(rows, later, row), rows.padded));
      Value rest = load_values(factor_of(rows, cross, row), rows.padded);
      add_scaled(&rest, FL_CONSTANT(-1), known);
      store_values(factor_of(rows, cross, row), rows.padded,
                   product(inverse_of_factor(factor_of(inner, cross, chosen[cross]), inner.padded), rest));
    }
  FL_BARRIER();
  for (int row = FL_LOCAL_ID(0); upward && row < rows.count; row += TEAM_ITEMS)
    for (int part = 0; part < PARTS; ++part)
      for (int cross = 0; cross < rank; ++cross)
        upward[starts[2 * FL_GROUP_ID(0) + 1] + (row * PARTS + part) * rank + cross] =
            factor_of(rows, cross, row)[part * rows.padded];
}
