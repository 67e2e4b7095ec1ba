#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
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

struct Warnings : std::vector<Warning> {
  using vector::vector;

  template <class... Args>
  void add(Severity severity, fmt::format_string<Args...> text, Args&&... args) {
    emplace_back(fmt::format(text, std::forward<Args>(args)...), severity);
  }
  template <class... Args>
  void add(fmt::format_string<Args...> text, Args&&... args) {
    add(Severity::caution, text, std::forward<Args>(args)...);
  }
  void append(const Warnings& more) { insert(end(), more.begin(), more.end()); }
};

/// Leaves each once, the most serious first.
inline void sort_by_severity(Warnings& warnings) {
  std::set<std::string> seen;
  std::erase_if(warnings, [&](const Warning& warning) { return !seen.insert(warning).second; });
  std::ranges::stable_sort(warnings, std::greater(), &Warning::severity);
}

}  // namespace fieldline
