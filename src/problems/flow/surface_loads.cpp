#include "problems/flow/surface_loads.hpp"

#include "case/errors.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/refine.hpp"
#include "lbm/boundaries/wall_law.hpp"
#include "run/stepper.hpp"

namespace fieldline {
namespace {

/// In cells.
constexpr double longest_side = 4, parabola_height = 1.5;
constexpr double most_triangles = 5e5;

/// In 1/s, on the finest level that has the place.
double bend_at(std::span<const lbm::BendFinder> levels, double time_step, int patch, Vec3 place,
               Vec3 normal) {
  for (int level = count_of(levels) - 1; level >= 0; --level)
    if (const auto bend = levels[level](patch, place, normal)) return std::ldexp(*bend / time_step, level);
  return 0;
}

}  // namespace

SurfaceLoads::SurfaceLoads(const lbm::Flow& flow, const FlowSetup& setup, const lbm::FlowPlan& plan,
                           bool is_mean)
    : setup_(setup), dimensions_(setup.model.domain->velocities.dimensions()), is_mean_(is_mean) {
  for (int n = 0; n < count_of(setup.obstacles); ++n) add_elements(n);
  // Triangles that share a cell and look the same way share their samples too.
  std::map<std::array<double, 8>, int> numbers;
  std::vector<Element> distinct;
  const std::vector<int> twins = transformed(elements_, [&](const Element& element) {
    const Vec3 cell = element.place / setup.obstacles[element.obstacle].spacing, way = 4 * element.normal;
    std::array<double, 8> key{
        cell.x, cell.y, cell.z, way.x, way.y, way.z, 1.0 * element.obstacle, element.is_sheet ? 1.0 : 0};
    for (double& part : key) part = std::round(part);
    const auto [entry, is_new] = numbers.try_emplace(key, count_of(distinct));
    if (is_new) distinct.push_back(element);
    return entry->second;
  });
  measure(distinct, flow, plan);
  for (std::size_t n = 0; n < twins.size(); ++n) {
    const Element& twin = distinct[twins[n]];
    std::tie(elements_[n].pressure, elements_[n].shear, elements_[n].y_plus) =
        std::tie(twin.pressure, twin.shear, twin.y_plus);
  }
}

void SurfaceLoads::add_elements(int obstacle) {
  const FlowObstacle& own = setup_.obstacles[obstacle];
  SurfaceMesh whole{own.mesh.vertices, own.mesh.triangles};
  const double size = std::max(longest_side * own.spacing, std::sqrt(8 * area(whole) / most_triangles));
  for (const Shell& shell : orient_shells(whole)) {
    SurfaceMesh part = bare_submesh(whole, shell.triangles);
    if (dimensions_ == 2) {
      for (int t = 0; t < part.triangle_count(); ++t)
        add_section(obstacle, part.corners(t), !shell.is_closed);
      continue;
    }
    part = refine(std::move(part), size);
    const std::vector<int> within = indices_where(part.triangle_count(), [&](int t) {
      const Vec3 place = centroid(part.corners(t));
      return area(part.corners(t)) > 0 && distance_squared(own.bounds, {place, place}) < 1e-12 * size * size;
    });
    for (const int t : within)
      elements_.push_back({obstacle, centroid(part.corners(t)), unit_normal(part.corners(t)),
                           area(part.corners(t)), !shell.is_closed});
    append(mesh_, bare_submesh(part, within));
  }
}

/// Where a triangle meets the plane z = 0.
void SurfaceLoads::add_section(int obstacle, const Corners& corners, bool is_sheet) {
  std::vector<Vec3> ends;
  for (int k = 0; k < 3; ++k)
    if (const Vec3 a = corners[k], b = corners[(k + 1) % 3]; (a.z > 0) != (b.z > 0))
      ends.push_back(a + a.z / (a.z - b.z) * (b - a));
  if (ends.empty() || ends[0] == ends[1]) return;
  const FlowObstacle& own = setup_.obstacles[obstacle];
  const Vec3 normal = area_vector(corners);
  const double length = distance(ends[0], ends[1]);
  const auto count = static_cast<int>(std::min(std::ceil(length / own.spacing), most_triangles));
  for (int n = 0; n < count; ++n)
    if (const Vec3 place = ends[0] + (n + 0.5) / count * (ends[1] - ends[0]);
        distance_squared(own.bounds, {place, place}) < 1e-12 * own.spacing * own.spacing)
      elements_.push_back({obstacle, place, normalized({normal.x, normal.y, 0}),
                           setup_.model.depth * length / count, is_sheet});
}

/// From the fluid at a height and at half of that: by the law of the wall, or by a parabola.
void SurfaceLoads::measure(std::span<Element> elements, const lbm::Flow& flow,
                           const lbm::FlowPlan& plan) const {
  const lbm::FlowModel& model = setup_.model;
  const auto is_modelled = [&](const Element& element) {
    return std::ranges::count(plan.modelled_walls, setup_.obstacles[element.obstacle].patch) > 0;
  };
  const auto height_at = [&](const Element& element) {
    return (is_modelled(element) ? lbm::usual_matching_height : parabola_height) *
           setup_.obstacles[element.obstacle].spacing;
  };
  std::vector<Vec3> points;
  for (const Element& element : elements)
    for (int side = 1; side >= (element.is_sheet ? -1 : 1); side -= 2)
      for (const double part : {0.5, 1.0})
        points.push_back(element.place + side * part * height_at(element) * element.normal);
  const std::vector<lbm::FlowSample> samples = flow.sampler(std::move(points), is_mean_)();
  const std::vector<lbm::BendFinder> bends =
      transformed(flow.levels(), [](const lbm::Solver& level) { return level.bend_finder(); });
  auto next = samples.begin();
  for (Element& element : elements)
    for (int side = 1; side >= (element.is_sheet ? -1 : 1); side -= 2) {
      const lbm::FlowSample near = *next++, far = *next++;
      if (std::isnan(near.pressure)) continue;
      const int patch = setup_.obstacles[element.obstacle].patch;
      const lbm::BoundaryValue& wall = model.boundary_values[patch];
      const bool has_far = !std::isnan(far.pressure);
      const double height = height_at(element);
      // A wall that turns shears no fluid that turns with it.
      const auto along = [&](Vec3 velocity, double above) {
        const Vec3 past =
            velocity - wall.velocity.at(element.place + side * above * element.normal, flow.time());
        return past - dot(past, element.normal) * element.normal;
      };
      const Vec3 lower = along(near.velocity, height / 2),
                 matched = has_far ? along(far.velocity, height) : lower;
      Vec3 stress = model.viscosity / height * (has_far ? 4 * lower - matched : 2 * lower);
      if (is_modelled(element)) {
        const double above = has_far ? height : height / 2,
                     bend = bend_at(bends, plan.time_step, patch, element.place, side * element.normal);
        const Vec3 past = along(has_far ? far.velocity : near.velocity, 0);
        const double speed = std::max(0.0, norm(past) + above * bend);  // at the same angular momentum
        stress =
            speed > 0 && norm(past) > 0
                ? std::pow(lbm::friction_velocity(speed, above, wall.roughness, model.viscosity, bend), 2) *
                      normalized(past)
                : Vec3();
      }
      const double pressure = has_far ? 2 * near.pressure - far.pressure : near.pressure;
      element.pressure = !element.is_sheet
                             ? pressure
                             : (std::isnan(element.pressure) ? 0 : element.pressure) - side * pressure;
      element.shear = element.shear + model.density * stress;
      element.y_plus =
          std::fmax(element.y_plus, std::sqrt(norm(stress)) * setup_.obstacles[element.obstacle].spacing /
                                        (2 * model.viscosity));
    }
}

void SurfaceLoads::add_force_parts(Result& result) const {
  std::vector<Vec3> frictions(setup_.obstacles.size());
  for (const Element& element : elements_)
    frictions[element.obstacle] = frictions[element.obstacle] + element.area * element.shear;
  for (std::size_t n = 0; n < frictions.size(); ++n) {
    ResultPath path{"obstacles", setup_.obstacles[n].name};
    if (is_mean_) path.insert(path.begin(), "mean");
    const Json::json_pointer own = pointer_to(path);
    if (!result.results.contains(own / "force_n")) continue;
    const Vec3 force = vector_at(result.results[own / "force_n"].get<std::vector<double>>(), 0, dimensions_);
    result.results[own / "pressure_force_n"] = components_of(std::array{force - frictions[n]}, dimensions_);
    result.results[own / "friction_force_n"] = components_of({&frictions[n], 1}, dimensions_);
    if (!result.errors.contains(own / "force_n")) continue;
    const Json error = result.errors[own / "force_n"];
    result.errors[own / "pressure_force_n"] = error;
    if (error.is_null()) result.errors[own / "friction_force_n"] = error;
  }
}

FieldPiece SurfaceLoads::piece() const {
  std::vector<FieldArray> arrays{
      {"pressure_pa", transformed(elements_, &Element::pressure)},
      {"shear_stress_pa", components_of(transformed(elements_, &Element::shear), 3), 3},
      {"y_plus", transformed(elements_, &Element::y_plus)},
      {"obstacle", transformed(elements_, [](const Element& element) { return 1.0 * element.obstacle; })}};
  if (dimensions_ == 2) return {transformed(elements_, &Element::place), {}, std::move(arrays)};
  return {mesh_.vertices, mesh_.triangles, {}, std::move(arrays)};
}

void SurfaceLoads::show(Result& result, const std::string& caption) const {
  if (mesh_.triangles.empty()) return;
  result.scenes.push_back({"pressure_pa", listed({"on the obstacles", caption}, " "),
                           std::make_shared<Stage>(Stage{mesh_}), transformed(elements_, &Element::pressure),
                           true});
}

}  // namespace fieldline
