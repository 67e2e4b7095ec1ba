#pragma once

// Parts in OpenCASCADE, cut into fragments along each other's surfaces.

#include <memory>

#include "fieldline/geometry/shapes.hpp"
#include "io/cad/file.hpp"
#include "io/cad/gmsh.hpp"

namespace fieldline::cad {

struct Part {
  std::variant<std::shared_ptr<const File>, Shape> form;
  Placement placement = {};
  std::string name = {};

  /// Null for a shape.
  [[nodiscard]] const File* file() const { return form.index() == 0 ? std::get<0>(form).get() : nullptr; }
  /// Around it, in its place.
  [[nodiscard]] Bounds bounds() const;
};

class Model {
 public:
  /// A solid or a sheet of a part.
  struct Body {
    int part, index;  ///< the latter within the part
    bool is_solid;
    double size;                      ///< the diagonal of its box
    double thickness;                 ///< the radius of a wire like it; infinite where nothing is round
    std::vector<int> fragments = {};  ///< ascending tags of Gmsh's volumes or faces
  };

  /// The faces get a sketch of coarse triangles, with so many edges around a circle. Throws InputError.
  Model(std::span<const Part> its_parts, int sketch_edges);

  /// The faces around some volumes.
  [[nodiscard]] std::vector<int> faces_around(std::span<const int> volumes) const;
  [[nodiscard]] std::vector<int> faces_of(const Body& body) const {
    return body.is_solid ? faces_around(body.fragments) : body.fragments;
  }
  /// The groups of a part that hold all of this body of it, without members.
  [[nodiscard]] std::vector<Group> groups_of(const Body& body) const;
  /// "the solid 'pin' of plug.step"
  [[nodiscard]] std::string describe(const Body& body) const;

  /// Asks for edges of at most so many metres at the points of an entity.
  void limit_size(int dimension, int tag, double size);
  /// Settings for so many edges around a circle. Tips and small roundings get fewer, but a wire keeps them.
  [[nodiscard]] std::string follow_curvature(int circle_edges, double least_size = Bounds::infinity) const;
  /// Meshes with these sizes, after the `settings`, whose lengths are in units of `metres`. The nodes are in
  /// metres. None where the fragments came from the cache of another version of Gmsh; the model must then be
  /// made again.
  [[nodiscard]] std::optional<MshFile> mesh(const std::string& settings, double elements) const;

  std::vector<Part> parts;
  std::vector<Body> bodies;
  double metres = 1e-3;  ///< of Gmsh's unit
  MshFile sketch;        ///< in metres

 private:
  [[nodiscard]] std::string build() const;
  [[nodiscard]] std::string cut() const;
  [[nodiscard]] GmshOutput run(std::string script, double elements, bool may_be_cached = true) const;
  [[nodiscard]] std::string sketch_script() const;

  std::string sketch_settings_;
  std::vector<std::string> fragments_;  ///< as `cut` prints them
  std::map<int, double> point_sizes_;
};

/// Calls `make(model)` until that gives a value.
template <class Make>
auto with_model(std::span<const Part> parts, int sketch_edges, Make make) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    Model model(parts, sketch_edges);
    if (auto made = make(model)) return std::move(*made);
  }
  throw InputError(
      "Gmsh cuts the parts differently each time; move those that barely touch apart, or into each other");
}

}  // namespace fieldline::cad
