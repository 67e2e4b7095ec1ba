#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace fieldline {

/// What a key's value may be. Each kind is read as one C++ type; see `Key`.
enum class KeyKind {
  number,
  integer,
  boolean,
  text,
  path,
  labels,
  point,
  points,
  numbers,
  sweep,
  value,
  table,
  tables,
  vector
};

struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;
};

inline constexpr Range positive{0, std::numeric_limits<double>::infinity(), true};

struct KeySpec;
using KeyList = std::vector<const KeySpec*>;

/// Everything that is known about one key. Validation, defaults, `fieldline keys` and the reference page all
/// derive from it.
struct KeySpec {
  std::string_view name;
  std::string_view unit = {};
  std::string_view fallback = {};  ///< the default, as TOML
  Range range = {};
  std::vector<std::string> choices = {};
  KeyList members = {};  ///< of a table
  std::string_view help;
  KeyKind kind = KeyKind::number;
};

/// A key whose kind is part of its type, so that reading it gives the right C++ type.
template <KeyKind its_kind>
struct Key : KeySpec {
  Key(KeySpec spec) : KeySpec(std::move(spec)) { kind = its_kind; }

  /// For a key whose unit depends on another key.
  [[nodiscard]] Key in(std::string_view its_unit) const {
    Key key = *this;
    key.unit = its_unit;
    return key;
  }
};

using NumberKey = Key<KeyKind::number>;
using IntegerKey = Key<KeyKind::integer>;
using BooleanKey = Key<KeyKind::boolean>;
using TextKey = Key<KeyKind::text>;
using PathKey = Key<KeyKind::path>;      ///< relative to the case file
using LabelsKey = Key<KeyKind::labels>;  ///< names or numbers
using PointKey = Key<KeyKind::point>;
using PointsKey = Key<KeyKind::points>;
using NumbersKey = Key<KeyKind::numbers>;  ///< a number, or lists of them to any depth
using SweepKey = Key<KeyKind::sweep>;      ///< a number, a list, or a range
using ValueKey = Key<KeyKind::value>;      ///< see value.hpp
using VectorKey = Key<KeyKind::vector>;    ///< a value for each axis
using TableKey = Key<KeyKind::table>;
using TablesKey = Key<KeyKind::tables>;  ///< a list of tables; a single one counts as a list of one

[[nodiscard]] KeyList operator+(KeyList first, const KeyList& second);

/// Writes tables of keys in Markdown, and describes only once those that stand in several places.
class KeyReference {
 public:
  /// Later tables that have all of these keys refer to this section for them.
  void add_group(std::string_view title, std::string_view description, const KeyList& keys);
  /// A table with members that an earlier section has described refers to that.
  void add_section(std::string_view title, std::string_view description, const KeyList& keys);

  std::string text;

 private:
  void add_rows(KeyList keys, const std::string& parent, const std::string& section);

  std::vector<std::pair<std::string, KeyList>> groups_;  ///< with their links
  std::vector<std::pair<const KeySpec*, std::string>> described_;
};

/// The keys and all their members, for a terminal.
[[nodiscard]] std::string format_key_help(const KeyList& keys);

}  // namespace fieldline
