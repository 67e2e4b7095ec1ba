// What lies on each side of each triangle of an electrostatic model.

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/bem/electrostatics.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/edges.hpp"

namespace fieldline::bem {
namespace {

struct Filling {
  double volume, permittivity;
  SurfaceQuery inside;
};

/// The smallest first.
std::vector<Filling> find_fillings(const ElectrostaticModel& model) {
  std::vector<Filling> fillings;
  for (const Dielectric& dielectric : model.dielectrics) {
    for (const Dielectric* other = model.dielectrics.data(); other != &dielectric; ++other)
      if (other->triangles == dielectric.triangles)
        throw InputError("{} and {} fill the same surfaces; remove one", other->name, dielectric.name);
    SurfaceMesh surface = submesh(*model.mesh, dielectric.triangles);
    require_closed(surface, fmt::format("the surface of {}, with any conductor's faces that bound it,",
                                        dielectric.name));
    double volume = 0;
    for (const Shell& shell : orient_shells(surface)) volume += shell.depth == 0 ? shell.volume : 0;
    fillings.push_back({volume, dielectric.relative_permittivity, SurfaceQuery(surface)});
  }
  std::ranges::stable_sort(fillings, {}, &Filling::volume);
  return fillings;
}

/// Refuses conductors that share a vertex, and so are one.
std::vector<int> conductor_of_each_triangle(const ElectrostaticModel& model) {
  const SurfaceMesh& mesh = *model.mesh;
  std::vector<int> of_triangle(mesh.triangles.size(), -1), of_vertex(mesh.vertices.size(), -1);
  for (int c = 0; c < count_of(model.conductors); ++c) {
    if (model.conductors[c].triangles.empty())
      throw InputError("the conductor '{}' has no triangles", model.conductors[c].name);
    for (const int t : model.conductors[c].triangles) {
      of_triangle.at(t) = c;
      for (const int vertex : mesh.triangles[t])
        if (const int other = std::exchange(of_vertex[vertex], c); other >= 0 && other != c)
          throw InputError(
              "the conductors '{}' and '{}' touch at {}, which shorts them; give each its own groups and "
              "leave a gap, or make them one",
              model.conductors[other].name, model.conductors[c].name, format_point(mesh.vertices[vertex]));
    }
  }
  return of_triangle;
}

/// Parts of one conductor may run into each other: the charge there comes out as zero.
void refuse_crossings(const ElectrostaticModel& model, const std::vector<int>& conductors) {
  const std::vector<int> used = model.used_triangles();
  if (model.conductors.size() == 1 && used.size() == model.conductors[0].triangles.size()) return;
  const auto crossing = SurfaceQuery(submesh(*model.mesh, used)).find_crossing([&](int a, int b) {
    return conductors[used[a]] < 0 || conductors[used[a]] != conductors[used[b]];
  });
  if (crossing)
    throw InputError(
        "two surfaces cross or lie on each other at {}; move them apart, or mesh them together so that they "
        "share triangles there",
        format_point(*crossing));
}

ElectrostaticModel checked(ElectrostaticModel model) {
  if (model.conductors.empty()) throw InputError("there is no conductor; add one");
  if (model.basis == Basis::linear)
    throw InputError("the charge jumps at edges, so its basis must be constant or discontinuous linear");
  if (model.inverse_screening_length != 0 && !model.dielectrics.empty())
    throw InputError("screening needs one uniform medium; remove the screening length or the materials");
  refuse_crossings(model, conductor_of_each_triangle(model));
  if (!model.ground) return model;
  SurfaceMesh settled = *model.mesh;
  (void)model.ground->settle(settled);
  for (const Conductor& conductor : model.conductors)
    for (const int t : conductor.triangles)
      for (const Vec3& corner : settled.corners(t))
        if (model.ground->holds(corner))
          throw InputError(
              "the conductor '{}' touches the ground at {}, which shorts it; leave a gap, or make the ground "
              "a conductor",
              conductor.name, format_point(corner));
  model.mesh = std::make_shared<const SurfaceMesh>(std::move(settled));
  return model;
}

}  // namespace

std::vector<int> ElectrostaticModel::used_triangles() const {
  std::vector<int> used;
  for (const Conductor& conductor : conductors)
    used.insert(used.end(), conductor.triangles.begin(), conductor.triangles.end());
  for (const Dielectric& dielectric : dielectrics)
    used.insert(used.end(), dielectric.triangles.begin(), dielectric.triangles.end());
  sort_unique(used);
  return used;
}

Electrostatics::Electrostatics(ElectrostaticModel model)
    : model_(checked(std::move(model))),
      solids_(find_screened_solids()),
      surroundings_(find_surroundings()),
      space_(make_space()) {}

std::vector<int> Electrostatics::Solid::enclosures_around(Vec3 point) const {
  return indices_where(count_of(enclosures), [&](int k) { return enclosures[k].contains(point); });
}

bool Electrostatics::Solid::contains(Vec3 point) const {
  const std::vector<int> around = enclosures_around(point);
  return !around.empty() && !hollows.contains(around);
}

// A single layer of the screened kernel has a field inside a conductor too, which is not the physical one. So
// it matters what is solid.
std::vector<Electrostatics::Solid> Electrostatics::find_screened_solids() const {
  std::vector<Solid> solids;
  if (model_.inverse_screening_length == 0) return solids;
  for (int c = 0; c < count_of(model_.conductors); ++c) {
    const SurfaceMesh surface = submesh(*model_.mesh, model_.conductors[c].triangles);
    Solid solid{c};
    for (const std::vector<int>& enclosure : find_enclosures(surface))
      solid.enclosures.emplace_back(submesh(surface, enclosure));
    if (solid.enclosures.empty()) continue;
    for (const Conductor& other : model_.conductors)
      if (&other != &model_.conductors[c])
        for (const int t : other.triangles)
          solid.hollows.insert(solid.enclosures_around(centroid(model_.mesh->corners(t))));
    solids.push_back(std::move(solid));
  }
  return solids;
}

std::vector<Electrostatics::Surroundings> Electrostatics::find_surroundings() const {
  const std::vector<int> conductors = conductor_of_each_triangle(model_);
  const std::vector<Filling> fillings = find_fillings(model_);
  const auto permittivity_at = [&](Vec3 point) {
    if (std::ranges::any_of(solids_, [&](const Solid& solid) { return solid.contains(point); })) return 0.0;
    const auto found = std::ranges::find_if(
        fillings, [&](const Filling& filling) { return filling.inside.contains(point); });
    return found == fillings.end() ? model_.relative_permittivity : found->permittivity;
  };
  std::vector<Surroundings> all(conductors.size());
#pragma omp parallel for schedule(dynamic, 256)
  for (int t = 0; t < count_of(all); ++t) {
    const Corners corners = model_.mesh->corners(t);
    const Vec3 center = centroid(corners),
               step = (1e-6 * width(corners) + 1e-14 * norm(center)) * unit_normal(corners);
    if (!model_.ground || !model_.ground->holds(corners))
      all[t] = {conductors[t], permittivity_at(center + step), permittivity_at(center - step)};
  }
  return all;
}

Space Electrostatics::make_space() {
  std::shared_ptr<const SurfaceMesh> mesh = model_.mesh;
  if (model_.ground) {
    SurfaceMesh both{mesh->vertices, mesh->triangles};
    for (const int original : model_.ground->add_images(both))
      surroundings_.push_back(surroundings_[original]);
    mesh = std::make_shared<const SurfaceMesh>(std::move(both));
  }
  std::vector<Space::Element> elements;
  const int step = model_.basis == Basis::constant ? 0 : 1;
  int size = 0;
  for (const bool is_conductor : {true, false})
    for (int t = 0; t < count_of(surroundings_); ++t) {
      const Surroundings& around = surroundings_[t];
      if ((around.conductor >= 0) != is_conductor || !around.has_charge()) continue;
      elements.push_back({t, {size, size + step, size + 2 * step}});
      size += 1 + 2 * step;
    }
  return {mesh, model_.basis, std::move(elements), size};
}

}  // namespace fieldline::bem
