#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fieldline/base/vec3.hpp"

namespace fieldline {

[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string_view trim(std::string_view text);
/// The pieces between separators, empty ones included.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::string join(std::span<const std::string> words, std::string_view separator = ", ");
/// The same of those that are not empty.
[[nodiscard]] std::string listed(std::vector<std::string> parts, std::string_view separator = ", ");

/// The number that the whole of `text` spells, whatever the locale.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

/// The candidate that takes the fewest edits to reach from `word`; empty where there is no candidate.
[[nodiscard]] std::string nearest_word(std::string_view word, std::span<const std::string> candidates);

/// "(0.5, 0, 1)"
[[nodiscard]] std::string format_point(Vec3 point);
/// "1.5 GB"
[[nodiscard]] std::string format_bytes(double bytes);
/// "1 edge", "3 edges"
[[nodiscard]] std::string counted(long long count, std::string_view noun);

/// With a replacement character for each byte that is no UTF-8.
[[nodiscard]] std::string valid_utf8(std::string_view bytes);
/// As text or an attribute's value in XML or HTML. Control characters become blanks.
[[nodiscard]] std::string escape_xml(std::string_view text);
[[nodiscard]] std::string base64(std::string_view bytes);

/// Plain sentences about things that did not stop the run.
using Warnings = std::vector<std::string>;

}  // namespace fieldline
