#pragma once

#include "problems/common/figures.hpp"
#include "study/study.hpp"

namespace fieldline {

/// A study without its `solve` and its work, whose runs become the entries of `sweep`. The frequencies and
/// the ranks must outlive it.
[[nodiscard]] Study frequency_study(std::span<const double> frequencies, const Communicator& ranks);

}  // namespace fieldline
