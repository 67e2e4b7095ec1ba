#pragma once

// A problem of boundary elements, solved on ever better meshes until its answers have the accuracy.

#include "bem/adaptivity/adaptive_mesh.hpp"
#include "problems/common/boundary_elements.hpp"
#include "study/accuracy.hpp"
#include "study/passes.hpp"
#include "study/uncertainty.hpp"

namespace fieldline {

inline constexpr int least_circle_edges = 16;

/// How the first mesh of a case is made. Without `may_be_coarse`, shapes keep their usual sizes.
[[nodiscard]] Fineness first_fineness(const Accuracy& accuracy, bool may_be_coarse);

class AdaptiveSolve {
 public:
  /// The mesh must have been settled on the ground.
  AdaptiveSolve(const Accuracy& accuracy, TrueSurface surface, const std::optional<bem::Ground>& ground);
  virtual ~AdaptiveSolve() = default;

  /// Adds the answers and their errors to `result`.
  void run(Result& result, const Progress& progress, Checkpoints& checkpoints);
  /// The same for the shape as drawn, and then its samples on that mesh.
  void run(Result& result, const Progress& progress, Checkpoints& checkpoints, const Uncertainty& uncertainty,
           const Communicator& ranks, std::optional<double> frequency = {});

 protected:
  /// Makes the model for the next `solve`. Says why it does not fit in memory, or throws InputError.
  [[nodiscard]] virtual std::optional<std::string> prepare(SurfaceMesh mesh,
                                                           const std::optional<bem::Ground>& ground) = 0;
  /// Also sets the size of the result.
  virtual void solve(Result& result, const Progress& progress) = 0;
  /// Of the last solution. Gives the result the errors that follow from that alone.
  [[nodiscard]] virtual bem::ErrorEstimate estimate(Result& result) = 0;
  /// Whether those cover all answers, so that one mesh may do.
  [[nodiscard]] virtual bool trusts_estimate() const = 0;
  /// Whether answers may hang on parts that the estimator deems unimportant. The last pass then refines all.
  [[nodiscard]] virtual bool has_blind_spots() const { return false; }
  /// The relative error that is held against the accuracy. It may derive some errors from others.
  [[nodiscard]] virtual double judge(Result& result) const = 0;

  /// Of the case, with what the last pass has shown.
  [[nodiscard]] bem::SolveSettings for_pass(bem::SolveSettings settings, const Progress& progress) const;
  void record(Result& result, const bem::SolveSettings& settings, const bem::SolveReport& report,
              const SweepPoint& sweep_point = {});
  [[nodiscard]] const CurvedMesh& coarse() const { return mesh_.coarse; }
  /// Of a triangle of the mesh that was last prepared.
  [[nodiscard]] int coarse_of(int triangle) const { return layers_.value().origins[triangle]; }
  [[nodiscard]] bem::ErrorEstimate estimate_from(std::span<const bem::Medium> media,
                                                 std::span<const bem::Density> densities) const;

 private:
  /// Why the mesh cannot be solved, and whether that is for lack of memory.
  using Obstacle = std::pair<std::string, bool>;

  [[nodiscard]] std::optional<Obstacle> lay_out();
  [[nodiscard]] std::optional<Obstacle> refine(const bem::ErrorEstimate& estimate, double reduction,
                                               bool is_everywhere);
  [[nodiscard]] std::optional<std::string> prepare_rows(SurfaceMesh shape);
  [[nodiscard]] bem::ErrorEstimate solve_pass(Result& result, const Progress& progress);
  void back_to(const bem::AdaptiveMesh& mesh, const SurfaceMesh& shape);
  void estimate_only(Result& result, const Progress& progress);
  void show_error(Result& result, const bem::ErrorEstimate& estimate) const;

  Accuracy accuracy_;
  std::optional<bem::Ground> ground_;
  bem::AdaptiveMesh mesh_;
  SurfaceMesh shape_;  ///< the coarse mesh with the vertices that are solved on
  std::optional<EdgeLayers> layers_;
  SurfaceMesh fine_;
  Passes passes_;
  double last_total_ = 0;    ///< of the estimator
  double tightening_ = 1;    ///< of the last matrix
  bool is_checked_ = false;  ///< whether the last refinement has reached all that matters
};

}  // namespace fieldline
