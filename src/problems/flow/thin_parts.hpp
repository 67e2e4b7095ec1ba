#pragma once

#include "problems/flow/region.hpp"

namespace fieldline {

/// Judges each shell of a surface by the cells across it. Refuses wires and the like that stand in the
/// `fluid` and would slip between its links, and warns of others that are coarse. `subject` starts the
/// messages.
void diagnose_thin_parts(const SurfaceMesh& surface, const Voxels& fluid, int dimensions,
                         const Section& entry, const std::string& subject, Warnings& warnings);

}  // namespace fieldline
