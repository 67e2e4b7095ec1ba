// The picture of a set-up.

#include "fieldline/base/lists.hpp"
#include "report/draw/draw.hpp"
#include "report/draw/raster.hpp"

namespace fieldline::draw {
namespace {

constexpr int above = 96, below = 76, legend_width = 330, line_height = 28;
constexpr Color source_color{204, 20, 40}, probe_color{20, 24, 30}, backdrop{226, 230, 236};
/// The first are those of Okabe and Ito, which the colour-blind tell apart.
constexpr std::array<Color, 12> palette{{{230, 159, 0},
                                         {86, 180, 233},
                                         {0, 158, 115},
                                         {204, 121, 167},
                                         {240, 228, 66},
                                         {0, 114, 178},
                                         {213, 94, 0},
                                         {150, 111, 214},
                                         {166, 206, 57},
                                         {160, 110, 70},
                                         {255, 180, 170},
                                         {120, 220, 210}}};

/// Sources and probes count unless they would make the parts small.
Scene outline_of(const Overview& overview) {
  Stage stage{.normal_axis = overview.is_planar ? std::optional(2) : std::nullopt,
              .frame = overview.frame,
              .up = overview.up};
  std::vector<Vec3>& points = stage.mesh.vertices;
  for (const Overview::Surface& surface : overview.surfaces)
    std::ranges::copy(surface.mesh->vertices, std::back_inserter(points));
  const Bounds box = bounding_box(points);
  for (const Overview::Marker& marker : overview.markers)
    for (const Vec3& point : marker.points)
      if (distance(point, box.center()) < 1.5 * box.diagonal()) points.push_back(point);
  return {"", "", std::make_shared<const Stage>(std::move(stage)), {}};
}

class Painter {
 public:
  explicit Painter(const Overview& overview)
      : overview_(overview),
        view_(outline_of(overview)),
        boxes_(overview.parts.size()),
        is_open_(boxes_.size()),
        colors_(boxes_.size(), backdrop) {
    for (const Overview::Surface& surface : overview.surfaces)
      for (int t = 0; t < surface.mesh->triangle_count(); ++t)
        boxes_[surface.part_of[t]].add(bounding_box(surface.mesh->corners(t)));
    for (int part = 0, next = 0; part < count_of(boxes_); ++part)
      if (!has_name(Overview::backdrops, overview.parts[part]))
        colors_[part] = palette[next++ % palette.size()];
  }

  std::string paint() {
    std::optional<Raster> raster;
    for (int pass = 0; pass < 4; ++pass) {
      add_surfaces(raster.emplace(view_), false);
      if (pass == 3 || !open_covers(*raster)) break;
    }
    add_surfaces(*raster, true);
    const int left = std::max(130, (640 - view_.width) / 2), legend = 2 * left + view_.width - 60;
    const int height =
        std::max(view_.height, std::min(600, line_height * (count_of(boxes_) + count_of(overview_.markers))));
    Canvas canvas(legend + legend_width, above + height + below);
    raster->copy_to(canvas, left, above);
    for (const Overview::Marker& marker : overview_.markers) add_marker(canvas, left, marker);
    view_.draw_compass(canvas, left, above + height);
    canvas.text({edge, 42}, "Set-up", title_size, ink);
    const bool is_opened = std::ranges::count(is_open_, true) > 0 ||
                           std::ranges::any_of(overview_.surfaces, &Overview::Surface::is_around);
    canvas.text({edge, 70},
                listed({"With " + overview_.caption, is_opened ? "near walls are transparent" : ""}, "; "),
                label_size - 2, faint_ink);
    add_legend(canvas, legend, height / line_height);
    return canvas.png();
  }

 private:
  /// Whether it is on the near side of what is opened.
  [[nodiscard]] bool is_veil(const Overview::Surface& surface, const Bounds& whole, int t) const {
    if (!surface.is_around && !is_open_[surface.part_of[t]]) return false;
    const Corners corners = surface.mesh->corners(t);
    const Vec3 normal = unit_normal(corners);
    const double height =
        dot(centroid(corners) - (surface.is_around ? whole : boxes_[surface.part_of[t]]).center(), normal);
    return height * dot(normal, view_.toward) > -1e-9 * whole.diagonal();
  }

  /// From 1 on an edge of the mesh or a plane of the grid to 0 away from them. They fade where they would
  /// crowd.
  [[nodiscard]] double line_at(const Corners& corners, Vec3 heights, Vec3 at) const {
    double nearest = Bounds::infinity, pitch = std::min({heights.x, heights.y, heights.z});
    if (const std::optional<VoxelGrid>& grid = overview_.grid) {
      const Vec3 place = (point_at(corners, {at.x, at.y, at.z}) - grid->origin) / grid->spacing,
                 normal = area_vector(corners);
      pitch = grid->spacing * view_.scale_x;
      for (int axis = 0; axis < 3; ++axis)
        if (normal[axis] * normal[axis] < 0.8 * dot(normal, normal))
          nearest = std::min(nearest, pitch * std::abs(place[axis] - std::round(place[axis])));
    } else {
      for (int k = 0; k < 3; ++k)
        nearest = std::isfinite(heights[k]) ? std::min(nearest, heights[k] * at[k]) : nearest;
    }
    return std::clamp(1.6 - 2 * nearest, 0.0, 1.0) * std::clamp((pitch - 2) / 8, 0.0, 1.0);
  }

  void add_surfaces(Raster& raster, bool are_veils) {
    if (!are_veils) shown_.assign(raster.colors.size(), -1);
    std::optional<Bounds> frame = overview_.frame;
    if (frame)
      frame = {frame->lower - 1e-6 * frame->diagonal() * Vec3{1, 1, 1},
               frame->upper + 1e-6 * frame->diagonal() * Vec3{1, 1, 1}};
    // What lies on a wall of the domain covers it.
    const double lift = 1e-4 * view_.seen.diagonal();
    for (const Overview::Surface& surface : overview_.surfaces) {
      const Bounds whole = bounding_box(surface.mesh->vertices);
      for (int t = 0; t < surface.mesh->triangle_count(); ++t) {
        if (is_veil(surface, whole, t) != are_veils) continue;
        const Corners corners = surface.mesh->corners(t);
        const int part = surface.part_of[t];
        const Color color = shaded(
            colors_[part], view_.is_flat ? 1 : 0.3 + 0.8 * std::abs(dot(unit_normal(corners), view_.lamp())));
        const Corners seen{view_.project(corners[0]), view_.project(corners[1]), view_.project(corners[2])};
        Vec3 heights;  // in pixels, over the edge opposite each corner, if that is one of the mesh
        for (int k = 0; k < 3; ++k) {
          const Vec3 side = seen[(k + 1) % 3] - seen[(k + 2) % 3];
          heights[k] = surface.is_quartered && (k == 0 || t % 4 == 3)
                           ? Bounds::infinity
                           : 2 * std::abs(area_vector(seen).z) / std::hypot(side.x, side.y);
        }
        raster.scan(corners, [&](std::size_t sample, double depth, Vec3 at) {
          if (frame && !view_.is_flat && !holds(*frame, point_at(corners, {at.x, at.y, at.z}))) return;
          if (are_veils) {
            raster.colors[sample] = mix(raster.colors[sample], color, colors_[part] == backdrop ? 0.1 : 0.25);
            return;
          }
          if (surface.is_around) depth -= lift;
          if (depth > raster.depths[sample]) shown_[sample] = part;
          raster.put(sample, depth,
                     mix(color, ink, (surface.is_around ? 0.22 : 0.45) * line_at(corners, heights, at)));
        });
      }
    }
  }

  /// Opens the larger parts that hide most of a smaller one. Returns whether there were any.
  bool open_covers(const Raster& raster) {
    std::vector<std::map<int, int>> covers(
        boxes_.size());  // how often each part is seen at the triangles of one
    std::vector<int> counts(boxes_.size());
    for (const Overview::Surface& surface : overview_.surfaces)
      for (int t = 0; t < surface.mesh->triangle_count() && !surface.is_around && boxes_.size() > 1; ++t) {
        const Vec3 at = raster.place_of(centroid(surface.mesh->corners(t)));
        if (!(at.x >= 0 && at.x < raster.width && at.y >= 0 && at.y < raster.height)) continue;
        ++counts[surface.part_of[t]];
        ++covers[surface.part_of[t]][shown_[raster.index_of(static_cast<int>(at.x), static_cast<int>(at.y))]];
      }
    bool any = false;
    for (int part = 0; part < count_of(covers); ++part) {
      if (covers[part][part] > 0.3 * counts[part] || is_open_[part]) continue;
      for (const auto& [cover, count] : covers[part])
        if (cover >= 0 && !is_open_[cover] && count > 0.2 * counts[part] &&
            boxes_[cover].diagonal() > 1.01 * boxes_[part].diagonal())
          any = is_open_[cover] = true;
    }
    return any;
  }

  static void add_dot(Canvas& canvas, Spot at, double radius, const Color& color) {
    canvas.line(at, {at.x + 0.01, at.y}, white, 2 * radius + 3);
    canvas.line(at, {at.x + 0.01, at.y}, color, 2 * radius);
  }

  [[nodiscard]] bool is_seen(Vec3 point) const {
    const Vec3 at = view_.project(point);
    return at.x > -1 && at.x < view_.width + 1 && at.y > -1 && at.y < view_.height + 1;
  }

  void add_marker(Canvas& canvas, int left, const Overview::Marker& marker) const {
    const Color& color = marker.is_source ? source_color : probe_color;
    std::optional<Spot> first;
    for (const Vec3& point : marker.points) {
      const Spot at{left + view_.project(point).x, above + view_.project(point).y};
      if (!is_seen(point)) continue;
      add_dot(canvas, at, marker.points.size() > 100 ? 1.2 : marker.points.size() > 10 ? 2.5 : 5, color);
      first = first.value_or(at);
    }
    if (const std::optional<Vec3>& way = marker.direction; way && (first || marker.points.empty())) {
      const Spot step{dot(*way, view_.right), -dot(*way, view_.up)};
      // A plane wave comes from the rim.
      if (!first)
        first = Spot{left + (1 - step.x) * view_.width / 2, above + (1 - step.y) * view_.height / 2};
      const double length = marker.points.empty() ? 80 : 36;
      const Spot tip{first->x + length * step.x, first->y + length * step.y};
      canvas.line(*first, tip, color, 3);
      for (const double side : {-6, 6})
        canvas.line(tip, {tip.x - 13 * step.x + side * step.y, tip.y - 13 * step.y - side * step.x}, color,
                    3);
    }
    if (first && overview_.markers.size() <= 20)
      canvas.text(
          {first->x + 9, first->y + (marker.direction && dot(*marker.direction, view_.up) < 0 ? -10 : 22)},
          shortened(marker.name, 24), label_size - 2, color);
  }

  void add_legend(Canvas& canvas, int left, int most) const {
    const int markers = std::min(count_of(overview_.markers), std::max(most / 3, most - count_of(boxes_))),
              parts = std::min(count_of(boxes_), most - markers);
    double y = above + 14;
    const auto write = [&](const std::string& text) {
      const double fit = std::clamp((legend_width - 40) / Canvas::text_width(text, label_size), 0.6, 1.0);
      canvas.text({left + 32.0, y + 6}, text, label_size * fit, ink);
      y += line_height;
    };
    for (int part = 0; part < parts; ++part) {
      canvas.line({left + 8.0, y}, {left + 14.0, y}, colors_[part], 17);
      write(std::string(shortened(overview_.parts[part], 48)));
    }
    for (const Overview::Marker& marker : std::span(overview_.markers).first(markers)) {
      add_dot(canvas, {left + 11.0, y}, 5, marker.is_source ? source_color : probe_color);
      const bool is_far = !marker.points.empty() &&
                          std::ranges::none_of(marker.points, std::bind_front(&Painter::is_seen, this));
      write(fmt::format("{} ({}{})", shortened(marker.name, 30), marker.is_source ? "source" : "probe",
                        is_far ? ", far away" : ""));
    }
    if (const int more = count_of(boxes_) + count_of(overview_.markers) - parts - markers; more > 0)
      write(fmt::format("and {} more", more));
  }

  const Overview& overview_;
  View view_;
  std::vector<Bounds> boxes_;  ///< of each part
  std::vector<bool> is_open_;
  std::vector<Color> colors_;
  std::vector<int> shown_;  ///< the part at each sample
};

}  // namespace

Image draw_overview(const Overview& overview) {
  return {"Set-up: " + std::string(shortened(join(overview.parts), 300)), Painter(overview).paint()};
}

}  // namespace fieldline::draw
