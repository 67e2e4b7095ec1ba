// Surfaces and images as cells and links.

#include "fieldline/lbm/domain.hpp"

#include <random>

#include "base/spectrum.hpp"
#include "fieldline/geometry/shapes.hpp"
#include "geometry/edges.hpp"
#include "geometry/holes.hpp"
#include "geometry/voxelize.hpp"
#include "support.hpp"

namespace fieldline::lbm {
namespace {

/// Its centres have whole coordinates, from -8 to 8.
Domain around(const SurfaceMesh& obstacle, int q = 27) {
  DomainBuilder builder(VelocitySet(q), {{{17, 17, 17}, 1, {-8.5, -8.5, -8.5}}, true});
  builder.add_obstacle(obstacle, builder.add_patch(Condition::wall));
  return std::move(builder).finish();
}

TEST(Voxeliser, LinksEndOnTheSurface) {
  const Vec3 center{0.3, -0.2, 0.1};
  const Domain domain = around(mesh_shape(Sphere{center, 5.2}, 0.5));
  EXPECT_NEAR(17 * 17 * 17 - count_open(domain.fluid), 4 * pi / 3 * std::pow(5.2, 3), 12);
  ASSERT_GT(domain.crossings.size(), 3000);
  for (const Crossing& crossing : domain.crossings) {
    ASSERT_NEAR(distance(domain.place_of(crossing), center), 5.2, 0.01);
    ASSERT_GT(dot(crossing.unit_normal(), normalized(center - domain.place_of(crossing))), 0.99);
  }
}

TEST(Voxeliser, VerticesEdgesAndFacesOnCentresLeaveNoStreaksOrLeaks) {
  SurfaceMesh octahedron = octahedral_sphere(0);
  for (Vec3& vertex : octahedron.vertices) vertex = 5 * vertex;
  for (const bool is_box : {false, true}) {
    const Domain domain = around(is_box ? mesh_shape(Box{{-5, -5, -5}, {5, 5, 5}}, 3) : octahedron);
    for (std::int64_t n = 0; n < domain.grid().cell_count(); ++n) {
      const Index3 cell = domain.grid().cell_at(n);
      const std::array away{std::abs(cell[0] - 8), std::abs(cell[1] - 8), std::abs(cell[2] - 8)};
      const int size = is_box ? std::ranges::max(away) : away[0] + away[1] + away[2];
      ASSERT_EQ(domain.fluid.is_open(cell), size > 5) << is_box << ' ' << n;
      // Otherwise the link's force would be missing from the obstacle's.
      for (int i = 1; size == 6 && i < 27; ++i)
        ASSERT_TRUE(domain.fluid.is_open(cell + domain.velocities[i]) ||
                    domain.crossing_of(cell, i) != nullptr)
            << is_box << ' ' << n << ' ' << i;
    }
  }
}

TEST(Voxeliser, LinksPassAllEdgesOfABoxButNotWhereAnotherSurfaceMeetsOne) {
  const auto blocked_between_fluid = [](int q, const std::vector<Box>& obstacles) {
    DomainBuilder builder(VelocitySet(q), {{{17, 17, 17}, 1, {-8.5, -8.5, -8.5}}, true});
    for (const Box& box : obstacles)
      builder.add_obstacle(mesh_shape(box, 3), builder.add_patch(Condition::wall));
    const Domain domain = std::move(builder).finish();
    return std::ranges::count_if(domain.crossings, [&](const Crossing& link) {
      return domain.fluid.is_open(domain.grid().cell_at(link.cell) + domain.velocities[link.direction]);
    });
  };
  const Box box{{-3.5, -3.5, -3.5}, {0.5, 0.5, 0.5}};
  for (const int q : {15, 19, 27}) EXPECT_EQ(blocked_between_fluid(q, {box}), 0) << q;
  const Box above{{0.5, 0.5, -3.5}, {3.5, 3.5, 0.5}};
  EXPECT_EQ(blocked_between_fluid(19, {box, above}), 2 * 4);
  EXPECT_EQ(blocked_between_fluid(19, {above, box}), 2 * 4);

  // A baffle flush with a face, on the side where the box's own edge would be the one that is cut.
  DomainBuilder builder(VelocitySet(19), {{{17, 17, 17}, 1, {-8.5, -8.5, -8.5}}, true});
  for (const Box& part : {box, Box{{-7.5, 0.5, -3.5}, {-3.5, 0.5, 0.5}}})
    builder.add_obstacle(mesh_shape(part, 3), builder.add_patch(Condition::wall));
  const Domain domain = std::move(builder).finish();
  EXPECT_NE(domain.crossing_of({4, 8, 6}, domain.velocities.find({1, 1, 0})), nullptr);
  EXPECT_EQ(domain.crossing_of({4, 5, 6}, domain.velocities.find({1, -1, 0})), nullptr);
}

TEST(Voxeliser, NoLinkPassesATiltedSheet) {
  std::mt19937 random(1);
  std::normal_distribution<double> any;
  for (int round = 0; round < 5; ++round) {
    const Placement placement{
        normalized({any(random), any(random), any(random)}), any(random), {}, {0.1, 0.2, 0.3}};
    SurfaceMesh sheet = mesh_shape(Box{{-20, -20, 0}, {20, 20, 0}}, 7);
    for (Vec3& vertex : sheet.vertices) vertex = placement.apply(vertex);
    const Domain domain = around(sheet, 19);
    const auto is_above = [&](const Index3& cell) {
      return placement.undo(domain.grid().center_of(cell)).z > 0;
    };
    for (std::int64_t n = 0; n < domain.grid().cell_count(); ++n)
      for (int i = 1; i < 19; ++i) {
        const Index3 cell = domain.grid().cell_at(n), other = cell + domain.velocities[i];
        if (!domain.fluid.is_open(cell) || !domain.fluid.is_open(other)) continue;
        ASSERT_EQ(domain.crossing_of(cell, i) != nullptr, is_above(cell) != is_above(other));
      }
  }
}

TEST(Voxeliser, ABodyOnAPeriodicFaceComesBackOnTheOther) {
  const auto solid_cells = [](double x) {
    DomainBuilder builder(VelocitySet(19), {{{12, 12, 12}, 1, {}, {true, true, true}}, true});
    builder.add_obstacle(mesh_shape(Sphere{{x, x, 6}, 4.3}, 1), builder.add_patch(Condition::wall));
    const Domain domain = std::move(builder).finish();
    return std::pair{count_open(domain.fluid), domain.crossings.size()};
  };
  EXPECT_EQ(solid_cells(1.2), solid_cells(6.2));
}

TEST(Holes, SmallOnesAreClosedAndTheMouthOfACupIsNot) {
  SurfaceMesh holed = mesh_shape(Sphere{{}, 1}, 0.2);
  holed.triangles.pop_back();
  EXPECT_THAT(close_holes(holed), testing::ElementsAre(testing::HasSubstr("hole")));
  EXPECT_EQ(find_openings(holed).open_edges, 0);

  const SurfaceMesh can = mesh_shape(Cylinder{{}, {0, 0, 1}, 1}, 0.3);
  SurfaceMesh cup = submesh(can, triangles_in(can, std::vector<std::string>{"side", "bottom"}));
  close_holes(cup);
  EXPECT_EQ(find_openings(cup).holes, 1);
  close_holes(cup, 3.0);
  EXPECT_EQ(find_openings(cup).holes, 0);
}

TEST(Percolation, IsThatOfAFloodFromBothFaces) {
  std::mt19937 random(2);
  for (int round = 0; round < 30; ++round) {
    const int axis = round % 3;
    Voxels pores({{7, 6, 5}}, false);
    pores.grid.is_periodic[(axis + 1) % 3] = round % 2 == 0;
    for (std::uint8_t& cell : pores.open) cell = random() % 5 < 2 ? 1 : 0;
    const auto flood = [&](int face) {
      Voxels wet(pores.grid, false);
      const auto enter = [&](const auto& self, const Index3& cell) -> void {
        if (!pores.is_open(cell) || wet.is_open(cell)) return;
        const Index3 inside = pores.grid.wrapped(cell).value_or(cell);
        wet.open[pores.grid.index_of(inside)] = 1;
        for (const Index3 step : {Index3{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})
          self(self, inside + step), self(self, inside - step);
      };
      for (std::int64_t n = 0; n < pores.grid.cell_count(); ++n)
        if (pores.grid.cell_at(n)[axis] == face) enter(enter, pores.grid.cell_at(n));
      return wet.open;
    };
    std::vector<std::uint8_t> both = flood(0);
    std::ranges::transform(both, flood(pores.grid.size[axis] - 1), both.begin(), std::bit_and());
    EXPECT_EQ(keep_percolating(pores, axis).open, both);
  }
}

TEST(Percolation, APeriodicClusterMustMeetItsOwnImage) {
  Voxels steps({{3, 4, 1}, 1, {}, {true, false, false}}, false);
  steps.open = {1, 1, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0};
  EXPECT_EQ(count_open(keep_percolating(steps, 0)), 0);
  steps.open[6] = 1;
  EXPECT_EQ(count_open(keep_percolating(steps, 0)), 6);
}

TEST(Spectrum, FindsAToneBetweenBins) {
  std::vector<double> samples(200);
  for (int n = 0; n < 200; ++n)
    samples[n] = 5 + 2 * std::sin(2 * pi * 0.0317 * n) + std::cos(2 * pi * 0.09 * n);
  const Tone tone = dominant_tone(samples).value_or(Tone{});
  EXPECT_NEAR(tone.frequency, 0.0317, 1e-5);
  EXPECT_NEAR(tone.amplitude, 2, 0.03);
  EXPECT_FALSE(dominant_tone(std::span(samples).first(40)));
}

}  // namespace
}  // namespace fieldline::lbm
