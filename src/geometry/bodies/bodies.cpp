#include "geometry/bodies/bodies.hpp"

#include <map>
#include <set>

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/geometry/shells.hpp"
#include "fieldline/geometry/surface_query.hpp"
#include "geometry/bodies/imprint.hpp"
#include "geometry/edges.hpp"

namespace fieldline {
namespace {

struct Body {
  int role;
  std::vector<int> triangles;
  bool is_closed;
  double volume;
  Bounds box = {};
  std::set<int> contacts = {};
};

bool has_member(const std::vector<int>& ascending, int item) {
  return std::ranges::binary_search(ascending, item);
}

/// In the order of their triangles.
std::vector<Body> find_bodies(const SurfaceMesh& mesh, std::span<const Role> roles, bool takes_sheets) {
  std::vector<Body> bodies;
  for (int role = 0; role < count_of(roles); ++role) {
    SurfaceMesh own = bare_submesh(mesh, roles[role].triangles);
    for (const Shell& shell : orient_shells(own)) {
      if (!shell.is_closed && !takes_sheets) continue;
      Body& body = bodies.emplace_back(Body{role, {}, shell.is_closed, shell.volume});
      for (const int t : shell.triangles) {
        body.triangles.push_back(roles[role].triangles[t]);
        body.box.add(bounding_box(own.corners(t)));
      }
    }
  }
  std::ranges::stable_sort(bodies, {}, [&](const Body& body) {
    return std::pair(body.triangles[0], roles[body.role].is_conductor);
  });
  return bodies;
}

/// Triangles that share a vertex were meshed together. Returns a place of contact.
std::optional<Vec3> find_contacts(const SurfaceMesh& mesh, std::vector<Body>& bodies, double tolerance) {
  const auto is_near = [&](const Bounds& a, const Bounds& b) {
    return distance_squared(a, b) <= tolerance * tolerance;
  };
  const BoxTree tree(transformed(bodies, [](const Body& body) { return body.box; }), 1);
  std::map<int, BoxTree> trees;  // of the triangles of a body
  std::optional<Vec3> place;
  for (int a = 0; a < count_of(bodies); ++a) {
    const auto examine = [&](int b) {
      if (std::pair(bodies[b].triangles.size(), b) <= std::pair(bodies[a].triangles.size(), a)) return;
      const std::vector<int>& others = bodies[b].triangles;
      for (const int t : bodies[a].triangles) {
        const Bounds box = bounding_box(mesh.corners(t));
        if (!is_near(box, bodies[b].box)) continue;
        if (!trees.contains(b))
          trees.emplace(b, transformed(others, [&](int other) { return bounding_box(mesh.corners(other)); }));
        const BoxTree& own = trees.at(b);
        bool is_found = false;
        own.search([&](int node) { return !is_found && is_near(own.nodes()[node].box, box); },
                   [&](int item) {
                     is_found |=
                         std::ranges::find_first_of(mesh.triangles[t], mesh.triangles[others[item]]) ==
                             mesh.triangles[t].end() &&
                         touch(mesh.corners(t), mesh.corners(others[item]), tolerance);
                   });
        if (!is_found) continue;
        bodies[a].contacts.insert(b);
        bodies[b].contacts.insert(a);
        place = box.center();
        return;
      }
    };
    tree.search([&](int node) { return is_near(tree.nodes()[node].box, bodies[a].box); }, examine);
  }
  return place;
}

/// Bodies of one round do not touch each other.
std::vector<int> assign_rounds(const SurfaceMesh& mesh, std::span<const Body> bodies) {
  std::vector<int> of_body(bodies.size(), -1), rounds(mesh.triangles.size(), -1);
  for (int n = 0; n < count_of(bodies); ++n) {
    if (bodies[n].contacts.empty()) continue;
    of_body[n] = 0;
    while (std::ranges::any_of(bodies[n].contacts, [&](int other) { return of_body[other] == of_body[n]; }))
      ++of_body[n];
    for (const int t : bodies[n].triangles)
      if (rounds[t] < 0) rounds[t] = of_body[n];
  }
  return rounds;
}

bool has_odd_edges(const SurfaceMesh& mesh, std::span<const int> triangles) {
  bool found = false;
  for_each_edge(bare_submesh(mesh, triangles), [&](Edge edge) { found |= edge.size() % 2 == 1; });
  return found;
}

/// Applies the rule to imprinted bodies.
class Judge {
 public:
  Judge(const SurfaceMesh& mesh, const Imprint& imprinted, std::span<const Body> bodies,
        std::span<const Role> roles)
      : mesh_(imprinted.mesh),
        bodies_(bodies),
        roles_(roles),
        pieces_(bodies.size()),
        clusters_(count_of(bodies)) {
    std::vector<std::vector<int>> bodies_at(mesh.triangles.size()), lying(mesh_.triangles.size());
    for (int body = 0; body < count_of(bodies); ++body)
      for (const int t : bodies[body].triangles) bodies_at[t].push_back(body);
    for (int t = 0; t < mesh_.triangle_count(); ++t) {
      for (const int origin : imprinted.origins[t])
        lying[t].insert(lying[t].end(), bodies_at[origin].begin(), bodies_at[origin].end());
      sort_unique(lying[t]);
      for (const int body : lying[t]) pieces_[body].push_back(t);
    }
    find_patches(lying);
  }

  /// The triangles of each role. None where rounding has torn a solid.
  std::optional<std::vector<std::vector<int>>> bound_roles(Warnings& warnings) {
    for (int body = 0; body < count_of(bodies_); ++body)
      if (bodies_[body].is_closed && !bodies_[body].contacts.empty() && has_odd_edges(mesh_, pieces_[body]))
        return std::nullopt;
    look_at_sides();
    find_cavities();
    find_walls();
    std::vector<std::vector<int>> of_solids(roles_.size()), all(roles_.size());
    for (const Patch& patch : patches_) {
      const int front = role_on(patch, 0), back = role_on(patch, 1);
      const auto add = [&](std::vector<int>& list) {
        list.insert(list.end(), patch.triangles.begin(), patch.triangles.end());
      };
      for (const int role : {front, back})
        if (role >= 0 && front != back) add(of_solids[role]);
      for (const int body : patch.bodies)
        if (const int role = bodies_[body].role;
            !is_solid_or_cavity(body) && !(front == role && back == role))
          add(all[role]);
    }
    for (std::size_t role = 0; role < all.size(); ++role) {
      if (has_odd_edges(mesh_, of_solids[role])) return std::nullopt;
      all[role].insert(all[role].end(), of_solids[role].begin(), of_solids[role].end());
      sort_unique(all[role]);
    }
    for (int body = 0; body < count_of(bodies_); ++body)
      if (const int parent = parents_[body]; parent >= 0 && !is_cavity_[body] && !is_cavity_[parent])
        warnings.add(
            "The body at {} lies wholly within another that it touches, so their union has nothing of it. A "
            "cavity "
            "must not touch the surface around it.",
            format_point(bodies_[body].box.center()));
    return all;
  }

 private:
  /// Connected triangles that lie on the same bodies, and that no other surface crosses.
  struct Patch {
    std::vector<int> triangles, bodies;
    std::array<std::vector<int>, 2> around = {};  ///< the closed shells around each of its sides
  };

  void find_patches(const std::vector<std::vector<int>>& lying) {
    DisjointSets sets(mesh_.triangle_count());
    for_each_edge(mesh_, [&](Edge edge) {
      if (edge.size() == 2 && lying[edge[0].triangle] == lying[edge[1].triangle])
        sets.merge(edge[0].triangle, edge[1].triangle);
      int first = -1;
      for (const HalfEdge& half : edge)
        for (const int body : lying[half.triangle]) clusters_.merge(first = first < 0 ? body : first, body);
    });
    const Lists members = invert(transformed(all_triangles(mesh_), [&](int t) { return sets.find(t); }),
                                 mesh_.triangle_count());
    for (int t = 0; t < members.count(); ++t)
      if (!members[t].empty() && !lying[t].empty())
        patches_.push_back({{members[t].begin(), members[t].end()}, lying[t]});
  }

  void look_at_sides() {
    const BoxTree tree(transformed(bodies_, [](const Body& body) { return body.box; }), 1);
    std::map<int, SurfaceQuery> queries;
    for (Patch& patch : patches_) {
      const Corners widest = mesh_.corners(
          std::ranges::max(patch.triangles, {}, [&](int t) { return width(mesh_.corners(t)); }));
      for (const int side : {0, 1}) {
        const Vec3 point =
            centroid(widest) + (side == 0 ? 1e-6 : -1e-6) * width(widest) * unit_normal(widest);
        // Snapping may have moved a surface out of its box.
        tree.search(
            [&](int node) {
              return tree.distance_squared_to(node, point) <=
                     std::pow(1e-2 * tree.nodes()[node].box.diagonal(), 2);
            },
            [&](int body) {
              if (!bodies_[body].is_closed) return;
              if (!queries.contains(body)) queries.emplace(body, bare_submesh(mesh_, pieces_[body]));
              if (queries.at(body).contains(point)) patch.around[side].push_back(body);
            });
        std::ranges::sort(patch.around[side]);
      }
    }
    for (const Patch& patch : patches_)
      for (const std::vector<int>& shells : patch.around)
        for (const int body : shells) {
          std::vector<int>& holders = holders_.try_emplace(body, shells).first->second;
          std::erase_if(holders, [&](int other) { return other == body || !has_member(shells, other); });
        }
  }

  [[nodiscard]] bool lies_within(int body, int other) const {
    return holders_.contains(body) && has_member(holders_.at(body), other);
  }

  void find_cavities() {
    std::vector<int> order = indices(count_of(bodies_));
    std::ranges::stable_sort(order, std::greater(), [&](int body) { return bodies_[body].volume; });
    std::vector<int> rank(order.size(), -1);
    parents_.assign(order.size(), -1);
    is_cavity_.assign(order.size(), false);
    for (int place = 0; const int body : order) {
      int& parent = parents_[body];
      for (const int other : holders_[body])
        if (rank[other] >= 0 && bodies_[other].role == bodies_[body].role &&
            (parent < 0 || rank[other] > rank[parent]))
          parent = other;
      rank[body] = place++;
      is_cavity_[body] = parent >= 0 && !is_cavity_[parent] &&
                         (roles_[bodies_[body].role].is_domain || !bodies_[body].contacts.contains(parent));
      if (is_cavity_[body]) clusters_.merge(body, parent);
    }
  }

  [[nodiscard]] std::vector<int> solids_among(std::vector<int> shells) const {
    for (const int shell : std::vector(shells))
      if (is_cavity_[shell])
        std::erase_if(shells, [&](int other) { return other == shell || other == parents_[shell]; });
    return shells;
  }

  void find_walls() {
    is_wall_.assign(bodies_.size(), false);
    for (const Patch& patch : patches_)
      for (const int body : patch.bodies)
        for (const int solid : solids_among(patch.around[0]))
          if (const int inner = bodies_[body].role, outer = bodies_[solid].role;
              inner != outer && roles_[inner].is_conductor && roles_[outer].is_conductor &&
              !bodies_[body].contacts.contains(solid))
            is_wall_[solid] = true;
  }

  [[nodiscard]] bool is_solid_or_cavity(int body) const {
    return bodies_[body].is_closed && !is_wall_[is_cavity_[body] ? parents_[body] : body];
  }

  /// -1 for none.
  int role_on(const Patch& patch, int side) {
    std::vector<int> solids = solids_among(patch.around[side]);
    std::erase_if(solids, [&](int body) {
      return is_wall_[body] || clusters_.find(body) != clusters_.find(patch.bodies[0]);
    });
    const int owner = owner_among(solids, std::bind_front(&Judge::lies_within, this));
    return owner < 0 ? -1 : bodies_[owner].role;
  }

  const SurfaceMesh& mesh_;
  std::span<const Body> bodies_;
  std::span<const Role> roles_;
  std::vector<std::vector<int>> pieces_;  ///< of each body
  DisjointSets clusters_;                 ///< of bodies that meet, with their cavities
  std::vector<Patch> patches_;
  std::map<int, std::vector<int>> holders_;  ///< the closed shells that wholly hold one
  std::vector<int> parents_;                 ///< the smallest of those in its own role, or -1
  std::vector<bool> is_cavity_, is_wall_;
};

/// With the triangles of the roles, and those that no body has.
void keep_bounds(SurfaceMesh& mesh, const Imprint& imprinted, std::span<const Body> bodies,
                 std::span<Role> roles, std::vector<std::vector<int>> bounds, double tolerance) {
  std::vector<bool> is_in_body(mesh.triangles.size());
  for (const Body& body : bodies)
    for (const int t : body.triangles) is_in_body[t] = true;
  std::vector<int> kept = indices_where(imprinted.mesh.triangle_count(),
                                        [&](int t) { return !is_in_body[imprinted.origins[t][0]]; });
  for (const std::vector<int>& triangles : bounds)
    kept.insert(kept.end(), triangles.begin(), triangles.end());
  sort_unique(kept);
  SurfaceMesh joined = imprinted.part(mesh, kept);
  // While the seams are tidied, each role is a group with a negative number.
  for (int role = 0; role < count_of(roles); ++role)
    joined.groups.push_back(
        {"", ~role, transformed(bounds[role], [&](int t) { return position_in(kept, t); })});
  tidy_seams(joined, mesh, imprinted, kept, tolerance);
  for (Role& role : roles) role.triangles.clear();
  for (; !joined.groups.empty() && joined.groups.back().number.value_or(0) < 0; joined.groups.pop_back())
    roles[~joined.groups.back().number.value_or(0)].triangles = std::move(joined.groups.back().triangles);
  orient_shells(joined);
  mesh = std::move(joined);
}

bool is_in_one_piece(const SurfaceMesh& mesh) {
  DisjointSets sets(count_of(mesh.vertices));
  for (const Triangle& triangle : mesh.triangles)
    for (const int corner : {1, 2}) sets.merge(triangle[0], triangle[corner]);
  return std::ranges::all_of(mesh.triangles, [&](const Triangle& triangle) {
    return sets.find(triangle[0]) == sets.find(mesh.triangles[0][0]);
  });
}

}  // namespace

int owner_among(std::span<const int> bodies, const std::function<bool(int, int)>& lies_within) {
  const auto holds_another = [&](int body) {
    return std::ranges::any_of(
        bodies, [&](int other) { return lies_within(other, body) && !lies_within(body, other); });
  };
  const auto owner = std::find_if_not(bodies.rbegin(), bodies.rend(), holds_another);
  return owner == bodies.rend() ? -1 : *owner;
}

Warnings join_bodies(SurfaceMesh& mesh, std::span<Role> roles, bool cuts_sheets) {
  if (is_in_one_piece(mesh)) return {};
  const std::vector<Body> apart = find_bodies(mesh, roles, cuts_sheets);
  double least_size = Bounds::infinity;
  for (const Body& body : apart) least_size = std::min(least_size, body.box.diagonal());
  std::optional<Vec3> place;
  for (const double tolerance : tolerances_for(bounding_box(mesh.vertices), least_size)) {
    std::vector<Body> bodies = apart;
    const std::optional<Vec3> contact = find_contacts(mesh, bodies, tolerance);
    if (!contact && !place) return {};
    if (!contact) continue;
    place = contact;
    const std::optional<Imprint> imprinted = imprint(mesh, assign_rounds(mesh, bodies), tolerance);
    Warnings warnings;
    auto bounds = imprinted ? Judge(mesh, *imprinted, bodies, roles).bound_roles(warnings) : std::nullopt;
    if (!imprinted || !bounds) continue;
    keep_bounds(mesh, *imprinted, bodies, roles, std::move(*bounds), tolerance);
    return warnings;
  }
  throw InputError(
      "the bodies that touch, as at {}, cannot be joined: a surface crosses itself, or two run along each "
      "other at a "
      "hair's distance. Give them as STEP files, or unite them in a CAD program",
      format_point(place.value_or(Vec3())));
}

}  // namespace fieldline
