// The tetrahedra in a Gmsh file.

#include "base/bernstein_matrices.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/io/volume_file.hpp"
#include "io/meshes/msh.hpp"
#include "io/meshes/msh_nodes.hpp"

namespace fieldline {
namespace {

/// The geometric order of a tetrahedron of this type, or 0.
int order_of(int type) { return type == 4 ? 1 : type == 11 ? 2 : type == 29 ? 3 : 0; }

class VolumeReader {
 public:
  VolumeReader(MshFile msh, double metres) : msh_(std::move(msh)), mesh_{std::move(msh_.nodes), {}} {
    transform(mesh_, [&](Vec3 point) { return metres * point; });
    has_physical_groups_ = !msh_.names.empty() || msh_.has_physical_tags();
  }

  VolumeMesh read(Warnings& warnings, bool checks_shapes) {
    latest_at_.assign(mesh_.vertices.size(), -1);
    for (const MshFile::Block& block : msh_.blocks)
      if (block.dimension == 3) add_tetrahedra(block);
    if (mesh_.tetrahedra.empty())
      throw InputError(
          "the file holds no tetrahedra. In Gmsh, mesh in 3D and put the volumes in a Physical Volume: once "
          "there is a physical group, it saves only those");
    connect(mesh_, checks_shapes);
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
        for (const int tag : block.physical_tags)
          mesh_.stray_faces.push_back(
              {{msh_.names[{2, tag}], tag, {}},
               centroid({mesh_.vertices[face[0]], mesh_.vertices[face[1]], mesh_.vertices[face[2]]})});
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

VolumeMesh volume_of(MshFile msh, double metres, Warnings& warnings, bool checks_shapes) {
  return VolumeReader(std::move(msh), metres).read(warnings, checks_shapes);
}

VolumeMesh read_volume(const std::filesystem::path& path, Warnings& warnings, double metres) {
  FileScanner file(path);
  if (lower_case(path.extension().string()) != ".msh")
    throw InputError(
        "{}: a volume must be a CAD file, or a Gmsh mesh of tetrahedra; export the model as STEP",
        path.string());
  MshFile msh = read_msh(file);
  return with_place(path.string(), [&] { return volume_of(std::move(msh), metres, warnings); });
}

}  // namespace fieldline
