#pragma once

// Values as bytes. One function for a type both writes and reads it:
//
//   void serialize(Members& members, Curve& curve) { members("label", curve.label)("x", curve.x); }
//
// Members have names, so they may come and go between versions. A type that never changes, such as a vector,
// has a function `pack(Packer&, T&)` instead, which goes by position.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fieldline/base/numbers.hpp"
#include "fieldline/base/vec3.hpp"

namespace fieldline {

using NamedBytes = std::map<std::string, std::string>;

/// Saves or restores values by name. One that was not saved keeps the value that it has: its default.
class Members {
 public:
  /// `transfer` stores the bytes of a name, or sets them where it has them.
  Members(bool its_is_reading, std::function<void(const std::string& name, std::string& bytes)> transfer)
      : is_reading(its_is_reading), transfer_(std::move(transfer)) {}

  template <class T>
  Members& operator()(const std::string& name, T& value);

  const bool is_reading;

 private:
  std::function<void(const std::string&, std::string&)> transfer_;
};

/// Reals become doubles, and other numbers 64-bit integers. Lists and texts begin with their length, and an
/// optional value is a list of one or none.
class Packer {
 public:
  /// Writes to `bytes`.
  Packer() = default;
  /// Reads. Throws InputError where the bytes run out.
  explicit Packer(std::string its_bytes) : bytes(std::move(its_bytes)), is_reading_(true) {}

  [[nodiscard]] bool is_reading() const { return is_reading_; }
  [[nodiscard]] bool is_at_end() const { return next_ == bytes.size(); }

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
    } else if constexpr (requires(Members & members) { serialize(members, value); }) {
      named([&](Members& members) { serialize(members, value); });
    } else {
      pack(*this, value);
    }
  }
  void named(const std::function<void(Members&)>& list);
  void require(std::size_t size) const;

  bool is_reading_ = false;
  std::size_t next_ = 0;
};

void pack(Packer& packer, std::string& text);
void pack(Packer& packer, NamedBytes& texts);
void pack(Packer& packer, Vec3& vector);
void pack(Packer& packer, Complex& value);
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

template <class T>
Members& Members::operator()(const std::string& name, T& value) {
  std::string bytes = is_reading ? std::string() : packed(value);
  transfer_(name, bytes);
  if (is_reading && !bytes.empty()) unpack(std::move(bytes), value);
  return *this;
}

}  // namespace fieldline
