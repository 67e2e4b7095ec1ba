#include "io/images/segmenter.hpp"

#include <bit>
#include <cstring>
#include <fstream>

#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

std::string format_size(const Index3& size) { return fmt::format("{} x {} x {}", size[0], size[1], size[2]); }

template <class T>
bool decode_as(SampleType type, const unsigned char* samples, std::span<double> values) {
  const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
  if (type.kind != kind || type.bytes != sizeof(T)) return false;
  const bool swaps = type.is_big_endian != (std::endian::native == std::endian::big);
  for (double& value : values) {
    std::array<unsigned char, sizeof(T)> raw{};
    std::memcpy(raw.data(), std::exchange(samples, samples + sizeof(T)), sizeof(T));
    if (swaps) std::ranges::reverse(raw);
    value = static_cast<double>(std::bit_cast<T>(raw));
  }
  return true;
}

template <class... Types>
void decode(SampleType type, const unsigned char* samples, std::span<double> values) {
  if (!(decode_as<Types>(type, samples, values) || ...))
    throw InputError("samples of the kind '{}' with {} bits cannot be read; save the image with 8 or 16 bits",
                     type.kind, 8 * type.bytes);
}

}  // namespace

void Segmenter::set_size(const Index3& size) {
  if (size == size_ && !image_.voxels.open.empty()) return;
  if (!image_.voxels.open.empty())
    throw InputError("this slice has {} x {} pixels, but an earlier one has {} x {}", size[0], size[1],
                     size_[0], size_[1]);
  if (std::ranges::min(size) < 1) throw InputError("the image has no voxels");
  if (request_.dimensions.value_or(size) != size)
    throw InputError(
        "the image has {} voxels along x, y and z, but the dimensions are given as {}; remove them",
        format_size(size), format_size(request_.dimensions.value_or(size)));
  size_ = size;
  end_ = request_.end.value_or(size);
  for (int axis = 0; axis < 3; ++axis)
    if (request_.first[axis] < 0 || request_.first[axis] >= end_[axis] || end_[axis] > size[axis])
      throw InputError("the crop from {} to {} along {} is empty or leaves the image, which has {} voxels",
                       request_.first[axis], end_[axis], "xyz"[axis], format_size(size));
  const Index3 kept = end_ - request_.first;
  const double voxels = 1.0 * kept[0] * kept[1] * kept[2];
  if (voxels > std::min(2e9, static_cast<double>(available_host_memory()) / (request_.bytes_per_voxel())))
    throw InputError("its {} voxels are past the limit of 2e9, or of the memory; give a crop",
                     format_size(kept));
  image_.voxels = {{kept}, false};
  if (request_.keeps_samples) image_.samples.resize(image_.voxels.open.size());
}

void Segmenter::note(double value) {
  if (std::isnan(value)) throw InputError("a voxel is NaN; replace it with the value of the solid");
  std::vector<double>& values = image_.values;
  const auto place = std::ranges::lower_bound(values, value);
  if (place != values.end() && *place == value) return;
  if (values.size() <= SegmentedImage::most_values)
    values.insert(place, value);
  else if (place == values.begin() || place == values.end())
    (place == values.begin() ? values.front() : values.back()) = value;
}

void Segmenter::add_line(Index3 voxel, int axis, const unsigned char* samples, SampleType type,
                         int channels) {
  voxel[axis] = request_.first[axis];
  if (!wants(0, voxel[0]) || !wants(1, voxel[1]) || !wants(2, voxel[2])) return;
  const VoxelGrid& grid = image_.voxels.grid;
  line_.resize(std::size_t{1} * grid.size[axis] * channels);
  decode<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::int8_t, std::int16_t, std::int32_t,
         std::int64_t, float, double>(type, samples + std::size_t{1} * voxel[axis] * channels * type.bytes,
                                      line_);
  Index3 step{};
  step[axis] = 1;
  const std::int64_t stride = grid.index_of(step);
  std::int64_t cell = grid.index_of(voxel - request_.first);
  double last = NAN;
  bool is_open = false;
  const std::optional<int> chosen = is_channel_taken_ ? std::nullopt : request_.channel;
  if (chosen >= channels)
    throw InputError("the image has {}; image.channel counts from 0", counted(channels, "channel"));
  for (std::size_t n = chosen.value_or(0); n < line_.size(); n += channels, cell += stride) {
    if (channels > 2 && !chosen && (line_[n] != line_[n + 1] || line_[n] != line_[n + 2]))
      throw InputError(
          "the image is in colour; save it in grey, or pick red, green or blue with image.channel = 0, 1 or "
          "2. If its colours are slices, give image.channel = \"slices\"");
    if (line_[n] != last) {
      note(last = line_[n]);
      is_open = request_.is_open(last);
    }
    image_.voxels.open[cell] = is_open ? 1 : 0;
    if (!request_.keeps_samples) continue;
    image_.samples[cell] = static_cast<float>(last);
    if (!std::isfinite(image_.samples[cell]))
      throw InputError("a voxel is infinite; replace it with the value of the solid");
  }
}

void Segmenter::note_resolution(double x_per_metre, double y_per_metre) {
  const double dots_per_inch = 0.0254 * x_per_metre;
  const bool is_for_printing =
      dots_per_inch < 25 || (dots_per_inch < 2401 && std::abs(std::remainder(dots_per_inch, 1)) < 0.03);
  if (y_per_metre > 0 && !is_for_printing) image_.voxel = {{1 / x_per_metre, 1 / y_per_metre, 0}, true};
}

void Segmenter::note_palette(std::vector<std::array<int, 3>> colours) {
  const auto is_plain = [&](int value) {
    const auto is_near = [&](int part) {
      return std::abs(part - value * 255 / std::max(1, count_of(colours) - 1)) <= 1;
    };
    return std::ranges::all_of(colours[value], is_near);
  };
  if (std::ranges::all_of(indices(count_of(colours)), is_plain)) return;
  image_.shown_as = [colours = std::move(colours)](double value) -> std::string {
    const auto [red, green, blue] =
        value >= 0 && value < count_of(colours) ? colours[static_cast<int>(value)] : std::array{0, 0, 0};
    if (red != green || red != blue) return fmt::format("the colour #{:02x}{:02x}{:02x}", red, green, blue);
    return red == 0 ? "black" : red == 255 ? "white" : fmt::format("the grey {}", red);
  };
}

void require_samples(const std::filesystem::path& path, std::uintmax_t offset, const Index3& size,
                     int voxel_bytes) {
  const double needed = static_cast<double>(offset) + 1.0 * size[0] * size[1] * size[2] * voxel_bytes;
  if (static_cast<double>(std::filesystem::file_size(path)) < needed)
    throw InputError(
        "the file has {} bytes, but its {} voxels need {:.0f}; it was cut short, so copy it again",
        std::filesystem::file_size(path), format_size(size), needed);
}

void read_samples(const std::filesystem::path& path, std::uintmax_t offset, const Index3& size,
                  SampleType type, int fastest, Segmenter& image) {
  require_samples(path, offset, size, type.bytes);
  image.set_size(size);
  std::ifstream file(path, std::ios::binary);
  std::vector<unsigned char> line(std::size_t{1} * size[fastest] * type.bytes);
  const int slowest = 2 - fastest;
  for (Index3 voxel{}; voxel[slowest] < size[slowest]; ++voxel[slowest]) {
    if (!image.wants(slowest, voxel[slowest])) continue;
    file.seekg(static_cast<std::streamoff>(offset + line.size() * size[1] * voxel[slowest]));
    for (voxel[1] = 0; voxel[1] < size[1]; ++voxel[1]) {
      if (!file.read(reinterpret_cast<char*>(line.data()), std::ssize(line)))
        throw InputError("cannot read the file: {}", std::strerror(errno));
      image.add_line(voxel, fastest, line.data(), type);
    }
  }
}

}  // namespace fieldline
