#pragma once

// What a problem wants shown, as data. A quantity has the name that it has in the results, which ends in its
// unit; the report makes labels of it, and chooses views, scales and colours.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fieldline/geometry/surface_mesh.hpp"
#include "fieldline/geometry/voxels.hpp"

namespace fieldline {

/// It has a gap wherever a number is not finite.
struct Curve {
  std::string label;
  std::vector<double> x = {}, y = {};
  std::vector<double> spread = {};  ///< of each y, which is then a mean; a band shows it

  void add(double at, double value) {
    x.push_back(at);
    y.push_back(value);
  }
};

struct Plot {
  /// A polar plot has degrees for x. A Smith chart has the two parts of reflections, in their order.
  enum class Style { linear, logarithmic, polar, smith };

  std::string x, y;          ///< quantities
  std::string subject = {};  ///< what they belong to
  Style style = Style::linear;
  std::vector<Curve> curves = {};

  /// The curve with this label, which is added if there is none.
  Curve& curve(const std::string& label);
};

/// Where the values of a picture lie: on a surface, on particles, or in one layer of a grid.
struct Stage {
  SurfaceMesh mesh = {};  ///< without triangles, the vertices are particles
  double particle_radius = 0;
  std::optional<VoxelGrid> cells = {};  ///< in place of the mesh, with one cell along `normal_axis`
  std::optional<int> normal_axis = {};  ///< of a section or a planar case, which is seen along it
  SurfaceMesh solids = {};              ///< drawn in grey
  std::optional<Bounds> frame = {};     ///< outlined; nothing beyond it is drawn
  Vec3 up{0, 0, 1};
  bool has_scale = true;  ///< whether its lengths are metres
};

struct Scene {
  std::string quantity;
  std::string caption;  ///< follows the quantity in the title: "on the surface at 1 kHz"
  std::shared_ptr<const Stage> stage;
  /// For each cell, vertex or triangle. What is not finite is drawn as a solid.
  std::vector<double> values;
  bool is_by_triangle = false;
  std::vector<std::array<double, 2>> stream = {};  ///< for streamlines: in each cell, to the right and upward
};

/// Closed outlines, of which an odd number surround what they fill.
using Outlines = std::vector<std::vector<std::array<float, 2>>>;

/// A liquid and the solids in it, seen from the side as time goes on.
struct Animation {
  struct Frame {
    double time = 0;
    Outlines liquid, solids;
  };
  std::string title;
  std::array<double, 2> low, high;  ///< the corners of the view, in metres to the right and upward
  Outlines still_solids = {};
  std::vector<Frame> frames = {};
};

}  // namespace fieldline
