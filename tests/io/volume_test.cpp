// Meshes of tetrahedra: reading, checking, refining and searching them.

#include "base/quadrature.hpp"
#include "fieldline/geometry/volume_query.hpp"
#include "fieldline/io/volume_file.hpp"
#include "geometry/volume/refine_volume.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

VolumeMesh read(const std::filesystem::path& path) {
  Warnings warnings;
  VolumeMesh mesh = read_volume(path, warnings);
  EXPECT_THAT(warnings, testing::IsEmpty());
  return mesh;
}

double volume_of(const VolumeMesh& mesh) {
  const SimplexRule rule = symmetric_tetrahedron_rule(6);
  double sum = 0;
  for (int element = 0; element < mesh.element_count(); ++element)
    for (int n = 0; n < count_of(rule.points); ++n)
      sum += rule.weights[n] * std::abs(mesh.chart(element, rule.points[n]).determinant());
  return sum;
}

/// An MSH 2.2 file with sparse tags. Nodes 10 to 40 are the unit tetrahedron.
VolumeMesh read_text(const std::vector<std::string>& more_nodes, const std::vector<std::string>& elements) {
  const TemporaryFolder folder;
  return read(folder.file(
      "a.msh",
      fmt::format("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{}\n10 0 0 0\n20 1 0 0\n30 0 1 0\n"
                  "40 0 0 1\n{}\n$EndNodes\n$Elements\n{}\n{}\n$EndElements\n",
                  4 + more_nodes.size(), join(more_nodes, "\n"), elements.size(), join(elements, "\n"))));
}

TEST(VolumeFile, EveryEncodingGivesTheSameMesh) {
  for (const char* name : {"22_binary", "22_overlap", "41_binary", "41_parametric", "41_part2"}) {
    const VolumeMesh mesh = read(data_file(fmt::format("box_{}.msh", name)));
    EXPECT_EQ(mesh.element_count(), 387) << name;
    EXPECT_NEAR(volume_of(mesh), 0.48, 1e-12) << name;
    EXPECT_EQ(elements_in(mesh, std::vector<std::string>{"air"}), elements_in(mesh, {})) << name;
    EXPECT_EQ(sides_in(mesh, std::vector<std::string>{"walls"}), sides_in(mesh, {})) << name;
  }
}

TEST(VolumeFile, CurvedElementsFollowTheSphereAndKeepItWhenSplit) {
  const VolumeMesh mesh = read(data_file("../../examples/resonator/resonator.msh")),
                   fine = split_in_eight(mesh);
  EXPECT_NEAR(volume_of(mesh) / (4 * pi / 3 * 50 * 50 * 50), 1, 5e-4);
  EXPECT_NEAR(volume_of(fine) / volume_of(mesh), 1, 1e-12);
  EXPECT_EQ(sides_in(fine, std::vector<std::string>{"wall"}), sides_in(fine, {}));
  EXPECT_EQ(sides_in(fine, {}).size(), 4 * sides_in(mesh, {}).size());
  const VolumeQuery query(mesh);
  query.require_conforming([](int) { return false; });
  for (int k = 0; k < 50; ++k) {
    const Vec3 way = normalized({std::sin(k), std::cos(2.3 * k), std::sin(3.7 * k + 1)});
    const Location at = query.locate(49.8 * way).value();
    EXPECT_LT(distance(mesh.chart(at.element, at.point).position, 49.8 * way), 1e-9);
    EXPECT_FALSE(query.locate(50.3 * way));
  }
}

TEST(VolumeFile, FaultsAreNamed) {
  const std::string unit = "7 4 2 1 1 10 20 30 40";
  EXPECT_ERROR(read_text({}, {"1 2 2 1 1 10 20 30"}), InputError, "Physical Volume");
  EXPECT_ERROR(read_text({"50 1 1 0"}, {unit, "8 7 2 1 1 10 20 50 30 40"}), InputError,
               "pyramids (Gmsh's element type 7)");
  EXPECT_ERROR(read_text({}, {"1 92 2 1 1 10"}), InputError, "hexahedra");
  EXPECT_ERROR(read_text({"50 1 1 0"}, {"9 4 2 1 1 10 20 30 50"}), InputError,
               "element 9 at (0.5, 0.5, 0) is flat");
  EXPECT_ERROR(read_text({"50 0.1 0.1 2"}, {unit, "8 4 2 1 1 10 20 30 50"}), InputError, "same side");
  const auto curved = [](const char* middle) {
    return read_text({middle, "2 .5 .5 0", "3 0 .5 0", "4 0 0 .5", "5 0 .5 .5", "6 .5 0 .5"},
                     {"7 11 2 1 1 10 20 30 40 1 2 3 4 5 6"});
  };
  EXPECT_FALSE(curved("1 .5 0 0").is_curved(0));
  EXPECT_NEAR(volume_of(curved("1 .5 -0.1 0")), 1.0 / 6 + 0.4 / 24, 1e-12);
  EXPECT_ERROR(curved("1 .5 .4 .4"), InputError, "curved element 7 at (0.25, 0.25, 0.25) is inverted");

  const VolumeQuery apart(
      read_text({"1 0 0 0", "2 1 0 0", "3 0 1 0", "4 0 0 -1"}, {unit, "8 4 2 2 2 1 2 3 4"}));
  EXPECT_ERROR(apart.require_conforming([](int) { return false; }), InputError,
               "without sharing nodes: element 7 of '1'");
  apart.require_conforming([](int) { return true; });
}

}  // namespace
}  // namespace fieldline
