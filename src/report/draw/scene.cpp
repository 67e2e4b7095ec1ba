// Values on surfaces, particles and cells.

#include "report/draw/scene.hpp"

#include <map>

#include "fieldline/base/lists.hpp"
#include "report/draw/streamlines.hpp"

namespace fieldline::draw {
namespace {

constexpr double cosine_of_crease = 0.85;

/// For each vertex, what is left of the box around its shell. One that holds another loses its near half.
std::vector<std::optional<Bounds>> open_outer_shells(const SurfaceMesh& mesh, Vec3 toward) {
  DisjointSets shells(count_of(mesh.vertices));
  for (const Triangle& triangle : mesh.triangles)
    for (const int corner : {1, 2}) shells.merge(triangle[0], triangle[corner]);
  std::map<int, Bounds> boxes;
  for (int vertex = 0; vertex < count_of(mesh.vertices); ++vertex)
    boxes[shells.find(vertex)].add(mesh.vertices[vertex]);
  const int axis = std::ranges::max(std::array{0, 1, 2}, {}, [&](int k) { return std::abs(toward[k]); });
  std::map<int, Bounds> kept;
  for (const auto& [shell, box] : boxes) {
    const auto is_within = [&, outer = shell, &around = box](const auto& other) {
      return other.first != outer && holds(around, other.second.lower) && holds(around, other.second.upper);
    };
    if (std::ranges::none_of(boxes, is_within)) continue;
    const Vec3 margin = box.diagonal() * Vec3{1, 1, 1};
    Bounds& half = kept[shell] = {box.lower - margin, box.upper + margin};
    (toward[axis] > 0 ? half.upper : half.lower)[axis] = box.center()[axis];
  }
  std::vector<std::optional<Bounds>> clips(kept.empty() ? 0 : mesh.vertices.size());
  for (int vertex = 0; vertex < count_of(clips); ++vertex)
    if (const auto found = kept.find(shells.find(vertex)); found != kept.end()) clips[vertex] = found->second;
  return clips;
}

/// Linear between the centres of fluid cells.
void add_cells(Raster& raster, const ColorScale& scale, const VoxelGrid& cells, int normal_axis,
               const Scene& scene) {
  const int columns = cells.size[normal_axis == 0 ? 1 : 0], rows = cells.size[normal_axis == 2 ? 1 : 2];
  const auto at = [&](int column, int row) {
    return scene
        .values[std::size_t{1} * std::clamp(row, 0, rows - 1) * columns + std::clamp(column, 0, columns - 1)];
  };
  for (int y = 0; y < raster.height; ++y)
    for (int x = 0; x < raster.width; ++x) {
      const double u = (x + 0.5) / raster.width * columns,
                   v = (raster.height - y - 0.5) / raster.height * rows;
      const int column = static_cast<int>(u), row = static_cast<int>(v);
      const double along = u - column - 0.5, across = v - row - 0.5;
      double sum = 0, weights = 0;
      for (int k = 0; k < 4; ++k) {
        const double value = at(column + k % 2 * (along < 0 ? -1 : 1), row + k / 2 * (across < 0 ? -1 : 1));
        const double weight =
            std::abs(1 - k % 2 - std::abs(along)) * std::abs((k < 2 ? 1 : 0) - std::abs(across));
        if (k == 0 || !std::isnan(value)) {
          sum += weight * value;
          weights += weight;
        }
      }
      raster.colors[raster.index_of(x, y)] = scale(sum / weights);
    }
  if (!scene.stream.empty()) add_streamlines(raster, columns, rows, scene.stream);
}

/// `value(triangle, corner)` is NaN for a solid. `clip(triangle)` is the box beyond which it is left out.
template <class Value, class Clip>
void add_surface(Raster& raster, const View& view, const ColorScale& scale, const SurfaceMesh& mesh,
                 Value value, Clip clip) {
  std::vector<Vec3> normals(mesh.vertices.size());
  for (int t = 0; t < mesh.triangle_count(); ++t)
    for (const int vertex : mesh.triangles[t])
      normals[vertex] = normals[vertex] + area_vector(mesh.corners(t));
  const Vec3 lamp = view.lamp();
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    const Corners corners = mesh.corners(t);
    const Vec3 flat = unit_normal(corners);
    const double side = dot(flat, view.toward) < 0 ? -1 : 1;  // that is seen
    Vec3 values, cosines;
    for (int k = 0; k < 3; ++k) {
      const Vec3 smooth = normalized(normals[mesh.triangles[t][k]]);
      values[k] = value(t, k);
      cosines[k] = view.is_flat ? 1 : side * dot(dot(smooth, flat) > cosine_of_crease ? smooth : flat, lamp);
    }
    const std::optional<Bounds> box = clip(t);
    const bool is_even = (std::isnan(values.x) || (values.x == values.y && values.x == values.z)) &&
                         std::abs(cosines.x - cosines.y) + std::abs(cosines.x - cosines.z) < 1e-3;
    if (is_even && !box) {
      const Color color = shaded(scale(values.x), cosines.x);
      raster.scan(corners, [&](std::size_t sample, double depth, Vec3) { raster.put(sample, depth, color); });
      continue;
    }
    raster.scan(corners, [&](std::size_t sample, double depth, Vec3 at) {
      if (!box || holds(*box, point_at(corners, {at.x, at.y, at.z})))
        raster.put(sample, depth, shaded(scale(dot(at, values)), dot(at, cosines)));
    });
  }
}

}  // namespace

bool paint_scene(Canvas& canvas, int left, int top, const Scene& scene, const View& view,
                 const ColorScale& scale) {
  const Stage& stage = *scene.stage;
  const SurfaceMesh& mesh = stage.mesh;
  Raster raster(view);
  std::optional<Bounds> frame = view.is_flat ? std::nullopt : stage.frame;
  if (frame) {
    raster.add_outline(*frame);
    const Vec3 margin = 1e-6 * frame->diagonal() * Vec3{1, 1, 1};
    frame = {frame->lower - margin, frame->upper + margin};
  }
  add_surface(
      raster, view, scale, stage.solids, [](int, int) { return NAN; }, [&](int) { return frame; });
  if (view.is_flat) raster.forget_depths();

  std::vector<std::optional<Bounds>> clips;
  if (stage.cells) {
    add_cells(raster, scale, *stage.cells, stage.normal_axis.value(), scene);
  } else if (mesh.triangles.empty()) {
    for (int n = 0; n < count_of(mesh.vertices); ++n)
      raster.add_ball(mesh.vertices[n], stage.particle_radius, scale(scene.values[n]), !view.is_flat);
  } else {
    if (!view.is_flat) clips = open_outer_shells(mesh, view.toward);
    add_surface(
        raster, view, scale, mesh,
        [&](int t, int corner) { return scene.values[scene.is_by_triangle ? t : mesh.triangles[t][corner]]; },
        [&](int t) { return clips.empty() ? std::nullopt : clips[mesh.triangles[t][0]]; });
  }
  raster.copy_to(canvas, left, top);
  return !clips.empty();
}

}  // namespace fieldline::draw
