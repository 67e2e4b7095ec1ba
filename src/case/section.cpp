// Typed reading of a case's values.

#include <cmath>
#include <sstream>

#include "base/units/unit_conversion.hpp"
#include "case/document.hpp"
#include "fieldline/base/files.hpp"
#include "fieldline/case/case.hpp"

namespace fieldline {
namespace {

constexpr double most_sweep_values = 10000;

/// The value of one key, with its default filled in.
class Entry {
 public:
  Entry(const Section& section, detail::Document& document, const KeySpec& key, const std::string& path)
      : section_(section), document_(document), key_(key) {
    if (!section.has(key) && key.fallback.empty())
      section.fail(&key, "this key is missing; add it. {}", key.help);
    if (!section.has(key)) {
      document.set(path, *toml::parse(fmt::format("value = {}", key.fallback)).get("value"));
      document.defaulted.insert(path);
    }
    node = document.find(path);
    document.used.insert(path);
  }

  [[noreturn]] void fail_type(const toml::node& found, std::string_view wanted) const {
    std::ostringstream shown;
    found.visit([&](const auto& concrete) { shown << concrete; });
    section_.fail(&key_, "expected {}, but found {}", wanted,
                  found.is_table() ? "a table" : shown.str().substr(0, 60));
  }

  /// Of a text such as "10 mm".
  [[nodiscard]] std::optional<Quantity> quantity(const toml::node& found) const {
    if (!found.is_string() || key_.unit.empty()) return std::nullopt;
    const std::optional<Quantity> given = parse_quantity(found.as_string()->get());
    return given && !given->unit.empty() ? given : std::nullopt;
  }

  /// Only a case with parameters has one in place of a number.
  [[nodiscard]] bool is_expression(const toml::node& found) const {
    return found.is_string() && !document_.parameters.empty() && !quantity(found);
  }

  [[nodiscard]] double number(const toml::node& found) const {
    double value =
        found.is_integer() ? static_cast<double>(found.as_integer()->get()) : found.value_or<double>(NAN);
    if (const auto given = quantity(found))
      document_.in_si[&found] = value =
          converted(given->number,
                    section_.within(&key_, [&] { return required_unit_factor(given->unit, key_.unit); }));
    if (is_expression(found))
      value = section_.within(&key_, [&] { return document_.expression(found.as_string()->get(), "")({}); });
    if (found.is_boolean() || !std::isfinite(value))
      fail_type(
          found,
          key_.unit.empty()
              ? "a finite number, without quotes or unit"
              : fmt::format("a finite number in {0} without quotes, or one with its unit, as \"2.5 {0}\"",
                            key_.unit));
    const auto [low, high, excludes_low] = key_.range;
    if (value < low || (excludes_low && value == low))
      section_.fail(&key_, "{} is too small; it must be {} {:g}", value, excludes_low ? "above" : "at least",
                    low);
    if (value > high) section_.fail(&key_, "{} is too large; it must be at most {:g}", value, high);
    return value;
  }

  [[nodiscard]] std::string text(const toml::node& found) const {
    if (!found.is_string() || found.as_string()->get().empty()) fail_type(found, "some text in quotes");
    const std::string& value = found.as_string()->get();
    if (key_.choices.empty()) return value;
    if (const auto choice = std::ranges::find(key_.choices, lower_case(trim(value)), lower_case);
        choice != key_.choices.end())
      return *choice;
    section_.fail(&key_, "unknown value '{}'{} The choices are {}", value, suggestion(value, key_.choices),
                  join(key_.choices));
  }

  [[nodiscard]] Vec3 point(const toml::node& found) const {
    const toml::array* const list = found.as_array();
    if (const auto spare = section_.spare_axis();
        spare && list != nullptr && count_of(*list) + 1 == section_.dimensions()) {
      Vec3 point;
      for (int n = 0; n < count_of(*list); ++n) point[n < *spare ? n : n + 1] = number((*list)[n]);
      return point;
    }
    if (list == nullptr || (list->size() != 3 && count_of(*list) != section_.dimensions()))
      fail_type(found, section_.dimensions() == 2 ? "two numbers [x, y]" : "three numbers [x, y, z]");
    return {number((*list)[0]), number((*list)[1]), list->size() == 3 ? number((*list)[2]) : 0};
  }

  void flatten(const toml::node& found, std::vector<double>& numbers) const {
    if (!found.is_array()) return numbers.push_back(number(found));
    for (const toml::node& item : *found.as_array()) flatten(item, numbers);
  }

  [[nodiscard]] std::vector<double> numbers() const {
    std::vector<double> all;
    flatten(*node, all);
    if (all.empty()) fail_type(*node, "at least one number");
    return all;
  }

  const toml::node* node = nullptr;

 private:
  const Section& section_;
  detail::Document& document_;
  const KeySpec& key_;
};

std::vector<double> expand_range(const Section& range, const KeySpec& key) {
  const auto bound = [&](NumberKey end) {
    end.range = key.range;
    return range[end.in(key.unit)];
  };
  const double from = bound(detail::range_from), to = bound(detail::range_to);
  if (to < from)
    range.fail(&detail::range_to, "the range ends at {}, before its start at {}; exchange them", to, from);
  const bool is_linear =
      range.one_of({&detail::range_step, &detail::range_per_octave}) == &detail::range_step;
  if (!is_linear && from <= 0) range.fail(&detail::range_from, "octaves must begin above 0");
  const double step =
      is_linear ? range[detail::range_step.in(key.unit)] : 1 / range[detail::range_per_octave];
  const double count = 1 + std::floor((is_linear ? to - from : std::log2(to / from)) / step + 1e-9);
  if (count > most_sweep_values)
    range.fail(nullptr, "the range has {:g} values, past the limit of {:g}; take larger steps", count,
               most_sweep_values);
  std::vector<double> values(static_cast<std::size_t>(count));
  for (int i = 0; i < count_of(values); ++i)
    values[i] = std::min(to, is_linear ? from + i * step : from * std::exp2(i * step));
  return values;
}

}  // namespace

std::string Section::path_of(const KeySpec& key) const { return detail::child_path(path_, key.name); }

bool Section::has(const KeySpec& key) const { return document_->find(path_of(key)) != nullptr; }

bool Section::is_given(const KeySpec& key) const {
  return has(key) && !document_->defaulted.contains(path_of(key));
}

std::string Section::place(const KeySpec* key) const {
  return document_->place(key == nullptr ? path_ : path_of(*key));
}

double Section::operator[](const NumberKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  return entry.number(*entry.node);
}

int Section::operator[](const IntegerKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  const double value = entry.number(*entry.node);
  if (value != std::floor(value) || std::abs(value) > 2e9)
    entry.fail_type(*entry.node, "a whole number of at most 2000000000");
  return static_cast<int>(value);
}

bool Section::operator[](const BooleanKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  if (!entry.node->is_boolean()) entry.fail_type(*entry.node, "true or false");
  return entry.node->as_boolean()->get();
}

std::string Section::operator[](const TextKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  return entry.text(*entry.node);
}

std::filesystem::path Section::operator[](const PathKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  const std::string name = entry.text(*entry.node);
  document_->paths.insert(path_of(key));
  const std::filesystem::path given = document_->file.parent_path() / name;
  std::filesystem::path found = within(&key, [&] { return find_file(given); });
  if (found != given)
    document_->find(path_of(key))->as_string()->get() = std::filesystem::absolute(found).string();
  return found;
}

std::vector<std::filesystem::path> Section::files(const PathKey& key) const {
  const std::filesystem::path given = (*this)[key];
  std::vector<std::filesystem::path> found = detail::files_fitting(given);
  if (found.empty())
    fail(&key, "no file fits {}; check the path. Only a file's own name may have * or ?", given.string());
  return found;
}

void Section::describe_content(const PathKey& key, std::string description) const {
  document_->contents[path_of(key)] = std::move(description);
}

void Section::suggest(const NumberKey& key, double value) const {
  document_->set(path_of(key), toml::value(value));
}

std::vector<std::string> Section::operator[](const LabelsKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  const auto label = [&](const toml::node& item) {
    return item.is_integer() && key.choices.empty() ? std::to_string(item.as_integer()->get())
                                                    : entry.text(item);
  };
  if (!entry.node->is_array()) return {label(*entry.node)};
  std::vector<std::string> labels;
  for (const toml::node& item : *entry.node->as_array()) labels.push_back(label(item));
  return labels;
}

Vec3 Section::operator[](const PointKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  return entry.point(*entry.node);
}

std::vector<Vec3> Section::operator[](const PointsKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  const toml::array* const list = entry.node->as_array();
  if (list == nullptr || list->empty()) entry.fail_type(*entry.node, "a list such as [[0, 0, 1], [0, 0, 2]]");
  if (!list->front().is_array() && spare_axis_ && dimensions() == 2 && list->size() > 1)
    fail(&key, "this may be one point or several; give each its own brackets, as in [[0.5], [1.5]]");
  if (!list->front().is_array()) return {entry.point(*list)};
  std::vector<Vec3> points;
  for (const toml::node& item : *list) points.push_back(entry.point(item));
  return points;
}

Section Section::without_axis(int axis) const { return {document_, path_, axis}; }

std::vector<double> Section::operator[](const NumbersKey& key) const {
  return Entry(*this, *document_, key, path_of(key)).numbers();
}

std::vector<double> Section::operator[](const SweepKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  return entry.node->is_table() ? expand_range({document_, path_of(key)}, key) : entry.numbers();
}

Section Section::operator[](const TableKey& key) const {
  if (has(key) && !document_->find(path_of(key))->is_table())
    fail(&key, "expected one table, written as [{0}] or {0} = {{ ... }}", key.name);
  return {document_, path_of(key), spare_axis_};
}

std::vector<Section> Section::operator[](const TablesKey& key) const {
  const toml::node* const node = document_->find(path_of(key));
  if (node == nullptr) return {};
  if (node->is_table()) return {{document_, path_of(key)}};
  const toml::array* const list = node->as_array();
  if (list == nullptr || !(list->empty() || list->is_array_of_tables()))
    fail(&key, "expected tables, written as [[{0}]] or {0} = [{{ ... }}]", key.name);
  std::vector<Section> sections;
  for (std::size_t i = 0; i < list->size(); ++i)
    sections.push_back({document_, detail::child_path(path_of(key), std::to_string(i))});
  return sections;
}

const std::shared_ptr<Overview>& Section::overview() const { return document_->overview; }

std::vector<std::string> Section::named_groups() const {
  std::vector<std::string> labels;
  const std::function<void(const toml::node&, bool)> collect = [&](const toml::node& node, bool is_label) {
    if (const toml::table* table = node.as_table())
      for (const auto& [name, value] : *table) collect(value, name == "groups");
    else if (const toml::array* list = node.as_array())
      for (const toml::node& item : *list) collect(item, is_label);
    else if (is_label)
      labels.push_back(node.is_integer() ? std::to_string(node.as_integer()->get())
                                         : node.value_or(std::string()));
  };
  collect(document_->root, false);
  return labels;
}

Value Section::value(const ValueKey& key, std::string_view variables) const {
  return value_at(key, path_of(key), variables);
}

Value Section::value_at(const KeySpec& key, const std::string& path, std::string_view variables) const {
  const Entry entry(*this, *document_, key, path);
  if (entry.node->is_number() || entry.quantity(*entry.node))
    return {[number = entry.number(*entry.node)](const Arguments&) { return number; }, place(&key), ""};
  if (entry.node->is_string()) {
    const Expression formula =
        within(&key, [&] { return document_->expression(entry.node->as_string()->get(), variables); });
    return {formula, place(&key), formula.used_variables()};
  }
  if (!entry.node->is_table() || entry.node->as_table()->empty())
    entry.fail_type(*entry.node,
                    "a number, an expression in quotes, { re = ..., im = ... } or { table = \"file.csv\" }");

  const Section parts(document_, path);
  if (parts.has(detail::value_table)) {
    if (parts.has(detail::value_re) || parts.has(detail::value_im))
      fail(&key, "give either a table or re and im");
    const std::filesystem::path file = parts[detail::value_table];
    const auto columns = parts.optional(detail::value_column).value_or(std::vector<std::string>());
    return within(&key, [&] { return read_table_value(file, columns, variables, key.unit, place(&key)); });
  }
  if (parts.has(detail::value_column)) fail(&key, "a column needs its file; add table = \"file.csv\"");
  const Value re = parts.value(detail::value_re.in(key.unit), variables),
              im = parts.value(detail::value_im.in(key.unit), variables);
  return {[=](const Arguments& at) { return re(at) + Complex(0, 1) * im(at); }, "",
          re.variables() + im.variables(), re.is_complex() || !im.variables().empty() || im({}) != 0.0};
}

bool Section::is_list(const KeySpec& key) const {
  return has(key) && document_->find(path_of(key))->is_array();
}

std::optional<std::pair<std::filesystem::path, std::vector<std::string>>> Section::table_of(
    const ValueKey& key) const {
  if (!has(key) || !document_->find(path_of(key))->is_table()) return std::nullopt;
  const Section parts(document_, path_of(key));
  if (!parts.has(detail::value_table) || parts.has(detail::value_re) || parts.has(detail::value_im))
    return std::nullopt;
  return std::pair(parts[detail::value_table],
                   parts.optional(detail::value_column).value_or(std::vector<std::string>()));
}

std::vector<Value> Section::values(const VectorKey& key, std::string_view variables) const {
  const Entry entry(*this, *document_, key, path_of(key));
  const toml::array* const list = entry.node->as_array();
  if (list == nullptr || (list->size() != 3 && count_of(*list) != dimensions()))
    entry.fail_type(*entry.node, dimensions() == 2 ? "two values [x, y]" : "three values [x, y, z]");
  std::vector<Value> components;
  for (std::size_t axis = 0; axis < list->size(); ++axis)
    components.push_back(value_at(key, detail::child_path(path_of(key), std::to_string(axis)), variables));
  if (count_of(components) > dimensions()) {
    if (!components[2].variables().empty() || components[2]({}) != 0.0)
      fail(&key, "the case has two dimensions, so there is no z component; remove it");
    components.pop_back();
  }
  return components;
}

std::optional<std::string> Section::choice(const NumberKey& key) const {
  const Entry entry(*this, *document_, key, path_of(key));
  if (!entry.node->is_string() || entry.quantity(*entry.node)) return std::nullopt;
  if (std::ranges::count(key.choices, lower_case(trim(entry.node->as_string()->get()))) == 0) {
    if (entry.is_expression(*entry.node)) return std::nullopt;
    entry.fail_type(*entry.node,
                    fmt::format("\"{}\", or a number without quotes", join(key.choices, "\", \"")));
  }
  return entry.text(*entry.node);
}

std::optional<Section> Section::range(const NumbersKey& key) const {
  if (!has(key) || !document_->find(path_of(key))->is_table()) return std::nullopt;
  return Section(document_, path_of(key));
}

std::optional<std::vector<std::string>> Section::names_in(const TableKey& key) const {
  const toml::node* const node = document_->find(path_of(key));
  if (node == nullptr || !node->is_table()) return std::nullopt;
  std::vector<std::string> names;
  for (const auto& [name, value] : *node->as_table()) names.emplace_back(name.str());
  return names;
}

int Section::dimensions() const { return document_->dimensions; }

void Section::make_planar() const { document_->dimensions = 2; }

bool Section::is_stepped() const { return document_->is_stepped; }

int Section::level() const { return document_->level; }

void Section::make_stepped() const { document_->is_stepped = true; }

void Section::adopt_dimensions(const PointKey& key) const {
  if (is_planar(key)) make_planar();
}

bool Section::is_planar(const PointKey& key) const {
  const toml::node* const node = document_->find(path_of(key));
  return node != nullptr && node->is_array() && node->as_array()->size() == 2;
}

Vec3 Section::direction(const PointKey& key) const {
  const Vec3 unit = normalized((*this)[key]);
  if (!is_finite(unit) || norm(unit) == 0) fail(&key, "a direction needs a finite length above zero");
  return unit;
}

const KeySpec* Section::one_of(const KeyList& keys) const {
  KeyList given = keys;
  std::erase_if(given, [&](const KeySpec* key) { return !has(*key); });
  if (given.size() == 1) return given.front();
  std::vector<std::string> names;
  for (const KeySpec* key : given.empty() ? keys : given) names.emplace_back(key->name);
  if (given.empty()) fail(nullptr, "a key is missing; give one of {}", join(names));
  fail(given.back(), "{} exclude each other; keep one", join(names, " and "));
}

std::vector<std::string> read_names(const std::vector<Section>& entries, const TextKey& name) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const Section& entry : entries) {
    if (!taken.insert(composed(entry[name])).second)
      entry.fail(&name, "the name '{}' is taken by an earlier entry; choose another", entry[name]);
    names.push_back(entry[name]);
  }
  return names;
}

}  // namespace fieldline
