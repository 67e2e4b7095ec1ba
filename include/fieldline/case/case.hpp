#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/case/key.hpp"
#include "fieldline/case/value.hpp"

namespace fieldline {

struct Overview;
namespace detail {
struct Document;
}

/// One table of a case. Reading a key checks its value, fills in its default, and notes that it was used. A
/// key without a default must be there, or `has` must be asked first.
class Section {
 public:
  [[nodiscard]] bool has(const KeySpec& key) const;
  /// Not by a default that has been filled in.
  [[nodiscard]] bool is_given(const KeySpec& key) const;

  [[nodiscard]] double operator[](const NumberKey& key) const;
  [[nodiscard]] int operator[](const IntegerKey& key) const;
  [[nodiscard]] bool operator[](const BooleanKey& key) const;
  [[nodiscard]] std::string operator[](const TextKey& key) const;
  [[nodiscard]] std::filesystem::path operator[](const PathKey& key) const;
  [[nodiscard]] std::vector<std::string> operator[](const LabelsKey& key) const;
  [[nodiscard]] Vec3 operator[](const PointKey& key) const;
  [[nodiscard]] std::vector<Vec3> operator[](const PointsKey& key) const;
  [[nodiscard]] std::vector<double> operator[](const NumbersKey& key) const;
  [[nodiscard]] std::vector<double> operator[](const SweepKey& key) const;
  /// An absent table reads as an empty one, and an absent list of tables as an empty list.
  [[nodiscard]] Section operator[](const TableKey& key) const;
  [[nodiscard]] std::vector<Section> operator[](const TablesKey& key) const;
  /// That file, or those whose names fit its last part as a pattern with `*` or `?`: one or more, sorted.
  [[nodiscard]] std::vector<std::filesystem::path> files(const PathKey& key) const;
  /// `variables` lists the letters that it may depend on.
  [[nodiscard]] Value value(const ValueKey& key, std::string_view variables) const;
  /// Whether a list stands in place of the value.
  [[nodiscard]] bool is_list(const KeySpec& key) const;
  /// The file and the columns of a value that is a table.
  [[nodiscard]] std::optional<std::pair<std::filesystem::path, std::vector<std::string>>> table_of(
      const ValueKey& key) const;
  /// One for each dimension.
  [[nodiscard]] std::vector<Value> values(const VectorKey& key, std::string_view variables) const;
  /// The choice that stands in place of the number, if one does.
  [[nodiscard]] std::optional<std::string> choice(const NumberKey& key) const;
  /// The table of members that stands in place of the numbers, if one does.
  [[nodiscard]] std::optional<Section> range(const NumbersKey& key) const;

  /// The names in a table whose members the user names, such as `{ oil = 60 }`. None where the value is no
  /// table.
  [[nodiscard]] std::optional<std::vector<std::string>> names_in(const TableKey& key) const;

  /// 3, or 2 after `adopt_dimensions`: then points and vectors of the whole case may leave out z, which is 0.
  [[nodiscard]] int dimensions() const;
  /// Makes the case planar where this point has two coordinates.
  void adopt_dimensions(const PointKey& key) const;
  void make_planar() const;
  /// What was taken from this file, for the case's fingerprint, which otherwise reads all of it.
  void describe_content(const PathKey& key, std::string description) const;
  /// Fills in a default that is known only now, for a key that is absent.
  void suggest(const NumberKey& key, double value) const;
  /// Of the whole case.
  [[nodiscard]] const std::shared_ptr<Overview>& overview() const;
  /// All that the case lists under a key `groups`.
  [[nodiscard]] std::vector<std::string> named_groups() const;
  /// Whether a caller steps the case, and may set its fields.
  [[nodiscard]] bool is_stepped() const;
  void make_stepped() const;
  /// By how many steps the resolution is to be finer than the case's own, or coarser.
  [[nodiscard]] int level() const;
  /// The same table, whose points and those of its members may leave out this axis, which is then 0.
  [[nodiscard]] Section without_axis(int axis) const;
  [[nodiscard]] std::optional<int> spare_axis() const { return spare_axis_; }
  /// Whether the point was given without z.
  [[nodiscard]] bool is_planar(const PointKey& key) const;

  template <class TypedKey>
  [[nodiscard]] auto optional(const TypedKey& key) const {
    return has(key) ? std::optional((*this)[key]) : std::nullopt;
  }
  /// A point that is not zero, scaled to unit length.
  [[nodiscard]] Vec3 direction(const PointKey& key) const;
  /// The only one of `keys` that is there.
  [[nodiscard]] const KeySpec* one_of(const KeyList& keys) const;

  /// "case.toml:12: boundary.0.type", of a key or of the table itself.
  [[nodiscard]] std::string place(const KeySpec* key = nullptr) const;

  template <class... Args>
  [[noreturn]] void fail(const KeySpec* key, fmt::format_string<Args...> text, Args&&... args) const {
    throw InputError("{}: {}", place(key), fmt::format(text, std::forward<Args>(args)...));
  }

  /// Runs `work`, and puts this place before the message of an InputError from it.
  template <class Work>
  decltype(auto) within(const KeySpec* key, Work&& work) const {
    return with_place(place(key), work);
  }

 private:
  friend class Case;
  Section(std::shared_ptr<detail::Document> document, std::string path, std::optional<int> spare_axis = {})
      : document_(std::move(document)), path_(std::move(path)), spare_axis_(spare_axis) {}

  [[nodiscard]] std::string path_of(const KeySpec& key) const;
  [[nodiscard]] Value value_at(const KeySpec& key, const std::string& path, std::string_view variables) const;

  std::shared_ptr<detail::Document> document_;
  std::string path_;
  std::optional<int> spare_axis_;
};

/// The `name` of each entry of a list. A name that is given twice is an InputError.
[[nodiscard]] std::vector<std::string> read_names(const std::vector<Section>& entries, const TextKey& name);

/// The values of a case by their dotted keys, with the size and the checksum of each file in place of its
/// path.
struct Fingerprint {
  std::map<std::string, std::string> given, defaults;
};

/// What `[parameters]` asks for.
struct ParameterSets {
  static const TableKey key;

  std::vector<std::string> swept;  ///< the names with a list or a range, in alphabetical order
  /// One for each combination, with the last of those running fastest. Without any there is one.
  std::vector<NamedNumbers> sets;
};

/// A case file with its overrides.
class Case {
 public:
  /// Each override is "dotted.key=value", as for `--set`. Throws InputError with file and line.
  [[nodiscard]] static Case load(const std::filesystem::path& file,
                                 std::span<const std::string> overrides = {});
  /// `file` names the text in messages, and is where its paths start from. With a folder, which ends in a
  /// slash, messages give only the key.
  [[nodiscard]] static Case parse(std::string_view text, const std::filesystem::path& file,
                                  std::span<const std::string> overrides = {});

  /// One of which no key has been read yet. Plain copies share what is read.
  [[nodiscard]] Case copy() const;

  /// The same with its parameters, at another level.
  [[nodiscard]] Case at_level(int level) const;

  [[nodiscard]] Section root() const { return {document_, ""}; }

  /// Refuses any key that is not among `keys` or their members, naming one that is close.
  void check_keys(const KeyList& keys) const;
  /// For a copy: the keys and the parameters that the original has read count as read.
  void adopt_reads(const Case& original) const;
  /// A sentence for each key that was given but has not been read.
  [[nodiscard]] Warnings unused_keys() const;
  /// The case as TOML, with the defaults that were read and with absolute paths.
  [[nodiscard]] std::string resolved() const;
  /// The same with bare file names, for those who must not see the folders.
  [[nodiscard]] std::string resolved_without_folders() const;
  /// The case's own file, and those that its checked keys name.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  [[nodiscard]] Fingerprint fingerprint() const;

  /// Also lets the case's expressions use those that are plain numbers.
  [[nodiscard]] ParameterSets parameters() const;
  /// Lets them use these.
  void bind(const NamedNumbers& parameters) const;
  /// For a case that only its copies read: takes over which files one of them has found, and its picture.
  void adopt_files(const Case& copy) const;

 private:
  explicit Case(std::shared_ptr<detail::Document> document) : document_(std::move(document)) {}

  std::shared_ptr<detail::Document> document_;
};

}  // namespace fieldline
