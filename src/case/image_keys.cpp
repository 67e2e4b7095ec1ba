#include "case/image_keys.hpp"

#include <fmt/format.h>

#include "base/units/units.hpp"
#include "case/overview.hpp"
#include "fieldline/base/host.hpp"
#include "io/checkpoint_file.hpp"
#include "io/images/image_file.hpp"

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
const NumberKey least_key{{.name = "from", .help = "The least value."}};
const NumberKey most_key{{.name = "to", .help = "The greatest."}};
const NumbersKey pore_key{{.name = "pore",
                           .choices = {"dark", "bright"},
                           .members = {&least_key, &most_key},
                           .help = "The stored value of the pores, a list of them, or a range. Or their "
                                   "shade in a grey scan, which is then smoothed and thresholded."}};
const NumbersKey value_key{{.name = "value",
                            .members = {&least_key, &most_key},
                            .help = "Their stored value, a list of them, or a range."}};
const PathKey other_file_key{
    {.name = "file",
     .help = "By default that of `[image]`. Another has the same size, and gets the same crop."}};
const NumberKey voxel_key{{.name = "voxel",
                           .unit = "m",
                           .range = {1e-12, 1e6},
                           .help = "Edge of a voxel, along x. By default the one in the file's header."}};
const BooleanKey ignore_header_key{
    {.name = "ignore_header",
     .help = "The size of a voxel in the file's header is wrong, and `voxel` holds along all axes."}};
const NumberKey channel_key{
    {.name = "channel",
     .range = {0, 1e9},
     .choices = {"slices"},
     .help =
         "Of several channels, times or colours, counted from 0. \"slices\" takes all pictures as slices."}};
const IntegerKey frame_key{
    {.name = "frame", .range = {0, 1e9}, .help = "The time, from 0, in a stack that has channels too."}};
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
std::function<bool(double)> read_value_test(const Section& table, const NumbersKey& key) {
  std::vector<std::array<double, 2>> ranges;
  if (const std::optional<Section> range = table.range(key)) {
    ranges.push_back({range->optional(least_key).value_or(-Bounds::infinity),
                      range->optional(most_key).value_or(Bounds::infinity)});
    if (ranges[0][1] < ranges[0][0]) range->fail(&most_key, "the range ends before its start; exchange them");
  } else {
    for (const double value : table[key]) ranges.push_back({value, value});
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

ImageRequest read_request(const Section& image, const std::filesystem::path& path,
                          std::function<bool(double)> is_open) {
  ImageRequest request{std::move(is_open)};
  if (image.has(dimensions_key)) request.dimensions = read_indices(image, dimensions_key, 1);
  if (is_raw_image(path)) {
    const std::string type = image[type_key];
    request.raw_type = {type[0], std::stoi(type.substr(type.find('t') + 1)) / 8};
    request.raw_type.is_big_endian = request.raw_type.bytes > 1 && image[order_key] == "big";
  }
  request.has_only_slices = image.has(channel_key) && image.choice(channel_key);
  if (image.has(channel_key) && !request.has_only_slices)
    request.channel = image[IntegerKey(static_cast<KeySpec>(channel_key))];
  request.frame = image.optional(frame_key);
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

void diagnose_pores(const Section& image, const ImageRequest& request, const SegmentedImage& found,
                    Warnings& warnings) {
  const std::string name = image[file_key].filename().string();
  const bool is_grey = found.values.size() > SegmentedImage::most_values;
  if (!image.range(pore_key) && (found.is_lossy || (is_grey && image[pore_key].size() == 1)))
    image.fail(&pore_key,
               "{} holds {}{}, so single values would miss most of the pores. Give pore = \"dark\" or "
               "\"bright\", or a range, as pore = {{ "
               "from = {:g}, to = "
               "{:g} }}; if the values are labels, one that begins and ends at that of the pores",
               name, describe_values(found.values),
               found.is_lossy ? " and has lossy compression" : " and is not segmented", found.values.front(),
               (found.values.front() + found.values.back()) / 2);
  if (count_open(found.voxels) == 0)
    image.fail(&pore_key, "no voxel has the value of a pore. {} holds {}; name those of the pores", name,
               describe_values(found.values));
  if (!image.range(pore_key) && is_grey)
    warnings.add(Severity::grave,
                 "The image holds {}, but only those listed in image.pore are pores. If "
                 "it is not segmented, give a range {{ from, to }}.",
                 describe_values(found.values));
  if (!found.shown_as) return;
  std::vector<std::string> roles;
  for (const double value : is_grey ? std::vector{found.values.front(), found.values.back()} : found.values)
    roles.push_back(fmt::format("{:g}, shown as {}, is {}", value, found.shown_as(value),
                                request.is_open(value) ? "pore" : "solid"));
  warnings.add("A viewer shows {} in other shades than it stores, and image.pore picks stored values: {}.",
               name, join(roles, "; "));
}

/// From the case or from the header, with the ratios in the header.
Vec3 read_voxel_edges(const Section& image, const SegmentedImage& found, Warnings& warnings) {
  const bool is_deep = found.voxels.grid.size[2] > 1;
  Vec3 edges = found.voxel.edges;
  if (!(edges.x > 0) && edges.z > 0 && found.voxel.is_in_metres) edges.x = image[voxel_key];
  if (image.optional(ignore_header_key).value_or(false) || !(edges.x > 0 && is_finite(edges)))
    return image[voxel_key] * Vec3{1, 1, 1};
  const bool lacks_depth = is_deep && !(edges.z > 0);
  if (!(edges.y > 0)) edges.y = edges.x;
  if (!is_deep || lacks_depth) edges.z = std::min(edges.x, edges.y);
  const std::string name = image[file_key].filename().string();
  if (found.voxel.is_in_metres && !image.has(voxel_key)) {
    image.suggest(voxel_key, parse_number(fmt::format("{:.7g}", edges.x)).value_or(0));
    if (lacks_depth)
      warnings.add(
          "{} gives pixels of {}, but no distance between its slices, which is taken to be the same.", name,
          format_quantity(edges.x, "m"));
  }
  const double given = image[voxel_key];
  if (found.voxel.is_in_metres && std::abs(given / edges.x - 1) > 0.01)
    image.fail(&voxel_key,
               "the header of {} gives a voxel of {}, not {}. Remove this key, or add ignore_header = true "
               "if the header is wrong",
               name, format_quantity(edges.x, "m"), format_quantity(given, "m"));
  // A spacing without a unit, which is the case's own number in some unit, says nothing of the pixels.
  const auto is_spacing_in = [&](double metres) { return std::abs(edges.z * metres / given - 1) < 0.01; };
  if (!found.voxel.is_in_metres && edges.x == 1 &&
      std::ranges::any_of(std::array{1.0, 1e-3, 1e-6}, is_spacing_in))
    edges.z = 1;
  return given / edges.x * edges;
}

/// `size` is a multiple of the grid's.
template <class T>
std::vector<T> split_values(const VoxelGrid& grid, const std::vector<T>& values, const Index3& size) {
  std::vector<T> parts;
  parts.reserve(VoxelGrid{size}.cell_count());
  const auto whole = [&](int axis, int place) { return place / (size[axis] / grid.size[axis]); };
  for (int z = 0; z < size[2]; ++z)
    for (int y = 0; y < size[1]; ++y)
      for (int x = 0; x < size[0]; ++x)
        parts.push_back(values[grid.index_of({whole(0, x), whole(1, y), whole(2, z)})]);
  return parts;
}

void split_voxels(SegmentedImage& image, const Index3& size) {
  image.voxels.open = split_values(image.voxels.grid, image.voxels.open, size);
  if (!image.samples.empty()) image.samples = split_values(image.voxels.grid, image.samples, size);
  image.voxels.grid.size = size;
}

GreyScan segment(const Section& image, SegmentedImage& found, bool has_dark_pores, Warnings& warnings) {
  GreyScan grey = image.within(
      &pore_key, [&] { return threshold_scan(found.voxels.grid, std::move(found.samples), has_dark_pores); });
  std::ranges::transform(grey.depths, found.voxels.open.begin(),
                         [](float depth) { return depth > 0 ? 1 : 0; });
  if (grey.peaks.size() > 2)
    warnings.add(
        "The grey values have peaks at {:.4g}, and only the {} one is taken for pores. If that is the "
        "outside of the sample, give image.crop.",
        fmt::join(grey.peaks, ", "), has_dark_pores ? "lowest" : "highest");
  return grey;
}

/// Splits voxels that are several times as long as they are wide.
void make_cubic(const Section& image, Vec3 edges, double bytes_per_voxel, SegmentedImage& found,
                Warnings& warnings) {
  Voxels& voxels = found.voxels;
  const double edge = std::min({edges.x, edges.y, edges.z});
  const std::string sizes = fmt::format("the header of {} gives voxels of {} x {} x {}",
                                        image[file_key].filename().string(), format_quantity(edges.x, "m"),
                                        format_quantity(edges.y, "m"), format_quantity(edges.z, "m"));
  Index3 parts{}, size{};
  double count = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double ratio = edges[axis] / edge;
    count *= std::round(ratio) * voxels.grid.size[axis];
    if (std::abs(ratio / std::round(ratio) - 1) > 0.01)
      image.fail(&file_key,
                 "{}, which do not split into cubes; resample the scan, or add ignore_header = true if the "
                 "header is wrong",
                 sizes);
    if (count > std::min(2e9, static_cast<double>(available_host_memory()) / bytes_per_voxel) && ratio > 1.5)
      image.fail(&file_key, "{}, and as cubes they are past the limit of 2e9, or of the memory; give a crop",
                 sizes);
    parts[axis] = static_cast<int>(std::round(ratio));
    size[axis] = parts[axis] * voxels.grid.size[axis];
  }
  if (size != voxels.grid.size) {
    split_voxels(found, size);
    warnings.add(Severity::note, "As {}, each is split into {} cubes.", sizes,
                 parts[0] * parts[1] * parts[2]);
  }
  voxels.grid.spacing = edge;
}

}  // namespace

const TableKey image_key{{.name = "image",
                          .members = {&file_key, &dimensions_key, &type_key, &order_key, &pore_key,
                                      &voxel_key, &ignore_header_key, &channel_key, &frame_key, &crop_key},
                          .help = "A scan. Columns run along x, rows along y and slices along z."}};

Scan read_scan(const Section& root, Warnings& warnings) {
  const Section image = root[image_key];
  const std::filesystem::path path = image[file_key];
  const std::optional<std::string> shade =
      image.has(pore_key) ? image.choice(NumberKey(static_cast<KeySpec>(pore_key))) : std::nullopt;
  ImageRequest request =
      read_request(image, path, shade ? [](double) { return true; } : read_value_test(image, pore_key));
  request.keeps_samples = shade.has_value();
  SegmentedImage found = image.within(&file_key, [&] { return read_image(path, request); });
  warnings.append(found.notes);
  if (!shade) diagnose_pores(image, request, found, warnings);
  make_cubic(image, read_voxel_edges(image, found, warnings), request.bytes_per_voxel(), found, warnings);
  std::optional<GreyScan> grey;
  if (shade) grey = segment(image, found, shade == "dark", warnings);
  if (shade && found.shown_as)
    warnings.add(
        "A viewer shows {} in other shades than it stores, and image.pore picks stored values: the {} ones "
        "are pores.",
        path.filename().string(), shade == "dark" ? "low" : "high");
  const double voxel = found.voxels.grid.spacing;
  if (voxel >= 0.5)
    warnings.add(Severity::grave, "A voxel is {:g} m wide. If micrometres were meant, write {:g}e-6.", voxel,
                 voxel);
  image.describe_content(
      file_key, fmt::format("{} voxels with the checksum {:08x}", fmt::join(found.voxels.grid.size, " x "),
                            checksum_of(std::as_bytes(std::span(found.voxels.open)))));
  if (found.voxels.grid.size[2] == 1) {
    root.make_planar();
    found.voxels.grid.origin.z = -voxel / 2;
  }
  root.overview()->add_pores(found.voxels);
  return {std::move(found.voxels), std::move(grey)};
}

KeyList voxel_choice_keys() { return {&value_key, &other_file_key}; }

Voxels read_chosen_voxels(const Section& root, const Section& choice, const VoxelGrid& grid) {
  const Section image = root[image_key];
  const std::filesystem::path own = image[file_key], path = choice.optional(other_file_key).value_or(own);
  const auto read = [&](const std::filesystem::path& file) {
    const ImageRequest request = read_request(image, file, read_value_test(choice, value_key));
    return choice.within(&other_file_key, [&] { return read_image(file, request); });
  };
  SegmentedImage found = read(path);
  if (const Index3 size = found.voxels.grid.size; path != own && size != read(own).voxels.grid.size)
    choice.fail(&other_file_key, "it has {} voxels, and so another size than {}", fmt::join(size, " x "),
                own.filename().string());
  if (count_open(found.voxels) == 0)
    choice.fail(&value_key, "no voxel has such a value. {} holds {}", path.filename().string(),
                describe_values(found.values));
  split_voxels(found, grid.size);
  return std::move(found.voxels);
}

}  // namespace fieldline
