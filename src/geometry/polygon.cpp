// Triangles from a polygon, by clipping its ears.

#include <set>

#include "fieldline/geometry/box_tree.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline {
namespace {

class EarClipper {
 public:
  EarClipper(SurfaceMesh& mesh, std::span<const int> vertices) : mesh_(mesh), left_(count_of(vertices)) {
    for (int n = 0; n < left_; ++n)
      corners_.push_back({vertices[n], (n + left_ - 1) % left_, (n + 1) % left_});
    for (int n = 2; n < left_; ++n) normal_ = normal_ + area_vector({point(0), point(n - 1), point(n)});
    normal_ = normalized(normal_);
    std::vector<Vec3> points;
    for (int n = 0; n < left_; ++n)
      if (!is_convex(n)) {
        reflex_.push_back(n);
        points.push_back(point(n));
      }
    tree_ = point_tree(points);
  }

  /// A small polygon becomes a fan where it can. A large one loses every other corner in each round, which
  /// keeps its triangles, and so the searches, small.
  void run() {
    const int delay = left_ > 64 ? 1 : 0;
    for (int n = 0; n < left_; ++n) waiting_.insert(turn_of(n));
    for (int tip = 1; left_ > 3; --left_) {
      // A polygon without area has no ear; whatever is cut from it, repair drops.
      for (bool is_found = false; !is_found && !waiting_.empty();) {
        tip = waiting_.extract(waiting_.begin()).value().second % count_of(corners_);
        is_found = is_ear(tip);
      }
      add_triangle(tip);
      Corner& cut = corners_[tip];
      cut.is_cut = true;
      corners_[cut.before].after = cut.after;
      corners_[cut.after].before = cut.before;
      for (const int neighbour : {cut.before, cut.after}) {
        waiting_.erase(turn_of(neighbour));
        corners_[neighbour].round = cut.round + delay;
        waiting_.insert(turn_of(neighbour));
      }
    }
    add_triangle(std::ranges::find(corners_, false, &Corner::is_cut)->after);
  }

 private:
  struct Corner {
    int vertex, before, after;
    int round = 0;
    bool is_cut = false;
  };

  [[nodiscard]] Vec3 point(int corner) const { return mesh_.vertices[corners_[corner].vertex]; }
  [[nodiscard]] Corners ear_at(int tip) const {
    return {point(corners_[tip].before), point(tip), point(corners_[tip].after)};
  }
  [[nodiscard]] std::pair<int, int> turn_of(int corner) const {
    return {corners_[corner].round, corner == 0 ? count_of(corners_) : corner};
  }

  [[nodiscard]] bool is_convex(int tip) const {
    const Corners ear = ear_at(tip);
    return dot(area_vector(ear), normal_) > 1e-12 * std::pow(longest_edge(ear), 2);
  }

  /// If any corner lies in its triangle, a reflex one does.
  [[nodiscard]] bool is_ear(int tip) const {
    if (!is_convex(tip)) return false;
    const Corners ear = ear_at(tip);
    const Vec3 up = area_vector(ear);
    const auto may_meet = [&](const Bounds& box) {
      return std::ranges::all_of(std::array{0, 1, 2}, [&](int side) {
        const Vec3 inward = cross(up, ear[(side + 1) % 3] - ear[side]);
        Vec3 deepest;
        for (int axis = 0; axis < 3; ++axis)
          deepest[axis] = inward[axis] > 0 ? box.upper[axis] : box.lower[axis];
        return dot(deepest - ear[side], inward) > -2e-9 * dot(up, up);
      });
    };
    bool is_empty = true;
    tree_.search([&](int node) { return is_empty && may_meet(tree_.nodes()[node].box); },
                 [&](int item) {
                   const Vec3 other = point(reflex_[item]);
                   if (!corners_[reflex_[item]].is_cut && std::ranges::count(ear, other) == 0 &&
                       may_meet({other, other}))
                     is_empty = false;
                 });
    return is_empty;
  }

  void add_triangle(int tip) {
    const Corner& corner = corners_[tip];
    mesh_.triangles.push_back({corners_[corner.before].vertex, corner.vertex, corners_[corner.after].vertex});
  }

  SurfaceMesh& mesh_;
  int left_;
  std::vector<Corner> corners_;
  Vec3 normal_;
  std::vector<int> reflex_;
  BoxTree tree_;
  std::set<std::pair<int, int>> waiting_;
};

}  // namespace

void add_polygon(SurfaceMesh& mesh, std::span<const int> vertices) {
  if (vertices.size() == 3) mesh.triangles.push_back({vertices[0], vertices[1], vertices[2]});
  if (vertices.size() > 3) EarClipper(mesh, vertices).run();
}

}  // namespace fieldline
