// The structs that the kernels take. The host has them as members of `Host`.

/// List i is items[starts[i]] up to items[starts[i + 1]].
typedef struct {
  FL_IN(int) starts;
  FL_IN(int) items;
} IndexLists;

/// Quadrature rules on the unit square. `index` has the start and the number of points of each.
typedef struct {
  FL_IN(scalar) values;
  FL_IN(int) index;
} SquareRules;

/// The pairs of a test and a trial triangle on which one operator is integrated.
typedef struct {
  FL_IN(scalar) settings;
  FL_IN(scalar) far_rule;  ///< as physics/far_pair.h reads it
  FL_IN(scalar) test_records;
  FL_IN(scalar) trial_records;
  int far_points, test_count, trial_count;
  int is_upper;     ///< only the pairs whose test triangle does not come after the trial triangle
  IndexLists near;  ///< for each trial triangle, the ascending test triangles too near for the far rule
} TrianglePairs;

/// Consecutive near pairs.
typedef struct {
  int first, count;
  FL_OUT(int) queues;  ///< of the pairs that need subdivision, by the number of vertices that they share
  FL_OUT(int) counters;
  FL_OUT(scalar) integrals;  ///< CORNERS x CORNERS entries a pair
} NearBatch;

/// Triangles in the order of their Layout::Tree.
typedef struct {
  FL_IN(scalar) spheres;  ///< a centroid and a radius each
  FL_IN(int) positions;
  int count;
} BoundingSpheres;

/// The test or the trial patches of one launch: the entries of `numbers` from `first` on.
typedef struct {
  FL_IN(int) functions;  ///< Layout::functions
  FL_IN(int) numbers;
  int first;
} Patches;

/// The columns of the matrix that each trial patch adds to; see Layout::patch_columns.
typedef struct {
  FL_IN(int) starts;
  FL_IN(int) columns;
  FL_IN(int) members;
} PatchColumns;

/// The rows of a dense matrix from `first_row` on.
typedef struct {
  FL_OUT(scalar) entries;
  int first_row, columns;
} MatrixRows;

/// The dense blocks of a compressed matrix, laid out as leaf_entries.h describes.
typedef struct {
  IndexLists leaves;  ///< for each test leaf, the ascending trial leaves that have a block
  int leaf_count;
  FL_OUT(scalar) entries;
} StoredBlocks;

/// Equivalent sources, with an array of `stride` numbers for each of their fields.
typedef struct {
  FL_IN(scalar) fields;
  int stride;
} SourceTable;

/// The searches for the skeletons of several clusters.
typedef struct {
  FL_IN(int) tasks;        ///< SKELETON_TASK_SIZE numbers a cluster
  FL_OUT(scalar) factors;  ///< of the cross approximation
  FL_OUT(int) pivots;      ///< the chosen candidates, from the place of the cluster's first candidate on
  FL_OUT(int) ranks;
} SkeletonSearch;

/// The skeletons of all clusters of a tree.
typedef struct {
  FL_IN(int) ranges;      ///< the start and the size of each, among the sources and in a vector
  FL_IN(scalar) centers;  ///< three coordinates and their remainders; the sources are relative to them
  SourceTable sources;
} SkeletonTable;

/// The quadrature points of a potential, in chunks that are padded to LANE_PADDING.
typedef struct {
  FL_IN(scalar) fields;  ///< an array of `count` numbers for each of the SOURCE_COUNT fields
  int count;
  FL_IN(int) chunk_starts;
  FL_IN(int) panel_numbers;  ///< the panel at its first point, and -1 at the others
  FL_IN(scalar) panels;
} LayerSources;

/// Where a potential is wanted.
typedef struct {
  FL_IN(scalar) points;  ///< three coordinates and their remainders
  int count;
  FL_OUT(scalar) results;
} Targets;
