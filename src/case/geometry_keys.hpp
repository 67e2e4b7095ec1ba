#pragma once

// Geometry and groups, which have the same keys in every problem.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fieldline/case/case.hpp"
#include "fieldline/geometry/shapes.hpp"
#include "fieldline/geometry/surface_query.hpp"

namespace fieldline {

/// A `shape`, or a repaired surface `file` in its `unit`, rotated and translated.
class Geometry {
 public:
  [[nodiscard]] static KeyList keys();

  Geometry(const Section& section, Warnings& warnings);

  using Visitor = std::function<void(const Geometry& geometry, const std::string& place)>;
  /// Where `file` may be a pattern such as "scans/*.stl": each file that fits, in the order of their names.
  static void for_each(const Section& section, Warnings& warnings, const Visitor& visit);
  [[nodiscard]] static Geometry first_of(const Section& section, Warnings& warnings);

  /// With no edge longer than `size`. Without one, a file stays as it is and a shape gets `default_size`.
  [[nodiscard]] SurfaceMesh mesh(std::optional<double> size) const;
  /// A file without its repairs, so that vertices that coincide stay apart.
  [[nodiscard]] SurfaceMesh as_saved() const;
  /// "12 vertices and 20 triangles", as the file has them.
  [[nodiscard]] std::string describe_size() const;
  /// A file as it is, or a shape within about `tolerance` of its true surface.
  [[nodiscard]] SurfaceMesh mesh_within(double tolerance) const;
  /// The edge length at which a mesh of a curved shape is that close; none for a file or a box.
  [[nodiscard]] std::optional<double> size_within(double tolerance) const;
  /// A lower bound on the triangles of `mesh(size)`, without the work.
  [[nodiscard]] double least_triangle_count(std::optional<double> size) const;
  [[nodiscard]] bool is_file() const { return std::holds_alternative<SurfaceMesh>(form_); }
  /// Of the bounding box before rotation.
  [[nodiscard]] double diagonal() const;

  /// A test for points inside or on the geometry. A file must be closed.
  [[nodiscard]] std::function<bool(Vec3)> as_region() const;
  /// The geometry as a box along the axes, if it is one.
  [[nodiscard]] std::optional<Bounds> as_aligned_box() const;

 private:
  /// An empty `file` is the section's own.
  Geometry(const Section& section, const std::filesystem::path& file, Warnings& warnings);

  [[nodiscard]] double default_size() const { return diagonal() / 24; }

  Section section_;
  std::filesystem::path file_;
  std::variant<Shape, SurfaceMesh> form_;
  Placement placement_;
};

/// The surface of a case: its `[mesh]`, or several `[[mesh]]` parts, and its `[[group]]` entries.
class SurfaceInput {
 public:
  static const TablesKey mesh_key, group_key;
  /// For tables that choose triangles.
  static const LabelsKey groups_key;

  SurfaceInput(const Section& root, Warnings& warnings);

  /// With no edge longer than `limit` or than the case's own `size`. Groups by region cover the same
  /// surface at every limit.
  [[nodiscard]] SurfaceMesh mesh(Warnings& warnings, std::optional<double> limit = std::nullopt) const;
  /// The same with each curved shape within about `tolerance` of its true surface.
  [[nodiscard]] SurfaceMesh mesh_within(Warnings& warnings, double tolerance) const;
  /// The same with each file as it is, whatever its `size`.
  [[nodiscard]] SurfaceMesh unrefined_mesh(Warnings& warnings) const;
  [[nodiscard]] double least_triangle_count(std::optional<double> limit = std::nullopt) const;
  [[nodiscard]] bool has_file() const;
  /// Null unless the surface is one file.
  [[nodiscard]] const Geometry* only_file() const;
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
  struct Region {
    Section section;
    std::string name;
    std::vector<std::function<bool(Vec3)>> pieces;
  };

  static void add_group(SurfaceMesh& mesh, const Region& region, Warnings& warnings);

  std::string place_;
  std::vector<Part> parts_;
  std::vector<Region> regions_;
};

}  // namespace fieldline
