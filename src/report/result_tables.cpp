// Trees of results as HTML tables, with labels and units.

#include <fmt/core.h>

#include <map>

#include "base/units/units.hpp"
#include "case/errors.hpp"
#include "report/report.hpp"

namespace fieldline {
namespace {

constexpr int least_digits = 5;
constexpr std::size_t most_items = 6, most_matrix_rows = 10, most_columns = 12;

/// Keys whose members have names that the user gave.
struct Kind {
  std::string_view word;
  bool has_points = false;  ///< its quantities are lists over points
};
const std::map<std::string, Kind> kinds{{"boundaries", {"Boundary"}},    {"conductors", {"Conductor"}},
                                        {"excitations", {"Excitation"}}, {"far_fields", {"Far field", true}},
                                        {"gauges", {"Gauge", true}},     {"obstacles", {"Obstacle"}},
                                        {"phases", {"Phase"}},           {"probes", {"Probe", true}}};

using Cells = std::vector<std::string>;

/// Trees that stand in a tree of the same shape.
struct Statistics {
  Cells names, titles;  ///< the titles begin with that of the tree itself
};
const Statistics over_time{{"mean", "min", "max"}, {"At the end", "Mean", "Least", "Greatest"}};
const Statistics over_shapes{{"mean", "spread", "standard_error"},
                             {"As drawn", "Mean", "Spread", "Standard error"}};

const Statistics& statistics_in(const Json& tree) {
  static const Statistics none;
  return !tree.contains("mean") ? none : tree.contains("spread") ? over_shapes : over_time;
}

/// A number, a text or a list in a tree.
struct Leaf {
  const Json* node = nullptr;
  Json::json_pointer path;
  std::vector<Json::json_pointer> statistics;  ///< where its mean and the like may stand
  std::vector<std::string> owners, words;
  std::string_view unit;
  double size = 0;  ///< of the whole tensor, where this is an entry of one
  bool is_wanted = false, is_by_point = false, is_parameter = false;

  void descend(const std::string& key) {
    path /= key;
    for (Json::json_pointer& other : statistics) other /= key;
  }
  [[nodiscard]] std::string label() const { return join(words); }
};

bool is_list_of_trees(const Json& node) {
  return node.is_array() && !node.empty() && node.front().is_object();
}

/// The items of a list that each run has, with the parameters of their run.
Json flattened(const Json& runs, const Json::json_pointer& list) {
  Json all = Json::array();
  for (const Json& run : runs)
    for (const Json& item : run.value(list, Json::array())) {
      all.push_back({{"parameters", run.value("parameters", Json::object())}});
      all.back().update(item);
    }
  return all;
}

const Json& at_or_null(const Json& tree, const Json::json_pointer& path) {
  static const Json none;
  return tree.contains(path) ? tree[path] : none;
}

std::string format_with_error(double value, double error) {
  const Rounded shown(value, error);
  if (shown.last_place < -12)
    return fmt::format("{} ± {}", format_number(shown.value, digits_to_show(value, error / 10, 1)),
                       format_number(shown.error, 2));
  return replaced(
      fmt::format("{0:.{2}f} ± {1:.{2}f}", shown.value, shown.error, std::max(0, -shown.last_place)), "-",
      "−");
}

/// The parts of a vector that are rounding errors beside `size` show as 0.
std::string format_scaled(const Json& value, const Json& error, double factor, double size, int digits) {
  if (value.is_number_float() && largest_in(error) > 0)
    return format_with_error(value.get<double>() / factor, error.get<double>() / factor);
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_integer() && factor == 1) return value.dump();
  if (value.is_number() && std::isfinite(value.get<double>())) {
    const double number = value.get<double>(),
                 last = size > 0 ? std::pow(10.0, std::floor(std::log10(size)) - digits) : 1;
    return format_number(std::round(number / last) * last / factor, digits);
  }
  if (!value.is_array()) return "–";
  Cells items;
  for (std::size_t n = 0; n < std::min(value.size(), most_items); ++n)
    items.push_back(format_scaled(value[n], child_of(error, "", n), factor, size, digits));
  if (value.size() > most_items) items.push_back(fmt::format("and {} more", value.size() - most_items));
  return items.size() == 1 ? items[0] : items.empty() ? "none" : fmt::format("({})", join(items));
}

/// In the unit that suits `size`.
std::string format_value(const Json& value, const Json& error, std::string_view unit, double size,
                         int digits = least_digits) {
  const ScaledUnit scaled(unit, value.is_number_integer() && unit.empty() ? 1 : size);
  const std::string numbers = format_scaled(value, error, scaled.factor, size, digits);
  return listed({numbers, numbers == "–" ? "" : scaled.text}, " ");
}

/// The first `text_columns` are set to the left, and the others to the right. Columns without any text go.
std::string format_table(const Cells& titles, const std::vector<Cells>& rows, std::size_t text_columns) {
  if (rows.empty()) return {};
  std::vector<bool> is_used(titles.size());
  for (const Cells& row : rows)
    for (std::size_t n = 0; n < row.size(); ++n) is_used[n] = is_used[n] || !row[n].empty();
  const auto format_row = [&](const Cells& cells, std::string_view tag) {
    std::string text;
    for (std::size_t n = 0; n < cells.size(); ++n)
      if (is_used[n])
        text += fmt::format("<{0}{1}>{2}</{0}>", tag, n < text_columns ? "" : " class=\"number\"",
                            escape_xml(cells[n]));
    return fmt::format("<tr>{}</tr>\n", text);
  };
  std::string text = listed(titles).empty() ? "" : format_row(titles, "th");
  for (const Cells& row : rows) text += format_row(row, "td");
  return fmt::format("<div class=\"table\"><table>\n{}</table></div>\n", text);
}

std::string format_omission(std::size_t shown, std::size_t all, std::string_view what) {
  return shown < all ? fmt::format("<p class=\"note\">These are {} of {} {}; summary.json has all.</p>\n",
                                   shown, all, what)
                     : "";
}

/// A small drop must show beside the pressure of the atmosphere.
int digits_of_pressures(std::span<const Leaf> leaves) {
  Bounds range;
  for (const Leaf& leaf : leaves)
    if (leaf.unit == "Pa" && leaf.node->is_number()) range.add(Vec3{leaf.node->get<double>()});
  return std::min(10, digits_to_show(range.upper.x, (range.upper.x - range.lower.x) / 100, least_digits));
}

/// With one unit where the numbers are within a factor of 1000, and with the digits that tell frequencies
/// apart.
Cells format_column(std::span<const Json> values, std::span<const Json> errors, std::string_view unit) {
  double least = Bounds::infinity, most = 0, closest = Bounds::infinity;
  for (std::size_t n = 0; n < values.size(); ++n) {
    least = std::min(least, largest_in(values[n]));
    most = std::max(most, largest_in(values[n]));
    if (n > 0 && unit == "Hz")
      closest = std::min(closest, std::abs(largest_in(values[n]) - largest_in(values[n - 1])));
  }
  Cells cells;
  for (const Json& value : values) {
    const double size = largest_in(value);
    const bool is_shared = most < 1000 * least && unit != "Hz";
    cells.push_back(format_value(value, errors[cells.size()], unit, is_shared ? most : size,
                                 digits_to_show(size, closest, least_digits)));
  }
  return cells;
}

class TreeTables {
 public:
  /// Without `wanted`, all.
  TreeTables(const std::vector<std::string>* wanted, std::size_t most_rows)
      : wanted_(wanted), most_rows_(most_rows) {}

  [[nodiscard]] std::string format(const Json& tree, const Json& given_errors) const {
    const Json errors = in_shape_of(tree, given_errors);
    std::string text;
    std::vector<Leaf> leaves = leaves_of(tree);
    std::erase_if(leaves, [&](const Leaf& leaf) {
      if (is_list_of_trees(*leaf.node)) text += format_list(leaf, *leaf.node, errors[leaf.path]);
      return is_list_of_trees(*leaf.node) || !leaf.is_wanted;
    });
    // What the user has named comes before what holds for the whole.
    if (wanted_ != nullptr)
      std::stable_partition(leaves.begin(), leaves.end(),
                            [](const Leaf& leaf) { return !leaf.owners.empty(); });
    const bool is_averaged =
        std::ranges::any_of(leaves, [](const Leaf& leaf) { return !leaf.statistics.empty(); });
    Cells titles = !is_averaged ? Cells(1) : tree.contains("spread") ? over_shapes.titles : over_time.titles;
    titles.insert(titles.begin(), 2, "");
    const int pressure_digits = digits_of_pressures(leaves);
    std::vector<Cells> rows;
    for (const Leaf& leaf : std::span(leaves).first(std::min(leaves.size(), most_rows_))) {
      std::vector<Json::json_pointer> paths{leaf.path};
      std::ranges::copy_if(leaf.statistics, std::back_inserter(paths),
                           [&](const Json::json_pointer& path) { return tree.contains(path); });
      double size = leaf.size;
      for (const Json::json_pointer& path : paths)
        size = std::max({size, largest_in(tree[path]), largest_in(errors[path])});
      const bool repeats = !rows.empty() && leaf.owners == leaves[rows.size() - 1].owners;
      Cells& row = rows.emplace_back(Cells{repeats                                ? ""
                                           : leaf.owners.empty() && !rows.empty() ? "Overall"
                                                                                  : join(leaf.owners),
                                           leaf.label()});
      for (const Json::json_pointer& path : paths)
        row.push_back(format_value(tree[path], errors[path], leaf.unit, size,
                                   leaf.unit == "Pa" ? pressure_digits : least_digits));
      row.resize(titles.size());
    }
    return text + format_table(titles, rows, 2) + format_omission(rows.size(), leaves.size(), "results");
  }

 private:
  /// `kind` is set where the node's keys are names.
  void collect(const Json& node, const Leaf& at, const Kind* kind, std::vector<Leaf>& leaves) const {
    if (at.is_by_point && node.is_array() && node.size() > 1 && node.size() <= most_items) {
      for (std::size_t n = 0; n < node.size(); ++n) {
        leaves.push_back(at);
        leaves.back().descend(std::to_string(n));
        leaves.back().node = &node[n];
        leaves.back().owners.push_back(fmt::format("point {}", n));
      }
      return;
    }
    if (!node.is_object()) {
      leaves.emplace_back(at).node = &node;
      if (wanted_ != nullptr && node.is_array() && node.size() > most_items) leaves.back().is_wanted = false;
      return;
    }
    const Cells statistic_names = kind == nullptr ? statistics_in(node).names : Cells();
    for (const auto& item : node.items()) {
      const std::string& key = item.key();
      if (std::ranges::count(statistic_names, key) > 0) continue;
      Leaf next = at;
      for (const std::string& name : statistic_names) next.statistics.push_back(at.path / name);
      next.descend(key);
      if (at.path.to_string() == "/parameters") {  // they keep the names that the user gave
        next.words = {key};
        next.is_wanted = next.is_parameter = true;
        leaves.emplace_back(next).node = &item.value();
        continue;
      }
      const bool is_kind = kind == nullptr && at.words.empty() && kinds.contains(key);
      if (kind != nullptr) {
        next.owners.push_back(fmt::format(
            "{} “{}”", at.owners.empty() ? std::string(kind->word) : lower_case(kind->word), key));
        next.is_by_point = kind->has_points;
      } else if (!is_kind) {
        // The members of a quantity are its parts, such as "xx" or a phase, unless they are quantities too.
        const QuantityName name(key);
        const bool is_part = !at.words.empty() && (!at.unit.empty() || name.unit.empty());
        next.words.push_back(is_part ? key : at.words.empty() ? name.label : lower_case(name.label));
        if (!is_part) next.unit = name.unit;
        if (is_part && key.size() == 2 && key.find_first_not_of("xyz") == std::string::npos)
          next.size = largest_in(node);
        next.is_wanted =
            at.is_wanted || wanted_ == nullptr || (at.words.empty() && std::ranges::count(*wanted_, key) > 0);
      }
      collect(item.value(), next, is_kind ? &kinds.at(key) : nullptr, leaves);
    }
  }

  [[nodiscard]] std::vector<Leaf> leaves_of(const Json& tree) const {
    std::vector<Leaf> leaves;
    if (tree.is_object()) collect(tree, Leaf(), nullptr, leaves);
    return leaves;
  }

  /// A row for each item, or for evenly spaced ones.
  [[nodiscard]] std::string format_list(const Leaf& list, const Json& items, const Json& errors) const {
    const std::size_t count = std::min(items.size(), most_rows_);
    Cells titles;
    std::vector<Cells> rows(count);
    std::size_t all_columns = 0, shown_columns = 0;
    std::string inner;
    bool has_results = false;
    for (const Leaf& column : leaves_of(items.front())) {
      if (is_list_of_trees(*column.node) && items.front().contains("parameters"))
        inner += format_list(column, flattened(items, column.path), flattened(errors, column.path));
      if (!column.is_wanted || is_list_of_trees(*column.node)) continue;
      const auto values_at = [&](const Json& source, const Json::json_pointer& path) {
        std::vector<Json> values;
        for (std::size_t row = 0; row < count; ++row)
          values.push_back(
              at_or_null(source[row * (items.size() - 1) / std::max<std::size_t>(count - 1, 1)], path));
        return values;
      };
      const auto says_nothing = [](const Json& value) {
        return !value.is_boolean() && largest_in(value) == 0;
      };
      if (wanted_ != nullptr && !column.is_parameter &&
          std::ranges::all_of(values_at(items, column.path), says_nothing))
        continue;
      if (++all_columns > (wanted_ != nullptr ? most_columns : 4 * most_columns)) continue;
      ++shown_columns;
      has_results = has_results || !column.is_parameter;
      const auto add_column = [&](std::string title, const Json::json_pointer& path) {
        titles.push_back(std::move(title));
        for (std::size_t row = 0;
             std::string & cell : format_column(values_at(items, path), values_at(errors, path), column.unit))
          rows[row++].push_back(std::move(cell));
      };
      add_column(listed({column.label(), join(column.owners)}, ": "), column.path);
      for (std::size_t n = 0; n < column.statistics.size() && items.front().contains("spread"); ++n)
        if (items.front().contains(column.statistics[n]))
          add_column(over_shapes.titles[n + 1], column.statistics[n]);
    }
    if (!has_results && !inner.empty()) return inner;
    return fmt::format("<h3>{}</h3>\n", escape_xml(listed({list.label(), join(list.owners)}, ": "))) +
           format_table(titles, rows, 0) + format_omission(count, items.size(), "rows") +
           format_omission(shown_columns, all_columns, "columns") + inner;
  }

  const std::vector<std::string>* wanted_;
  std::size_t most_rows_;
};

std::string format_matrix(const Table& table, const Json& values, const Json& errors) {
  const QuantityName name(table.columns[0]);
  const std::size_t size = std::min(table.rows.size(), most_matrix_rows);
  Cells titles(table.columns.begin(), table.columns.begin() + static_cast<int>(size) + 1);
  const ScaledUnit unit(name.unit, std::get<double>(table.rows.at(0)[1]));
  titles[0] = fmt::format("{} ({})", name.label, unit.text);
  std::vector<Cells> rows;
  for (const std::vector<Table::Cell>& cells : std::span(table.rows).first(size)) {
    Cells& row = rows.emplace_back(1, std::get<std::string>(cells[0]));
    for (std::size_t n = 0, i = rows.size() - 1; n < size; ++n)
      row.push_back(format_scaled(values[i][n], child_of(child_of(errors, "", i), "", n), unit.factor,
                                  largest_in(values[i][n]), least_digits));
  }
  return format_table(titles, rows, 1) + format_omission(size, table.rows.size(), "rows and columns");
}

}  // namespace

std::string format_answer_tables(const Result& result) {
  std::vector<std::string> wanted = result.answers;
  std::string text;
  for (const Table& table : result.tables)
    if (is_matrix_table(table) && std::erase(wanted, table.columns[0]) > 0)
      text += format_matrix(table, result.results[table.columns[0]],
                            child_of(result.errors, table.columns[0], 0));
  if (result.results.contains("spread")) wanted = result.answers;  // a matrix has no place for its statistics
  return text +
         TreeTables(result.answers.empty() ? nullptr : &wanted, 30).format(result.results, result.errors);
}

std::string format_tree_tables(const Json& tree, const Json& errors) {
  return TreeTables(nullptr, 300).format(tree, errors);
}

}  // namespace fieldline
