#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fieldline/bem/acoustics.hpp"
#include "fieldline/case/case.hpp"

namespace fieldline {

/// The `[[boundary]]` and `[[source]]` entries of an acoustic case, for any mesh and frequency.
class AcousticSources {
 public:
  static const TablesKey boundary_key, source_key;

  AcousticSources(const Section& root, bool is_interior);

  /// One empty name where no entry names an excitation.
  [[nodiscard]] const std::vector<std::string>& excitation_names() const { return excitations_; }

  /// Ascending. A later entry does not undo `thin`.
  [[nodiscard]] std::vector<int> thin_triangles(const SurfaceMesh& mesh) const;

  void show(Overview& overview, const std::shared_ptr<const SurfaceMesh>& mesh, bool is_interior) const;
  /// Checks the entries against a mesh, and their values at every frequency.
  void check(const bem::AcousticDomain& domain, std::span<const double> frequencies,
             Warnings& warnings) const;

  /// Warns of point sources that are close to the surface for the size of its triangles.
  void check_resolution(const bem::AcousticDomain& domain, Warnings& warnings) const;

  [[nodiscard]] std::vector<bem::Wall> walls(const SurfaceMesh& mesh, double frequency) const;
  [[nodiscard]] std::vector<bem::Excitation> excitations(const SurfaceMesh& mesh, double frequency) const;

 private:
  struct Entry {
    Section section;
    std::string type;
    std::optional<Value> value = {};  ///< the velocity, the impedance or the amplitude
    bool is_conjugate = false, is_thin = false;
    std::optional<Vec3> vector = {};  ///< the axis, the direction or the position
    std::string excitation = {};

    [[nodiscard]] Complex at(Vec3 point, double frequency) const;
    [[nodiscard]] bool acts_in(const std::string& name) const {
      return excitation.empty() || is_same_name(excitation, name);
    }
  };

  [[nodiscard]] static Entry read_boundary(const Section& section);
  [[nodiscard]] static Entry read_source(const Section& section, bool is_interior);
  /// For each triangle, the boundaries that hold on it.
  [[nodiscard]] std::vector<std::vector<int>> assign_boundaries(const SurfaceMesh& mesh) const;

  std::vector<Entry> boundaries_, sources_;
  std::vector<std::string> excitations_;
};

}  // namespace fieldline
