#pragma once

#include "case/geometry/geometry_keys.hpp"
#include "case/overview.hpp"

namespace fieldline {

/// The surface of a case: its `[mesh]`, or several `[[mesh]]` parts, and its `[[group]]` entries. Its bodies
/// are not yet joined, as that depends on their roles.
class SurfaceInput {
 public:
  static const TablesKey mesh_key, group_key;
  /// For tables that choose triangles.
  static const LabelsKey groups_key;

  SurfaceInput(const Section& root, Warnings& warnings);

  /// With no edge longer than `limit` or than the case's own `size`, and cut along the regions of its groups.
  [[nodiscard]] SurfaceMesh mesh(std::optional<double> limit = std::nullopt) const;
  /// The same, with the patches that it asks for in no order.
  [[nodiscard]] TrueSurface mesh_with(const Fineness& fineness) const { return assemble(fineness, true); }
  /// The same within about `tolerance` of the true surface.
  [[nodiscard]] SurfaceMesh mesh_within(double tolerance) const;
  /// With the vertices that its parts have, for shapes that are compared vertex by vertex: a region takes the
  /// triangles whose centroids it holds. Without `is_refined`, each file stays as it is, whatever its `size`.
  [[nodiscard]] SurfaceMesh uncut_mesh(bool is_refined) const;
  [[nodiscard]] double least_triangle_count(std::optional<double> limit = std::nullopt) const;
  [[nodiscard]] bool has_file() const;
  /// Null unless the surface is one file.
  [[nodiscard]] const Geometry* only_file() const;
  /// Refuses CAD files with loose faces.
  void require_solids(std::string_view purpose) const;
  /// With the results, if Gmsh has made it.
  void save(const std::shared_ptr<const SurfaceMesh>& mesh) const;
  /// The place of the first part in the case, and the names of the files, for messages.
  [[nodiscard]] const std::string& place() const { return place_; }

  /// The triangles of the `groups` of a table.
  [[nodiscard]] static std::vector<int> select(const SurfaceMesh& mesh, const Section& table);

 private:
  struct Part {
    Geometry geometry;
    std::optional<double> size;
    std::optional<std::string> name;
  };
  struct NamedRegion {
    Section section;
    std::string name;
    std::vector<Region> pieces;
  };

  [[nodiscard]] bool has_cad() const;
  [[nodiscard]] std::vector<TrueSurface> mesh_parts(const Fineness& fineness) const;
  [[nodiscard]] TrueSurface assemble(Fineness fineness, bool is_cut) const;
  static void add_group(SurfaceMesh& mesh, const NamedRegion& region, bool is_cut);

  Section root_;
  std::string place_;
  std::vector<Part> parts_;
  std::vector<NamedRegion> regions_;
};

}  // namespace fieldline
