#pragma once

// What ImageJ, OME and tifffile say about a stack in the description of its first page.

#include <map>

#include "io/images/image_file.hpp"

namespace fieldline {

struct StackHeader {
  struct Axis {
    char kind = 'Z';  ///< Z for slices, C for channels, T for times, or ? where it is not known
    std::int64_t length = 1;
  };

  /// Throws InputError. `colours` is the number of planes that the page itself calls the samples of a pixel.
  StackHeader(const std::string& description, int width, int height, int colours);

  [[nodiscard]] double plane_count() const;
  /// Those that are the slices of the chosen channel and time, of the `present` ones in the order of the
  /// file.
  [[nodiscard]] std::vector<int> choose_planes(const ImageRequest& request, int present,
                                               Warnings& notes) const;
  [[nodiscard]] bool has_choice() const;

  std::vector<Axis> axes;           ///< beyond the rows and columns, the slowest first; none has the length 1
  bool colours_are_planes = false;  ///< as tifffile stores an array of three or four slices
  bool may_be_unpaged = false;      ///< the planes may follow the first without pages of their own
  bool may_be_mislabelled = false;  ///< its one axis has a name that writers give to slices too
  std::map<int, int> moved_planes;  ///< the place in the file of each plane that is not in order
  VoxelSize voxel;
  /// Metres in the unit that the resolution tags refer to, for x and y, where the description names one.
  std::optional<std::array<double, 2>> resolution_unit;

 private:
  void read_imagej(const std::string& description);
  void read_ome(const std::string& description);
  void read_shaped(const std::string& description, int width, int height, int colours);
  void read_calibration(const std::map<std::string, std::string>& entries);
  void add_axis(char kind, double length);
};

}  // namespace fieldline
