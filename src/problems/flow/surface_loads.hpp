#pragma once

#include "fieldline/lbm/flow.hpp"
#include "problems/flow/setup.hpp"

namespace fieldline {

/// The pressure and the shear stress on the obstacles, from the fluid in front of their own triangles. They
/// are means over time where the flow has those.
class SurfaceLoads {
 public:
  SurfaceLoads(const lbm::Flow& flow, const FlowSetup& setup, const lbm::FlowPlan& plan, bool is_mean);

  /// Splits the forces that the result has already.
  void add_force_parts(Result& result) const;
  /// In a plane, of the points along the outlines.
  [[nodiscard]] FieldPiece piece() const;
  /// Of the pressure, where there are triangles.
  void show(Result& result, const std::string& caption) const;

 private:
  struct Element {
    int obstacle;
    Vec3 place, normal;  ///< out of a solid
    double area;
    bool is_sheet;
    /// On a sheet, that behind it less that in front, and the shear of both sides. NaN where no fluid meets
    /// it.
    double pressure = NAN;
    Vec3 shear = {};
    double y_plus = NAN;
  };

  void add_elements(int obstacle);
  void add_section(int obstacle, const Corners& corners, bool is_sheet);
  void measure(std::span<Element> elements, const lbm::Flow& flow, const lbm::FlowPlan& plan) const;

  const FlowSetup& setup_;
  int dimensions_;
  bool is_mean_;
  SurfaceMesh mesh_;  ///< with a triangle for each element
  std::vector<Element> elements_;
};

}  // namespace fieldline
