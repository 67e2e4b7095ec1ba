#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "fieldline/base/error.hpp"
#include "fieldline/base/vec3.hpp"

namespace fieldline {

/// A cursor over a file of words, lines and binary values, whose errors name the file and the place.
class FileScanner {
 public:
  /// Passes over a UTF-8 byte order mark, and refuses an empty file and UTF-16.
  explicit FileScanner(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view rest() const { return std::string_view(bytes_).substr(position_); }
  /// Passes over white space.
  [[nodiscard]] bool at_end();
  std::string_view word();
  /// The rest of the current line, without blanks at its ends.
  std::string_view line();
  /// Case does not matter.
  void expect(std::string_view keyword);
  void skip(std::size_t bytes);

  double number() { return to_number(word()); }
  long long integer() { return to_integer(word()); }
  [[nodiscard]] double to_number(std::string_view text) const;
  [[nodiscard]] long long to_integer(std::string_view text) const;
  [[nodiscard]] Vec3 finite_point(Vec3 point) const;
  /// A count of things that each take at least one more byte of the file.
  [[nodiscard]] std::size_t checked_count(long long count) const;

  template <class T>
  T binary() {
    std::array<char, sizeof(T)> raw{};
    const char* const start = rest().data();
    has_binary_ = true;
    skip(sizeof(T));
    std::copy_n(start, sizeof(T), raw.begin());
    if (swaps_bytes) std::reverse(raw.begin(), raw.end());
    return std::bit_cast<T>(raw);
  }

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) const {
    throw InputError("{}: {}", place(), fmt::format(text, std::forward<Args>(args)...));
  }
  [[noreturn]] void fail_truncated() const;

  bool swaps_bytes = false;

 private:
  /// Of what was read last.
  [[nodiscard]] std::string place() const;

  std::string name_, bytes_;
  std::size_t position_ = 0, last_ = 0;
  bool has_binary_ = false;
};

/// Up to 40 characters of a file's text, fit for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

/// The words of a line.
[[nodiscard]] std::vector<std::string_view> words_of(std::string_view line);

}  // namespace fieldline
