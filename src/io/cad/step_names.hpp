#pragma once

#include <string>
#include <vector>

namespace fieldline::cad {

/// A solid of a STEP file, at one of its places in the assembly.
struct StepSolid {
  std::vector<std::string> products, instances;  ///< from the top down
  std::string name;
};

/// In the order in which OpenCASCADE reads them. Gmsh passes on the names of parts, but not those of their
/// solids.
[[nodiscard]] std::vector<StepSolid> list_step_solids(std::string_view text);

}  // namespace fieldline::cad
