// Between an array and a message. `word` is the type of their elements.

FL_KERNEL void move_halo(int count, int is_packing, FL_GLOBAL const int64* places, int64 offset,
                         FL_GLOBAL word* array, int64 first, FL_GLOBAL word* message) {
  const int64 n = FL_GLOBAL_ID(0);
  if (n >= count) return;
  if (is_packing)
    message[first + n] = array[offset + places[n]];
  else
    array[offset + places[n]] = message[first + n];
}
