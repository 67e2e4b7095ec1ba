// A spring that holds a lone particle off a wall, since it has no pressure to do so.

typedef struct {
  scalar per_range_squared, stiffness;
} Contact;

/// Adds a wall particle to the overlap, `w`, and to the direction in which that falls.
FL_INLINE void add_overlap(Contact contact, Real4* overlap, Real4 r, real volume) {
  const real touch = larger(1 - r.w * contact.per_range_squared, (real)0);
  accumulate(overlap, volume * touch, r);
  overlap->w += volume * touch * touch;
}

/// In place of the acceleration along x of a particle that was pressed into a wall.
FL_INLINE scalar buried_mark() { return FL_CONSTANT(1e20); }

/// Adds the spring to an acceleration, whose `w` becomes 1 if the particle is pressed into the wall. The
/// overlap is 0.1 half a spacing from a wall, 0.8 on its surface and 1.4 among its first particles. So the
/// spring begins at 0.5, and gives up 0.85 deeper.
FL_INLINE Vec4 with_contact(Contact contact, Vec4 acceleration, Vec4 overlap) {
  const scalar depth = overlap.w - FL_CONSTANT(0.5);
  if (!(depth > 0)) return acceleration;
  acceleration.w = depth > FL_CONSTANT(0.85) ? 1 : 0;
  return plus_scaled(acceleration, 4 * contact.per_range_squared * contact.stiffness * depth, overlap);
}
