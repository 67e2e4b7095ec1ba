#include "problems/free_surface/side_view.hpp"

#include <map>

#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

constexpr int most_frames = 160, most_columns = 400, most_rows = 100, least_steps_between = 16;

using Corner = std::array<float, 2>;

/// Of edges that all keep the inside on the same hand. Corners within `tolerance` of a straight line are left
/// out.
Outlines chained(std::multimap<Corner, Corner> edges, double tolerance) {
  Outlines outlines;
  while (!edges.empty()) {
    std::vector<Corner>& outline = outlines.emplace_back(1, edges.begin()->first);
    for (auto edge = edges.begin(); edge != edges.end();) {
      const auto [from, to] = *edge;
      edges.erase(edge);
      const Vec3 before{from[0] - outline.back()[0], from[1] - outline.back()[1], 0},
          after{to[0] - from[0], to[1] - from[1], 0};
      if (std::abs(cross(before, after).z) > tolerance * norm(before + after)) outline.push_back(from);
      edge = edges.find(to);
      if (edge == edges.end()) outline.push_back(to);
    }
  }
  return outlines;
}

}  // namespace

static void pack(Packer& packer, Animation::Frame& frame) { packer(frame.time, frame.liquid, frame.solids); }

SideView::SideView(const sph::Solver& solver, sph::Upward up, double duration)
    : solver_(solver),
      up_(up),
      along_(up.axis == 0 ? 1 : 0),
      across_(3 - along_ - up.axis),
      middle_(solver.model().basin->domain.center()),
      interval_(duration / most_frames) {
  const sph::Basin& basin = *solver.model().basin;
  const Vec3 size = basin.domain.upper - basin.domain.lower;
  if (size[across_] > size[along_]) std::swap(along_, across_);
  if (!solver.dynamics().bodies().empty())
    middle_[across_] = std::clamp(solver.dynamics().bodies()[0].properties.center[across_],
                                  basin.domain.lower[across_], basin.domain.upper[across_]);
  size_ = {std::min(most_columns, static_cast<int>(std::lround(size[along_] / basin.spacing[along_]))),
           std::min(most_rows, static_cast<int>(std::lround(size[up.axis] / basin.spacing[up.axis])))};
  animation_.title = basin.dimensions == 2
                         ? "The surface"
                         : fmt::format("The surface at {} = {:.3g} m", "xyz"[across_], middle_[across_]);
  animation_.low = {-size[along_] / 2, -size[up.axis] / 2};
  animation_.high = {size[along_] / 2, size[up.axis] / 2};
  std::vector<Vec3> points(std::size_t{1} * size_[0] * size_[1], middle_);
  for (int n = 0; n < count_of(points); ++n) {
    const int column = n % size_[0], row = n / size_[0];
    points[n][along_] += size[along_] * ((column + 0.5) / size_[0] - 0.5);
    points[n][up.axis] += up.sign * size[up.axis] * ((row + 0.5) / size_[1] - 0.5);
  }
  sampler_ = solver.sampler(points);
}

/// By marching squares. The outermost samples are repeated beyond the view, and all is dry beyond those.
Outlines SideView::outline_liquid() const {
  const std::vector<sph::Sample> samples = sampler_();
  const auto excess = [&](int column, int row) {
    if (column < -1 || row < -1 || column > size_[0] || row > size_[1]) return -0.5;
    return samples[std::clamp(row, 0, size_[1] - 1) * size_[0] + std::clamp(column, 0, size_[0] - 1)]
               .wetness -
           0.5;
  };
  const auto crossing = [&](std::array<int, 2> wet, std::array<int, 2> dry) {
    const double fraction = excess(wet[0], wet[1]) / (excess(wet[0], wet[1]) - excess(dry[0], dry[1]));
    Corner corner{};
    for (const int n : {0, 1})
      corner[n] = static_cast<float>(std::lerp(animation_.low[n], animation_.high[n],
                                               (wet[n] + fraction * (dry[n] - wet[n]) + 0.5) / size_[n]));
    return corner;
  };
  std::multimap<Corner, Corner> edges;
  for (int row = -2; row <= size_[1]; ++row)
    for (int column = -2; column <= size_[0]; ++column) {
      const auto corner = [&](int n) { return std::array{column + (n + 1) / 2 % 2, row + n / 2 % 2}; };
      const auto is_wet = [&](int n) { return excess(corner(n)[0], corner(n)[1]) > 0; };
      for (int first = 0; first < 4; ++first) {
        if (!is_wet(first) || is_wet(first + 1)) continue;
        int next = first + 2;
        while (!is_wet(next)) ++next;
        edges.emplace(crossing(corner(first), corner(first + 1)), crossing(corner(next), corner(next - 1)));
      }
    }
  return chained(std::move(edges), animation_.high[1] / 2000);
}

Outlines SideView::outline_solids(bool that_move) const {
  const sph::Basin& basin = *solver_.model().basin;
  const std::vector<Placement> placements = solver_.placements();
  const auto seen = [](Vec3 point) {
    return Corner{static_cast<float>(point.x), static_cast<float>(point.y)};
  };
  Outlines outlines;
  for (const auto& [index, surface, is_container] : basin.solids) {
    const sph::Body& body = basin.bodies[index];
    if (body.is_paddle || body.moves() != that_move) continue;
    SurfaceMesh placed{surface.vertices, surface.triangles};
    const Placement start = body.start();
    // Its nearest periodic image.
    Vec3 origin = middle_;
    if (const double period = 2 * animation_.high[0]; that_move && basin.grid.is_periodic[along_])
      origin[along_] +=
          period * std::round((placements[index].apply(basin.anchor_of(body)) - middle_)[along_] / period);
    for (Vec3& vertex : placed.vertices) {
      const Vec3 now = placements[index].apply(start.undo(vertex)) - origin;
      vertex = {now[along_], up_.sign * now[up_.axis], now[across_]};
    }
    std::multimap<Corner, Corner> edges;
    for (const auto& [from, to] : section_of(placed))
      if (seen(from) != seen(to)) edges.emplace(seen(from), seen(to));
    std::ranges::move(chained(std::move(edges), animation_.high[1] / 2000), std::back_inserter(outlines));
    const auto [x, y] = seen({animation_.high[0], animation_.high[1], 0});
    if (is_container) outlines.push_back({{-x, -y}, {x, -y}, {x, y}, {-x, y}});
  }
  return outlines;
}

void SideView::sample() {
  std::vector<Animation::Frame>& frames = animation_.frames;
  if (solver_.steps() % least_steps_between != 0 ||
      (!frames.empty() &&
       std::floor(solver_.time() / interval_) <= std::floor(frames.back().time / interval_)))
    return;
  frames.push_back({solver_.time(), outline_liquid(), outline_solids(true)});
  if (count_of(frames) <= most_frames + 1) return;
  for (std::size_t n = 2; n < frames.size(); n += 2) frames[n / 2] = std::move(frames[n]);
  frames.resize((frames.size() + 1) / 2);
  interval_ *= 2;
}

void SideView::serialize(Archive& archive) {
  archive.members("side_view")("interval", interval_)("frames", animation_.frames);
}

void SideView::report(Result& result, const TimeSeries& /*series*/) {
  if (animation_.frames.size() < 4) return;
  animation_.still_solids = outline_solids(false);
  result.animation = animation_;
}

}  // namespace fieldline
