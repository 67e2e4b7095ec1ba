// The boundary conditions. A row names the function `arrive_NAME`, the `Condition` that it is a kind of, the
// struct of its parameters, and a CONSTANT as in collisions/table.h for each member of that. Its name is a
// `type` of [[boundary]], and its constants are keys there.
//
// The `Condition` decides what a case gives on the patch, which links are partners, and what is measured. The
// first row of each is its default.

// clang-format off
#include "lbm/boundaries/link.h"
#include "lbm/boundaries/wall.h"
#include "lbm/boundaries/velocity.h"
#include "lbm/boundaries/slip.h"
#include "lbm/boundaries/pressure.h"
#include "lbm/boundaries/stokes_pressure.h"

#define BOUNDARY_RULES(ROW) \
  ROW(wall, wall, NoParameters, ) \
  ROW(slip, slip, NoParameters, ) \
  ROW(velocity, velocity, NoParameters, ) \
  ROW(pressure, pressure, NoParameters, ) \
  ROW(outflow, outflow, NoParameters, ) \
  ROW(stokes_pressure, stokes_pressure, NoParameters, ) \
  /* end of the table */
