#include "fieldline/particles/neighbors.hpp"

#include <random>

#include "support.hpp"

namespace fieldline {
namespace {

FIELDLINE_DEVICE_SUITE(Neighbors);

using Pairs = std::vector<std::pair<int, int>>;

std::vector<Vec3> cloud(int count, double low, double high, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<Vec3> points(count);
  // On a fine binary lattice, so that floats hold them too and distances have no rounding to speak of.
  for (Vec3& point : points)
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = std::round(256 * std::uniform_real_distribution(low, high)(random)) / 256;
  return points;
}

Pairs brute_force(std::span<const Vec3> of, std::span<const Vec3> among, double radius, const Space& space) {
  Pairs pairs;
  for (int i = 0; i < count_of(of); ++i)
    for (int j = 0; j < count_of(among); ++j) {
      Vec3 apart = of[i] - among[j];
      if (space.dimensions == 2) apart.z = 0;
      for (int axis = 0; axis < 3; ++axis)
        if (space.is_periodic[axis])
          apart[axis] = std::remainder(apart[axis], space.box.upper[axis] - space.box.lower[axis]);
      if (dot(apart, apart) <= radius * radius && &of[i] != &among[j]) pairs.emplace_back(i, j);
    }
  return pairs;
}

void expect_exact_pairs(const Device& device, const std::vector<Vec3>& points, double radius,
                        const Space& space = {}) {
  const NeighborPairs found = neighbor_pairs(device, points, radius, space);
  const std::vector<int> first = found.first.download(), second = found.second.download();
  Pairs pairs, expected = brute_force(points, points, radius, space);
  for (std::size_t n = 0; n < first.size(); ++n) pairs.emplace_back(first[n], second[n]);
  std::sort(pairs.begin(), pairs.end());
  std::erase_if(expected, [](const auto& pair) { return pair.first > pair.second; });
  EXPECT_TRUE(pairs == expected) << pairs.size() << " pairs, not " << expected.size();
}

TEST_P(Neighbors, ListsWithinAndBetweenArraysAreThoseOfBruteForce) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 40; ++trial) {
    Space space{2 + trial % 2, {}, {{-1, -1, -1}, {}}};
    for (int axis = 0; axis < 3; ++axis) {
      space.is_periodic[axis] = random() % 2 == 0;
      space.box.upper[axis] = -0.75 + 0.25 * static_cast<double>(random() % 12);
    }
    const double radius = static_cast<double>(1 + random() % 8) / 8;
    ParticleDomain domain(device(), radius, space, trial % 4 < 2 ? Precision::float64 : Precision::float32);
    const std::map<std::string, std::vector<Vec3>> points{
        {"a", cloud(static_cast<int>(random() % 200), -3, 2, trial)},
        {"b", cloud(trial < 2 ? 0 : static_cast<int>(random() % 100), -1, 3, trial + 100)}};
    for (const auto& [name, positions] : points) domain.add(name, positions);
    const Neighborhood neighborhood = domain.sort_into_cells();
    for (const auto& [of, among] : {std::pair{"a", "a"}, {"a", "b"}, {"b", "a"}}) {
      const NeighborLists lists = neighborhood.lists(of, among);
      const std::vector<std::int64_t> starts = lists.starts.download();
      const std::vector<int> found = lists.indices.download(), own = domain[of].integers("id").download(),
                             other = domain[among].integers("id").download();
      Pairs pairs;
      for (std::size_t i = 0; i < own.size(); ++i)
        for (std::int64_t n = starts[i]; n < starts[i + 1]; ++n) pairs.emplace_back(own[i], other[found[n]]);
      std::sort(pairs.begin(), pairs.end());
      EXPECT_TRUE(pairs == brute_force(points.at(of), points.at(among), radius, space))
          << trial << of << among;
    }
    expect_exact_pairs(device(), points.at("a"), radius, space);
  }
}

TEST_P(Neighbors, DistantPointsCostNoMemory) {
  for (const double distant : {1e3, 1e9, -1e300}) {
    std::vector<Vec3> points = cloud(400, -0.3, 0.3);
    points.insert(points.end(), {{distant, distant, distant}, {distant + 0.0625, distant, distant}});
    expect_exact_pairs(device(), points, 0.1);
    ParticleDomain domain(device(), 0.1);
    domain.add("all", points);
    EXPECT_THAT(domain.sort_into_cells().cells("all").ids.size(),
                testing::AllOf(testing::Gt(100), testing::Le(402)));
  }
}

TEST_P(Neighbors, ACloudFarFromTheOriginKeepsItsCellsInSinglePrecision) {
  const std::vector<Vec3> points = cloud(400, -8001, -8000);
  ParticleDomain domain(device(), 0.125, {}, Precision::float32);
  domain.add("all", points);
  const Neighborhood found = domain.sort_into_cells();
  EXPECT_GT(found.cells("all").ids.size(), 200);
  EXPECT_EQ(found.lists("all", "all").indices.size(), brute_force(points, points, 0.125, {}).size());
}

TEST_P(Neighbors, ThousandsMayShareACellOrAPlace) {
  const std::vector<Vec3> heap(3000, {-5, 2, 1});
  EXPECT_EQ(neighbor_pairs(device(), heap, 1e-3).first.size(), 3000 * 2999 / 2);
  expect_exact_pairs(device(), cloud(700, 0, 0.03), 0.03);
  expect_exact_pairs(device(), {}, 1);
  expect_exact_pairs(device(), {{1, 2, 3}}, 1);
}

TEST_P(Neighbors, SmallPeriodicBoxesGiveEachPairOnce) {
  for (const double radius : {0.3, 0.45, 0.5, 0.8, 3.0})
    expect_exact_pairs(device(), cloud(150, -40, 40), radius,
                       {3, {true, true, true}, {{0, 0, 0}, {1, 1, 1}}});
}

TEST_P(Neighbors, SortingKeepsPropertiesWithTheirParticlesAndListsTheCells) {
  const std::vector<Vec3> points{{2.5, 0, 0}, {0, 0, 0}, {2.25, 0, 0}, {0.5, 1.5, 0}};
  ParticleDomain domain(device(), 1, {2});
  const Reals mass = domain.add("fluid", points).add_reals("mass", std::vector{1.0, 2.0, 3.0, 4.0});
  domain["fluid"].add_integers("phase", std::vector{5, 6, 7, 8});
  const Neighborhood neighborhood = domain.sort_into_cells();
  const Cells& cells = neighborhood.cells("fluid");
  using testing::ElementsAre;
  EXPECT_THAT(mass.download(), ElementsAre(2, 1, 3, 4));
  EXPECT_THAT(domain["fluid"].reals("x").download(), ElementsAre(0, 2.5, 2.25, 0.5));
  EXPECT_THAT(domain["fluid"].integers("phase").download(), ElementsAre(6, 5, 7, 8));
  EXPECT_THAT(cells.ids.download(), ElementsAre(0, 2, neighborhood.cells_along_axes()[0]));
  EXPECT_THAT(cells.starts.download(), ElementsAre(0, 1, 3, 4));
  EXPECT_THAT(cells.counts.download(), ElementsAre(1, 2, 1));
  EXPECT_THAT(cells.of_particle.download(), ElementsAre(0, 1, 1, 2));
}

TEST_P(Neighbors, BadInputIsNamed) {
  std::vector<Vec3> points = cloud(9000, 0, 1);
  points[8123].y = NAN;
  EXPECT_ERROR(neighbor_pairs(device(), points, 0.01), InputError,
               "y of the particle 8123 of 'points' is nan");
  points[8123].y = INFINITY;
  EXPECT_ERROR(neighbor_pairs(device(), points, 0.01), InputError, "must be finite");
  EXPECT_ERROR(neighbor_pairs(device(), {}, NAN), InputError, "radius");
  EXPECT_ERROR(neighbor_pairs(device(), {}, 1, {3, {false, true, false}}), InputError, "y is periodic");
  ParticleDomain domain(device(), 1);
  ParticleArray& array = domain.add("fluid", cloud(3, 0, 1));
  EXPECT_ERROR(domain["walls"], InputError, "no array 'walls' among [fluid]");
  EXPECT_ERROR(array.add_reals("id"), InputError, "already");
  EXPECT_ERROR(array.add_reals("mass", std::vector{1.0}), InputError, "1 values for 3 particles");
}

}  // namespace
}  // namespace fieldline
