#include <png.h>

#include <cstring>

#include "fieldline/base/error.hpp"
#include "io/images/segmenter.hpp"

namespace fieldline {
namespace {

class PngFile {
 public:
  PngFile() = default;
  PngFile(const PngFile&) = delete;
  PngFile& operator=(const PngFile&) = delete;
  ~PngFile() { png_destroy_read_struct(&png, &info, nullptr); }

  /// libpng reports an error by a long jump, so nothing here may have a destructor.
  bool read(std::FILE* file) {
    if (setjmp(png_jmpbuf(png)) != 0) return false;
    png_init_io(png, file);
    png_read_png(png, info, PNG_TRANSFORM_PACKING, nullptr);
    return true;
  }

  std::string error;
  png_structp png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, &error,
      [](png_structp from, const char* text) {
        *static_cast<std::string*>(png_get_error_ptr(from)) = text;
        png_longjmp(from, 1);
      },
      [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);
};

void note_header(const PngFile& file, Segmenter& image) {
  image.note_resolution(png_get_x_pixels_per_meter(file.png, file.info),
                        png_get_y_pixels_per_meter(file.png, file.info));
  png_colorp palette = nullptr;
  int count = 0;
  if (png_get_color_type(file.png, file.info) != PNG_COLOR_TYPE_PALETTE) return;
  png_get_PLTE(file.png, file.info, &palette, &count);
  std::vector<std::array<int, 3>> colours;
  for (const png_color& colour : std::span(palette, count))
    colours.push_back({colour.red, colour.green, colour.blue});
  image.note_palette(std::move(colours));
}

}  // namespace

void read_png(const std::filesystem::path& path, Slice slice, Segmenter& image) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!stream) throw InputError("cannot read the file: {}", std::strerror(errno));
  PngFile file;
  if (!file.read(stream.get())) throw InputError("cannot read the PNG file: {}", file.error);
  const auto height = static_cast<int>(png_get_image_height(file.png, file.info));
  image.set_size({static_cast<int>(png_get_image_width(file.png, file.info)), height, slice.count});
  if (slice.index == 0) note_header(file, image);
  const SampleType type{'u', png_get_bit_depth(file.png, file.info) == 16 ? 2 : 1, true};
  for (int y = 0; y < height; ++y)
    image.add_line({0, y, slice.index}, 0, png_get_rows(file.png, file.info)[y], type,
                   png_get_channels(file.png, file.info));
}

std::string format_png(int width, int height, std::span<const std::array<std::uint8_t, 3>> pixels) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = PNG_FORMAT_RGB;
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
    throw RunError("cannot make a PNG file: {}", image.message);
  return bytes.substr(0, size);
}

}  // namespace fieldline
