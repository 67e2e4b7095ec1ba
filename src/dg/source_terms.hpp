#pragma once

#include "dg/batches.hpp"
#include "dg/element.hpp"
#include "dg/media.hpp"
#include "fieldline/dg/sources.hpp"

namespace fieldline::dg {

/// Sources as sums of stored profiles, each times a signal.
struct SourceTerms {
  /// In the elements that the batches own.
  SourceTerms(const Model& model, const ReferenceElement& reference, const Media& media,
              const Batches& batches, const Sources& sources);

  std::vector<Signal> signals;
  std::vector<int> elements;
  Lists terms;                   ///< for each of those, the signals of its terms
  std::vector<double> profiles;  ///< for each term, the change of each coefficient per metre of light travel
};

}  // namespace fieldline::dg
