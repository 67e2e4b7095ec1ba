// Surfaces, particles and cells, through a depth buffer.

#include "report/draw/raster.hpp"

#include <map>

#include "fieldline/base/lists.hpp"

namespace fieldline::draw {
namespace {

constexpr int fineness = 2;  // samples along each side of a pixel
constexpr double cosine_of_crease = 0.85;
const Vec3 light = normalized({-0.35, 0.5, 0.8});  // to the right, up, and towards the eye

/// Mild, so that a colour can still be read off the scale.
Color shaded(const Color& color, double cosine) {
  return mix({0, 0, 0}, color, 0.58 + 0.42 * std::clamp(cosine, 0.0, 1.0));
}

bool holds(const Bounds& box, Vec3 point) { return distance_squared(box, {point, point}) == 0; }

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

class Raster {
 public:
  Raster(const View& view, const ColorScale& scale)
      : view_(view),
        scale_(scale),
        width_(fineness * view.width),
        height_(fineness * view.height),
        colors_(std::size_t{1} * width_ * height_, white),
        depths_(colors_.size()) {
    forget_depths();
  }

  /// What is drawn next covers all that was.
  void forget_depths() { std::ranges::fill(depths_, -std::numeric_limits<float>::infinity()); }

  /// Linear between the centres of fluid cells.
  void add_cells(const VoxelGrid& cells, int normal_axis, std::span<const double> values) {
    const int columns = cells.size[normal_axis == 0 ? 1 : 0], rows = cells.size[normal_axis == 2 ? 1 : 2];
    const auto at = [&](int column, int row) {
      return values[std::size_t{1} * std::clamp(row, 0, rows - 1) * columns +
                    std::clamp(column, 0, columns - 1)];
    };
    for (int y = 0; y < height_; ++y)
      for (int x = 0; x < width_; ++x) {
        const double u = (x + 0.5) / width_ * columns, v = (height_ - y - 0.5) / height_ * rows;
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
        colors_[index_of(x, y)] = scale_(sum / weights);
      }
  }

  /// `value(triangle, corner)` is NaN for a solid. `clip(triangle)` is the box beyond which it is left out.
  template <class Value, class Clip>
  void add_surface(const SurfaceMesh& mesh, Value value, Clip clip) {
    std::vector<Vec3> normals(mesh.vertices.size());
    for (int t = 0; t < mesh.triangle_count(); ++t)
      for (const int vertex : mesh.triangles[t])
        normals[vertex] = normals[vertex] + area_vector(mesh.corners(t));
    const Vec3 lamp = light.x * view_.right + light.y * view_.up + light.z * view_.toward;
    for (int t = 0; t < mesh.triangle_count(); ++t) {
      const Corners corners = mesh.corners(t);
      const Vec3 flat = unit_normal(corners);
      const double side = dot(flat, view_.toward) < 0 ? -1 : 1;  // that is seen
      Vec3 values, cosines;
      for (int k = 0; k < 3; ++k) {
        const Vec3 smooth = normalized(normals[mesh.triangles[t][k]]);
        values[k] = value(t, k);
        cosines[k] =
            view_.is_flat ? 1 : side * dot(dot(smooth, flat) > cosine_of_crease ? smooth : flat, lamp);
      }
      const std::optional<Bounds> box = clip(t);
      scan(corners, [&](std::size_t sample, double depth, Vec3 at) {
        if (!box || holds(*box, point_at(corners, {at.x, at.y, at.z})))
          put(sample, depth, shaded(scale_(dot(at, values)), dot(at, cosines)));
      });
    }
  }

  void add_ball(Vec3 center, double radius, const Color& color, bool is_shaded) {
    const Vec3 at = place_of(center);
    const double wide = std::max(0.75, fineness * radius * view_.scale_x),
                 tall = std::max(0.75, fineness * radius * view_.scale_y);
    for (int y = first_sample(at.y - tall, height_); y < first_sample(at.y + tall, height_); ++y)
      for (int x = first_sample(at.x - wide, width_); x < first_sample(at.x + wide, width_); ++x) {
        const double u = (x + 0.5 - at.x) / wide, v = (at.y - y - 0.5) / tall,
                     w = std::sqrt(std::max(0.0, 1 - u * u - v * v));
        if (w > 0)
          put(index_of(x, y), at.z + w * radius, is_shaded ? shaded(color, dot({u, v, w}, light)) : color);
      }
  }

  void add_outline(const Bounds& box) {
    const double radius = 0.7 / view_.scale_x;
    for (int k = 0; k < 8; ++k)
      for (const int bit : {1, 2, 4}) {
        const Vec3 from = corner_of(box, k), way = corner_of(box, k | bit) - from;
        const int count = static_cast<int>(2 * norm(way) / radius);
        for (int n = 0; n < count; ++n) add_ball(from + 1.0 * n / count * way, radius, faint_ink, false);
      }
  }

  void copy_to(Canvas& canvas, int left, int top) const {
    constexpr int samples = fineness * fineness;
    for (int y = 0; y < view_.height; ++y)
      for (int x = 0; x < view_.width; ++x) {
        Color mean{};
        for (int channel = 0; channel < 3; ++channel) {
          int sum = samples / 2;
          for (int n = 0; n < samples; ++n)
            sum += colors_[index_of(fineness * x + n % fineness, fineness * y + n / fineness)][channel];
          mean[channel] = sum / samples;
        }
        canvas.blend(left + x, top + y, mean);
      }
  }

 private:
  [[nodiscard]] std::size_t index_of(int x, int y) const { return std::size_t{1} * y * width_ + x; }
  [[nodiscard]] Vec3 place_of(Vec3 point) const {
    const Vec3 pixel = view_.project(point);
    return {fineness * pixel.x, fineness * pixel.y, pixel.z};
  }
  /// Whose centre is not before `place`, from 0 to `count`.
  static int first_sample(double place, int count) {
    return static_cast<int>(std::ceil(std::clamp(place - 0.5, 0.0, 1.0 * count)));
  }

  void put(std::size_t sample, double depth, const Color& color) {
    if (depth > depths_[sample]) {
      depths_[sample] = static_cast<float>(depth);
      colors_[sample] = color;
    }
  }

  /// Calls `visit(sample, depth, barycentric coordinates)` where the triangle is in front.
  template <class Visit>
  void scan(const Corners& corners, Visit visit) {
    const Corners seen{place_of(corners[0]), place_of(corners[1]), place_of(corners[2])};
    const Vec3 xs{seen[0].x, seen[1].x, seen[2].x}, ys{seen[0].y, seen[1].y, seen[2].y},
        depths{seen[0].z, seen[1].z, seen[2].z};
    const double twice_area = 2 * area_vector(seen).z;
    if (!(std::abs(twice_area) > 1e-9)) return;
    const Vec3 by_x = cross(ys, {1, 1, 1}) / twice_area, by_y = cross({1, 1, 1}, xs) / twice_area,
               at_origin = cross(xs, ys) / twice_area;
    const Bounds box = bounding_box(seen);
    for (int y = first_sample(box.lower.y, height_); y < first_sample(box.upper.y, height_); ++y) {
      const Vec3 at_left = at_origin + (y + 0.5) * by_y;
      double from = box.lower.x, to = box.upper.x;
      for (int k = 0; k < 3; ++k) {
        if (by_x[k] > 0) from = std::max(from, -at_left[k] / by_x[k]);
        if (by_x[k] < 0) to = std::min(to, -at_left[k] / by_x[k]);
      }
      // A little overlap closes the seams between neighbours.
      for (int x = first_sample(from - 1e-3, width_), end = first_sample(to + 1e-3, width_); x < end; ++x) {
        const Vec3 at = at_left + (x + 0.5) * by_x;
        if (const double depth = dot(at, depths); depth > depths_[index_of(x, y)])
          visit(index_of(x, y), depth, at);
      }
    }
  }

  const View& view_;
  const ColorScale& scale_;
  int width_, height_;
  std::vector<Color> colors_;
  std::vector<float> depths_;
};

}  // namespace

bool paint_scene(Canvas& canvas, int left, int top, const Scene& scene, const View& view,
                 const ColorScale& scale) {
  const Stage& stage = *scene.stage;
  const SurfaceMesh& mesh = stage.mesh;
  Raster raster(view, scale);
  std::optional<Bounds> frame = view.is_flat ? std::nullopt : stage.frame;
  if (frame) {
    raster.add_outline(*frame);
    const Vec3 margin = 1e-6 * frame->diagonal() * Vec3{1, 1, 1};
    frame = {frame->lower - margin, frame->upper + margin};
  }
  raster.add_surface(
      stage.solids, [](int, int) { return NAN; }, [&](int) { return frame; });
  if (view.is_flat) raster.forget_depths();

  std::vector<std::optional<Bounds>> clips;
  if (stage.cells) {
    raster.add_cells(*stage.cells, stage.normal_axis.value(), scene.values);
  } else if (mesh.triangles.empty()) {
    for (int n = 0; n < count_of(mesh.vertices); ++n)
      raster.add_ball(mesh.vertices[n], stage.particle_radius, scale(scene.values[n]), !view.is_flat);
  } else {
    if (!view.is_flat) clips = open_outer_shells(mesh, view.toward);
    raster.add_surface(
        mesh,
        [&](int t, int corner) { return scene.values[scene.is_by_triangle ? t : mesh.triangles[t][corner]]; },
        [&](int t) { return clips.empty() ? std::nullopt : clips[mesh.triangles[t][0]]; });
  }
  raster.copy_to(canvas, left, top);
  return !clips.empty();
}

}  // namespace fieldline::draw
