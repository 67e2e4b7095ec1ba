#include "geometry/bodies/facet.hpp"

#include <deque>

#include "fieldline/base/lists.hpp"

namespace fieldline {

Facet::Facet(const std::vector<Vec3>& vertices, const Triangle& corners, double rounding)
    : vertices_(vertices),
      normal_(unit_normal({vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]})),
      rounding_(rounding) {
  for (const int corner : corners) add_place(corner, vertices[corner] - vertices[corners[0]]);
  add_triangle(0, 1, 2);
}

int Facet::add_place(int point, Vec3 place) {
  local_.emplace(point, count_of(points_));
  points_.push_back(point);
  places_.push_back(place - dot(place, normal_) * normal_);
  return count_of(points_) - 1;
}

double Facet::offset(int a, int b, int c) const {
  return dot(cross(normalized(places_[b] - places_[a]), places_[c] - places_[a]), normal_);
}

int Facet::apex_of(int a, int b) const {
  const auto found = apexes_.find({a, b});
  return found == apexes_.end() ? -1 : found->second;
}

void Facet::add_triangle(int a, int b, int c) {
  apexes_[{a, b}] = c;
  apexes_[{b, c}] = a;
  apexes_[{c, a}] = b;
  unchecked_.insert(unchecked_.end(), {{a, b}, {b, c}, {c, a}});
}

void Facet::remove_triangle(int a, int b, int c) {
  for (const Pair& edge : {Pair{a, b}, {b, c}, {c, a}}) apexes_.erase(edge);
}

void Facet::split_edge(int a, int b, int middle) {
  for (const auto& [from, to] : {Pair{a, b}, {b, a}})
    if (const int apex = apex_of(from, to); apex >= 0) {
      remove_triangle(from, to, apex);
      add_triangle(from, middle, apex);
      add_triangle(middle, to, apex);
    }
}

/// Unless the two triangles of the edge make no convex quadrangle.
bool Facet::flip(int a, int b) {
  const int left = apex_of(a, b), right = apex_of(b, a);
  if (!(offset(right, left, a) > rounding_ && offset(left, right, b) > rounding_)) return false;
  remove_triangle(a, b, left);
  remove_triangle(b, a, right);
  add_triangle(a, right, left);
  add_triangle(b, left, right);
  return true;
}

void Facet::restore_delaunay() {
  while (!unchecked_.empty()) {
    const Pair edge = unchecked_.back();
    unchecked_.pop_back();
    const auto angle_at = [&](int apex) {
      const Vec3 u = places_[edge.first] - places_[apex], v = places_[edge.second] - places_[apex];
      return std::atan2(norm(cross(u, v)), dot(u, v));
    };
    const int left = apex_of(edge.first, edge.second), right = apex_of(edge.second, edge.first);
    if (left >= 0 && right >= 0 && !segments_.contains(std::minmax(edge.first, edge.second)) &&
        angle_at(left) + angle_at(right) > pi + 1e-6)
      flip(edge.first, edge.second);
  }
}

void Facet::add_to_side(int side, std::vector<int> points) {
  const int end = (side + 1) % 3;
  const Vec3 start = places_[side], way = places_[end] - start;
  const auto fraction = [&](int point) {
    return dot(vertices_[point] - vertices_[points_[side]], way) / dot(way, way);
  };
  // Both triangles of an edge must find the same order.
  const int sign = points_[side] < points_[end] ? 1 : -1;
  std::ranges::sort(points, {}, [&](int point) { return std::pair(fraction(point), sign * point); });
  for (int last = side; const int point : points) {
    const int added = add_place(point, start + fraction(point) * way);
    split_edge(std::exchange(last, added), end, added);
    restore_delaunay();
  }
}

void Facet::add_inside(int point) {
  if (local_.contains(point)) return;
  const int added = add_place(point, vertices_[point] - vertices_[points_[0]]);
  Triangle best{};  // begins with the edge that is nearest
  double depth = -Bounds::infinity;
  for (const auto& [edge, c] : apexes_) {
    const double nearest = offset(edge.first, edge.second, added);
    if (nearest > depth && nearest <= offset(edge.second, c, added) &&
        nearest <= offset(c, edge.first, added)) {
      depth = nearest;
      best = {edge.first, edge.second, c};
    }
  }
  if (depth < rounding_) {
    split_edge(best[0], best[1], added);
  } else {
    for (int k = 0; k < 3; ++k) add_triangle(best[k], best[(k + 1) % 3], added);
  }
  restore_delaunay();
}

/// By flipping the edges that cross it (S. W. Sloan, Computers & Structures 47 (1993) 441).
bool Facet::recover(int from, int to) {
  if (from == to || apexes_.contains({from, to}) || apexes_.contains({to, from})) {
    segments_.insert(std::minmax(from, to));
    return true;
  }
  for (int other = 0; other < count_of(places_); ++other)
    if (std::abs(offset(from, to, other)) <= rounding_ &&
        dot(places_[other] - places_[from], places_[other] - places_[to]) < 0)
      return recover(from, other) && recover(other, to);
  const auto crosses = [&](int a, int b) {
    return a != from && a != to && b != from && b != to && offset(from, to, a) * offset(from, to, b) < 0 &&
           offset(a, b, from) * offset(a, b, to) < 0;
  };
  std::deque<Pair> crossing;
  for (const auto& [edge, apex] : apexes_)
    if (edge.first < edge.second && crosses(edge.first, edge.second)) crossing.push_back(edge);
  for (std::size_t tries = 100 + 4 * crossing.size() * crossing.size(); !crossing.empty() && tries > 0;
       --tries) {
    const auto [a, b] = crossing.front();
    crossing.pop_front();
    const int left = apex_of(a, b), right = apex_of(b, a);
    if (left < 0 || right < 0 || segments_.contains(std::minmax(a, b))) return false;
    if (!flip(a, b))
      crossing.emplace_back(a, b);
    else if (crosses(left, right))
      crossing.emplace_back(left, right);
  }
  segments_.insert(std::minmax(from, to));
  return apexes_.contains({from, to});
}

bool Facet::add_segment(int from, int to) {
  const bool is_there = recover(local_.at(from), local_.at(to));
  restore_delaunay();
  return is_there;
}

std::vector<Triangle> Facet::triangles() const {
  std::vector<Triangle> all;
  for (const auto& [edge, apex] : apexes_) {
    const Triangle triangle{points_[edge.first], points_[edge.second], points_[apex]};
    // At a sharp corner one point may lie on two sides.
    if (edge.first < std::min(edge.second, apex) && std::set(triangle.begin(), triangle.end()).size() == 3)
      all.push_back(triangle);
  }
  return all;
}

}  // namespace fieldline
