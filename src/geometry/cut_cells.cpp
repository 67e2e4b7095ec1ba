#include "fieldline/geometry/cut_cells.hpp"

#include <map>
#include <utility>

#include "geometry/voxelize.hpp"

namespace fieldline {
namespace {

/// Less of a cell than this is rounding.
constexpr double least_fraction = 1e-4;

/// Nine planes at most bound a piece of a triangle; the rest is for corners that rounding doubles.
struct ConvexPolygon {
  std::array<Vec3, 16> corners;
  int count = 0;

  void add(Vec3 corner) {
    if (count < count_of(corners)) corners[count++] = corner;
  }

  /// Cuts off what lies below a plane, and returns that.
  ConvexPolygon split(int axis, double at) {
    ConvexPolygon below, above;
    for (int n = 0; n < count; ++n) {
      const Vec3 a = corners[n], b = corners[(n + 1) % count];
      (a[axis] < at ? below : above).add(a);
      if ((a[axis] < at) == (b[axis] < at)) continue;
      Vec3 crossing = a + (at - a[axis]) / (b[axis] - a[axis]) * (b - a);
      crossing[axis] = at;
      below.add(crossing);
      above.add(crossing);
    }
    *this = above;
    return below;
  }

  /// Calls `visit(point, area)` for a rule that integrates quadratic functions exactly.
  template <class Visit>
  void integrate(Visit&& visit) const {
    for (int n = 2; n < count; ++n) {
      const Vec3 a = corners[0], b = corners[n - 1], c = corners[n], area = cross(b - a, c - a) / 6;
      for (const Vec3& ends : {a + b, b + c, c + a}) visit(ends / 2, area);
    }
  }
};

/// Calls `visit(cell, piece)`. What lies beyond the box along x counts as one more cell.
template <int axis = 2, class Visit>
void cut_polygon(ConvexPolygon polygon, const Bounds& box, Index3 cell, const Visit& visit) {
  if constexpr (axis < 0) {
    visit(cell, polygon);
  } else {
    (void)polygon.split(axis, box.lower[axis]);
    if (polygon.count < 3) return;
    const double lowest = bounding_box(std::span(polygon.corners).first(polygon.count)).lower[axis];
    for (cell[axis] = static_cast<int>(std::floor(std::min(lowest, box.upper[axis])));
         cell[axis] < box.upper[axis] && polygon.count >= 3; ++cell[axis])
      cut_polygon<axis - 1>(polygon.split(axis, cell[axis] + 1), box, cell, visit);
    if (axis == 0 && polygon.count >= 3) visit(cell, polygon);
  }
}

template <class Visit>
void cut_triangles(const SurfaceMesh& surface, const Bounds& box, const Visit& visit) {
  for (int triangle = 0; triangle < surface.triangle_count(); ++triangle) {
    const auto [a, b, c] = surface.corners(triangle);
    cut_polygon({{a, b, c}, 3}, box, {}, visit);
  }
}

/// A volume, and its moment about the centre of a cell.
struct VolumeMoment {
  double volume = 0;
  Vec3 moment = {};

  void add(double more, Vec3 at) {
    volume += more;
    moment = moment + more * at;
  }
};

/// By Gauss' theorem along x: a piece counts with the prism beneath it in its own cell, and in those before
/// it.
std::unordered_map<std::int64_t, CellPart> find_parts(const SurfaceMesh& surface, const VoxelGrid& grid) {
  struct Prisms {
    VolumeMoment own, before;
  };
  std::vector<std::map<int, Prisms, std::greater<>>> rows(grid.row_count());
  cut_triangles(surface, grid.bounds(), [&](const Index3& cell, const ConvexPolygon& piece) {
    const Vec3 site = vector_of(cell) - grid.origin, center = vector_of(cell) + Vec3{0.5, 0.5, 0.5};
    Prisms& prisms = rows[static_cast<int>(site.z * grid.size[1] + site.y)][static_cast<int>(site.x)];
    piece.integrate([&](Vec3 point, Vec3 area) {
      const Vec3 at = point - center;
      prisms.own.add(area.x * (at.x + 0.5), {(at.x - 0.5) / 2, at.y, at.z});
      prisms.before.add(area.x, {0, at.y, at.z});
    });
  });
  std::unordered_map<std::int64_t, CellPart> parts;
  for (int row = 0; row < grid.row_count(); ++row) {
    VolumeMoment behind;
    for (const auto& [x, prisms] : rows[row]) {
      const double volume = behind.volume + prisms.own.volume;
      if (x < grid.size[0] && volume > least_fraction && volume < 1 - least_fraction)
        parts[grid.index_of(grid.cell_in_row(row, x))] = {volume,
                                                          (behind.moment + prisms.own.moment) / volume};
      behind = {behind.volume + prisms.before.volume, behind.moment + prisms.before.moment};
    }
  }
  return parts;
}

}  // namespace

CellPart complement(const CellPart& part) {
  const double rest = 1 - part.fraction;
  return rest < least_fraction ? CellPart() : CellPart{rest, -part.fraction / rest * part.offset};
}

CellPart intersection(const CellPart& a, const CellPart& b) {
  const auto& [small, large] = std::minmax(a, b, [](auto& p, auto& q) { return p.fraction < q.fraction; });
  // The parts lie on one side of the cell at 1, and on opposite ones at -1.
  const double lengths = norm(a.offset) * norm(b.offset),
               alike = lengths > 1e-12 ? dot(a.offset, b.offset) / lengths : 0;
  const double crossing = a.fraction * b.fraction,
               parallel = alike > 0 ? small.fraction : std::max(a.fraction + b.fraction - 1, 0.0);
  const double fraction = std::lerp(crossing, parallel, alike * alike);
  if (fraction < least_fraction) return {};
  return {fraction, small.offset + (alike > 0 ? 1 - alike * alike : 1) * large.offset};
}

CellPart united(const CellPart& a, const CellPart& b) {
  return complement(intersection(complement(a), complement(b)));
}

CellPart sum_of(const CellPart& a, const CellPart& b) {
  const double sum = a.fraction + b.fraction;
  return {sum, (a.fraction * a.offset + b.fraction * b.offset) / sum};
}

std::vector<SurfacePiece> cut_surface(const SurfaceMesh& surface, const Bounds& box) {
  std::vector<SurfacePiece> found;
  cut_triangles(surface, box, [&](const Index3& cell, const ConvexPolygon& polygon) {
    VolumeMoment size;
    Vec3 total;
    polygon.integrate([&](Vec3 point, Vec3 area) {
      size.add(norm(area), point);
      total = total + area;
    });
    if (cell[0] < box.upper.x && size.volume > 1e-9)
      found.push_back({cell, size.moment / size.volume, total});
  });
  return found;
}

void CutCells::add(const SurfaceMesh& surface) {
  const VoxelGrid& grid = centers.grid;
  if (grid.cell_count() == 0) return;
  std::unordered_map<std::int64_t, CellPart> added = find_parts(surface, grid);
  for (auto& [index, part] : added) part = united(part, part_of(grid.cell_at(index)));
  // Of the cells that were cut before, those go that the new solid holds whole.
  std::vector<std::pair<std::int64_t, std::uint8_t>> before;
  before.reserve(parts.size());
  for (const auto& [index, part] : parts) before.emplace_back(index, std::exchange(centers.open[index], 0));
  fill_inside(surface, centers, true);
  for (const auto& [index, was_inside] : before) {
    if (centers.open[index] != 0) parts.erase(index);
    centers.open[index] |= was_inside;
  }
  for (const auto& [index, part] : added) parts[index] = part;
}

void CutCells::invert() {
  for (std::uint8_t& is_inside : centers.open) is_inside ^= 1;
  for (auto& [index, part] : parts) part = complement(part);
}

CellPart CutCells::part_of(const Index3& cell) const {
  const auto inside = centers.grid.wrapped(cell);
  if (!inside) return {};
  const std::int64_t index = centers.grid.index_of(*inside);
  const auto cut = parts.find(index);
  return cut != parts.end() ? cut->second : CellPart{1.0 * centers.open[index]};
}

}  // namespace fieldline
