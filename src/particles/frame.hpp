#pragma once

// The cells, the units and the tables that the SPH kernels work with.

#include "fieldline/device/either_precision.hpp"
#include "particles/slabs.hpp"

namespace fieldline::sph {

using Ints = Buffer<int>;
using Keys = Buffer<std::uint32_t>;
using Flags = Buffer<std::uint8_t>;

/// Places and keys, as cells.h has them.
struct Placed {
  std::vector<double> places;
  std::vector<std::uint32_t> keys;

  void drop_last() { places.resize(places.size() - 4), keys.pop_back(); }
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

  [[nodiscard]] bool is_split() const { return !device.ranks().is_alone(); }
  void cut_at(std::vector<int> cuts);
  void set_layout(int entry, int value) const { layout.write({&value, 1}, entry); }

  /// Builds a kernel of the program when it is first called, and launches it.
  template <class... Arguments>
  void launch(const char* name, const Queue& queue, const Grid& shape, const Arguments&... arguments) const {
    std::shared_ptr<void>& kernel = kernels_[name];
    if (!kernel) kernel = std::make_shared<RealKernel<Arguments...>>(device, program(), name, specialization);
    (*static_cast<const RealKernel<Arguments...>*>(kernel.get()))(queue, shape, arguments...);
  }
  template <class... Arguments>
  void launch(const char* name, const Grid& shape, const Arguments&... arguments) const {
    launch(name, device.queue(), shape, arguments...);
  }

  Device device;
  Model model;
  Scheme scheme;
  int fluid_count;
  CellGrid grid;
  Slabs slabs;
  int start_run;                      ///< the cells that an item of `find_starts` takes
  Ints spans;                         ///< of those, where there are several ranks
  double length, duration, pressure;  ///< the kernels' units
  Specialization specialization;
  Ints layout;
  Reals numbers;

 private:
  mutable std::map<std::string_view, std::shared_ptr<void>> kernels_;
};

}  // namespace fieldline::sph
