// A running sum over a group of GROUP_ITEMS work items, of the type ELEMENT.

#define GROUP_ITEMS 256
typedef ELEMENT element;

/// The sum of `value` over the items before this one. `scratch` holds 2 GROUP_ITEMS numbers, of which the
/// last is the sum over all items until the next barrier.
FL_INLINE element sum_before(element value, int item, FL_LOCAL_POINTER element* scratch) {
  FL_UNROLL
  for (int round = 0; round < 4; ++round) {
    FL_LOCAL_POINTER element* const sums = scratch + (round + 1) % 2 * GROUP_ITEMS;
    const int stride = 1 << 2 * round;
    sums[item] = value;
    FL_BARRIER();
    FL_UNROLL
    for (int k = 1; k < 4; ++k) value += item >= k * stride ? sums[item - k * stride] : 0;
  }
  scratch[GROUP_ITEMS + item] = value;
  FL_BARRIER();
  return item > 0 ? scratch[GROUP_ITEMS + item - 1] : 0;
}
