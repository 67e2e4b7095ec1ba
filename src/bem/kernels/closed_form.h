// Laplace's kernel between constant functions. The potential of one triangle has a closed form (Wilton and
// others, IEEE Trans. Antennas Propag. 32, 1984), which leaves two directions to the cells. It is singular
// only at the edges, and there only across them, so needles and thin gaps take few cells.
//
// With h, m and p as in by_edges.h, L the integral of 1 / r along an edge, and Omega the solid angle:
//   G         integrates as  sum of p L - |h| Omega
//   dG/dn_y                  sign(h) Omega
//   grad_x G                 -sum of m L - sign(h) Omega n_y

/// The edges of the trial triangle, each from the corner of its number.
typedef struct {
  Point starts[3], tangents[3], outwards[3];
  scalar lengths[3], area;
} Outline;

FL_INLINE Outline outline_of(const Point corners[3], scalar scale) {
  Outline outline;
  for (int k = 0; k < 3; ++k) outline.starts[k] = point_times(scale, corners[k]);
  const Point doubled = doubled_normal(outline.starts);
  outline.area = point_length(doubled) / 2;
  for (int k = 0; k < 3; ++k) {
    const Point edge = point_times(scale, point_difference(corners[(k + 1) % 3], corners[k]));
    outline.lengths[k] = point_length(edge);
    outline.tangents[k] = point_times(1 / outline.lengths[k], edge);
    outline.outwards[k] = point_times(1 / (2 * outline.area), point_cross(outline.tangents[k], doubled));
  }
  return outline;
}

/// Of the nodes of a face from `origin`, along `direction`.
FL_INLINE real offset_along(Point direction, Point origin, const Face* x, const Nodes* nodes) {
  return point_dot(point_difference(x->apex, origin), direction) + nodes->s * point_dot(x->along, direction) +
         nodes->st * point_dot(x->across, direction);
}

/// The integrand of `pair`, integrated over the outline, at nodes on the side `side` of its plane. Lengths
/// are `scale` times those of the pair.
FL_INLINE real integral_over_outline(const Outline* outline, const Pair* pair, const Face* x,
                                     const Nodes* nodes, scalar side, scalar scale) {
  const real normal_distance = fabs(offset_along(pair->trial_normal, outline->starts[0], x, nodes));
  real past_start[3], behind[3], from_line2[3], from_corner[3];
  FL_UNROLL
  for (int k = 0; k < 3; ++k) {
    past_start[k] = offset_along(outline->tangents[k], outline->starts[k], x, nodes);
    behind[k] = -offset_along(outline->outwards[k], outline->starts[k], x, nodes);
    from_line2[k] = length_squared(behind[k], normal_distance, FL_CONSTANT(0));
    from_corner[k] = sqrt(from_line2[k] + past_start[k] * past_start[k]);
  }
  // Half the solid angle is the phase of a product, with a factor for the triangle of each edge and the foot.
  real potential = FL_CONSTANT(0), tangential = FL_CONSTANT(0), re = FL_CONSTANT(1), im = FL_CONSTANT(0);
  FL_UNROLL
  for (int k = 0; k < 3; ++k) {
    const scalar length = outline->lengths[k];
    const real ends = from_corner[k] + from_corner[(k + 1) % 3];
    // |a| |b| + a . b for the vectors to both ends, in a form that does not cancel beside the edge.
    const real dot = past_start[k] * (past_start[k] - length) + from_line2[k],
               sum = from_corner[k] * from_corner[(k + 1) % 3] + fabs(dot);
    const real excess = choose_by_sign(dot, length * length * from_line2[k] / sum, sum);
    const real along_edge = log((ends + length) * (ends + length) / (excess + excess));
    potential += behind[k] * along_edge;
    tangential -= point_dot(pair->test_normal, outline->outwards[k]) * along_edge;
    const real cosine = excess + normal_distance * ends, sine = length * behind[k], old = re;
    re = old * cosine - im * sine;
    im = old * sine + im * cosine;
  }
  const real solid_angle = side == 0 ? (real)FL_CONSTANT(0) : FL_CONSTANT(2) * atan2(fabs(im), re);
  potential -= normal_distance * solid_angle;
  if (!IS_MIXED) return potential;
  const Coefficients* const of = &pair->trial.coefficients;
  const real normal_factor = of->dual.re - point_dot(pair->test_normal, pair->trial_normal) * of->adjoint.re;
  return of->single.re * potential +
         scale * (side * normal_factor * solid_angle + of->adjoint.re * tangential);
}

/// Raises the two `ratios` to the half-extents of a piece over its distance from a singularity at `nearest`.
/// Only what lies across `tangent` counts, which is 0 for a corner.
FL_INLINE void raise_ratios(scalar ratios2[2], const Piece* piece, Point nearest, Point tangent) {
  const Point between = point_difference(nearest, piece->center);
  const scalar distance2 =
      larger(point_dot(between, between) - extent_along(piece, between), FL_CONSTANT(1e-30));
  FL_UNROLL
  for (int k = 0; k < 2; ++k) {
    const Point arm = k == 0 ? piece->s_arm : piece->t_arm;
    const Point across = point_step(arm, -point_dot(arm, tangent), tangent),
                twist = point_step(piece->twist, -point_dot(piece->twist, tangent), tangent);
    const scalar extent2 =
        point_dot(across, across) + fabs(point_dot(across, twist)) + point_dot(twist, twist) / 4;
    ratios2[k] = larger(ratios2[k], extent2 / distance2);
  }
}

/// As `enter_leaf`. The singularities are weak, so a cell that is far narrower than `width`, that of the test
/// triangle, may be as much less accurate.
FL_INLINE int enter_leaf_beside(Walk* walk, const Face* x, const Outline* outline, scalar width,
                                scalar tolerance, scalar most_narrowing, int orders[2]) {
  for (;;) {
    const Piece piece = piece_of(x, &walk->cell, 0);
    scalar ratios2[2] = {0, 0};
    FL_UNROLL
    for (int k = 0; k < 3; ++k) {
      const Point start = outline->starts[k], tangent = outline->tangents[k];
      const scalar foot = point_dot(point_difference(piece.center, start), tangent);
      raise_ratios(ratios2, &piece, start, make_point(0, 0, 0));
      raise_ratios(ratios2, &piece,
                   point_step(start, smaller(larger(foot, FL_CONSTANT(0)), outline->lengths[k]), tangent),
                   tangent);
    }
    const Point spanned = point_cross(piece.s_arm, piece.t_arm);
    const scalar longest2 = larger(point_dot(piece.s_arm, piece.s_arm), point_dot(piece.t_arm, piece.t_arm));
    const scalar narrowing = width * sqrt(longest2 / point_dot(spanned, spanned)) / 8;
    const scalar of_jacobian = walk->cell.width[0] / (2 * walk->cell.low[0] + walk->cell.width[0]);
    FL_UNROLL
    for (int k = 0; k < 2; ++k)
      orders[k] = order_for(sqrt(smaller(ratios2[k], FL_CONSTANT(16))), 1, 0, 0, k == 0 ? of_jacobian : 0,
                            tolerance * larger(narrowing, FL_CONSTANT(1)));
    if (orders[0] <= MAX_ORDER && orders[1] <= MAX_ORDER) return 1;
    if (!(narrowing < most_narrowing) || walk->depth == MAX_DEPTH) {
      orders[0] = orders[1] = MAX_ORDER / 2;
      return 0;
    }
    halve_cell(walk, ratios2[1] > ratios2[0]);
  }
}

/// As `add_part_by_edges`.
FL_FUNCTION int add_part_in_closed_form(Moments* sum, const Pair* pair, const Point part[3], scalar side,
                                        const Criteria* criteria) {
  const scalar scale = 1 / criteria->size;  // which keeps sixth powers within the range of a float
  const Outline outline = outline_of(pair->trial_corners, scale);
  const scalar width = scale * width_of(pair->test_corners);
  Point corners[3];
  for (int k = 0; k < 3; ++k) corners[k] = point_times(scale, weighted_point(pair->test_corners, part[k]));
  const scalar factor = fraction_of(part) * scale / outline.area;
  int is_resolved = 1, leaves = 0;
  for (int piece = 0; piece < 2 && fraction_of(part) > criteria->tolerance / 1000; ++piece) {
    const Face x = face_part(corners, 7, piece);
    if (!(x.fraction > 0)) continue;
    real mean = FL_CONSTANT(0);
    Walk walk;
    start_walk(&walk);
    do {
      // Toward a point or along a side few cells are needed, so the first ones may be narrower.
      int orders[2];
      is_resolved &= enter_leaf_beside(&walk, &x, &outline, width, criteria->tolerance,
                                       ++leaves < 4096 ? FL_CONSTANT(1e9) : 512, orders);
      const SquareRule rule = square_rule(pair->rules, tensor_rule(orders[0], orders[1]));
      for (int q = 0; q < rule.count; q += FL_LANES) {
        const Nodes nodes = nodes_in(rule, q, &walk.cell, 0, 2);
        mean += nodes.weight * integral_over_outline(&outline, pair, &x, &nodes, side, scale);
      }
    } while (leave_cell(&walk));
    sum->of[0][0].re += factor * x.fraction * mean;
  }
  return is_resolved;
}

/// The same integral, with the test and the trial triangle in each other's place.
FL_INLINE void exchange_triangles(Pair* pair) {
  const Pair old = *pair;
  for (int a = 0; a < 3; ++a) {
    pair->test_corners[a] = old.trial_corners[a];
    pair->trial_corners[a] = old.test_corners[a];
  }
  pair->test_normal = old.trial_normal;
  pair->trial_normal = old.test_normal;
  pair->trial.coefficients.dual = old.trial.coefficients.adjoint;
  pair->trial.coefficients.adjoint = old.trial.coefficients.dual;
}
