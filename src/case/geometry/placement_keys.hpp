#pragma once

// The unit and the place of a geometry, which surfaces and volumes share.

#include "fieldline/case/case.hpp"
#include "fieldline/geometry/shapes.hpp"

namespace fieldline::detail {

extern const TextKey unit_key;
extern const TableKey rotate_key;
extern const PointKey translate_key;

struct FileUnit {
  explicit FileUnit(const Section& section);
  static void refuse_for_shape(const Section& section);
  /// For a file that is so large in its own numbers.
  [[noreturn]] static void ask_for(const Section& section, const std::filesystem::path& path, Vec3 size);
  /// Warns where a mesh without a unit is too large to be in metres.
  void diagnose(double diagonal, Warnings& warnings) const;

  bool is_given;
  double metres;
};

[[nodiscard]] Placement read_placement(const Section& section);
void require_usable_size(const Section& section, double diagonal);

}  // namespace fieldline::detail
