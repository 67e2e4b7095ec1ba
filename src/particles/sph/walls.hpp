#pragma once

// The particles of the walls, and the sums of their loads.

#include "particles/sph/movers.hpp"
#include "particles/sph/particle_set.hpp"

namespace fieldline::sph {

/// Sums the loads of many items on the device, by their bodies.
class LoadSums {
 public:
  /// For each item; those of a body follow each other.
  LoadSums(const Context& context, std::span<const int> bodies);

  /// Those of all ranks, for each body.
  [[nodiscard]] std::vector<Drive> totals() const;

  Reals items;

 private:
  const Context& context_;
  std::vector<int> owners_;  ///< of short runs of items
  Ints ends_;
  Reals sums_;
};

/// A rank has the fixed ones around its slab, and all that move.
class Walls {
 public:
  Walls(const Context& context, const Movers& movers);

  /// After the slabs have changed.
  void take_slab();
  /// To where the movers are. `flow` has these walls.
  void move(Host::Flow flow);
  [[nodiscard]] Host::WallSet fixed_set() const { return {fixed.arrays(fixed.sorted), fixed_flags_}; }
  [[nodiscard]] Host::WallSet moving_set() const { return {moving.arrays(moving.sorted), moving_flags_}; }
  [[nodiscard]] std::vector<Drive> load_moving(const Host::Flow& flow, const Host::Stresses& stresses) const;
  [[nodiscard]] std::size_t device_bytes() const {
    return fixed.device_bytes() + moving.device_bytes() +
           bytes_of(bodies, fixed_flags_, moving_flags_, rests_, moving_loads_.items);
  }

  ParticleSet fixed, moving;
  Reals bodies;
  int slabs_taken = 0;

 private:
  [[nodiscard]] std::vector<double> body_table() const;

  const Context& context_;
  const Movers& movers_;
  std::span<const WallSite> fixed_sites_, moving_sites_;
  Flags fixed_flags_, moving_flags_;
  Reals rests_;
  LoadSums moving_loads_;
};

}  // namespace fieldline::sph
