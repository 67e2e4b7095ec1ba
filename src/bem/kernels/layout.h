// Where the host and the kernels put things in the arrays they share.

/// Triangles in one group of the far kernel, on each side.
enum { PATCH = 128 };

/// Work items in a group of the dense kernels, and the side of a tile in a transposition.
enum { GROUP_ITEMS = 256, TILE = 32 };

/// The symmetric rules, and the most Gauss points along one direction of a cell. The rule table has the
/// symmetric rules first, and then the MAX_ORDER^2 tensor rules.
enum { RULE_COUNT = 6, MAX_ORDER = 8 };

/// The far kernel takes a rule's points three at a time, so it uses the rules of 3, 6 and 12.
enum { FAR_POINT_STEP = 3, MAX_FAR_POINTS = 12 };

/// Arrays that are read a SIMD register at a time are padded to a multiple of this.
enum { LANE_PADDING = 32 };

/// The settings of one operator or potential. Lengths are in the unit of its LocalCoordinates.
enum {
  SETTING_WAVENUMBER = 0,    // real part, imaginary part
  SETTING_COEFFICIENTS = 2,  // of V, K, K' and W, each as real and imaginary part
  SETTING_CELL_TOLERANCE = 10,
  SETTING_HOMOGENEITY = 11,  // p where the integrand scales as distance^-p, else 0
  SETTING_REACHES = 12,      // for each rule, the distance in radii from which it suffices
  SETTING_LARGEST_RADII = SETTING_REACHES + RULE_COUNT,  // for each rule, by the wavenumber
  SETTING_COUNT = SETTING_LARGEST_RADII + RULE_COUNT
};

/// The settings of the search for near pairs, in metres. The shift leads from the middle of the test
/// triangles to that of the trial triangles, and the margin covers the rounding of centroids.
enum { SEARCH_SHIFT = 0, SEARCH_MARGIN = 3, SEARCH_RADII, SEARCH_LARGEST_RADIUS, SEARCH_BEYOND };

/// A triangle as the kernels read it.
enum {
  RECORD_AREA = 0,
  RECORD_NORMAL = 1,
  RECORD_CURLS = 4,          // of the three linear functions
  RECORD_COEFFICIENTS = 13,  // as in the settings, with this triangle's factors
  RECORD_RADIUS = 21,
  RECORD_CORNERS = 22,  // nine coordinates, then the nine remainders of their rounding
  RECORD_POINTS = 40    // of the far rule
};

/// The quadrature points of a potential have one array for each of these.
enum {
  SOURCE_POSITION = 0,
  SOURCE_NORMAL = 3,
  SOURCE_STRENGTHS = 6,  // of the single and the double layer, each as real and imaginary part
  SOURCE_CENTER = 10,    // of the point's triangle
  SOURCE_REACH_SQUARED = 13,
  SOURCE_COUNT = 14
};

/// A triangle of a potential, for points near it.
enum {
  PANEL_CORNERS = 0,  // as in a record
  PANEL_NORMAL = 18,
  PANEL_STRENGTHS = 21,  // the area times the densities at each corner, ordered as for a source
  PANEL_SIZE = 33
};

/// Counters of the near kernels. The first four count the queued pairs that share 0 to 3 vertices.
enum { COUNTER_UNRESOLVED = 4, COUNTER_UNRESOLVED_TRIAL = 5, COUNTER_COUNT = 6 };

/// The fraction of the other triangle's radius by which a pair counts as closer than its centroids are.
#define OTHER_RADIUS_FRACTION 0.6
