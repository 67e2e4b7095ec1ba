#include "fieldline/bodies/tether.hpp"

#include <utility>

namespace fieldline::bodies {
namespace {

/// Where a rising function passes zero, from 0 on, by the Illinois form of false position.
template <class Function>
double find_rise(double scale, const Function& function) {
  double last = 1e-12 * scale, at_last = function(last);
  if (at_last >= 0) return 0;
  double other = last, at_other = at_last;
  for (int n = 0; n < 50 && at_last < 0; ++n) {
    other = std::exchange(last, std::max(4 * last, scale));
    at_other = std::exchange(at_last, function(last));
  }
  for (int n = 0; n < 100 && at_last != 0 && std::abs(last - other) > 1e-13 * (last + scale); ++n) {
    const double next = last - at_last * (last - other) / (at_last - at_other), at_next = function(next);
    if ((at_next < 0) == (at_last < 0)) {
      at_other /= 2;
    } else {
      other = last;
      at_other = at_last;
    }
    last = next;
    at_last = at_next;
  }
  return last;
}

/// Forces are in the weight of a metre, and `rigidity` is EA (Irvine, Cable Structures, 1981).
struct Catenary {
  double length, rigidity;

  /// The upright force at the end, where that stands so high under a level force.
  [[nodiscard]] double lift(double level, double height) const {
    return find_rise(length, [&](double upright) {
      const double at_anchor = std::max(upright - length, 0.0);
      return std::hypot(level, upright) - std::hypot(level, at_anchor) +
             (upright * upright - at_anchor * at_anchor) / (2 * rigidity) - height;
    });
  }

  [[nodiscard]] double span(double level, double upright) const {
    return std::max(length - upright, 0.0) + level * length / rigidity +
           level * (std::asinh(upright / level) - std::asinh(std::max(upright - length, 0.0) / level));
  }
};

}  // namespace

Vec3 Tether::force_at(Vec3 end, Vec3 velocity) const {
  const Vec3 chord = end - anchor;
  if (weight == Vec3()) {
    // One of no length has no direction, and acts along all.
    if (length == 0) return -stiffness * chord - damping * velocity;
    const Vec3 along = chord / std::max(norm(chord), 1e-9 * length);
    return -(stiffness * (norm(chord) - length) + damping * dot(velocity, along)) * along;
  }
  const Vec3 up = -normalized(weight), across = chord - dot(chord, up) * up;
  const double height = std::max(dot(chord, up), 0.0);
  const Catenary line{length, stiffness * length / norm(weight)};
  const double level = find_rise(
      length, [&](double force) { return line.span(force, line.lift(force, height)) - norm(across); });
  return line.lift(level, height) * weight - (level > 0 ? level * norm(weight) * normalized(across) : Vec3());
}

}  // namespace fieldline::bodies
