#pragma once

// Perfectly matched layers (PML). Set the materials first. A plane wave that meets the PML head-on would
// return with `reflection` times its amplitude if the mesh were fine enough. One that is thinner than its
// elements, or that the mesh ends within, is an InputError.

#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

inline constexpr double default_reflection = 1e-4;

/// What lies outside a box along the axes. The box may reach the ends of the mesh.
[[nodiscard]] Pml pml_outside(const Model& model, const Bounds& inner,
                              double reflection = default_reflection);

/// These elements. Throws InputError unless they are all that lies outside a box along the axes, or a
/// spherical shell.
[[nodiscard]] Pml pml_of(const Model& model, std::span<const int> elements,
                         double reflection = default_reflection);

/// A `shift` that keeps static fields as in open space, and hardly weakens the PML for waves.
[[nodiscard]] double static_shift(const Model& model);

}  // namespace fieldline::dg
