#pragma once

// What a case is made of, for the picture of its set-up. The readers of its keys fill this in.

#include "fieldline/case/result.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

struct Overview {
  struct Surface {
    std::shared_ptr<const SurfaceMesh> mesh;
    std::vector<int> part_of;   ///< each triangle, as a place in `parts`
    bool is_around = false;     ///< everything else, so that it is seen from within
    bool is_quartered = false;  ///< each face is four triangles, in the order of `patch_quarters`
  };
  struct Marker {
    std::string name;
    bool is_source;
    std::vector<Vec3> points;  ///< none for a plane wave
    std::optional<Vec3> direction = {};
  };

  /// Each triangle is of the last of `named` that has it, and otherwise of the part `rest`.
  Surface& add(std::shared_ptr<const SurfaceMesh> mesh, const std::string& rest,
               std::span<const Group> named = {});
  Surface& add(SurfaceMesh mesh, const std::string& rest, std::span<const Group> named = {}) {
    return add(std::make_shared<const SurfaceMesh>(std::move(mesh)), rest, named);
  }
  /// The outside of an image.
  void add_pores(const Voxels& pores);
  void mark(Marker marker);
  /// For a mesh that Gmsh has made.
  void save(const std::string& name, std::shared_ptr<const SurfaceMesh> mesh);

  /// Its groups that have a plain name, so ordered that the most particular comes last.
  [[nodiscard]] static std::vector<Group> named_groups(const SurfaceMesh& mesh);

  /// Parts that no key names, and that are drawn in grey.
  static inline const std::vector<std::string> backdrops{"walls", "left out", "outside (pec)",
                                                         "border of the PML", "solid"};

  std::vector<std::string> parts;
  std::vector<Surface> surfaces;
  std::vector<Marker> markers;
  std::optional<VoxelGrid> grid;  ///< of cells or particles, which is drawn in place of the triangles' edges
  std::optional<Bounds> frame;    ///< beyond which nothing counts
  bool is_planar = false;
  Vec3 up{0, 0, 1};
  std::string caption;           ///< "1200 triangles"
  Json shells = Json::object();  ///< of each file that has several, with their sizes
  std::vector<ResultFile> meshes;
};

}  // namespace fieldline
