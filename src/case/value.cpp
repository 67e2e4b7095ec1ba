#include "fieldline/case/value.hpp"

#include <fmt/format.h>

#include <map>

#include "case/table_titles.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

using detail::mentions;

/// Moves a column of times or of frequencies to the front, where the argument stands.
void lead_with_argument(NumberTable& table, bool is_time) {
  const auto title = std::ranges::find_if(table.header, [&](const std::string& text) {
    return mentions(text, is_time ? "^t|^time" : "^f|freq[a-z]*");
  });
  if (title == table.header.end()) return;
  const auto to_front = [column = title - table.header.begin()](auto& row) {
    std::rotate(row.begin(), row.begin() + column, row.begin() + column + 1);
  };
  to_front(table.header);
  std::ranges::for_each(table.rows, to_front);
}

char argument_of(const NumberTable& table, std::string_view variables, const std::string& file) {
  if (variables.empty()) throw InputError("this value is a constant, so it cannot come from a table");
  if (table.header.empty()) return variables.back();
  const std::map<char, std::string> titles{
      {'f', "f|freq[a-z]*|hz"}, {'t', "t|time"}, {'x', "x"}, {'y', "y"}, {'z', "z"}};
  for (const auto& [variable, words] : titles)
    if (variables.find(variable) != std::string_view::npos && mentions(table.header.front(), words))
      return variable;
  throw InputError(
      "{}: the first column is called '{}', but must be the argument of the table; call it one of {}", file,
      table.header.front(), fmt::join(variables, ", "));
}

/// A displacement, an acceleration or an angle in time is real, and its title must not name another unit.
/// Returns whether the table is one of these.
bool check_motion(const NumberTable& table, std::string_view unit, const std::string& file) {
  const std::map<std::string_view, std::string> wrong_words{
      {"m", "m/s|vel[a-z]*|speed|acc[a-z]*|deg[a-z]*|°"},
      {"m/s^2", R"([a-z]*[(\[]g[)\]]|[a-z]+[ _]g$|gal|m/s[)\]]|m/s$|[(\[]m[)\]])"},
      {"degree", "rad(ians?)?|deg[a-z]*/s"}};
  const auto words = wrong_words.find(unit);
  if (words == wrong_words.end()) return false;
  if (const std::size_t columns = table.rows.front().size(); columns != 2)
    throw InputError("{}:{}: there are {} columns; keep the time and one value", file, table.lines.front(),
                     columns);
  if (!table.header.empty() && mentions(table.header[1], words->second))
    throw InputError(
        "{}: the column '{}' is not in the key's unit, which is {}; convert it, and change its title", file,
        table.header[1], unit);
  return true;
}

/// How the numbers after the argument make a value.
std::function<Complex(const std::vector<double>&)> value_of_row(const NumberTable& table,
                                                                const std::string& file) {
  const std::size_t columns = table.rows.front().size();
  if (columns > 3)
    throw InputError(
        "{}:{}: there are {} columns; keep the argument and the value, or its real and imaginary parts", file,
        table.lines.front(), columns);
  const auto column_with = [&](const std::string& words) {
    for (std::size_t column = 1; column < table.header.size(); ++column)
      if (mentions(table.header[column], words)) return column;
    return std::size_t{0};
  };
  const std::size_t phase = column_with("phase|angle|arg|phi|theta|deg[a-z]*|°|rad(ians?)?"),
                    titled_imaginary = column_with("z?im(ag[a-z]*)?z?|reactance");
  if (columns == 2 && phase + titled_imaginary > 0)
    throw InputError("{}: the column '{}' is half of a complex value; add the other half", file,
                     table.header[1]);
  if (column_with("alpha|absorption") > 0)
    throw InputError(
        "{}: an absorption coefficient does not fix an impedance; give its real and imaginary parts", file);
  if (columns == 2) return [](const std::vector<double>& row) { return row[1]; };
  if (phase > 0) {
    const bool in_degrees = mentions(table.header[phase], "deg[a-z]*|°");
    if (!in_degrees && !mentions(table.header[phase], "rad[a-z]*"))
      throw InputError("{}: the column '{}' does not give its unit; add deg or rad to its title", file,
                       table.header[phase]);
    return [=](const std::vector<double>& row) {
      return row[3 - phase] * std::polar(1.0, row[phase] * (in_degrees ? pi / 180 : 1));
    };
  }
  const std::size_t titled_real = column_with("z?re(al[a-z]*)?z?|resistance|r");
  if (!table.header.empty() && titled_real == titled_imaginary)
    throw InputError(
        "{}: the columns '{}' and '{}' do not say which part of a complex value they are; call them re and "
        "im",
        file, table.header[1], table.header[2]);
  const std::size_t imaginary = titled_imaginary == 1 || titled_real == 2 ? 1 : 2;
  return [=](const std::vector<double>& row) { return Complex(row[3 - imaginary], row[imaginary]); };
}

}  // namespace

Complex Value::operator()(const Arguments& arguments) const {
  try {
    const Complex value = function_(arguments);
    if (std::isfinite(value.real()) && std::isfinite(value.imag())) return value;
    throw InputError("the value is not finite at {}{}; correct the expression",
                     format_point(arguments.position),
                     arguments.frequency > 0 ? fmt::format(" and {:g} Hz", arguments.frequency)
                     : arguments.time > 0    ? fmt::format(" and {:g} s", arguments.time)
                                             : "");
  } catch (const InputError& error) {
    if (origin_.empty()) throw;
    throw InputError("{}: {}", origin_, error.what());
  }
}

double Value::real(const Arguments& arguments) const {
  const Complex value = (*this)(arguments);
  if (value.imag() != 0) throw InputError("{}: the value is complex, but must be real here", origin_);
  return value.real();
}

Value::Function read_value_table(const std::filesystem::path& path, std::string_view variables) {
  return read_table_value(path, variables, "");
}

Value read_table_value(const std::filesystem::path& path, std::string_view variables, std::string origin,
                       std::string_view unit) {
  NumberTable table = detail::read_si_table(path);
  lead_with_argument(table, variables.find('t') != std::string_view::npos);
  const std::string file = path.string();
  const auto value_of = variables == "t" && check_motion(table, unit, file)
                            ? [](const std::vector<double>& row) { return row[1]; }
                            : value_of_row(table, file);
  const char variable = argument_of(table, variables, file);
  std::map<double, Complex> values;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const std::vector<double>& row = table.rows[i];
    if (values.emplace(row[0], value_of(row)).first->second != value_of(row))
      throw InputError("{}:{}: {} = {} stands twice, with different values; remove one row", file,
                       table.lines[i], variable, row[0]);
  }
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
  return {interpolate, std::move(origin), {variable}};
}

}  // namespace fieldline
