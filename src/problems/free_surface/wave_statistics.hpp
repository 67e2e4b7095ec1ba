#pragma once

// The waves in the record of a gauge.

#include "run/time_series.hpp"

namespace fieldline {

/// NaN where the record holds no whole wave.
struct WaveStatistics {
  explicit WaveStatistics(const TimeSeries::Signal& level);

  int count = 0;
  double height = NAN, period = NAN;  ///< means, from one rise through the mean level to the next
  double significant_height = NAN;    ///< four standard deviations
  double peak_period = NAN;
  Curve spectrum = {};  ///< the variance in each hertz, up to four times the peak's frequency
};

}  // namespace fieldline
