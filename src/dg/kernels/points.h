// Work on values at points of the elements: the metric of curved ones, the PML, and the energy.

#define DG_PADDED(count) (((count) + point_padding - 1) / point_padding * point_padding)
/// Points that local memory holds at a time.
#define DG_CHUNK (DG_WORKERS > 1 ? DG_WORKERS * DG_BLOCK : 32)
#define DG_NODE_TURNS(nodes) DG_TURNS(((nodes) + DG_BLOCK - 1) / DG_BLOCK)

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

/// The change of a field at one point, counted through all curved batches or all of the PML. That also
/// advances its memory.
FL_INLINE void change_at_point(int is_pml, const Stage* stage, const Elements* elements, int64 index,
                               const real* value, real* change) {
  real point[pml_entries], held[3], loss[3], memory_change[3];
  if (!is_pml) {
    load_curved_metric(elements, index, point);
    metric_times(point, value, change);
    return;
  }
  const int64 memory = elements->pml_memory + index * 3 * DG_ROW;
  load_entries(elements->pml_points + index * pml_entries * DG_LANES, pml_entries, point);
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) held[axis] = load_own(stage->fields + memory + axis * DG_ROW);
  pml_changes(point, elements->pml_shift, value, held, loss, memory_change);
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) memory_change[axis] *= stage->span;
  update_rows(stage, memory, 3, 3, 1, memory_change);
  if (elements->pml_shift > 0) {
    const int64 second = elements->shift_memory + index * 3 * DG_ROW;
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      loss[axis] = loss[axis] - load_own(stage->fields + second + axis * DG_ROW);
      memory_change[axis] = stage->span * elements->pml_shift * loss[axis];
    }
    update_rows(stage, second, 3, 3, 1, memory_change);
  }
  solve_three(point, loss, change);
}

/// Evaluates a batch at the points, applies `change_at_point`, and projects that back into `sums`.
FL_INLINE void through_points(int is_pml, const Stage* stage, const Quadrature* quadrature, int nodes,
                              FL_GLOBAL const scalar* rows, const Elements* elements, int64 index,
                              FL_LOCAL_POINTER real* chunk, Block* sums) {
  const int points = quadrature->points;
  DG_UNROLL
  for (int turn = 0; turn < DG_NODE_TURNS(nodes); ++turn) clear_block(sums + turn);
  for (int first = 0; first < points; first += DG_CHUNK) {
    const int count = points - first < DG_CHUNK ? points - first : DG_CHUNK;
    DG_EACH (block, count / DG_BLOCK) {
      const Block values =
          evaluate_block(nodes, rows, quadrature->to_points + first + block * DG_BLOCK, points);
      DG_UNROLL
      for (int k = 0; k < DG_BLOCK; ++k) {
        const int p = block * DG_BLOCK + k;
        real change[3];
        change_at_point(is_pml, stage, elements, index * points + first + p, values.at + 3 * k, change);
        FL_UNROLL
        for (int axis = 0; axis < 3; ++axis) chunk[(3 * p + axis) * DG_PITCH] = change[axis];
      }
    }
    FL_BARRIER();
    project_chunk(nodes, chunk, count, quadrature->from_points + first * DG_PADDED(nodes), sums);
    FL_BARRIER();
  }
}

FL_INLINE void store_changes(int is_pml, const Stage* stage, int nodes, int64 start, real gain, real decay,
                             const Block* sums) {
  DG_UNROLL
  for (int turn = 0; turn < DG_NODE_TURNS(nodes); ++turn) {
    const int row = 3 * (turn * DG_WORKERS + DG_WORKER) * DG_BLOCK, count = 3 * nodes - row;
    const int64 first = start + row * DG_ROW;
    if (count <= 0) continue;
    Block changes;
    FL_UNROLL
    for (int k = 0; k < 3 * DG_BLOCK; ++k) changes.at[k] = gain * sums[turn].at[k];
    if (!is_pml) update_rows(stage, first, 3 * DG_BLOCK, count, decay, changes.at);
    if (is_pml) amend_stage(stage, first, 3 * DG_BLOCK, count, decay, changes.at);
  }
}

/// The inverse of the weight-adjusted mass: the projection of the metric times what `run_stage` left.
FL_KERNEL void finish_curved(FL_PARAMETER(Stage, stage), FL_PARAMETER(Elements, elements),
                             FL_PARAMETER(Work, work), FL_PARAMETER(Quadrature, quadrature)) {
  FL_UNPACK(Stage, stage);
  FL_UNPACK(Work, work);
  FL_UNPACK(Elements, elements);
  FL_UNPACK(Quadrature, quadrature);
  DG_BEGIN(elements.order);
  DG_SHARED(chunk, 3 * DG_CHUNK);
  const int64 batch = take_batch(&stage, &elements, &work, FL_GROUP_ID(0)),
              start = batch * (3 * DG_COUNT(nodes) * DG_ROW);
  FL_GLOBAL const int* const kinds = elements.kinds + batch * DG_LANES;
  Block sums[DG_NODE_TURNS(DG_MOST(nodes))];
  through_points(0, &stage, &quadrature, DG_COUNT(nodes), stage.next + start, &elements,
                 batch - elements.first_curved, chunk, sums);
  store_changes(0, &stage, DG_COUNT(nodes), start,
                stage.span * load_medium(elements.media, kinds, medium_gain),
                decay_over(stage.decay_span, elements.media, kinds), sums);
}

FL_KERNEL void absorb_in_pml(FL_PARAMETER(Stage, stage), FL_PARAMETER(Elements, elements),
                             FL_PARAMETER(Work, work), FL_PARAMETER(Quadrature, quadrature)) {
  FL_UNPACK(Stage, stage);
  FL_UNPACK(Work, work);
  FL_UNPACK(Elements, elements);
  FL_UNPACK(Quadrature, quadrature);
  DG_BEGIN(elements.order);
  DG_SHARED(chunk, 3 * DG_CHUNK);
  const int64 batch = take_batch(&stage, &elements, &work, FL_GROUP_ID(0)),
              start = batch * (3 * DG_COUNT(nodes) * DG_ROW);
  Block sums[DG_NODE_TURNS(DG_MOST(nodes))];
  through_points(1, &stage, &quadrature, DG_COUNT(nodes), stage.fields + start, &elements,
                 batch - elements.first_pml, chunk, sums);
  store_changes(1, &stage, DG_COUNT(nodes), start, -stage.span,
                decay_over(stage.decay_span, elements.media, elements.kinds + batch * DG_LANES), sums);
}

/// Each worker writes its part of the integrals of permittivity E^2 and permeability (Z0 H)^2: a row for
/// what is outside the PML, and one for the PML.
FL_KERNEL void sum_energy(FL_PARAMETER(Elements, elements), FL_PARAMETER(Quadrature, quadrature),
                          FL_GLOBAL const scalar* fields, FL_GLOBAL scalar* parts) {
  FL_UNPACK(Elements, elements);
  FL_UNPACK(Quadrature, quadrature);
  DG_BEGIN(elements.order);
  const int points = quadrature.points;
  real outside = 0, in_pml = 0;
  for (int64 batch = FL_GROUP_ID(0); batch < elements.batches; batch += FL_GROUP_COUNT(0)) {
    const int64 among_curved = batch - elements.first_curved;
    real sum = 0;
    DG_EACH (block, points / DG_BLOCK) {
      const Block values = evaluate_block(DG_COUNT(nodes), fields + batch * (3 * DG_COUNT(nodes) * DG_ROW),
                                          quadrature.to_points + block * DG_BLOCK, points);
      DG_UNROLL
      for (int k = 0; k < DG_BLOCK; ++k) {
        const int p = block * DG_BLOCK + k;
        real metric[6];
        if (among_curved < 0)
          load_entries(elements.metrics + batch * 6 * DG_LANES, 6, metric);
        else
          load_curved_metric(&elements, among_curved * points + p, metric);
        sum += quadrature.weights[p] * square_density(metric, values.at + 3 * k);
      }
    }
    sum *= load_medium(elements.media, elements.kinds + batch * DG_LANES, medium_energy);
    if (batch >= elements.first_pml && batch < elements.pml_end)
      in_pml += sum;
    else
      outside += sum;
  }
  parts += (FL_GROUP_ID(0) * DG_WORKERS + DG_WORKER) * 2 * DG_ROW;
  store_own(parts, outside);
  store_own(parts + DG_ROW, in_pml);
}
