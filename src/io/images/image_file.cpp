#include "io/images/image_file.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "fieldline/base/error.hpp"
#include "fieldline/base/numbers.hpp"
#include "fieldline/base/text.hpp"
#include "io/images/segmenter.hpp"

namespace fieldline {
namespace {

namespace fs = std::filesystem;

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lower_case(path.extension().string())) > 0;
}

bool is_picture(const fs::path& path) { return has_extension(path, {".tif", ".tiff", ".png"}); }

void read_picture(const fs::path& path, Slice slice, Segmenter& image) {
  (has_extension(path, {".png"}) ? read_png : read_tiff)(path, slice, image);
}

struct SliceName {
  explicit SliceName(const fs::path& file) : name(file.filename().string()) {
    for (const char letter : lower_case(composed(file.stem().string()))) {
      const bool is_digit = letter >= '0' && letter <= '9';
      if (!is_digit || !series.ends_with('/')) {
        series += is_digit ? '/' : letter;
        numbers.resize(numbers.size() + (is_digit ? 1 : 0));
      }
      if (is_digit) numbers.back() = 10 * numbers.back() + (letter - '0');
    }
  }

  std::string name;
  std::string series;  ///< with a slash in the place of each number
  std::vector<double> numbers;
  double number = 0;  ///< the one of them that counts the slices
};

void read_folder(const fs::path& folder, Segmenter& image) {
  std::vector<SliceName> slices;
  for (const fs::path& file : slices_in(folder)) slices.emplace_back(file);
  if (slices.empty()) throw InputError("the folder has no TIFF or PNG slices");
  std::ranges::sort(slices, {}, [](const SliceName& slice) { return std::tie(slice.series, slice.numbers); });
  // The number that varies counts the slices, as in core_0001_8bit. Any other belongs to the series.
  const std::vector<double> first = slices[0].numbers, second = slices[slices.size() > 1 ? 1 : 0].numbers;
  const auto counter = std::ranges::mismatch(first, second).in1 - first.begin();
  if (counter < std::ssize(first)) {
    const std::string_view before = split(slices[0].series, '/')[counter];
    if (!image.request().has_only_slices && (before.ends_with("_ch") || before.ends_with("channel")))
      throw InputError(
          "{} and {} seem to be channels; keep the slices of one, or give image.channel = \"slices\"",
          slices[0].name, slices[1].name);
  }
  for (SliceName& slice : slices) {
    if (counter < std::ssize(slice.numbers)) slice.number = std::exchange(slice.numbers[counter], 0);
    slice.series += fmt::format("{}", fmt::join(slice.numbers, " "));
  }
  for (int n = 1; n < count_of(slices); ++n) {
    const SliceName &before = slices[n - 1], &slice = slices[n];
    if (slice.series != before.series || slice.number == before.number)
      throw InputError("{} and {} are not of one numbered series; keep only the slices in the folder",
                       before.name, slice.name);
  }
  for (int n = 2; n < count_of(slices); ++n)
    if (slices[n].number - slices[n - 1].number != slices[1].number - slices[0].number)
      throw InputError("a slice is missing: the numbers step unevenly in {}, {} and {}", slices[n - 2].name,
                       slices[n - 1].name, slices[n].name);
  for (int z = 0; z < count_of(slices); ++z)
    if (z == 0 || image.wants(2, z))
      with_place(slices[z].name, [&] {
        read_picture(folder / slices[z].name, {z, count_of(slices)}, image);
      });
}

bool is_text(const fs::path& path) {
  std::string start(4096, '\0');
  start.resize(std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  if (start.starts_with("\xEF\xBB\xBF")) start.erase(0, 3);
  return std::ranges::all_of(
             start, [](unsigned char byte) { return std::isprint(byte) + std::isspace(byte) != 0; }) &&
         start.find_first_of("0123456789") != std::string::npos &&
         start.find_first_of(" ,;\t\n") != std::string::npos;
}

void read_raw(const fs::path& path, const ImageRequest& request, Segmenter& image) {
  const auto bytes = static_cast<double>(fs::file_size(path));
  if (has_extension(path, {".zip", ".gz", ".npz", ".7z", ".bz2", ".xz"}))
    throw InputError("the file is an archive; unpack it, and name the image");
  if (has_extension(path, {".jpg", ".jpeg", ".bmp", ".gif", ".dcm"}))
    throw InputError("pictures of this format are not read; save the scan as TIFF or PNG");
  if (is_text(path))
    throw InputError(
        "the file is text, and voxels must be binary; convert it, as with numpy.save(\"scan.npy\", "
        "numpy.loadtxt(FILE).reshape(nz, ny, nx))");
  if (!request.dimensions)
    throw InputError(
        "the file is taken as raw, as it is no .npy, .tif or .png; give the dimensions of its {:.0f} bytes",
        bytes);
  const Index3 size = *request.dimensions;
  const double voxels = 1.0 * size[0] * size[1] * size[2], each = bytes / voxels;
  if (each != request.raw_type.bytes)
    throw InputError(
        "the file has {:.0f} bytes, but {} x {} x {} voxels of {} bits take {:.0f}; correct the dimensions{}",
        bytes, size[0], size[1], size[2], 8 * request.raw_type.bytes, voxels * request.raw_type.bytes,
        each == 1 || each == 2 || each == 4 ? fmt::format(", or give a type of {} bits", 8 * each) : "");
  read_samples(path, 0, size, request.raw_type, 0, image);
}

}  // namespace

std::vector<fs::path> slices_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(folder))
    if (is_picture(file) && !file.filename().string().starts_with('.') && file.filename() != "report.png")
      files.push_back(file);
  std::ranges::sort(files);
  return files;
}

bool is_raw_image(const fs::path& path) {
  std::error_code ignored;
  return !is_picture(path) && !has_extension(path, {".npy"}) && !fs::is_directory(path, ignored);
}

SegmentedImage read_image(const fs::path& path, const ImageRequest& request) {
  return with_place(path.string(), [&] {
    if (!std::ifstream(path))
      throw InputError("cannot read the file: {}; check the path", std::strerror(errno));
    Segmenter image(request);
    if (fs::is_directory(path))
      read_folder(path, image);
    else if (is_raw_image(path))
      read_raw(path, request, image);
    else if (is_picture(path))
      read_picture(path, {}, image);
    else
      read_npy(path, image);
    return std::move(image.found());
  });
}

}  // namespace fieldline
