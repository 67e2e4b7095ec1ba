#pragma once

// Sharp edges of walls. Where the fields fill an angle a above pi around one, they grow towards it as the
// distance to the power pi / a - 1.

#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

/// A smaller bend of a wall is hardly singular.
inline constexpr double least_singular_opening = 1.2 * pi;

/// The widest such angle outside the PML. Between an electric and a magnetic wall it counts twice.
[[nodiscard]] double widest_opening(const Model& model);

/// Polynomials that follow a singular field hold too much energy, in E and in H alike, so that resonances
/// come out low. The excess is a fixed fraction of what the elements at the edge hold, if those are small.
/// These factors, for Model::edge_factors, take it off. A grid has six elements in each cell.
[[nodiscard]] std::vector<double> edge_factors(const Model& model, int order, bool is_grid);

}  // namespace fieldline::dg
