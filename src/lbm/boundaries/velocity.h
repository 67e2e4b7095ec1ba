// Bounce-back half way along the link, with the momentum of the given velocity (Ladd 1994).

FL_INLINE scalar arrive_velocity(const NoParameters* none, const Arrival* at) {
  (void)none;
  return at->left + at->given;
}
