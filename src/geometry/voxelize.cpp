#include "geometry/voxelize.hpp"

#include <tuple>

namespace fieldline {
namespace {

constexpr Vec3 nudge{1.0e-6, 0.7548776662e-6, 0.5698402910e-6};

/// Lines along x at whole y and z, within these bounds.
struct Lines {
  std::array<int, 2> low, high;
};

/// Twice the signed area from a line to an edge. Exchanging the ends changes the sign and nothing else, so of
/// two triangles that share an edge exactly one takes a line near it.
double side_of(Vec3 a, Vec3 b, double y, double z) {
  const bool is_turned = std::tie(a.y, a.z) > std::tie(b.y, b.z);
  if (is_turned) std::swap(a, b);
  const double area = (b.y - a.y) * (z - a.z) - (b.z - a.z) * (y - a.y);
  return (area == 0 ? 1e-300 : area) * (is_turned ? -1 : 1);
}

/// Calls `visit(x, y, z)` where a line passes through the triangle.
template <class Visit>
void pierce(const Corners& t, const Lines& lines, Visit&& visit) {
  const auto whole_range = [&](double from, double to, int axis) {
    return std::array{
        static_cast<int>(std::clamp<double>(std::ceil(from), lines.low[axis], lines.high[axis] + 1)),
        static_cast<int>(std::clamp<double>(std::floor(to), lines.low[axis] - 1, lines.high[axis]))};
  };
  const Bounds box = bounding_box(t);
  const auto [first_z, last_z] = whole_range(box.lower.z, box.upper.z, 1);
  for (int z = first_z; z <= last_z; ++z) {
    double from = Bounds::infinity, to = -from;
    for (int k = 0; k < 3; ++k) {
      const Vec3 a = t[k], b = t[(k + 1) % 3];
      if ((a.z - z) * (b.z - z) > 0 || a.z == b.z) continue;
      const double y = a.y + (z - a.z) / (b.z - a.z) * (b.y - a.y);
      from = std::min(from, y);
      to = std::max(to, y);
    }
    const auto [first_y, last_y] = whole_range(from - 1e-3, to + 1e-3, 0);
    for (int y = first_y; y <= last_y; ++y) {
      const double a = side_of(t[1], t[2], y, z), b = side_of(t[2], t[0], y, z),
                   c = side_of(t[0], t[1], y, z);
      if ((a > 0) == (b > 0) && (b > 0) == (c > 0))
        visit(t[0].x + (b * (t[1].x - t[0].x) + c * (t[2].x - t[0].x)) / (a + b + c), y, z);
    }
  }
}

/// The results of `collect(triangle, list)` for all triangles, in their order.
template <class T, class Collect>
std::vector<T> collect_over(const SurfaceMesh& mesh, Collect collect) {
  constexpr int batch = 64;
  std::vector<std::vector<T>> lists(pieces(mesh.triangle_count(), batch));
#pragma omp parallel for schedule(dynamic)
  for (int n = 0; n < count_of(lists); ++n)
    for (int t = n * batch; t < std::min((n + 1) * batch, mesh.triangle_count()); ++t) collect(t, lists[n]);
  std::vector<T> all;
  for (const std::vector<T>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Corners corners_in(const VoxelGrid& grid, const SurfaceMesh& mesh, int triangle) {
  Corners corners = mesh.corners(triangle);
  for (Vec3& corner : corners) corner = grid.coordinates_of(corner) - nudge;
  return corners;
}

}  // namespace

std::vector<Cut> find_cuts(const SurfaceMesh& mesh, const VoxelGrid& grid, const Index3& step) {
  // A shear turns the lines along `step` into lines along the first of the axes m, a and b.
  const int m = step[0] != 0 ? 0 : step[1] != 0 ? 1 : 2, a = (m + 1) % 3, b = (m + 2) % 3;
  const int slope_a = step[a] * step[m], slope_b = step[b] * step[m];
  const auto reach = [&](int slope) { return slope == 0 ? 0 : grid.size[m] + 1; };
  const Lines lines{{-reach(slope_a), -reach(slope_b)},
                    {grid.size[a] - 1 + reach(slope_a), grid.size[b] - 1 + reach(slope_b)}};
  const VoxelGrid closed{grid.size};
  return collect_over<Cut>(mesh, [&](int triangle, std::vector<Cut>& cuts) {
    Corners corners = corners_in(grid, mesh, triangle);
    if (distance_squared(bounding_box(corners), {{-1, -1, -1}, vector_of(grid.size)}) > 0) return;
    for (Vec3& p : corners) p = {p[m] * step[m], p[a] - slope_a * p[m], p[b] - slope_b * p[m]};
    pierce(corners, lines, [&](double along, int u, int v) {
      if (std::abs(along) > grid.size[m] + 1) return;
      Index3 cell{};
      cell[m] = static_cast<int>(std::floor(along)) * step[m];
      cell[a] = u + slope_a * cell[m];
      cell[b] = v + slope_b * cell[m];
      if (closed.wrapped(cell) || closed.wrapped(cell + step))
        cuts.push_back({cell, static_cast<float>(along - std::floor(along)), triangle});
    });
  });
}

void fill_inside(const SurfaceMesh& surface, Voxels& voxels, bool value) {
  const VoxelGrid& grid = voxels.grid;
  using Hit = std::pair<int, int>;  // the row, and the first cell beyond the triangle
  std::vector<Hit> hits = collect_over<Hit>(surface, [&](int triangle, std::vector<Hit>& list) {
    pierce(corners_in(grid, surface, triangle), {{0, 0}, {grid.size[1] - 1, grid.size[2] - 1}},
           [&](double x, int y, int z) {
             list.emplace_back(z * grid.size[1] + y, std::clamp<double>(std::floor(x) + 1, 0, grid.size[0]));
           });
  });
  std::ranges::sort(hits);
  for (std::size_t n = 0; n + 1 < hits.size(); ++n) {
    if (hits[n].first != hits[n + 1].first) continue;
    const auto row = voxels.open.begin() + std::int64_t{hits[n].first} * grid.size[0];
    std::fill(row + hits[n].second, row + hits[n + 1].second, value ? 1 : 0);
    ++n;
  }
}

double shadow_area(const SurfaceMesh& mesh, const Bounds& clip, int axis) {
  const Bounds own = bounding_box(mesh.vertices);
  const bool is_section =
      (clip.upper - clip.lower)[(axis + 1) % 3] * (clip.upper - clip.lower)[(axis + 2) % 3] == 0;
  Vec3 start, width;
  std::array<int, 2> counts{};
  double area = 1;
  for (int k = 1; k < 3; ++k) {
    const int other = (axis + k) % 3;
    const bool is_flat = clip.lower[other] == clip.upper[other];
    counts[k - 1] = is_flat ? 1 : is_section ? 20000 : 1000;
    start[k] = std::max(own.lower[other], clip.lower[other]);
    width[k] = (std::min(own.upper[other], clip.upper[other]) - start[k]) / counts[k - 1];
    if (width[k] < 0 || (width[k] == 0 && !is_flat)) return 0;
    area *= is_flat ? 1 : width[k];
    if (is_flat) {
      width[k] = 1e-3 * own.diagonal();
      start[k] -= width[k] / 2;
    }
  }
  std::vector<bool> is_dark(std::size_t{1} * counts[0] * counts[1]);
  for (int triangle = 0; triangle < mesh.triangle_count(); ++triangle) {
    Corners corners = mesh.corners(triangle);
    for (Vec3& p : corners)
      p = Vec3{0, (p[(axis + 1) % 3] - start.y) / width.y - 0.5,
               (p[(axis + 2) % 3] - start.z) / width.z - 0.5} -
          nudge;
    pierce(corners, {{0, 0}, {counts[0] - 1, counts[1] - 1}},
           [&](double, int y, int z) { is_dark[z * counts[0] + y] = true; });
  }
  return area * static_cast<double>(std::count(is_dark.begin(), is_dark.end(), true));
}

}  // namespace fieldline
