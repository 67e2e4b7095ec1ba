#include "case/shapes/shape_matching.hpp"

#include "fieldline/geometry/shells.hpp"

namespace fieldline {

ShapeMatcher::ShapeMatcher(const SurfaceMesh& mesh, const SurfaceInput* surface, const Section* selection)
    : forms_{{mesh}} {
  if (surface == nullptr) return;
  const SurfaceMesh whole = surface->uncut_mesh(false);
  forms_.push_back({selection == nullptr ? whole : submesh(whole, SurfaceInput::select(whole, *selection))});
  if (forms_.back().mesh.triangle_count() == whole.triangle_count()) file_ = surface->only_file();
  if (file_ != nullptr) forms_.push_back({file_->as_saved()});
}

std::optional<ShapeMatcher::Match> ShapeMatcher::match(const Geometry& shape) {
  for (const bool is_repaired : {true, false}) {
    const SurfaceMesh moved = is_repaired ? shape.mesh(std::nullopt) : shape.as_saved();
    for (auto& [mesh, onto_mesh] : forms_) {
      // An STL file has three vertices for each triangle, so as it is saved it would match any other of its
      // size.
      if (mesh.vertices.size() == 3 * mesh.triangles.size() && &mesh != &forms_[0].mesh) continue;
      std::optional<std::vector<Vec3>> vertices = matching_vertices(mesh, moved);
      if (!vertices) continue;
      std::vector<Vec3> ways(vertices->size());
      std::ranges::transform(*vertices, mesh.vertices, ways.begin(), std::minus());
      if (!onto_mesh) {
        SurfaceMesh proper{mesh.vertices, {}};
        for (int t = 0; t < mesh.triangle_count(); ++t)
          if (area(mesh.corners(t)) > 0) proper.triangles.push_back(mesh.triangles[t]);
        onto_mesh.emplace(proper, forms_[0].mesh.vertices);
      }
      return Match{mesh.vertices, std::move(*vertices), (*onto_mesh)(ways)};
    }
  }
  return std::nullopt;
}

std::string ShapeMatcher::describe_mismatch(const Geometry& shape) const {
  const SurfaceMesh& mesh = forms_.back().mesh;
  return fmt::format("{}, against {}{}", shape.describe_size(),
                     file_ != nullptr ? file_->describe_size()
                                      : fmt::format("{} vertices and {} triangles", mesh.vertices.size(),
                                                    mesh.triangles.size()),
                     shape.as_saved().triangles.size() == mesh.triangles.size() ? ", in another order" : "");
}

void diagnose_placement(std::span<const Vec3> own, std::span<const Vec3> other, bool is_matched,
                        std::string_view place, Warnings& warnings) {
  const Bounds box = bounding_box(own), others = bounding_box(other);
  const double ratio = others.diagonal() / box.diagonal();
  if (ratio > 2.4 || ratio < 1 / (is_matched ? 2.4 : 9))  // a scan may cover only a part
    throw InputError("{}: this shape is {:.3g} m across, but the mesh {:.3g} m; give it its `unit`", place,
                     others.diagonal(), box.diagonal());
  double squares = 0;  // of what a change of size leaves
  for (std::size_t n = 0; is_matched && n < own.size(); ++n)
    squares += std::pow(distance(box.center() + ratio * (own[n] - box.center()), other[n]), 2);
  if (const double shift = std::sqrt(squares / count_of(own)); shift > box.diagonal() / 10)
    warnings.add(
        "{} has its vertices about {:.3g} m from the mesh's, which counts as a deformation. If "
        "it is turned or shifted, align it by `rotate` and `translate`.",
        place, shift);
}

SurfaceMesh reference_among(const std::vector<Section>& examples) {
  Warnings repeated;
  const Geometry first = Geometry::first_of(examples[0], repeated);
  SurfaceMesh best = first.mesh(std::nullopt), saved = first.as_saved();
  if (best.vertices.size() == saved.vertices.size()) return best;
  std::vector<Geometry> all;
  for (const Section& example : examples)
    Geometry::for_each(example, repeated,
                       [&](const Geometry& geometry, const std::string&) { all.push_back(geometry); });
  const auto serves_all = [&](const SurfaceMesh& mesh) {
    return std::ranges::all_of(
        all, [matcher = ShapeMatcher(mesh, nullptr, nullptr)](const Geometry& shape) mutable {
          return matcher.match(shape).has_value();
        });
  };
  if (serves_all(best)) return best;
  for (const Geometry& other : all)
    if (SurfaceMesh mesh = other.mesh(std::nullopt);
        mesh.vertices.size() > best.vertices.size() && matching_vertices(mesh, saved))
      best = std::move(mesh);
  if (serves_all(best) || saved.vertices.size() == 3 * saved.triangles.size()) return best;
  orient_shells(saved);
  return saved;
}

}  // namespace fieldline
