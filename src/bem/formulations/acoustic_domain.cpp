// Which triangles bound the fluid and how, with their images in the ground.

#include <map>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/bem/acoustics.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/edges.hpp"

namespace fieldline::bem {
namespace {

using Face = AcousticDomain::Face;

/// `solids` has its images.
void require_closed_solids(const SurfaceMesh& solids, const std::optional<Ground>& ground) {
  if (const Openings found = ground ? find_openings(solids) : Openings(); found.open_edges > 0) {
    const double height = ground.value().height_of(found.open_place);
    throw InputError(
        "the surface has open edges, one {:.3g} m above the ground at {}. Close it, or bring its rim within "
        "ground.tolerance of the ground. A screen needs a [[boundary]] with thin = true",
        std::abs(height), format_point(height > 0 ? found.open_place : ground->image_of(found.open_place)));
  } else if (found.branching_edges > 0 &&
             std::abs(ground.value().height_of(found.branching_place)) <= ground->tolerance.value()) {
    throw InputError(
        "the body touches the ground along a line, at {}; lift it by a tenth of a triangle, or cut it flat "
        "there",
        format_point(found.branching_place));
  }
  try {
    require_closed(solids, "for acoustics the surface");
  } catch (const InputError& error) {
    throw InputError("{}. A screen needs a [[boundary]] with thin = true", error.what());
  }
}

/// The listed triangles on all vertices, and then the images of those that are not flush. `originals` grows
/// with them.
SurfaceMesh add_images(const SurfaceMesh& mesh, std::vector<int>& originals,
                       const std::optional<Ground>& ground) {
  SurfaceMesh both{mesh.vertices, {}};
  for (const int t : originals) both.triangles.push_back(mesh.triangles[t]);
  if (!ground) return both;
  for (const int place : ground->add_images(both)) originals.push_back(originals[place]);
  return both;
}

std::vector<int> triangles_with(std::span<const Face> faces, Face face) {
  return indices_where(count_of(faces), [&](int t) { return faces[t] == face; });
}

}  // namespace

AcousticDomain::AcousticDomain(SurfaceMesh mesh, bool is_interior, std::span<const int> thin,
                               std::optional<Ground> ground)
    : ground_(ground), faces_(mesh.triangles.size(), Face::solid), is_interior_(is_interior) {
  for (const int t : thin) faces_.at(t) = Face::thin;
  if (ground) settle(mesh);
  orient_solids(mesh);
  orient_screens(mesh);

  const std::vector<int>& kept = kept_ = indices_where(mesh.triangle_count(), [&](int t) {
    return faces_[t] != Face::flush || is_fluid(centroid(mesh.corners(t)));
  });
  std::vector<int> places(mesh.triangles.size(), -1);
  SurfaceMesh wetted = submesh(mesh, kept);  // every vertex is then an unknown
  GroupIndex index(wetted);
  for (const Group& group : mesh.groups) (void)index.group(group.name, group.number);
  for (int k = 0; k < count_of(kept); ++k) faces_[places[kept[k]] = k] = faces_[kept[k]];
  faces_.resize(kept.size());
  mesh_ = with_images_ = std::make_shared<SurfaceMesh>(std::move(wetted));
  originals_ = all_triangles(*mesh_);
  if (ground) with_images_ = std::make_shared<SurfaceMesh>(add_images(*mesh_, originals_, ground_));

  const Lists copies = invert(originals_, mesh_->triangle_count());
  for (std::vector<int>& cavity : cavities_) {
    for (int& t : cavity) t = t >= 0 ? places[t] : copies[places[~t]].back();
  }
  query_ = ground || !thin.empty() ? std::make_shared<SurfaceQuery>(*mesh_) : solids_;
  if (const auto crossing = query_ == solids_ ? std::nullopt : query_->find_crossing())
    throw InputError("two surfaces cross or lie on each other at {}; move them apart",
                     format_point(*crossing));
}

/// Also finds the flush triangles.
void AcousticDomain::settle(SurfaceMesh& mesh) {
  Ground& ground = ground_.value();
  warnings_.append(ground.settle(mesh));
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    if (!ground.holds(mesh.corners(t))) continue;
    faces_[t] = Face::flush;
    if (dot(area_vector(mesh.corners(t)), ground.normal) < 0)
      std::swap(mesh.triangles[t][1], mesh.triangles[t][2]);
  }
}

/// Leaves each image in `cavities_` as the complement of its original.
void AcousticDomain::orient_solids(SurfaceMesh& mesh) {
  std::vector<int> originals = triangles_with(faces_, Face::solid);
  const int real_count = count_of(originals);
  if (originals.empty() && is_interior_) throw InputError("an interior problem needs a closed surface");
  if (originals.empty()) return;
  SurfaceMesh solids = add_images(mesh, originals, ground_);
  require_closed_solids(solids, ground_);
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

void AcousticDomain::orient_screens(SurfaceMesh& mesh) {
  std::vector<int> originals = triangles_with(faces_, Face::thin);
  if (originals.empty()) return;
  std::vector<bool> is_elsewhere(mesh.vertices.size());
  for (int t = 0; t < mesh.triangle_count(); ++t)
    for (const int vertex : mesh.triangles[t])
      is_elsewhere[vertex] = is_elsewhere[vertex] || faces_[t] != Face::thin;
  for (const int t : originals) {
    for (const int vertex : mesh.triangles[t])
      if (is_elsewhere[vertex])
        throw InputError("a thin screen joins another surface at {}; give the screen its thickness",
                         format_point(mesh.vertices[vertex]));
    if (!is_fluid(centroid(mesh.corners(t))))
      throw InputError("the thin screen at {} is not in the fluid; move it, or check `side`",
                       format_point(centroid(mesh.corners(t))));
  }
  SurfaceMesh screens = add_images(mesh, originals, std::nullopt);
  (void)orient_shells(screens);
  for (std::size_t k = 0; k < originals.size(); ++k) mesh.triangles[originals[k]] = screens.triangles[k];

  check_screens(add_images(mesh, originals, ground_));
}

void AcousticDomain::check_screens(const SurfaceMesh& screens) {
  std::vector<bool> is_on_boundary(screens.vertices.size());
  bool has_slit = false;
  for_each_edge(screens, [&](Edge halves) {
    const Vec3 from = screens.vertices[halves[0].from], to = screens.vertices[halves[0].to];
    if (halves.size() > 2 || (halves.size() == 2 && halves[0].from == halves[1].from))
      throw InputError("the thin screen branches or has only one side, at {}; give it its thickness",
                       format_point(from));
    if (halves.size() == 2) return;
    is_on_boundary[halves[0].from] = is_on_boundary[halves[0].to] = true;
    has_slit = has_slit || (ground_ && std::abs(ground_->height_of(from) + ground_->height_of(to)) <
                                           distance(from, to) / 2);
  });
  if (has_slit)
    warnings_.emplace_back(
        "A thin screen ends less than a quarter of a triangle above the ground, so the slit lets too much "
        "sound through. Close it with ground.tolerance, or refine the mesh there.");

  SurfaceMesh oriented = screens;
  bool is_coarse = false;
  for (const Shell& shell : orient_shells(oriented)) {
    const std::string place = format_point(centroid(screens.corners(shell.triangles[0])));
    if (shell.is_closed)
      throw InputError("the thin screen at {} is closed, so no sound passes it; remove `thin`", place);
    double boundary_fraction = 0;  // of the area, by corners
    const double whole = area(screens, shell.triangles);
    for (const int t : shell.triangles)
      for (const int vertex : screens.triangles[t])
        boundary_fraction += is_on_boundary[vertex] ? area(screens.corners(t)) / 3 / whole : 0;
    if (boundary_fraction > 0.6)
      throw InputError(
          "the thin screen at {} is only a triangle or two wide, so it would hardly stop the sound; lower "
          "mesh.size",
          place);
    is_coarse = is_coarse || boundary_fraction > 0.13;  // the error of a square is 0.37 times the fraction
  }
  if (is_coarse)
    warnings_.emplace_back(
        "A thin screen has large triangles along its rim, so the sound that it scatters may be 5 % off or "
        "more. Lower mesh.size, or grade the mesh toward the rim.");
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
