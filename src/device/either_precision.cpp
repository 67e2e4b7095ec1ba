#include "fieldline/device/either_precision.hpp"

#include <cstring>

#include "fieldline/base/error.hpp"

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

detail::Arguments::Arguments(Precision precision) : precision_(precision) {
  constexpr std::size_t enough_for_most_kernels = 48;
  parameters_.reserve(enough_for_most_kernels);
  values_.reserve(enough_for_most_kernels);
}

void detail::Arguments::add(double number) {
  if (precision_ == Precision::float32) return add(static_cast<float>(number));
  add_number(Passing<double>::parameter, &number);
}

void detail::Arguments::add(const Reals& array) {
  if (array.precision() != precision_ && array.size() > 0)
    throw DeviceError("argument {} is an array of another precision than its kernel", values_.size() + 1);
  add_array({true, true, size_of(precision_)}, array.memory());
}

void detail::Arguments::add_array(const Parameter& parameter, const Memory& array) {
  parameters_.push_back(parameter);
  values_.push_back({array.allocation()});
}

void detail::Arguments::add_number(const Parameter& parameter, const void* number) {
  parameters_.push_back(parameter);
  std::memcpy(&values_.emplace_back(), number, parameter.size);
}

std::vector<const void*> detail::Arguments::addresses() const {
  std::vector<const void*> all(values_.size());
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i] = parameters_[i].is_buffer ? static_cast<const void*>(values_[i].array) : &values_[i];
  return all;
}

KernelSet::KernelSet(Device device, Program program, Specialization specialization)
    : device_(std::move(device)), program_(std::move(program)), specialization_(std::move(specialization)) {}

const detail::BuiltKernel& KernelSet::built(std::string_view name, const detail::Arguments& arguments) const {
  for (const Entry& entry : entries_)
    if (entry.name == name && entry.parameters == arguments.parameters()) return *entry.kernel;
  entries_.push_back({std::string(name), arguments.parameters(),
                      device_.build(program_, std::string(name), specialization_, arguments.parameters())});
  return *entries_.back().kernel;
}

void KernelSet::run(std::string_view name, const Queue* queue, const Grid& grid,
                    const detail::Arguments& arguments) const {
  std::vector<const void*> addresses = arguments.addresses();
  detail::launch(built(name, arguments), queue, grid, addresses);
}

}  // namespace fieldline
