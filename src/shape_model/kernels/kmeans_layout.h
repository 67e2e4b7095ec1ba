// Centres come in blocks, as [block][axis][centre].
enum { CENTER_BLOCK = 8 };

/// The points, and how they are assigned to centres.
typedef struct {
  int count, dimensions, clusters;
  int stride;                 ///< the count with its padding
  FL_IN(scalar) coordinates;  ///< axis by axis
  FL_OUT(scalar) labels;      ///< reals, so that lanes can select them
  FL_OUT(scalar) squares;     ///< of the distance to the nearest centre
} ClusteredPoints;
