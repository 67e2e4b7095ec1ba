// Solids and sheets, and the open space around them, as a request to the mesher.

#include "case/geometry/volume_needs.hpp"
#include "io/cad/volume.hpp"

namespace fieldline {
namespace {

/// Gmsh's elements in a volume are so much larger than the edge length that it is given, and their longest
/// edges so much longer.
constexpr double size_per_target = 1.2, edge_per_target = 1.8;
/// Between the parts and the PML, in elements.
constexpr double air_gap = 0.75;
/// Names the slabs of a PML that is given by its thickness.
constexpr const char* slab_name = "(pml)";

/// Points whose hull is about that of the part.
void add_outline(const cad::Part& part, std::vector<Vec3>& points) {
  if (part.file() == nullptr) {
    const auto& shape = std::get<Shape>(part.form);
    const double size = std::max(radius_of(shape) / 4, bounding_box(shape).diagonal() / 50);
    for (const Vec3& vertex : mesh_shape(shape, size).vertices)
      points.push_back(part.placement.apply(vertex));
    return;
  }
  for (const cad::File::Body& body : part.file()->bodies)
    for (int k = 0; k < 8; ++k) points.push_back(part.placement.apply(corner_of(body.bounds, k)));
}

void end_at(const VolumeNeeds::Ground& ground, const Bounds& parts, Box& around) {
  const auto [point, normal] = ground;
  const int axis = normal.x != 0 ? 0 : normal.y != 0 ? 1 : 2;
  const double height = normal[axis] * ((normal[axis] > 0 ? parts.lower : parts.upper)[axis] - point[axis]);
  if (height < -1e-4 * parts.diagonal())
    throw InputError(
        "a part, a dipole or a probe reaches {:.3g} m below the ground; move it, or ground.point", -height);
  (normal[axis] > 0 ? around.min : around.max)[axis] = point[axis];
}

/// The air and the PML, as spheres or as boxes, whichever are smaller. Returns the size of their elements.
double add_open_space(cad::VolumeRequest& request, std::vector<Vec3> points, const VolumeNeeds& needs) {
  if (points.empty()) throw InputError("open space has nothing to surround; add a [[mesh]] or a dipole");
  const Bounds box = bounding_box(points);
  const Vec3 center = box.center();
  const double radius =
      distance(center, std::ranges::max(points, {}, [&](Vec3 point) { return distance(point, center); }));
  const double size = needs.size(std::array<std::string, 1>{VolumeNeeds::air});
  const double gap = air_gap * size, reach = gap + needs.pml_thickness.value_or(needs.pml_elements * size);
  const Vec3 extent = box.upper - box.lower + 2 * reach * Vec3{1, 1, 1};
  const bool is_round =
      !needs.ground && 4 * pi / 3 * std::pow(radius + reach, 3) < extent.x * extent.y * extent.z;
  for (const double away : {gap, reach}) {
    const Vec3 margin{away, away, away};
    Box around{box.lower - margin, box.upper + margin};
    if (needs.ground) end_at(*needs.ground, box, around);
    request.parts.push_back({is_round ? Shape(Sphere{center, radius + away}) : around,
                             {},
                             away == gap ? VolumeNeeds::air : VolumeNeeds::pml});
  }
  request.surroundings = 2;
  return size;
}

/// Returns the least thickness.
double add_slabs(cad::VolumeRequest& request, const Bounds& box, const Insets& insets) {
  const Bounds inner = insets.within(box);
  const Vec3 margin = box.diagonal() * Vec3{1, 1, 1};
  double least = Bounds::infinity;
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const double thickness = (face % 2 == 0 ? insets.lower : insets.upper)[axis];
    if (thickness == 0) continue;
    Box slab{box.lower - margin, box.upper + margin};
    (face % 2 == 0 ? slab.max : slab.min)[axis] = (face % 2 == 0 ? inner.lower : inner.upper)[axis];
    request.regions.push_back({slab, {}, slab_name});
    least = std::min(least, thickness);
  }
  return least;
}

}  // namespace

VolumeMesh mesh_solids(std::vector<cad::Part> parts, std::vector<std::optional<double>> sizes,
                       std::span<const VolumeGroup> groups, const VolumeNeeds& needs) {
  std::vector<Vec3> points = needs.held;
  Bounds box;
  for (const cad::Part& part : parts) box.add(part.bounds());
  cad::VolumeRequest request{.parts = std::move(parts),
                             .size = {},
                             .walls = needs.walls,
                             .conductors = needs.conductors,
                             .gaps = needs.gaps,
                             .periodic = needs.periodic,
                             .is_walled = needs.is_walled,
                             .require_memory_fit = needs.require_memory_fit};
  request.spots = needs.spots;
  for (const VolumeGroup& group : groups)
    for (const Geometry& region : group.region) {
      // In open space there is nothing else that a region could name.
      request.regions.push_back(region.as_part().value());
      request.regions.back().name = group.name;
      if (needs.is_open) add_outline(request.regions.back(), points);
    }
  double largest = box.diagonal() / 6, slab = Bounds::infinity;
  if (needs.is_open) {
    for (const cad::Part& part : request.parts) add_outline(part, points);
    largest = add_open_space(request, std::move(points), needs);
  } else {
    slab = add_slabs(request, box, needs.pml_insets);
  }
  sizes.resize(request.parts.size() + request.regions.size());
  request.size = [&](std::span<const std::string> given, int part, double thickness) {
    if (!std::isfinite(thickness)) return sizes[part].value_or(Bounds::infinity) / edge_per_target;
    std::vector<std::string> labels(given.begin(), given.end());
    if (needs.is_open && has_name(labels, VolumeNeeds::pml)) labels.emplace_back(VolumeNeeds::air);
    double size = sizes[part] ? *sizes[part] / edge_per_target
                              : std::min(largest, needs.size(labels)) / size_per_target;
    if (has_name(labels, slab_name)) size = std::min(size, slab / needs.pml_elements);
    if (std::ranges::any_of(needs.pml_groups,
                            [&](const std::string& group) { return has_name(labels, group); }))
      size = std::min(size, thickness / needs.pml_elements);
    return size;
  };
  request.edge_refinement = std::exp2(needs.edge_level);
  VolumeMesh mesh = cad::mesh_volume(request);
  const auto is_slab = [](const MeshGroup& group) { return group.name == slab_name; };
  std::erase_if(mesh.volumes, is_slab);
  std::erase_if(mesh.surfaces, is_slab);
  if (needs.is_open)
    std::ranges::find(mesh.volumes, VolumeNeeds::air, &MeshGroup::name)->members =
        elements_in(mesh, std::array<std::string, 2>{VolumeNeeds::air, VolumeNeeds::pml});
  return mesh;
}

}  // namespace fieldline
