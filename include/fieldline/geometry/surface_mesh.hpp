#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fieldline/base/numbers.hpp"
#include "fieldline/base/vec3.hpp"
#include "fieldline/geometry/triangle.hpp"

namespace fieldline {

using Triangle = std::array<int, 3>;

/// A part of a surface, known by a name, a number or both. Groups may overlap.
struct Group {
  std::string name;
  std::optional<int> number;
  std::vector<int> triangles;  ///< ascending

  /// The name, or else the number.
  [[nodiscard]] std::string label() const;
};

/// Flat triangles, in metres.
struct SurfaceMesh {
  std::vector<Vec3> vertices;
  std::vector<Triangle> triangles;
  std::vector<Group> groups = {};

  [[nodiscard]] int triangle_count() const { return count_of(triangles); }
  [[nodiscard]] Corners corners(int triangle) const {
    const Triangle& t = triangles[triangle];
    return {vertices[t[0]], vertices[t[1]], vertices[t[2]]};
  }
};

/// Finds and adds the groups of a mesh, whose list must not change otherwise while it lives.
class GroupIndex {
 public:
  explicit GroupIndex(SurfaceMesh& mesh);

  /// The group with this name and number, which is added if there is none.
  Group& group(const std::string& name, std::optional<int> number = std::nullopt);
  /// Puts the triangles from `first` on into that group.
  void extend(int first, const std::string& name, std::optional<int> number = std::nullopt);

 private:
  SurfaceMesh& mesh_;
  std::map<std::pair<std::string, std::optional<int>>, int> places_;
};

[[nodiscard]] double area(const SurfaceMesh& mesh);
[[nodiscard]] double area(const SurfaceMesh& mesh, std::span<const int> triangles);
[[nodiscard]] double longest_edge(const SurfaceMesh& mesh);
[[nodiscard]] std::vector<int> all_triangles(const SurfaceMesh& mesh);

/// The triangles, ascending, of the groups with these names or numbers; all triangles where the list is
/// empty. An unknown one is an InputError that lists the mesh's groups.
[[nodiscard]] std::vector<int> triangles_in(const SurfaceMesh& mesh, std::span<const std::string> groups);

/// Gives the mesh new triangles. Triangle i joins the groups of the old triangle `origins[i]`.
void replace_triangles(SurfaceMesh& mesh, std::vector<Triangle> triangles, std::span<const int> origins);

/// The listed triangles in that order, with their groups and only the vertices they use.
[[nodiscard]] SurfaceMesh submesh(const SurfaceMesh& mesh, std::span<const int> triangles);

/// The same without groups, in a time that does not grow with the whole mesh.
[[nodiscard]] SurfaceMesh bare_submesh(const SurfaceMesh& mesh, std::span<const int> triangles);

/// Adds `part` without welding. Groups of the same name and number merge.
void append(SurfaceMesh& mesh, const SurfaceMesh& part);

/// The edges in which it meets the plane z = 0. Seen from above, they have its inside to their left.
[[nodiscard]] std::vector<std::array<Vec3, 2>> section_of(const SurfaceMesh& mesh);

/// Adds a polygon, convex or not, as triangles of the same orientation.
void add_polygon(SurfaceMesh& mesh, std::span<const int> vertices);

}  // namespace fieldline
