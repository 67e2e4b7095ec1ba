#pragma once

// Values as bytes. One function for a type both writes and reads it:
//
//   void pack(Packer& packer, Curve& curve) { packer(curve.label, curve.x, curve.y); }

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fieldline/base/vec3.hpp"

namespace fieldline {

/// Reals become doubles, and other numbers 64-bit integers. Lists and texts begin with their length, and an
/// optional value is a list of one or none.
class Packer {
 public:
  /// Writes to `bytes`.
  Packer() = default;
  /// Reads. Throws InputError where the bytes run out.
  explicit Packer(std::string its_bytes) : bytes(std::move(its_bytes)), is_reading_(true) {}

  [[nodiscard]] bool is_reading() const { return is_reading_; }

  template <class... Values>
  void operator()(Values&... values) {
    (one(values), ...);
  }
  /// Writes the length of a list, or reads another.
  [[nodiscard]] std::size_t length(std::size_t own);
  void raw(void* address, std::size_t size);

  std::string bytes;

 private:
  template <class T>
  void one(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      auto wide = static_cast<std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>>(value);
      raw(&wide, sizeof(wide));
      value = static_cast<T>(wide);
    } else {
      pack(*this, value);
    }
  }
  void require(std::size_t size) const;

  bool is_reading_ = false;
  std::size_t next_ = 0;
};

void pack(Packer& packer, std::string& text);
void pack(Packer& packer, Vec3& vector);
void pack(Packer& packer, Bounds& bounds);

template <class T, std::size_t size>
void pack(Packer& packer, std::array<T, size>& values) {
  for (T& value : values) packer(value);
}

template <class T>
void pack(Packer& packer, std::vector<T>& values) {
  values.resize(packer.length(values.size()));
  for (T& value : values) packer(value);
}

template <class T>
void pack(Packer& packer, std::optional<T>& value) {
  if (packer.length(value ? 1 : 0) == 0) return value.reset();
  packer(value ? *value : value.emplace());
}

template <class... Values>
[[nodiscard]] std::string packed(Values&... values) {
  Packer packer;
  packer(values...);
  return std::move(packer.bytes);
}

template <class... Values>
void unpack(std::string bytes, Values&... values) {
  Packer(std::move(bytes)).operator()(values...);
}

}  // namespace fieldline
