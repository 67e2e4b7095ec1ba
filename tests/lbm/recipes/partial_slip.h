// A wall that bounces back a fraction of what meets it, and mirrors the rest.

typedef struct {
  scalar friction;
} PartialSlip;

FL_INLINE scalar arrive_partial_slip(const PartialSlip* own, const Arrival* at) {
  return at->has_partner ? own->friction * at->left + (1 - own->friction) * at->sent : at->left;
}
