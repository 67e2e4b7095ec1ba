#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "fieldline/base/expression.hpp"
#include "fieldline/base/numbers.hpp"

namespace fieldline {

/// A quantity that may vary: a number, an expression, `{ re, im }` of either, or `{ table = "file.csv" }`.
class Value {
 public:
  using Function = std::function<Complex(const Arguments&)>;

  /// `origin` names the place in the case, for messages. `variables` are those that it may depend on.
  Value(Function function, std::string origin, std::string variables = "xyztf")
      : function_(std::move(function)), origin_(std::move(origin)), variables_(std::move(variables)) {}

  /// Throws InputError where the value is not finite, or outside its table.
  [[nodiscard]] Complex operator()(const Arguments& arguments) const;
  /// Also throws where it has an imaginary part.
  [[nodiscard]] double real(const Arguments& arguments) const;
  [[nodiscard]] bool depends_on_any(std::string_view variables) const {
    return variables_.find_first_of(variables) != std::string::npos;
  }
  [[nodiscard]] const std::string& variables() const { return variables_; }

 private:
  Function function_;
  std::string origin_, variables_;
};

/// Interpolates a CSV file linearly. Its first column, or one titled as the frequency, is the argument: the
/// one of `variables` that its title names, or without a header the last of them. The others are the value,
/// its real and imaginary parts, or, where the header says so, its magnitude and its phase. It is never
/// extrapolated.
[[nodiscard]] Value::Function read_value_table(const std::filesystem::path& path, std::string_view variables);
/// The same, which knows its argument. `unit` is the one that the value must have.
[[nodiscard]] Value read_table_value(const std::filesystem::path& path, std::string_view variables,
                                     std::string origin, std::string_view unit = "");

}  // namespace fieldline
