// What the kernels of two phases take from the host, beside parameters.h.

/// The fields have one number for each place of a cell.
typedef struct {
  int kind;
  Mixture mixture;
  /// Null, or the cosine of the second phase's contact angle, times the true area of the cell's walls over
  /// the area that its blocked links stand for. A phase field has [row][WETTING_LINES][pitch].
  FL_IN(scalar) wetting;
  FL_OUT(scalar) phis;
  FL_OUT(scalar) potentials;
  FL_OUT(scalar) errors;  ///< of a liquid and its vapour: what rounding left out of the last collision
  Distribution phi_lattice;
  FL_OUT(scalar) band[15];  ///< the BAND_FIELDS, of which two are `phis` and `potentials`
  FL_OUT(scalar) arrivals;  ///< the corrected populations of the band, from one stage to the next
} Phases;

/// Where the cells are in the grid.
typedef struct {
  int width, height, depth;
  FL_IN(int) indices;  ///< in the grid, of each place; null with dense addressing
  int first_row;       ///< of the grid, at which dense rows begin
  scalar centers[6];   ///< [axis][phase]; a cell counts at its image that is nearest to these
  scalar periods[3];   ///< 0 for none
  scalar tilt[3];      ///< a gradient that the sums add to the pressure, from the middle of the grid
} GridPlaces;
