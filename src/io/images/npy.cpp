// NumPy's format, versions 1 to 3. Arrays are indexed [z][y][x], or [y][x].

#include <fstream>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "io/images/segmenter.hpp"
#include "io/scanner.hpp"

namespace fieldline {
namespace {

/// The text after a key of the header's dictionary.
std::string_view entry_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos)
    throw InputError("the NPY header has no '{}'; save the array again", key);
  return trim(header.substr(colon + 1));
}

SampleType read_type(std::string_view header) {
  const std::string_view text = entry_of(header, "descr");
  if (text.size() < 5 || text[4] != text[0] ||
      std::string_view("buif").find(text[2]) == std::string_view::npos || text[3] < '1' || text[3] > '8')
    throw InputError("the array has the type {}; save it as whole numbers, booleans or floats",
                     excerpt(text.substr(0, text.find(','))));
  return {text[2] == 'b' ? 'u' : text[2], text[3] - '0', text[1] == '>'};
}

Index3 read_shape(std::string_view header) {
  const std::string_view text = entry_of(header, "shape"), tuple = text.substr(0, text.find(')') + 1);
  std::vector<int> lengths;
  for (const std::string_view word : split(tuple.size() < 2 ? "" : tuple.substr(1, tuple.size() - 2), ',')) {
    const double length = parse_number(trim(word.substr(0, word.find('L')))).value_or(-1);
    if (!trim(word).empty()) lengths.push_back(length >= 0 && length < 2e9 ? static_cast<int>(length) : 0);
  }
  if (lengths.size() != 2 && lengths.size() != 3)
    throw InputError("the array has the shape {}; an image has two or three axes", excerpt(tuple));
  return {lengths.back(), lengths[lengths.size() - 2], lengths.size() == 3 ? lengths[0] : 1};
}

}  // namespace

void read_npy(const std::filesystem::path& path, Segmenter& image) {
  std::string start(4096, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (!start.starts_with("\x93NUMPY")) throw InputError("this is no NPY file; write it with numpy.save");
  const std::size_t header_start = start[6] == 1 ? 10 : 12;
  const std::size_t length =
      static_cast<unsigned char>(start[8]) + 256 * static_cast<unsigned char>(start[9]);
  const std::string_view header = std::string_view(start).substr(header_start, length);
  read_samples(path, header_start + length, read_shape(header), read_type(header),
               entry_of(header, "fortran_order").starts_with("True") ? 2 : 0, image);
}

}  // namespace fieldline
