#pragma once

// Buffers and kernels whose precision is chosen at run time, for host code that is compiled once.

#include <concepts>
#include <cstdint>

#include "fieldline/device/device.hpp"
#include "fieldline/device/parameters.hpp"

namespace fieldline {

/// Floats or doubles on a device, which the host sees as doubles.
class Reals {
 public:
  Reals() = default;
  /// Zeros.
  Reals(const Device& device, Precision precision, std::size_t count);
  Reals(const Device& device, Precision precision, std::span<const double> values);
  /// Shares the memory.
  Reals(Precision precision, Memory memory) : precision_(precision), memory_(std::move(memory)) {}
  template <std::floating_point Real>
  Reals(const Buffer<Real>& buffer)
      : Reals(sizeof(Real) == sizeof(float) ? Precision::float32 : Precision::float64, buffer.memory()) {}

  [[nodiscard]] std::size_t size() const { return memory_.bytes() / size_of(precision_); }
  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }

  void write(std::span<const double> from, std::size_t first = 0) const;
  void read(std::span<double> to, std::size_t first = 0) const;
  [[nodiscard]] std::vector<double> download() const;

 private:
  Precision precision_ = Precision::float64;
  Memory memory_;
};

/// The base of a struct that includes a file of parameter structs for the host.
struct HostTypes {
  using scalar = double;
  using int64 = std::int64_t;
  template <class Element, class T = std::remove_const_t<Element>>
  using KernelArray = std::conditional_t<std::is_same_v<T, scalar>, Reals,
                                         std::conditional_t<std::is_void_v<T>, Memory, Buffer<T>>>;
  template <class Element>
  using RestrictedArray = KernelArray<Element>;
};

namespace detail {

/// The arguments of one launch, with the members of each struct in its place.
class Arguments {
 public:
  explicit Arguments(Precision precision);

  void add(double number);
  void add(const Reals& array);
  void add(const Memory& array) { add_array({true, false, 0}, array); }
  template <class T>
  void add(const Buffer<T>& array) {
    add_array(Passing<In<T>>::parameter, array.memory());
  }
  template <class T>
  void add(const T& value) {
    if constexpr (ParameterStruct<T>) {
      std::size_t end = 0;
      from_members<T>([&]<class Member>(std::type_identity<Member>) {
        const std::size_t offset = pieces(end, alignof(Member)) * alignof(Member);
        end = offset + sizeof(Member);
        add(*reinterpret_cast<const Member*>(reinterpret_cast<const std::byte*>(&value) + offset));
        return Member{};
      });
    } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      add(static_cast<int>(value));
    } else {
      add_number(Passing<T>::parameter, &value);
    }
  }

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  /// For `detail::launch`.
  [[nodiscard]] std::vector<const void*> addresses() const;

 private:
  void add_array(const Parameter& parameter, const Memory& array);
  void add_number(const Parameter& parameter, const void* number);

  union Value {
    const Allocation* array;
    std::uint64_t number;
  };

  Precision precision_;
  std::vector<Parameter> parameters_;
  std::vector<Value> values_;
};

}  // namespace detail

/// The kernels of a program in one specialization. Each is built at its first launch, and checked against
/// the types of the arguments: numbers, buffers, and structs of those.
///
/// `double` and `Reals` take the precision of the specialization, `bool` and enumerations pass as `int`, and
/// `Memory` is an array of any type.
class KernelSet {
 public:
  KernelSet(Device device, Program program, Specialization specialization);

  template <class... Arguments>
  void launch(std::string_view name, const Grid& grid, const Arguments&... arguments) const {
    run(name, nullptr, grid, flatten(arguments...));
  }
  template <class... Arguments>
  void launch(std::string_view name, const Queue& queue, const Grid& grid,
              const Arguments&... arguments) const {
    run(name, &queue, grid, flatten(arguments...));
  }
  /// Builds a kernel ahead of its first launch.
  template <class... Parameters>
  void prepare(std::string_view name) const {
    built(name, flatten(Parameters{}...));
  }

 private:
  struct Entry {
    std::string name;
    std::vector<Parameter> parameters;
    std::shared_ptr<const detail::BuiltKernel> kernel;
  };

  template <class... Arguments>
  [[nodiscard]] detail::Arguments flatten(const Arguments&... arguments) const {
    detail::Arguments flat(specialization_.precision);
    (flat.add(arguments), ...);
    return flat;
  }
  const detail::BuiltKernel& built(std::string_view name, const detail::Arguments& arguments) const;
  void run(std::string_view name, const Queue* queue, const Grid& grid,
           const detail::Arguments& arguments) const;

  Device device_;
  Program program_;
  Specialization specialization_;
  mutable std::vector<Entry> entries_;
};

/// One kernel of a KernelSet, which is built at once and has its parameters in its type.
template <class... Parameters>
class RealKernel {
 public:
  RealKernel(const Device& device, const Program& program, std::string name,
             const Specialization& specialization)
      : kernels_(device, program, specialization), name_(std::move(name)) {
    kernels_.prepare<Parameters...>(name_);
  }

  void operator()(const Grid& grid, const Parameters&... arguments) const {
    kernels_.launch(name_, grid, arguments...);
  }
  void operator()(const Queue& queue, const Grid& grid, const Parameters&... arguments) const {
    kernels_.launch(name_, queue, grid, arguments...);
  }

 private:
  KernelSet kernels_;
  std::string name_;
};

}  // namespace fieldline
