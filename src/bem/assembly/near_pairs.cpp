#include "bem/assembly/near_pairs.hpp"

#include <limits>

#include "fieldline/base/error.hpp"

namespace fieldline::bem {

Host::IndexLists find_near_pairs(const Device& device, const Layout& test, const Layout& trial,
                                 const Accuracy::Reach& reach, bool is_upper) {
  const Vec3 shift = trial.bounds.center() - test.bounds.center();
  const double extent = norm(shift) + test.bounds.diagonal() + trial.bounds.diagonal();
  const double margin = 2e-7 * extent;  // covers the rounding of centroids to single precision
  const auto search = device.upload_as<float>(std::array{shift.x, shift.y, shift.z, margin, reach.radii,
                                                         std::min(reach.largest_radius, extent),
                                                         std::min(reach.beyond, extent)});
  const auto upload_spheres = [&](const Layout& layout) {
    return Host::BoundingSpheres{device.upload(layout.tree.spheres), device.upload(layout.tree.positions),
                                 layout.count()};
  };
  const Host::BoundingSpheres tests = upload_spheres(test),
                              trials = &test == &trial ? tests : upload_spheres(trial);
  const Reals nodes = device.upload(test.tree.nodes);
  const auto links = device.upload(test.tree.links);
  const KernelSet kernels(device, setup_program(), {Precision::float32});

  Host::IndexLists pairs{device.zeros<int>(trial.count() + 1), {}};
  const auto launch = [&] {
    kernels.launch("find_near", Grid::covering(trial.count(), 32), search, nodes, links, tests, trials,
                   is_upper, pairs.starts, pairs.items);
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
  pairs.items = device.allocate<int>(total);
  if (total > 0) launch();
  return pairs;
}

}  // namespace fieldline::bem
