// The gradient and the lift of nodal values, by dense matrices. A group takes an element, and an item a node.

/// `slopes` is [axis][from][to], and `gradients` those of the reference coordinates, as [node][axis][x, y,
/// z].
FL_KERNEL void nodal_gradient(FL_GLOBAL const real* slopes, FL_GLOBAL const real* gradients,
                              FL_GLOBAL const real* values, FL_GLOBAL real* result) {
  const int nodes = FL_GROUP_SIZE(0);
  const int64 node = FL_GLOBAL_ID(0);
  real sums[3] = {0, 0, 0};
  for (int axis = 0; axis < 3; ++axis) {
    real slope = 0;
    for (int from = 0; from < nodes; ++from)
      slope += slopes[(axis * nodes + from) * nodes + FL_LOCAL_ID(0)] * values[node - FL_LOCAL_ID(0) + from];
    for (int k = 0; k < 3; ++k) sums[k] += slope * gradients[9 * node + 3 * axis + k];
  }
  for (int k = 0; k < 3; ++k) result[3 * node + k] = sums[k];
}

/// `lift` is [from][to]. `areas` and `volumes` are the ratios to the reference element's, at each node.
FL_KERNEL void nodal_lift(int count, FL_GLOBAL const real* lift, FL_GLOBAL const real* areas,
                          FL_GLOBAL const real* volumes, FL_GLOBAL const real* values,
                          FL_GLOBAL real* result) {
  const int64 first = (int64)FL_GROUP_ID(0) * count;
  real sum = 0;
  for (int from = 0; from < count; ++from)
    sum += lift[from * FL_GROUP_SIZE(0) + FL_LOCAL_ID(0)] * areas[first + from] * values[first + from];
  result[FL_GLOBAL_ID(0)] = sum / volumes[FL_GLOBAL_ID(0)];
}
