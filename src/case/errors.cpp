#include "case/errors.hpp"

#include <unordered_map>

namespace fieldline {
namespace {

/// Longer lists, such as the points of a plane, have tables of their own.
constexpr std::size_t longest_tabulated = 100;

void visit_quantities(const Json& results, const Json& errors, ResultPath& path,
                      const QuantityVisitor& visit) {
  if (!results.is_object() && !(results.is_array() && !results.empty() && results.front().is_object()))
    return visit(path, results, errors);
  for (std::size_t index = 0; const auto& item : results.items()) {
    path.push_back(item.key());
    visit_quantities(item.value(), child_of(errors, item.key(), index++), path, visit);
    path.pop_back();
  }
}

class ErrorIndex {
 public:
  /// An empty `path` keeps them out of the table.
  void add(const std::string& path, const Json& value, const Json& error) {
    if (value.is_number_float() && error.is_number() && std::isfinite(error.get<double>())) {
      double& known = by_value_[value.get<double>()];
      known = std::max(known, error.get<double>());
      if (!path.empty()) table.rows.push_back({path, value.get<double>(), error.get<double>()});
    }
    if (!value.is_array()) return;
    const bool is_listed = !path.empty() && value.size() <= longest_tabulated;
    for (std::size_t n = 0; n < value.size(); ++n)
      add(is_listed ? fmt::format("{}.{}", path, n) : "", value[n], child_of(error, "", n));
  }

  /// Tables repeat the results to the last bit. None unless this is a column of results with errors.
  [[nodiscard]] std::vector<double> errors_of(const Table& source, std::size_t column) const {
    std::vector<double> errors;
    bool has_error = false;
    std::size_t strangers = 0;
    for (const std::vector<Table::Cell>& row : source.rows) {
      const double* const value = std::get_if<double>(&row[column]);
      if (value == nullptr) return {};
      const auto found = std::isfinite(*value) ? by_value_.find(*value) : by_value_.end();
      errors.push_back(found == by_value_.end() ? NAN : found->second);
      strangers += std::isfinite(*value) && found == by_value_.end() ? 1 : 0;
      has_error = has_error || (*value != 0 && errors.back() > 0);
    }
    return has_error && 2 * strangers <= errors.size() ? errors : std::vector<double>();
  }

  Table table{"errors", {"result", "value", "error"}};

 private:
  std::unordered_map<double, double> by_value_;
};

}  // namespace

const Json& child_of(const Json& tree, const std::string& name, std::size_t index) {
  static const Json none;
  if (!tree.is_object()) return tree.is_array() && index < tree.size() ? tree[index] : none;
  // Trees of one shape have it at the same index, which saves the search.
  const auto& members = tree.get_ref<const Json::object_t&>();
  if (const auto same = members.begin() + static_cast<std::ptrdiff_t>(std::min(index, members.size()));
      same != members.end() && same->first == name)
    return same->second;
  return tree.contains(name) ? tree[name] : none;
}

Json in_shape_of(const Json& results, const Json& errors) {
  if (!results.is_structured())
    return results.is_number() && std::isfinite(results.get<double>()) && errors.is_number() &&
                   std::isfinite(errors.get<double>())
               ? errors
               : Json();
  Json shaped = results;
  for (std::size_t index = 0; const auto& item : shaped.items())
    item.value() = in_shape_of(item.value(), child_of(errors, item.key(), index++));
  return shaped;
}

Json errors_by(const Json& results, const std::function<double(double)>& error) {
  if (!results.is_structured())
    return results.is_number_float() ? Json(error(results.get<double>())) : Json();
  Json errors = results;
  for (Json& item : errors) item = errors_by(item, error);
  return errors;
}

Json with_zeros(const Json& results, const Json& errors) {
  if (!results.is_structured()) return results.is_number_float() && errors.is_number() ? errors : Json();
  Json filled = results;
  for (std::size_t index = 0; const auto& item : filled.items()) {
    // One error for a whole holds for its parts.
    const Json& own = errors.is_structured() ? child_of(errors, item.key(), index) : errors;
    const bool is_missing = own.is_null() && errors.is_object() && !errors.contains(item.key());
    item.value() = with_zeros(item.value(), is_missing ? Json(0.0) : own);
    ++index;
  }
  return filled;
}

Json::json_pointer pointer_to(const ResultPath& path) {
  Json::json_pointer place;
  for (const std::string& name : path) place /= name;
  return place;
}

double largest_in(const Json& tree) {
  double largest = tree.is_number() && std::isfinite(tree.get<double>()) ? std::abs(tree.get<double>()) : 0;
  if (tree.is_structured())
    for (const Json& item : tree) largest = std::max(largest, largest_in(item));
  return largest;
}

void for_each_quantity(const Json& results, const Json& errors, const QuantityVisitor& visit) {
  ResultPath root;
  visit_quantities(results, errors, root, visit);
}

void tabulate_errors(Result& result) {
  ErrorIndex index;
  for_each_quantity(result.results, result.errors,
                    [&](const ResultPath& path, const Json& value, const Json& error) {
                      index.add(join(path, "."), value, error);
                    });
  if (index.table.rows.empty()) return;
  std::vector<Table> added{index.table};
  for (Table& table : result.tables) {
    const bool is_matrix = is_matrix_table(table);
    if (table.columns.empty() || std::ranges::count(table.columns, "time_s") > 0) continue;
    if (is_matrix) added.emplace_back(table).name += "_error";
    for (std::size_t column = 0, count = table.columns.size(); column < count; ++column) {
      const std::vector<double> errors = index.errors_of(table, column);
      if (!errors.empty() && !is_matrix) table.columns.push_back(table.columns[column] + "_error");
      for (std::size_t row = 0; row < errors.size(); ++row)
        (is_matrix ? added.back().rows[row][column] : table.rows[row].emplace_back()) = errors[row];
    }
  }
  std::ranges::move(added, std::back_inserter(result.tables));
}

Rounded::Rounded(double its_value, double its_error)
    : last_place(static_cast<int>(std::floor(std::log10(std::max(its_error, 1e-15 * std::abs(its_value))))) -
                 1) {
  const double last = std::pow(10.0, last_place);
  value = std::round(its_value / last) * last + 0.0;  // without the sign of a zero
  error = std::ceil(its_error / last * (1 - 1e-12)) * last;
}

}  // namespace fieldline
