#pragma once

// The tree of errors beside a tree of results.

#include "fieldline/case/result.hpp"

namespace fieldline {

/// The member of this name or the item with this index; null where there is none.
[[nodiscard]] const Json& child_of(const Json& tree, const std::string& name, std::size_t index);

/// With exactly the shape of `results`, and null in each gap.
[[nodiscard]] Json in_shape_of(const Json& results, const Json& errors);

/// The same with 0 for a real number that `errors` do not mention.
[[nodiscard]] Json with_zeros(const Json& results, const Json& errors);

/// The same shape, with `error(value)` for each real number.
[[nodiscard]] Json errors_by(const Json& results, const std::function<double(double)>& error);

/// The largest magnitude of a finite number in a tree.
[[nodiscard]] double largest_in(const Json& tree);

/// Of a result: kind, name, kind, name and so on, and last the quantity, which ends in its unit.
using ResultPath = std::vector<std::string>;
[[nodiscard]] Json::json_pointer pointer_to(const ResultPath& path);
/// Gets a number, or a list of them to any depth, with its errors.
using QuantityVisitor = std::function<void(const ResultPath& path, const Json& value, const Json& error)>;
void for_each_quantity(const Json& results, const Json& errors, const QuantityVisitor& visit);

/// A quantity that must have the accuracy.
struct Judged {
  std::string name;
  double least = 0;         ///< of the size that its error is relative to
  std::string within = {};  ///< the only kind of result in which it counts
};

/// Adds the table `errors` with every result that has one, and `TITLE_error` for each column of results.
void tabulate_errors(Result& result);

/// A value and its error, of which two digits count.
struct Rounded {
  Rounded(double its_value, double its_error);

  double value, error;  ///< the error is rounded up
  int last_place;       ///< the power of ten of their last digit
};

}  // namespace fieldline
