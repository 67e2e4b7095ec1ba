// Triangles that nearly touch along a line or all over, as across a thin gap, or that touch without sharing
// vertices. Cells would have to shrink to the gap all along it. Instead the integral over the trial triangle
// is taken in polar coordinates about the foot of x, where the radial part is exact; what is left runs along
// its edges, and is at worst weakly singular.
//
// With h the normal distance of x from the trial triangle's plane, a = |h|, r the distance to a point of an
// edge, m that edge's outward normal, p the distance of the foot behind the edge, G = E(r) / r, E(r) = exp(c
// r) and Q = (E(r) - E(a)) / (c (r - a)):
//   G                  integrates as  p Q / (r + a)
//   (y - foot) G                      m (r - a) Q
//   dG/dn_y                           sign(h) p (E(a) - a c Q) / (r (r + a))
//   (y - foot) dG/dn_y                -m h G
// and the tangential part of dG/dn_x moves onto the trial function by Gauss's theorem.

/// Cuts the test triangle along the trial triangle's plane, where the integrands above are not smooth, into
/// at most three. Each of `parts` gets three corners as barycentric coordinates. Returns their number.
FL_INLINE int cut_by_plane(Point parts[3][3], const scalar normal_distances[3]) {
  int lone = -1;  // a corner with no other on its side, and at least one on the far side
  for (int a = 0; a < 3; ++a) {
    const scalar next = normal_distances[a] * normal_distances[(a + 1) % 3],
                 last = normal_distances[a] * normal_distances[(a + 2) % 3];
    parts[0][a] = unit_weight(a);
    if (next <= 0 && last <= 0 && next + last < 0) lone = a;
  }
  if (lone < 0) return 1;
  Point cuts[2];
  for (int k = 0; k < 2; ++k) {
    const int other = (lone + 1 + k) % 3;
    const scalar along = normal_distances[lone] / (normal_distances[lone] - normal_distances[other]);
    cuts[k] = point_step(point_times(1 - along, unit_weight(lone)), along, unit_weight(other));
  }
  const Point strip[5] = {unit_weight(lone), cuts[0], cuts[1], unit_weight((lone + 1) % 3),
                          unit_weight((lone + 2) % 3)};
  for (int k = 0; k < 9; ++k) parts[k / 3][k % 3] = strip[k / 3 + k % 3];
  return 3;
}

/// Q above, from E(a), E(r) and r - a.
FL_INLINE Value radial_mean(Value at_foot, Value at_edge, real excess, Wave wave) {
  if (!IS_COMPLEX && !HAS_DECAY) return at_foot;
  const Value c = make_value(-wave.decay, wave.wavenumber);
  // The closed form cancels where |c| (r - a) is below 1/4. Eight terms of its series give 1e-10 there.
  Value series = make_value(FL_CONSTANT(1), FL_CONSTANT(0));
  for (int term = 8; term > 1; --term) {
    series = product(scaled(excess * (1 / (scalar)term), c), series);
    series.re += FL_CONSTANT(1);
  }
  series = product(series, at_foot);
  const scalar magnitude = wave_magnitude(wave);
  add_scaled(&at_edge, FL_CONSTANT(-1), at_foot);
  const Value quotient =
      product(at_edge, scaled(FL_CONSTANT(1) / (magnitude * magnitude * excess), make_value(c.re, -c.im)));
  const real past_series = magnitude * excess - FL_CONSTANT(0.25);
  return make_value(choose_by_sign(past_series, series.re, quotient.re),
                    choose_by_sign(past_series, series.im, quotient.im));
}

/// As `add_cell`, for the edge `y` of the trial triangle, and with the linear trial functions in the moments.
/// `outward` is the edge's normal times its length over the triangle's area.
FL_INLINE void add_edge_cell(Moments* moments, const Pair* pair, const Face* x, const Face* y,
                             const Cell* cell, const int orders[4], Point outward, const Point gradients[3],
                             scalar side) {
  const SquareRule x_rule = square_rule(pair->rules, tensor_rule(orders[0], orders[1]));
  const SquareRule y_rule = square_rule(pair->rules, tensor_rule(orders[2], 1));
  const Coefficients* const coefficients = &pair->trial.coefficients;
  const Value green_factor = IS_MIXED ? pair->green_factor : make_value(FL_CONSTANT(1), FL_CONSTANT(0));
  Value normal_factor = coefficients->dual;
  add_scaled(&normal_factor, -point_dot(pair->test_normal, pair->trial_normal), coefficients->adjoint);

  for (int p = 0; p < x_rule.count; ++p) {
    const Node node = node_in(x_rule, p, cell, 2);
    const Point from_apex =
        point_step(point_step(point_difference(x->apex, y->apex), node.s, x->along), node.st, x->across);
    const scalar normal_distance = point_dot(from_apex, pair->trial_normal), a = fabs(normal_distance),
                 behind = -point_dot(from_apex, outward);
    const Value at_foot = travelled(FL_CONSTANT(1), a, pair->wave);
    for (int q = 0; q < y_rule.count; q += FL_LANES) {
      const Nodes nodes = nodes_in(y_rule, q, cell, 2, 1);
      const real r2 = length_squared(from_apex.x - nodes.s * y->along.x, from_apex.y - nodes.s * y->along.y,
                                     from_apex.z - nodes.s * y->along.z);
      const real inverse_r = inverse_sqrt(r2), r = r2 * inverse_r, sweep = behind / (r + a);
      const Value at_edge = travelled(FL_CONSTANT(1), r, pair->wave),
                  mean = radial_mean(at_foot, at_edge, r - a, pair->wave);
      const Value of_green = scaled(sweep, mean);
      Value at_level = product(green_factor, of_green), at_slope = product(green_factor, scaled(r - a, mean));
      if (IS_MIXED) {
        Value jump = at_foot;
        add_product(&jump, make_value(a * pair->wave.decay, -a * pair->wave.wavenumber), mean);
        add_product(&at_level, normal_factor, scaled(side * sweep * inverse_r, jump));
        add_product(&at_slope, normal_factor, scaled(-normal_distance * inverse_r, at_edge));
      }
      const real weight = node.weight * nodes.weight;
      add_scaled(&moments->green, weight, of_green);
      FL_UNROLL
      for (int b = 0; b < CORNERS; ++b) {
        const Point gradient = point_times(CORNERS == 3, gradients[b]);
        const scalar at_apex = CORNERS == 3 ? component(y->weights[0], b) : 1;
        Value value = scaled(at_apex + point_dot(gradient, from_apex), at_level);
        add_scaled(&value, point_dot(gradient, outward), at_slope);
        if (IS_MIXED) {
          Value tangential = scaled(point_dot(gradient, pair->test_normal), of_green);
          add_scaled(&tangential,
                     -point_dot(pair->test_normal, outward) *
                         (at_apex + nodes.s * point_dot(gradient, y->along)) * inverse_r,
                     at_edge);
          add_product(&value, coefficients->adjoint, tangential);
        }
        FL_UNROLL
        for (int k = 0; k < CORNERS; ++k)
          add_scaled(&moments->of[k][b], weight * (k == 0 ? 1 : k == 1 ? node.s : node.st), value);
      }
    }
  }
}

/// Adds the part of the test triangle with the barycentric corners `part`, which lies on the side `side` (or
/// 0) of the trial triangle's plane.
FL_FUNCTION int add_part_by_edges(Moments* sum, const Pair* pair, const Point part[3], scalar side,
                                  Criteria criteria) {
  const Point* const corners = pair->trial_corners;
  const Point doubled = doubled_normal(corners);
  Point units[3], gradients[3], part_corners[3];
  for (int k = 0; k < 3; ++k) {
    units[k] = unit_weight(k);
    gradients[k] =
        point_times(1 / point_dot(doubled, doubled),
                    point_cross(doubled, point_difference(corners[(k + 2) % 3], corners[(k + 1) % 3])));
    part_corners[k] = weighted_point(pair->test_corners, part[k]);
  }
  const scalar fraction = fraction_of(part);
  criteria.weakness = IS_MIXED ? 1 : 2;
  int is_resolved = 1;
  for (int piece = 0; piece < 2 && fraction > criteria.tolerance / 1000; ++piece) {
    const Face x = face_part(part_corners, 7, piece);
    if (!(x.fraction > 0)) continue;
    Moments moments;
    clear_moments(&moments);
    for (int opposite = 0; opposite < 3; ++opposite) {
      const Face y = face_part(corners, 7 - (1 << opposite), 0);
      Walk walk;
      start_walk(&walk);
      do {
        int orders[4];
        is_resolved &= enter_leaf(&walk, &x, &y, &criteria, orders);
        add_edge_cell(&moments, pair, &x, &y, &walk.cell, orders, point_times(-2, gradients[opposite]),
                      gradients, side);
      } while (leave_cell(&walk));
    }
    Point x_weights[3];
    for (int k = 0; k < 3; ++k) x_weights[k] = weighted_point(part, x.weights[k]);
    add_moments(sum, fraction * x.fraction, &moments, x_weights, units);
  }
  return is_resolved;
}

/// As `integrate_pair`.
FL_INLINE int integrate_by_edges(Moments* sum, const Pair* pair, const Criteria* criteria, int is_closed) {
  const scalar noise = criteria->size * (sizeof(scalar) == 8 ? FL_CONSTANT(1e-9) : FL_CONSTANT(1e-6));
  scalar normal_distances[3];
  for (int a = 0; a < 3; ++a) {
    normal_distances[a] =
        point_dot(point_difference(pair->test_corners[a], pair->trial_corners[0]), pair->trial_normal);
    if (fabs(normal_distances[a]) < noise) normal_distances[a] = 0;
  }
  Point parts[3][3];
  int is_resolved = 1;
  for (int k = cut_by_plane(parts, normal_distances) - 1; k >= 0; --k) {
    const scalar normal_distance = point_dot(
        corner_mean(parts[k]), make_point(normal_distances[0], normal_distances[1], normal_distances[2]));
    const scalar side = (scalar)((normal_distance > 0) - (normal_distance < 0));
    is_resolved &= is_closed ? add_part_in_closed_form(sum, pair, parts[k], side, criteria)
                             : add_part_by_edges(sum, pair, parts[k], side, *criteria);
  }
  return is_resolved;
}
