#include "io/meshes/msh_nodes.hpp"

#include "base/bernstein_matrices.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

/// From the nodes of an element, in the order of the basis, to its cubic control points.
Matrix net_matrix(int order) {
  const std::vector<TetrahedronPoint> cubic = lattice_points(3);
  return inverse(basis_values(3, cubic)).lazyProduct(interpolation(order, lattice_points(order), cubic));
}

}  // namespace

std::vector<Exponents> node_places(int order) {
  std::vector<Exponents> places(4);
  for (int corner = 0; corner < 4; ++corner) places[corner][corner] = order;
  for (const auto& [from, to] : {std::pair{0, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 2}, {3, 1}})
    for (int step = 1; step < order; ++step)
      places.push_back(raised(raised({}, from, order - step), to, step));
  for (int missing = 3; order == 3 && missing >= 0; --missing)
    places.push_back(raised({1, 1, 1, 1}, missing, -1));
  return places;
}

std::optional<CubicNet> curve_of(const VolumeMesh& mesh, std::span<const int> nodes,
                                 const Tetrahedron& corners, int order) {
  static const std::array places{node_places(2), node_places(3)};
  static const std::array matrices{net_matrix(2), net_matrix(3)};
  const Vec3 origin = mesh.vertices[corners[0]];
  CubicNet offsets;
  double size = 0, bulge = 0;
  for (int node = 0; node < count_of(nodes); ++node) {
    Exponents place{};
    Vec3 straight;
    for (int corner = 0; corner < 4; ++corner) {
      place[position_in(corners, nodes[corner])] = places[order - 2][node][corner];
      straight =
          straight + 1.0 * places[order - 2][node][corner] / order * (mesh.vertices[nodes[corner]] - origin);
    }
    const Vec3 offset = mesh.vertices[nodes[node]] - origin;
    offsets[basis_index(place)] = offset;
    size = std::max(size, norm(offset));
    bulge = std::max(bulge, distance(offset, straight));
  }
  if (bulge < 1e-7 * size) return std::nullopt;
  CubicNet net;
  for (int n = 0; n < count_of(net); ++n) net[n] = origin + row_times(matrices[order - 2], n, offsets);
  return net;
}

double relax_curves(MshFile& msh) {
  const std::vector<Exponents> places = node_places(3);
  VolumeMesh one{std::move(msh.nodes), {{}}, {0}, {{}}};
  std::vector<std::span<const int>> suspects;
  for (const MshFile::Block& block : msh.blocks)
    for (std::size_t first = 0; block.dimension == 3 && first < block.nodes.size(); first += places.size())
      suspects.emplace_back(&block.nodes[first], places.size());
  const std::vector<std::span<const int>> all = suspects;
  int curved = 0, squashed = 0;
  for (int sweep = 0; sweep < 40 && !suspects.empty(); ++sweep) {
    std::vector<bool> has_moved(one.vertices.size());
    for (const std::span<const int> nodes : suspects) {
      std::ranges::copy(nodes.first(4), one.tetrahedra[0].begin());
      std::ranges::sort(one.tetrahedra[0]);
      const std::optional<CubicNet> net = curve_of(one, nodes, one.tetrahedra[0], 3);
      if (!net) continue;
      one.curves[0] = *net;
      curved += sweep == 0 ? 1 : 0;
      if (!is_squashed(one, 0)) continue;
      squashed += sweep == 0 ? 1 : 0;
      for (std::size_t n = 4; n < nodes.size(); ++n) {
        Vec3 straight;
        for (int corner = 0; corner < 4; ++corner)
          straight = straight + places[n][corner] / 3.0 * one.vertices[nodes[corner]];
        one.vertices[nodes[n]] = straight + 0.7 * (one.vertices[nodes[n]] - straight);
        has_moved[nodes[n]] = true;
      }
    }
    suspects = all;
    std::erase_if(suspects, [&](std::span<const int> nodes) {
      return std::ranges::none_of(nodes, [&](int node) { return has_moved[node]; });
    });
  }
  msh.nodes = std::move(one.vertices);
  return 1.0 * squashed / std::max(curved, 1);
}

}  // namespace fieldline
