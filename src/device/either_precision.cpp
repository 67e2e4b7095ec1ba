#include "fieldline/device/either_precision.hpp"

namespace fieldline {

Reals::Reals(const Device& device, Precision precision, std::size_t count)
    : precision_(precision), memory_(with_precision(precision, [&]<class Real>(Real) {
        return Memory(device.zeros<Real>(count).memory());
      })) {}

Reals::Reals(const Device& device, Precision precision, std::span<const double> values)
    : precision_(precision), memory_(with_precision(precision, [&]<class Real>(Real) {
        return Memory(device.upload_as<Real>(values).memory());
      })) {}

void Reals::write(std::span<const double> from, std::size_t first) const {
  if (precision_ == Precision::float64) return Buffer<double>(memory_).write(from, first);
  Buffer<float>(memory_).write(std::vector<float>(from.begin(), from.end()), first);
}

void Reals::read(std::span<double> to, std::size_t first) const {
  if (precision_ == Precision::float64) return Buffer<double>(memory_).read(to, first);
  std::vector<float> values(to.size());
  Buffer<float>(memory_).read(values, first);
  std::copy(values.begin(), values.end(), to.begin());
}

std::vector<double> Reals::download() const {
  std::vector<double> values(size());
  read(values);
  return values;
}

}  // namespace fieldline
