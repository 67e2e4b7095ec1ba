#pragma once

// The plots and pictures that several problems make alike.

#include "case/point_sets.hpp"
#include "fieldline/case/result.hpp"

namespace fieldline {

/// The values of a scalar, or the lengths of a vector.
[[nodiscard]] std::vector<double> magnitudes(const FieldArray& array);

/// Which of a run's solutions some values belong to.
struct SweepPoint {
  std::optional<double> frequency = {};
  std::string excitation = {};
  /// Of a sweep, only some frequencies get a curve of their own, and one gets the pictures.
  bool has_curves = true, has_pictures = true;
  int digits = 4;  ///< that tell the frequency from the others

  [[nodiscard]] static SweepPoint in_sweep(std::span<const double> frequencies, int index,
                                           std::string excitation);
  /// "1 kHz"
  [[nodiscard]] std::string label() const;
  /// "on the surface at 1 kHz, left"
  [[nodiscard]] std::string caption(std::string_view place) const;
};

/// A plane becomes a picture, a circle a polar plot, a line a profile, and a few points curves over
/// frequency.
void show_point_set(Result& result, const PointSet& set, const std::string& quantity,
                    std::vector<double> values, const SweepPoint& sweep_point = {});

}  // namespace fieldline
