#pragma once

#include "fieldline/problems/simulation.hpp"

namespace fieldline {

[[nodiscard]] Problem electrostatics_problem();
[[nodiscard]] Problem acoustics_problem();

}  // namespace fieldline
