#include "problems/maxwell/permittivity_table.hpp"

#include <map>

#include "case/tables/columns.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

constexpr double planck_constant = 6.62607015e-34;

struct SpectralAxis {
  const CsvFile::Column* column;
  std::vector<double> frequencies;
};

SpectralAxis spectral_axis_of(const CsvFile& table) {
  const auto converted = [&](const CsvFile::Column& column, std::string_view unit, double factor,
                             double power) {
    const detail::ColumnNumbers numbers = detail::numbers_in(table, column, unit);
    if (!numbers.has_unit && unit != "Hz")
      throw InputError(
          "{}: the column '{}' does not give its unit; add it to the title, as in wavelength (um) or energy "
          "(eV)",
          table.name, valid_utf8(column.title));
    return SpectralAxis{
        &column, transformed(numbers.values, [&](double value) { return factor * std::pow(value, power); })};
  };
  for (const CsvFile::Column& column : table.columns)
    if (column.has_figures && (!table.has_titles || detail::mentions(column.title, "freq[a-z]*|^f") ||
                               detail::is_titled_in(column, "Hz")))
      return converted(column, "Hz", 1, 1);
  // As refractiveindex.info saves its tables.
  if (const CsvFile::Column& first = table.columns[0];
      first.title == "wl" && !detail::numbers_in(table, first, "m").has_unit)
    return {&first, transformed(table.figures_in(first), [](const CsvFile::Figure& figure) {
              return 1e6 * dg::speed_of_light / figure.number;
            })};
  for (const CsvFile::Column& column : table.columns) {
    if (detail::mentions(column.title, "wave ?len[a-z]*|lambda|λ|wl") || detail::is_titled_in(column, "m"))
      return converted(column, "m", dg::speed_of_light, -1);
    if (detail::mentions(column.title, "energy") || detail::is_titled_in(column, "J"))
      return converted(column, "J", 1 / planck_constant, 1);
  }
  throw InputError(
      "{}: the columns are {}, but one must be the frequency, the wavelength or the photon's energy",
      table.name, detail::listed_titles(table));
}

enum class Part { loss_tangent, imaginary, extinction, index, real, unknown };

Part part_in(const CsvFile::Column& column) {
  const auto has = [&](const char* marks) { return column.title.find(marks) != std::string::npos; };
  if (std::ranges::any_of(std::array{"''", "\"", "″", "′′", "’’", "”"}, has)) return Part::imaginary;
  if (detail::mentions(column.title, "n|index") && detail::mentions(column.title, "im(ag[a-z]*)?"))
    return Part::extinction;
  const std::array words{"tan[a-z]*|df|dissipation", "im(ag[a-z]*)?|(e|eps|epsilon|ε) ?_?(2|i|im)",
                         "k|kappa|κ|extinction", "n|index",
                         "re(al)?|eps[a-z]*|ε|er?|dk|permittivity|dielectric"};
  return static_cast<Part>(
      std::ranges::find_if(words, [&](const char* own) { return detail::mentions(column.title, own); }) -
      words.begin());
}

std::vector<dg::PermittivitySample> samples_in(const CsvFile& table, std::span<const std::string> labels) {
  const SpectralAxis axis = spectral_axis_of(table);
  std::vector<const CsvFile::Column*> columns =
      transformed(labels, [&](const std::string& label) { return &detail::column_called(table, label); });
  for (const CsvFile::Column& column : table.columns)
    if (labels.empty() && column.has_figures && &column != axis.column) columns.push_back(&column);
  std::map<Part, std::vector<double>> parts;
  for (const CsvFile::Column* column : columns) {
    Part part = table.has_titles ? part_in(*column) : Part::unknown;
    if (part == Part::unknown && (!table.has_titles || !labels.empty()))
      part = parts.empty() ? Part::real : Part::imaginary;
    parts[part] = detail::numbers_in(table, *column, "").values;
  }
  const bool is_index = parts.contains(Part::index);
  const auto second = std::ranges::find_if(parts, [&](const auto& entry) {
    return is_index ? entry.first == Part::extinction : entry.first < Part::extinction;
  });
  if (is_index == parts.contains(Part::real) || columns.size() != (second == parts.end() ? 1 : 2))
    throw InputError(
        "{}: the columns are {}. Call them re and im, re and tan delta, or n and k, or choose two with "
        "`column`",
        table.name, detail::listed_titles(table));
  std::map<double, Complex> values;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    Complex value(parts[is_index ? Part::index : Part::real][row],
                  second == parts.end() ? 0 : second->second[row]);
    if (is_index) value *= value;
    if (parts.contains(Part::loss_tangent)) value.imag(value.real() * value.imag());
    const double frequency = axis.frequencies[row];
    if (!(frequency >= 0) || std::isinf(frequency) || values.emplace(frequency, value).first->second != value)
      throw InputError("{}:{}: this row's {} is not positive, or stands twice with different values",
                       table.name, table.rows[row].line,
                       table.has_titles ? '\'' + valid_utf8(axis.column->title) + '\'' : "frequency");
  }
  values.erase(0);
  if (values.empty()) throw InputError("{}: there is no row above 0 Hz", table.name);
  return transformed(values, [](const auto& row) { return dg::PermittivitySample{row.first, row.second}; });
}

}  // namespace

Complex interpolate_permittivity(std::span<const dg::PermittivitySample> rows, double frequency) {
  const auto high =
                 std::min(std::ranges::lower_bound(rows, frequency, {}, &dg::PermittivitySample::frequency),
                          rows.end() - 1),
             low = std::max(high, rows.begin() + 1) - 1;
  if (low == high || frequency > high->frequency) return high->value;
  return low->value + std::log(frequency / low->frequency) / std::log(high->frequency / low->frequency) *
                          (high->value - low->value);
}

std::vector<dg::PermittivitySample> read_permittivity_table(const std::filesystem::path& path,
                                                            std::span<const std::string> labels) {
  CsvFile table = read_csv(path);
  const auto second = std::ranges::find_if(table.rows, [&](const CsvFile::Row& row) {
    return table.columns.size() == 2 && table.columns[1].title == "n" && row[table.columns[1]] == "k";
  });
  if (second == table.rows.end()) return samples_in(table, labels);
  // A block of k follows that of n. Both are read as plain numbers.
  table.columns[1].title = "re";
  CsvFile below = table;
  below.rows.assign(second + 1, table.rows.end());
  table.rows.erase(second, table.rows.end());
  std::vector<dg::PermittivitySample> samples = samples_in(table, {});
  const std::vector<dg::PermittivitySample> extinctions = samples_in(below, {});
  for (auto& [frequency, value] : samples)
    value = std::pow(value + Complex(0, 1) * interpolate_permittivity(extinctions, frequency), 2);
  return samples;
}

}  // namespace fieldline
