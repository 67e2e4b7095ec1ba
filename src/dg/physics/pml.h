// The uniaxial perfectly matched layer. With the rates a, b and c along an axis and the two others, s times
// the permittivity and the permeability becomes (s + b)(s + c) / (s + a) = s + (b + c - a) + (a - b)(a - c) /
// (s + a). The memory holds the last term.

/// `point` holds `pml_entries` numbers. `field` and `field_change` are covariant.
FL_INLINE void pml_changes(const real* point, const real* field, const real* memory, real* field_change,
                           real* memory_change) {
  real along_axes[3];
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const real a = point[pml_rates + axis], b = point[pml_rates + (axis + 1) % 3],
               c = point[pml_rates + (axis + 2) % 3];
    const real value = dot_of(point + 3 * axis, field);
    along_axes[axis] = (a - b - c) * value - memory[axis];
    memory_change[axis] = (a - b) * (a - c) * value - a * memory[axis];
  }
  solve_three(point, along_axes, field_change);
}
