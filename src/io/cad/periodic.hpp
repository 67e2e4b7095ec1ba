#pragma once

#include "io/meshes/msh.hpp"

namespace fieldline::cad {

/// Faces whose meshes are shifted copies of those of others.
class Periods {
 public:
  /// The box around each, by its tag.
  using Faces = std::map<int, Bounds>;

  /// A face of the second that has no counterpart among the first is meshed freely.
  void add(const Faces& first, const Faces& second);
  /// For Gmsh, whose unit is so many metres.
  [[nodiscard]] std::string script(double unit) const;
  /// Numbers the nodes so that those of a face are in the same order as their copies.
  void sort_nodes(MshFile& msh) const;

 private:
  struct Period {
    Vec3 origin, shift;
    std::vector<std::pair<int, int>> faces;
  };
  std::vector<Period> periods_;
};

}  // namespace fieldline::cad
