#include "case/tables/points_table.hpp"

#include <map>

#include "base/units/unit_conversion.hpp"
#include "case/tables/columns.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::detail {
namespace {

/// How surely a title is that of the coordinate: "X (mm)" before "Position X" before "Sensor X", and "Normal
/// X" not at all.
int claim_to_axis(const std::string& title, int axis) {
  const std::string letter{"xyz"[axis]};
  if (lower_case(title) == fmt::format("points:{}", axis) || lower_case(title) == 'p' + letter) return 3;
  if (!mentions(title, letter) ||
      mentions(title, "n|norm[a-z]*|vel[a-z]*|v|u|disp[a-z]*|force|field|err[a-z]*|std|rot[a-z]*"))
    return 0;
  const std::string bare = title.substr(0, title.find_first_of("([/"));
  const std::size_t rest = bare.find_first_not_of(" _", 1);
  if (mentions(bare, '^' + letter) && (rest == std::string::npos || is_common_unit(bare.substr(rest))))
    return 4;
  return mentions(title, "pos[a-z]*|coord[a-z]*|points?|loc[a-z]*") ? 3
         : mentions(title, "dir[a-z]*")                             ? 1
                                                                    : 2;
}

const CsvFile::Column* column_of_axis(const CsvFile& table, int axis) {
  std::map<int, std::vector<const CsvFile::Column*>> by_claim;
  for (const CsvFile::Column& column : table.columns)
    if (const int claim = claim_to_axis(column.title, axis); claim > 0) by_claim[claim].push_back(&column);
  if (by_claim.empty()) return nullptr;
  const auto& best = by_claim.rbegin()->second;
  if (best.size() > 1)
    throw InputError("{}: several of the columns {} may be {}; list the coordinates' titles in `column`",
                     table.name, listed_titles(table), "xyz"[axis]);
  return best.front();
}

}  // namespace

std::vector<Vec3> read_points_table(const std::filesystem::path& path, std::span<const std::string> labels,
                                    int dimensions, std::optional<int> spare_axis) {
  const CsvFile table = read_csv(path);
  std::vector<const CsvFile::Column*> columns;
  for (const std::string& label : labels) columns.push_back(&column_called(table, label));
  for (const CsvFile::Column& column : table.columns)
    if (labels.empty() && !table.has_titles && column.has_figures) columns.push_back(&column);
  const auto has_point = [](const std::string& cell) { return cell.find('.') != std::string::npos; };
  if (!table.has_titles && table.rows.size() > 1 &&
      table.rows[0].cells == std::vector<std::string>{"0", "1", "2"} &&
      std::ranges::all_of(table.rows[1].cells, has_point))
    throw InputError(
        "{}:{}: 0,1,2 may be a point or the titles that pandas writes; put x,y,z above it or in its place",
        table.name, table.rows[0].line);
  std::vector<int> axes = indices(dimensions);
  if (count_of(columns) < dimensions) std::erase(axes, spare_axis);
  if (columns.empty())
    for (const int axis : axes) columns.push_back(column_of_axis(table, axis));
  if (columns.size() != axes.size() || std::ranges::count(columns, nullptr) > 0)
    throw InputError("{}:{}: expected columns called {} columns without a header; or list them in `column`",
                     table.name, table.rows.front().line,
                     dimensions == 2 ? "x and y, or two" : "x, y and z, or three");
  const std::vector<std::vector<double>> coordinates = numbers_in(table, columns, "m");
  std::vector<Vec3> points(table.rows.size());
  for (std::size_t row = 0; row < points.size(); ++row)
    for (std::size_t n = 0; n < axes.size(); ++n) points[row][axes[n]] = coordinates[n][row];
  return points;
}

}  // namespace fieldline::detail
