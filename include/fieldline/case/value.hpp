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

  /// `origin` names the place in the case, for messages.
  Value(Function function, std::string origin) : function_(std::move(function)), origin_(std::move(origin)) {}

  /// Throws InputError where the value is not finite, or outside its table.
  [[nodiscard]] Complex operator()(const Arguments& arguments) const;

 private:
  Function function_;
  std::string origin_;
};

/// Interpolates a CSV file linearly. Its first column, or one titled as the frequency, is the argument: the
/// one of `variables` that its title names, or without a header the last of them. The others are the value,
/// its real and imaginary parts, or, where the header says so, its magnitude and its phase. It is never
/// extrapolated.
[[nodiscard]] Value::Function read_value_table(const std::filesystem::path& path, std::string_view variables);

}  // namespace fieldline
