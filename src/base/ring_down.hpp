#pragma once

// Signals that ring down are sums of the same few damped waves, wherever they are taken. So weights that are
// trained on some of them serve all others.

#include "fieldline/base/harmonic_inversion.hpp"
#include "fieldline/base/numbers.hpp"

namespace fieldline {

/// The weights that give each sample from so many before it, the latest first. They are fitted to the last
/// `count` samples of the signals. `noise` is their relative rounding error.
[[nodiscard]] std::vector<double> fit_predictor(std::span<const std::vector<double>> signals, int count,
                                                int order, double noise);

/// The weights of the last samples, the latest first, that give the sum of all later ones, each times `turn`
/// to the power of its distance from the last.
[[nodiscard]] std::vector<Complex> tail_weights(std::span<const double> predictor, Complex turn);

struct ModeFilter {
  std::vector<Complex> weights;  ///< of the first samples
  double leak;                   ///< what else passes, over the amplitude of the mode
};

/// For each mode, weights that leave it alone in the signals. They are as few as keep the leak below
/// `tolerance`, if the record allows that.
[[nodiscard]] std::vector<ModeFilter> mode_filters(std::span<const std::vector<double>> signals,
                                                   double interval, std::span<const Resonance> modes,
                                                   double tolerance);

}  // namespace fieldline
