#pragma once

// What the readers of images share. Their errors leave out the name of the file.

#include <span>

#include "fieldline/io/image_file.hpp"

namespace fieldline {

/// Takes the samples of an image line by line, and keeps which of the crop are open.
class Segmenter {
 public:
  explicit Segmenter(ImageRequest request) : request_(std::move(request)) {}

  /// Refuses a size that differs from an earlier one, or that the request does not fit.
  void set_size(const Index3& size);
  [[nodiscard]] bool wants(int axis, int index) const {
    return index >= request_.first[axis] && index < end_[axis];
  }
  /// A whole line along `axis` through `voxel`. Of several channels, the first three must be equal or, of
  /// two, the first counts.
  void add_line(Index3 voxel, int axis, const unsigned char* samples, SampleType type, int channels = 1);

  [[nodiscard]] SegmentedImage finish() &&;

 private:
  void note(double value);

  ImageRequest request_;
  Index3 size_{}, end_{};
  SegmentedImage image_;
  std::vector<double> line_;
};

/// A place in a folder of slices.
struct Slice {
  int index = 0, count = 1;
};

/// Samples without gaps, from `offset` on. `fastest` is the axis 0 or 2.
void read_samples(const std::filesystem::path& path, std::uintmax_t offset, const Index3& size,
                  SampleType type, int fastest, Segmenter& image);
void read_npy(const std::filesystem::path& path, Segmenter& image);
void read_tiff(const std::filesystem::path& path, Slice slice, Segmenter& image);
void read_png(const std::filesystem::path& path, Slice slice, Segmenter& image);

}  // namespace fieldline
