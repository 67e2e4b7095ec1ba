#pragma once

// Sums of poles with positive strengths, which are passive, fitted to values by frequency.

#include "fieldline/dg/material.hpp"

namespace fieldline::dg {

struct FitTarget {
  double frequency;
  Complex value;
  double real_scale, imaginary_scale;  ///< to which the errors of its parts are relative
};

struct FitTerms {
  bool has_constant = true;
  bool has_resonances = false;  ///< Lorentz and Drude poles, beside Debye's
};

/// constant + conductance / s + the poles
struct PassiveFit {
  double constant = 0, conductance = 0;
  std::vector<Pole> poles = {};
};

/// Adds the pole that helps most and moves all of them to their best places, until no error is above the
/// tolerance or more poles hardly help. The strengths come from non-negative least squares.
[[nodiscard]] PassiveFit fit_passive(std::span<const FitTarget> targets, FitTerms terms, double tolerance);

}  // namespace fieldline::dg
