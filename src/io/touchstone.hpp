#pragma once

#include <string>
#include <vector>

#include "fieldline/base/numbers.hpp"

namespace fieldline {

/// Complex values are for exp(j omega t).
struct Network {
  struct Point {
    double frequency;
    std::vector<std::vector<Complex>> s;
    std::vector<Complex> references;  ///< the impedance of each port
  };

  std::vector<std::string> ports;
  std::vector<Point> points = {};  ///< by rising frequency
};

/// Version 1, or version 2 where the ports have different resistances. Impedances that vary follow each
/// frequency as comments, in the form that scikit-rf reads, and the 50 ohm of the header are then nominal.
[[nodiscard]] std::string format_touchstone(const Network& network);

}  // namespace fieldline
