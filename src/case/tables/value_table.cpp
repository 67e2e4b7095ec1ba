// Values from tables.

#include <fmt/format.h>

#include <map>

#include "case/tables/columns.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/case/value.hpp"

namespace fieldline {
namespace {

using detail::mentions;
using detail::numbers_in;
using Columns = std::vector<const CsvFile::Column*>;

const std::string imaginary_words = "z?im(ag[a-z]*)?z?|reactance",
                  real_words = "z?re(al[a-z]*)?z?|resistance|r";

struct TableArgument {
  const CsvFile::Column* column;
  char variable;

  [[nodiscard]] std::string_view unit() const { return variable == 't' ? "s" : variable == 'f' ? "Hz" : "m"; }
};

/// How surely a column is the time, or the frequency: "Time" before "Elapsed (s)" before "T", and "Time step"
/// not at all.
int claim_to_lead(const CsvFile& table, const CsvFile::Column& column, const TableArgument& running) {
  const bool is_time = running.variable == 't';
  const std::string bare(trim(column.title.substr(0, column.title.find_first_of("([/"))));
  if (!column.has_figures || mentions(bare, "steps?|timestep|count|index|iter[a-z]*|delta|dt")) return 0;
  const std::string name = is_time ? "time|zeit|temps|tiempo" : "freq[a-z]*";
  if (bare == std::string{running.variable} ||
      mentions(bare, "^(" + name + (is_time ? "|flow-time|timestamp|x_value)$" : ")$")))
    return 5;
  const bool has_unit = detail::is_titled_in(column, running.unit());
  if (has_unit && &column == &*std::ranges::find_if(table.columns, &CsvFile::Column::has_figures)) return 4;
  const bool is_marked = bare != column.title || !column.unit.empty() || mentions(bare, name);
  return (has_unit && is_marked ? 2 : 0) +
         (mentions(bare, name) || mentions(bare, std::string{'^', running.variable, '$'}) ? 1 : 0);
}

/// A titled time or frequency in any column, or else the first column.
TableArgument argument_of(const CsvFile& table, std::string_view variables) {
  if (variables.empty()) throw InputError("this value is a constant, so it cannot come from a table");
  const auto has = [&](char variable) { return variables.find(variable) != std::string_view::npos; };
  const TableArgument first{&*std::ranges::find_if(table.columns, &CsvFile::Column::has_figures),
                            variables.back()};
  if (!table.has_titles) return first;
  TableArgument running{nullptr, has('t') ? 't' : 'f'};
  int best = 0;
  for (const CsvFile::Column& column : table.columns)
    if (const int claim = has(running.variable) ? claim_to_lead(table, column, running) : 0; claim > best) {
      best = claim;
      running.column = &column;
    }
  for (const char axis : {'x', 'y', 'z'})
    if (best < 2 && has(axis) && mentions(first.column->title, {axis})) return {first.column, axis};
  if (best > 0) return running;
  if (has(running.variable) && mentions(first.column->title, {'^', running.variable}) &&
      !mentions(first.column->title, "steps?"))
    return {first.column, running.variable};
  throw InputError(
      "{}: the first column is called '{}', but must be the argument of the table; call it one of {}",
      table.name, valid_utf8(first.column->title), fmt::join(variables, ", "));
}

Columns value_columns(const CsvFile& table, const TableArgument& argument,
                      std::span<const std::string> labels, std::string_view unit) {
  Columns columns;
  for (const std::string& label : labels) columns.push_back(&detail::column_called(table, label));
  if (std::ranges::count(columns, argument.column) > 0)
    throw InputError("{}: column {} is the table's argument; choose the one with the value, counting from 1",
                     table.name, argument.column->index + 1);
  for (const CsvFile::Column& column : table.columns)
    if (labels.empty() && columns.size() < 3 && &column != argument.column &&
        (column.has_figures || mentions(column.title, "^re$|^im$")))
      columns.push_back(&column);
  if (columns.empty() || count_of(columns) > (argument.variable == 't' ? 1 : 2))
    throw InputError(
        "{}: the columns are {}; say which has the value with `column`, by its title or number{}", table.name,
        detail::listed_titles(table),
        argument.variable == 't' ? "" : ", or with a list of two for a complex value");
  if (!labels.empty()) return columns;
  const std::string& title = columns[0]->title;
  if (unit == "m" && mentions(title, "vel[a-z]*|speed|acc[a-z]*") && !detail::is_titled_in(*columns[0], unit))
    throw InputError("{}: the column '{}' is no displacement, whose unit is m; integrate it", table.name,
                     valid_utf8(title));
  return columns;
}

/// One column is a real value. Two are its real and imaginary parts, or its magnitude and its phase.
std::vector<Complex> values_in(const CsvFile& table, Columns columns, std::string_view unit, bool is_chosen) {
  const auto with = [&](const std::string& words) {
    return std::ranges::find_if(
               columns,
               [&](const auto* column) { return mentions(column->title + ' ' + column->unit, words); }) -
           columns.begin();
  };
  const auto count = std::ssize(columns), imaginary = with(imaginary_words), real = with(real_words);
  const auto phase = unit == "degree" ? count : with("phase|angle|arg|phi|theta|deg[a-z]*|°|rad(ians?)?");
  if (with("alpha|absorption") < count && unit != "degree")
    throw InputError(
        "{}: an absorption coefficient does not fix an impedance; give its real and imaginary parts",
        table.name);
  if (count == 1) {
    if (!is_chosen && std::min(phase, imaginary) == 0)
      throw InputError("{}: the column '{}' is half of a complex value; add the other half", table.name,
                       valid_utf8(columns[0]->title));
    const std::vector<double> numbers = numbers_in(table, *columns[0], unit).values;
    return {numbers.begin(), numbers.end()};
  }
  if (!table.has_titles && mentions(join(table.preamble), "phase"))
    throw InputError(
        "{}: the text above the numbers seems to describe the columns, but is not one title for each; "
        "write a header such as f,magnitude,phase (deg)",
        table.name);
  if (table.has_titles && !is_chosen && phase == count && real == imaginary)
    throw InputError(
        "{}: the columns '{}' and '{}' do not say which part of a complex value they are; call them re and "
        "im, or choose one with `column`",
        table.name, valid_utf8(columns[0]->title), valid_utf8(columns[1]->title));
  if (phase < count ? phase == 0 : real != imaginary && (imaginary == 0 || real == 1))
    std::swap(columns[0], columns[1]);
  std::vector<Complex> values;
  if (phase == count) {
    const std::vector<std::vector<double>> parts = numbers_in(table, columns, unit);
    const double sign = columns[1]->title.starts_with('-') ? -1 : 1;  // as impedance spectra are plotted
    for (std::size_t n = 0; n < table.rows.size(); ++n) values.emplace_back(parts[0][n], sign * parts[1][n]);
    return values;
  }
  const detail::ColumnNumbers sizes = numbers_in(table, *columns[0], unit),
                              phases = numbers_in(table, *columns[1], "rad");
  if (!phases.has_unit)
    throw InputError("{}: the column '{}' does not give its unit; add deg or rad to its title", table.name,
                     valid_utf8(columns[1]->title));
  for (std::size_t n = 0; n < table.rows.size(); ++n)
    values.push_back(sizes.values[n] * std::polar(1.0, phases.values[n]));
  return values;
}

}  // namespace

Value read_table_value(const std::filesystem::path& path, std::span<const std::string> labels,
                       std::string_view variables, std::string_view unit, std::string origin) {
  const CsvFile table = read_csv(path);
  const TableArgument argument = argument_of(table, variables);
  const std::vector<double> places = numbers_in(table, *argument.column, argument.unit()).values;
  const std::vector<Complex> found =
      values_in(table, value_columns(table, argument, labels, unit), unit, !labels.empty());
  const std::string file = table.name;
  const char variable = argument.variable;
  std::map<double, Complex> values;
  for (std::size_t n = 0; n < places.size(); ++n)
    if (values.emplace(places[n], found[n]).first->second != found[n])
      throw InputError("{}:{}: {} = {} stands twice, with different values; remove one row", file,
                       table.rows[n].line, variable, places[n]);
  const auto interpolate = [=](const Arguments& arguments) {
    const double first = values.begin()->first, last = values.rbegin()->first,
                 wanted = arguments.named(variable);
    const double at = std::clamp(wanted, first, last);
    if (std::abs(at - wanted) > 1e-9 * std::max(std::abs(first), std::abs(last)))
      throw InputError("{} = {:g} is outside the table {}, which runs from {:g} to {:g}; extend the table",
                       variable, wanted, file, first, last);
    const auto above = values.lower_bound(at);
    if (above->first == at) return above->second;
    const auto below = std::prev(above);
    return below->second +
           (at - below->first) / (above->first - below->first) * (above->second - below->second);
  };
  // A phase of 180° leaves rounding.
  const auto is_complex = [](Complex value) {
    return std::abs(value.imag()) > 1e-14 * std::abs(value.real());
  };
  return {interpolate, std::move(origin), {variable}, std::ranges::any_of(found, is_complex)};
}

}  // namespace fieldline
