#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace fieldline {

enum class Severity {
  note,     ///< the answer is not affected
  caution,  ///< the answer may be off, or the case may mean something else
  grave     ///< the answer is likely to be wrong
};

/// A plain sentence about something that does not stop the run.
struct Warning : std::string {
  Warning() = default;
  Warning(std::string sentence, Severity its_severity = Severity::caution)
      : std::string(std::move(sentence)), severity(its_severity) {}
  Warning(const char* sentence) : std::string(sentence) {}

  /// With its subject before it.
  [[nodiscard]] Warning about(const std::string& subject) const { return {subject + ": " + *this, severity}; }

  Severity severity = Severity::caution;
};

using Warnings = std::vector<Warning>;

/// Leaves each once, the most serious first.
inline void sort_by_severity(Warnings& warnings) {
  std::set<std::string> seen;
  std::erase_if(warnings, [&](const Warning& warning) { return !seen.insert(warning).second; });
  std::ranges::stable_sort(warnings, std::greater(), &Warning::severity);
}

}  // namespace fieldline
