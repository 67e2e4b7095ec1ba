#include "bem/spaces/layout.hpp"

#include "bem/assembly/programs.hpp"
#include "fieldline/geometry/box_tree.hpp"

namespace fieldline::bem {
namespace {

using Functions = std::array<int, 3>;

/// Orders one patch into strips, each step going to the element that shares the most functions with the last.
void form_strips(std::span<const Space::Element> elements, std::span<Layout::Placed> patch) {
  std::vector<int> corner_functions;
  for (const auto& placed : patch)
    std::ranges::copy(elements[placed.element].functions, std::back_inserter(corner_functions));
  std::vector<int> functions = corner_functions;
  sort_unique(functions);
  for (int& function : corner_functions) function = function < 0 ? -1 : position_in(functions, function);
  const Lists users = invert(corner_functions, count_of(functions));
  std::vector<int> users_left(functions.size());
  for (int function = 0; function < users.count(); ++function)
    users_left[function] = count_of(users[function]);
  const auto functions_of = [&](int k) {
    return Functions{corner_functions[3 * k], corner_functions[3 * k + 1], corner_functions[3 * k + 2]};
  };

  const std::vector<Layout::Placed> unordered(patch.begin(), patch.end());
  std::vector<bool> is_taken(patch.size());
  Functions held{-1, -1, -1};
  int first_free = 0;
  for (Layout::Placed& next : patch) {
    while (is_taken[first_free]) ++first_free;
    constexpr int shared_function_score = 1000;  // outweighs any count of users within a patch
    int best = first_free, best_score = 0;
    for (const int function : held)
      for (const int corner : function < 0 ? std::span<const int>() : users[function]) {
        if (is_taken[corner / 3]) continue;
        int score = 0;  // among equals, the one that would soonest be left stranded
        for (const int own : functions_of(corner / 3))
          if (own >= 0)
            score += (std::find(held.begin(), held.end(), own) != held.end() ? shared_function_score : 0) -
                     users_left[own];
        if (score > best_score) {
          best = corner / 3;
          best_score = score;
        }
      }
    is_taken[best] = true;
    const Functions own = functions_of(best);
    next = unordered[best];
    std::array corners{0, 1, 2};
    int most_kept = -1;
    do {
      int kept = 0;
      for (int place = 0; place < 3; ++place) kept += own[corners[place]] == held[place] ? 1 : 0;
      if (kept > most_kept) {
        next.corners = corners;
        most_kept = kept;
      }
    } while (std::next_permutation(corners.begin(), corners.end()));
    for (int place = 0; place < 3; ++place) {
      held[place] = own[next.corners[place]];
      if (held[place] >= 0) --users_left[held[place]];
    }
  }
}

void list_functions(Layout& layout, std::span<const Space::Element> elements, int size) {
  std::vector<int> at_places;
  at_places.reserve(3 * layout.placed.size());
  layout.functions.reserve(4 * layout.placed.size());
  for (const auto& [element, triangle, corners] : layout.placed)
    for (const int corner : corners) at_places.push_back(elements[element].functions[corner]);
  layout.function_corners = invert(at_places, size);
  for (int position = 0; position < layout.count(); ++position) {
    const bool is_last = (position + 1) % PATCH == 0 || position + 1 == layout.count();
    int endings = 0;
    for (int place = 0; place < 3; ++place) {
      const int k = 3 * position + place;
      layout.functions.push_back(at_places[k]);
      if (is_last || at_places[k + 3] != at_places[k]) endings |= 1 << place;
    }
    layout.functions.push_back(endings);
  }
}

void list_columns_and_colours(Layout& layout) {
  std::vector<int> colours;
  std::vector<std::pair<int, int>> members;
  for (int begin = 0; begin < layout.count(); begin += PATCH) {
    members.clear();
    for (int position = begin; position < std::min(begin + PATCH, layout.count()); ++position)
      for (int place = 0; place < 3; ++place)
        if (const int function = layout.functions[4 * position + place]; function >= 0)
          members.emplace_back(function, place * PATCH + position - begin);
    std::sort(members.begin(), members.end());
    std::vector<int> taken;
    for (std::size_t k = 0; k < members.size(); ++k) {
      const auto [function, member] = members[k];
      if (k == 0 || function != members[k - 1].first) {
        layout.columns.insert(layout.columns.end(), {function, count_of(layout.column_members)});
        for (const int corner : layout.function_corners[function])
          if (corner / 3 < begin) taken.push_back(colours[corner / 3 / PATCH]);
      }
      layout.column_members.push_back(member);
    }
    layout.patch_columns.push_back(count_of(layout.columns) / 2);
    int colour = 0;
    while (std::find(taken.begin(), taken.end(), colour) != taken.end()) ++colour;
    colours.push_back(colour);
  }
  layout.columns.insert(layout.columns.end(), {-1, count_of(layout.column_members)});
  layout.colours = invert(colours, 1 + std::ranges::max(colours));
}

void list_corners(Layout& layout, const SurfaceMesh& mesh, std::span<const Space::Element> elements) {
  std::vector<int> numbers(mesh.vertices.size(), -1);
  layout.corners.reserve(4 * layout.placed.size());
  layout.radii.reserve(layout.placed.size());
  for (const auto& [element, triangle, corners] : layout.placed) {
    for (const int corner : corners) {
      const int vertex = mesh.triangles[triangle][corner];
      if (numbers[vertex] < 0) {
        numbers[vertex] = count_of(layout.vertices);
        layout.vertices.push_back(mesh.vertices[vertex]);
      }
      layout.corners.push_back(numbers[vertex]);
    }
    const bool is_mirrored = (corners[0] + 1) % 3 != corners[1];
    layout.corners.push_back(is_mirrored == elements[element].is_reversed ? 1 : -1);
    layout.area += area(mesh.corners(triangle));
    layout.radii.push_back(radius(mesh.corners(triangle)));
  }
  layout.bounds = bounding_box(layout.vertices);
}

/// `tree` and `centers` are by element.
void flatten_tree(Layout& layout, const BoxTree& tree, std::span<const Vec3> centers) {
  std::vector<int> position_of(centers.size());
  std::vector<double> radii(centers.size());
  for (int position = 0; position < layout.count(); ++position) {
    position_of[layout.placed[position].element] = position;
    radii[layout.placed[position].element] = layout.radii[position];
  }
  const auto add_point = [middle = layout.bounds.center()](std::vector<float>& to, Vec3 point) {
    for (int axis = 0; axis < 3; ++axis) to.push_back(static_cast<float>(point[axis] - middle[axis]));
  };
  Layout::Tree& flat = layout.tree;
  const std::vector<double> largest =
      tree.fold<double>(radii, [](double a, double b) { return std::max(a, b); });
  for (const BoxTree::Node& node : tree.nodes()) {
    add_point(flat.nodes, node.box.lower);
    add_point(flat.nodes, node.box.upper);
    flat.nodes.push_back(static_cast<float>(largest[flat.links.size() / 3]));
    flat.links.insert(flat.links.end(), {node.children, node.begin, node.end});
  }
  flat.spheres.reserve(4 * centers.size());
  for (const int element : tree.order()) {
    add_point(flat.spheres, centers[element]);
    flat.spheres.push_back(static_cast<float>(radii[element]));
    flat.positions.push_back(position_of[element]);
  }
}

}  // namespace

Layout make_layout(const SurfaceMesh& mesh, std::span<const Space::Element> elements, int size,
                   bool shares_functions) {
  const std::vector<Vec3> centers =
      transformed(elements, [&](const auto& element) { return centroid(mesh.corners(element.triangle)); });
  const BoxTree tree = point_tree(centers, 16, PATCH);
  Layout layout;
  layout.placed =
      transformed(shares_functions ? tree.order() : indices(count_of(elements)), [&](int element) {
        return Layout::Placed{element, elements[element].triangle};
      });
  if (shares_functions) {
#pragma omp parallel for
    for (int begin = 0; begin < layout.count(); begin += PATCH)
      form_strips(elements,
                  std::span(layout.placed).subspan(begin, std::min<int>(PATCH, layout.count() - begin)));
  }
  list_functions(layout, elements, size);
  list_columns_and_colours(layout);
  list_corners(layout, mesh, elements);
  flatten_tree(layout, tree, centers);
  return layout;
}

}  // namespace fieldline::bem
