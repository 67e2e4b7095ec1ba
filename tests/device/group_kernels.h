FL_KERNEL void reverse_in_group(FL_GLOBAL real* values) {
  FL_LOCAL real tile[TILE];
  for (int k = FL_LOCAL_ID(0); k < TILE; k += FL_GROUP_SIZE(0)) tile[k] = values[k];
  FL_BARRIER();
  for (int k = FL_LOCAL_ID(0); k < TILE; k += FL_GROUP_SIZE(0)) values[k] = tile[TILE - 1 - k];
}
