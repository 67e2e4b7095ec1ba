#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "fieldline/base/vec3.hpp"

namespace fieldline {

/// Where and when a value is asked for: metres, seconds and hertz.
struct Arguments {
  Vec3 position;
  double time = 0;
  double frequency = 0;

  /// The argument called 'x', 'y', 'z', 't' or 'f'.
  [[nodiscard]] double named(char variable) const;
};

using NamedNumbers = std::map<std::string, double>;

/// A formula in muparser's syntax, with the constant `pi`. Give each thread its own copy.
class Expression {
 public:
  /// `variables` lists the letters allowed, out of "xyztf". Throws InputError.
  Expression(const std::string& text, std::string_view variables, const NamedNumbers& constants = {});
  Expression(const Expression& other);
  Expression(Expression&&) noexcept = default;
  Expression& operator=(const Expression& other) { return *this = Expression(other); }
  Expression& operator=(Expression&&) noexcept = default;
  ~Expression() = default;

  [[nodiscard]] double operator()(const Arguments& arguments) const;
  /// The letters that occur in it.
  [[nodiscard]] std::string used_variables() const;
  /// Whether formulas have a meaning of their own for this name.
  [[nodiscard]] static bool is_reserved(const std::string& name);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace fieldline
