FL_KERNEL void scale_and_add(int count, FL_GLOBAL const real* x, FL_GLOBAL real* y) {
  const int64 i = FL_GLOBAL_ID(0);
  if (i < count) y[i] += FACTOR * x[i];
}

FL_KERNEL void number_items(FL_GLOBAL int* numbers, FL_GLOBAL int* tickets) {
  const int64 i = (FL_GLOBAL_ID(2) * 6 + FL_GLOBAL_ID(1)) * 8 + FL_GLOBAL_ID(0);
  numbers[i] = (int)i;
  take_ticket(tickets);
}

FL_KERNEL void map_twice(FL_PARAMETER(Mapping, mapping), int is_negated, FL_PARAMETER(Line, outer)) {
  FL_UNPACK(Mapping, mapping);
  FL_UNPACK(Line, outer);
  const int64 i = FL_GLOBAL_ID(0);
  if (i >= mapping.line.count) return;
  const real inner = mapping.line.slope * mapping.x[mapping.last - i] + mapping.line.offsets[0];
  mapping.y[i + mapping.shift] = (stored)((is_negated ? -1 : 1) * (outer.slope * inner + outer.offsets[1]));
}
