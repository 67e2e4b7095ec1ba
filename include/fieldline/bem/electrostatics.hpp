#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "fieldline/bem/ground.hpp"
#include "fieldline/bem/settings.hpp"
#include "fieldline/geometry/surface_query.hpp"

namespace fieldline::bem {

struct Conductor {
  std::string name;
  std::vector<int> triangles;  ///< closed or open
};

struct Dielectric {
  std::string name;
  /// Closed surfaces, whose inside it fills. Where several dielectrics hold a point, the smallest counts.
  std::vector<int> triangles;
  double relative_permittivity = 1;
};

struct ElectrostaticModel {
  std::shared_ptr<const SurfaceMesh> mesh;
  std::vector<Conductor> conductors;
  std::vector<Dielectric> dielectrics = {};
  double relative_permittivity = 1;  ///< of the medium around everything
  double inverse_screening_length = 0;
  Basis basis = Basis::constant;  ///< of the charge: constant or discontinuous linear

  std::optional<Ground> ground = {};  ///< dielectrics may lie on it

  /// Those of all conductors and dielectrics, ascending.
  [[nodiscard]] std::vector<int> used_triangles() const;
};

struct ElectrostaticSample {
  void add(double weight, const ElectrostaticSample& other) {
    potential += weight * other.potential;
    field = field + weight * other.field;
  }
  double potential;  ///< V
  Vec3 field;        ///< V/m
};

/// What the field exerts on a conductor.
struct ElectrostaticLoad {
  Vec3 force;   ///< N
  Vec3 torque;  ///< N m, about the middle of its bounding box
};

/// The field is the single layer potential of the total charge, free and bound, on conductors and interfaces.
class Electrostatics {
 public:
  /// Finds what lies on each side of each triangle. Throws InputError for a model that has no solution.
  explicit Electrostatics(ElectrostaticModel model);

  [[nodiscard]] int unknowns() const { return space_.size(); }
  [[nodiscard]] const Space& space() const { return space_; }

  /// Solves for each conductor at 1 V with the others at 0 V.
  SolveReport solve(const Device& device, const SolveSettings& settings);

  /// Maxwell's matrix, in F: the charges are this times the potentials. This and the rest need `solve` first.
  [[nodiscard]] const std::vector<std::vector<double>>& capacitance() const { return capacitance_; }
  /// The mean free charge density on each triangle of the mesh, in C/m^2, both sides of a sheet together.
  [[nodiscard]] std::vector<double> free_charge_density(std::span<const double> potentials) const;
  /// Likewise with the bound charge.
  [[nodiscard]] std::vector<double> total_charge_density(std::span<const double> potentials) const;
  /// On a surface the field is that over the middle of the nearest triangle, on the side of its normal.
  [[nodiscard]] std::vector<ElectrostaticSample> sample(const Device& device,
                                                        std::span<const double> potentials,
                                                        std::span<const Vec3> points,
                                                        const SolveSettings& settings) const;

  /// One for each conductor, but none where it borders on several permittivities: the stress at such a border
  /// has no finite integral.
  [[nodiscard]] std::vector<std::optional<ElectrostaticLoad>> loads(const Device& device,
                                                                    std::span<const double> potentials,
                                                                    const SolveSettings& settings) const;

  /// Their means over whole triangles, on the same side.
  [[nodiscard]] std::vector<ElectrostaticSample> means_over(const Device& device,
                                                            std::span<const double> potentials,
                                                            std::span<const int> triangles,
                                                            const SolveSettings& settings) const;

  /// What lies around a triangle. Inside a screened solid conductor the permittivity counts as 0.
  struct Surroundings {
    int conductor = -1;
    double front = 1, back = 1;  ///< relative permittivities; the normal points to the front

    [[nodiscard]] bool has_charge() const { return conductor >= 0 || front != back; }
  };
  [[nodiscard]] const Surroundings& surroundings(int triangle) const { return surroundings_[triangle]; }
  [[nodiscard]] const ElectrostaticModel& model() const { return model_; }

 private:
  /// What a conductor shuts off from the medium, but for the parts that hold other conductors.
  struct Solid {
    int conductor;
    std::vector<SurfaceQuery> enclosures = {};
    std::set<std::vector<int>> hollows = {};  ///< each as the enclosures around it

    [[nodiscard]] std::vector<int> enclosures_around(Vec3 point) const;
    [[nodiscard]] bool contains(Vec3 point) const;
  };

  [[nodiscard]] std::vector<Solid> find_screened_solids() const;
  [[nodiscard]] std::vector<Surroundings> find_surroundings() const;
  /// The conductors' triangles, then the interfaces. Adds the surroundings of images in the ground.
  [[nodiscard]] Space make_space();
  [[nodiscard]] bool is_image(int triangle) const { return triangle >= model_.mesh->triangle_count(); }
  [[nodiscard]] std::optional<double> permittivity_around(int conductor) const;
  [[nodiscard]] Equation equation() const;
  [[nodiscard]] LinearSystem assemble_system(const Device& device, const Options& options, bool is_compressed,
                                             AssemblyReport& report) const;
  /// The energy that the charges would have if all had one sign, roughly, over the energy that they have.
  [[nodiscard]] double cancellation(const LinearSystem& system, const std::vector<Vector>& densities) const;
  void find_free_charges(const Device& device, const Options& options);
  [[nodiscard]] SurfaceFunction density_at(std::span<const double> potentials) const;

  ElectrostaticModel model_;
  std::vector<Solid> solids_;
  std::vector<Surroundings> surroundings_;
  Space space_;
  /// For each conductor at 1 V: the total charge density over epsilon_0, and the free charge on each
  /// triangle.
  std::vector<Vector> densities_;
  std::vector<std::vector<double>> free_charges_;
  std::vector<std::vector<double>> capacitance_;
};

}  // namespace fieldline::bem
