#include "lbm/refinement/ghosts.hpp"

#include "base/parallel.hpp"
#include "lbm/domain/stencils.hpp"
#include "lbm/refinement/layout.hpp"

namespace fieldline::lbm {
namespace {

/// A weighted sum of the cells of a level, for a point in its coordinates.
class SourceSum {
 public:
  SourceSum(const Domain& domain, Vec3 place) : domain_(domain), point_(domain.grid().coordinates_of(place)) {
    if (dimensions() == 2) point_.z = 0;
  }

  void add_children(const Nesting& nesting, const Index3& parent) {
    std::vector<Index3> children;
    for (int number = 0; number < 1 << dimensions(); ++number)
      if (const Index3 child = nesting.child_of(parent, number); is_in_sight(child))
        children.push_back(child);
    for (const Index3& child : children)
      if (count_of(children) == 1 << dimensions())
        add(child, 1.0 / count_of(children));
      else
        add_with_slopes(child, 1.0 / count_of(children));
  }

  void add_parent(const Index3& parent) {
    if (is_in_sight(parent)) return add_with_slopes(parent, 1);
    if (const auto other = nearest_in_sight(domain_, point_); other && is_valid(*other))
      add_with_slopes(*other, 1);
  }

  std::vector<std::pair<int, double>> terms;

 private:
  [[nodiscard]] int dimensions() const { return domain_.velocities.dimensions(); }
  [[nodiscard]] int index_of(const Index3& cell) const {
    return static_cast<int>(domain_.grid().index_of(domain_.grid().wrapped(cell).value()));
  }
  /// Outer ghosts are filled last.
  [[nodiscard]] bool is_valid(const Index3& cell) const {
    return domain_.role_of(index_of(cell)) != Role::outer_ghost;
  }
  [[nodiscard]] bool is_in_sight(const Index3& cell) const {
    if (!domain_.fluid.is_open(cell)) return false;
    const int index = index_of(cell);
    return domain_.crossings_in(index, index + 1).empty() || sees(domain_, cell, point_);
  }

  void add(const Index3& cell, double weight) {
    const int index = index_of(cell);
    if (const auto same = std::ranges::find(terms, index, &std::pair<int, double>::first);
        same != terms.end())
      same->second += weight;
    else
      terms.emplace_back(index, weight);
  }

  /// They are central where they can be.
  void add_with_slopes(const Index3& cell, double weight) {
    add(cell, weight);
    for (int direction = 1; direction <= 2 * dimensions(); direction += 2) {
      const auto ahead = neighbour(cell, direction), behind = neighbour(cell, direction + 1);
      if (!ahead && !behind) continue;
      const double part = weight * dot(point_ - vector_of(cell), vector_of(domain_.velocities[direction])) /
                          (ahead && behind ? 2 : 1);
      add(ahead.value_or(cell), part);
      add(behind.value_or(cell), -part);
    }
  }

  [[nodiscard]] std::optional<Index3> neighbour(const Index3& cell, int direction) const {
    const auto found = follow_link(domain_, cell, direction);
    return found && is_valid(*found) ? found : std::nullopt;
  }

  const Domain& domain_;
  Vec3 point_;
};

}  // namespace

Ghosts::Ghosts(const Domain& own, Role role, const Domain& other) : cells(own.fluid_cells_with(role)) {
  const bool is_inner = role == Role::inner_ghost;
  const Nesting nesting((is_inner ? own : other).grid(), (is_inner ? other : own).grid(),
                        own.velocities.dimensions());
  constexpr int batch = 1024;
  std::vector<Stencils> parts(pieces(count_of(cells), batch));
  parallel_for(
      count_of(parts),
      [&](int part) {
        for (int n = part * batch; n < std::min(count_of(cells), (part + 1) * batch); ++n) {
          const Index3 cell = own.grid().cell_at(cells[n]);
          SourceSum sum(other, own.grid().center_of(cell));
          if (is_inner)
            sum.add_children(nesting, cell);
          else
            sum.add_parent(nesting.parent_of(cell));
          for (const auto& [index, weight] : sum.terms) {
            parts[part].cells.items.push_back(index);
            parts[part].weights.push_back(weight);
          }
          parts[part].cells.close_list();
        }
      },
      1);
  for (const Stencils& part : parts) {
    for (int n = 1; n <= part.cells.count(); ++n)
      sources.cells.starts.push_back(count_of(sources.weights) + part.cells.starts[n]);
    sources.cells.items.insert(sources.cells.items.end(), part.cells.items.begin(), part.cells.items.end());
    sources.weights.insert(sources.weights.end(), part.weights.begin(), part.weights.end());
  }
}

}  // namespace fieldline::lbm
