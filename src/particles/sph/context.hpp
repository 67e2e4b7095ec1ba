#pragma once

// The cells, the units and the constants that the SPH kernels work with.

#include "fieldline/device/either_precision.hpp"
#include "fieldline/device/native.hpp"
#include "particles/sph/slabs.hpp"

namespace fieldline::sph {

using Ints = Buffer<int>;
using Keys = Buffer<std::uint32_t>;
using Flags = Buffer<std::uint8_t>;

/// The kernels' parameters, and their smoothing kernels, for the host.
struct Host : HostTypes {
  using real = double;
  // clang-format off
#define SPH_PLANAR 0
#include "device/kernels/quick.h"
#include "particles/physics/vec4.h"
#include "particles/physics/tensor.h"
#include "particles/physics/smoothing.h"
#include "particles/physics/momentum.h"
#include "particles/physics/contact.h"
#include "particles/physics/shifting.h"
#include "particles/kernels/parameters.h"
#undef SPH_PLANAR
  // clang-format on
};

/// A position as ParticleArrays has it.
struct Place {
  std::array<double, 4> numbers;
  std::uint32_t key;
};

struct Context {
  Context(Device its_device, Model its_model, const Scheme& its_scheme);

  /// Between the four rows of an array of Vec4 on the CPU. The nine cache lines pad a row for a load of
  /// lanes, and put the rows into different sets of the cache.
  [[nodiscard]] static int stride_for(int count) { return pieces(count, 1024) * 1024 + 9 * 16; }
  [[nodiscard]] static Program program();

  [[nodiscard]] Vec3 scaled(Vec3 position) const { return (position - grid.origin) / length; }
  [[nodiscard]] Vec3 unscaled(Vec3 place) const { return grid.origin + length * place; }
  [[nodiscard]] double acceleration() const { return scheme.sound_speed / duration; }
  [[nodiscard]] Host::Vec4 gravity_at(double time) const;
  /// The point must lie within the cells along each axis that is not periodic.
  [[nodiscard]] Place place_of(Vec3 position) const;
  [[nodiscard]] Reals zeros(std::size_t count) const { return {device, scheme.precision, count}; }
  [[nodiscard]] Reals upload(std::span<const double> values) const {
    return {device, scheme.precision, values};
  }

  [[nodiscard]] bool is_split() const { return !device.ranks().is_alone(); }
  void cut_at(std::vector<int> cuts);

  Device device;
  Model model;
  Scheme scheme;
  int fluid_count;
  CellGrid grid;
  Slabs slabs;
  int start_run;                      ///< the cells that an item of `find_starts` takes
  Ints spans;                         ///< of those, where there are several ranks
  double length, duration, pressure;  ///< the kernels' units
  Host::CellLayout cells;
  Host::Physics physics;
  /// Walls beyond the box are idle. Fluid beyond its limits goes, and is lost unless it is within those of
  /// the outlets.
  Host::Limits domain, box, fluid_limits, outlet_limits;
  KernelSet kernels;
};

}  // namespace fieldline::sph
