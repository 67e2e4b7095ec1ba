#include "particles/domain/panels.hpp"

#include <deque>
#include <map>

#include "fieldline/base/lists.hpp"
#include "fieldline/geometry/surface_query.hpp"

namespace fieldline::sph {
namespace {

/// A solid, or without one what lies beyond the walls of the domain.
class Occupant {
 public:
  Occupant(const Basin& basin, const Basin::Solid* its_solid) : solid(its_solid), basin_(basin) {
    if (solid == nullptr) return;
    query_.emplace(solid->surface);
    bounds_ = bounding_box(solid->surface.vertices);
  }

  [[nodiscard]] bool moves() const { return solid != nullptr && basin_.bodies[solid->body].moves(); }
  [[nodiscard]] bool holds(Vec3 point) const {
    if (query_)
      return solid->is_container !=
             (distance_squared(bounds_, {point, point}) == 0 && query_->contains(point));
    for (int axis = 0; axis < basin_.dimensions; ++axis)
      if (!basin_.grid.is_periodic[axis] &&
          (point[axis] < basin_.domain.lower[axis] || point[axis] > basin_.domain.upper[axis]))
        return true;
    return false;
  }

  const Basin::Solid* solid;

 private:
  const Basin& basin_;
  std::optional<SurfaceQuery> query_;
  Bounds bounds_;
};

class PanelFinder {
 public:
  PanelFinder(const Basin& basin, const std::vector<bool>& is_reacting)
      : basin_(basin), is_reacting_(is_reacting) {
    occupants_.emplace_back(basin, nullptr);
    for (const Basin::Solid& solid : basin.solids) occupants_.emplace_back(basin, &solid);
    for (int face = 0; face < 2 * basin.dimensions; ++face)
      if (!basin.grid.is_periodic[face / 2] && !basin.is_open(face))
        add_surface(occupants_[0], basin.body_of_face(face), surface_of(face), -1);
    for (const Occupant& own : occupants_)
      if (own.solid != nullptr)
        add_surface(own, own.solid->body, own.solid->surface, own.solid->is_container ? -1 : 1);
  }

  [[nodiscard]] std::vector<Panel> panels() {
    std::multimap<Index3, int> by_cell;  // those in gaps
    std::vector<Panel> found;

    std::deque<std::pair<Index3, int>> front;
    for (const auto& [key, sum] : sums_) {
      const auto& [body, cell, side] = key;
      const Vec3 center = sum.moment / sum.size, normal = normalized(sum.area);
      // The last particle in a wedge is squeezed, and has no reliable pressure.
      const bool has_room = std::ranges::none_of(std::array{0.51, 1.2, 1.9}, [&](double spacings) {
        return is_solid(center + spacings * basin_.spacing.x * normal);
      });
      if (has_room) front.emplace_back(cell, count_of(found));
      if (!has_room && !sum.is_touched) by_cell.emplace(cell, count_of(found));
      found.push_back({body, center, sum.area, center, normal});
    }
    for (; !front.empty() && !by_cell.empty(); front.pop_front())
      for_each_site({3, 3, 3}, [&](const Index3& corner) {
        const auto [cell, donor] = front.front();
        const auto [first, end] = by_cell.equal_range(cell + corner - Index3{1, 1, 1});
        for (auto taker = first; taker != end; ++taker) {
          found[taker->second].sensor = found[donor].sensor;
          found[taker->second].normal = found[donor].normal;
          front.emplace_back(*taker);
        }
        by_cell.erase(first, end);
      });
    return found;
  }

 private:
  struct Sum {
    double size = 0;
    Vec3 moment, area;
    bool is_touched = false;  ///< at the start, by a solid that it moves against
  };

  [[nodiscard]] SurfaceMesh surface_of(int face) const {
    Box box{basin_.domain.lower, basin_.domain.upper};
    if (basin_.dimensions == 2)
      box = {box.min - Vec3{0, 0, basin_.spacing.x}, box.max + Vec3{0, 0, basin_.spacing.x}};
    const SurfaceMesh whole = mesh_shape(box, 2 * distance(box.min, box.max));
    return bare_submesh(whole, whole.groups[face].triangles);
  }

  [[nodiscard]] bool is_solid(Vec3 point) const {
    Index3 site{};
    for (int axis = 0; axis < basin_.dimensions; ++axis)
      site[axis] = static_cast<int>(std::floor(basin_.along(axis, point)));
    return basin_.label_at(site) >= Basin::first_body;
  }

  /// Whether another solid holds a point of a surface, or lies flat on it. A curved one only grazes it.
  [[nodiscard]] bool is_covered(const Occupant& own, const Occupant& other, Vec3 at, Vec3 normal) const {
    const Vec3 nudge = 1e-3 * basin_.spacing.x * normal;
    if (!other.holds(at + nudge)) return false;
    if (other.holds(at - nudge)) return true;
    const auto touches = [&](Vec3 point) { return other.holds(point + nudge) && own.holds(point - nudge); };
    const Vec3 first = basin_.dimensions == 2 ? cross({0, 0, 1}, normal) : perpendicular(normal);
    const auto is_flat = [&](Vec3 along) {
      return touches(at + 0.45 * basin_.spacing.x * along) || touches(at - 0.45 * basin_.spacing.x * along);
    };
    return is_flat(first) && (basin_.dimensions == 2 || is_flat(cross(normal, first)));
  }

  /// Whether an earlier solid, or a face of the domain, has the same surface there and bears its load.
  [[nodiscard]] bool is_taken(const Occupant& own, Vec3 at, Vec3 normal, int side) const {
    const Vec3 nudge = 1e-3 * basin_.spacing.x * normal;
    return !own.moves() && std::any_of(std::as_const(occupants_).data(), &own, [&](const Occupant& other) {
      if (other.moves() || !other.holds(at - nudge) || other.holds(at + nudge)) return false;
      if (other.solid != nullptr) return basin_.bodies[other.solid->body].is_metered;
      return !basin_.is_open(side ^ 1) && basin_.bodies[basin_.body_of_face(side ^ 1)].is_metered;
    });
  }

  /// The sites that it may ever have, and one more all around.
  [[nodiscard]] Bounds window_of(int body, const SurfaceMesh& scaled) const {
    Bounds window = basin_.grid.bounds();
    for (const Basin::Mover& mover : basin_.movers)
      if (mover.body == body) window.add(mover.inside.centers.grid.bounds());
    const Bounds own = bounding_box(scaled.vertices);
    for (int axis = 0; axis < basin_.dimensions; ++axis)
      if (!basin_.grid.is_periodic[axis]) {
        --window.lower[axis];
        ++window.upper[axis];
      } else if (own.upper[axis] - own.lower[axis] <= basin_.grid.size[axis] + 1e-6) {
        window.lower[axis] = std::floor(own.lower[axis]) - 1;
        window.upper[axis] = std::ceil(own.upper[axis]) + 1;
      }
    return window;
  }

  void add_surface(const Occupant& own, int body, const SurfaceMesh& surface, double outward) {
    if (!basin_.bodies[body].is_metered || is_reacting_[body]) return;
    const SurfaceMesh scaled = basin_.on_lattice(surface);
    for (const SurfacePiece& piece : cut_surface(scaled, window_of(body, scaled))) {
      const Vec3 center = basin_.position_of({}, piece.center - Vec3{0.5, 0.5, 0.5});
      Vec3 area;
      for (int axis = 0; axis < basin_.dimensions; ++axis)
        area[axis] = outward * piece.area[axis] * basin_.volume() / basin_.spacing[axis];
      if (area == Vec3()) continue;
      bool is_hidden = false, is_touched = false;
      for (const Occupant& other : occupants_)
        if (!is_hidden && &other != &own && is_covered(own, other, center, normalized(area)))
          ((!own.moves() && !other.moves()) || (other.solid != nullptr && other.solid->body == body)
               ? is_hidden
               : is_touched) = true;
      const int axis = std::ranges::max(indices(3), {}, [&](int along) { return std::abs(area[along]); });
      const int side = 2 * axis + (area[axis] > 0 ? 1 : 0);
      if (is_hidden || is_taken(own, center, normalized(area), side)) continue;
      Sum& sum = sums_[{body, piece.cell, side}];
      sum = {sum.size + norm(area), sum.moment + norm(area) * center, sum.area + area,
             sum.is_touched || is_touched};
    }
  }

  const Basin& basin_;
  const std::vector<bool>& is_reacting_;
  std::vector<Occupant> occupants_;
  std::map<std::tuple<int, Index3, int>, Sum>
      sums_;  ///< by body, cell and the face of a cube that the normal points to
};

}  // namespace

std::vector<Panel> find_panels(const Model& model) {
  return PanelFinder(*model.basin, model.is_reacting).panels();
}

}  // namespace fieldline::sph
