#pragma once

// How well a mesh carries the waves and the sources of a model.

#include "fieldline/dg/sources.hpp"

namespace fieldline::dg {

/// The edge of the regular tetrahedron with the volume of the straight element.
[[nodiscard]] double element_size(const VolumeMesh& mesh, int element);

/// The fraction of its amplitude that a wave loses in a radian through the upwind flux. Its error of phase is
/// about as large, or smaller.
struct Damping {
  double mean = 0;   ///< over the volume
  double worst = 0;  ///< over the material where it is highest, as a mode may live in that alone
  int element = 0;   ///< the largest of that material
};
/// An estimate, which leaves out the PML and good conductors.
[[nodiscard]] Damping numerical_damping(const Model& model, int order, double frequency);

/// The `element_size` at which a wave of this wavenumber has that damping.
[[nodiscard]] double size_for_damping(int order, double wavenumber, double damping);

/// The displacement current that the integrator adds in a good conductor, over the conduction current.
[[nodiscard]] double added_displacement(const Material& material, double time_step, double frequency);

/// The root mean square of the frequencies in a signal until `end`, by differences over `step`. It is zero
/// for a constant.
[[nodiscard]] double typical_frequency(const Signal& signal, double end, double step);
/// The same for the waves that start from these fields. Each thread takes a copy of them.
[[nodiscard]] double typical_frequency(const Model& model, const std::function<Fields(Vec3)>& fields);

/// What a signal does in the first million steps.
struct SignalTraits {
  double jump;    ///< the largest change in a step, over the largest value
  double charge;  ///< the mean of its integral in the second half, over the largest value of that
};
[[nodiscard]] SignalTraits traits_of(const Signal& signal, int steps, double step);

/// An estimate of the fraction of a current that the quadrature of this order misses or adds.
[[nodiscard]] double quadrature_error(const VolumeMesh& mesh, int order, const Current& current);

}  // namespace fieldline::dg
