#pragma once

#include <span>
#include <vector>

#include "fieldline/base/numbers.hpp"

namespace fieldline {

/// Of equal length.
using ComplexSignals = std::vector<std::vector<Complex>>;

/// A term c ratio^n. The amplitude is the norm of the c of all signals.
struct Exponential {
  Complex ratio;
  double amplitude;
};

struct Eigenpair {
  Complex value;
  std::vector<Complex> vector;  ///< of unit length
};

/// Of a square matrix that is stored by columns.
[[nodiscard]] std::vector<Eigenpair> eigenpairs(std::span<const Complex> matrix, int size);

/// The terms that the signals share, by the matrix pencil of Hua and Sarkar, IEEE Trans. ASSP 38 (1990) 814.
/// What has an amplitude below `floor` is noise.
[[nodiscard]] std::vector<Exponential> fit_exponentials(const ComplexSignals& signals, double floor);

}  // namespace fieldline
