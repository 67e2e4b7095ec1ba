#include <tiffio.h>

#include <bit>
#include <cstring>

#include "fieldline/base/error.hpp"
#include "io/segmenter.hpp"

namespace fieldline {
namespace {

class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path) {
    TIFFOpenOptions* const options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_message, &error_);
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

  void turn_to(std::uint64_t page) { require(TIFFSetSubDirectory(tiff_.get(), page) != 0); }

  [[nodiscard]] Index3 size(int slices) const {
    return {static_cast<int>(tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
            static_cast<int>(tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)), slices};
  }

  /// A number from ImageJ's description, or 1.
  [[nodiscard]] int described(std::string_view name) const {
    const char* const text = tag<const char*>(TIFFTAG_IMAGEDESCRIPTION);
    const char* const entry =
        text == nullptr ? nullptr : std::strstr(text, fmt::format("\n{}=", name).c_str());
    return entry == nullptr ? 1 : static_cast<int>(std::strtol(entry + name.size() + 2, nullptr, 10));
  }

  /// Of a stack whose slices follow the first without pages of their own, as ImageJ writes large ones.
  void read_unpaged(const std::filesystem::path& path, Segmenter& image) const {
    require(tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE && channels() == 1);
    read_samples(path, TIFFGetStrileOffset(tiff_.get(), 0), size(described("images")),
                 type(TIFFIsBigEndian(tiff_.get()) != 0), 0, image);
  }

  void read_page(int z, Segmenter& image) {
    const int bits = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    if ((bits % 8 != 0 && 8 % bits != 0) ||
        (channels() > 1 && tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_CONTIG))
      throw InputError(
          "pixels of {} bits in {} channels cannot be read; save the image in grey, with 8 or 16 bits", bits,
          channels());
    const auto [width, height, one] = size(1);
    const std::size_t row_bytes = TIFFScanlineSize(tiff_.get());
    const std::vector<unsigned char> page = decode_page(row_bytes, height);
    std::vector<unsigned char> unpacked(bits < 8 ? std::size_t{1} * width * channels() : 0);
    for (int y = 0; y < height; ++y) {
      const unsigned char* const row = &page[row_bytes * y];
      for (std::size_t n = 0; n < unpacked.size(); ++n)
        unpacked[n] = row[n * bits / 8] >> (8 - bits - n * bits % 8) & ((1 << bits) - 1);
      image.add_line({0, y, z}, 0, bits < 8 ? unpacked.data() : row,
                     type(std::endian::native == std::endian::big), channels());
    }
  }

 private:
  static int keep_message(TIFF* /*file*/, void* message, const char* /*module*/, const char* format,
                          va_list values) {
    std::array<char, 200> text{};
    (void)std::vsnprintf(text.data(), text.size(), format, values);
    if (message != nullptr) *static_cast<std::string*>(message) = text.data();
    return 1;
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

  [[nodiscard]] SampleType type(bool is_big_endian) const {
    const int format = tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    return {format == SAMPLEFORMAT_IEEEFP ? 'f'
            : format == SAMPLEFORMAT_INT  ? 'i'
                                          : 'u',
            (tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) + 7) / 8, is_big_endian};
  }

  std::vector<unsigned char> decode_page(std::size_t row_bytes, int height) {
    TIFF* const tiff = tiff_.get();
    std::vector<unsigned char> page(row_bytes * height),
        tile(TIFFIsTiled(tiff) != 0 ? TIFFTileSize(tiff) : 0);
    if (tile.empty()) {
      for (int y = 0; y < height; ++y) require(TIFFReadScanline(tiff, &page[row_bytes * y], y, 0) > 0);
      return page;
    }
    const auto tile_width = tag<std::uint32_t>(TIFFTAG_TILEWIDTH);
    const auto tile_height = static_cast<int>(tag<std::uint32_t>(TIFFTAG_TILELENGTH));
    const std::size_t tile_row = TIFFTileRowSize(tiff);
    for (int top = 0; top < height; top += tile_height)
      for (std::size_t left = 0; left < row_bytes; left += tile_row) {
        require(TIFFReadTile(tiff, tile.data(), left / tile_row * tile_width, top, 0, 0) > 0);
        for (int y = top; y < std::min(top + tile_height, height); ++y)
          std::memcpy(&page[row_bytes * y + left], &tile[tile_row * (y - top)],
                      std::min(tile_row, row_bytes - left));
      }
    return page;
  }

  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace

void read_tiff(const std::filesystem::path& path, Slice slice, Segmenter& image) {
  TiffFile file(path);
  if (file.described("channels") > 1 || (file.described("frames") > 1 && file.described("slices") > 1))
    throw InputError("the stack has several channels or frames; save one of them");
  const int described = file.described("images");
  const std::vector<std::uint64_t> pages = file.find_pages();
  const auto count = static_cast<int>(pages.size());
  if (slice.count > 1 && count > 1)
    throw InputError("a slice of a folder must have one page, but this has {}", count);
  file.turn_to(pages.front());
  if (slice.count == 1 && count < described) return file.read_unpaged(path, image);
  for (int page = 0; page < count; ++page) {
    file.turn_to(pages[page]);
    image.set_size(file.size(count * slice.count));
    if (image.wants(2, slice.index + page)) file.read_page(slice.index + page, image);
  }
}

}  // namespace fieldline
