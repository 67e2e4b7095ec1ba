#pragma once

#include <random>

#include "base/bernstein_matrices.hpp"
#include "fieldline/dg/solver.hpp"
#include "fieldline/dg/stability.hpp"
#include "geometry/volume/box_volume.hpp"
#include "support.hpp"

namespace fieldline::dg {

/// Cubic cells from the origin. The vertices are renumbered, so that all faces meet all others.
inline VolumeMesh cells(int x, int y, int z, double side) {
  VolumeMesh mesh =
      mesh_box_volume(grid_planes({{}, side * Vec3{1.0 * x, 1.0 * y, 1.0 * z}}, std::sqrt(3.0) * side));
  std::vector<int> numbers = indices(count_of(mesh.vertices));
  std::ranges::shuffle(numbers, std::mt19937(1));
  VolumeMesh shuffled{mesh.vertices, mesh.tetrahedra};
  for (int vertex = 0; vertex < count_of(numbers); ++vertex)
    shuffled.vertices[numbers[vertex]] = mesh.vertices[vertex];
  for (Tetrahedron& corners : shuffled.tetrahedra) {
    for (int& corner : corners) corner = numbers[corner];
    std::ranges::sort(corners);
  }
  connect(shuffled);
  return shuffled;
}

inline VolumeMesh unit_cube(int count) { return cells(count, count, count, 1.0 / count); }

inline VolumeMesh warped(VolumeMesh mesh, const std::function<Vec3(Vec3)>& warp) {
  const std::vector<TetrahedronPoint> lattice = lattice_points(3);
  const Matrix to_net = inverse(basis_values(3, lattice));
  for (int element = 0; element < mesh.element_count(); ++element) {
    CubicNet positions;
    for (int n = 0; n < count_of(lattice); ++n) positions[n] = warp(mesh.chart(element, lattice[n]).position);
    std::ranges::copy(times(to_net, positions), mesh.curves.emplace_back().begin());
  }
  mesh.curve_of = indices(mesh.element_count());
  std::ranges::transform(mesh.vertices, mesh.vertices.begin(), warp);
  return mesh;
}

/// The unit cube with curved elements within it.
inline VolumeMesh warped_cube(int count) {
  return warped(unit_cube(count), [](Vec3 p) {
    return p + 0.06 * Vec3{std::sin(pi * p.x) * std::cos(3 * p.y), std::sin(pi * p.y) * std::cos(3 * p.z),
                           std::sin(pi * p.z) * std::cos(3 * p.x)};
  });
}

inline std::shared_ptr<Model> vacuum_in(VolumeMesh mesh) {
  return std::make_shared<Model>(std::make_shared<VolumeQuery>(std::move(mesh)));
}

/// The elements whose centroids, and the sides whose middles, pass a test.
inline std::vector<int> elements_where(const Model& model, const std::function<bool(Vec3)>& holds) {
  std::vector<int> elements = indices(model.mesh().element_count());
  std::erase_if(elements, [&](int element) { return !holds(model.mesh().straight_chart(element).position); });
  return elements;
}
inline std::vector<int> sides_at(const Model& model, int axis, double place) {
  std::vector<int> sides = indices(count_of(model.wall_of));
  std::erase_if(
      sides, [&](int side) { return std::abs(model.mesh().side_chart(side).position[axis] - place) > 1e-9; });
  return sides;
}

/// Fields with all wavelengths in them.
inline Fields noise(Vec3 p) {
  const auto draw = [&](int k) { return std::sin(1e4 * k * (p.x + 1.7 * p.y + 2.9 * p.z) + k); };
  return {{draw(1), draw(2), draw(3)}, Vec3{draw(4), draw(5), draw(6)} / vacuum_impedance};
}

inline double relative_error(const Solver& solver, const Solver::FieldFunction& exact) {
  const auto [error, size] = solver.deviation_from(exact);
  return std::sqrt(error.total() / size.total());
}

/// PoCL takes seconds to compile each order, and runs the kernels slowly.
inline bool is_emulated(const Device& device) {
  return device.info().backend != "cpu" && !device.info().is_gpu;
}

}  // namespace fieldline::dg
