// Single entries of a dense matrix. `parts` is 2 for complex entries, else 1.

/// No two of the places are equal.
FL_KERNEL void add_entries(int count, FL_GLOBAL const int64* places, FL_GLOBAL const scalar* values,
                           int parts, FL_GLOBAL scalar* matrix) {
  const int64 k = FL_GLOBAL_ID(0);
  if (k >= count) return;
  for (int part = 0; part < parts; ++part) matrix[places[k] * parts + part] += values[k * parts + part];
}

/// A += u v^T for a real u, a row a group. `length` counts the scalars of a row and of v.
FL_KERNEL void add_outer_product(FL_GLOBAL const scalar* u, FL_GLOBAL const scalar* v, int length,
                                 FL_GLOBAL scalar* matrix) {
  const int64 row = FL_GROUP_ID(0);
  for (int k = FL_LOCAL_ID(0); k < length; k += FL_GROUP_SIZE(0)) matrix[row * length + k] += u[row] * v[k];
}

/// A work item copies one row of one block; `count` is the number of indices.
FL_KERNEL void gather_blocks(int count, FL_GLOBAL const int* indices, int size,
                             FL_GLOBAL const scalar* matrix, int columns, int parts,
                             FL_GLOBAL scalar* blocks) {
  const int64 k = FL_GLOBAL_ID(0);
  if (k >= count) return;
  FL_GLOBAL const scalar* const row = matrix + (int64)indices[k] * columns * parts;
  for (int column = 0; column < size; ++column)
    for (int part = 0; part < parts; ++part)
      blocks[(k * size + column) * parts + part] = row[(int64)indices[k - k % size + column] * parts + part];
}
