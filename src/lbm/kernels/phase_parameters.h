// What the kernels of two phases take from the host, beside parameters.h.

/// The fields have one number for each place of a cell.
typedef struct {
  int kind;
  Mixture mixture;
  /// Null, or the cosine of the second phase's contact angle, times the true area of the cell's walls over
  /// the area that its blocked links stand for.
  FL_IN(scalar) wetting;
  FL_OUT(scalar) phis;
  FL_OUT(scalar) potentials;
  FL_OUT(scalar) errors;  ///< of a liquid and its vapour: what rounding left out of the last collision
  Distribution phi_lattice;
} Phases;

/// Where the cells are in the grid.
typedef struct {
  int width, height, depth;
  FL_IN(int) indices;  ///< in the grid, of each place; null with dense addressing
  int first_row;       ///< of the grid, at which dense rows begin
} GridPlaces;
