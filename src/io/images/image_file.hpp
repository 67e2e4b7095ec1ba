#pragma once

// Voxel images: raw, NPY, a TIFF stack, a PNG, or a folder of TIFF or PNG slices. Columns run along x, rows
// along y and slices along z. Values are the stored ones: palettes and photometric tags are not applied.

#include <filesystem>
#include <functional>

#include "fieldline/base/text.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

struct SampleType {
  char kind = 'u';  ///< 'u' unsigned, 'i' signed or 'f' floating
  int bytes = 1;
  bool is_big_endian = false;
};

struct ImageRequest {
  std::function<bool(double)> is_open;
  /// A raw file needs them. Any other must match them.
  std::optional<Index3> dimensions = {};
  SampleType raw_type = {};
  Index3 first{};                  ///< voxel of the crop
  std::optional<Index3> end = {};  ///< one past its last
  std::optional<int> channel = {},
                     frame = {};  ///< from 0; where a file has only times, `channel` picks one too
  bool has_only_slices = false;   ///< whatever the file calls its pictures
  bool keeps_samples = false;

  /// Of the host, at most. Samples take copies while they are smoothed.
  [[nodiscard]] double bytes_per_voxel() const { return keeps_samples ? 17 : 1; }
};

/// As a header states it.
struct VoxelSize {
  Vec3 edges;                 ///< 0 where it does not
  bool is_in_metres = false;  ///< otherwise only their ratios count
};

struct SegmentedImage {
  static constexpr std::size_t most_values = 8;

  Voxels voxels;               ///< of the crop, with a spacing of 1
  std::vector<float> samples;  ///< of each of those, where the request keeps them
  /// Those that occur in the crop, ascending. Of more than `most_values`, the least and the greatest are
  /// among the `most_values` + 1 that are listed.
  std::vector<double> values;
  VoxelSize voxel;
  bool is_lossy = false;
  /// The colour in which a viewer shows a value, where that is not simply brighter for a higher one.
  std::function<std::string(double)> shown_as;
  Warnings notes;
};

[[nodiscard]] bool is_raw_image(const std::filesystem::path& path);
/// The pictures of a folder that count as slices, by name.
[[nodiscard]] std::vector<std::filesystem::path> slices_in(const std::filesystem::path& folder);
/// Holds only the crop in memory, at a byte for each voxel. Throws InputError.
[[nodiscard]] SegmentedImage read_image(const std::filesystem::path& path, const ImageRequest& request);

/// A PNG file of red, green and blue pixels, in rows from the top.
[[nodiscard]] std::string format_png(int width, int height,
                                     std::span<const std::array<std::uint8_t, 3>> pixels);

}  // namespace fieldline
