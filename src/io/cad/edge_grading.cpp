#include "io/cad/edge_grading.hpp"

#include "geometry/edges.hpp"

namespace fieldline::cad {
namespace {

/// At a sharp edge of a wall, elements are so many times smaller than around it,
/// and than the body that has the edge. The rim of a sheet is more singular than a bend.
constexpr double edge_refinement = 4, edges_along_solid = 16, edges_along_sheet = 36;
/// On a narrow strip they are no longer than it is wide, but only so many times shorter for that.
constexpr double most_narrow_refinement = 3;
/// Up to 35 degrees a bend hardly disturbs the field, and may be that of the sketch's flat triangles.
constexpr double cosine_of_sharp_edge = 0.82;

/// Whether the fields go around the edge: it ends a sheet, or they fill the wider side of a bend.
bool is_sharp(const SurfaceMesh& walls, Edge edge, const GradingRequest& request) {
  const Vec3 from = walls.vertices[edge[0].from], to = walls.vertices[edge[0].to],
             axis = normalized(to - from);
  const auto arm = [&](const HalfEdge& half) {
    return normalized(cross(cross(axis, centroid(walls.corners(half.triangle)) - from), axis));
  };
  if (edge.size() > 2 || (edge.size() == 2 && -dot(arm(edge[0]), arm(edge[1])) > cosine_of_sharp_edge))
    return false;
  return request.has_field(0.5 * (from + to) -
                           1e-3 * distance(from, to) * (arm(edge.front()) + arm(edge.back())));
}

GradedFaces graded_faces(const Model& model, const std::map<int, double>& face_sizes,
                         const std::map<int, double>& sharp_curves) {
  GradedFaces all;
  for (const auto& [face, size] : face_sizes) {
    double least = Bounds::infinity;
    std::vector<int> curves = model.sketch.boundaries.at({2, face});
    std::erase_if(curves, [&](int curve) { return !sharp_curves.contains(curve); });
    for (const int curve : curves) least = std::min(least, sharp_curves.at(curve));
    if (curves.empty() || !std::isfinite(size)) continue;
    Graded& graded = all[{least, size}];
    graded.faces.insert(face);
    graded.curves.insert(curves.begin(), curves.end());
  }
  return all;
}

}  // namespace

GradedFaces grade_edges(const Sketch& sketch, const GradingRequest& request, Model& model) {
  std::map<int, double> sharp_curves;
  SurfaceMesh surface{sketch.mesh.vertices, {}};
  std::vector<int> faces;
  for (int t = 0; t < sketch.mesh.triangle_count(); ++t)
    if (request.walls.contains(sketch.face_of[t])) {
      surface.triangles.push_back(sketch.mesh.triangles[t]);
      faces.push_back(sketch.face_of[t]);
    }
  std::map<std::pair<int, int>, int> curve_of;  // by the first segment of each
  for (const MshFile::Block& block : model.sketch.blocks)
    if (block.dimension == 1 && !block.nodes.empty())
      curve_of[std::minmax(block.nodes[0], block.nodes[1])] = block.entity;
  for_each_edge(surface, [&](Edge edge) {
    const auto curve = curve_of.find(std::minmax(edge[0].from, edge[0].to));
    const int face = faces[edge[0].triangle];
    // The coarse triangles of a round face bend at its seam too.
    if (curve == curve_of.end() || (edge.size() == 2 && face == faces[edge[1].triangle]) ||
        !is_sharp(surface, edge, request))
      return;
    const double usual =
        std::min(request.face_sizes.at(face) / edge_refinement,
                 request.walls.at(face) / (edge.size() == 1 ? edges_along_sheet : edges_along_solid));
    const double width = std::max(sketch.width_of(face), sketch.width_of(faces[edge.back().triangle]));
    const double size = std::clamp(width, usual / most_narrow_refinement, usual) / request.refinement;
    model.limit_size(1, curve->second, size);
    sharp_curves[curve->second] = size;
  });
  return graded_faces(model, request.face_sizes, sharp_curves);
}

}  // namespace fieldline::cad
