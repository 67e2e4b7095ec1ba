// Eddy viscosities, from a cell's own stress.
//
// The strain rate is S = -3 stress / (2 tau), so it depends on the relaxation time that is sought. A
// viscosity that is in proportion to S then gives tau^2 - tau_0 tau = 4.5 nu(stress) (Hou et al. 1996).

/// The sum of the squares of the nine entries.
FL_INLINE real square_of_tensor(const real* t) {
  return t[0] * t[0] + t[1] * t[1] + t[2] * t[2] + FL_CONSTANT(2) * (t[3] * t[3] + t[4] * t[4] + t[5] * t[5]);
}

/// Smagorinsky (1963): C^2 sqrt(2 S:S).
FL_INLINE real viscosity_smagorinsky(scalar coefficient, const real* strain) {
  return FL_CONSTANT(1.4142135623730951) * coefficient * coefficient * quick_sqrt(square_of_tensor(strain));
}

/// Verstappen (2011): C |r| / q, with the invariants r = -det S and q = S:S / 2. It vanishes where no vortex
/// is stretched, as in laminar shear and in any planar flow.
FL_INLINE real viscosity_qr(scalar coefficient, const real* strain) {
  const real mean = mean_normal_stress(strain);
  const real s[6] = {strain[0] - mean, strain[1] - mean, strain[2] - mean, strain[3], strain[4], strain[5]};
  const real determinant = s[0] * (s[1] * s[2] - s[3] * s[3]) - s[1] * s[4] * s[4] +
                           s[5] * (FL_CONSTANT(2) * s[3] * s[4] - s[2] * s[5]);
  return quick_quotient(2 * coefficient * fabs(determinant), square_of_tensor(s) + FL_CONSTANT(1e-30));
}

FL_INLINE real local_shear_rate(const Model* model, Cell* cell) {
  if ((model->flags & (HAS_SMAGORINSKY | HAS_QR)) == 0) return model->shear_rate;
  real viscosity = empty_sum();
  if ((model->flags & HAS_SMAGORINSKY) != 0)
    viscosity += viscosity_smagorinsky(model->smagorinsky, stress_of(cell));
  if ((model->flags & HAS_QR) != 0 && DIMENSIONS == 3) viscosity += viscosity_qr(model->qr, stress_of(cell));
  const scalar time = quick_quotient(FL_CONSTANT(1), model->shear_rate);
  return quick_quotient(FL_CONSTANT(2), time + quick_sqrt(time * time + FL_CONSTANT(18) * viscosity));
}
