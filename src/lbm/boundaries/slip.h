// Specular reflection, and bounce-back in corners.

FL_INLINE scalar arrive_slip(const NoParameters* none, const Arrival* at) {
  return at->has_partner ? at->sent : arrive_velocity(none, at);
}
