#include "lbm/refinement/seam.hpp"

#include "fieldline/base/lists.hpp"
#include "lbm/boundaries/link_table.hpp"
#include "lbm/refinement/layout.hpp"

namespace fieldline::lbm {
namespace {

/// Finds the links of one level.
class SeamSide {
 public:
  SeamSide(const Domain& coarse, const Domain& fine, bool is_fine, std::vector<int>& stitch_at, Seam& seam)
      : domain_(is_fine ? fine : coarse),
        grid_(domain_.grid()),
        is_fine_(is_fine),
        ghost_(is_fine ? Role::outer_ghost : Role::inner_ghost),
        tiles_(coarse.grid()),
        nesting_(coarse.grid(), fine.grid(), coarse.velocities.dimensions()),
        share_(is_fine ? std::ldexp(1.0, -coarse.velocities.dimensions()) : 1),
        stitch_at_(stitch_at),
        seam_(seam) {
    stitch_at.resize(tiles_.corner_count(), -1);
  }

  void add_cells(std::span<const int> dragging) {
    std::vector<bool> is_near(grid_.cell_count());
    const std::vector<int> ghosts = domain_.fluid_cells_with(ghost_);
    seam_.links[is_fine_ ? 1 : 0].reserve(ghosts.size() * domain_.velocities.count());
    for (const int ghost : ghosts)
      for (int direction = 1; direction < domain_.velocities.count(); ++direction)
        if (const auto other = across(grid_.cell_at(ghost), ghost_, direction))
          is_near[ghost] = is_near[grid_.index_of(*other)] = true;
    for (int cell = 0; cell < grid_.cell_count(); ++cell)
      if (is_near[cell]) add_cell(cell, dragging);
  }

 private:
  /// The neighbour of a cell with this role, if it is fluid and on the other side of the seam.
  [[nodiscard]] std::optional<Index3> across(const Index3& cell, Role role, int direction) const {
    const auto other = grid_.wrapped(cell + domain_.velocities[direction]);
    return other && is_across(role, grid_.index_of(*other)) ? other : std::nullopt;
  }
  [[nodiscard]] bool is_across(Role role, std::int64_t other) const {
    return domain_.fluid.open[other] != 0 && domain_.roles[other] == (role == Role::own ? ghost_ : Role::own);
  }

  int stitch_of(const Index3& cell) {
    int& stitch = stitch_at_[tiles_.corner_of(is_fine_ ? nesting_.parent_of(cell) : cell)];
    if (stitch < 0) {
      stitch = count_of(seam_.stitches);
      seam_.stitches.emplace_back();
    }
    return stitch;
  }

  void add_cell(int index, std::span<const int> dragging) {
    const Index3 cell = grid_.cell_at(index);
    const Role role = domain_.roles[index];
    const double sign = role == Role::own ? 1 : -1;
    const std::span<const Crossing> crossings = domain_.crossings_in(index, index + 1);
    const int own = stitch_of(cell);

    for (int direction = 1; direction < domain_.velocities.count(); ++direction) {
      const int arriving = VelocitySet::opposite(direction);
      const auto crossing = std::ranges::find(crossings, direction, &Crossing::direction);
      if (crossing == crossings.end()) {
        if (const auto other = across(cell, role, direction))
          for (const int stitch : add_link(index, arriving, sign, own, stitch_of(*other)))
            add_area(seam_.stitches[stitch], cell, direction, sign / 2);
        continue;
      }
      add_boundary(seam_.stitches[own], *crossing, dragging);
      // Until the border has received, a blocked link holds the population that left over it.
      const Crossing* const mirrored =
          domain_.patches[crossing->patch] == Condition::slip ? find_reflection(domain_, *crossing) : nullptr;
      if (mirrored != nullptr && is_across(role, mirrored->cell))
        add_link(index, arriving, -sign, own, stitch_of(grid_.cell_at(mirrored->cell)));
    }
    if (!is_fine_ && role == Role::own) seam_.payers.emplace_back(index, own);
  }

  /// Returns the stitch of each half.
  std::array<int, 2> add_link(int cell, int arriving, double sign, int own, int other) {
    const auto add = [&](int stitch, double part) {
      seam_.links[is_fine_ ? 1 : 0].push_back(
          {cell, arriving, static_cast<float>(sign * share_ * part), stitch});
    };
    add(own, own == other ? 1 : 0.5);
    if (own != other) add(other, 0.5);
    return {own, other};
  }

  /// A fine link is passed twice in a coarse step, and a face has a link each way.
  void add_area(Seam::Stitch& stitch, const Index3& cell, int direction, double part) const {
    const Vec3 way = vector_of(domain_.velocities[direction]),
               area = part * share_ * (is_fine_ ? 1 : 0.5) * way;
    stitch.link_area = stitch.link_area + 6 * domain_.velocities.weight(direction) * area;
    if (domain_.velocities.is_axial(direction))
      stitch.faces.push_back({grid_.center_of(cell) + grid_.spacing / 2 * way, area});
  }

  /// Of several walls it takes the last, which is an obstacle rather than a floor.
  void add_boundary(Seam::Stitch& stitch, const Crossing& crossing, std::span<const int> dragging) const {
    stitch.is_bounded = true;
    stitch.is_open = stitch.is_open || std::ranges::count(dragging, crossing.patch) > 0;
    const auto rank = [](const Domain& domain, const Crossing& link) {
      return std::tuple(link.patch, domain.owns(link.cell), domain.velocities.is_axial(link.direction));
    };
    const bool is_same_level = stitch.is_wall_fine == is_fine_;
    if (domain_.patches[crossing.patch] == Condition::wall &&
        (stitch.wall == nullptr || (is_same_level ? rank(domain_, crossing) > rank(domain_, *stitch.wall)
                                                  : crossing.patch >= stitch.wall->patch))) {
      stitch.wall = &crossing;
      stitch.is_wall_fine = is_fine_;
    }
  }

  const Domain& domain_;
  const VoxelGrid& grid_;
  bool is_fine_;
  Role ghost_;
  Tiles tiles_;
  Nesting nesting_;
  double share_;                 ///< of a coarse cell
  std::vector<int>& stitch_at_;  ///< each corner of the tiles
  Seam& seam_;
};

}  // namespace

Seam::Seam(const Domain& coarse, const Domain& fine, std::span<const int> dragging) {
  std::vector<int> stitch_at;
  for (const bool is_fine : {false, true})
    SeamSide(coarse, fine, is_fine, stitch_at, *this).add_cells(dragging);
  std::vector<bool> has_payer(stitches.size());
  for (const auto& [cell, stitch] : payers) has_payer[stitch] = true;
  for (std::size_t n = 0; n < stitches.size(); ++n) {
    Stitch& stitch = stitches[n];
    stitch.is_open = stitch.is_open || !has_payer[n];
    stitch.is_bounded = stitch.is_bounded || stitch.is_open || norm(stitch.link_area) > 1e-9;
    if (stitch.wall == nullptr) stitch.faces = {};
  }
}

}  // namespace fieldline::lbm
