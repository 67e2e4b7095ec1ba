// Single entries of the blocks between near leaves. A block has LEAF columns of LEAF real parts and, where
// the matrix is complex, as many imaginary parts. A slot is the place of a function in the order of its tree.

/// The place of an entry's real part, or -1 where the two leaves are not near.
FL_INLINE int64 place_of_entry(FL_GLOBAL const int* block_starts, FL_GLOBAL const int* block_leaves, int row,
                               int column) {
  if (row < 0 || column < 0) return -1;
  const int end = block_starts[row / LEAF + 1];
  const int block = first_not_below(block_leaves, block_starts[row / LEAF], end, column / LEAF);
  if (block == end || block_leaves[block] != column / LEAF) return -1;
  return ((int64)block * LEAF + column % LEAF) * PARTS * LEAF + row % LEAF;
}

/// Adds the integrals of near pairs of triangles, as `add_near_blocks` does to a dense matrix. `test_slots`
/// has three for each triangle.
FL_KERNEL void add_pair_integrals(int function_count, FL_GLOBAL const int* trial_slots,
                                  FL_GLOBAL const int* function_starts, FL_GLOBAL const int* function_corners,
                                  FL_GLOBAL const int* test_slots, FL_GLOBAL const int* near_starts,
                                  FL_GLOBAL const int* near_tests, int first_pair, int pair_count,
                                  int corners, FL_GLOBAL const scalar* integrals,
                                  FL_GLOBAL const int* block_starts, FL_GLOBAL const int* block_leaves,
                                  FL_GLOBAL scalar* blocks) {
  const int64 function = FL_GLOBAL_ID(0);
  if (function >= function_count) return;
  for (int use = function_starts[function]; use < function_starts[function + 1]; ++use) {
    const int j = function_corners[use] / 3, b = function_corners[use] % 3;
    const int begin = near_starts[j] > first_pair ? near_starts[j] : first_pair;
    for (int pair = begin; b < corners && pair < near_starts[j + 1] && pair - first_pair < pair_count; ++pair)
      for (int a = 0; a < corners; ++a) {
        const int64 place = place_of_entry(block_starts, block_leaves, test_slots[3 * near_tests[pair] + a],
                                           trial_slots[function]);
        for (int part = 0; place >= 0 && part < PARTS; ++part)
          FL_ADD_TO(blocks + place + part * LEAF,
                    integrals[(((int64)(pair - first_pair) * corners + a) * corners + b) * PARTS + part]);
      }
  }
}

/// The entries in each row's list of columns, and 0 for those that are not stored.
FL_KERNEL void gather_entries(int row_count, FL_GLOBAL const int* rows, FL_GLOBAL const int* starts,
                              FL_GLOBAL const int* columns, FL_GLOBAL const int* block_starts,
                              FL_GLOBAL const int* block_leaves, FL_GLOBAL const scalar* blocks,
                              FL_GLOBAL scalar* entries) {
  const int64 k = FL_GLOBAL_ID(0);
  if (k >= row_count) return;
  for (int listed = starts[k]; listed < starts[k + 1]; ++listed) {
    const int64 place = place_of_entry(block_starts, block_leaves, rows[k], columns[listed]);
    for (int part = 0; part < PARTS; ++part)
      entries[(int64)listed * PARTS + part] = place < 0 ? 0 : blocks[place + part * LEAF];
  }
}
