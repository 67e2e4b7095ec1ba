#include "geometry/volume/facets.hpp"

#include <map>
#include <set>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

/// In degrees. The sides of an octagon are meant to be flat, but faces without a neighbour in their plane
/// hardly are.
constexpr double flat_bend = 0.02, widest_bend = 44, widest_bend_of_single_faces = 65;

/// By the vertex that it leaves and the one that it goes to: how far the next control point lies from a
/// straight edge's.
using Bulges = std::map<std::pair<int, int>, Vec3>;

SurfaceMesh walls_and_interfaces(const VolumeMesh& mesh) {
  std::vector<int> sides = sides_in(mesh, {});
  for (const MeshGroup& volume : mesh.volumes)
    std::ranges::copy(boundary_of(mesh, volume.members), std::back_inserter(sides));
  for (const MeshGroup& surface : mesh.surfaces)
    sides.insert(sides.end(), surface.members.begin(), surface.members.end());
  for (int& side : sides) side = std::max(side, mesh.opposite[side]);
  sort_unique(sides);
  SurfaceMesh surface{mesh.vertices, transformed(sides, [&](int side) { return mesh.face_vertices(side); })};
  orient_shells(surface);
  return surface;
}

class Smoother {
 public:
  explicit Smoother(const SurfaceMesh& surface)
      : surface_(surface), planes_(surface.triangle_count()), fans_(3 * surface.triangle_count()) {
    find_planes();
    for_each_edge(surface, [&](Edge edge) {
      if (!is_smooth(edge)) return;
      fans_.merge(start_of(edge[0]), end_of(edge[1]));
      fans_.merge(end_of(edge[0]), start_of(edge[1]));
    });
    // The weights of N. Max, J. Graphics Tools 4 (1999) 1, which are exact on a sphere. A true plane
    // outweighs all.
    for (int t = 0; t < surface.triangle_count(); ++t)
      for (int k = 0; k < 3; ++k) {
        const Corners corners = surface.corners(t);
        const Vec3 a = corners[(k + 1) % 3] - corners[k], b = corners[(k + 2) % 3] - corners[k];
        Vec3& normal = normals_[fans_.find(3 * t + k)];
        normal = normal + (is_on_true_plane(t) ? 1e12 : 1) / (dot(a, a) * dot(b, b)) * cross(a, b);
      }
  }

  Bulges bulges() {
    Bulges all;
    std::map<int, std::vector<int>> creases;  // the neighbours of each vertex along them
    for_each_edge(surface_, [&](Edge edge) {
      if (is_smooth(edge)) return;
      creases[edge[0].from].push_back(edge[0].to);
      creases[edge[0].to].push_back(edge[0].from);
    });
    for_each_edge(surface_, [&](Edge edge) {
      const HalfEdge& half = edge[0];
      const bool is_crease = !is_smooth(edge);
      for (const auto& [from, to, corner] :
           {std::array{half.from, half.to, start_of(half)}, {half.to, half.from, end_of(half)}}) {
        const Vec3 chord = surface_.vertices[to] - surface_.vertices[from],
                   normal = normalized(normals_[fans_.find(corner)]);
        const Vec3 tangent =
            is_crease ? along_crease(from, to, creases) : normalized(chord - dot(chord, normal) * normal);
        // The length that makes a cubic follow a circle.
        const Vec3 bulge = 2 * norm(chord) / (3 + 3 * dot(tangent, normalized(chord))) * tangent - chord / 3;
        if (norm(bulge) > 1e-4 * norm(chord) && norm(bulge) < 0.3 * norm(chord)) all[{from, to}] = bulge;
      }
    });
    return all;
  }

 private:
  static int start_of(const HalfEdge& half) { return 3 * half.triangle + half.corner; }
  static int end_of(const HalfEdge& half) { return 3 * half.triangle + (half.corner + 1) % 3; }
  static double degrees_between(Vec3 a, Vec3 b) {
    return std::atan2(norm(cross(a, b)), dot(a, b)) * 180 / pi;
  }

  [[nodiscard]] double bend_at(Edge edge) const {
    if (edge.size() != 2 || edge[0].from != edge[1].to) return 180;
    return degrees_between(unit_normal(surface_.corners(edge[0].triangle)),
                           unit_normal(surface_.corners(edge[1].triangle)));
  }

  /// A facet is one element wide. A plane is true if it holds a vertex of its own, or has no gentle bend on
  /// two sides.
  void find_planes() {
    std::vector<bool> is_on_bend(surface_.vertices.size());
    for_each_edge(surface_, [&](Edge edge) {
      if (bend_at(edge) < flat_bend)
        planes_.merge(edge[0].triangle, edge[1].triangle);
      else
        is_on_bend[edge[0].from] = is_on_bend[edge[0].to] = true;
    });
    for (int t = 0; t < surface_.triangle_count(); ++t) {
      Plane& plane = known_[planes_.find(t)];
      ++plane.triangles;
      plane.has_own_vertex |=
          std::ranges::any_of(surface_.triangles[t], [&](int vertex) { return !is_on_bend[vertex]; });
    }
    for_each_edge(surface_, [&](Edge edge) {
      if (const double bend = bend_at(edge); bend >= flat_bend && bend < widest_bend_of_single_faces)
        for (const int k : {0, 1})
          known_[planes_.find(edge[k].triangle)].gentle_neighbours.insert(planes_.find(edge[1 - k].triangle));
    });
  }

  bool is_on_true_plane(int triangle) {
    const Plane& plane = known_[planes_.find(triangle)];
    return plane.has_own_vertex || (plane.triangles > 1 && plane.gentle_neighbours.size() < 2);
  }

  bool is_smooth(Edge edge) {
    const double bend = bend_at(edge);
    if (bend < flat_bend) return true;
    if (bend >= widest_bend_of_single_faces ||
        (is_on_true_plane(edge[0].triangle) && is_on_true_plane(edge[1].triangle)))
      return false;
    const auto is_single = [&](const HalfEdge& half) {
      return known_[planes_.find(half.triangle)].triangles == 1;
    };
    const bool has_plane = is_on_true_plane(edge[0].triangle) || is_on_true_plane(edge[1].triangle);
    // A rounding leaves a plane at half its bend.
    return has_plane ? bend < widest_bend / 2 : bend < widest_bend || std::ranges::all_of(edge, is_single);
  }

  /// The tangent of the circle through three vertices, where the crease bends gently there and at the next
  /// one.
  [[nodiscard]] Vec3 along_crease(int from, int to, const std::map<int, std::vector<int>>& creases) const {
    const auto arms_at = [&](int vertex, int towards) {
      const std::vector<int>& ends = creases.at(vertex);
      const Vec3 ahead = surface_.vertices[towards] - surface_.vertices[vertex];
      const Vec3 behind =
          ends.size() == 2 ? surface_.vertices[vertex] - surface_.vertices[ends[ends[0] == towards ? 1 : 0]]
                           : ahead;
      const double bend = degrees_between(behind, ahead);
      return bend > flat_bend && bend < widest_bend ? std::optional(std::array{behind, ahead}) : std::nullopt;
    };
    const auto tangent_of = [](const std::array<Vec3, 2>& arms) {
      return normalized(arms[0] / dot(arms[0], arms[0]) + arms[1] / dot(arms[1], arms[1]));
    };
    const auto here = arms_at(from, to), there = arms_at(to, from);
    const Vec3 way = normalized(surface_.vertices[to] - surface_.vertices[from]);
    if (here && there) return tangent_of(*here);
    // The last edge of an arc mirrors the tangent at its other end.
    const int inner = here ? from : to, outer = here ? to : from;
    const std::vector<int>& ends = creases.at(inner);
    if ((!here && !there) || !arms_at(ends[ends[0] == outer ? 1 : 0], inner) || creases.at(outer).size() == 2)
      return way;
    return here ? tangent_of(*here)
                : tangent_of(there.value()) - 2 * dot(tangent_of(there.value()), way) * way;
  }

  struct Plane {
    int triangles = 0;
    bool has_own_vertex = false;
    std::set<int> gentle_neighbours;
  };

  const SurfaceMesh& surface_;
  DisjointSets planes_;  ///< of triangles
  DisjointSets fans_;    ///< of their corners, between creases
  std::map<int, Plane> known_;
  std::map<int, Vec3> normals_;  ///< of each fan
};

/// The middle of a face follows its edges as that of a quadratic would.
std::optional<CubicNet> curved_net(const VolumeMesh& mesh, int element, const Bulges& bulges) {
  const Tetrahedron& corners = mesh.tetrahedra[element];
  CubicNet net;
  bool is_bent = false;
  for_each_exponents(3, [&](const Exponents& a) {
    Vec3& point = net[basis_index(a)];
    const bool is_on_face = std::ranges::max(a) == 1;
    for (int from = 0; from < 4; ++from) {
      point = point + a[from] / 3.0 * mesh.vertices[corners[from]];
      for (int to = 0; to < 4; ++to) {
        if (a[to] != 1 || a[from] != (is_on_face ? 1 : 2)) continue;
        const auto bulge = bulges.find({corners[from], corners[to]});
        is_bent = is_bent || bulge != bulges.end();
        if (bulge != bulges.end()) point = point + (is_on_face ? 0.25 : 1) * bulge->second;
      }
    }
  });
  return is_bent ? std::optional(net) : std::nullopt;
}

}  // namespace

Facets curve_facets(VolumeMesh& mesh) {
  if (!mesh.curves.empty()) return {};
  const SurfaceMesh surface = walls_and_interfaces(mesh);
  Bulges bulges = Smoother(surface).bulges();
  if (bulges.empty()) return {};
  Facets facets{0, mesh.vertices[bulges.begin()->first.first]};
  for (const Triangle& corners : surface.triangles)
    facets.count += bulges.contains({corners[0], corners[1]}) || bulges.contains({corners[1], corners[2]}) ||
                            bulges.contains({corners[2], corners[0]})
                        ? 1
                        : 0;
  // The edges of an element that would be squashed stay straight.
  for (const std::size_t all = bulges.size();;) {
    const std::size_t before = bulges.size();
    mesh.curves.clear();
    mesh.curve_of.assign(mesh.tetrahedra.size(), -1);
    for (int element = 0; element < mesh.element_count(); ++element) {
      const std::optional<CubicNet> net = curved_net(mesh, element, bulges);
      if (!net) continue;
      mesh.curve_of[element] = count_of(mesh.curves);
      mesh.curves.push_back(*net);
      if (!is_squashed(mesh, element)) continue;
      for (const int from : mesh.tetrahedra[element])
        for (const int to : mesh.tetrahedra[element]) bulges.erase({from, to});
    }
    if (bulges.size() == before) return facets;
    if (4 * bulges.size() < 3 * all)
      throw InputError(
          "flat faces stand for a curved surface, as at {}, which costs much accuracy, and the elements are "
          "too "
          "thin to be bent onto it. Mesh again with Mesh.ElementOrder = 2 in Gmsh, or give the CAD file. If "
          "the "
          "faces are meant to be flat, set curve_facets = false",
          format_point(facets.place));
  }
}

}  // namespace fieldline
