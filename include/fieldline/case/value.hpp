#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "fieldline/base/expression.hpp"
#include "fieldline/base/numbers.hpp"

namespace fieldline {

/// A quantity that may vary: a number, an expression, `{ re, im }` of either, or `{ table = "file.csv" }`.
class Value {
 public:
  using Function = std::function<Complex(const Arguments&)>;

  /// `origin` names the place in the case, for messages. `variables` are those that it may depend on.
  Value(Function function, std::string origin, std::string variables = "xyztf", bool is_complex = false)
      : function_(std::move(function)),
        origin_(std::move(origin)),
        variables_(std::move(variables)),
        is_complex_(is_complex) {}

  /// Throws InputError where the value is not finite, or outside its table.
  [[nodiscard]] Complex operator()(const Arguments& arguments) const;
  /// Also throws where it has an imaginary part.
  [[nodiscard]] double real(const Arguments& arguments) const;
  [[nodiscard]] bool depends_on_any(std::string_view variables) const {
    return variables_.find_first_of(variables) != std::string::npos;
  }
  [[nodiscard]] const std::string& variables() const { return variables_; }
  /// Whether it may have an imaginary part.
  [[nodiscard]] bool is_complex() const { return is_complex_; }

 private:
  Function function_;
  std::string origin_, variables_;
  bool is_complex_;
};

/// Interpolates a CSV file linearly, and never extrapolates it. Its first column, or one titled as the time
/// or the frequency, is the argument: the one of `variables` that its title names, or without a header the
/// last of them. The columns with these `labels`, or else all others, are the value, its real and imaginary
/// parts, or its magnitude and its phase. It is converted to `unit`.
[[nodiscard]] Value read_table_value(const std::filesystem::path& path, std::span<const std::string> labels,
                                     std::string_view variables, std::string_view unit, std::string origin);

}  // namespace fieldline
