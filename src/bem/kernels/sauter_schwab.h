// Touching pairs take the transformations of Sauter and Schwab (Boundary Element Methods, chapter 5). In each
// of their regions x = xi * a + (1 - xi) * m and y = xi * b + (1 - xi) * m, where m runs over the shared
// vertex, edge or triangle, and a and b over two faces that do not touch. As x - y = xi * (a - b), the
// integral over m is exact, that over xi is smooth, and what depends on the triangles' shapes is left to the
// adaptive cells.

/// The corners that two triangles share.
typedef struct {
  int count;
  int test[3], trial[3];  // the shared corners in matching order, then the others
} Contact;

FL_INLINE Contact find_contact(const Pair* pair) {
  Contact contact = {0, {0, 0, 0}, {0, 0, 0}};
  int test_mask = 0, trial_mask = 0;
  for (int a = 0; a < 3; ++a)
    for (int b = 0; b < 3; ++b) {
      const Point x = pair->test_corners[a], y = pair->trial_corners[b];
      if (x.x != y.x || x.y != y.y || x.z != y.z || (test_mask >> a & 1) || (trial_mask >> b & 1)) continue;
      contact.test[contact.count] = a;
      contact.trial[contact.count++] = b;
      test_mask |= 1 << a;
      trial_mask |= 1 << b;
    }
  for (int corner = 0, a = contact.count, b = contact.count; corner < 3; ++corner) {
    if (!(test_mask >> corner & 1)) contact.test[a++] = corner;
    if (!(trial_mask >> corner & 1)) contact.trial[b++] = corner;
  }
  return contact;
}

/// One face of a region, as a mask of corners. Regions come in pairs with the two triangles exchanged.
FL_INLINE int region_face(int shared, int region, int is_trial, const int order[3]) {
  const int is_first = region % 2 == is_trial, kind = region / 2;
  int positions = 7;  // in `order`
  if (shared == 1) positions = is_first ? 6 : 7;
  if (shared == 2) positions = kind == 0 ? (is_first ? 6 : 5) : (is_first ? 7 : 4);
  if (shared == 3) positions = is_first ? 1 << kind : 7 - (1 << kind);
  return (positions & 1) << order[0] | (positions >> 1 & 1) << order[1] | (positions >> 2 & 1) << order[2];
}

/// The weights of a face that is pulled toward the middle of the shared corners.
FL_INLINE void pull_weights(Point pulled[3], const Face* face, scalar xi, int shared, const int order[3]) {
  FL_UNROLL
  for (int k = 0; k < 3; ++k) pulled[k] = point_times(xi, face->weights[k]);
  for (int k = 0; k < shared; ++k)
    pulled[0] = point_step(pulled[0], (1 - xi) / (scalar)shared, unit_weight(order[k]));
}

/// Adds one part of one region, integrated over xi. `spread` collects the factor of the covariance of m.
FL_FUNCTION int add_region(Moments* sum, Value* spread, const Pair* pair, const Contact* contact,
                           const Face* x, const Face* y, scalar fraction, const Criteria* criteria,
                           int homogeneity, scalar diameter) {
  // The integrand in xi is a polynomial times exp(i k xi |a - b|). Separate triangles have xi = 1 alone.
  const int shared = contact->count;
  // A panel of xi spans at most about one wavelength.
  const int panels = shared == 0 ? 1 : 1 + (int)(criteria->wavenumber * diameter / 6);
  const scalar phase = criteria->wavenumber * diameter / (scalar)(4 * panels);
  int degree = CORNERS == 3 ? 4 : 2;
  scalar error = phase / 10;
  for (int term = 2; error > criteria->tolerance && degree < 2 * MAX_ORDER - 1; ++term, ++degree)
    error *= phase / (scalar)term;
  const SquareRule rule = square_rule(pair->rules, tensor_rule(shared == 0 ? 1 : degree / 2 + 1, 1));

  Moments moments;
  clear_moments(&moments);
  int is_resolved = 1;
  for (int k = 0; k < panels * rule.count; ++k) {
    const int panel = k / rule.count, node = k % rule.count;
    const scalar xi = shared == 0 ? 1 : ((scalar)panel + rule.s[node]) / (scalar)panels;
    scalar factor = fraction * rule.s[2 * rule.padded + node] / (scalar)panels;
    for (int power = 0; power < 3; ++power)
      factor *= power + 1 < shared ? 1 - xi : power < homogeneity + shared - 1 ? 1 : xi;
    if (homogeneity == 0 || k == 0) {
      const scalar scale = homogeneity == 0 ? xi : 1;
      Criteria shrunk = *criteria;
      shrunk.smallest *= scale;
      is_resolved &= integrate_faces(&moments, pair, shrunk_face(*x, scale), shrunk_face(*y, scale), &shrunk);
    }
    if (!is_resolved && criteria->gives_up) return 0;
    Point x_weights[3], y_weights[3];
    pull_weights(x_weights, x, xi, shared, contact->test);
    pull_weights(y_weights, y, xi, shared, contact->trial);
    add_moments(sum, factor, &moments, x_weights, y_weights);
    add_scaled(spread, factor * (1 - xi) * (1 - xi), moments.of[0][0]);
  }
  return is_resolved;
}

/// The means over the pair, with the linear functions in `sum->of`. False where the tolerance was missed.
FL_FUNCTION int integrate_pair(Moments* sum, Pair* pair, const Criteria* criteria, int homogeneity,
                               scalar diameter) {
  const Contact contact = find_contact(pair);
  const int shared = contact.count;
  if (shared == 3) {
    pair->test_normal = pair->trial_normal = make_point(0, 0, 0);
    if (homogeneity == 2) return 1;
  }
  Value spread = zero_value();
  int is_resolved = 1;
  for (int region = 0; region < (shared == 0 ? 1 : 2 * shared); ++region) {
    // The constant factor of the Jacobian of the region.
    const scalar fraction = shared == 0 ? 1 : shared == 2 && region < 2 ? 4 : 2;
    for (int x_part = 0; x_part < 2; ++x_part) {
      const Face x = face_part(pair->test_corners, region_face(shared, region, 0, contact.test), x_part);
      for (int y_part = 0; y_part < 2 && x.fraction > 0; ++y_part) {
        const Face y = face_part(pair->trial_corners, region_face(shared, region, 1, contact.trial), y_part);
        if (y.fraction > 0)
          is_resolved &= add_region(sum, &spread, pair, &contact, &x, &y, fraction * x.fraction * y.fraction,
                                    criteria, homogeneity, diameter);
        if (!is_resolved && criteria->gives_up) return 0;
        if (y.fraction == 1) break;
      }
      if (x.fraction == 1) break;
    }
  }
  for (int k = 0; CORNERS == 3 && k < shared; ++k)
    for (int l = 0; l < shared; ++l) {
      const scalar covariance =
          (scalar)(k == l ? 2 : 1) / (scalar)(shared * (shared + 1)) - 1 / (scalar)(shared * shared);
      add_scaled(&sum->of[contact.test[k] % CORNERS][contact.trial[l] % CORNERS], covariance, spread);
    }
  return is_resolved;
}
