// The parameters of the Maxwell kernels; layout.h describes the arrays.

/// A rank's batches: straight, straight in the PML, curved in the PML, and curved.
typedef struct {
  int order, nodes, lanes;
  int first_pml, first_curved, pml_end, batches;
  int is_anisotropic;  ///< so that E and H each have their own `curved_metrics`
  int64 pml_memory;    ///< where the PML's memory variables begin, in the arrays of the fields
  int64 shift_memory;  ///< the same for its second ones
  scalar pml_shift;
  FL_IN_RESTRICT(int) links;
  FL_IN_RESTRICT(int) kinds;  ///< the row of `media` for each slot
  FL_IN_RESTRICT(scalar) media;
  FL_IN_RESTRICT(scalar) metrics;         ///< of the straight elements
  FL_IN_RESTRICT(scalar) curved_metrics;  ///< at each point of the quadrature, like the next
  FL_IN_RESTRICT(scalar) pml_points;
  FL_IN_RESTRICT(int) levels;  ///< of each batch, whose step is 2 to that power times the shortest
} Elements;

/// Group g takes the entry `first + g` of a list.
typedef struct {
  int first;
  FL_IN_RESTRICT(int) items;
} Work;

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
/// where decay = exp(-decay_span conductivity / permittivity). With a `power` it is one of a Taylor series,
/// for an element whose step is r times the span:
///
///   next = span (rate of change),  residual = carry residual + r^power (keep fields / r + weight next)
typedef struct {
  FL_IN_RESTRICT(scalar) fields;
  FL_OUT_RESTRICT(scalar) next;
  FL_OUT_RESTRICT(scalar) residual;
  scalar keep, carry, weight, span, decay_span;
  int stores_residual, power;
} Stage;

/// The sources of some elements or sheets. Each has terms, and a term is a profile times a signal.
typedef struct {
  FL_IN(int) term_starts;
  FL_IN(int) term_signals;
  FL_IN(scalar) profiles;
  FL_IN(scalar) signals;  ///< [time][signal]
} SourceArrays;

/// The filters from E to the current of a material's poles. Each entry of their list of batches has a row
/// for the direct part, and the rows of its sections.
typedef struct {
  int sections;
  int64 memory;  ///< where their states begin, in the arrays of the fields
  FL_IN_RESTRICT(scalar) filters;
} Poles;

/// Faces that carry a current. Each has a ghost slot, whose face 1 gets E on it and the jump of H across it.
typedef struct {
  int sections, first_slot;
  int64 memory;
  FL_IN(int) sides;       ///< two links for each, of which the second may be -1
  FL_IN(int) face_nodes;  ///< [face][coefficient]
  FL_IN(scalar) entries;
} Sheets;

/// What elements do before a stage for their neighbours with shorter steps. Those of `midway_level` are half
/// through their step, and the others begin one.
typedef struct {
  int midway_level, derivative;
  FL_OUT(scalar) fields;  ///< of the stage
  FL_OUT(scalar) state;
  FL_OUT(scalar) saved;  ///< [entry][derivative][row]
} Borders;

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
