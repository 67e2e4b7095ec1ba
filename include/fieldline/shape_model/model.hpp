#pragma once

// Building a shape model, drawing from it, and fitting it to a shape.

#include <optional>

#include "fieldline/base/progress.hpp"
#include "fieldline/device/device.hpp"
#include "fieldline/geometry/deformation.hpp"
#include "fieldline/shape_model/covariance.hpp"

namespace fieldline::shape_model {

inline constexpr int most_default_modes = 300;
/// Of the Nystroem points' matrix, which has three a point where a term has both correlations and fields.
inline constexpr int most_nystroem_rows = 6000;

/// A Gaussian process of displacements of the reference. Its terms are taken at the mean shape.
struct Process {
  SurfaceMesh reference;
  std::vector<Vec3> mean;
  std::vector<Term> terms;
  /// By default those that capture 99 % of the variance and 90 % of each term's and each vertex's, or all
  /// where no term has a correlation.
  std::optional<int> modes = {};
  int nystroem_points = 500;
  double lost_variance = 0;  ///< by earlier models that terms were taken from; it counts toward the total

  /// Those that `build` takes: no more than the vertices that a correlation moves.
  [[nodiscard]] int used_points() const;
  [[nodiscard]] int nystroem_rows() const;
  /// An estimate of what `build` needs on the host.
  [[nodiscard]] double bytes() const;
};

/// Its variances are never above the covariance's own, and there may be fewer than asked for. Only the
/// k-means that chooses the Nystroem points runs on the device.
[[nodiscard]] ShapeModel build(const Device& device, const Process& process, const Progress& progress = {});

struct WeakestVertex {
  int vertex;
  double captured;
};
/// The one that the model of a process leaves the least fraction of its variance.
[[nodiscard]] WeakestVertex weakest_vertex(const Process& process, const ShapeModel& model);

/// A term of which the model may have left out over half, even where the total hardly shows that.
[[nodiscard]] std::optional<int> doubtful_term(const Process& process, const ShapeModel& model);

/// The coefficients of `count` shapes. Those of one do not depend on `count`, and its shape does not depend
/// on the signs of the modes, or on how modes of equal variance are mixed.
[[nodiscard]] std::vector<std::vector<double>> draw(const ShapeModel& model, int count, std::uint64_t seed);

/// Changes two or more draws as little as gives each coefficient the mean 0 and the sample variance 1. Each
/// run of as many modes as there are draws, less one, becomes uncorrelated too.
void balance(std::vector<std::vector<double>>& draws);

struct Projection {
  std::vector<double> coefficients;
  /// Those that remain, from each vertex of the shape or from each point that was fitted.
  std::vector<double> distances;
  bool has_converged = true;
  double stray_fraction = 0;  ///< of the surface, which lies so far off that the fit left it out
};

/// The shape of the model whose vertices are nearest to these, by least squares.
[[nodiscard]] Projection project(const ShapeModel& model, std::span<const Vec3> vertices);
/// The most probable shape of the model that passes near a surface with any triangles, or a part of one.
[[nodiscard]] Projection fit(const ShapeModel& model, const SurfaceMesh& surface);

}  // namespace fieldline::shape_model
