#pragma once

#include "case/geometry_keys.hpp"
#include "fieldline/shape_model/model.hpp"

namespace fieldline {

extern const TablesKey covariance_key;

/// The mesh, the mean and the terms from the `[[covariance]]` entries of `table`. `mesh` is that of
/// `surface`. Without those, the first saved model or example gives it.
[[nodiscard]] shape_model::Process read_covariances(const Section& table, const SurfaceInput* surface,
                                                    SurfaceMesh mesh, Warnings& warnings);

/// Refuses another shape of a mesh whose size suggests another unit, and warns of one whose vertices, where
/// they match, are far from their places.
void diagnose_placement(std::span<const Vec3> own, std::span<const Vec3> other, bool is_matched,
                        std::string_view place, Warnings& warnings);

}  // namespace fieldline
