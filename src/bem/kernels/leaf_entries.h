// Single entries of the blocks between near leaves. A block has LEAF columns of LEAF real parts and, where
// the matrix is complex, as many imaginary parts. A slot is the place of a function in the order of its tree.

/// The place of an entry's real part, or -1 where the two leaves are not near.
FL_INLINE int64 place_of_entry(IndexLists leaves, int row, int column) {
  if (row < 0 || column < 0) return -1;
  const int end = leaves.starts[row / LEAF + 1];
  const int block = first_not_below(leaves.items, leaves.starts[row / LEAF], end, column / LEAF);
  if (block == end || leaves.items[block] != column / LEAF) return -1;
  return ((int64)block * LEAF + column % LEAF) * PARTS * LEAF + row % LEAF;
}

/// Adds the integrals of near pairs of triangles, as `add_near_blocks` does to a dense matrix. `test_slots`
/// has three for each triangle.
FL_KERNEL void add_pair_integrals(FL_PARAMETER(IndexLists, near), FL_PARAMETER(NearBatch, batch), int corners,
                                  int function_count, FL_PARAMETER(IndexLists, uses),
                                  FL_GLOBAL const int* test_slots, FL_GLOBAL const int* trial_slots,
                                  FL_PARAMETER(StoredBlocks, blocks)) {
  FL_UNPACK(IndexLists, near);
  FL_UNPACK(NearBatch, batch);
  FL_UNPACK(IndexLists, uses);
  FL_UNPACK(StoredBlocks, blocks);
  const int64 function = FL_GLOBAL_ID(0);
  if (function >= function_count) return;
  for (int use = uses.starts[function]; use < uses.starts[function + 1]; ++use) {
    const int j = uses.items[use] / 3, b = uses.items[use] % 3;
    const int begin = near.starts[j] > batch.first ? near.starts[j] : batch.first;
    for (int pair = begin; b < corners && pair < near.starts[j + 1] && pair - batch.first < batch.count;
         ++pair)
      for (int a = 0; a < corners; ++a) {
        const int64 place =
            place_of_entry(blocks.leaves, test_slots[3 * near.items[pair] + a], trial_slots[function]);
        for (int part = 0; place >= 0 && part < PARTS; ++part)
          FL_ADD_TO(
              blocks.entries + place + part * LEAF,
              batch.integrals[(((int64)(pair - batch.first) * corners + a) * corners + b) * PARTS + part]);
      }
  }
}

/// The entries in each row's list of columns, and 0 for those that are not stored.
FL_KERNEL void gather_entries(int row_count, FL_GLOBAL const int* rows, FL_PARAMETER(IndexLists, columns),
                              FL_PARAMETER(StoredBlocks, blocks), FL_GLOBAL scalar* entries) {
  FL_UNPACK(IndexLists, columns);
  FL_UNPACK(StoredBlocks, blocks);
  const int64 k = FL_GLOBAL_ID(0);
  if (k >= row_count) return;
  for (int listed = columns.starts[k]; listed < columns.starts[k + 1]; ++listed) {
    const int64 place = place_of_entry(blocks.leaves, rows[k], columns.items[listed]);
    for (int part = 0; part < PARTS; ++part)
      entries[(int64)listed * PARTS + part] = place < 0 ? 0 : blocks.entries[place + part * LEAF];
  }
}
