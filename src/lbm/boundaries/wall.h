// Bounce-back, interpolated linearly to the wall's true place (Bouzidi, Firdaouss and Lallemand 2001). With
// the central form (Ginzburg, Verhaeghe and d'Humieres 2008), a steady creeping flow does not depend on the
// viscosity.

FL_INLINE scalar arrive_wall(const NoParameters* none, const Arrival* at) {
  (void)none;
  const scalar bounced = at->left + at->given, twice = 2 * (scalar)at->link.fraction;
  if (at->link.kind == LINK_CENTRAL) return bounced + (1 - twice) / (1 + twice) * (at->behind - at->sent);
  if (twice < 1) return bounced + (1 - twice) * (at->behind - at->left);
  return at->has_partner ? at->sent + (bounced - at->sent) / twice : bounced;
}
