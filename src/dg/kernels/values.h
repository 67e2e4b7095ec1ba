// Kernels on single numbers: sources, samples, and the sums of the untuned integrators.

/// Adds profiles times the present values of their signals to a stage that has been updated. A group takes an
/// element, and an item a coefficient.
FL_KERNEL void add_sources(int lanes, FL_GLOBAL const int* slots, FL_GLOBAL const int* term_starts,
                           FL_GLOBAL const int* term_signals, FL_GLOBAL const real* profiles,
                           FL_GLOBAL const real* signals, int first_signal, FL_GLOBAL const int* kinds,
                           FL_GLOBAL const real* media, FL_GLOBAL real* next, FL_GLOBAL real* residual,
                           real weight, real span, real decay_span, int stores_residual) {
  const int nodes = FL_GROUP_SIZE(0), slot = slots[FL_GROUP_ID(0)];
  real sums[6] = {0, 0, 0, 0, 0, 0};
  for (int term = term_starts[FL_GROUP_ID(0)]; term < term_starts[FL_GROUP_ID(0) + 1]; ++term) {
    const real signal = signals[first_signal + term_signals[term]];
    FL_UNROLL
    for (int k = 0; k < 6; ++k) sums[k] += signal * profiles[((int64)term * nodes + FL_LOCAL_ID(0)) * 6 + k];
  }
  const real rate = media[(kinds[slot] * medium_columns + medium_decay) * 2];
  const real decay = rate > 0 ? exp(-decay_span * rate) : 1;
  FL_UNROLL
  for (int k = 0; k < 6; ++k) {
    const int64 at = index_in_fields(lanes, nodes, slot, FL_LOCAL_ID(0)) + k / 2 * 2 * lanes + k % 2;
    const real change = span * sums[k] * (k % 2 == 0 ? decay : 1);
    if (stores_residual) residual[at] += change;
    next[at] += weight * change;
  }
}

/// The six covariant components at each point, from `nodes` weights for each.
FL_KERNEL void sample_fields(int count, int lanes, int nodes, FL_GLOBAL const int* slots,
                             FL_GLOBAL const real* weights, FL_GLOBAL const real* fields,
                             FL_GLOBAL real* samples) {
  const int64 point = FL_GLOBAL_ID(0);
  if (point >= count) return;
  fields += index_in_fields(lanes, nodes, slots[point], 0);
  real sums[6] = {0, 0, 0, 0, 0, 0};
  for (int node = 0; node < nodes; ++node) {
    FL_UNROLL
    for (int k = 0; k < 6; ++k)
      sums[k] += weights[point * nodes + node] * fields[(3 * node + k / 2) * 2 * lanes + k % 2];
  }
  FL_UNROLL
  for (int k = 0; k < 6; ++k) samples[6 * point + k] = sums[k];
}

/// Adds each sample times each factor to `sums`, which is [factor][sample].
FL_KERNEL void add_products(int64 count, int factor_count, FL_GLOBAL const real* factors,
                            FL_GLOBAL const real* samples, FL_GLOBAL real* sums) {
  const int64 index = FL_GLOBAL_ID(0);
  if (index >= count) return;
  for (int k = 0; k < factor_count; ++k) sums[k * count + index] += factors[k] * samples[index];
}

/// sum = (first + weight second) exp(-span rate), with the rate in a column of the media. The layer's memory,
/// from `field_count` on, has no rate.
FL_KERNEL void combine_fields(int64 count, int64 field_count, int lanes, int nodes,
                              FL_GLOBAL const int* kinds, FL_GLOBAL const real* media, int column, real span,
                              FL_GLOBAL const real* first, real weight, FL_GLOBAL const real* second,
                              FL_GLOBAL real* sum) {
  const int64 index = FL_GLOBAL_ID(0);
  if (index >= count) return;
  real rate = 0;
  if (span != 0 && index < field_count) {
    const int kind = kinds[index / (6 * nodes * lanes) * lanes + index / 2 % lanes];
    rate = media[(kind * medium_columns + column) * 2 + index % 2];
  }
  sum[index] = (first[index] + weight * second[index]) * (rate > 0 ? exp(-span * rate) : 1);
}
