// A pressure in a flow without inertia, which goes on beyond the face as the negative of its mirror image.

FL_INLINE scalar arrive_stokes_pressure(const NoParameters* none, const Arrival* at) {
  return at->has_partner ? at->given / 3 - at->sent : arrive_velocity(none, at);
}
