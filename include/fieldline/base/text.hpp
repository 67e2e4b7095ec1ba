#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fieldline/base/vec3.hpp"
#include "fieldline/base/warnings.hpp"

namespace fieldline {

[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string_view trim(std::string_view text);
/// The pieces between separators, empty ones included.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::string join(std::span<const std::string> words, std::string_view separator = ", ");
[[nodiscard]] std::string replaced(std::string_view text, std::string_view part, std::string_view by);
/// The same as `join`, of those that are not empty.
[[nodiscard]] std::string listed(std::vector<std::string> parts, std::string_view separator = ", ");

/// The number that the whole of `text` spells, whatever the locale.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

/// "; did you mean 'radius'?" with the candidate that `word` may be a slip for, or "." where none is close.
[[nodiscard]] std::string suggestion(std::string_view word, std::span<const std::string> candidates);

/// "(0.5, 0, 1)"
[[nodiscard]] std::string format_point(Vec3 point);
/// "1.5 GB"
[[nodiscard]] std::string format_bytes(double bytes);
/// "1 edge", "3 edges"
[[nodiscard]] std::string counted(long long count, std::string_view noun);

/// With a replacement character for each byte that is no UTF-8.
[[nodiscard]] std::string valid_utf8(std::string_view bytes);
/// In Unicode's normal form C. Names are compared in it, as macOS and some editors save the other.
[[nodiscard]] std::string composed(std::string_view text);
/// The same without the difference of upper and lower case, in any script.
[[nodiscard]] std::string case_folded(std::string_view text);
[[nodiscard]] bool is_same_name(std::string_view a, std::string_view b);
[[nodiscard]] inline bool has_name(std::span<const std::string> names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& other) { return is_same_name(other, name); });
}
/// At most so many bytes, in whole characters.
[[nodiscard]] std::string_view shortened(std::string_view text, std::size_t size);
/// As text or an attribute's value in XML or HTML. Control characters become blanks.
[[nodiscard]] std::string escape_xml(std::string_view text);
[[nodiscard]] std::string base64(std::string_view bytes);

}  // namespace fieldline
