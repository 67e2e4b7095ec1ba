#include "problems/flow/refinement.hpp"

#include "fieldline/geometry/shapes.hpp"

namespace fieldline {
namespace {

const NumberKey region_spacing_key{
    {.name = "spacing", .unit = "m", .range = {1e-12, 1e9}, .help = "Of its cells, at most."}};

/// In cells: how thick each level is around a body whose boundary layer sheds eddies that the cells miss, and
/// around anything else. Levels nest only if that is more than a tile.
constexpr double turbulent_band = 12, usual_band = 8, least_band = 6;
/// In widths of the body. That holds the eddies behind a blunt one.
constexpr double wake_length = 1.5;

}  // namespace

const NumberKey RefinementKeys::spacing{
    {.name = "spacing",
     .unit = "m",
     .range = {1e-12, 1e9},
     .help = "Of the cells beside it, at most. Those of the domain are halved as often as that takes."}};
const TablesKey RefinementKeys::regions{{.name = "refine",
                                         .members = Geometry::keys() + KeyList{&region_spacing_key},
                                         .help = "A solid shape or a closed surface that gets finer cells."}};

SpacingNeeds refined_needs(const Section& root, std::vector<Section> obstacles,
                           std::span<const Section> boundaries,
                           std::function<double(const Bounds&)> reynolds_per_metre) {
  SpacingNeeds needs{std::move(obstacles)};
  needs.reynolds_per_metre = std::move(reynolds_per_metre);
  SpacingNeeds::Given& given = needs.finer.emplace();
  for (const Section& body : needs.bodies) given.bodies.push_back(body.optional(RefinementKeys::spacing));
  for (const Section& entry : boundaries)
    if (entry.has(RefinementKeys::spacing)) given.others.push_back(entry[RefinementKeys::spacing]);
  for (const Section& entry : root[RefinementKeys::regions])
    given.others.push_back(entry[region_spacing_key]);
  return needs;
}

Refinements::Refinements(const Section& root, const FlowRegion& region, Warnings& warnings)
    : region_(region), fineness_(std::pow(level_ratio(region.dimensions), root.level())) {
  for (const Section& entry : root[RefinementKeys::regions]) {
    const int level = level_of(entry, region_spacing_key);
    const Geometry geometry(entry, warnings);
    SurfaceMesh mesh = region.closed_region(entry, geometry, warnings);
    const Bounds own = bounding_box(mesh.vertices);
    if (distance_squared(own, region.box) > 0) region.refuse_outside(entry, own.center());
    all.push_back({std::move(mesh), level, band(usual_band), true});
  }
}

int Refinements::level_of(const Section& entry, const NumberKey& key) const {
  if (region_.pores) entry.fail(&key, "an image has no finer voxels; remove this");
  const int level = region_.halvings_to(entry[key]);
  if (level > most_halvings)
    entry.fail(&key,
               "it takes {} halvings of the domain's spacing, past the limit of {}; raise it, or lower that",
               level, most_halvings);
  return level;
}

/// It keeps its thickness in metres, so that all errors shrink alike from one run to the next.
double Refinements::band(double cells) const { return std::max(least_band, cells * fineness_); }

void Refinements::add_obstacle(int index, const Section& entry, const SurfaceMesh& mesh, Vec3 stream) {
  const int level = entry.has(RefinementKeys::spacing)      ? level_of(entry, RefinementKeys::spacing)
                    : index < count_of(region_.body_levels) ? region_.body_levels[index]
                                                            : 0;
  if (level > 0)
    all.push_back({mesh, level, band(region_.resolves_stream(level) ? usual_band : turbulent_band), false,
                   wake_length * body_width(bounding_box(mesh.vertices), region_.dimensions) * stream});
}

void Refinements::add_boundary(const Section& entry, std::span<const int> triangles,
                               std::span<const int> faces) {
  if (!entry.has(RefinementKeys::spacing)) return;
  const int level = level_of(entry, RefinementKeys::spacing);
  SurfaceMesh mesh = region_.surface ? bare_submesh(*region_.surface, triangles) : SurfaceMesh();
  for (const int face : faces) {
    Box sheet{region_.box.lower, region_.box.upper};
    sheet.min[face / 2] = sheet.max[face / 2] = (face % 2 == 0 ? sheet.min : sheet.max)[face / 2];
    if (region_.dimensions == 2) sheet.max.z = -(sheet.min.z = -region_.grid.spacing);
    append(mesh, mesh_shape(sheet, 2 * region_.box.diagonal()));
  }
  all.push_back({std::move(mesh), level, band(usual_band)});
}

}  // namespace fieldline
