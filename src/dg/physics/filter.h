// A section of a filter has two states, of which the first is its output. With the entries of layout.h:
//
//   x' = first input - damping x + frequency y,   y' = (zeroth / frequency) input - frequency x

/// For the first state, `drive` is `first`, `damping` its own and `coupling` the frequency. For the second
/// they are zeroth / frequency, 0, and minus the frequency.
FL_INLINE real state_change(real drive, real damping, real coupling, real input, real own, real other) {
  return drive * input - damping * own + coupling * other;
}
