#pragma once

#include "fieldline/dg/model.hpp"
#include "ranks/communicator.hpp"

namespace fieldline::dg {

/// The rank of each element: parts of equal work with few faces between them, by METIS.
[[nodiscard]] std::vector<int> find_owners(const Model& model, const Communicator& ranks);

}  // namespace fieldline::dg
