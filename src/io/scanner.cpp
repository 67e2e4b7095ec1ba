#include "io/scanner.hpp"

#include <cmath>

#include "fieldline/base/files.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {
bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
}  // namespace

FileScanner::FileScanner(const std::filesystem::path& path) : name_(path.string()), bytes_(read_file(path)) {
  if (bytes_.starts_with("\xEF\xBB\xBF")) position_ = 3;
  if (trim(rest()).empty()) throw InputError("{}: the file is empty; save or copy it again", name_);
  if (bytes_.starts_with("\xFF\xFE") || bytes_.starts_with("\xFE\xFF"))
    throw InputError("{}: the file is UTF-16 text; save it as UTF-8", name_);
}

bool FileScanner::at_end() {
  while (position_ < bytes_.size() && is_blank(bytes_[position_])) ++position_;
  return position_ == bytes_.size();
}

std::string_view FileScanner::word() {
  if (at_end()) fail_truncated();
  last_ = position_;
  while (position_ < bytes_.size() && !is_blank(bytes_[position_])) ++position_;
  return std::string_view(bytes_).substr(last_, position_ - last_);
}

std::string_view FileScanner::line() {
  last_ = position_;
  const std::string_view text = rest().substr(0, rest().find_first_of("\r\n"));
  position_ += text.size();
  if (rest().starts_with('\r')) ++position_;
  if (rest().starts_with('\n')) ++position_;
  return trim(text);
}

void FileScanner::expect(std::string_view keyword) {
  const std::string_view found = word();
  if (lower_case(found) == lower_case(keyword)) return;
  if (rest().empty()) fail_truncated();
  fail("expected '{}' but found '{}'; the file is damaged, so export it again", keyword, excerpt(found));
}

void FileScanner::skip(std::size_t bytes) {
  if (bytes > rest().size()) fail_truncated();
  last_ = position_;
  position_ += bytes;
}

double FileScanner::to_number(std::string_view text) const {
  if (const auto value = parse_number(text)) return *value;
  fail("expected a finite number but found '{}'; {}", excerpt(text),
       text.find(',') != std::string_view::npos ? "export with a decimal point, not a comma"
                                                : "export the file again");
}

long long FileScanner::to_integer(std::string_view text) const {
  const auto value = parse_number(text);
  if (!value || *value != std::floor(*value) || std::abs(*value) > 9e15)
    fail("expected a whole number but found '{}'; the file is damaged, so export it again", excerpt(text));
  return static_cast<long long>(*value);
}

Vec3 FileScanner::finite_point(Vec3 point) const {
  if (!is_finite(point))
    fail("the vertex {} is not finite; repair the model and export it again", format_point(point));
  return point;
}

std::size_t FileScanner::checked_count(long long count) const {
  if (count < 0) fail("the count {} is negative; the file is damaged, so export it again", count);
  if (static_cast<std::size_t>(count) > rest().size()) fail_truncated();
  return count;
}

void FileScanner::fail_truncated() const {
  fail("truncated file: it ends before the data that it announces; copy or export it again");
}

std::string FileScanner::place() const {
  if (has_binary_) return fmt::format("{}: at byte {}", name_, last_);
  const char ending = bytes_.find('\n') == std::string::npos ? '\r' : '\n';
  return fmt::format("{}:{}", name_, 1 + std::count(bytes_.data(), bytes_.data() + last_, ending));
}

std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 40));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' '; }, '?');
  return shown;
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size())))
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  return words;
}

}  // namespace fieldline
