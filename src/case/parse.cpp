// From the text of a case and its overrides to its tree.

#include "case/document.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::detail {
namespace {

/// Trees are walked by recursion.
constexpr int most_key_parts = 32;

/// Calls `visit` with the index of each character that is in no string and no comment.
template <class Visit>
void for_each_bare(std::string_view toml, Visit visit) {
  for (std::size_t at = 0; at < toml.size(); ++at) {
    const char letter = toml[at];
    if (letter == '#') {
      at = std::min(toml.find('\n', at), toml.size()) - 1;
    } else if (letter == '"' || letter == '\'') {
      const std::string quote(toml.substr(at, 3) == std::string(3, letter) ? 3 : 1, letter);
      for (at += quote.size(); at < toml.size() && toml.substr(at, quote.size()) != quote; ++at)
        if (letter == '"' && toml[at] == '\\') ++at;
      at += quote.size() - 1;
    } else {
      visit(at);
    }
  }
}

void limit_key_parts(std::string_view toml, std::string_view place) {
  int parts = 1;
  for_each_bare(toml, [&](std::size_t at) {
    if (toml[at] == '\n' || toml[at] == '=' || toml[at] == ',') parts = 1;
    if (toml[at] == '.' && ++parts > most_key_parts)
      throw InputError("{}:{}: a key has more than the limit of {} parts", place,
                       1 + std::ranges::count(toml.substr(0, at), '\n'), most_key_parts);
  });
}

/// TOML wants a digit on each side of a point, and people type .8 and 5.
std::string with_zeros(std::string_view text) {
  std::string filled;
  std::size_t done = 0;
  for_each_bare(text, [&](std::size_t at) {
    const bool has_before = at > 0 && std::isalnum(text[at - 1] & 0xFF) != 0,
               has_after = at + 1 < text.size() && std::isdigit(text[at + 1] & 0xFF) != 0;
    if (text[at] != '.' || has_before == has_after || (has_before && std::isdigit(text[at - 1] & 0xFF) == 0))
      return;
    filled.append(text.substr(done, at - done)).append(has_before ? ".0" : "0.");
    done = at + 1;
  });
  return filled.append(text.substr(done));
}

/// The value is TOML, or else a plain string.
void apply_override(Document& document, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  const std::string_view path = trim(std::string_view(setting).substr(0, equals));
  const std::string place = fmt::format("--set {}", shortened(setting, 200));
  if (equals == std::string::npos || path.empty())
    throw InputError("{}: write KEY=VALUE, as in mesh.size=0.1", place);
  if (std::ranges::count(path, '.') >= most_key_parts)
    throw InputError("{}: the key has more than the limit of {} parts", place, most_key_parts);
  const std::string text(trim(std::string_view(setting).substr(equals + 1)));
  limit_key_parts(text, place);
  toml::table parsed{{"value", text}};
  try {
    parsed = toml::parse("value = " + with_zeros(text));
  } catch (const toml::parse_error& error) {
    if (text.starts_with('[') || text.starts_with('{'))
      throw InputError(
          "{}: {}; text in a list needs quotes that get past the shell, as in \"groups=['left']\"", place,
          error.description());
  }
  document.overridden.insert(with_place(place, [&] { return document.set(path, *parsed.get("value")); }));
}

}  // namespace

void Document::parse() {
  limit_key_parts(text, file.string());
  try {
    root = toml::parse(text, file.string());
  } catch (const toml::parse_error& error) {
    const std::vector<std::string_view> lines = split(text, '\n');
    const std::size_t line = error.source().begin.line;
    const bool has_backslash =
        line > 0 && line <= lines.size() && lines[line - 1].find('\\') != std::string_view::npos;
    throw InputError(
        "{}:{}:{}: {}. {}", file.string(), line, error.source().begin.column, error.description(),
        has_backslash ? "If this is a Windows path, write it with / in place of each backslash"
                      : "A case is TOML in UTF-8, with straight quotes around text and around a number "
                        "with a unit, and with decimal points that have a digit on each side");
  }
  for (const std::string& setting : overrides) apply_override(*this, setting);
}

}  // namespace fieldline::detail
