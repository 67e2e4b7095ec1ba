// What the two arrays of a Stage get of a change.

/// Fits the stage of a Taylor series to elements of this level.
FL_INLINE void set_level(Stage* stage, int level) {
  const scalar ratio = (scalar)(1 << level);
  for (int k = 0; k < stage->power; ++k) {
    stage->weight *= ratio;
    if (k > 0) stage->keep *= ratio;
  }
}

FL_INLINE scalar share_of_next(const Stage* stage) { return stage->power > 0 ? 1 : stage->weight; }
FL_INLINE scalar share_of_residual(const Stage* stage) { return stage->power > 0 ? stage->weight : 1; }

/// From the fields and the residual before the stage to both arrays after it, without the decay.
FL_INLINE void update_number(const Stage* stage, real held, real carried, real change, real* next,
                             real* residual) {
  if (stage->power > 0) {
    *next = change;
    *residual = stage->carry * carried + (stage->keep * held + stage->weight * change);
  } else {
    *residual = change + stage->carry * carried;
    *next = stage->keep * held + stage->weight * *residual;
  }
}
