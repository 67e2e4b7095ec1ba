// The continuity equation. The density rises at the sum over the neighbours of a compression times the slope.

/// The speed at which two particles approach, times their distance. It is all that a wall contributes.
FL_INLINE real compression(Vec4 own, Real4 other, Real4 r) {
  return (other.x - own.x) * r.x + (other.y - own.y) * r.y + (other.z - own.z) * r.z;
}

/// Between fluid particles the density also diffuses, but not its hydrostatic part (Fourtakas et al. 2019).
/// That part is linear in the separation, and so it joins the velocity.
FL_INLINE real compression_with_diffusion(scalar diffusion, Vec4 gravity, Vec4 own, Real4 other, Real4 r) {
  const Vec4 u = plus_scaled(own, -diffusion, gravity);
  return diffusion * other.w - diffusion * own.w + (other.x - u.x) * r.x + (other.y - u.y) * r.y +
         (other.z - u.z) * r.z;
}

/// Walls do not pull, so a drop that leaves one would carry off a great tension. The limit is three times the
/// 1 % by which the density varies at a Mach number of 0.1.
FL_INLINE scalar density_beside_wall(scalar excess) {
  return excess < FL_CONSTANT(-0.03) ? FL_CONSTANT(-0.03) : excess;
}
