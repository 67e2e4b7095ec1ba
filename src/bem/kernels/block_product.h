// Products with many small dense matrices. Needs VECTORS.

/// Adds the product of one task a group to `y`. Lanes past the last row read on into the next column.
FL_KERNEL void multiply_blocks(FL_GLOBAL const int64* tasks, FL_GLOBAL const int* segments,
                               FL_GLOBAL const scalar* entries, FL_GLOBAL const scalar* x,
                               FL_GLOBAL scalar* y) {
  FL_GLOBAL const int64* const task = tasks + (int64)FL_GROUP_ID(0) * TASK_SIZE;
  const int rows = (int)task[TASK_ROWS], stride = (int)task[TASK_STRIDE];
  for (int row = TEAM_FIRST; row < rows; row += TEAM_STEP) {
    FL_GLOBAL const scalar* column = entries + task[TASK_ENTRIES] + row;
    Value sums[VECTORS];
    FL_UNROLL
    for (int v = 0; v < VECTORS; ++v) sums[v] = zero_value();
    for (int64 segment = task[TASK_FIRST_SEGMENT]; segment < task[TASK_END_SEGMENT]; ++segment) {
      FL_GLOBAL const scalar* const operands = x + (int64)segments[2 * segment] * VECTORS * PARTS;
      const int count = segments[2 * segment + 1];
      FL_UNROLL_COLUMNS
      for (int k = 0; k < count; ++k, column += stride * PARTS) {
        const Value entry = load_values(column, stride);
        FL_UNROLL
        for (int v = 0; v < VECTORS; ++v)
          add_product(&sums[v], load_value(operands + (k * VECTORS + v) * PARTS, 1), entry);
      }
    }
    FL_UNROLL
    for (int v = 0; v < VECTORS; ++v)
      add_to_entries(y + ((task[TASK_RESULT] + row) * VECTORS + v) * PARTS, VECTORS * PARTS, rows - row,
                     sums[v]);
  }
}
