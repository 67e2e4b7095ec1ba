// Finds the near pairs in a tree of the test triangles. A sphere is a centroid and a radius. A node has the
// two corners of the box of its centroids and their largest radius, and as links its first child (or 0) and
// its range of the spheres.

/// The distance from a centroid within which the far rule does not suffice; see Accuracy::Reach.
FL_INLINE scalar reach_of(scalar radius, FL_GLOBAL const scalar* search) {
  return search[SEARCH_RADII] * radius + (radius > search[SEARCH_LARGEST_RADIUS] ? search[SEARCH_BEYOND] : 0);
}

FL_INLINE int is_near(Point between, scalar radius, scalar other_radius, FL_GLOBAL const scalar* search) {
  const scalar limit = search[SEARCH_MARGIN] + reach_of(larger(radius, other_radius), search) +
                       FL_CONSTANT(OTHER_RADIUS_FRACTION) * smaller(radius, other_radius);
  return point_dot(between, between) < limit * limit;
}

/// Shell's method, which is quick on the sorted runs that the tree gives.
FL_INLINE void sort_ascending(FL_GLOBAL int* values, int count) {
  int gap = 1;
  while (gap < count / 9) gap = 3 * gap + 1;
  for (; gap > 0; gap /= 3)
    for (int k = gap; k < count; ++k) {
      const int value = values[k];
      int place = k;
      for (; place >= gap && values[place - gap] > value; place -= gap) values[place] = values[place - gap];
      values[place] = value;
    }
}

/// Without `near_tests`, this counts the pairs of trial position j into near_starts[j + 1]. With it, it lists
/// them from near_starts[j] on.
FL_KERNEL void find_near(FL_GLOBAL const scalar* search, FL_GLOBAL const scalar* nodes,
                         FL_GLOBAL const int* links, FL_PARAMETER(BoundingSpheres, tests),
                         FL_PARAMETER(BoundingSpheres, trials), int is_upper, FL_GLOBAL int* near_starts,
                         FL_GLOBAL int* near_tests) {
  FL_UNPACK(BoundingSpheres, tests);
  FL_UNPACK(BoundingSpheres, trials);
  const int64 own = FL_GLOBAL_ID(0);
  if (own >= trials.count) return;
  const int j = trials.positions[own];
  const Point center = point_step(load_point(trials.spheres + 4 * own), 1, load_point(search + SEARCH_SHIFT));
  const scalar radius = trials.spheres[4 * own + 3];
  FL_GLOBAL int* const list = near_tests ? near_tests + near_starts[j] : near_tests;
  int stack[32];  // a balanced tree of 2^31 triangles is no deeper
  int depth = 1, found = 0;
  stack[0] = 0;
  while (depth > 0) {
    const int64 node = stack[--depth];
    FL_GLOBAL const scalar* const box = nodes + 7 * node;
    const Point closest =
        make_point(smaller(larger(center.x, box[0]), box[3]), smaller(larger(center.y, box[1]), box[4]),
                   smaller(larger(center.z, box[2]), box[5]));
    if (!is_near(point_difference(closest, center), box[6], radius, search)) continue;
    if (links[3 * node] != 0) {
      stack[depth++] = links[3 * node] + 1;
      stack[depth++] = links[3 * node];
      continue;
    }
    for (int64 k = links[3 * node + 1]; k < links[3 * node + 2]; ++k) {
      if (is_upper && tests.positions[k] > j) continue;
      if (!is_near(point_difference(load_point(tests.spheres + 4 * k), center), tests.spheres[4 * k + 3],
                   radius, search))
        continue;
      if (list) list[found] = tests.positions[k];
      ++found;
    }
  }
  if (list)
    sort_ascending(list, found);
  else
    near_starts[j + 1] = found;
}
