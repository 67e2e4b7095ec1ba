// The physics that every lattice builds on. Each file needs those before it.

// clang-format off
#include "device/kernels/quick.h"
#include "lbm/physics/velocities.h"
#include "lbm/physics/moments.h"
#include "lbm/physics/forcing.h"
#include "lbm/physics/relaxation.h"
#include "lbm/physics/moment_form.h"
#include "lbm/physics/eddy_viscosity.h"
