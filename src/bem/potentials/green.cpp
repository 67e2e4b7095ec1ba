#include "bem/assembly/accuracy.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/device/native.hpp"

namespace fieldline::bem {
namespace {

struct HostGreen : WorkItem {
  using scalar = double;
  using real = double;
  static constexpr bool IS_COMPLEX = true, HAS_DECAY = true;
  // Each needs those before it.
  // clang-format off
#include "bem/kernels/points.h"
#include "bem/physics/green.h"
#include "bem/kernels/green_samples.h"
  // clang-format on
};

/// `parts` are those of the kernel, for lengths in `unit`.
FieldSample to_sample(const double* parts, double unit) {
  FieldSample sample{Complex(parts[0], parts[1]) / (4 * pi * unit), {}};
  for (int axis = 0; axis < 3; ++axis)
    sample.gradient[axis] = Complex(parts[2 * axis + 2], parts[2 * axis + 3]) / (4 * pi * unit * unit);
  return sample;
}

std::vector<FieldSample> sample(const Device& device, const Equation& equation, std::span<const Vec3> x,
                                std::span<const Vec3> y, bool as_grid, Precision precision) {
  const std::size_t count = as_grid ? x.size() * y.size() : x.size();
  if (count == 0) return {};
  Bounds bounds = bounding_box(x);
  bounds.add(bounding_box(y));
  const LocalCoordinates coordinates(bounds);
  const Reals settings(device, precision, Accuracy({}, equation, 0, Basis::constant).settings(coordinates));
  const Reals results = allocate_reals(device, precision, 8 * count);
  KernelSet(device, field_program(),
            specialize_green(equation, equation.is_complex(), precision).define("HAS_GRADIENT", 0))
      .launch("green_samples", Grid::covering(count), settings,
              upload_points(device, precision, x, coordinates),
              upload_points(device, precision, y, coordinates), static_cast<int64>(count),
              int64{as_grid ? std::ssize(y) : 0}, results);
  const std::vector<double> parts = results.download();
  std::vector<FieldSample> samples(count);
  for (std::size_t k = 0; k < count; ++k) samples[k] = to_sample(&parts[8 * k], coordinates.unit);
  return samples;
}

}  // namespace

FieldSample green(const Equation& equation, Vec3 x, Vec3 y) {
  std::array<double, 8> parts{};
  HostGreen::store_green(parts.data(), {x.x - y.x, x.y - y.y, x.z - y.z},
                         {equation.wavenumber().real(), equation.wavenumber().imag()});
  return to_sample(parts.data(), 1);
}

std::vector<FieldSample> green_on_pairs(const Device& device, const Equation& equation,
                                        std::span<const Vec3> x, std::span<const Vec3> y,
                                        Precision precision) {
  if (x.size() != y.size()) throw InputError("{} points cannot be paired with {}", x.size(), y.size());
  return sample(device, equation, x, y, false, precision);
}

std::vector<FieldSample> green_on_grid(const Device& device, const Equation& equation,
                                       std::span<const Vec3> x, std::span<const Vec3> y,
                                       Precision precision) {
  return sample(device, equation, x, y, true, precision);
}

}  // namespace fieldline::bem
