// What the physics of two phases is told, in lattice units.

typedef struct {
  /// The inverse of the shear's relaxation time less a half: its mean, and half its rise from the first phase
  /// to the second. With a phase field it is that at a density of 1.
  scalar fluidity, fluidity_rise;
  /// Of TRT, and the most that the odd relaxation time may exceed a half. A magic of 0 is BGK.
  scalar magic, most_odd_lag;
  scalar bulk_rate;  ///< the most for the trace of the stress; 2 leaves it that of the shear
  /// The forcing is Guo's, plus a multiple of F F / rho: `square_factor`, and with `is_shift` the square of
  /// the relaxation time less a half.
  scalar square_factor, is_shift;
  /// The free energy is stiffness (well + |grad phi|^2 / 2); see `chemical_potential`. `step_square` is the
  /// square of phi one cell from the middle of an interface.
  scalar stiffness, step_square, mobility;
  scalar linear, cubic, quintic;  ///< the coefficients of `carried_phi`
  scalar interaction;             ///< G of Shan and Chen
  /// The order parameter half way between the phases, the inverse of its rise from there to the second, and
  /// its slope into a wall that the second phase wets fully.
  scalar middle, scale, slope;
  scalar densities[2], pressure;  ///< of the phases beside a flat interface
  scalar contrast[3];             ///< the force on the second phase less that on the first
  // Of a phase field.
  scalar density, density_rise;  ///< the mean, and half the rise to the second phase; the heavier has 1
  scalar tension, sharpness;
  scalar least_lag, line_lag;  ///< see `least_lag_at`
  scalar grip;                 ///< see `hold_contact_line`
  scalar first_force[3];       ///< on the first phase, beside that of the model
} Mixture;
