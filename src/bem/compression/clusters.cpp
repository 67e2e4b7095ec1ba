#include "bem/compression/clusters.hpp"

#include "bem/assembly/programs.hpp"
#include "bem/spaces/layout.hpp"

namespace fieldline::bem {
namespace {

/// Far clusters lie at least this many radii from a cluster's centre.
constexpr double separation = 2;

struct Entry {
  Vec3 center;
  int item;
};

Vec3 longest_axis(std::span<const Entry> entries) {
  const std::size_t step = 1 + entries.size() / 512;
  Vec3 sum;
  std::array<Vec3, 3> moments{};
  for (std::size_t n = 0; n < entries.size(); n += step) {
    const Vec3 offset = entries[n].center - entries[0].center;
    sum = sum + offset;
    for (int k = 0; k < 3; ++k) moments[k] = moments[k] + offset[k] * offset;
  }
  for (int k = 0; k < 3; ++k)
    moments[k] = moments[k] - sum[k] / static_cast<double>(pieces(entries.size(), step)) * sum;
  Vec3 axis = std::ranges::max(moments, {}, [](Vec3 row) { return dot(row, row); });
  for (int power = 0; power < 2 && norm(axis) > 0; ++power) {
    axis = normalized(axis);
    axis = {dot(moments[0], axis), dot(moments[1], axis), dot(moments[2], axis)};
  }
  // Slightly tilted, so that a row of a regular mesh is cut at one place and not at random.
  return axis + 1e-4 * Vec3{axis.y, axis.z, axis.x} + 1e-7 * Vec3{axis.z, axis.x, axis.y};
}

void halve(std::span<Entry> all, std::span<const int> starts) {
  if (starts.size() <= 2) return;
  const std::span entries = all.subspan(starts.front(), starts.back() - starts.front());
  const std::size_t half = (starts.size() - 1) / 2;
  const Vec3 axis = longest_axis(entries);
  std::ranges::nth_element(entries, all.begin() + starts[half], {},
                           [&](const Entry& entry) { return dot(entry.center, axis); });
#pragma omp task if (entries.size() > 4096)
  halve(all, starts.first(half + 1));
  halve(all, starts.subspan(half));
}

/// Nearly the smallest, by a few steps from the middle toward the ball that reaches farthest.
Ball enclose(std::span<const Ball> balls) {
  Bounds bounds;
  for (const Ball& ball : balls) bounds.add(ball.center);
  Ball best{{}, Bounds::infinity};
  Vec3 center = bounds.center();
  const int steps = balls.size() <= 1024 ? 8 : 1;  // each is a pass over all balls
  for (int step = 0; step < steps; ++step) {
    Ball farthest{center};
    for (const Ball& ball : balls)
      if (const double reach = distance(center, ball.center) + ball.radius; reach > farthest.radius)
        farthest = {ball.center, reach};
    if (farthest.radius < best.radius) best = {center, farthest.radius};
    center = center + (farthest.center - center) / (10 + 3 * step);
  }
  return best;
}

void inherit_gaps(const ClusterTree& tree, std::vector<double>& gaps) {
  for (int parent = 0; parent < count_of(gaps); ++parent)
    for (int k = 0, first = tree.clusters[parent].children; first != 0 && k < 2; ++k)
      gaps[first + k] = std::min(
          gaps[first + k],
          gaps[parent] - distance(tree.clusters[parent].ball.center, tree.clusters[first + k].ball.center));
}

/// An upper bound on the distance between the nearest items of two trees.
double nearest_leaves(const ClusterTree& test, const ClusterTree& trial) {
  if (&test == &trial) return 0;
  std::array<const ClusterTree::Cluster*, 2> pair{test.clusters.data(), trial.clusters.data()};
  for (int side = 0; pair[0]->children != 0 || pair[1]->children != 0; side = 1 - side) {
    if (pair[side]->children == 0) continue;
    const ClusterTree::Cluster* const first = &(side == 0 ? test : trial).clusters[pair[side]->children];
    const Vec3 other = pair[1 - side]->ball.center;
    pair[side] =
        distance(first[0].ball.center, other) < distance(first[1].ball.center, other) ? first : first + 1;
  }
  return distance(pair[0]->ball.center, pair[1]->ball.center) + pair[0]->ball.radius + pair[1]->ball.radius;
}

Lists gather(const std::vector<int>& keys, int key_count, const std::vector<int>& values) {
  Lists lists = invert(keys, key_count);
  for (int& item : lists.items) item = values[item];
  return lists;
}

}  // namespace

std::vector<int> present_balls(std::span<const Ball> balls) {
  return indices_where(count_of(balls), [&](int item) { return !(balls[item].radius < 0); });
}

void order_by_halving(std::span<int> items, std::span<const int> starts, std::span<const Ball> balls) {
  std::vector<Entry> entries = transformed(items, [&](int item) { return Entry{balls[item].center, item}; });
#pragma omp parallel if (items.size() > 4096)
#pragma omp single
  halve(entries, starts);
  std::ranges::transform(entries, items.begin(), &Entry::item);
}

std::vector<Ball> supports_of(const Space& space) {
  const Layout& layout = space.layout();
  std::vector<Ball> balls(space.size());
#pragma omp parallel for
  for (int function = 0; function < space.size(); ++function) {
    const auto for_each_vertex = [&](auto&& visit) {
      for (const int use : layout.function_corners[function])
        for (int place = 0; place < 3; ++place) visit(layout.vertices[layout.corners[use / 3 * 4 + place]]);
    };
    Vec3 sum;
    for_each_vertex([&](Vec3 vertex) { sum = sum + vertex; });
    Ball& ball =
        balls[function] = {sum / std::max(3.0 * count_of(layout.function_corners[function]), 1.0), -1};
    for_each_vertex([&](Vec3 vertex) { ball.radius = std::max(ball.radius, distance(vertex, ball.center)); });
  }
  return balls;
}

ClusterTree::ClusterTree(std::span<const Ball> items) : order(present_balls(items)), slots(items.size(), -1) {
  std::vector<int> starts(leaf_count() + 1);
  for (int leaf = 0; leaf <= leaf_count(); ++leaf) starts[leaf] = std::min(leaf * LEAF, count_of(order));
  order_by_halving(order, starts, items);
  std::vector<Ball> ordered(order.size());
  for (int slot = 0; slot < count_of(order); ++slot) {
    slots[order[slot]] = slot;
    ordered[slot] = items[order[slot]];
    has_only_points = has_only_points && ordered[slot].radius == 0;
  }
  clusters.push_back({{}, 0, count_of(order)});
  for (int c = 0; c < count_of(clusters); ++c) {
    const int begin = clusters[c].begin, end = clusters[c].end,
              middle = begin + pieces<int>(end - begin, LEAF) / 2 * LEAF;
    if (middle == begin) continue;
    clusters[c].children = count_of(clusters);
    clusters.insert(clusters.end(), {{{}, begin, middle}, {{}, middle, end}});
  }
#pragma omp parallel for schedule(dynamic)
  for (Cluster& cluster : clusters)
    cluster.ball = enclose(std::span(ordered).subspan(cluster.begin, cluster.end - cluster.begin));
  // What is far from a cluster must be far from its children.
  for (int c = count_of(clusters) - 1; c >= 0; --c)
    for (int k = 0; clusters[c].children != 0 && k < 2; ++k) {
      Ball& ball = clusters[c].ball;
      const Ball& child = clusters[clusters[c].children + k].ball;
      ball.radius = std::max(ball.radius, child.radius + distance(ball.center, child.center) / separation);
    }
}

int ClusterTree::leaf_count() const { return pieces<int>(count_of(order), LEAF); }

Partition make_partition(const ClusterTree& test, const ClusterTree& trial, Complex wavenumber,
                         double faintest) {
  Partition partition{{},
                      {},
                      std::vector(test.clusters.size(), Bounds::infinity),
                      std::vector(trial.clusters.size(), Bounds::infinity)};
  const double largest_radius = largest_phase / std::abs(wavenumber);
  std::vector<int> near_tests, near_trials, far_tests, far_trials;
  std::vector<std::array<int, 2>> pending{{0, 0}};
  const double nearest = wavenumber.imag() > 0 ? nearest_leaves(test, trial) : 0;
  while (!pending.empty()) {
    const auto [t, s] = pending.back();
    pending.pop_back();
    const ClusterTree::Cluster &a = test.clusters[t], &b = trial.clusters[s];
    const double between = distance(a.ball.center, b.ball.center);
    const auto [smaller, larger] = std::minmax(a.ball.radius, b.ball.radius);
    if (wavenumber.imag() * (between - smaller - larger - nearest) > faintest) continue;
    const bool is_own_skeleton = test.has_only_points && a.children == 0 && wavenumber.imag() == 0;
    if (between > separation * larger + smaller &&
        (is_own_skeleton ? b.ball.radius : larger) <= largest_radius) {
      far_tests.push_back(t);
      far_trials.push_back(s);
      partition.test_gaps[t] = std::min(partition.test_gaps[t], between - b.ball.radius);
      partition.trial_gaps[s] = std::min(partition.trial_gaps[s], between - a.ball.radius);
    } else if (a.children == 0 && b.children == 0) {
      near_tests.push_back(a.begin / LEAF);
      near_trials.push_back(b.begin / LEAF);
    } else {
      // The larger is split, or both, so that a tree against itself gives a symmetric partition.
      const int rows = a.children != 0 && (b.children == 0 || a.ball.radius == larger) ? 2 : 1;
      const int columns = b.children != 0 && (a.children == 0 || b.ball.radius == larger) ? 2 : 1;
      for (int k = rows * columns - 1; k >= 0; --k)
        pending.push_back({rows == 2 ? a.children + k / columns : t, columns == 2 ? b.children + k % 2 : s});
    }
  }
  partition.near = gather(near_tests, test.leaf_count(), near_trials);
  for (int leaf = 0; leaf < test.leaf_count(); ++leaf)
    std::sort(partition.near.items.begin() + partition.near.starts[leaf],
              partition.near.items.begin() + partition.near.starts[leaf + 1]);
  partition.far = gather(far_tests, count_of(test.clusters), far_trials);
  inherit_gaps(test, partition.test_gaps);
  inherit_gaps(trial, partition.trial_gaps);
  return partition;
}

}  // namespace fieldline::bem
