#pragma once

#include <string>
#include <vector>

#include "fieldline/case/case.hpp"
#include "fieldline/case/result.hpp"

namespace fieldline {

/// An entry of `expect`, with which a case checks itself.
class Expectation {
 public:
  static const TablesKey key;

  explicit Expectation(const Section& entry);

  /// Says how `results` miss it, or nothing where it holds.
  [[nodiscard]] std::optional<std::string> miss(const Json& results) const;

 private:
  std::string place_, path_;
  std::vector<double> wanted_;
  bool is_relative_;
  double allowed_;
};

}  // namespace fieldline
