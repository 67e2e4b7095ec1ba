// What a boundary rule is given on one link. It returns the population that arrives over that link.

/// Populations are those after the collision, each less its weight.
typedef struct {
  Link link;
  scalar left;   ///< the population that left over the link
  scalar given;  ///< the boundary value times 6 w: a density, or the wall's velocity along what arrives
  /// What the link's partner sent. Beside a wall more than half a link away, that is the cell's population in
  /// the arriving direction. At slip it is the neighbour's that a mirror would reflect here, and at a
  /// pressure that of the copied cell. Corners and oblique faces have no partner.
  scalar sent;
  int has_partner;
  scalar behind;   ///< beside a wall that is central or within half a link: what follows `left` from behind
  scalar pending;  ///< at a pressure without a partner: see `pending_at_pressure`
} Arrival;

/// A component of the unit normal.
FL_INLINE scalar normal_of(const Link* link, int axis) {
  return link->normal[axis] / FL_CONSTANT(NORMAL_SCALE);
}
