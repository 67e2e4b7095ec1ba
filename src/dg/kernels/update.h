// One stage of a two-register Runge-Kutta method, with the integrating factor of the conductivity:
//
//   residual = decay (carry residual + change),  next = decay (keep fields) + weight residual

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists of parameters
#define DG_STAGE_PARAMETERS                                                                            \
  FL_GLOBAL const scalar *__restrict fields, FL_GLOBAL scalar *__restrict next,                        \
      FL_GLOBAL scalar *__restrict residual, FL_GLOBAL const int *__restrict kinds,                    \
      FL_GLOBAL const scalar *__restrict media, scalar keep, scalar carry, scalar weight, scalar span, \
      scalar decay_span, int stores_residual
#define DG_STAGE \
  { fields, next, residual, keep, carry, weight, stores_residual }
// NOLINTEND(bugprone-macro-parentheses)

/// Of `count` tasks: those of this worker, and how many that are at most.
#define DG_EACH(index, count) for (int index = DG_WORKER; (index) < (count); (index) += DG_WORKERS)
#define DG_SHARE(count) (((count) + DG_WORKERS - 1) / DG_WORKERS)

typedef struct {
  FL_GLOBAL const scalar* fields;
  FL_GLOBAL scalar *next, *residual;
  scalar keep, carry, weight;
  int stores_residual;
} Stage;

FL_INLINE real decay_over(scalar span, FL_GLOBAL const scalar* media, FL_GLOBAL const int* kinds) {
  const real exponent = -span * load_medium(media, kinds, medium_decay);
  return any_negative(exponent) ? exp(exponent) : FL_CONSTANT(1);
}

FL_INLINE void update_row(const Stage* stage, int64 row, real decay, real change) {
  if (stage->carry != 0) change += stage->carry * load_own(stage->residual + row);
  if (stage->stores_residual) store_own(stage->residual + row, decay * change);
  store_own(stage->next + row,
            decay * (stage->keep * load_own(stage->fields + row) + stage->weight * change));
}

/// Adds a further change to a row that has been updated.
FL_INLINE void amend_row(const Stage* stage, int64 row, real decay, real change) {
  change *= decay;
  if (stage->stores_residual) store_own(stage->residual + row, load_own(stage->residual + row) + change);
  store_own(stage->next + row, load_own(stage->next + row) + stage->weight * change);
}

FL_INLINE void load_entries(FL_GLOBAL const scalar* entries, int count, real* values) {
  FL_UNROLL
  for (int k = 0; k < count; ++k) values[k] = load_of_element(entries + k * DG_LANES);
}
