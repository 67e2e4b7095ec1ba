// The parameters of the neighbour search.

/// The cells along one axis.
typedef struct {
  int64 cells, first_cell;
  scalar origin;
  scalar limit;  ///< points farther from the origin share the outermost cells
  scalar cells_per_metre;
  scalar period, per_period;  ///< 0 unless it is periodic
} Axis;

typedef struct {
  Axis x, y, z;
} Axes;

/// In two dimensions `z` is null.
typedef struct {
  int count;
  FL_IN(scalar) x;
  FL_IN(scalar) y;
  FL_IN(scalar) z;
} Points;

/// Points in the order of their cells, padded for a load of lanes.
typedef struct {
  Points points;
  FL_IN(int) labels;
  FL_IN(int) cell_of;
  int cell_count;
  FL_IN(uint64) cell_ids;
  FL_IN(int) starts;
} SortedPoints;

enum { search_between, search_within, search_pairs };

/// Without `found` it counts the neighbours into `offsets`; with it, it writes them from there on. Pairs go
/// to `found` and `partners`, by their labels.
typedef struct {
  int mode;
  int run;  ///< the particles that an item takes
  scalar radius_squared;
  FL_OUT(int64) offsets;
  FL_OUT(int) found;
  FL_OUT(int) partners;
  FL_OUT(int64) rows;  ///< of two, in place of those
} Search;
