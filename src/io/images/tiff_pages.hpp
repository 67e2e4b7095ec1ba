#pragma once

// The pages of a TIFF file, their tags and their bytes. It makes up for what libtiff lacks for a page with a
// depth.

#include <tiffio.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/numbers.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

class TiffPages {
 public:
  explicit TiffPages(const std::filesystem::path& path) : bytes_(path, std::ios::binary) {
    TIFFOpenOptions* const options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_message, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_message, nullptr);
    tiff_.reset(TIFFOpenExt(path.c_str(), "rm", options));
    TIFFOpenOptionsFree(options);
    require(tiff_ != nullptr);
  }

  /// Where the pages are that are no previews.
  std::vector<std::uint64_t> find_pages() {
    std::vector<std::uint64_t> pages;
    for (bool has_page = true; has_page; has_page = TIFFReadDirectory(tiff_.get()) != 0)
      if ((tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0)
        pages.push_back(TIFFCurrentDirOffset(tiff_.get()));
    require(error_.empty() && !pages.empty());
    return pages;
  }

  void turn_to(std::uint64_t page) {
    require(TIFFSetSubDirectory(tiff_.get(), page) != 0);
    if (tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG)
      TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }

  [[nodiscard]] Index3 size(int slices) const {
    return {static_cast<int>(tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
            static_cast<int>(tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)), slices};
  }

  void require(bool is_sound) const {
    if (!is_sound)
      throw InputError("the TIFF file is damaged or cut short, so copy or save it again. {}", error_);
  }

  template <class T>
  [[nodiscard]] T tag(std::uint32_t name) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_.get(), name, &value);
    return value;
  }

  [[nodiscard]] int channels() const { return tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL); }
  [[nodiscard]] int bits() const { return tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE); }
  [[nodiscard]] int depth() const {
    return static_cast<int>(std::clamp(tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH), 1U, 1U << 24));
  }
  [[nodiscard]] bool is_planar() const {
    return channels() > 1 && tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  }

 protected:
  [[nodiscard]] std::uint64_t number_at(std::uint64_t offset, int size) {
    bytes_.seekg(static_cast<std::streamoff>(offset));
    std::uint64_t number = 0;
    for (int n = 0; n < size; ++n)
      number |= static_cast<std::uint64_t>(bytes_.get() & 0xFF)
                << 8 * (TIFFIsBigEndian(tiff_.get()) != 0 ? size - 1 - n : n);
    require(bytes_.good());
    return number;
  }

  /// One of the numbers of a tag of this page, as the file has them.
  [[nodiscard]] std::uint64_t listed_number(std::uint64_t name, std::uint64_t index) {
    const int word = TIFFIsBigTIFF(tiff_.get()) != 0 ? 8 : 4, head = word == 8 ? 8 : 2;
    std::uint64_t entry = TIFFCurrentDirOffset(tiff_.get()) + head;
    while (number_at(entry, 2) != name) entry += 4 + 2 * word;
    const int size = TIFFDataWidth(static_cast<TIFFDataType>(number_at(entry + 2, 2)));
    const std::uint64_t count = number_at(entry + 4, word), inner = entry + 4 + word;
    require(index < count);
    return number_at((count * size > std::uint64_t{1} * word ? number_at(inner, word) : inner) + index * size,
                     size);
  }

  /// A strip or a tile. The library would decode only the first layer of one with a depth.
  void decode_piece(std::uint32_t number, std::uint64_t offset, std::uint64_t size,
                    std::span<unsigned char> out) {
    std::vector<char> coded(std::min(size, 2 * out.size() + 65536));
    bytes_.seekg(static_cast<std::streamoff>(offset));
    require(bytes_.read(coded.data(), std::ssize(coded)).good() &&
            TIFFReadFromUserBuffer(tiff_.get(), number, coded.data(), std::ssize(coded), out.data(),
                                   std::ssize(out)) != 0);
  }

  /// The library lists only the strips of a page's first layer.
  void decode_deep_strips(std::size_t plane, std::span<unsigned char> picture) {
    const std::size_t step = TIFFStripSize(tiff_.get()), strips = pieces(picture.size(), step);
    for (std::size_t n = 0; n < strips; ++n)
      decode_piece(n, listed_number(TIFFTAG_STRIPOFFSETS, plane * strips + n),
                   listed_number(TIFFTAG_STRIPBYTECOUNTS, plane * strips + n),
                   picture.subspan(n * step, std::min(step, picture.size() - n * step)));
  }

  /// One layer of the page's depth. `sample` counts only where the page keeps its samples apart.
  std::vector<unsigned char> decode(int layer, int sample) {
    TIFF* const tiff = tiff_.get();
    const int height = size(1)[1];
    const std::size_t row_bytes = TIFFScanlineSize(tiff);
    std::vector<unsigned char> picture(row_bytes * height);
    if (TIFFIsTiled(tiff) == 0) {
      if (depth() > 1) decode_deep_strips(std::size_t{1} * sample * depth() + layer, picture);
      for (int y = 0; y < height && depth() == 1; ++y)
        require(TIFFReadScanline(tiff, &picture[row_bytes * y], y, sample) > 0);
      return picture;
    }
    const std::uint32_t tile_depth = std::max(1U, tag<std::uint32_t>(TIFFTAG_TILEDEPTH));
    std::vector<unsigned char> tile(TIFFTileSize(tiff) * tile_depth);
    const auto tile_width = tag<std::uint32_t>(TIFFTAG_TILEWIDTH);
    const auto tile_height = static_cast<int>(tag<std::uint32_t>(TIFFTAG_TILELENGTH));
    const std::size_t tile_row = TIFFTileRowSize(tiff),
                      first_row = std::size_t{1} * tile_height * (layer % tile_depth);
    for (int top = 0; top < height; top += tile_height)
      for (std::size_t left = 0; left < row_bytes; left += tile_row) {
        const std::uint32_t number = TIFFComputeTile(tiff, left / tile_row * tile_width, top, layer, sample);
        decode_piece(number, TIFFGetStrileOffset(tiff, number), TIFFGetStrileByteCount(tiff, number), tile);
        for (int y = top; y < std::min(top + tile_height, height); ++y)
          std::memcpy(&picture[row_bytes * y + left], &tile[tile_row * (first_row + y - top)],
                      std::min(tile_row, row_bytes - left));
      }
    return picture;
  }

  std::ifstream bytes_;
  std::string error_;
  bool has_odd_unit_ = false;  ///< millimetres or micrometres, which the library does not know
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};

 private:
  static int keep_message(TIFF* /*file*/, void* owner, const char* /*module*/, const char* format,
                          va_list values) {
    std::array<char, 200> text{};
    (void)std::vsnprintf(text.data(), text.size(), format, values);
    auto* const self = static_cast<TiffPages*>(owner);
    if (self == nullptr) return 1;
    if (std::strstr(text.data(), "ResolutionUnit") != nullptr)
      self->has_odd_unit_ = true;
    else
      self->error_ = text.data();
    return 1;
  }
};

}  // namespace fieldline
