// The flux through a face, in components along its two edges from its lowest vertex. Both neighbours have the
// same edges, so jumps need neither a normal nor a rotation.

FL_INLINE scalar edge_component(int face, int edge, int axis) {
  return axis == edge_axis(face, edge) ? FL_CONSTANT(1) : face == 0 && axis == 0 ? FL_CONSTANT(-1) : 0;
}

typedef struct {
  real central;     // of the other field's jump
  real penalty[3];  // of the field's own jump: a symmetric matrix, as 00, 11 and 01
} FaceWeights;

/// `metric` is that of the straight element. The penalty's matrix is the face's area times the inverse of its
/// own metric, which does not depend on the size and takes the sign of det J.
FL_INLINE FaceWeights face_weights(const real* metric, int face, real central, real penalty) {
  real edges[2][3], lowered[2][3];
  FL_UNROLL
  for (int edge = 0; edge < 2; ++edge) {
    FL_UNROLL
    for (int axis = 0; axis < 3; ++axis) edges[edge][axis] = edge_component(face, edge, axis);
    metric_times(metric, edges[edge], lowered[edge]);
  }
  const real first = dot_of(edges[0], lowered[0]), second = dot_of(edges[1], lowered[1]);
  const real mixed = dot_of(edges[0], lowered[1]);
  const real scale = penalty / sqrt(first * second - mixed * mixed);
  const FaceWeights weights = {central, {scale * second, scale * first, -scale * mixed}};
  return weights;
}

/// From the jumps, outside less inside, of a field and of the other one, to the multiples of the two edges
/// that are lifted and added to the other field's curl.
FL_INLINE void face_flux(const FaceWeights* weights, const real* own, const real* other, real* flux) {
  flux[0] = weights->penalty[0] * own[0] + weights->penalty[2] * own[1] - weights->central * other[1];
  flux[1] = weights->penalty[2] * own[0] + weights->penalty[1] * own[1] + weights->central * other[0];
}

/// From the components of a field along a face's edges to those of its cross product with their normal.
/// `metric` is that of the edges over the face's area, as 00, 11 and 01.
FL_INLINE void turn_in_face(FL_GLOBAL const scalar* metric, const real* field, real* turned) {
  turned[0] = metric[0] * field[1] - metric[2] * field[0];
  turned[1] = metric[2] * field[1] - metric[1] * field[0];
}
