// The interface of the phase field: its normal, its curvature, and the angle at which it meets a wall.
//
// Across it phi is tanh(sharpness x distance). So its inverse, the level, is as smooth as a distance is, and
// differences of that are exact on a flat interface wherever it lies between the cells.

/// Links are idle where phi at both ends is within this of the same phase.
#define PURE_WITHIN 1e-4
/// A little more than the level there.
#define PURE_LEVEL 4.96

/// See the WETTING lines of phase_layout.h.
typedef struct {
  real normal[3], area, height, cosine, shape[6];
} Wall;

FL_INLINE real sign_of(real x) { return choose_by_sign(x, FL_CONSTANT(-1), FL_CONSTANT(1)); }

FL_INLINE real level_of(real phi) {
  const real bounded = between(FL_CONSTANT(-0.999999), phi, FL_CONSTANT(0.999999));
  return FL_CONSTANT(0.5) * log((FL_CONSTANT(1) + bounded) / (FL_CONSTANT(1) - bounded));
}

/// Negative where a cell may have a link that is not idle. `rises` are as for `find_slopes`.
FL_INLINE real margin_to_band(real level, const real* rises) {
  real lowest = FL_CONSTANT(0), highest = FL_CONSTANT(0);
  FL_UNROLL
  for (int i = 1; i < Q; ++i) {
    lowest = smaller(lowest, rises[i]);
    highest = larger(highest, rises[i]);
  }
  return choose_by_sign(level, -(level + highest), level + lowest) - FL_CONSTANT(PURE_LEVEL);
}

/// Returns the factor. The normal fades where the level is flat, as in the middle of a film.
FL_INLINE real normalize_gradient(const Mixture* mixture, real* gradient) {
  const real factor =
      inverse_sqrt(larger(inner(gradient, gradient), mixture->sharpness * mixture->sharpness / 16));
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) gradient[axis] *= factor;
  return factor;
}

/// A moving interface is a little distorted, and at a slant its differences take that for a curvature, which
/// drives a drop along. To the fourth order the error is a quarter of the mixed fourth differences. The
/// shares here are those with which a drop of 8 cells in radius coasts at its speed; they also offset errors
/// of higher order.
FL_INLINE real find_bend_error(const real* rises) {
  real mixed = empty_sum();
  FL_UNROLL
  for (int i = 1; i < Q; ++i) mixed += (i > 2 * DIMENSIONS ? 1 : 2 - 2 * DIMENSIONS) * rises[i];
  return FL_CONSTANT(DIMENSIONS == 2 ? 0.2 : 0.045) * mixed;
}

/// Returns the curvature of the cell's own level: minus the divergence of the normal.
FL_INLINE real find_free_geometry(const Mixture* mixture, const real* rises, real* normal) {
  Slopes slopes;
  find_slopes(rises, &slopes);
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) normal[axis] = slopes.gradient[axis];
  const real factor = normalize_gradient(mixture, normal);
  real bend = FL_CONSTANT(-0.5) * inner(normal, normal) * slopes.laplacian;  // along the normal
  FL_UNROLL
  for (int i = 1; i < Q; i += 2)
    bend += 9 * weight_of(Q, i) * (rises[i] + rises[i + 1]) * along(i, normal) * along(i, normal);
  return factor * (bend - slopes.laplacian - find_bend_error(rises));
}

/// The cosine that the cell's own level has at its blocked faces, where the interface has that of the wall at
/// the true wall. Any other would drive currents for ever. `tangent` is the unit vector along the wall in
/// which the level rises.
FL_INLINE real cosine_at_cell(const Mixture* mixture, const Wall* wall, const real* tangent, real level,
                              real curvature) {
  const real depth = between(FL_CONSTANT(-2.5), 1 / mixture->sharpness * level, FL_CONSTANT(2.5));
  const real bend = FL_CONSTANT(1.0 / (DIMENSIONS - 1)) * curvature;  // as on a ball
  real turn = empty_sum();
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < DIMENSIONS) turn += wall->shape[axis] * tangent[axis] * tangent[axis];
    if (DIMENSIONS == 3 || axis == 2)
      turn += wall->shape[3 + axis] * tangent[(axis + 1) % 3] * tangent[(axis + 2) % 3];
  }
  const real radius = between(FL_CONSTANT(0.5), FL_CONSTANT(1) - bend * depth, FL_CONSTANT(1.5));  // relative
  return between(FL_CONSTANT(-1), (wall->cosine + bend * wall->height) / radius + turn * depth,
                 FL_CONSTANT(1));
}

/// As `find_free_geometry` beside a wall, from the links along the axes. Over each blocked one the level
/// rises as the contact angle says, so the steps of a staircase do not hold a line. `inner_curvature` is that
/// of the next cells.
FL_INLINE real find_wall_geometry(const Mixture* mixture, const Wall* wall, const real* walled, real level,
                                  real inner_curvature, const real* rises, real* normal) {
  real tangent[3], blocked[3], laplacian = empty_sum();
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) {
    const int down = 2 * axis + 1, up = down + 1;
    tangent[axis] = (rises[up] - rises[down]) * (FL_CONSTANT(1) + larger(walled[up], walled[down]));
    blocked[axis] = walled[up] - walled[down];
    laplacian += rises[up] + rises[down];
  }
  const real across = inner(tangent, wall->normal);
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) tangent[axis] -= across * wall->normal[axis];
  const real scale = inverse_sqrt(inner(tangent, tangent) + FL_CONSTANT(1e-6));
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) tangent[axis] *= scale;
  const real wetting = wall->area * cosine_at_cell(mixture, wall, tangent, level, inner_curvature);
  const real cosine = between(
      FL_CONSTANT(-1), wetting / larger(inner(blocked, wall->normal), FL_CONSTANT(0.01)), FL_CONSTANT(1));
  const real sine = sqrt(larger(FL_CONSTANT(0), FL_CONSTANT(1) - cosine * cosine));
  FL_UNROLL
  for (int axis = 0; axis < DIMENSIONS; ++axis) {
    const int down = 2 * axis + 1, up = down + 1;
    const real beyond = mixture->sharpness * (sine * tangent[axis] + cosine * wall->normal[axis]);
    normal[axis] = FL_CONSTANT(0.5) * (rises[up] - rises[down] + (walled[up] + walled[down]) * beyond);
  }
  normalize_gradient(mixture, normal);
  return -(1 / mixture->sharpness * laplacian + wetting + sine * inner(blocked, tangent));
}

/// That at the interface, as on a ball. It is the same all along a normal, so a pressure can balance its
/// force exactly.
FL_INLINE real curvature_at_interface(const Mixture* mixture, real own, real level) {
  const real ratio = FL_CONSTANT(1) + 1 / (mixture->sharpness * (DIMENSIONS - 1)) * own * level;
  return between(FL_CONSTANT(-1), own / between(FL_CONSTANT(0.5), ratio, FL_CONSTANT(4)), FL_CONSTANT(1));
}

/// Between the advancing and the receding angle, the cosine follows the level as if that were held at the
/// wall. `change` is that of phi.
FL_INLINE real hold_contact_line(const Mixture* mixture, real cosine, real least, real most, real phi,
                                 real change) {
  const real rise = change / larger(FL_CONSTANT(1) - phi * phi, FL_CONSTANT(2 * PURE_WITHIN));
  return between(least, cosine - mixture->grip * rise, most);
}
