#pragma once

// A geometry, which has the same keys in every problem.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fieldline/case/case.hpp"
#include "fieldline/geometry/shapes.hpp"
#include "fieldline/geometry/surface_query.hpp"
#include "geometry/bodies/region.hpp"
#include "geometry/true_surface.hpp"
#include "io/cad/model.hpp"

namespace fieldline {

/// A `shape`, or a CAD or a repaired surface `file` in its `unit`, rotated and translated.
class Geometry {
 public:
  [[nodiscard]] static KeyList keys();

  Geometry(const Section& section, Warnings& warnings);

  using Visitor = std::function<void(const Geometry& geometry, const std::string& place)>;
  /// Where `file` may be a pattern such as "scans/*.stl": each file that fits, in the order of their names.
  static void for_each(const Section& section, Warnings& warnings, const Visitor& visit);
  [[nodiscard]] static Geometry first_of(const Section& section, Warnings& warnings);

  /// With no edge longer than `size`. Without one, a mesh stays as it is and a shape gets `default_size`.
  [[nodiscard]] SurfaceMesh mesh(std::optional<double> size) const { return mesh_with({size}).mesh; }
  [[nodiscard]] TrueSurface mesh_with(const Fineness& fineness) const;
  /// A file without its repairs, so that vertices that coincide stay apart.
  [[nodiscard]] SurfaceMesh as_saved() const;
  /// "12 vertices and 20 triangles", as the file has them.
  [[nodiscard]] std::string describe_size() const;
  /// Within about `tolerance` of its true surface.
  [[nodiscard]] SurfaceMesh mesh_within(double tolerance) const;
  /// The edge length at which a mesh of a curved shape is that close; none for a file or a box.
  [[nodiscard]] std::optional<double> size_within(double tolerance) const;
  /// A lower bound on the triangles of `mesh(size)`, without the work.
  [[nodiscard]] double least_triangle_count(std::optional<double> size) const;
  [[nodiscard]] bool is_file() const { return !std::holds_alternative<Shape>(form_); }
  [[nodiscard]] bool is_box() const { return std::get_if<Box>(std::get_if<Shape>(&form_)) != nullptr; }
  [[nodiscard]] bool is_cad() const { return std::holds_alternative<CadFile>(form_); }
  /// None for a mesh.
  [[nodiscard]] std::optional<cad::Part> as_part() const;
  /// Refuses a CAD file without a solid.
  void require_solid(std::string_view purpose) const;
  /// Of the bounding box before rotation.
  [[nodiscard]] double diagonal() const;

  /// A test for points inside or on the geometry. A file must be closed.
  [[nodiscard]] std::function<bool(Vec3)> as_test() const;
  /// The same, with its surface.
  [[nodiscard]] Region as_region() const;
  /// The geometry as a box along the axes, if it is one.
  [[nodiscard]] std::optional<Bounds> as_aligned_box() const;

 private:
  using CadFile = std::shared_ptr<const cad::File>;

  /// An empty `file` is the section's own.
  Geometry(const Section& section, const std::filesystem::path& file, Warnings& warnings);

  [[nodiscard]] double default_size() const { return diagonal() / 24; }
  [[nodiscard]] double coarse_size() const;

  Section section_;
  std::filesystem::path file_;
  std::variant<Shape, TrueSurface, CadFile> form_;
  Placement placement_;
};

}  // namespace fieldline
