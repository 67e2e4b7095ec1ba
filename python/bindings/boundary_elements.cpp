// Surfaces, spaces, matrices and potentials.

#include <nanobind/stl/array.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "base/quadrature.hpp"
#include "bindings.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/bem/compressed.hpp"
#include "fieldline/bem/potential.hpp"
#include "fieldline/geometry/shapes.hpp"
#include "fieldline/io/surface_file.hpp"
#include "fieldline/io/vtk.hpp"
#include "geometry/bodies/bodies.hpp"
#include "geometry/repair.hpp"
#include "io/cad/file.hpp"

namespace fieldline::python {
namespace {

using Point = std::array<double, 3>;

struct Mesh {
  std::shared_ptr<const SurfaceMesh> surface;
};

/// Where and how accurately.
struct Setting {
  SharedDevice device;
  bem::Options options;
};

struct Matrix {
  SharedDevice device;
  bem::DenseMatrix dense;
};

struct CompressedMatrix {
  SharedDevice device;
  bem::CompressedMatrix compressed;
};

Vec3 vector_of(const Point& point) { return {point[0], point[1], point[2]}; }

/// The vertices, the triangles, the groups as name, number and triangles, and the warnings.
nb::tuple describe(const std::function<SurfaceMesh(Warnings&)>& make) {
  SurfaceMesh mesh;
  Warnings warnings;
  without_gil([&] { mesh = make(warnings); });
  nb::list groups;
  for (Group& group : mesh.groups)
    groups.append(
        nb::make_tuple(to_text(group.name), group.number, to_numpy<int>(std::move(group.triangles))));
  return nb::make_tuple(to_numpy<double>(std::move(mesh.vertices)), to_numpy<int>(std::move(mesh.triangles)),
                        groups, to_texts(warnings));
}

nb::tuple describe_shape(const Shape& shape, double size) {
  if (const double count = least_triangle_count(shape, size); !(count <= 2e7))
    throw InputError("edges of {:g} give {:.3g} triangles or more, past the limit of 2e7; raise h", size,
                     count);
  return describe([&](Warnings&) { return mesh_shape(shape, size); });
}

void bind_surfaces(nb::module_& module) {
  module.def("read_surface", [](const std::filesystem::path& path) {
    return describe([&](Warnings& warnings) {
      SurfaceMesh mesh = read_surface(path, warnings);
      warnings.append(cad::is_cad_file(path) ? unite_bodies(mesh, true) : repair(mesh));
      return mesh;
    });
  });
  module.def("mesh_sphere", [](const Point& center, double radius, double size) {
    return describe_shape(Sphere{vector_of(center), radius}, size);
  });
  module.def("mesh_box", [](const Point& lower, const Point& upper, double size) {
    return describe_shape(Box{vector_of(lower), vector_of(upper)}, size);
  });
  module.def("octahedral_sphere",
             [](int levels) { return describe([&](Warnings&) { return octahedral_sphere(levels); }); });
  module.def("triangle_rule", [](int degree) {
    std::vector<std::array<double, 4>> rows;
    for (const auto& [at, weight] : triangle_rule(degree)) rows.push_back({at[0], at[1], at[2], weight});
    return to_numpy<double>(std::move(rows));
  });
  nb::class_<Mesh>(module, "Mesh")
      .def("__init__", [](Mesh* self, const Triples<double>& vertices, const Triples<int>& triangles) {
        const std::span points = points_of(vertices);
        const auto* const first = reinterpret_cast<const Triangle*>(triangles.data());
        new (self) Mesh{std::make_shared<SurfaceMesh>(
            SurfaceMesh{{points.begin(), points.end()}, {first, first + triangles.shape(0)}})};
      });
  module.def("format_vtu",
             [](const Mesh& mesh, const std::vector<std::pair<std::string, Numbers<double>>>& arrays,
                bool is_by_triangle) {
               FieldPiece piece{mesh.surface->vertices, mesh.surface->triangles};
               for (const auto& [name, values] : arrays)
                 (is_by_triangle ? piece.cell_data : piece.point_data)
                     .push_back({name, {values.data(), values.data() + values.size()}});
               const std::string text = format_vtu(piece);
               return nb::bytes(text.data(), text.size());
             });
}

void bind_spaces(nb::module_& module) {
  nb::class_<bem::Space>(module, "Space")
      .def("__init__",
           [](bem::Space* self, const Mesh& mesh, int basis, std::vector<int> support,
              std::vector<int> reversed, bool includes_rim) {
             without_gil([&] {
               new (self) bem::Space(mesh.surface, static_cast<bem::Basis>(basis),
                                     {std::move(support), std::move(reversed), includes_rim});
             });
           })
      .def_static("continuous",
                  [](const Mesh& mesh, const std::vector<int>& support, const Triples<int>& functions,
                     const std::vector<int>& reversed, int size) {
                    std::vector<bem::Space::Element> elements;
                    elements.reserve(support.size());
                    for (int n = 0; n < count_of(support); ++n)
                      elements.push_back({support[n],
                                          {functions(n, 0), functions(n, 1), functions(n, 2)},
                                          std::ranges::binary_search(reversed, support[n])});
                    return bem::Space(mesh.surface, bem::Basis::linear, std::move(elements), size);
                  })
      .def("size", &bem::Space::size)
      .def("functions", [](const bem::Space& self) {
        std::vector<std::array<int, 3>> functions;
        for (const bem::Space::Element& element : self.elements()) functions.push_back(element.functions);
        return to_numpy<int>(std::move(functions));
      });
  module.def("mass_entries", [](const bem::Space& test, const bem::Space& trial) {
    std::vector<std::array<double, 3>> entries;
    without_gil([&] {
      const bem::SparseMatrix mass = identity(test, trial);
      for (const auto& [row, column, value] : mass.entries())
        entries.push_back({1.0 * row, 1.0 * column, value.real()});
    });
    return to_numpy<double>(std::move(entries));
  });
}

/// `weights` are those of V, K, K' and W. With it comes a warning, or none.
nb::tuple assemble_matrix(const Setting& setting, const bem::Equation& equation,
                          const std::array<Complex, 4>& weights, const bem::Space& test,
                          const bem::Space& trial) {
  bem::AssemblyReport report;
  const bem::Operator sum{equation, weights[0], weights[1], weights[2], weights[3]};
  const Device& device = setting.device.device;
  if (prefers_compression(device, test.size(), trial.size(), setting.options)) {
    CompressedMatrix matrix{setting.device, compute(setting.device, [&] {
                              return assemble_compressed(device, sum, test, trial, setting.options, &report);
                            })};
    return nb::make_tuple(std::move(matrix), to_texts(report.warnings()));
  }
  Matrix matrix{
      setting.device, compute(setting.device, [&] {
        const std::size_t bytes =
            bem::DenseMatrix::Shape{test.size(), trial.size(), sum.is_complex(), setting.options.precision}
                .bytes();
        if (bytes > device.available_memory())
          throw InputError(
              "a dense matrix of {} x {} needs {}, but {} has {} free; use a coarser grid, compression, or "
              "single precision",
              test.size(), trial.size(), format_bytes(static_cast<double>(bytes)), device.info().name,
              format_bytes(static_cast<double>(device.available_memory())));
        return assemble(device, sum, test, trial, setting.options, &report);
      })};
  return nb::make_tuple(std::move(matrix), to_texts(report.warnings()));
}

nb::object download(const Matrix& self) {
  const bem::DenseMatrix::Shape& shape = self.dense.shape();
  return with_precision(shape.precision, [&]<class Real>(Real) {
    std::vector<Real> parts =
        compute(self.device, [&] { return Buffer<Real>(self.dense.memory()).download(); });
    const std::vector<std::size_t> sizes{static_cast<std::size_t>(shape.rows),
                                         static_cast<std::size_t>(shape.columns)};
    return shape.is_complex ? to_numpy<std::complex<Real>>(std::move(parts), sizes)
                            : to_numpy<Real>(std::move(parts), sizes);
  });
}

nb::object evaluate_potential(const Setting& setting, const bem::Equation& equation, const bem::Space& space,
                              bool is_double_layer, bool is_far, const Triples<double>& points,
                              const Numbers<Complex>& coefficients) {
  if (std::cmp_not_equal(coefficients.size(), space.size()))
    throw InputError("the space needs {} coefficients", space.size());
  return to_numpy<Complex>(compute(setting.device, [&] {
    bem::Potential potential{equation};
    (is_double_layer ? potential.double_layer : potential.single_layer) =
        bem::SurfaceFunction{space, {coefficients.data(), coefficients.data() + coefficients.size()}};
    return (is_far ? bem::far_field : bem::evaluate)(setting.device.device, potential, points_of(points),
                                                     setting.options);
  }));
}

}  // namespace

void bind_boundary_elements(nb::module_& module) {
  bind_surfaces(module);
  bind_spaces(module);
  nb::class_<bem::Equation>(module, "Equation")
      .def_static("laplace", &bem::Equation::laplace)
      .def_static("helmholtz", &bem::Equation::helmholtz)
      .def_static("modified_helmholtz", &bem::Equation::modified_helmholtz);
  nb::class_<Setting>(module, "Setting")
      .def(
          "__init__",
          [](Setting* self, const SharedDevice& device, double tolerance, bool is_single,
             std::optional<bool> compression) {
            new (self) Setting{
                device, {tolerance, is_single ? Precision::float32 : Precision::float64, {}, compression}};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Matrix>(module, "Matrix")
      .def("apply",
           [](const Matrix& self, const Numbers<Complex>& x) {
             return to_numpy<Complex>(compute(self.device, [&] { return self.dense.apply(span_of(x)); }));
           })
      .def("download", download);
  nb::class_<CompressedMatrix>(module, "CompressedMatrix")
      .def("apply", [](const CompressedMatrix& self, const Numbers<Complex>& x) {
        return to_numpy<Complex>(compute(self.device, [&] { return self.compressed.apply(span_of(x)); }));
      });
  module.def("assemble", assemble_matrix);
  module.def("evaluate", evaluate_potential);
}

}  // namespace fieldline::python
