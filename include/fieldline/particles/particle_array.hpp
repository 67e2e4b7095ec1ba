#pragma once

#include <map>
#include <string>

#include "fieldline/base/vec3.hpp"
#include "fieldline/device/either_precision.hpp"

namespace fieldline {

/// Particles on a device, with a buffer for each named property. The reals "x", "y" and "z" are the position,
/// and the integer "id" is the index that a particle had at first.
class ParticleArray {
 public:
  ParticleArray(Device device, std::span<const Vec3> positions, Precision precision = Precision::float64);

  [[nodiscard]] std::size_t size() const { return size_; }

  /// A value for each particle in the present order, or none for zeros. A name that is taken is an
  /// InputError.
  const Reals& add_reals(const std::string& name, std::span<const double> values = {});
  const Buffer<int>& add_integers(const std::string& name, std::span<const int> values = {});
  [[nodiscard]] const Reals& reals(const std::string& name) const;
  [[nodiscard]] const Buffer<int>& integers(const std::string& name) const;

  /// Particle i becomes the one that was at `order[i]`, in the same buffers.
  void reorder(const Buffer<int>& order);

 private:
  void check_new(const std::string& name, std::size_t count) const;

  Device device_;
  Precision precision_;
  std::size_t size_;
  std::map<std::string, Reals> reals_;
  std::map<std::string, Buffer<int>> integers_;
};

}  // namespace fieldline
