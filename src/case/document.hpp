#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "case/overview.hpp"
#include "fieldline/base/expression.hpp"
#include "fieldline/case/key.hpp"

namespace fieldline::detail {

/// The TOML of a case. A path is dotted, with list indices: "boundary.0.type".
struct Document {
  std::filesystem::path file;
  std::string text;
  std::vector<std::string> overrides;
  toml::table root;
  std::set<std::string> overridden, used, defaulted;
  std::set<std::string> paths;                  ///< of the values that name files
  std::map<std::string, std::string> contents;  ///< of those files whose readers have described them
  std::set<std::string> given_paths;            ///< all that are meant to name files
  std::map<const toml::node*, double> in_si;    ///< the numbers of values such as "10 mm"
  NamedNumbers parameters;
  std::set<std::string> mentioned;  ///< the words of the expressions so far
  int dimensions = 3;
  bool is_stepped = false;
  int level = 0;
  std::shared_ptr<Overview> overview = std::make_shared<Overview>();

  /// Fills `root` from the text and the overrides. Throws InputError.
  void parse();
  /// With the parameters.
  [[nodiscard]] Expression expression(const std::string& formula, std::string_view variables);
  /// Null where there is nothing.
  [[nodiscard]] toml::node* find(std::string_view path);
  /// Makes the tables and lists on the way. Returns the path without the index of a single table.
  std::string set(std::string_view path, const toml::node& value);
  /// The file and the line, or the flag, that the value at `path` came from, and the path.
  [[nodiscard]] std::string place(const std::string& path);
};

[[nodiscard]] inline std::string child_path(std::string_view parent, std::string_view child) {
  return parent.empty() ? std::string(child) : std::string(parent).append(".").append(child);
}

/// See `Section::files`. A name that is no pattern stays, whether or not there is such a file.
[[nodiscard]] std::vector<std::filesystem::path> files_fitting(const std::filesystem::path& pattern);

/// The members of a key whose value is a table, which for values and sweeps follow from the kind.
[[nodiscard]] KeyList members_of(const KeySpec& key);

extern const NumberKey range_from, range_to, range_step, range_per_octave;
extern const ValueKey value_re, value_im;
extern const PathKey value_table;
extern const LabelsKey value_column;

}  // namespace fieldline::detail
