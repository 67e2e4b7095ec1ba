#pragma once

// The fields of a `maxwell` run throughout its volume, at the `lattice_points` of one element after another.
// A rank has those of its solver's `elements`.

#include "problems/maxwell/run.hpp"

namespace fieldline {

[[nodiscard]] std::vector<Vec3> lattice_positions(const VolumeMesh& mesh, std::span<const int> elements,
                                                  int order);

/// Adds `factor` times the incident waves outside the PML. With 1, the solver's fields become the total
/// ones.
void add_incident(std::vector<dg::Fields>& values, std::span<const Vec3> positions, const MaxwellRun& run,
                  double factor);

void write_volume(const MaxwellRun& run, std::optional<double> time, Result& result);

}  // namespace fieldline
