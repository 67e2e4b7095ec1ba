// The uniaxial perfectly matched layer. With the rates a, b and c along an axis and the two others, and with
// u = s + shift, s times the permittivity and the permeability becomes
//
//   s (u + b)(u + c) / (u (u + a)) = s + w - shift w / u,   where w = (b + c - a) + (a - b)(a - c) / (u + a)
//
// The memory holds the last term of w. With a shift, a second one holds shift w / u.

/// `point` holds `pml_entries` numbers, and `field` is covariant. `loss` is w times it, along the axes.
FL_INLINE void pml_changes(const real* point, scalar shift, const real* field, const real* memory, real* loss,
                           real* memory_change) {
  FL_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const real a = point[pml_rates + axis], b = point[pml_rates + (axis + 1) % 3],
               c = point[pml_rates + (axis + 2) % 3];
    const real value = dot_of(point + 3 * axis, field);
    loss[axis] = (b + c - a) * value + memory[axis];
    memory_change[axis] = (a - b) * (a - c) * value - (a + shift) * memory[axis];
  }
}
