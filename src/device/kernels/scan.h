// Reductions and running sums on a GPU. scan.cpp has the loop nests of the CPU.

#define SCAN_RUN 8

FL_KERNEL void reduce_segments(FL_PARAMETER(ScanPass, pass), int reduction, element neutral) {
  FL_UNPACK(ScanPass, pass);
  FL_LOCAL element scratch[GROUP_ITEMS];
  const int item = FL_LOCAL_ID(0);
  const int64 first = FL_GROUP_ID(0) * pass.segment, end = min(first + pass.segment, pass.count);
  element own = neutral;
  for (int64 i = first + item; i < end; i += GROUP_ITEMS) own = combine(reduction, own, pass.values[i]);
  for (int stride = GROUP_ITEMS / 2; stride > 0; stride /= 2) {
    if (item >= stride && item < 2 * stride) scratch[item] = own;
    FL_BARRIER();
    if (item < stride) own = combine(reduction, own, scratch[item + stride]);
  }
  if (item == 0) pass.partials[FL_GROUP_ID(0)] = own;
}

FL_KERNEL void scan_segments(FL_PARAMETER(ScanPass, pass), FL_GLOBAL element* sums) {
  FL_UNPACK(ScanPass, pass);
  FL_LOCAL element scratch[2 * GROUP_ITEMS];
  const int item = FL_LOCAL_ID(0);
  const int64 first = FL_GROUP_ID(0) * pass.segment, end = min(first + pass.segment, pass.count);
  element before = 0;
  for (int group = item; group < FL_GROUP_ID(0); group += GROUP_ITEMS) before += pass.partials[group];
  sum_before(before, item, scratch);
  before = scratch[2 * GROUP_ITEMS - 1];
  for (int64 tile = first; tile < end; tile += GROUP_ITEMS * SCAN_RUN) {
    const int64 start = tile + item * SCAN_RUN;
    element run[SCAN_RUN], own = 0;
    FL_UNROLL
    for (int k = 0; k < SCAN_RUN; ++k) {
      run[k] = own;
      own += start + k < end ? pass.values[start + k] : 0;
    }
    FL_BARRIER();
    const element offset = before + sum_before(own, item, scratch);
    before += scratch[2 * GROUP_ITEMS - 1];
    FL_UNROLL
    for (int k = 0; k < SCAN_RUN; ++k)
      if (start + k < end) sums[start + k] = offset + run[k];
  }
}
