// Where the host and the kernels of compressed operators put things.
//
// The items of a group share its work by stepping TEAM_STEP from TEAM_FIRST. The CPU has one item a group,
// whose lanes take their place, so these kernels run there as they are, barriers included.

#define TEAM_ITEMS FL_GROUP_SIZE(0)
#define TEAM_FIRST (FL_LOCAL_ID(0) * FL_LANES)
#define TEAM_STEP (TEAM_ITEMS * FL_LANES)

/// Functions in a leaf of a cluster tree, and rows in one task of a product.
enum { LEAF = 32 };

/// Work items that find the skeleton of one cluster.
enum { SKELETON_ITEMS = 128 };

/// The first proxies of a skeleton's search, which may lie far outside the sphere of the others.
enum { REMOTE_PROXIES = 13 };

/// Vectors in one product where there are several. Their entries alternate.
enum { BATCH = 4 };

/// Equivalent sources have one array for each of these.
enum { EQUIVALENT_POSITION = 0, EQUIVALENT_MOMENT = 3, EQUIVALENT_CHARGE = 6, EQUIVALENT_FIELDS = 8 };

/// A task of a product: up to LEAF rows of a matrix that is stored by columns, each as its real parts and
/// then its imaginary parts. The columns take the vector's entries from segments, each a start and a count.
enum { TASK_ENTRIES, TASK_STRIDE, TASK_ROWS, TASK_RESULT, TASK_FIRST_SEGMENT, TASK_END_SEGMENT, TASK_SIZE };

/// A cluster whose skeleton is sought. The starts are places in the arrays of these names.
enum {
  SKELETON_CANDIDATES,  // start
  SKELETON_CANDIDATE_COUNT,
  SKELETON_PROXY_COUNT,
  SKELETON_FACTORS,  // start
  SKELETON_TERMS,    // start
  SKELETON_TERM_COUNT,
  SKELETON_ROWS,
  SKELETON_TASK_SIZE
};

/// Its reals: the wavenumber as in the settings, and the residual that is small enough.
enum { SKELETON_THRESHOLD = SETTING_WAVENUMBER + 2, SKELETON_REALS };
