#pragma once

#include "fieldline/bem/operator.hpp"
#include "fieldline/geometry/shapes.hpp"
#include "support.hpp"

namespace fieldline::bem {

using MeshPointer = std::shared_ptr<const SurfaceMesh>;

inline MeshPointer shared(SurfaceMesh mesh) { return std::make_shared<SurfaceMesh>(std::move(mesh)); }

inline double length(const Vector& values) {
  double sum = 0;
  for (const Complex& value : values) sum += std::norm(value);
  return std::sqrt(sum);
}

/// a + factor * b
inline Vector combined(Vector a, Complex factor, const Vector& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b.at(i);
  return a;
}

inline double relative_error(const Vector& values, const Vector& exact) {
  return length(combined(values, -1, exact)) / length(exact);
}

/// Without conjugation.
inline Complex form(const Vector& a, const Vector& b) {
  Complex sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b.at(i);
  return sum;
}

template <class Function>
Vector interpolate(const Space& space, Function&& function) {
  Vector values;
  for (const Vec3& position : space.positions()) values.emplace_back(function(position));
  return values;
}

inline Vector ones(const Space& space) {
  Vector values(space.size(), 1);
  return values;
}

}  // namespace fieldline::bem
