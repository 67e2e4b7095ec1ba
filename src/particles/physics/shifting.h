// Particle shifting: a drift down the gradient of the particles' concentration, which keeps them evenly
// spread.

typedef struct {
  int is_on;
  scalar strength;
  scalar per_nearest_weight;  ///< the inverse of W at one spacing
} Shifting;

/// A neighbour's part in that gradient, over its separation. Those within a spacing count more, up to about
/// fivefold, which breaks up the strings that a strained lattice turns into.
FL_INLINE real crowding_by(Shifting shifting, real weight, real slope) {
  const real nearness = smaller(weight * shifting.per_nearest_weight, (real)FL_CONSTANT(1.4));
  return slope * (1 + nearness * nearness * (nearness * nearness));
}

/// The drift per unit of crowding. `completeness` is the divergence of the position over the dimensions,
/// which is 1 within the fluid. At the surface and at walls shifting would let the fluid swell, so it fades
/// out as that falls from 0.95 to 0.9.
FL_INLINE scalar shifting_rate(Shifting shifting, scalar top_speed, scalar completeness) {
  const scalar fade = smaller(larger(20 * completeness - 18, (scalar)0), (scalar)1);
  return 2 * shifting.strength * top_speed * fade * fade;
}
