#pragma once

// The particles and the solids of a free-surface run, as pictures and as files.

#include "fieldline/case/result.hpp"
#include "fieldline/particles/solver.hpp"
#include "problems/free_surface/setup.hpp"

namespace fieldline {

void show_particles(Result& result, const sph::Solver& solver, const std::vector<LoadedBody>& loaded);

/// As a `Snapshots::Writer` does. Solids that stand still are written only with the first.
void write_particles(Result& result, const sph::Solver& solver, const std::vector<LoadedBody>& loaded,
                     const std::vector<std::string>& fields, std::optional<double> time, bool is_first);

}  // namespace fieldline
