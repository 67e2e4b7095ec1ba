// The Runge-Kutta update of a Stage.

// NOLINTBEGIN(bugprone-macro-parentheses): this declares a name
/// Of `count` tasks: those of this worker, and how many that are at most.
#define DG_EACH(index, count) for (int index = DG_WORKER; (index) < (count); (index) += DG_WORKERS)
#define DG_TURNS(count) (((count) + DG_WORKERS - 1) / DG_WORKERS)
// NOLINTEND(bugprone-macro-parentheses)

/// The batch of this entry of the list, to which the stage is fitted.
FL_INLINE int64 take_batch(Stage* stage, const Elements* elements, const Work* work, int entry) {
  const int batch = work->items[entry];
  if (!DG_LOCAL_STEPS) stage->power = 0;
  if (stage->power > 0) set_level(stage, elements->levels[batch]);
  return batch;
}

FL_INLINE real decay_over(scalar span, FL_GLOBAL const scalar* media, FL_GLOBAL const int* kinds) {
  const real exponent = -span * load_medium(media, kinds, medium_decay);
  return any_negative(exponent) ? exp(exponent) : FL_CONSTANT(1);
}

// These two take the first `count` of `most` rows, which is a constant of at most `most_rows`. They load all
// before they store any, as a GPU would otherwise wait for each load in turn.
enum { most_rows = 21 };  // three components of the longest DG_RUN

FL_INLINE void update_rows(const Stage* stage, int64 first, int most, int count, real decay,
                           const real* changes) {
  real held[most_rows], carried[most_rows];
  FL_UNROLL
  for (int k = 0; k < most; ++k) {
    held[k] = k < count ? load_own(stage->fields + first + k * DG_ROW) : FL_CONSTANT(0);
    carried[k] =
        k < count && stage->carry != 0 ? load_own(stage->residual + first + k * DG_ROW) : FL_CONSTANT(0);
  }
  FL_UNROLL
  for (int k = 0; k < most; ++k) {
    real next, residual;
    update_number(stage, held[k], carried[k], changes[k], &next, &residual);
    if (k < count && stage->stores_residual)
      store_own(stage->residual + first + k * DG_ROW, decay * residual);
    if (k < count) store_own(stage->next + first + k * DG_ROW, decay * next);
  }
}

/// Adds further changes, times a factor, to rows of an array that has been updated.
FL_INLINE void amend_rows(FL_GLOBAL scalar* rows, int most, int count, real factor, const real* changes) {
  real held[most_rows];
  FL_UNROLL
  for (int k = 0; k < most; ++k) held[k] = k < count ? load_own(rows + k * DG_ROW) : FL_CONSTANT(0);
  FL_UNROLL
  for (int k = 0; k < most; ++k)
    if (k < count) store_own(rows + k * DG_ROW, held[k] + factor * changes[k]);
}

/// The same for both arrays of a stage.
FL_INLINE void amend_stage(const Stage* stage, int64 first, int most, int count, real decay,
                           const real* changes) {
  amend_rows(stage->next + first, most, count, decay * share_of_next(stage), changes);
  if (stage->stores_residual)
    amend_rows(stage->residual + first, most, count, decay * share_of_residual(stage), changes);
}

FL_INLINE void load_entries(FL_GLOBAL const scalar* entries, int count, real* values) {
  FL_UNROLL
  for (int k = 0; k < count; ++k) values[k] = load_of_element(entries + k * DG_LANES);
}

/// At a point of the curved batches, counted through all of them.
FL_INLINE void load_curved_metric(const Elements* elements, int64 point, real* metric) {
  if (!elements->is_anisotropic) {
    load_entries(elements->curved_metrics + point * 6 * DG_LANES, 6, metric);
    return;
  }
  FL_UNROLL
  for (int k = 0; k < 6; ++k) metric[k] = load_own(elements->curved_metrics + (point * 6 + k) * DG_ROW);
}
