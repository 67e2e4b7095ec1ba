// Kernels on single numbers: sources, samples, and the sums of the untuned integrators.

/// Adds profiles times the present values of their signals to a stage that has been updated. A group takes an
/// element, and an item a coefficient.
FL_KERNEL void add_sources(FL_PARAMETER(Stage, stage), FL_PARAMETER(Elements, elements),
                           FL_PARAMETER(Work, work), FL_PARAMETER(SourceArrays, sources), int first_signal) {
  FL_UNPACK(Stage, stage);
  FL_UNPACK(Elements, elements);
  FL_UNPACK(SourceArrays, sources);
  FL_UNPACK(Work, work);
  const int index = FL_GROUP_ID(0), slot = work.items[index], node = FL_LOCAL_ID(0);
  set_level(&stage, elements.levels[slot / elements.lanes]);
  real sums[6] = {0, 0, 0, 0, 0, 0};
  for (int64 term = sources.term_starts[index]; term < sources.term_starts[index + 1]; ++term) {
    const real signal = sources.signals[first_signal + sources.term_signals[term]];
    FL_UNROLL
    for (int k = 0; k < 6; ++k) sums[k] += signal * sources.profiles[(term * elements.nodes + node) * 6 + k];
  }
  const real rate = elements.media[(elements.kinds[slot] * medium_columns + medium_decay) * 2];
  const real decay = rate > 0 ? exp(-stage.decay_span * rate) : 1;
  FL_UNROLL
  for (int k = 0; k < 6; ++k) {
    const int64 at =
        index_in_fields(elements.lanes, elements.nodes, slot, node) + k / 2 * 2 * elements.lanes + k % 2;
    const real change = stage.span * sums[k] * (k % 2 == 0 ? decay : 1);
    if (stage.stores_residual) stage.residual[at] += share_of_residual(&stage) * change;
    stage.next[at] += share_of_next(&stage) * change;
  }
}

FL_KERNEL void sample_fields(FL_PARAMETER(Samples, samples), int lanes, int nodes,
                             FL_GLOBAL const real* fields) {
  FL_UNPACK(Samples, samples);
  const int64 point = FL_GLOBAL_ID(0);
  if (point >= samples.count) return;
  fields += index_in_fields(lanes, nodes, samples.slots[point], 0);
  real sums[6] = {0, 0, 0, 0, 0, 0};
  for (int node = 0; node < nodes; ++node) {
    FL_UNROLL
    for (int k = 0; k < 6; ++k)
      sums[k] += samples.weights[point * nodes + node] * fields[(3 * node + k / 2) * 2 * lanes + k % 2];
  }
  FL_UNROLL
  for (int k = 0; k < 6; ++k) samples.values[6 * point + k] = sums[k];
}

/// Adds each sample times each factor to `sums`, which is [factor][sample].
FL_KERNEL void add_products(int64 count, int factor_count, FL_GLOBAL const real* factors,
                            FL_GLOBAL const real* samples, FL_GLOBAL real* sums) {
  const int64 index = FL_GLOBAL_ID(0);
  if (index >= count) return;
  for (int k = 0; k < factor_count; ++k) sums[k * count + index] += factors[k] * samples[index];
}

/// Adds the sum of `lines` lines of `samples`, each times its factor, to `sums`.
FL_KERNEL void add_combination(int64 count, int lines, FL_GLOBAL const real* factors,
                               FL_GLOBAL const real* samples, FL_GLOBAL real* sums) {
  const int64 index = FL_GLOBAL_ID(0);
  if (index >= count) return;
  for (int k = 0; k < lines; ++k) sums[index] += factors[k] * samples[k * count + index];
}

FL_KERNEL void copy_line(int64 count, int line, FL_GLOBAL const real* from, FL_GLOBAL real* lines) {
  const int64 index = FL_GLOBAL_ID(0);
  if (index < count) lines[line * count + index] = from[index];
}

/// Memory variables have no rate.
FL_KERNEL void combine_fields(FL_PARAMETER(Combination, terms), FL_PARAMETER(Elements, elements),
                              int64 count) {
  FL_UNPACK(Combination, terms);
  FL_UNPACK(Elements, elements);
  const int64 index = FL_GLOBAL_ID(0);
  if (index >= count) return;
  real rate = 0;
  if (terms.span != 0 && index < elements.pml_memory) {
    const int lanes = elements.lanes;
    const int kind = elements.kinds[index / (6 * elements.nodes * lanes) * lanes + index / 2 % lanes];
    rate = elements.media[(kind * medium_columns + terms.column) * 2 + index % 2];
  }
  terms.sum[index] =
      (terms.first[index] + terms.weight * terms.second[index]) * (rate > 0 ? exp(-terms.span * rate) : 1);
}
