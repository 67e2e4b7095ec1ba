// Bounce-back, interpolated linearly to the wall's true place (Bouzidi, Firdaouss and Lallemand 2001).

FL_INLINE scalar arrive_wall(const NoParameters* none, const Arrival* at) {
  (void)none;
  const scalar bounced = at->left + at->given, twice = 2 * (scalar)at->link.fraction;
  if (twice < 1) return bounced + (1 - twice) * (at->behind - at->left);
  return at->has_partner ? at->sent + (bounced - at->sent) / twice : bounced;
}
