// The fused stage: flux, lift, curl, metric and update. It reads and writes each array once.

/// Writes the two components of the flux, each as the sheet of its lift that lies on the face.
FL_INLINE void flux_sheets(DG_TABLE const Tables* tables, FL_GLOBAL const scalar* own, const Beyond* beyond,
                           int face, const FaceWeights* weights, FL_LOCAL_POINTER real* sheets) {
  real raised[2][DG_MOST(raised_face_nodes)];
  DG_UNROLL
  for (int n = 0; n < DG_COUNT(raised_face_nodes); ++n) raised[0][n] = raised[1][n] = 0;
  DG_UNROLL
  for (int n = 0; n < DG_COUNT(face_nodes); ++n) {
    FL_GLOBAL const scalar* const rows =
        own + (tables->packed_face_nodes[n] >> 8 * face & 255) * (3 * DG_ROW);
    Pair outside[2];
    real own_jump[2], other_jump[2], flux[2];
    trace_beyond(tables, beyond, n, outside);
    FL_UNROLL
    for (int edge = 0; edge < 2; ++edge) {
      Pair inside = load_both(rows + edge_axis(face, edge) * DG_ROW);
      if (face == 0) inside = pair_difference(inside, load_both(rows));
      const Pair jump = pair_difference(outside[edge], inside);
      own_jump[edge] = own_of(jump);
      other_jump[edge] = other_of(jump);
    }
    face_flux(weights, own_jump, other_jump, flux);
    FL_UNROLL
    for (int k = 0; k < 3; ++k) {
      const int to = tables->face_raised[n][k];
      const real weight = tables->sheet_weights[n][k];
      raised[0][to] += weight * flux[0];
      raised[1][to] += weight * flux[1];
    }
  }
  DG_UNROLL
  for (int n = 0; n < DG_COUNT(face_nodes); ++n) {
    real sums[2] = {0, 0};
    FL_UNROLL
    for (int k = 0; k < 3; ++k) {
      const int from = tables->face_raised[n][k];
      const real weight = tables->sheet_weights[n][k];
      sums[0] += weight * raised[0][from];
      sums[1] += weight * raised[1][from];
    }
    sheets[n * DG_PITCH] = sums[0];
    sheets[(DG_COUNT(face_nodes) + n) * DG_PITCH] = sums[1];
  }
}

/// One component of the other field's curl in reference coordinates: differences of coefficients, whose
/// degree is then raised again.
FL_INLINE void set_to_curl(DG_TABLE const Tables* tables, FL_GLOBAL const scalar* own, int axis, real* sum) {
  const int b = (axis + 1) % 3, c = (axis + 2) % 3;
  DG_UNROLL
  for (int n = 0; n < DG_COUNT(nodes); ++n) sum[n] = 0;
  DG_UNROLL
  for (int n = 0; n < DG_COUNT(lower_nodes); ++n) {
    const real curl = (load_other(own + (3 * tables->raised[n][b + 1] + c) * DG_ROW) -
                       load_other(own + (3 * n + c) * DG_ROW)) -
                      (load_other(own + (3 * tables->raised[n][c + 1] + b) * DG_ROW) -
                       load_other(own + (3 * n + b) * DG_ROW));
    FL_UNROLL
    for (int corner = 0; corner < 4; ++corner)
      sum[tables->raised[n][corner]] += tables->raise_weights[n][corner] * curl;
  }
}

/// Adds one component of a face's lift. Each sheet follows from the one before.
FL_INLINE void add_lift(DG_TABLE const Tables* tables, FL_LOCAL_POINTER const real* sheets, int face,
                        int axis, real* sum) {
  FL_LOCAL_POINTER const real* const second = sheets + DG_COUNT(face_nodes) * DG_PITCH;
  FL_LOCAL_POINTER const real* const along = axis == edge_axis(face, 0) ? sheets : second;
  real sheet[DG_MOST(face_nodes)];
  DG_UNROLL
  for (int n = 0; n < DG_COUNT(face_nodes); ++n) {
    const real value =
        face == 0 && axis == 0 ? -sheets[n * DG_PITCH] - second[n * DG_PITCH] : along[n * DG_PITCH];
    sheet[n] = value;
    sum[tables->sheet_nodes[face][n]] += value;
  }
  DG_UNROLL
  for (int n = DG_COUNT(face_nodes); n < DG_COUNT(nodes); ++n) {
    const int place = tables->sheet_place[n];
    const real value = tables->sheet_weights[n][0] * sheet[place] +
                       tables->sheet_weights[n][1] * sheet[tables->face_raised[place][1]] +
                       tables->sheet_weights[n][2] * sheet[tables->face_raised[place][2]];
    sheet[place] = value;
    sum[tables->sheet_nodes[face][n]] += value;
  }
}

/// Batches from `first_curved` on get the sum of curl and lifts in `next`, for `finish_curved`.
FL_KERNEL void FL_GROUP_LIMIT(DG_ROW* DG_WORKERS, DG_RESIDENT)
    run_stage(FL_PARAMETER(Stage, stage), FL_PARAMETER(Elements, elements), FL_PARAMETER(Work, work)) {
  FL_UNPACK(Stage, stage);
  FL_UNPACK(Elements, elements);
  FL_UNPACK(Work, work);
  DG_BEGIN(elements.order);
  DG_SHARED(rows,
            8 * DG_MOST(face_nodes) > 3 * DG_MOST(nodes) ? 8 * DG_MOST(face_nodes) : 3 * DG_MOST(nodes));
  const int count = 3 * DG_COUNT(nodes);
  // With one step for all, the list is in order, and a GPU need not wait for it.
  const int entry = work.first + FL_GROUP_ID(0);
  const int64 listed = take_batch(&stage, &elements, &work, entry), batch = DG_LOCAL_STEPS ? listed : entry,
              start = batch * count * DG_ROW;
  const int face_rows = 2 * DG_COUNT(face_nodes) * DG_PITCH;
  FL_GLOBAL const int* const kinds = elements.kinds + batch * DG_LANES;
  FL_GLOBAL const scalar *const media = elements.media, *const metrics =
                                                            elements.metrics + batch * 6 * DG_LANES;

  real metric[6];
  DG_EACH (face, 4) {
    if (DG_LOOKS_AHEAD && FL_GROUP_ID(0) + 1 < FL_GROUP_COUNT(0))
      prefetch_part(stage.fields + start + count * DG_ROW, count, face, 4);
    Beyond beyond;
    look_beyond(tables, stage.fields, elements.links + (4 * batch + face) * DG_LANES, &beyond);
    load_entries(metrics, 6, metric);
    const FaceWeights weights = face_weights(metric, face, load_medium(media, kinds, medium_central + face),
                                             load_medium(media, kinds, medium_penalty + face));
    flux_sheets(tables, stage.fields + start, &beyond, face, &weights, rows + face * face_rows);
  }
  FL_BARRIER();

  real sums[DG_TURNS(3)][DG_MOST(nodes)];
  DG_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis % DG_WORKERS != DG_WORKER) continue;
    set_to_curl(tables, stage.fields + start, axis, sums[axis / DG_WORKERS]);
    DG_UNROLL
    for (int k = 0; k < 3; ++k) {
      const int face = k <= axis ? k : k + 1;  // the three that have an edge along the axis
      if (stage.carry != 0) prefetch_part(stage.residual + start, count, 3 * axis + k, 9);
      if (DG_LOOKS_AHEAD) prefetch_part(stage.next + start, count, 3 * axis + k, 9);
      add_lift(tables, rows + face * face_rows, face, axis, sums[axis / DG_WORKERS]);
    }
  }
  FL_BARRIER();
  for (int turn = 0; turn < DG_TURNS(3); ++turn) {
    const int axis = turn * DG_WORKERS + DG_WORKER;
    if (axis >= 3) continue;
    DG_UNROLL
    for (int n = 0; n < DG_COUNT(nodes); ++n) rows[(3 * n + axis) * DG_PITCH] = sums[turn][n];
  }
  FL_BARRIER();

  if (batch >= elements.first_curved) {
    DG_EACH (row, count) store_own(stage.next + start + row * DG_ROW, rows[row * DG_PITCH]);
    return;
  }
  const real gain = stage.span * load_medium(media, kinds, medium_gain),
             decay = decay_over(stage.decay_span, media, kinds);
  load_entries(metrics, 6, metric);
  FL_UNROLL
  for (int k = 0; k < 6; ++k) metric[k] *= gain;
  DG_EACH (run, DG_COUNT(nodes) / DG_RUN) {
    real changes[3 * DG_RUN];
    FL_UNROLL
    for (int n = 0; n < DG_RUN; ++n) {
      const int row = 3 * (run * DG_RUN + n);
      const real sum[3] = {rows[row * DG_PITCH], rows[(row + 1) * DG_PITCH], rows[(row + 2) * DG_PITCH]};
      metric_times(metric, sum, changes + 3 * n);
    }
    update_rows(&stage, start + run * (3 * DG_RUN * DG_ROW), 3 * DG_RUN, 3 * DG_RUN, decay, changes);
  }
}
