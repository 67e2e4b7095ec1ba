#include "bem/assembly/near_pairs.hpp"

#include <limits>

#include "fieldline/base/error.hpp"

namespace fieldline::bem {

NearPairs find_near_pairs(const Device& device, const Layout& test, const Layout& trial,
                          const Accuracy::Reach& reach, bool is_upper) {
  const Vec3 shift = trial.bounds.center() - test.bounds.center();
  const double extent = norm(shift) + test.bounds.diagonal() + trial.bounds.diagonal();
  const auto search = device.upload_as<float>(std::array{shift.x, shift.y, shift.z, 2e-7 * extent,
                                                         reach.radii, std::min(reach.largest_radius, extent),
                                                         std::min(reach.beyond, extent)});
  const auto nodes = device.upload(test.tree.nodes), test_spheres = device.upload(test.tree.spheres);
  const auto links = device.upload(test.tree.links), test_positions = device.upload(test.tree.positions);
  const auto trial_spheres = &test == &trial ? test_spheres : device.upload(trial.tree.spheres);
  const auto trial_positions = &test == &trial ? test_positions : device.upload(trial.tree.positions);
  const auto kernel =
      device.kernel<void(In<float>, In<float>, In<int>, In<float>, In<int>, In<float>, In<int>, int, int,
                         Out<int>, Out<int>)>(setup_program(), "find_near", {Precision::float32});

  NearPairs pairs{device.zeros<int>(trial.count() + 1), {}};
  const auto launch = [&] {
    kernel(Grid::covering(trial.count(), 32), search, nodes, links, test_spheres, test_positions,
           trial_spheres, trial_positions, trial.count(), is_upper ? 1 : 0, pairs.starts, pairs.tests);
  };
  launch();
  std::vector<int> starts = pairs.starts.download();
  const std::int64_t total = std::accumulate(starts.begin(), starts.end(), std::int64_t{0});
  if (total >= std::numeric_limits<int>::max())
    throw InputError(
        "{} pairs of triangles are near, past the limit of 2^31; refine the largest triangles or raise the "
        "tolerance",
        total);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  pairs.starts.write(starts);
  pairs.tests = device.allocate<int>(total);
  if (total > 0) launch();
  return pairs;
}

}  // namespace fieldline::bem
