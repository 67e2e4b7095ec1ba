#include "study/run_comparison.hpp"

#include <set>

#include "base/units/units.hpp"

namespace fieldline {
namespace {

/// Longer lists, such as the points of a plane, have tables of their own.
constexpr std::size_t longest_list = 100;
/// More cannot be told apart in one plot.
constexpr std::size_t most_curves = 12;
constexpr int most_frequencies = 4;

using Path = std::vector<std::string>;

void for_each_number(const Json& node, Path& path, const std::function<void(const Path&, double)>& visit) {
  if (node.is_number() || node.is_boolean() || node.is_null())
    return visit(path, node.is_null()      ? NAN
                       : node.is_boolean() ? (node.get<bool>() ? 1 : 0)
                                           : node.get<double>());
  if (!node.is_structured() || (node.is_array() && node.size() > longest_list)) return;
  for (const auto& item : node.items()) {
    path.push_back(item.key());
    for_each_number(item.value(), path, visit);
    path.pop_back();
  }
}

/// A column for each number that any run has.
Table table_of_runs(const Json& runs, std::vector<Path>& paths) {
  Table table{"runs", {}};
  std::map<Path, std::size_t> columns;
  for (const Json& run : runs) {
    std::vector<Table::Cell>& row = table.rows.emplace_back();
    Path root;
    for_each_number(run, root, [&](const Path& path, double value) {
      const auto [column, is_new] = columns.try_emplace(path, paths.size());
      if (is_new) table.columns.push_back(path[0] == "parameters" ? path[1] : join(path, "."));
      if (is_new) paths.push_back(path);
      row.resize(paths.size(), double{NAN});
      row[column->second] = value;
    });
  }
  for (std::vector<Table::Cell>& row : table.rows) row.resize(paths.size(), double{NAN});
  return table;
}

/// One curve for each combination of the other swept parameters, unless the number never changes.
std::vector<Curve> curves_against(const std::string& name, std::span<const std::string> swept,
                                  const Json& runs, const Table& table, std::size_t column) {
  Path others(swept.begin(), swept.end());
  std::erase(others, name);
  std::map<std::string, std::map<double, double>> points;
  std::set<double> values;
  for (std::size_t row = 0; row < runs.size(); ++row) {
    const auto parameters = runs[row]["parameters"].get<NamedNumbers>();
    const double value = points[label_of(parameters, others)][parameters.at(name)] =
        std::get<double>(table.rows[row][column]);
    if (std::isfinite(value)) values.insert(value);
  }
  std::vector<Curve> curves;
  for (const auto& [label, own] : points) {
    if (values.size() < 2 || own.size() < 2) continue;
    curves.push_back({label});
    for (const auto& [x, y] : own) curves.back().add(x, y);
  }
  return curves;
}

void plot_against(const std::string& name, std::span<const std::string> swept, const Table& table,
                  std::span<const Path> paths, Result& whole) {
  for (const std::string& quantity : whole.answers)
    for (std::size_t column = 0; column < paths.size(); ++column) {
      const Path& path = paths[column];
      const auto found = std::ranges::find(path, quantity);
      if (found == path.end() || path[0] == "parameters") continue;
      std::string frequency;
      if (const Json& first = whole.results["runs"][0]; path[0] == "sweep" && first["sweep"].size() > 1) {
        const int index = std::stoi(path[1]), count = count_of(first["sweep"]);
        if (index >= count || (count - 1 - index) % pieces(count, most_frequencies) != 0) continue;
        frequency = format_quantity(first["sweep"][index]["frequency_hz"], "Hz");
      }
      const std::string owner = join(Path(path.begin() + (path[0] == "sweep" ? 2 : 0), found), "."),
                        entry = join(Path(found + 1, path.end()), ", ");
      for (Curve& curve : curves_against(name, swept, whole.results["runs"], table, column)) {
        curve.label = listed({entry.empty() ? "" : fmt::format("[{}]", entry), frequency, curve.label});
        Plot& plot = whole.plot({name, quantity, owner});
        if (plot.curves.size() < most_curves) plot.curves.push_back(std::move(curve));
      }
    }
}

void add_rows(Table table, const NamedNumbers& parameters, std::span<const std::string> swept,
              Result& whole) {
  table.columns.insert(table.columns.begin(), swept.begin(), swept.end());
  Table& all = whole.table(table.name, {});
  // Runs may differ in their columns, and a title may stand twice.
  std::multimap<std::string, std::size_t> unused;
  for (const std::string& title : all.columns) unused.emplace(title, unused.size());
  std::vector<std::size_t> places;
  for (const std::string& title : table.columns) {
    const auto found = unused.lower_bound(title);
    const bool is_new = found == unused.end() || found->first != title;
    places.push_back(is_new ? all.columns.size() : unused.extract(found).mapped());
    if (is_new) all.columns.push_back(title);
  }
  for (std::vector<Table::Cell>& row : all.rows) row.resize(all.columns.size(), double{NAN});
  for (std::vector<Table::Cell>& cells : table.rows) {
    std::vector<Table::Cell>& row = all.rows.emplace_back(all.columns.size(), double{NAN});
    for (std::size_t n = 0; n < swept.size(); ++n) row[places[n]] = parameters.at(swept[n]);
    for (std::size_t n = 0; n < cells.size(); ++n) row[places[swept.size() + n]] = std::move(cells[n]);
  }
}

}  // namespace

std::string label_of(const NamedNumbers& parameters, std::span<const std::string> names) {
  std::vector<std::string> parts;
  for (const std::string& name : names) parts.push_back(fmt::format("{} = {}", name, parameters.at(name)));
  return join(parts);
}

Warnings merged_warnings(std::span<const Warnings> of_runs, const ParameterSets& parameters) {
  const std::vector<NamedNumbers>& sets = parameters.sets;
  std::map<std::string, std::set<int>> runs_with;
  for (int run = 0; run < count_of(of_runs); ++run)
    for (const Warning& warning : of_runs[run]) runs_with[warning].insert(run);
  Warnings merged;
  for (int run = 0; run < count_of(of_runs); ++run)
    for (const Warning& warning : of_runs[run]) {
      const std::set<int> runs = std::exchange(runs_with[warning], {});
      if (runs.empty()) continue;
      std::vector<std::string> shared = parameters.swept;
      for (const int other : runs)
        std::erase_if(shared,
                      [&](const std::string& name) { return sets[other].at(name) != sets[run].at(name); });
      const auto is_alike = [&](const NamedNumbers& set) {
        return std::ranges::all_of(
            shared, [&](const std::string& name) { return set.at(name) == sets[run].at(name); });
      };
      if (runs.size() == sets.size())
        merged.push_back(warning);
      else if (std::ranges::count_if(sets, is_alike) == std::ssize(runs))
        merged.push_back(warning.about("With " + label_of(sets[run], shared)));
      else
        for (const int other : runs)
          merged.push_back(warning.about("With " + label_of(sets[other], parameters.swept)));
    }
  sort_by_severity(merged);
  return merged;
}

void add_run(Result run, const NamedNumbers& parameters, std::span<const std::string> swept, bool is_shown,
             Result& whole) {
  const std::string label = label_of(parameters, swept);
  whole.precision = run.precision;
  whole.steps += run.steps;
  whole.elements = std::max(whole.elements, run.elements);
  whole.unknowns = std::max(whole.unknowns, run.unknowns);
  whole.answers = run.answers;
  whole.method["runs"].push_back({{"parameters", parameters}});
  whole.method["runs"].back().update(run.method);
  whole.results["runs"].push_back({{"parameters", parameters}});
  whole.results["runs"].back().update(run.results);
  whole.errors["runs"].push_back(std::move(run.errors));
  for (const std::string& sentence : run.missed)
    whole.missed.push_back(fmt::format("with {}, {}", label, sentence));
  for (const Warning& warning : run.warnings) whole.warnings.push_back(warning.about("With " + label));
  for (Table& table : run.tables) add_rows(std::move(table), parameters, swept, whole);
  std::ranges::move(run.grids, std::back_inserter(whole.grids));
  std::ranges::move(run.files, std::back_inserter(whole.files));
  if (!is_shown) return;
  for (Scene& scene : run.scenes) {
    scene.caption = listed({scene.caption, "with " + label});
    whole.scenes.push_back(std::move(scene));
  }
  for (Plot& plot : run.plots)
    for (Curve& curve : plot.curves) {
      const std::string own = std::exchange(curve.label, label);
      whole.plot({plot.x, plot.y, listed({plot.subject, own}), plot.style})
          .curves.push_back(std::move(curve));
    }
}

void compare_runs(Result& whole, std::span<const std::string> swept) {
  std::vector<Path> paths;
  const Table table = table_of_runs(whole.results["runs"], paths);
  std::vector<Plot> of_runs = std::exchange(whole.plots, {});
  whole.plot_places.clear();
  for (const std::string& name : swept) plot_against(name, swept, table, paths, whole);
  std::ranges::move(of_runs, std::back_inserter(whole.plots));
  whole.tables.insert(whole.tables.begin(), table);
  if (!whole.answers.empty()) whole.answers.emplace_back("parameters");
}

}  // namespace fieldline
