#pragma once

// `[uncertainty]`: a problem solved again on shapes that a model draws.

#include "case/shapes/shape_keys.hpp"
#include "fieldline/run/job.hpp"
#include "run/checkpoints.hpp"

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

  /// Builds the model and draws the shapes, once before `run`.
  void draw(const Device& device, Result& result);

  /// Fills a result for a shape, or without one for the mesh as drawn. An InputError leaves a shape out.
  using Solver =
      std::function<void(Result& sample, std::optional<SurfaceMesh> shape, const Progress& progress)>;
  /// Changes the displacement of a vertex that is not free.
  using Constraint = std::function<Vec3(Vec3 vertex, Vec3 displacement)>;

  /// Solves on `mesh`, which may be finer than the model's, and on each of its shapes, which the ranks share
  /// out. The first rank's result gets that of `mesh` and the statistics. Throws RunError where fewer than
  /// two shapes can be solved.
  void run(Result& result, const SurfaceMesh& mesh, const Solver& solve, const Communicator& ranks,
           Checkpoints& checkpoints, const Progress& progress, std::optional<double> frequency = {},
           const Constraint& constrain = {}) const;

 private:
  Uncertainty(const Section& table, const SurfaceInput& surface, const SurfaceMesh& mesh, Warnings& warnings);

  ShapeInput input_;
  int count_;
  bool is_balanced_;
  ShapeModel model_;
  std::vector<std::vector<double>> draws_;
};

}  // namespace fieldline
