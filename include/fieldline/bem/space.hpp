#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fieldline/bem/equation.hpp"
#include "fieldline/geometry/surface_mesh.hpp"

namespace fieldline::bem {

struct Layout;

/// Functions have the value 1 on their triangle or at their corner; they are not normalised.
enum class Basis {
  constant,              ///< one a triangle, in the order of the triangles
  linear,                ///< continuous: one a vertex, in the order of the vertices
  discontinuous_linear,  ///< three a triangle, in the order of its corners
};

struct SpaceOptions {
  /// The support, for example from `triangles_in`; by default the whole mesh.
  std::optional<std::vector<int>> triangles = {};
  /// Triangles whose normal is opposite to the mesh's.
  std::vector<int> reversed = {};
  /// False leaves out the continuous functions on the support's boundary, so that the others vanish there.
  bool includes_boundary = true;
};

/// Functions on a surface. It is immutable, and copies share their data.
class Space {
 public:
  struct Element {
    int triangle = 0;
    /// The function that is 1 at each corner, or -1 for none.
    std::array<int, 3> functions{};
    bool is_reversed = false;
  };

  Space(const std::shared_ptr<const SurfaceMesh>& mesh, Basis basis, const SpaceOptions& options = {});
  /// A space of `size` functions with a numbering of the caller's. A constant one must give element i the
  /// function i.
  Space(std::shared_ptr<const SurfaceMesh> mesh, Basis basis, std::vector<Element> elements, int size);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Basis basis() const { return basis_; }
  [[nodiscard]] const std::shared_ptr<const SurfaceMesh>& mesh() const { return mesh_; }
  [[nodiscard]] const std::vector<Element>& elements() const { return *elements_; }
  [[nodiscard]] Vec3 normal(const Element& element) const;

  /// A place for each function: its vertex, or a point inside its triangle.
  [[nodiscard]] std::vector<Vec3> positions() const;
  /// The integral of each function.
  [[nodiscard]] std::vector<double> integrals() const;

  [[nodiscard]] const Layout& layout() const { return *layout_; }
  [[nodiscard]] bool is_same(const Space& other) const { return layout_ == other.layout_; }

 private:
  std::shared_ptr<const SurfaceMesh> mesh_;
  Basis basis_;
  int size_;
  std::shared_ptr<const std::vector<Element>> elements_;
  std::shared_ptr<const Layout> layout_;
};

/// A function of a space, given by its coefficients.
struct SurfaceFunction {
  Space space;
  Vector coefficients;

  [[nodiscard]] Complex at(const Space::Element& element, const Barycentric& place) const;
};

/// The integral of `integrand(point, normal)` times each function of the space. It suits integrands with
/// at most one oscillation a triangle; triangles are subdivided toward the `peaks`, where it may be singular.
/// The integrand is called from several threads.
[[nodiscard]] Vector project(const Space& space, const std::function<Complex(Vec3, Vec3)>& integrand,
                             std::span<const Vec3> peaks = {});

}  // namespace fieldline::bem
