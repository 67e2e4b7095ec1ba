#pragma once

// What the unknown at each vertex of an acoustic model is, and which equation it has; see acoustics.cpp.

#include "fieldline/bem/acoustics.hpp"

namespace fieldline::bem {

/// The rows that take one combination of the equation and its normal derivative.
struct AcousticRows {
  Space test;  ///< numbered as the vertices
  double of_value;
  Complex of_slope;
  double own_fraction;  ///< of p or q itself in its equation: 1/2 on a solid, else 1
};

/// On the mesh with its images.
class AcousticUnknowns {
 public:
  explicit AcousticUnknowns(const AcousticModel& model);

  [[nodiscard]] const Wall& wall(int t) const { return model_.walls[model_.domain->original_of(t)]; }
  /// False on a soft wall, whose unknown is q times a length, and on the boundary of a screen.
  [[nodiscard]] bool has_pressure(int vertex) const { return roles_[vertex] == Role::pressure; }
  /// How many times the q of a triangle radiates.
  [[nodiscard]] double flux_count(int t) const;
  /// The double and the single layer on a triangle, per unknown.
  [[nodiscard]] double value_factor(int t) const;
  [[nodiscard]] Complex flux_factor(int t) const;
  /// Those of the identity in some rows, for each triangle.
  [[nodiscard]] Vector local_factors(const AcousticRows& some) const;

  /// `options` are those of the matrix.
  [[nodiscard]] BatchMap preconditioner(const CompressedMatrix& system, const Options& options) const;

  Complex flux_per_velocity;
  Space all, trial;
  std::vector<AcousticRows> rows;
  std::vector<int> screen_boundary;  ///< vertices whose unknown is zero

 private:
  enum class Role { pressure, flux, none };
  /// The term that is largest in a row, on the scale of the mesh.
  enum class Lead { identity, hypersingular, single_layer };

  void find_roles();
  /// `flux_factors` gets the mean of `flux_factor` around each vertex.
  [[nodiscard]] std::vector<Lead> find_leads(Vector& flux_factors) const;
  /// The functions for which `has_function(triangle, vertex)` holds, or nothing.
  [[nodiscard]] std::optional<Space> part(
      const std::function<bool(int triangle, int vertex)>& has_function) const;
  [[nodiscard]] Complex flux_per_unknown(int t) const;

  const AcousticModel& model_;
  double length_;
  std::vector<Role> roles_;
};

}  // namespace fieldline::bem
