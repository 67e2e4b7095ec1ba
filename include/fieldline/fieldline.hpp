#pragma once

// The whole public interface, but for device/native.hpp, which defines the kernel dialect's macros.

#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/base/quadrature.hpp"
#include "fieldline/bem/acoustics.hpp"
#include "fieldline/bem/electrostatics.hpp"
#include "fieldline/case/geometry_keys.hpp"
#include "fieldline/case/point_sets.hpp"
#include "fieldline/device/ceilings.hpp"
#include "fieldline/geometry/edges.hpp"
#include "fieldline/geometry/refine.hpp"
#include "fieldline/geometry/repair.hpp"
#include "fieldline/geometry/shells.hpp"
#include "fieldline/io/surface_file.hpp"
#include "fieldline/problems/simulation.hpp"
#include "fieldline/report/report.hpp"
