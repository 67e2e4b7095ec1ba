// The parameters of the Maxwell kernels; layout.h describes the arrays.

/// A rank's batches: straight, straight in the PML, curved in the PML, and curved.
typedef struct {
  int order, nodes, lanes;
  int first_pml, first_curved, pml_end, batches;
  int64 pml_memory;  ///< where the PML's memory variables begin, in the arrays of the fields
  FL_IN_RESTRICT(int) links;
  FL_IN_RESTRICT(int) kinds;  ///< the row of `media` for each slot
  FL_IN_RESTRICT(scalar) media;
  FL_IN_RESTRICT(scalar) metrics;         ///< of the straight elements
  FL_IN_RESTRICT(scalar) curved_metrics;  ///< at each point of the quadrature, like the next
  FL_IN_RESTRICT(scalar) pml_points;
} Elements;

/// All of it is padded.
typedef struct {
  int points;
  FL_IN_RESTRICT(scalar) to_points;    ///< [coefficient][point]
  FL_IN_RESTRICT(scalar) from_points;  ///< [point][coefficient]
  FL_IN_RESTRICT(scalar) weights;
} Quadrature;

/// One stage of a two-register Runge-Kutta method, with the integrating factor of the conductivity:
///
///   sum = carry residual + span (rate of change),  residual = decay sum,  next = decay (keep fields + weight
///   sum)
///
/// where decay = exp(-decay_span conductivity / permittivity).
typedef struct {
  FL_IN_RESTRICT(scalar) fields;
  FL_OUT_RESTRICT(scalar) next;
  FL_OUT_RESTRICT(scalar) residual;
  scalar keep, carry, weight, span, decay_span;
  int stores_residual;
} Stage;

/// The elements that have sources. Each has terms, and a term is a profile times a signal.
typedef struct {
  FL_IN(int) slots;
  FL_IN(int) term_starts;
  FL_IN(int) term_signals;
  FL_IN(scalar) profiles;
  FL_IN(scalar) signals;  ///< [time][signal]
} SourceArrays;

/// Points at which the fields are read.
typedef struct {
  int count;
  FL_IN(int) slots;
  FL_IN(scalar) weights;  ///< [point][coefficient]
  FL_OUT(scalar) values;  ///< the six covariant components at each
} Samples;

/// sum = (first + weight second) exp(-span rate), with the rate in a column of the media.
typedef struct {
  FL_OUT(scalar) sum;
  FL_IN(scalar) first;
  scalar weight;
  FL_IN(scalar) second;
  scalar span;
  int column;
} Combination;
