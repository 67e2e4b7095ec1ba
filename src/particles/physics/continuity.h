// The continuity equation.

/// The density diffuses, but not that part of it which the accelerations account for, as in Rhie and Chow's
/// interpolation. That is the hydrostatic part, and that of waves. `half_gravity` is gravity less half the
/// particle's own acceleration.
FL_INLINE real density_step_to(Vec4 half_gravity, real difference, Real4 acceleration, Real4 r) {
  Real4 gradient = spread(half_gravity);
  accumulate(&gradient, FL_CONSTANT(-0.5), acceleration);
  return dot_of_lanes(gradient, r) - difference;
}

/// Splashes and shifting leave voids, which the continuity equation would keep. So where the pressure shows a
/// particle to be more than a support deep, its density is drawn toward what its neighbours fill. A gap
/// between walls is no such void.
FL_INLINE scalar void_collapse_rate(scalar excess, Vec4 pressure_gradient, Vec4 gravity, scalar of_fluid,
                                    scalar of_walls) {
  const scalar slope =
      quick_sqrt(larger(dot_of(pressure_gradient, pressure_gradient), dot_of(gravity, gravity)));
  const scalar lack = 1 + excess - of_fluid - of_walls, disorder = FL_CONSTANT(0.015);
  return ramp(excess / (slope + FL_CONSTANT(1e-12)), 1, 2) *
         ramp(of_walls, FL_CONSTANT(0.4), FL_CONSTANT(0.2)) * quick_sqrt(slope) / 2 *
         (lack - smaller(larger(lack, -disorder), disorder));
}

/// A drop has no neighbours to pass its pressure to, and takes that of the air.
FL_INLINE scalar spray_relaxation_rate(scalar excess, scalar wetness) {
  return excess / 2 * ramp(wetness, FL_CONSTANT(0.2), FL_CONSTANT(0.05));
}

/// Particles that crowd at a surface or in a drop would ring faster than the step follows. This factor on
/// their stiffness slows them to its limit, and is 1 within the fluid. `gradient` is the sum of s r, and
/// `crowding` that of s over its value on the lattice. The square of the frequency is a fit to the
/// eigenvalues of sheets, jets and drops.
FL_INLINE scalar softness_of(Tensor correction, Vec4 gradient, scalar crowding, scalar bulk_viscosity,
                             scalar duration) {
  const Vec4 own = applied(correction, gradient);
  const scalar others = crowding * mean_diagonal(correction),
               square = 3 * dot_of(own, own) + 9 * others * others;
  const scalar step =
      smaller(duration, FL_CONSTANT(0.5));  // one past a Courant number of 1 must not soften all
  return 1 / larger(square * step * (step + 2 * bulk_viscosity) / 4, (scalar)1);
}
