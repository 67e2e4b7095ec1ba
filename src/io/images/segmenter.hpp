#pragma once

// What the readers of images share. Their errors leave out the name of the file.

#include "io/images/image_file.hpp"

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
  /// A whole line along `axis` through `voxel`. Of several channels the chosen one counts. Without a choice
  /// the first three must be equal or, of two, the first counts.
  void add_line(Index3 voxel, int axis, const unsigned char* samples, SampleType type, int channels = 1);

  [[nodiscard]] const ImageRequest& request() const { return request_; }
  /// A reader adds what it finds beside the voxels.
  [[nodiscard]] SegmentedImage& found() { return image_; }
  /// Takes the tags of a picture's resolution for the size of a voxel, unless they are those for printing.
  void note_resolution(double x_per_metre, double y_per_metre);
  /// Red, green and blue from 0 to 255 for each stored value.
  void note_palette(std::vector<std::array<int, 3>> colours);
  /// The reader has applied the request's channel, so it is not that of a pixel's colours.
  void note_channel_taken() { is_channel_taken_ = true; }

 private:
  void note(double value);

  ImageRequest request_;
  Index3 size_{}, end_{};
  SegmentedImage image_;
  std::vector<double> line_;
  bool is_channel_taken_ = false;
};

/// A place in a folder of slices.
struct Slice {
  int index = 0, count = 1;
};

/// Throws InputError where the file ends before these voxels do, which begin at `offset`.
void require_samples(const std::filesystem::path& path, std::uintmax_t offset, const Index3& size,
                     int voxel_bytes);
/// Samples without gaps, from `offset` on. `fastest` is the axis 0 or 2.
void read_samples(const std::filesystem::path& path, std::uintmax_t offset, const Index3& size,
                  SampleType type, int fastest, Segmenter& image);
void read_npy(const std::filesystem::path& path, Segmenter& image);
void read_tiff(const std::filesystem::path& path, Slice slice, Segmenter& image);
void read_png(const std::filesystem::path& path, Slice slice, Segmenter& image);

}  // namespace fieldline
