// Each group takes `share` consecutive values. scan.cpp has the loop nests of the CPU.

#define SCAN_RUN 8

FL_KERNEL void reduce_shares(int64 count, int64 share, int reduction, element neutral,
                             FL_GLOBAL const element* values, FL_GLOBAL element* partials) {
  FL_LOCAL element room[GROUP_ITEMS];
  const int item = FL_LOCAL_ID(0);
  const int64 first = FL_GROUP_ID(0) * share, end = min(first + share, count);
  element own = neutral;
  for (int64 i = first + item; i < end; i += GROUP_ITEMS) own = combine(reduction, own, values[i]);
  for (int stride = GROUP_ITEMS / 2; stride > 0; stride /= 2) {
    if (item >= stride && item < 2 * stride) room[item] = own;
    FL_BARRIER();
    if (item < stride) own = combine(reduction, own, room[item + stride]);
  }
  if (item == 0) partials[FL_GROUP_ID(0)] = own;
}

FL_KERNEL void scan_shares(int64 count, int64 share, FL_GLOBAL const element* partials,
                           FL_GLOBAL const element* values, FL_GLOBAL element* sums) {
  FL_LOCAL element room[2 * GROUP_ITEMS];
  const int item = FL_LOCAL_ID(0);
  const int64 first = FL_GROUP_ID(0) * share, end = min(first + share, count);
  element before = 0;
  for (int group = item; group < FL_GROUP_ID(0); group += GROUP_ITEMS) before += partials[group];
  sum_before(before, item, room);
  before = room[2 * GROUP_ITEMS - 1];
  for (int64 tile = first; tile < end; tile += GROUP_ITEMS * SCAN_RUN) {
    const int64 start = tile + item * SCAN_RUN;
    element run[SCAN_RUN], own = 0;
    FL_UNROLL
    for (int k = 0; k < SCAN_RUN; ++k) {
      run[k] = own;
      own += start + k < end ? values[start + k] : 0;
    }
    FL_BARRIER();
    const element offset = before + sum_before(own, item, room);
    before += room[2 * GROUP_ITEMS - 1];
    FL_UNROLL
    for (int k = 0; k < SCAN_RUN; ++k)
      if (start + k < end) sums[start + k] = offset + run[k];
  }
}
