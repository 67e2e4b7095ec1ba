// Work on values at points of the elements: the metric of curved ones, the layer, and the energy.
//
// `to_points` is [coefficient][point] and `from_points` is [point][coefficient], both padded.

#define DG_PADDED(count) (((count) + point_padding - 1) / point_padding * point_padding)
/// Points that local memory holds at a time.
#define DG_CHUNK (DG_WORKERS > 1 ? DG_WORKERS * DG_BLOCK : 32)
#define DG_NODE_TURNS(nodes) DG_SHARE(((nodes) + DG_BLOCK - 1) / DG_BLOCK)

/// The three components at DG_BLOCK points or coefficients.
typedef struct {
  real at[3 * DG_BLOCK];
} Block;

FL_INLINE void clear_block(Block* block) {
  FL_UNROLL
  for (int k = 0; k < 3 * DG_BLOCK; ++k) block->at[k] = 0;
}

FL_INLINE void add_to_block(Block* block, FL_GLOBAL const scalar* matrix, const real* components) {
  scalar weights[DG_BLOCK];
  load_block(matrix, weights);
  FL_UNROLL
  for (int k = 0; k < 3 * DG_BLOCK; ++k) block->at[k] += weights[k / 3] * components[k % 3];
}

FL_INLINE Block evaluate_block(int nodes, FL_GLOBAL const scalar* rows, FL_GLOBAL const scalar* to_points,
                               int points) {
  Block values;
  clear_block(&values);
  for (int n = 0; n < nodes; ++n, rows += 3 * DG_ROW, to_points += points) {
    const real components[3] = {load_own(rows), load_own(rows + DG_ROW), load_own(rows + 2 * DG_ROW)};
    add_to_block(&values, to_points, components);
  }
  return values;
}

/// Adds `count` points in local memory to this worker's coefficients.
FL_INLINE void project_chunk(int nodes, FL_LOCAL_POINTER const real* chunk, int count,
                             FL_GLOBAL const scalar* from_points, Block* sums) {
  DG_UNROLL
  for (int turn = 0; turn < DG_NODE_TURNS(nodes); ++turn) {
    const int first = (turn * DG_WORKERS + DG_WORKER) * DG_BLOCK;
    if (first >= nodes) continue;
    Block sum = sums[turn];
    for (int p = 0; p < count; ++p) {
      const real components[3] = {chunk[3 * p * DG_PITCH], chunk[(3 * p + 1) * DG_PITCH],
                                  chunk[(3 * p + 2) * DG_PITCH]};
      add_to_block(&sum, from_points + p * DG_PADDED(nodes) + first, components);
    }
    sums[turn] = sum;
  }
}

/// The change of a field at one point. The layer also advances its memory, at the row `memory`.
FL_INLINE void change_at_point(int is_layer, const Stage* stage, scalar span, FL_GLOBAL const scalar* entries,
                               int64 memory, const real* value, real* change) {
  real point[layer_entries], held[3], memory_change[3];
  load_entries(entries, is_layer ? layer_entries : 6, point);
  if (!is_layer) {
    metric_times(point, value, change);
    return;
  }
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) held[axis] = load_own(stage->fields + memory + axis * DG_ROW);
  layer_changes(point, value, held, change, memory_change);
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) memory_change[axis] *= span;
  update_rows(stage, memory, 3, 3, 1, memory_change);
}

/// Evaluates a batch at the points, applies `change_at_point`, and projects that back into `sums`.
FL_INLINE void through_points(int is_layer, const Stage* stage, scalar span, int nodes,
                              FL_GLOBAL const scalar* rows, int points, FL_GLOBAL const scalar* to_points,
                              FL_GLOBAL const scalar* from_points, FL_GLOBAL const scalar* entries,
                              int64 memory, FL_LOCAL_POINTER real* chunk, Block* sums) {
  DG_UNROLL
  for (int turn = 0; turn < DG_NODE_TURNS(nodes); ++turn) clear_block(sums + turn);
  for (int first = 0; first < points; first += DG_CHUNK) {
    const int count = points - first < DG_CHUNK ? points - first : DG_CHUNK;
    DG_EACH (block, count / DG_BLOCK) {
      const Block values = evaluate_block(nodes, rows, to_points + first + block * DG_BLOCK, points);
      DG_UNROLL
      for (int k = 0; k < DG_BLOCK; ++k) {
        const int p = block * DG_BLOCK + k;
        real change[3];
        change_at_point(is_layer, stage, span,
                        entries + (first + p) * (is_layer ? layer_entries : 6) * DG_LANES,
                        memory + 3 * (first + p) * DG_ROW, values.at + 3 * k, change);
        FL_UNROLL
        for (int axis = 0; axis < 3; ++axis) chunk[(3 * p + axis) * DG_PITCH] = change[axis];
      }
    }
    FL_BARRIER();
    project_chunk(nodes, chunk, count, from_points + first * DG_PADDED(nodes), sums);
    FL_BARRIER();
  }
}

FL_INLINE void store_changes(int is_layer, const Stage* stage, int nodes, int64 start, real gain, real decay,
                             const Block* sums) {
  DG_UNROLL
  for (int turn = 0; turn < DG_NODE_TURNS(nodes); ++turn) {
    const int row = 3 * (turn * DG_WORKERS + DG_WORKER) * DG_BLOCK, count = 3 * nodes - row;
    const int64 first = start + row * DG_ROW;
    if (count <= 0) continue;
    Block changes;
    FL_UNROLL
    for (int k = 0; k < 3 * DG_BLOCK; ++k) changes.at[k] = gain * sums[turn].at[k];
    if (!is_layer) update_rows(stage, first, 3 * DG_BLOCK, count, decay, changes.at);
    if (is_layer) amend_rows(stage->next + first, 3 * DG_BLOCK, count, decay * stage->weight, changes.at);
    if (is_layer && stage->stores_residual)
      amend_rows(stage->residual + first, 3 * DG_BLOCK, count, decay, changes.at);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): this is a list of parameters
#define DG_POINT_PARAMETERS                                                             \
  int order, int first_batch, int points, FL_GLOBAL const scalar *__restrict to_points, \
      FL_GLOBAL const scalar *__restrict from_points, FL_GLOBAL const scalar *__restrict entries
// NOLINTEND(bugprone-macro-parentheses)

/// The inverse of the weight-adjusted mass: the projection of the metric times what `run_stage` left.
FL_KERNEL void finish_curved(DG_STAGE_PARAMETERS, DG_POINT_PARAMETERS) {
  DG_BEGIN(order);
  DG_SHARED(chunk, 3 * DG_CHUNK);
  const Stage stage = DG_STAGE;
  const int64 index = FL_GROUP_ID(0), batch = first_batch + index,
              start = batch * (3 * DG_COUNT(nodes) * DG_ROW);
  Block sums[DG_NODE_TURNS(DG_MOST(nodes))];
  kinds += batch * DG_LANES;
  through_points(0, &stage, span, DG_COUNT(nodes), next + start, points, to_points, from_points,
                 entries + index * points * 6 * DG_LANES, 0, chunk, sums);
  store_changes(0, &stage, DG_COUNT(nodes), start, span * load_medium(media, kinds, medium_gain),
                decay_over(decay_span, media, kinds), sums);
}

/// The layer's memory lies in the arrays of the fields, from `memory` on.
FL_KERNEL void absorb_in_layer(DG_STAGE_PARAMETERS, DG_POINT_PARAMETERS, int64 memory) {
  DG_BEGIN(order);
  DG_SHARED(chunk, 3 * DG_CHUNK);
  const Stage stage = DG_STAGE;
  const int64 index = FL_GROUP_ID(0), batch = first_batch + index,
              start = batch * (3 * DG_COUNT(nodes) * DG_ROW);
  Block sums[DG_NODE_TURNS(DG_MOST(nodes))];
  through_points(1, &stage, span, DG_COUNT(nodes), fields + start, points, to_points, from_points,
                 entries + index * points * layer_entries * DG_LANES, memory + index * points * 3 * DG_ROW,
                 chunk, sums);
  store_changes(1, &stage, DG_COUNT(nodes), start, span,
                decay_over(decay_span, media, kinds + batch * DG_LANES), sums);
}

/// Each worker writes its share of the integrals of permittivity E^2 and permeability (Z0 H)^2: a row for
/// what is outside the layer, and one for the layer.
FL_KERNEL void sum_energy(int order, int batches, int first_in_layer, int first_curved, int layer_end,
                          int points, FL_GLOBAL const scalar* fields, FL_GLOBAL const int* kinds,
                          FL_GLOBAL const scalar* media, FL_GLOBAL const scalar* to_points,
                          FL_GLOBAL const scalar* weights, FL_GLOBAL const scalar* metrics,
                          FL_GLOBAL const scalar* curved_metrics, FL_GLOBAL scalar* shares) {
  DG_BEGIN(order);
  real outside = 0, in_layer = 0;
  for (int64 batch = FL_GROUP_ID(0); batch < batches; batch += FL_GROUP_COUNT(0)) {
    real sum = 0;
    DG_EACH (block, points / DG_BLOCK) {
      const Block values = evaluate_block(DG_COUNT(nodes), fields + batch * (3 * DG_COUNT(nodes) * DG_ROW),
                                          to_points + block * DG_BLOCK, points);
      DG_UNROLL
      for (int k = 0; k < DG_BLOCK; ++k) {
        const int p = block * DG_BLOCK + k;
        real metric[6];
        load_entries(batch < first_curved
                         ? metrics + batch * 6 * DG_LANES
                         : curved_metrics + ((batch - first_curved) * points + p) * 6 * DG_LANES,
                     6, metric);
        sum += weights[p] * square_density(metric, values.at + 3 * k);
      }
    }
    sum *= load_medium(media, kinds + batch * DG_LANES, medium_energy);
    if (batch >= first_in_layer && batch < layer_end)
      in_layer += sum;
    else
      outside += sum;
  }
  shares += (FL_GROUP_ID(0) * DG_WORKERS + DG_WORKER) * 2 * DG_ROW;
  store_own(shares, outside);
  store_own(shares + DG_ROW, in_layer);
}
