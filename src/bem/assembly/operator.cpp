#include "fieldline/bem/operator.hpp"

#include "bem/assembly/assembly.hpp"
#include "bem/assembly/matrix_checks.hpp"
#include "bem/spaces/layout.hpp"

namespace fieldline::bem {
namespace {

bool is_symmetric(const Operator& op, const Space& test, const Space& trial) {
  return test.is_same(trial) && op.double_layer == op.adjoint_double_layer && op.value_factors.empty() &&
         op.flux_factors.empty();
}

void fill(DenseMatrix& matrix, int first_row, const Operator& op, const Space& test, const Space& trial,
          Options options, bool is_upper, AssemblyReport* report) {
  options.precision = matrix.shape().precision;
  Assembly assembly(matrix.device(), op, test, trial, options, matrix.shape().is_complex, is_upper);
  assembly.add_far(matrix, first_row, options.progress.part(0, assembly.far_fraction()));
  assembly.add_near(matrix, first_row, options.progress.part(assembly.far_fraction(), 1));
  if (report != nullptr) assembly.add_to(*report);
}

/// The elements at some positions of a space, and the function of that space behind each of the part's own.
std::pair<Space, std::vector<int>> part_of(const Space& space, std::span<const Layout::Placed> positions) {
  std::vector<Space::Element> elements;
  std::vector<int> functions;
  for (const Layout::Placed& placed : positions)
    for (const int function : elements.emplace_back(space.elements()[placed.element]).functions)
      functions.push_back(std::max(function, 0));
  sort_unique(functions);
  for (Space::Element& element : elements)
    for (int& function : element.functions)
      if (function >= 0) function = position_in(functions, function);
  return {Space(space.mesh(), space.basis(), std::move(elements), count_of(functions)), functions};
}

}  // namespace

bool Operator::is_complex() const {
  return equation.is_complex() || has_imaginary_part(value_factors) || has_imaginary_part(flux_factors) ||
         has_imaginary_part(std::array{single_layer, double_layer, adjoint_double_layer, hypersingular});
}

Warnings AssemblyReport::warnings() const {
  if (unresolved_pairs == 0) return {};
  return {fmt::format(
      "{} of triangles, one near {}, lie too close for their size to be integrated to the tolerance. "
      "Refine the mesh there, or join surfaces that touch.",
      counted(unresolved_pairs, "pair"), format_point(unresolved_place))};
}

DenseMatrix assemble(const Device& device, const Operator& op, const Space& test, const Space& trial,
                     const Options& options, AssemblyReport* report) {
  const bool is_constant = test.basis() == Basis::constant && trial.basis() == Basis::constant;
  DenseMatrix matrix(device, {test.size(), trial.size(), op.is_complex(), options.precision}, !is_constant);
  fill(matrix, 0, op, test, trial, options, is_symmetric(op, test, trial), report);
  if (is_symmetric(op, test, trial)) matrix.add_transpose(is_constant);
  return matrix;
}

void assemble_rows(DenseMatrix& matrix, int first_row, const Operator& op, const Space& test,
                   const Space& trial, const Options& options, AssemblyReport* report) {
  check_block(op, test, trial, first_row, matrix.shape());
  fill(matrix, first_row, op, test, trial, options, false, report);
}

std::vector<Vector> apply_in_pieces(const Device& device, const Operator& op, const Space& test,
                                    const Space& trial, std::span<const Vector> vectors, std::size_t bytes,
                                    const Options& options) {
  for (const Vector& vector : vectors)
    if (count_of(vector) != trial.size())
      throw InputError("a vector of {} entries does not fit {} trial functions", vector.size(), trial.size());
  const std::span positions(trial.layout().placed);
  const std::size_t whole =
      DenseMatrix::Shape{test.size(), trial.size(), op.is_complex(), options.precision}.bytes();
  const std::size_t step =
      PATCH * pieces<std::size_t>(positions.size(), PATCH * pieces(whole, std::max<std::size_t>(bytes, 1)));
  std::vector<Vector> products(vectors.size(), Vector(test.size()));
  for (std::size_t first = 0; first < positions.size(); first += step) {
    const std::size_t count = std::min(step, positions.size() - first);
    const auto [part, functions] = part_of(trial, positions.subspan(first, count));
    const double all = count_of(positions), done = static_cast<double>(first);
    const DenseMatrix matrix =
        assemble(device, op, test, part, options.part(done / all, (done + static_cast<double>(count)) / all));
    for (std::size_t v = 0; v < vectors.size(); ++v) {
      const Vector x = transformed(functions, [&](int function) { return vectors[v][function]; });
      std::ranges::transform(products[v], matrix.apply(x), products[v].begin(), std::plus());
    }
  }
  return products;
}

NearField assemble_near_field(const Device& device, const Operator& op, const Space& test, const Space& trial,
                              const Options& options) {
  return Assembly(device, op, test, trial, options, op.is_complex(), false).near_field(options.progress);
}

SparseMatrix identity(const Space& test, const Space& trial, std::span<const Complex> factors) {
  const SurfaceMesh &mesh = *test.mesh(), &other = *trial.mesh();
  if (&mesh != &other && (mesh.vertices != other.vertices || mesh.triangles != other.triangles))
    throw InputError("the identity needs test and trial spaces on the same mesh");
  if (!factors.empty() && factors.size() != mesh.triangles.size())
    throw InputError("the identity has {} factors for {} triangles", factors.size(), mesh.triangles.size());
  std::vector<const Space::Element*> trial_on(mesh.triangles.size());
  for (const Space::Element& element : trial.elements()) trial_on[element.triangle] = &element;
  std::vector<SparseMatrix::Entry> entries;
  for (const Space::Element& element : test.elements()) {
    if (trial_on[element.triangle] == nullptr) continue;
    const Complex scale =
        area(mesh.corners(element.triangle)) / 12 * (factors.empty() ? 1 : factors[element.triangle]);
    for (int a = 0; a < 3; ++a)
      for (int b = 0; b < 3; ++b) {
        const int row = element.functions[a], column = trial_on[element.triangle]->functions[b];
        if (row >= 0 && column >= 0) entries.push_back({row, column, (a == b ? 2.0 : 1.0) * scale});
      }
  }
  return {test.size(), trial.size(), std::move(entries)};
}

}  // namespace fieldline::bem
