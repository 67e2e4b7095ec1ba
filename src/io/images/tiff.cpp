// The planes of a TIFF file as the slices of an image.

#include <bit>
#include <cstring>

#include "fieldline/base/error.hpp"
#include "io/images/segmenter.hpp"
#include "io/images/stack_header.hpp"
#include "io/images/tiff_pages.hpp"

namespace fieldline {
namespace {

class TiffFile : public TiffPages {
 public:
  using TiffPages::TiffPages;

  [[nodiscard]] StackHeader header() const {
    const char* const text = tag<const char*>(TIFFTAG_IMAGEDESCRIPTION);
    return {text == nullptr ? "" : text, size(1)[0], size(1)[1], is_planar() ? channels() : 1};
  }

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
};

}  // namespace

void read_tiff(const std::filesystem::path& path, Slice slice, Segmenter& image) {
  TiffFile file(path);
  StackHeader header = file.header();
  const std::vector<std::uint64_t> pages = file.find_pages();
  file.turn_to(pages.front());
  if (slice.index == 0) file.note_header(header, image);
  const ImageRequest& request = image.request();
  if (request.has_only_slices && file.is_planar()) header.colours_are_planes = true;
  if (file.has_two_channels() && !header.colours_are_planes && !request.channel)
    throw InputError("its pixels have 2 channels; pick one with image.channel, from 0 to 1");
  const int on_page = file.planes_on_page(header);
  if (1.0 * on_page * count_of(pages) > 2e9) throw InputError("it has more than 2e9 pictures");
  int present = on_page * count_of(pages);
  // Each file of a series may describe the whole.
  if (slice.count > 1 && header.plane_count() > present) {
    header.axes.clear();
    header.moved_planes.clear();
  }
  const bool is_unpaged = header.plane_count() > present;
  if (is_unpaged && (!header.may_be_unpaged || present > 1))
    throw InputError(
        "its description names {:.0f} pictures, but it has {}. It was cut short, or is one file of several; "
        "then name their folder",
        header.plane_count(), present);
  if (is_unpaged) {
    file.require_unpaged(path, header.plane_count());
    present = static_cast<int>(header.plane_count());
  }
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
