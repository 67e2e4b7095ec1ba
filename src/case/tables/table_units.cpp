#include "base/units/unit_conversion.hpp"
#include "case/tables/columns.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::detail {
namespace {

using Column = CsvFile::Column;
using Parts = std::span<const Column* const>;

bool holds_units(const CsvFile& file, const Column& column) {
  const auto is_unit_row = [&](const CsvFile::Row& row) {
    return row[column].empty() || is_common_unit(row[column]);
  };
  // Under another title they may be names or initials, such as "in" and "MM".
  const auto is_plain = [&](const CsvFile::Row& row) {
    return row[column] != "in" && row[column] == lower_case(row[column]);
  };
  return !column.has_figures &&
         (mentions(column.title, "units?|uom|einheit") ||
          (std::ranges::all_of(file.rows, is_unit_row) &&
           (column.title.empty() || (column.index > 0 && std::ranges::all_of(file.rows, is_plain)))));
}

/// Whether its title begins with that of the other, as "p_unit" does.
bool is_named_after(const Column& units, const Column& column) {
  const std::size_t size = column.title.size();
  return size > 0 && units.title.size() > size && units.title.starts_with(column.title) &&
         (std::islower(units.title[size] & 0xFF) == 0);
}

/// One that is named after the column. Or else the next on its right, or one before all numbers.
const Column* unit_column_of(const CsvFile& file, const Column& column, Parts parts, std::string_view unit,
                             bool is_titled) {
  const Column *found = nullptr, *last_figures = nullptr;
  for (const Column& other : file.columns) {
    if (other.has_figures) last_figures = &other;
    if (!holds_units(file, other)) continue;
    if (is_named_after(other, column)) return &other;
    const bool is_anothers =
        std::ranges::any_of(file.columns, [&](const Column& owner) { return is_named_after(other, owner); });
    if (is_anothers || (last_figures != nullptr && other.index < column.index) ||
        (found != nullptr && found->index > column.index))
      continue;
    const std::string_view first = (*std::ranges::find_if(
        file.rows, [&](const CsvFile::Row& row) { return !row[other].empty(); }))[other];
    const bool is_adjacent = std::ranges::count(parts, last_figures) > 0,
               fits = unit_factor(first, unit).has_value();
    if (fits && last_figures != nullptr && !is_adjacent && !is_titled)
      throw InputError(
          "the units in column {} may be its own or only those of column {}; put its unit in its title",
          other.index + 1, last_figures->index + 1);
    if (is_adjacent || (last_figures == nullptr && (fits || !is_unit(first)))) found = &other;
  }
  return found;
}

void require_peak_value(const CsvFile& file, const Column& column, std::string_view unit) {
  const std::string words =
      unit == "Pa s/m" ? "db[a-z]*|normali[sz]ed|(rho|ρ)0?c?0?|z0" : "db[a-z]*|rms|normali[sz]ed";
  if (mentions(column.title + ' ' + column.unit, words) ||
      ((!file.has_titles || unit == "Pa s/m") &&
       mentions(join(file.preamble), file.has_titles ? "normali[sz]ed" : words)))
    throw InputError("it is a level, an RMS value or normalised; convert it to a peak value in the SI unit");
}

ColumnNumbers read_part(const CsvFile& file, const Column& column, Parts parts, std::string_view unit) {
  const std::vector<CsvFile::Figure> figures = file.figures_in(column);
  const std::string name = column.title.empty() ? fmt::format("column {}", column.index + 1)
                                                : fmt::format("the column '{}'", valid_utf8(column.title));
  Factor titled, common;
  const Column* units = nullptr;
  with_place(file.name + ": " + name, [&] {
    require_peak_value(file, column, unit);
    titled = factor_in_heading(column, unit);
    common = titled;
    units = unit_column_of(file, column, parts, unit, titled.has_value());
    if (!common && units == nullptr) common = factor_in_preamble(file, column, unit);
    if (!common && units == nullptr && parts.size() > 1) common = factor_in_heading(*parts.back(), unit);
  });
  const auto has_own_unit = [](const CsvFile::Figure& figure) { return !figure.unit.empty(); };
  ColumnNumbers numbers{{}, common || units != nullptr || std::ranges::any_of(figures, has_own_unit)};
  for (std::size_t n = 0; n < figures.size(); ++n) {
    const bool is_beside = figures[n].unit.empty() && units != nullptr;
    const std::string_view own = is_beside ? file.rows[n][*units] : figures[n].unit;
    const auto place = [&] { return fmt::format("{}:{}: {}", file.name, file.rows[n].line, name); };
    Factor factor = own.empty() ? common : unit_factor(own, unit);
    if (!factor && is_beside) factor = titled;
    if (!factor && !own.empty())
      factor = with_place(place(), [&] { return required_unit_factor(own, unit); });
    if (!factor && numbers.has_unit && figures[n].number != 0)
      throw InputError("{} has a unit in other rows, but not here; add it", place());
    if (titled && std::abs(factor.value_or(1) / *titled - 1) > 1e-9)
      throw InputError("{} has the unit '{}' here, but another in its title; remove one", place(), own);
    numbers.values.push_back(converted(figures[n].number, factor.value_or(1)));
  }
  return numbers;
}

}  // namespace

ColumnNumbers numbers_in(const CsvFile& file, const Column& column, std::string_view unit) {
  return read_part(file, column, std::array{&column}, unit);
}

std::vector<std::vector<double>> numbers_in(const CsvFile& file, const std::vector<const Column*>& parts,
                                            std::string_view unit) {
  std::vector<std::vector<double>> all;
  std::size_t with_unit = 0;
  for (const Column* column : parts) {
    ColumnNumbers numbers = read_part(file, *column, parts, unit);
    with_unit += numbers.has_unit ? 1 : 0;
    all.push_back(std::move(numbers.values));
  }
  const auto is_converted = [&](const Column* column) {
    return factor_in_heading(*column, unit).value_or(1) != 1;
  };
  if (with_unit < parts.size() && std::ranges::any_of(parts, is_converted))
    throw InputError("{}: of the columns {}, only some give their unit; add it to the others", file.name,
                     listed_titles(file));
  return all;
}

}  // namespace fieldline::detail
