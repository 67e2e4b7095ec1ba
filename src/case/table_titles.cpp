#include "case/table_titles.hpp"

#include <regex>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::detail {
namespace {

constexpr std::size_t longest_title = 400;  // of what is looked at

const std::string foreign_units =
    "(k|m|c|u|n|g|µ|μ)(m|hz|pa|rayls?)|(m|u|µ|μ)s|"
    "(kilo|milli|centi|micro|nano|mega)(met|hertz|pascal|sec|n)[a-z]*|"
    "[a-z]*[(\\[_](minutes?|hours?|m?bar|psi|atm|mph|knots?)|[a-z]*[(\\[](min|h)|(t|time)_(min|h)|mmhg|[a-z]*"
    "l/s|[a-z]*3?/(min|h)|"
    "db[a-z]*|in/s|[(\\[]in[)\\]]|inch[a-z]*|ft|feet|omega|rad/s|rms|normali[sz]ed|(rho|ρ)0?c?0?|z0";

}  // namespace

bool mentions(const std::string& title, const std::string& words) {
  const std::regex pattern("(^|[^a-z])(" + words + ")($|[^a-z])");
  const std::string start = title.substr(0, longest_title);
  return std::regex_search(lower_case(start), pattern) ||
         std::regex_search(lower_case(std::regex_replace(start, std::regex("([a-z])([A-Z])"), "$1 $2")),
                           pattern);
}

NumberTable read_si_table(const std::filesystem::path& path) {
  NumberTable table = read_csv(path);
  for (const std::string& title : table.header)
    if (mentions(title, foreign_units))
      throw InputError(
          "{}: the column '{}' is not in the SI unit, or not a peak value; convert it, and change its title",
          path.string(), title);
  if (!table.header.empty()) return table;
  const std::regex quantity("[0-9][0-9.,]* ?[^ ,;]*");  // as in "foam, 50 mm"
  for (const std::string& line : table.preamble)
    if (mentions(std::regex_replace(line.substr(0, longest_title), quantity, ""), foreign_units + "|phase"))
      throw InputError(
          "{}: '{}' seems to describe the columns, but is not one title for each; write a header such as "
          "f,re,im or x,y,z above numbers in SI units",
          path.string(), line.substr(0, 80));
  return table;
}

}  // namespace fieldline::detail
