#include <tiffio.h>

#include <bit>
#include <cstring>
#include <fstream>

#include "fieldline/base/error.hpp"
#include "io/segmenter.hpp"
#include "io/stack_header.hpp"

namespace fieldline {
namespace {

class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path) : bytes_(path, std::ios::binary) {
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

  [[nodiscard]] StackHeader header() const {
    const char* const text = tag<const char*>(TIFFTAG_IMAGEDESCRIPTION);
    return {text == nullptr ? "" : text, size(1)[0], size(1)[1], is_planar() ? channels() : 1};
  }

  [[nodiscard]] bool has_separate_colours() const { return is_planar(); }

  /// Two samples of a pixel are a grey and its opacity only where the file says so.
  [[nodiscard]] bool has_two_channels() const {
    std::uint16_t count = 0, *kinds = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return channels() == 2 && (count == 0 || kinds[0] == EXTRASAMPLE_UNSPECIFIED);
  }

  [[nodiscard]] int planes_on_page(const StackHeader& header) const {
    return depth() * (header.colours_are_planes ? channels() : 1);
  }

  void note_header(const StackHeader& header, Segmenter& image) {
    SegmentedImage& found = image.found();
    const double x = tag<float>(TIFFTAG_XRESOLUTION), y = tag<float>(TIFFTAG_YRESOLUTION);
    const std::uint64_t unit =
        has_odd_unit_ ? listed_number(TIFFTAG_RESOLUTIONUNIT, 0) : tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
    const double metres =
        std::array{1.0, 1.0, 0.0254, 1e-2, 1e-3, 1e-6, 1.0}[std::min<std::uint64_t>(unit, 6)];
    found.voxel = header.voxel;
    if (header.resolution_unit && (header.voxel.is_in_metres || unit == RESUNIT_NONE || x == 0)) {
      found.voxel.edges.x = (*header.resolution_unit)[0] / (x > 0 ? x : 1);
      found.voxel.edges.y = (*header.resolution_unit)[1] / (y > 0 ? y : 1);
    } else if (header.voxel.edges.x == 0 && unit != RESUNIT_NONE) {
      image.note_resolution(x / metres, y / metres);
    }
    const int compression = tag<std::uint16_t>(TIFFTAG_COMPRESSION);
    found.is_lossy = compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG;
    note_colours(image);
  }

  /// Of a stack whose planes follow the first without pages of their own, as large ones are written.
  void read_unpaged(int plane, int z, Segmenter& image) {
    const std::size_t row_bytes = TIFFScanlineSize(tiff_.get());
    std::vector<unsigned char> bytes(row_bytes * size(1)[1]);
    bytes_.seekg(static_cast<std::streamoff>(TIFFGetStrileOffset(tiff_.get(), 0) + bytes.size() * plane));
    require(!bytes_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).fail());
    for (int y = 0; y < size(1)[1]; ++y)
      image.add_line({0, y, z}, 0, &bytes[row_bytes * y], type(TIFFIsBigEndian(tiff_.get()) != 0),
                     channels());
  }

  void require_unpaged(const std::filesystem::path& path, double planes) const {
    require(tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE && !is_planar() && bits() % 8 == 0 &&
            planes < 2e9);
    require_samples(path, TIFFGetStrileOffset(tiff_.get(), 0), size(static_cast<int>(planes)),
                    channels() * bits() / 8);
  }

  /// `plane` counts those on this page.
  void read_plane(const StackHeader& header, int plane, int z, Segmenter& image) {
    const auto [width, height, one] = size(1);
    const int colours = header.colours_are_planes ? 1 : channels(), parts = is_planar() ? colours : 1;
    const std::size_t row_bytes = TIFFScanlineSize(tiff_.get()),
                      row_samples = std::size_t{1} * width * colours / parts;
    std::vector<std::vector<unsigned char>> pictures(parts);
    for (int part = 0; part < parts; ++part) pictures[part] = decode(plane % depth(), plane / depth() + part);
    const int sample_bits = bits();
    if (sample_bits > 16 && sample_bits % 8 != 0)
      throw InputError("samples of {} bits cannot be read; save the image with 8 or 16 bits", sample_bits);
    const SampleType stored = type(std::endian::native == std::endian::big);
    std::vector<unsigned char> line(std::size_t{1} * width * colours * stored.bytes);
    for (int y = 0; y < height; ++y) {
      const bool is_ready = parts == 1 && bits() == 8 * stored.bytes;
      for (int part = 0; part < parts && !is_ready; ++part)
        for (std::size_t n = 0; n < row_samples; ++n)
          unpack(&pictures[part][row_bytes * y], n, sample_bits, &line[(n * parts + part) * stored.bytes]);
      image.add_line({0, y, z}, 0, is_ready ? &pictures[0][row_bytes * y] : line.data(), stored, colours);
    }
  }

 private:
  static int keep_message(TIFF* /*file*/, void* owner, const char* /*module*/, const char* format,
                          va_list values) {
    std::array<char, 200> text{};
    (void)std::vsnprintf(text.data(), text.size(), format, values);
    auto* const self = static_cast<TiffFile*>(owner);
    if (self == nullptr) return 1;
    if (std::strstr(text.data(), "ResolutionUnit") != nullptr)
      self->has_odd_unit_ = true;
    else
      self->error_ = text.data();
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
  [[nodiscard]] int bits() const { return tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE); }
  [[nodiscard]] int depth() const {
    return static_cast<int>(std::clamp(tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH), 1U, 1U << 24));
  }
  [[nodiscard]] bool is_planar() const {
    return channels() > 1 && tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  }

  void note_colours(Segmenter& image) const {
    std::uint16_t meaning = PHOTOMETRIC_MINISBLACK, *red = nullptr, *green = nullptr, *blue = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_PHOTOMETRIC, &meaning);
    const bool has_palette = meaning == PHOTOMETRIC_PALETTE &&
                             TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) != 0;
    if ((!has_palette && meaning != PHOTOMETRIC_MINISWHITE) || bits() > 16) return;
    std::vector<std::array<int, 3>> colours(1 << bits());
    for (int value = 0; value < count_of(colours); ++value)
      if (has_palette)
        colours[value] = {red[value] >> 8, green[value] >> 8, blue[value] >> 8};
      else
        colours[value].fill(255 - value * 255 / (count_of(colours) - 1));
    image.note_palette(std::move(colours));
  }

  /// Samples that are no whole bytes follow each other with the highest bit first.
  static void unpack(const unsigned char* row, std::size_t index, int bits, unsigned char* out) {
    const int bytes = (bits + 7) / 8;
    if (bits == 8 * bytes) return (void)std::memcpy(out, row + index * bytes, bytes);
    std::uint16_t value = 0;
    for (std::size_t bit = index * bits; bit < (index + 1) * bits; ++bit)
      value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    if (bytes == 1)
      *out = value;
    else
      std::memcpy(out, &value, sizeof(value));
  }

  [[nodiscard]] SampleType type(bool is_big_endian) const {
    const int format = tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    return {format == SAMPLEFORMAT_IEEEFP ? 'f'
            : format == SAMPLEFORMAT_INT  ? 'i'
                                          : 'u',
            (bits() + 7) / 8, is_big_endian};
  }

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
};

}  // namespace

void read_tiff(const std::filesystem::path& path, Slice slice, Segmenter& image) {
  TiffFile file(path);
  StackHeader header = file.header();
  const std::vector<std::uint64_t> pages = file.find_pages();
  file.turn_to(pages.front());
  if (slice.index == 0) file.note_header(header, image);
  const ImageRequest& request = image.request();
  if (request.has_only_slices && file.has_separate_colours()) header.colours_are_planes = true;
  if (file.has_two_channels() && !header.colours_are_planes && !request.channel)
    throw InputError("its pixels have 2 channels; pick one with image.channel, from 0 to 1");
  const int on_page = file.planes_on_page(header);
  if (1.0 * on_page * count_of(pages) > 2e9) throw InputError("it has more than 2e9 pictures");
  int present = on_page * count_of(pages);
  // Each file of a series may describe the whole.
  if (slice.count > 1 && header.plane_count() > present) header.axes.clear(), header.moved_planes.clear();
  const bool is_unpaged = header.plane_count() > present;
  if (is_unpaged && (!header.may_be_unpaged || present > 1))
    throw InputError(
        "its description names {:.0f} pictures, but it has {}. It was cut short, or is one file of several; "
        "then name their folder",
        header.plane_count(), present);
  if (is_unpaged)
    file.require_unpaged(path, header.plane_count()), present = static_cast<int>(header.plane_count());
  const std::vector<int> planes = header.choose_planes(request, present, image.found().notes);
  if (header.has_choice()) image.note_channel_taken();
  if (slice.count > 1 && planes.size() > 1)
    throw InputError("a slice of a folder must have one page, but this has {}", planes.size());
  for (int n = 0; n < count_of(planes); ++n) {
    if (!is_unpaged) file.turn_to(pages[planes[n] / on_page]);
    image.set_size(file.size(count_of(planes) * slice.count));
    if (!image.wants(2, slice.index + n)) continue;
    if (is_unpaged)
      file.read_unpaged(planes[n], n, image);
    else
      file.read_plane(header, planes[n] % on_page, slice.index + n, image);
  }
}

}  // namespace fieldline
