#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "fieldline/base/warnings.hpp"
#include "fieldline/geometry/volume_mesh.hpp"
#include "io/scanner.hpp"

namespace fieldline {

/// A Gmsh file, whatever its version and encoding.
struct MshFile {
  /// Elements of one type in one entity and the same physical groups.
  struct Block {
    int type = 0, dimension = 0, nodes_per_element = 0;
    int entity = 0;
    std::vector<int> physical_tags;
    std::vector<int> nodes = {};       ///< indices into `MshFile::nodes`, in Gmsh's order
    std::vector<long long> tags = {};  ///< each element's number
  };

  std::vector<Vec3> nodes;
  std::vector<Block> blocks;                         ///< without the interfaces that partitioning adds
  std::map<std::pair<int, int>, std::string> names;  ///< by dimension and physical tag

  std::map<std::pair<int, int>, std::vector<int>> boundaries;  ///< of each entity, by dimension and tag

  [[nodiscard]] bool has_physical_tags() const {
    return std::ranges::any_of(blocks, [](const Block& block) { return !block.physical_tags.empty(); });
  }
};

/// "hexahedra (Gmsh's element type 5)"
[[nodiscard]] std::string name_of_element_type(int type);

/// MSH 2 and 4.1, text and binary.
[[nodiscard]] MshFile read_msh(FileScanner& file);

/// Its tetrahedra, as `read_volume` gives them.
[[nodiscard]] VolumeMesh volume_of(MshFile msh, double metres, Warnings& warnings, bool checks_shapes = true);

}  // namespace fieldline
