#include "fieldline/case/image_keys.hpp"

#include <fmt/format.h>

#include "fieldline/io/checkpoint_file.hpp"
#include "fieldline/io/image_file.hpp"

namespace fieldline {
namespace {

const PathKey file_key{
    {.name = "file", .help = "A raw, NPY, TIFF or PNG file, or a folder of numbered TIFF or PNG slices."}};
const NumbersKey dimensions_key{{.name = "dimensions",
                                 .range = {1, 2e9},
                                 .help = "Voxels along x, y and z. Only a raw file needs them."}};
const TextKey type_key{
    {.name = "type",
     .fallback = "\"uint8\"",
     .choices = {"uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"},
     .help = "Of the samples of a raw file."}};
const TextKey order_key{{.name = "byte_order",
                         .fallback = "\"little\"",
                         .choices = {"little", "big"},
                         .help = "Of a raw file with more than 8 bits."}};
const NumberKey least_key{{.name = "from", .help = "The least value of a pore."}};
const NumberKey most_key{{.name = "to", .help = "The greatest."}};
const NumbersKey pore_key{{.name = "pore",
                           .members = {&least_key, &most_key},
                           .help = "The stored value of the pores, a list of them, or a range."}};
const NumberKey voxel_key{{.name = "voxel", .unit = "m", .range = {1e-12, 1e6}, .help = "Edge of a voxel."}};
const NumbersKey first_key{{.name = "from",
                            .fallback = "[0, 0, 0]",
                            .range = {0, 2e9},
                            .help = "First voxel [x, y, z], counted from 0."}};
const NumbersKey end_key{
    {.name = "to", .range = {1, 2e9}, .help = "One past the last voxel. By default the end of the image."}};
const TableKey crop_key{{.name = "crop", .members = {&first_key, &end_key}, .help = "The part to use."}};

Index3 read_indices(const Section& section, const NumbersKey& key, int without_z) {
  const std::vector<double> numbers = section[key];
  if (numbers.size() < 2 || numbers.size() > 3 ||
      std::ranges::any_of(numbers, [](double n) { return n != std::floor(n); }))
    section.fail(&key, "expected three whole numbers [x, y, z]");
  return {static_cast<int>(numbers[0]), static_cast<int>(numbers[1]),
          numbers.size() == 3 ? static_cast<int>(numbers[2]) : without_z};
}

/// A decimal such as 0.1 also matches the nearest number in single precision.
std::function<bool(double)> read_pore_test(const Section& image) {
  std::vector<std::array<double, 2>> ranges;
  if (const std::optional<Section> range = image.range(pore_key)) {
    ranges.push_back({range->optional(least_key).value_or(-Bounds::infinity),
                      range->optional(most_key).value_or(Bounds::infinity)});
    if (ranges[0][1] < ranges[0][0]) range->fail(&most_key, "the range ends before its start; exchange them");
  } else {
    for (const double value : image[pore_key]) ranges.push_back({value, value});
  }
  for (auto& [low, high] : ranges) {
    if (low != std::floor(low)) low = std::min<double>(low, static_cast<float>(low));
    if (high != std::floor(high)) high = std::max<double>(high, static_cast<float>(high));
  }
  return [ranges](double value) {
    return std::ranges::any_of(ranges,
                               [&](const auto& range) { return range[0] <= value && value <= range[1]; });
  };
}

ImageRequest read_request(const Section& image) {
  ImageRequest request{read_pore_test(image)};
  if (image.has(dimensions_key)) request.dimensions = read_indices(image, dimensions_key, 1);
  if (is_raw_image(image[file_key])) {
    const std::string type = image[type_key];
    request.raw_type = {type[0], std::stoi(type.substr(type.find('t') + 1)) / 8};
    request.raw_type.is_big_endian = request.raw_type.bytes > 1 && image[order_key] == "big";
  }
  if (!image.has(crop_key)) return request;
  const Section crop = image[crop_key];
  request.first = read_indices(crop, first_key, 0);
  if (crop.has(end_key)) request.end = read_indices(crop, end_key, 1);
  return request;
}

std::string describe_values(const std::vector<double>& values) {
  if (values.size() > SegmentedImage::most_values)
    return fmt::format("many values from {:g} to {:g}", values.front(), values.back());
  std::vector<std::string> words(values.size());
  std::ranges::transform(values, words.begin(), [](double value) { return fmt::format("{:g}", value); });
  return "the values " + join(words);
}

}  // namespace

const TableKey image_key{
    {.name = "image",
     .members = {&file_key, &dimensions_key, &type_key, &order_key, &pore_key, &voxel_key, &crop_key},
     .help = "A scan. Columns run along x, rows along y and slices along z."}};

Voxels read_pores(const Section& root, Warnings& warnings) {
  const Section image = root[image_key];
  const std::filesystem::path path = image[file_key];
  const ImageRequest request = read_request(image);
  const double voxel = image[voxel_key];
  SegmentedImage found = image.within(&file_key, [&] { return read_image(path, request); });
  if (count_open(found.voxels) == 0)
    image.fail(&pore_key, "no voxel has the value of a pore. {} holds {}; name those of the pores",
               path.filename().string(), describe_values(found.values));
  if (!image.range(pore_key) && found.values.size() > SegmentedImage::most_values)
    warnings.push_back(
        fmt::format("The image holds {}, but only those listed in image.pore are pores. If it is not "
                    "segmented, give a range "
                    "{{ from, to }}.",
                    describe_values(found.values)));
  if (voxel >= 0.5)
    warnings.push_back(
        fmt::format("A voxel is {:g} m wide. If micrometres were meant, write {:g}e-6.", voxel, voxel));
  image.describe_content(
      file_key, fmt::format("{} voxels with the checksum {:08x}", fmt::join(found.voxels.grid.size, " x "),
                            checksum_of(std::as_bytes(std::span(found.voxels.open)))));
  found.voxels.grid.spacing = voxel;
  if (found.voxels.grid.size[2] == 1) {
    root.make_planar();
    found.voxels.grid.origin.z = -voxel / 2;
  }
  return std::move(found.voxels);
}

}  // namespace fieldline
