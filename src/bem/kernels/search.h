// Binary search.

/// The first position from `begin` on whose entry is not below `wanted`, or `end`.
FL_INLINE int first_not_below(FL_GLOBAL const int* ascending, int begin, int end, int wanted) {
  while (begin < end) {
    const int middle = begin + (end - begin) / 2;
    if (ascending[middle] < wanted)
      begin = middle + 1;
    else
      end = middle;
  }
  return begin;
}
