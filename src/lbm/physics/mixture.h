// What the physics of two phases is told, in lattice units. The host writes it as a list of numbers.

typedef struct {
  /// The inverse of the shear's relaxation time less a half: its mean, and half its rise from the first phase
  /// to the second.
  scalar fluidity, fluidity_rise;
  /// Of TRT, and the most that the odd relaxation time may exceed a half. A magic of 0 is BGK.
  scalar magic, most_odd_time;
  scalar bulk_rate;  ///< the most for the trace of the stress; 2 leaves it that of the shear
  /// The forcing is Guo's, plus a multiple of F F / rho: `square_share`, and with `is_shift` the square of
  /// the relaxation time less a half.
  scalar square_share, is_shift;
  /// The free energy is stiffness (well + |grad order|^2 / 2); see `chemical_potential`. `step_square` is the
  /// square of the order one cell from the middle of an interface.
  scalar stiffness, step_square, mobility;
  scalar steepening[3];  ///< the factors of the order, its cube and its fifth power in `carried_order`
  scalar interaction;    ///< G of Shan and Chen
  /// The order half way between the phases, the inverse of its rise from there to the second, and its
  /// slope into a wall that the second phase wets fully.
  scalar middle, scale, slope;
  scalar densities[2], pressure;  ///< of the phases beside a flat interface
  scalar contrast[3];             ///< the force on the second phase less that on the first
} Mixture;
