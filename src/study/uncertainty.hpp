#pragma once

// `[uncertainty]`: a problem solved again on shapes that a model draws.

#include "fieldline/problems/simulation.hpp"
#include "problems/shape_model/shape_keys.hpp"

namespace fieldline {

class Uncertainty {
 public:
  [[nodiscard]] static const TableKey& key();

  /// Nothing where the case has no such table. `mesh` is that of `surface`, or a part of it.
  [[nodiscard]] static std::optional<Uncertainty> read(const Section& root, const SurfaceInput& surface,
                                                       const SurfaceMesh& mesh, Warnings& warnings);

  /// For `fieldline check`.
  [[nodiscard]] static Plan with_samples(Plan plan, const std::optional<Uncertainty>& any) {
    if (any) plan.details["samples"] = any->count_;
    return plan;
  }
  /// The share of the work that the shape as drawn takes, which comes first.
  [[nodiscard]] static double nominal_share(const std::optional<Uncertainty>& any) {
    return any ? 1.0 / (any->count_ + 1) : 1;
  }

  /// Builds the model and draws the shapes, once before `run`.
  void draw(const Device& device, Result& result);

  /// Fills a result as it was filled for the shape as drawn. An InputError leaves the sample out.
  using Solver = std::function<void(Result& sample, SurfaceMesh shape, const Progress& progress)>;
  /// Changes the displacement of a vertex that is not free.
  using Constraint = std::function<Vec3(Vec3 vertex, Vec3 displacement)>;

  /// Solves on each shape of `mesh`, which may be finer than the model's, and adds the statistics to the
  /// result of `mesh` itself. Throws RunError where fewer than two can be solved.
  void run(Result& nominal, const SurfaceMesh& mesh, const Solver& solve, const Progress& progress,
           std::optional<double> frequency = {}, const Constraint& constrain = {}) const;

 private:
  Uncertainty(const Section& table, const SurfaceInput& surface, const SurfaceMesh& mesh, Warnings& warnings);

  ShapeInput input_;
  int count_;
  bool is_balanced_;
  ShapeModel model_;
  std::vector<std::vector<double>> draws_;
};

}  // namespace fieldline
