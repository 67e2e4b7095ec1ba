#pragma once

#include <string>
#include <vector>

namespace fieldline::draw {

/// A range of a quantity, with round numbers along it.
struct Axis {
  struct Tick {
    double value;
    std::string label;
  };

  /// With at most about `count` ticks. `is_widened` moves the ends out to ticks. The unit suits `size`, or
  /// without one the values.
  [[nodiscard]] static Axis linear(std::string_view quantity, double low, double high, double count,
                                   bool is_widened = false, double size = 0);
  [[nodiscard]] static Axis logarithmic(std::string_view quantity, double low, double high);

  /// From 0 at `low` to 1 at `high`.
  [[nodiscard]] double fraction(double value) const;
  /// "Force (mN)"
  [[nodiscard]] std::string title() const { return unit.empty() ? label : label + " (" + unit + ")"; }
  /// Of the longest label of a tick.
  [[nodiscard]] double label_width(double text_size) const;
  /// Leaves out ticks until their labels fit side by side.
  void thin_ticks(double length, double text_size);

  double low = 0, high = 1;
  bool is_logarithmic = false;
  std::string label, unit;
  double factor = 1;  ///< of the unit
  std::vector<Tick> ticks = {};
};

/// 1, 2 or 5 times a power of ten, and at least `least`.
[[nodiscard]] double round_step(double least);

}  // namespace fieldline::draw
