// What the host and the kernels of two phases share, beside layout.h.
//
// The fluid lattice carries the density and the momentum of the mixture, and the lattice of phi the excess of
// the second phase over the first. Each cell also has two fields, which its neighbours read:
//
//                   order parameter, phi         potential
//   free energy     from -1 to 1                 its chemical potential
//   Shan-Chen       second less first component  their sum, the density
//   liquid-vapour   the density                  psi
//   phase field     from -1 to 1                 its level
//
// The last two have no lattice of phi, but for the state of its links.

enum { FREE_ENERGY, SHAN_CHEN, LIQUID_VAPOUR, PHASE_FIELD };

/// After STAGE_COLLIDE.
enum {
  STAGE_GATHER = 1,  ///< sums the populations that have arrived
  STAGE_POTENTIAL,   ///< only with a free energy
  // In their place, a phase field has:
  STAGE_SCATTER = STAGE_GATHER,
  STAGE_GEOMETRY = STAGE_POTENTIAL
};

/// The fields of a phase field. Its band has the cells near an interface, and only those need more than the
/// collision. Links read the fields before BAND_LEVEL at both their ends.
enum {
  BAND_PHI,
  BAND_CURVATURE,
  BAND_NORMAL,  ///< towards the second phase
  BAND_VELOCITY = BAND_NORMAL + 3,
  BAND_LEVEL = BAND_VELOCITY + 3,
  BAND_MEMBER,           ///< 1 or 0
  BAND_CHANGE,           ///< of phi in the last step
  BAND_LEAST_LAG,        ///< see `least_lag_at`
  BAND_INNER_CURVATURE,  ///< beside a wall: that of the next cells
  BAND_PENDING,          ///< phi from the border, and what rounding has left out
  BAND_COSINE,           ///< of the present contact angle
  BAND_FIELDS
};

/// What a phase field knows of the walls of a cell. A face that is no wall counts as one at a right angle.
enum {
  WETTING_NORMAL,                     ///< the true one, out of the fluid; zero between opposite walls
  WETTING_AREA = WETTING_NORMAL + 3,  ///< likewise the true one
  WETTING_HEIGHT,                     ///< of the blocked faces above the true wall
  WETTING_LEAST,                      ///< the cosines of the second phase's advancing and receding angle
  WETTING_MOST,
  WETTING_SOLID,  ///< the share of the area that is a wall
  WETTING_SHAPE,  ///< the gradient of the normal, as a form for `add_quadratic`

  WETTING_LINES = WETTING_SHAPE + 6
};

/// Lines of the lattice of phi's link state, after those of STATE_LINES. All but the last come in twos.
enum {
  STATE_VOLUMES = STATE_LINES,       ///< of each phase that entered, in even and in odd steps
  STATE_PASSED = STATE_VOLUMES + 4,  ///< of each lattice and each volume since the start, and their rounding
  STATE_ENTERING =
      STATE_PASSED + 8,  ///< -1 or 1 for the phase that enters, 0 for what the cell holds, or NOTHING_ENTERS
  PHASE_STATE_LINES
};

/// On the links of a wall.
enum { NOTHING_ENTERS = 2 };

/// What is read of a cell, after FIELD_DENSITY and FIELD_VELOCITY.
enum {
  FIELD_PRESSURE = FIELD_ALPHA,
  FIELD_INDICATOR,
  FIELD_AREA,
  FIELD_CURVATURE,
  FIELD_SIDE,
  FIELD_LAPLACE_STEP,
  PHASE_VIEW_COLUMNS
};

/// Sums over the cells, and then maxima. A column of each phase is followed by that of the second.
enum {
  SUM_FLUID,
  SUM_PHI,
  SUM_SQUARE,
  SUM_CHANGE,
  SUM_PRESSURE,
  SUM_INTERFACE,  ///< the weights of the next
  SUM_INTERFACE_POTENTIAL,
  SUM_AREA,
  SUM_VOLUMES,
  SUM_BULKS = SUM_VOLUMES + 2,  ///< the weights of the next, away from the interface
  SUM_BULK_PRESSURES = SUM_BULKS + 2,
  SUM_FOURTH_POWERS = SUM_BULK_PRESSURES + 2,  ///< of the density
  SUM_VELOCITIES = SUM_FOURTH_POWERS + 2,      ///< [axis][phase]
  SUM_PLACES = SUM_VELOCITIES + 6,             ///< likewise, from `GridPlaces::centers`
  PEAK_SQUARE = SUM_PLACES + 6,
  PEAK_INDICATOR,
  PEAK_REACHES,  ///< [axis][down, up][phase], from the opposite face of the grid
  PHASE_TOTAL_COLUMNS = PEAK_REACHES + 12
};
