// The tetrahedra in a Gmsh file.

#include "base/bernstein_matrices.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/io/volume_file.hpp"
#include "io/meshes/msh.hpp"

namespace fieldline {
namespace {

/// The geometric order of a tetrahedron of this type, or 0.
int order_of(int type) { return type == 4 ? 1 : type == 11 ? 2 : type == 29 ? 3 : 0; }

/// Where Gmsh's nodes lie, as multiples of 1 / order of the corners.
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

/// From the nodes of an element, in the order of the basis, to its cubic control points.
Matrix net_matrix(int order) {
  const std::vector<TetrahedronPoint> cubic = lattice_points(3);
  return inverse(basis_values(3, cubic)).lazyProduct(interpolation(order, lattice_points(order), cubic));
}

/// The control points, unless the element is straight. `corners` are its vertices, ascending.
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

class VolumeReader {
 public:
  VolumeReader(MshFile msh, double metres) : msh_(std::move(msh)), mesh_{std::move(msh_.nodes), {}} {
    transform(mesh_, [&](Vec3 point) { return metres * point; });
    has_physical_groups_ = !msh_.names.empty() || msh_.has_physical_tags();
  }

  VolumeMesh read(Warnings& warnings) {
    latest_at_.assign(mesh_.vertices.size(), -1);
    for (const MshFile::Block& block : msh_.blocks)
      if (block.dimension == 3) add_tetrahedra(block);
    if (mesh_.tetrahedra.empty())
      throw InputError(
          "the file holds no tetrahedra. In Gmsh, mesh in 3D and put the volumes in a Physical Volume: once "
          "there is a physical group, it saves only those");
    connect(mesh_);
    sides_at_ = sides_by_lowest_vertex(mesh_);
    for (const MshFile::Block& block : msh_.blocks)
      if (block.dimension == 2) add_sides(block);
    for (auto& [key, members] : groups_) {
      sort_unique(members);
      (key.first == 3 ? mesh_.volumes : mesh_.surfaces).push_back({msh_.names[key], key.second, members});
    }
    if (stray_faces_ > 0)
      warnings.add(
          "{} of the physical surfaces are no faces of tetrahedra, and are left out. In Gmsh, "
          "embed the surface in its volume, or put that volume in a Physical Volume.",
          counted(stray_faces_, "element"));
    if (groups_.empty() && !msh_.names.empty())
      warnings.emplace_back(
          "The mesh names physical groups, but no element is in one. Gmsh writes MSH 2.2 so with "
          "Mesh.SaveAll; save without it, or as MSH 4.1.");
    return std::move(mesh_);
  }

 private:
  void add_to_groups(const MshFile::Block& block, const std::vector<int>& members) {
    if (members.empty()) return;
    for (const int tag : has_physical_groups_ ? block.physical_tags : std::vector{block.entity}) {
      std::vector<int>& group = groups_[{block.dimension, tag}];
      group.insert(group.end(), members.begin(), members.end());
    }
  }

  void add_tetrahedra(const MshFile::Block& block) {
    const int order = order_of(block.type);
    if (order == 0 && !block.nodes.empty())
      throw InputError(
          "the mesh has {}, but only tetrahedra of order 1 to 3 can be used; mesh again with those",
          name_of_element_type(block.type));
    std::vector<int> members;
    for (std::size_t k = 0; k < block.tags.size(); ++k) {
      const std::span nodes(&block.nodes[k * block.nodes_per_element], block.nodes_per_element);
      Tetrahedron corners{nodes[0], nodes[1], nodes[2], nodes[3]};
      std::ranges::sort(corners);
      // MSH 2.2 repeats an element for each of its groups.
      int element = latest_at_[corners[0]];
      while (element >= 0 && mesh_.tetrahedra[element] != corners) element = earlier_[element];
      if (element < 0) {
        element = mesh_.element_count();
        earlier_.push_back(std::exchange(latest_at_[corners[0]], element));
        mesh_.tetrahedra.push_back(corners);
        mesh_.tags.push_back(block.tags[k]);
        const auto net = order > 1 ? curve_of(mesh_, nodes, corners, order) : std::nullopt;
        mesh_.curve_of.push_back(net ? count_of(mesh_.curves) : -1);
        if (net) mesh_.curves.push_back(*net);
      }
      members.push_back(element);
    }
    add_to_groups(block, members);
  }

  [[nodiscard]] int find_side(const Triangle& face) const {
    for (const int side : sides_at_[face[0]])
      if (mesh_.face_vertices(side) == face) return side;
    return VolumeMesh::no_side;
  }

  void add_sides(const MshFile::Block& block) {
    std::vector<int> members;
    for (std::size_t first = 0; first < block.nodes.size(); first += block.nodes_per_element) {
      Triangle face{block.nodes[first], block.nodes[first + 1], block.nodes[first + 2]};
      std::ranges::sort(face);
      const int side = find_side(face);
      if (side == VolumeMesh::no_side) {
        stray_faces_ += block.physical_tags.empty() ? 0 : 1;
        continue;
      }
      members.push_back(side);
      if (mesh_.opposite[side] != VolumeMesh::no_side) members.push_back(mesh_.opposite[side]);
    }
    add_to_groups(block, members);
  }

  MshFile msh_;
  VolumeMesh mesh_;
  bool has_physical_groups_ = false;
  std::vector<int> latest_at_, earlier_;  ///< chains of the elements that share their lowest vertex
  Lists sides_at_;
  std::map<std::pair<int, int>, std::vector<int>> groups_;  ///< by dimension and tag
  int stray_faces_ = 0;
};

}  // namespace

VolumeMesh read_volume(const std::filesystem::path& path, Warnings& warnings, double metres) {
  FileScanner file(path);
  if (lower_case(path.extension().string()) != ".msh")
    throw InputError("{}: a volume must be a Gmsh mesh of tetrahedra; mesh it in Gmsh and save it as .msh",
                     path.string());
  VolumeReader reader(read_msh(file), metres);
  return with_place(path.string(), [&] { return reader.read(warnings); });
}

}  // namespace fieldline
