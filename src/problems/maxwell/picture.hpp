#pragma once

#include "case/overview.hpp"
#include "fieldline/dg/model.hpp"

namespace fieldline {

/// Shows the faces of `parts`, whose members are sides, within the outer walls or the border of the PML.
void show_volume(Overview& overview, const dg::Model& model, std::vector<Group> parts);

}  // namespace fieldline
