// Adaptive quadrature between two faces, each a point, an edge or a triangle, that do not touch.
//
// A face is apex + s * along + s * t * across for s and t in [0, 1]. A cell is a box in the (s, t) of both
// faces. Each of its four directions gets the Gauss order that its own extent needs, and a cell is halved
// along its longest direction where that order would pass MAX_ORDER. So a needle is cut into strips, not into
// more needles.

typedef struct {
  Point apex, along, across;
  Point weights[3];  // the same three, as barycentric coordinates in the face's triangle
  int dimension;
  scalar fraction;  // of the face, where that comes in two parts
} Face;

FL_INLINE Point unit_weight(int corner) { return make_point(corner == 0, corner == 1, corner == 2); }

FL_INLINE Point weighted_point(const Point corners[3], Point weights) {
  return point_step(point_step(point_times(weights.x, corners[0]), weights.y, corners[1]), weights.z,
                    corners[2]);
}

/// Of a triangle, the part with these barycentric corners.
FL_INLINE scalar fraction_of(const Point part[3]) {
  return fabs(point_dot(part[0], point_cross(part[1], part[2])));
}

/// The face with the vertices a (the apex), b and c, given as barycentric coordinates.
FL_INLINE Face face_between(const Point corners[3], Point a, Point b, Point c, int dimension,
                            scalar fraction) {
  Face face;
  face.weights[0] = a;
  face.weights[1] = point_difference(b, a);
  face.weights[2] = point_difference(c, b);
  face.apex = weighted_point(corners, a);
  face.along = weighted_point(corners, face.weights[1]);
  face.across = weighted_point(corners, face.weights[2]);
  face.dimension = dimension;
  face.fraction = fraction;
  return face;
}

FL_INLINE Face whole_triangle(const Point corners[3]) {
  return face_between(corners, unit_weight(0), unit_weight(1), unit_weight(2), 2, 1);
}

/// Part `part` of the face whose corners are the bits of `mask`; a part past the last has the fraction 0. A
/// triangle has its apex opposite its shortest edge. A flat obtuse one has no short edge, and is cut along
/// its altitude.
FL_FUNCTION Face face_part(const Point corners[3], int mask, int part) {
  if (mask != 7) {
    const int first = (mask & 1) ? 0 : (mask & 2) ? 1 : 2, last = (mask & 4) ? 2 : (mask & 2) ? 1 : 0;
    return face_between(corners, unit_weight(first), unit_weight(last), unit_weight(last), first != last,
                        part == 0);
  }
  scalar opposite[3];
  for (int a = 0; a < 3; ++a)
    opposite[a] = point_length(point_difference(corners[(a + 1) % 3], corners[(a + 2) % 3]));
  int sharp = 0, blunt = 0;
  for (int a = 1; a < 3; ++a) {
    if (opposite[a] < opposite[sharp]) sharp = a;
    if (opposite[a] > opposite[blunt]) blunt = a;
  }
  const int from = (blunt + 1) % 3, to = (blunt + 2) % 3;
  const Point base = point_difference(corners[to], corners[from]),
              side = point_difference(corners[blunt], corners[from]);
  if (opposite[sharp] * opposite[blunt] < 3 * point_length(point_cross(base, side)))
    return face_between(corners, unit_weight(sharp), unit_weight((sharp + 1) % 3),
                        unit_weight((sharp + 2) % 3), 2, part == 0);
  const scalar split = point_dot(base, side) / point_dot(base, base);
  const Point foot = point_step(point_times(1 - split, unit_weight(from)), split, unit_weight(to));
  return face_between(corners, unit_weight(part == 0 ? from : to), foot, unit_weight(blunt), 2,
                      part == 0 ? split : 1 - split);
}

FL_INLINE Face shrunk_face(Face face, scalar factor) {
  face.apex = point_times(factor, face.apex);
  face.along = point_times(factor, face.along);
  face.across = point_times(factor, face.across);
  return face;
}

/// Each of the four directions may be halved as often as a float has bits.
enum { MAX_DEPTH = 4 * 24 };

/// Directions 0 and 1 are s and t of the first face, 2 and 3 those of the second.
typedef struct {
  scalar low[4], width[4];
} Cell;

FL_INLINE Cell whole_cell(void) {
  const Cell cell = {{0, 0, 0, 0}, {1, 1, 1, 1}};
  return cell;
}

/// A depth-first walk over the leaves of the subdivision.
typedef struct {
  Cell cell;
  int depth;
  unsigned char path[MAX_DEPTH];  // the direction of each cut, plus 4 in its second half
} Walk;

FL_INLINE void start_walk(Walk* walk) {
  walk->cell = whole_cell();
  walk->depth = 0;
}

/// Goes down to the first half.
FL_INLINE void halve_cell(Walk* walk, int direction) {
  walk->path[walk->depth++] = (unsigned char)direction;
  walk->cell.width[direction] /= 2;
}

/// Moves to the next cell that has not been looked at. False after the last.
FL_INLINE int leave_cell(Walk* walk) {
  for (; walk->depth > 0; --walk->depth) {
    const int step = walk->path[walk->depth - 1], direction = step & 3;
    if (step < 4) {
      walk->path[walk->depth - 1] = (unsigned char)(step + 4);
      walk->cell.low[direction] += walk->cell.width[direction];
      return 1;
    }
    walk->cell.low[direction] -= walk->cell.width[direction];
    walk->cell.width[direction] *= 2;
  }
  return 0;
}

typedef struct {
  scalar tolerance;
  scalar tight_within;  // nearer than this, the tolerance shrinks with the distance
  scalar smallest;      // no direction with a shorter half-extent is cut
  scalar wavenumber, decay;
  int is_linear;
  int gives_up;  // if not 0: after so many cells, or at the first that misses the tolerance
  /// For an integrand so weakly singular that the cells along the singularity hold only the fraction
  /// (extent / size)^weakness of the integral. 0 for others.
  int weakness;
  scalar size;
} Criteria;

/// The piece of one face in a cell: center + a * s_arm + b * t_arm + a * b * twist for a and b in [-1, 1].
typedef struct {
  Point center, s_arm, t_arm, twist;
} Piece;

FL_INLINE Piece piece_of(const Face* face, const Cell* cell, int first) {
  const scalar half_s = cell->width[first] / 2, half_t = cell->width[first + 1] / 2,
               s = cell->low[first] + half_s;
  const Point ray = point_step(face->along, cell->low[first + 1] + half_t, face->across);
  const Piece piece = {point_step(face->apex, s, ray), point_times(half_s, ray),
                       point_times(half_t * s, face->across), point_times(half_s * half_t, face->across)};
  return piece;
}

/// How far the piece extends from its center along `direction`, times the length of that.
FL_INLINE scalar extent_along(const Piece* piece, Point direction) {
  const scalar s = point_dot(piece->s_arm, direction), t = point_dot(piece->t_arm, direction);
  const scalar twist = point_dot(piece->twist, direction);
  return larger(s + fabs(t + twist), fabs(t - twist) - s);
}

/// The Gauss points for a direction of half-extent `extent` at `distance` from the singularity, or MAX_ORDER
/// + 1. Each degree gains the ratio of the Bernstein ellipse, or that of the wave's Taylor terms. A linear
/// factor of the integrand, whose relative variations are `first` and `second`, uses up a degree.
FL_INLINE int order_for(scalar extent, scalar distance, scalar wavenumber, scalar first, scalar second,
                        scalar tolerance) {
  const scalar gain = extent / (distance + sqrt(distance * distance + extent * extent)),
               phase = wavenumber * extent / 2;
  scalar error = larger(first, larger(gain, phase)) * larger(second, larger(gain, phase));
  int order = 1;
  for (; order <= MAX_ORDER && error > tolerance; ++order) {
    const scalar step = larger(gain, phase / (scalar)(2 * order - 1));
    error *= step * step;
  }
  return order;
}

/// Goes down from the current cell to a leaf, and gives its orders. False where subdivision had to stop
/// early.
FL_FUNCTION int enter_leaf(Walk* walk, const Face* x, const Face* y, const Criteria* criteria,
                           int orders[4]) {
  for (;;) {
    const Piece a = piece_of(x, &walk->cell, 0), b = piece_of(y, &walk->cell, 2);
    const Point between = point_difference(b.center, a.center);
    // The gap along the line of centers is a lower bound on the distance, and that of the centers an upper
    // one. Their geometric mean is exact for the ellipse of a point beyond the end of an interval.
    const scalar centers2 = point_dot(between, between);
    const scalar distance2 =
        centers2 - extent_along(&a, between) - extent_along(&b, point_times(-1, between));
    const scalar a_twist = point_length(a.twist) / 2, b_twist = point_length(b.twist) / 2;
    const scalar extents[4] = {point_length(a.s_arm) + a_twist, point_length(a.t_arm) + a_twist,
                               point_length(b.s_arm) + b_twist, point_length(b.t_arm) + b_twist};
    const scalar longest_extent = larger(larger(extents[0], extents[1]), larger(extents[2], extents[3]));
    const scalar least_distance =
        larger(criteria->smallest * FL_CONSTANT(1e-3), longest_extent * (scalar)criteria->weakness / 4);
    const scalar distance = larger(sqrt(larger(distance2, FL_CONSTANT(0))), least_distance);
    scalar tolerance = criteria->tolerance * smaller(FL_CONSTANT(1), distance / criteria->tight_within);
    if (distance == least_distance)
      for (int power = 0; power < criteria->weakness; ++power) tolerance *= criteria->size / longest_extent;
    // A damped wave is that much weaker here. The bound keeps the exponential within a float.
    if (criteria->decay > 0 && distance2 > 0 && criteria->weakness == 0)
      tolerance *= exp(smaller(criteria->decay * distance2 / sqrt(centers2), FL_CONSTANT(60)));

    int longest = 0, is_resolved = 1;
    FL_UNROLL
    for (int k = 0; k < 4; ++k) {
      const int dimension = k < 2 ? x->dimension : y->dimension;
      const scalar width = walk->cell.width[k];
      const scalar of_jacobian = dimension == 2 && k % 2 == 0 ? width / (2 * walk->cell.low[k] + width) : 0;
      orders[k] = k % 2 >= dimension ? 1
                                     : order_for(extents[k], distance, criteria->wavenumber,
                                                 criteria->is_linear ? width : 0, of_jacobian, tolerance);
      if (orders[k] > MAX_ORDER) is_resolved = 0;
      if (extents[k] == longest_extent) longest = k;
    }
    if (is_resolved) return 1;
    if (longest_extent < criteria->smallest || walk->depth == MAX_DEPTH) {
      FL_UNROLL
      for (int k = 0; k < 4; ++k) orders[k] = orders[k] < MAX_ORDER / 2 ? orders[k] : MAX_ORDER / 2 + k / 2;
      return 0;
    }
    halve_cell(walk, longest);
  }
}

/// A rule on the unit square, as three padded arrays. Its weights leave out the Jacobian of a triangle.
typedef struct {
  FL_GLOBAL const scalar* s;
  int count, padded;
} SquareRule;

FL_INLINE SquareRule square_rule(SquareRules rules, int rule) {
  FL_GLOBAL const int* const index = rules.index + 2 * rule;
  const SquareRule found = {rules.values + index[0], index[1], (index[2] - index[0]) / 3};
  return found;
}

FL_INLINE int tensor_rule(int s_order, int t_order) {
  return RULE_COUNT + (s_order - 1) * MAX_ORDER + t_order - 1;
}

/// Points of a rule in the cell of a face, one in each lane. The weights are fractions of the face's part.
typedef struct {
  real s, st, weight;
} Nodes;

FL_INLINE Nodes nodes_in(SquareRule rule, int first_point, const Cell* cell, int first, int dimension) {
  Nodes nodes;
  nodes.s = cell->low[first] + cell->width[first] * FL_LOAD_LANES(rule.s + first_point);
  nodes.st = nodes.s * (cell->low[first + 1] +
                        cell->width[first + 1] * FL_LOAD_LANES(rule.s + rule.padded + first_point));
  const scalar size = cell->width[first] * cell->width[first + 1];
  const scalar slope = dimension == 2 ? 2 * size : 0, offset = dimension == 2 ? 0 : size;
  nodes.weight = FL_LOAD_LANES(rule.s + 2 * rule.padded + first_point) * (offset + slope * nodes.s);
  return nodes;
}

/// The same for one point of a rule on the first face, in all lanes.
typedef struct {
  scalar s, st, weight;
} Node;

FL_INLINE Node node_in(SquareRule rule, int point, const Cell* cell, int dimension) {
  Node node;
  node.s = cell->low[0] + cell->width[0] * rule.s[point];
  node.st = node.s * (cell->low[1] + cell->width[1] * rule.s[rule.padded + point]);
  node.weight =
      rule.s[2 * rule.padded + point] * (cell->width[0] * cell->width[1]) * (dimension == 2 ? 2 * node.s : 1);
  return node;
}
