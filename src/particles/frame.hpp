#pragma once

// The cells, the units and the tables that the SPH kernels work with.

#include "fieldline/device/either_precision.hpp"
#include "fieldline/particles/model.hpp"

namespace fieldline::sph {

#include "particles/kernels/tables.h"

using Ints = Buffer<int>;
using Keys = Buffer<std::uint32_t>;
using Flags = Buffer<std::uint8_t>;

/// In the kernels' units.
struct CellGrid {
  CellGrid(const Basin& basin, const DeviceInfo& device, double particles);

  [[nodiscard]] int count() const { return cells[0] * cells[1] * cells[2]; }

  Vec3 origin;  ///< in metres
  Index3 cells{1, 1, 1};
  Vec3 edges{1, 1, 1};
  int reach = 1;
};

/// Places and keys, as cells.h has them.
struct Placed {
  std::vector<double> places;
  std::vector<std::uint32_t> keys;
};

class Frame {
 public:
  Frame(Device its_device, Model its_model, const Scheme& its_scheme);

  /// Between the rows of quads on the CPU: padded, and such that the rows fall into different sets of the
  /// cache.
  [[nodiscard]] static int stride_for(int count) { return pieces(count, 1024) * 1024 + 144; }
  [[nodiscard]] static Program program();

  [[nodiscard]] Vec3 scaled(Vec3 position) const { return (position - grid.origin) / length; }
  [[nodiscard]] Vec3 unscaled(Vec3 place) const { return grid.origin + length * place; }
  [[nodiscard]] Vec3 gravity_at(double time) const;
  /// The point must lie within the cells along each axis that is not periodic.
  void place(Vec3 position, Placed& placed) const;

  /// Builds a kernel of the program when it is first called, and launches it.
  template <class... Arguments>
  void launch(const char* name, const Grid& shape, const Arguments&... arguments) const {
    std::shared_ptr<void>& kernel = kernels_[name];
    if (!kernel) kernel = std::make_shared<RealKernel<Arguments...>>(device, program(), name, specialization);
    (*static_cast<const RealKernel<Arguments...>*>(kernel.get()))(shape, arguments...);
  }

  Device device;
  Model model;
  Scheme scheme;
  int fluid_count;
  CellGrid grid;
  double length, duration, pressure;  ///< the kernels' units
  Specialization specialization;
  Ints layout;
  Reals numbers;

 private:
  mutable std::map<std::string_view, std::shared_ptr<void>> kernels_;
};

}  // namespace fieldline::sph
