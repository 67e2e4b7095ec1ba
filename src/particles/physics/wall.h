// The boundary condition of Adami, Hu and Adams (2012). What the fluid sees of a wall particle is a ghost,
// whose motion follows from a weighted mean of the fluid around it.

/// A neighbour's pressure, carried hydrostatically to the particle.
FL_INLINE real carried_pressure(Vec4 gravity, Real4 other, Real4 r) {
  return other.w + gravity.x * r.x + gravity.y * r.y + gravity.z * r.z;
}

/// Gravity less the acceleration of a rigid body at `arm` from its centre.
FL_INLINE Vec4 apparent_gravity(Vec4 gravity, Vec4 acceleration, Vec4 spin, Vec4 spin_rate, Vec4 arm) {
  const Vec4 tangential = cross_of(spin_rate, arm), centripetal = cross_of(spin, cross_of(spin, arm));
  return plus_scaled(plus_scaled(plus_scaled(gravity, -1, acceleration), -1, tangential), -1, centripetal);
}

/// It has the fluid's pressure. A no-slip wall mirrors the fluid's velocity in its own.
FL_INLINE Vec4 ghost_of(int slips, Vec4 wall, Vec4 fluid) {
  return slips ? fluid : vec4_of(2 * wall.x - fluid.x, 2 * wall.y - fluid.y, 2 * wall.z - fluid.z, fluid.w);
}

// The load on a wall acts on the faces of its particles. The normal of a face has the spacing as `w`.

/// Only the fluid before a face counts, since a thin solid has other fluid behind.
FL_INLINE real weight_before_face(Vec4 normal, real weight, Real4 r) {
  return choose_by_sign(along(normal, r) + normal.w / 4, weight, (real)0);
}

/// From the mean pressure at the particle, half a spacing behind the face, and the fractions of the
/// neighbourhood that are fluid: in all, and before the face. A drop wets less than the faces within its
/// reach. Under water the first fraction is at least 0.1, so from 0.08 on a face counts as wet, provided that
/// a sixth of that lies before it.
FL_INLINE scalar pressure_on_face(Vec4 normal, Vec4 gravity, scalar pressure, scalar fluid, scalar before) {
  const scalar wet = smaller(smaller(fluid, 6 * before) / FL_CONSTANT(0.08), (scalar)1);
  return wet * larger(pressure + normal.w / 2 * dot_of(gravity, normal), (scalar)0);
}
