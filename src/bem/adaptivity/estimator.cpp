// The error of a density s that is constant on each triangle has five sources. Their energies are:
//
// - Steps of J between neighbours, w apart: a saw tooth has zeta(3) / (8 pi^3) J^2 w on each unit of area.
// - A crease with the opening angle pi / lambda, where s grows as the distance to the power lambda - 1: a row
// of
//   width w misses a multiple of s^2 w^2 on each unit of length.
// - A corner of such creases, along which s varies too. On a symmetric mesh no step shows that.
// - Facets at a distance d from the true surface: s^2 d by Hadamard's formula, of which only s^2 d^2 over the
// size
//   of a facet is left where they straddle it.
// - The same for the distance of quadratic triangles from the true surface.

#include "bem/adaptivity/estimator.hpp"

#include "fieldline/base/lists.hpp"

namespace fieldline::bem {
namespace {

constexpr double saw_tooth = 0.00485;
/// Of s^2 d^2 / size. A ripple of wavenumber k adds s^2 d^2 k, of which constant densities see a part.
constexpr double ripple = 3;
/// Of s^2 times the area to the power 3/2, over the factor of the creases. It is fitted to a cube.
constexpr double corner_factor = 0.08;
/// What a linear density leaves of the error of a crease or a corner.
constexpr double linear_fraction = 0.3;
/// Steps across a sharper kink belong to its singularity.
constexpr double most_smooth_kink = pi / 4;

/// The multiple, fitted to the edges of a cube and of a plate.
double singular_factor(double lambda) {
  const double strength =
      lambda < 1 ? std::min(1 - lambda, 0.5) : std::max(0.0, std::min(lambda - 1, 2 - lambda)) / 2;
  return 0.02 * std::pow(strength, 2) + 0.8 * std::pow(strength, 4);
}

/// The shapes that the terms need, which are the same for all densities.
class Estimator {
 public:
  Estimator(const CurvedMesh& coarse, const EdgeLayers& layers, const SurfaceMesh& fine,
            std::span<const Medium> media, const std::optional<Ground>& ground)
      : coarse_(coarse),
        rows_(layers.rows),
        fine_(fine),
        media_(media),
        sides_(3 * media.size()),
        turns_(coarse.mesh.vertices.size()) {
    const std::size_t triangles = media.size(), vertices = coarse.mesh.vertices.size();
    estimate.of_size = estimate.of_shape = std::vector<double>(triangles);
    estimate.of_rows = estimate.widths = std::vector<double>(vertices);
    for (const EdgeLayers::Row& row : rows_) measure(row);
    const std::vector<int> signatures = group_signatures(coarse.mesh);
    for_each_edge(coarse.mesh, [&](Edge edge) {
      std::vector<HalfEdge> active;
      std::ranges::copy_if(edge, std::back_inserter(active),
                           [&](const HalfEdge& half) { return media[half.triangle].kind >= 0; });
      const bool is_mirrored =
          ground && ground->holds(fine.vertices[edge[0].from]) && ground->holds(fine.vertices[edge[0].to]);
      if (!active.empty() && !(is_mirrored && active.size() == 1))
        join(active, coarse.is_crease(edge, signatures));
    });
  }

  void add(const Density& density) {
    const int components = density.components;
    const double singular_part = density.is_linear ? linear_fraction : 1;
    std::vector<double> means(rows_.size() * components), on_sides(sides_.size() * components),
        on_triangles(media_.size() * components);
    std::vector<double>& column = estimate.columns.emplace_back(media_.size());
    const auto step = [&](const std::vector<double>& values, int a, int b) {
      double sum = 0, size = 1e-300;
      for (int c = 0; c < components; ++c) {
        sum += std::pow(values[a * components + c] - values[b * components + c], 2);
        size += std::pow(values[a * components + c] + values[b * components + c], 2) / 4;
      }
      // Each further degree gains as much as the first did.
      return density.is_linear ? sum * std::min(linear_fraction, sum / size) : sum;
    };
    for (int n = 0; n < count_of(rows_); ++n) {
      const EdgeLayers::Row& row = rows_[n];
      if (media_[row.coarse].kind < 0) continue;
      double square = 0;
      for (int c = 0; c < components; ++c) {
        double& mean = means[n * components + c];
        for (int t = row.first; t < row.end; ++t)
          mean += areas_[t] / shapes_[n].area * density.values[t * components + c];
        for (int k = 0; k < 3; ++k)
          on_sides[(3 * row.coarse + k) * components + c] += row.fractions[k] * mean;
        on_triangles[row.coarse * components + c] += shapes_[n].area * mean;
        square += mean * mean;
      }
      if (n > 0 && rows_[n - 1].coarse == row.coarse) add_step_between_rows(n, step(means, n, n - 1), column);
      for (int t = row.first; t < row.end && !density.slopes.empty(); ++t) {
        const double error = saw_tooth * std::pow(density.slopes[t], 2) * areas_[t] *
                             std::pow(longest_edge(fine_.corners(t)) / 2, 3);
        estimate.of_size[row.coarse] += error;
        column[row.coarse] += error;
      }
      add_singularities(n, singular_part * square, column);
      add_shape(n, square, std::sqrt(square) / density.potential, column);
    }
    for (int t = 0; t < count_of(media_); ++t) {
      double square = 0, strength = 0;
      for (int c = 0; c < components; ++c) square += std::pow(on_triangles[t * components + c], 2);
      for (const int vertex : coarse_.mesh.triangles[t])
        if (const auto& [sum, singular] = turns_[vertex]; singular > 0) strength += dot(sum, sum) / singular;
      const double error = strength > 0 ? singular_part * corner_factor *
                                              std::min(strength, 2 * singular_factor(2.0 / 3)) * square /
                                              std::sqrt(area(facet(t)))
                                        : 0;
      estimate.of_size[t] += error;
      column[t] += error;
    }
    for (const auto& [a, b, weight] : joints_)
      for (const int side : {a, b}) {
        const double error = weight * step(on_sides, a, b) / 2;
        estimate.of_size[side / 3] += error;
        column[side / 3] += error;
      }
  }

  ErrorEstimate estimate;

 private:
  struct Shape {
    double area = 0;
    Vec3 center;
  };
  struct Side {
    Vec3 center;          ///< of the rows along it
    double singular = 0;  ///< the factor
    bool is_crease = false;
  };
  /// Of the creases that leave a vertex: the sum of their directions, and of the factors.
  struct Turn {
    Vec3 sum;
    double singular = 0;
  };
  struct Joint {
    int a, b;
    double weight;
  };

  [[nodiscard]] Corners facet(int triangle) const {
    const auto& [a, b, c] = coarse_.mesh.triangles[triangle];
    return {fine_.vertices[a], fine_.vertices[b], fine_.vertices[c]};
  }
  [[nodiscard]] static double distance_to_line(Vec3 point, Vec3 from, Vec3 to) {
    return norm(cross(point - from, to - from)) / distance(from, to);
  }
  [[nodiscard]] double depth(Vec3 point, int side) const {
    const Corners corners = facet(side / 3);
    return distance_to_line(point, corners[side % 3], corners[(side + 1) % 3]);
  }

  void measure(const EdgeLayers::Row& row) {
    Shape& shape = shapes_.emplace_back();
    for (int t = row.first; t < row.end; ++t) {
      shape.area += areas_.emplace_back(area(fine_.corners(t)));
      shape.center = shape.center + areas_.back() / shape.area * (centroid(fine_.corners(t)) - shape.center);
    }
    for (int k = 0; k < 3; ++k)
      sides_[3 * row.coarse + k].center = sides_[3 * row.coarse + k].center + row.fractions[k] * shape.center;
  }

  void join(Edge active, bool is_crease) {
    const auto side_of = [](const HalfEdge& half) { return 3 * half.triangle + half.corner; };
    double lambda = 0.5;
    if (active.size() == 2) {
      const Medium &own = media_[active[0].triangle], &other = media_[active[1].triangle];
      const int a = side_of(active[0]), b = side_of(active[1]);
      const double kink = coarse_.kink(active);
      const Corners corners = facet(a / 3);
      const bool is_hollow = own.facing * dot(area_vector(corners), sides_[b].center - corners[a % 3]) > 0;
      lambda = pi / (is_hollow ? pi - kink : pi + kink) / (own.kind == other.kind ? 1 : 2);
      if (own.kind == other.kind && kink < most_smooth_kink)
        joints_.push_back({a, b,
                           saw_tooth * edge_length(corners, a % 3) *
                               (depth(sides_[a].center, a) + depth(sides_[b].center, b)) *
                               distance(sides_[a].center, sides_[b].center)});
    }
    for (const HalfEdge& half : active) {
      sides_[side_of(half)].singular = singular_factor(lambda);
      sides_[side_of(half)].is_crease = is_crease;
    }
    const Vec3 along =
                   normalized(coarse_.mesh.vertices[active[0].to] - coarse_.mesh.vertices[active[0].from]),
               bend = 4 * coarse_.bulges[active[0].triangle][active[0].corner] /
                      edge_length(facet(active[0].triangle), active[0].corner);
    for (const auto& [vertex, away] : {std::pair{active[0].from, along}, {active[0].to, -along}})
      if (Turn& turn = turns_[vertex]; is_crease)
        turn = {turn.sum + singular_factor(lambda) * normalized(away + bend),
                turn.singular + singular_factor(lambda)};
  }

  void add_step_between_rows(int n, double square_of_step, std::vector<double>& column) {
    const auto& [coarse, first, end, fractions, cut] = rows_[n];
    const Vec3 from = fine_.vertices[cut[0]], to = fine_.vertices[cut[1]];
    const double apart =
        distance_to_line(shapes_[n].center, from, to) + distance_to_line(shapes_[n - 1].center, from, to);
    const double error = saw_tooth * square_of_step * distance(from, to) * apart * apart;
    column[coarse] += error;
    while (n > 0 && rows_[n - 1].coarse == coarse) --n;
    for (const int vertex : rows_[n].cut) estimate.of_rows[vertex] += error / 2;
  }

  void add_singularities(int n, double square, std::vector<double>& column) {
    const int t = rows_[n].coarse;
    const Corners corners = facet(t);
    for (int k = 0; k < 3; ++k) {
      const Side& side = sides_[3 * t + k];
      if (side.singular == 0 || rows_[n].fractions[k] == 0) continue;
      const double width = 2 * depth(shapes_[n].center, 3 * t + k), length = edge_length(corners, k);
      const double error = side.singular * square * width * width * rows_[n].fractions[k] * length;
      column[t] += error;
      if (!side.is_crease) {
        estimate.of_size[t] += error;
        continue;
      }
      Vec3 offset = 2.0 / 3 * coarse_.bulges[t][k];  // from the straight crease to the true one
      for (const int vertex : {coarse_.mesh.triangles[t][k], coarse_.mesh.triangles[t][(k + 1) % 3]}) {
        estimate.of_rows[vertex] += error / 2;
        if (rows_[n].fractions[k] == 1) estimate.widths[vertex] = std::max(estimate.widths[vertex], width);
        offset = offset + 0.5 * (coarse_.mesh.vertices[vertex] - fine_.vertices[vertex]);
      }
      // The rim of a sheet, moved by d, changes the energy by pi / 8 s^2 w d on each unit of length.
      const double sway = dot(coarse_.bulges[t][k], coarse_.bulges[t][k]) * 4 / 45;
      const double shape = pi / 8 * side.singular / singular_factor(0.5) * square * width *
                           rows_[n].fractions[k] *
                           (ripple * sway + (is_straddled(t) ? 0 : length * norm(offset)));
      estimate.of_shape[t] += shape;
      column[t] += shape;
    }
  }

  [[nodiscard]] bool is_straddled(int t) const { return facet(t) != coarse_.mesh.corners(t); }

  void add_shape(int n, double square, double inverse_gap, std::vector<double>& column) {
    const int t = rows_[n].coarse;
    if (!coarse_.is_curved(t)) return;
    const Corners corners = facet(t), true_corners = coarse_.mesh.corners(t);
    const Vec3 normal = unit_normal(corners);
    std::array<double, 3> at_corners{}, rises{};
    double mean = 0, variance = 0, steepest = 0;
    for (int k = 0; k < 3; ++k) {
      at_corners[k] = dot(true_corners[k] - corners[k], normal);
      rises[k] = dot(coarse_.bulges[t][k], normal);
      mean += (at_corners[k] + rises[k]) / 3;
      steepest = std::max(steepest, std::abs(rises[k]) / edge_length(corners, k));
    }
    for (int k = 0; k < 3; ++k)
      variance += (3 * rises[k] * rises[k] - 2 * rises[k] * rises[(k + 1) % 3]) / 45;
    const double highest = std::max({std::abs(rises[0]), std::abs(rises[1]), std::abs(rises[2])});
    const double charge = square * shapes_[n].area;
    const double error =
        charge * (is_straddled(t) ? (variance + mean * mean) *
                                        ((highest > 0 ? ripple * steepest / highest : 0) + inverse_gap)
                                  : std::abs(mean));
    estimate.of_shape[t] += error;
    estimate.of_blur += charge * coarse_.blurs[t];
    column[t] += error + charge * coarse_.blurs[t];
  }

  const CurvedMesh& coarse_;
  const std::vector<EdgeLayers::Row>& rows_;
  const SurfaceMesh& fine_;
  std::span<const Medium> media_;
  std::vector<double> areas_;  ///< of the fine triangles
  std::vector<Shape> shapes_;  ///< of the rows
  std::vector<Side> sides_;    ///< three for each coarse triangle
  std::vector<Turn> turns_;
  std::vector<Joint> joints_;
};

}  // namespace

double ErrorEstimate::total() const {
  double sum = 0;
  for (const std::vector<double>* part : {&of_size, &of_shape, &of_rows})
    sum = std::accumulate(part->begin(), part->end(), sum);
  return sum;
}

double ErrorEstimate::unevenness(int column, int triangle, double size) const {
  return std::sqrt(columns[column][triangle] / saw_tooth / std::pow(size, 3));
}

ErrorEstimate estimate_error(const CurvedMesh& coarse, const EdgeLayers& layers, const SurfaceMesh& fine,
                             std::span<const Medium> media, const std::optional<Ground>& ground,
                             std::span<const Density> densities) {
  Estimator estimator(coarse, layers, fine, media, ground);
  for (const Density& density : densities) estimator.add(density);
  return std::move(estimator.estimate);
}

}  // namespace fieldline::bem
