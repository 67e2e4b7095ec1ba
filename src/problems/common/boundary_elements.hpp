#pragma once

// What the problems that use boundary elements share.

#include "case/geometry/surface_input.hpp"
#include "case/point_sets.hpp"
#include "fieldline/bem/ground.hpp"
#include "fieldline/bem/settings.hpp"
#include "fieldline/problems/simulation.hpp"
#include "problems/common/figures.hpp"
#include "study/accuracy.hpp"

namespace fieldline {

/// `precision` and `[solver]`
[[nodiscard]] KeyList solver_keys();
[[nodiscard]] bem::SolveSettings read_solve_settings(const Section& root, const Device& device,
                                                     bool is_positive_definite, Accuracy& accuracy);

extern const TableKey ground_key;
[[nodiscard]] std::optional<bem::Ground> read_ground(const Section& root);

/// What the system takes on its device, dense or compressed as the solver will choose.
[[nodiscard]] double system_bytes(const Device& device, const bem::SolveSettings& settings, double unknowns,
                                  bool is_complex);

/// Why the system does not fit, beginning "needs", or nothing where it does.
[[nodiscard]] std::optional<std::string> memory_shortfall(const Device& device,
                                                          const bem::SolveSettings& settings, double unknowns,
                                                          bool is_complex);

/// Throws InputError with that reason and what to change in the mesh.
void require_memory(const SurfaceInput& surface, const Device& device, const bem::SolveSettings& settings,
                    double unknowns, bool is_complex);

/// Not every triangle need carry an unknown, so a mesh of up to this many is made before its memory is
/// judged.
inline constexpr double largest_unchecked_mesh = 3e5;

/// Puts the solver's choices under `method`, and warns of what it could not integrate.
void record_solve(Result& result, const bem::SolveSettings& settings, const bem::SolveReport& report,
                  const SweepPoint& sweep_point = {});

/// The extent, area and groups of a mesh, for `fieldline check`. Areas are those of the true surface.
[[nodiscard]] Json describe_mesh(const SurfaceMesh& mesh, std::span<const QuadraticTriangle> patches);

}  // namespace fieldline
