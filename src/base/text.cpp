#include "fieldline/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>

namespace fieldline {
namespace {

/// Two letters in the wrong order are one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1), above = row, two_above = row;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

/// The edits from one to the other, where they are few or one word is much of the other.
std::optional<std::size_t> slip_between(const std::string& typed, const std::string& meant) {
  const auto& [shorter, longer] =
      std::minmax(typed, meant, [](const auto& a, const auto& b) { return a.size() < b.size(); });
  if (longer.size() > 200) return std::nullopt;
  const std::size_t edits = edit_distance(typed, meant);
  if (shorter.size() > 3 && longer.find(shorter) != std::string::npos) return std::min<std::size_t>(edits, 2);
  const bool has_same_words = std::ranges::is_permutation(split(typed, '_'), split(meant, '_'));
  if (has_same_words || (shorter.size() > 2 && longer.starts_with(shorter)))
    return std::min<std::size_t>(edits, 2);
  return 3 * edits <= longer.size() && edits <= 3 ? std::optional(edits) : std::nullopt;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(std::span<const std::string> words, std::string_view separator) {
  return fmt::format("{}", fmt::join(words, separator));
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string suggestion(std::string_view word, std::span<const std::string> candidates) {
  const std::string typed = lower_case(word);
  std::string text = ".";
  std::size_t fewest = std::string::npos;
  for (const std::string& candidate : candidates)
    if (const auto edits = slip_between(typed, lower_case(candidate)); edits && *edits < fewest) {
      fewest = *edits;
      text = fmt::format("; did you mean '{}'?", candidate);
    }
  return text;
}

std::string replaced(std::string_view text, std::string_view part, std::string_view by) {
  std::string result;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part)) {
    result.append(text.substr(0, at)).append(by);
    text.remove_prefix(at + part.size());
  }
  return result.append(text);
}

std::string_view shortened(std::string_view text, std::size_t size) {
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

std::string format_point(Vec3 point) {
  return fmt::format("({:.6g}, {:.6g}, {:.6g})", point.x, point.y, point.z);
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

std::string counted(long long count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char letter : valid_utf8(text)) {
    if (std::string_view("<>&\"'").find(letter) != std::string_view::npos)
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    else
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return escaped;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text(4 * ((bytes.size() + 2) / 3), '=');
  const auto put = [&, out = text.data()](std::size_t first, std::size_t present) {
    std::uint32_t word = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < present; ++i)
      word |= static_cast<unsigned char>(bytes[first + i]) << (16 - 8 * i);
#pragma GCC unroll 4
    for (std::size_t i = 0; i <= present; ++i) out[first / 3 * 4 + i] = digits[(word >> (18 - 6 * i)) & 63];
  };
  const std::size_t whole = bytes.size() / 3 * 3;
  for (std::size_t first = 0; first < whole; first += 3) put(first, 3);
  if (whole < bytes.size()) put(whole, bytes.size() - whole);
  return text;
}

std::string listed(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return join(parts, separator);
}

}  // namespace fieldline
