// A kernel that measures what a device's arithmetic can do at best.

/// 12 * rounds multiply-adds in each lane of each item. `sums` gets the number of lanes, then each item's
/// sum.
FL_KERNEL void multiply_add(int rounds, scalar factor, FL_GLOBAL scalar* sums) {
  real chains[12];
  FL_UNROLL
  for (int i = 0; i < 12; ++i) chains[i] = factor * (scalar)(i + FL_LOCAL_ID(0));
  for (int done = 0; done < rounds; done += 4) {
    FL_UNROLL
    for (int again = 0; again < 4; ++again) {
      FL_UNROLL
      for (int i = 0; i < 12; ++i) chains[i] = chains[i] * factor + factor;
    }
  }
  real sum = chains[0];
  FL_UNROLL
  for (int i = 1; i < 12; ++i) sum += chains[i];
  sums[FL_GLOBAL_ID(0) + 1] = sum_lanes(sum);
  if (FL_GLOBAL_ID(0) == 0) sums[0] = FL_LANES;
}
