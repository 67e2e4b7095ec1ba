// Which triangles bound the fluid and how, with their images in the ground.

#include <map>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/bem/acoustics.hpp"
#include "fieldline/geometry/edges.hpp"
#include "fieldline/geometry/shells.hpp"

namespace fieldline::bem {
namespace {

using Face = AcousticDomain::Face;

/// Closer to the ground than this, a vertex is in it. Files often round coordinates to six digits.
double ground_margin(const SurfaceMesh& mesh) { return 2e-6 * bounding_box(mesh.vertices).diagonal(); }

/// Moves the vertices that are in the ground exactly there, and tells which they are.
std::vector<bool> settle(SurfaceMesh& mesh, const Ground& ground) {
  const double margin = ground_margin(mesh);
  std::vector<bool> is_in_ground;
  for (Vec3& vertex : mesh.vertices) {
    const double height = ground.height_of(vertex);
    if (height < -margin)
      throw InputError(
          "the surface reaches {:.3g} m below the ground, at {}; translate it, cut it at the ground, or "
          "check ground.normal",
          -height, format_point(vertex));
    is_in_ground.push_back(height <= margin);
    if (is_in_ground.back()) vertex = vertex - height * ground.normal;
  }
  return is_in_ground;
}

/// The listed triangles on all vertices, and then the images of those that are not flush. `originals` grows
/// with them.
SurfaceMesh add_images(const SurfaceMesh& mesh, std::vector<int>& originals, std::span<const Face> faces,
                       const std::optional<Ground>& ground) {
  SurfaceMesh both{mesh.vertices, {}};
  for (const int t : originals) both.triangles.push_back(mesh.triangles[t]);
  if (!ground) return both;
  const double margin = ground_margin(mesh) / 2;
  std::vector<int> images = indices(count_of(mesh.vertices));
  for (int& image : images)
    if (const Vec3 vertex = mesh.vertices[image]; ground->height_of(vertex) > margin) {
      image = count_of(both.vertices);
      both.vertices.push_back(ground->image_of(vertex));
    }
  for (const int t : std::vector(originals))
    if (const auto& [a, b, c] = mesh.triangles[t]; faces[t] != Face::flush) {
      both.triangles.push_back({images[a], images[c], images[b]});
      originals.push_back(t);
    }
  return both;
}

std::vector<int> triangles_with(std::span<const Face> faces, Face face) {
  std::vector<int> found = indices(count_of(faces));
  std::erase_if(found, [&](int t) { return faces[t] != face; });
  return found;
}

}  // namespace

AcousticDomain::AcousticDomain(SurfaceMesh mesh, bool is_interior, std::span<const int> thin,
                               std::optional<Ground> ground)
    : ground_(ground), faces_(mesh.triangles.size(), Face::solid), is_interior_(is_interior) {
  for (const int t : thin) faces_.at(t) = Face::thin;
  if (ground) {
    if (!(std::abs(norm(ground->normal) - 1) < 1e-9))
      throw InputError("the ground's normal must have unit length");
    const std::vector<bool> is_in_ground = settle(mesh, *ground);
    for (int t = 0; t < mesh.triangle_count(); ++t) {
      if (!std::ranges::all_of(mesh.triangles[t], [&](int vertex) { return is_in_ground[vertex]; })) continue;
      faces_[t] = Face::flush;
      if (dot(area_vector(mesh.corners(t)), ground->normal) < 0)
        std::swap(mesh.triangles[t][1], mesh.triangles[t][2]);
    }
  }
  orient_solids(mesh);
  orient_screens(mesh);

  std::vector<int> kept = all_triangles(mesh), places(kept.size(), -1);
  std::erase_if(kept,
                [&](int t) { return faces_[t] == Face::flush && !is_fluid(centroid(mesh.corners(t))); });
  SurfaceMesh wetted = submesh(mesh, kept);  // every vertex is then an unknown
  for (const Group& group : mesh.groups) (void)wetted.group(group.name, group.number);
  for (int k = 0; k < count_of(kept); ++k) faces_[places[kept[k]] = k] = faces_[kept[k]];
  faces_.resize(kept.size());
  mesh_ = with_images_ = std::make_shared<SurfaceMesh>(std::move(wetted));
  originals_ = all_triangles(*mesh_);
  if (ground) with_images_ = std::make_shared<SurfaceMesh>(add_images(*mesh_, originals_, faces_, ground));

  const Lists copies = invert(originals_, mesh_->triangle_count());
  for (std::vector<int>& cavity : cavities_) {
    for (int& t : cavity) t = t >= 0 ? places[t] : copies[places[~t]].back();
  }
  query_ = ground || !thin.empty() ? std::make_shared<SurfaceQuery>(*mesh_) : solids_;
  if (const auto crossing = query_ == solids_ ? std::nullopt : query_->find_crossing())
    throw InputError("two surfaces cross or lie on each other at {}; move them apart",
                     format_point(*crossing));
}

/// Leaves each image in `cavities_` as the complement of its original.
void AcousticDomain::orient_solids(SurfaceMesh& mesh) {
  std::vector<int> originals = triangles_with(faces_, Face::solid);
  const int real_count = count_of(originals);
  if (originals.empty() && is_interior_) throw InputError("an interior problem needs a closed surface");
  if (originals.empty()) return;
  SurfaceMesh solids = add_images(mesh, originals, faces_, ground_);
  try {
    require_closed(solids, "for acoustics the surface");
  } catch (const InputError& error) {
    throw InputError("{}. A screen needs a [[boundary]] with thin = true", error.what());
  }
  solids_ = std::make_shared<SurfaceQuery>(solids);
  if (const auto crossing = solids_->find_crossing())
    throw InputError("the surface crosses or lies on itself at {}; unite overlapping bodies before meshing",
                     format_point(*crossing));
  const std::vector<Shell> shells = orient_shells(solids);
  if (!std::ranges::all_of(shells, &Shell::is_closed))
    throw InputError("the surface has only one side; repair the model");
  for (int k = 0; k < real_count; ++k) {
    Triangle& triangle = mesh.triangles[originals[k]] = solids.triangles[k];
    if (is_interior_) std::swap(triangle[1], triangle[2]);
  }
  surrounds_body_ =
      !is_interior_ || std::ranges::any_of(shells, [](const Shell& shell) { return shell.depth > 0; });
  std::map<int, std::vector<int>> by_outer_shell;
  for (int s = 0; s < count_of(shells); ++s)
    if (const int outer = (shells[s].depth % 2 == 0) == is_interior_ ? s : shells[s].parent; outer >= 0)
      for (const int k : shells[s].triangles)
        by_outer_shell[outer].push_back(k < real_count ? originals[k] : ~originals[k]);
  for (auto& [outer, triangles] : by_outer_shell) cavities_.push_back(std::move(triangles));
}

void AcousticDomain::orient_screens(SurfaceMesh& mesh) const {
  std::vector<int> originals = triangles_with(faces_, Face::thin);
  if (originals.empty()) return;
  std::vector<bool> is_elsewhere(mesh.vertices.size());
  for (int t = 0; t < mesh.triangle_count(); ++t)
    for (const int vertex : mesh.triangles[t])
      is_elsewhere[vertex] = is_elsewhere[vertex] || faces_[t] != Face::thin;
  for (const int t : originals) {
    for (const int vertex : mesh.triangles[t])
      if (is_elsewhere[vertex])
        throw InputError(
            "a thin screen joins another surface at {}; give the screen its thickness, or leave a gap",
            format_point(mesh.vertices[vertex]));
    if (!is_fluid(centroid(mesh.corners(t))))
      throw InputError("the thin screen at {} is not in the fluid; move it, or check `side`",
                       format_point(centroid(mesh.corners(t))));
  }
  SurfaceMesh screens = add_images(mesh, originals, faces_, std::nullopt);
  (void)orient_shells(screens);
  for (std::size_t k = 0; k < originals.size(); ++k) mesh.triangles[originals[k]] = screens.triangles[k];

  screens = add_images(mesh, originals, faces_, ground_);
  const Edges edges(screens);
  for (int edge = 0; edge < edges.count(); ++edge)
    if (const std::span halves = edges[edge];
        halves.size() > 2 || (halves.size() == 2 && halves[0].from == halves[1].from))
      throw InputError("the thin screen branches or has only one side, at {}; give it its thickness",
                       format_point(screens.vertices[halves[0].from]));
  for (const Shell& shell : orient_shells(screens))
    if (shell.is_closed)
      throw InputError("the thin screen at {} is closed, so no sound passes it; remove `thin`",
                       format_point(centroid(screens.corners(shell.triangles[0]))));
}

bool AcousticDomain::is_fluid(Vec3 point) const {
  return (solids_ && solids_->contains(point)) == is_interior_;
}

AcousticDomain::Place AcousticDomain::place_of(Vec3 point) const {
  const SurfaceQuery::Nearest nearest = query_->nearest(point);
  const double size = longest_edge(mesh_->corners(nearest.triangle));
  if (nearest.distance < 1e-5 * size) return Place::wall;
  if (ground_ && ground_->height_of(point) < -1e-5 * size) return Place::solid;
  if (is_fluid(point)) return Place::fluid;
  return nearest.distance < size / 20 ? Place::wall : Place::solid;
}

}  // namespace fieldline::bem
