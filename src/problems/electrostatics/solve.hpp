#pragma once

#include "fieldline/bem/electrostatics.hpp"
#include "problems/common/adaptive_solve.hpp"
#include "problems/common/boundary_elements.hpp"

namespace fieldline {

/// An `electrostatics` case, read and checked.
struct ElectrostaticCase {
  /// A conductor's given potential, or its given charge.
  struct Condition {
    bool is_floating;
    double value;
  };

  Device device;
  bem::SolveSettings settings = {};
  std::vector<PointSet> probes = {};
  std::vector<std::string> fields = {};
  std::vector<Condition> conditions = {};  ///< none where only the matrix is wanted
  /// The groups of its mesh are the conductors, and then the dielectrics.
  bem::ElectrostaticModel model = {};
};

/// How many times smaller the patches must be for the widths of gaps and the fields at probes to have the
/// accuracy. Each triangle has the index of its conductor, or -1.
[[nodiscard]] double patch_refinement(const CurvedMesh& mesh, std::span<const int> conductors,
                                      const std::optional<bem::Ground>& ground,
                                      std::span<const PointSet> probes, double accuracy);

class ElectrostaticSolve final : public AdaptiveSolve {
 public:
  ElectrostaticSolve(const ElectrostaticCase& its_case, const Accuracy& accuracy,
                     std::vector<QuadraticTriangle> patches);

 private:
  [[nodiscard]] std::optional<std::string> prepare(SurfaceMesh mesh,
                                                   const std::optional<bem::Ground>& ground) override;
  void solve(Result& result, const Progress& progress) override;
  void report_matrix(Result& result) const;
  void report_conductors(Result& result, const bem::SolveSettings& settings) const;
  void report_probe(Result& result, const PointSet& probe,
                    const std::vector<bem::ElectrostaticSample>& samples) const;
  /// The nearest point of the true surface, where the flat triangles cannot tell that from this one.
  [[nodiscard]] std::optional<Vec3> foot_of(int coarse_triangle, Vec3 point) const;
  /// On the surface, the values are fitted to those over the triangles around.
  [[nodiscard]] std::vector<bem::ElectrostaticSample> sample(std::span<const Vec3> points,
                                                             const bem::SolveSettings& settings) const;

  // In errors.cpp.
  [[nodiscard]] bem::ErrorEstimate estimate(Result& result) override;
  void estimate_conductors(Result& result, const bem::ErrorEstimate& estimate,
                           std::span<const double> energies) const;
  /// `fractions` of twice the `energy` are the error on each coarse triangle.
  void estimate_loads(Result& result, std::span<const double> fractions, std::span<const int> kinds,
                      double energy) const;
  void estimate_probes(Result& result, bem::ErrorEstimate& estimate, double energy);
  [[nodiscard]] bool trusts_estimate() const override;

  [[nodiscard]] double judge(Result& result) const override;
  [[nodiscard]] double typical_force(const Result& result) const;

  [[nodiscard]] const bem::Electrostatics& solver() const { return solver_.value(); }

  const ElectrostaticCase& case_;
  bool follows_surface_;
  std::optional<bem::Electrostatics> solver_;
  std::vector<double> potentials_;
  /// A point whose field must have the accuracy.
  struct Listener {
    std::string probe;
    int point;
  };
  std::vector<Listener> listeners_;
};

}  // namespace fieldline
