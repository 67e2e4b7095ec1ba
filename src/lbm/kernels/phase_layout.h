// What the host and the kernels of two phases share, beside layout.h.
//
// The fluid lattice carries the density and the momentum of the mixture, and the lattice of phi the excess of
// the second phase over the first. Each cell also has two fields, which its neighbours read:
//
//                   order parameter, phi         potential
//   free energy     from -1 to 1                 its chemical potential
//   Shan-Chen       second less first component  their sum, the density
//   liquid-vapour   the density                  psi
//
// A liquid and its vapour have no lattice of phi, but for the state of its links.

enum { FREE_ENERGY, SHAN_CHEN, LIQUID_VAPOUR };

/// After STAGE_COLLIDE.
enum {
  STAGE_GATHER = 1,  ///< sums the populations that have arrived
  STAGE_POTENTIAL    ///< only with a free energy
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
enum { FIELD_PRESSURE = FIELD_ALPHA, FIELD_INDICATOR, PHASE_FIELD_COLUMNS };

/// Sums over the cells, and then maxima. A column of each phase is followed by that of the second.
enum {
  SUM_FLUID,
  SUM_PHI,
  SUM_SQUARE,
  SUM_CHANGE,
  SUM_PRESSURE,
  SUM_INTERFACE,  ///< the weights of the next
  SUM_INTERFACE_POTENTIAL,
  SUM_VOLUMES,
  SUM_BULKS = SUM_VOLUMES + 2,  ///< the weights of the next, away from the interface
  SUM_BULK_PRESSURES = SUM_BULKS + 2,
  SUM_VELOCITIES = SUM_BULK_PRESSURES + 2,  ///< [axis][phase]
  PEAK_SQUARE = SUM_VELOCITIES + 6,
  PEAK_INDICATOR,
  PEAK_REACHES,  ///< [axis][down, up][phase], from the opposite face of the grid
  PHASE_TOTAL_COLUMNS = PEAK_REACHES + 12
};
