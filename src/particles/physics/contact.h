// A spring that holds a lone particle off a wall, since it has no pressure to do so.

typedef struct {
  scalar per_range_squared, stiffness;
} Contact;

/// A particle's overlap with the walls is the sum of the squares of this, times their volumes.
FL_INLINE real touch_at(Contact contact, Real4 r) {
  return larger(1 - r.w * contact.per_range_squared, (real)0);
}

/// In place of the acceleration along x of a particle that was pressed into a wall.
FL_INLINE scalar buried_mark() { return FL_CONSTANT(1e20); }

// The overlap is 0.1 half a spacing from a wall, 0.8 on its surface and 1.4 among its first particles.

FL_INLINE int is_pressed_in(scalar overlap) { return overlap > FL_CONSTANT(1.35); }

/// It is times r and the volume of the wall's particle.
FL_INLINE real push_of_contact(Contact contact, real overlap, Real4 r) {
  return 4 * contact.per_range_squared * contact.stiffness * larger(overlap - FL_CONSTANT(0.5), (real)0) *
         touch_at(contact, r);
}
