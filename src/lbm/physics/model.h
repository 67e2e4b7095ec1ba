// What a collision is told.

/// Rates are per step, between 0 and 2. layout.h has the flags.
typedef struct {
  int flags;
  scalar shear_rate, odd_rate, bulk_rate, ghost_rate;
  scalar smagorinsky;  ///< the constant
} Model;
