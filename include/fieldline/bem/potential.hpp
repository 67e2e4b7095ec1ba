#pragma once

#include <optional>
#include <span>

#include "fieldline/bem/equation.hpp"
#include "fieldline/bem/space.hpp"

namespace fieldline::bem {

/// The field u(x) = integral of G(x, y) single_layer(y) + dG/dn_y(x, y) double_layer(y) over the surface.
struct Potential {
  Equation equation;
  std::optional<SurfaceFunction> single_layer = {};
  std::optional<SurfaceFunction> double_layer = {};
};

/// In double precision the tolerance holds down to a millionth of a triangle from the surface. On the surface
/// a double layer gives its principal value, and gradients have no meaning.
[[nodiscard]] Vector evaluate(const Device& device, const Potential& potential, std::span<const Vec3> points,
                              const Options& options = {});
[[nodiscard]] std::vector<FieldSample> evaluate_with_gradient(const Device& device,
                                                              const Potential& potential,
                                                              std::span<const Vec3> points,
                                                              const Options& options = {});

/// F in u ~ F exp(i k r) / r, where r is measured from the origin. The directions need not be of unit length.
[[nodiscard]] Vector far_field(const Device& device, const Potential& potential,
                               std::span<const Vec3> directions, const Options& options = {});

}  // namespace fieldline::bem
