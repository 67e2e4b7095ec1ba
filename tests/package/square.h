FL_KERNEL void square(int count, FL_GLOBAL real* values) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count) values[i] *= values[i];
}
