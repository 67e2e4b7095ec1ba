#pragma once

// The probes and the gauges of a free-surface case.

#include "case/point_sets.hpp"
#include "fieldline/particles/solver.hpp"
#include "problems/free_surface/setup.hpp"
#include "run/observer.hpp"

namespace fieldline {

struct Instruments {
  /// Refuses points outside the domain. `gravity` is the mean over the run.
  Instruments(const Section& root, const FlowRegion& region, const sph::Basin& basin, Vec3 gravity,
              Warnings& warnings);

  /// `fields` chooses the arrays on planes.
  void add_observers(Observers& observers, const sph::Solver& solver,
                     const std::vector<std::string>& fields) const;

  std::vector<PointSet> probes, gauges;
  sph::Upward up{};
};

}  // namespace fieldline
