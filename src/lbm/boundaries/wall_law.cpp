#include "lbm/boundaries/wall_law.hpp"

#include "lbm/cpu/cell_kernels.hpp"

namespace fieldline::lbm {

double friction_velocity(double speed, double height, double roughness, double viscosity, double bend) {
  return CellKernels<19, double>::friction_velocity(speed, height, roughness, viscosity, bend);
}

}  // namespace fieldline::lbm
