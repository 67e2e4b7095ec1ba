#include "dg/guide_problem.hpp"

#include <Eigen/SparseLU>
#include <random>

#include "base/matrix_pencil.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

using SparseMatrix = Eigen::SparseMatrix<Complex>;
using Triplets = std::vector<Eigen::Triplet<Complex>>;

Vec3 by_axes(Vec3 factors, Vec3 vector) {
  return {factors.x * vector.x, factors.y * vector.y, factors.z * vector.z};
}

/// The constants of an element, in the roles that they have for the unknown field.
struct GuideMedium {
  GuideMedium(const Material& material, double frequency, bool is_magnetic)
      : own(material.permittivity_at(frequency)),
        other(material.permeability),
        own_axes(material.electric_anisotropy),
        other_axes(material.magnetic_anisotropy) {
    if (!is_magnetic) return;
    std::swap(own, other);
    std::swap(own_axes, other_axes);
  }

  /// A transverse field over the anisotropy of the other field, which is at right angles to it.
  [[nodiscard]] Vec3 over_other_axes(Vec3 normal, Vec3 field) const {
    return cross(by_axes({1 / other_axes.x, 1 / other_axes.y, 1 / other_axes.z}, cross(normal, field)),
                 normal);
  }

  Complex own, other;
  Vec3 own_axes, other_axes;
};

}  // namespace

struct GuideProblem::Parts {
  /// At a sharp edge all energies are too high, as in the solver, and take its factors.
  /// Adds the points from `first` to `end`, which are those of one side.
  void add_side(std::size_t first, std::size_t end, Triplets& left, Triplets& right) const {
    const GuideMedium medium(model.material(points[first].side / 4), frequency, section.is_magnetic);
    const Vec3 normal = normalized(points[first].area), factors = medium.own_axes;
    const Complex square = std::pow(2 * pi * frequency / speed_of_light, 2) * medium.own,
                  permeability = medium.other * dot(normal, by_axes(medium.other_axes, normal));
    const double along = dot(normal, by_axes(factors, normal));
    const std::vector<SectionShape>& listed = section.shapes[first];
    for (std::size_t row = 0; row < listed.size(); ++row)
      for (std::size_t column = 0; column < listed.size(); ++column) {
        double curls = 0, fields = 0, slopes = 0, values = 0;
        for (std::size_t n = first; n < end; ++n) {
          const SectionShape &a = section.shapes[n][row], &b = section.shapes[n][column];
          const double area = norm(points[n].area) / model.edge_factor(points[n].side / 4);
          curls += area * a.curl * b.curl;
          fields += area * dot(a.field, by_axes(factors, b.field));
          slopes += area * dot(a.field, medium.over_other_axes(normal, b.field));
          values += area * a.value * b.value;
        }
        const int i = listed[row].unknown, j = listed[column].unknown;
        const Complex weight = slopes / medium.other - square * along * values;
        left.emplace_back(
            i, j,
            shift * weight +
                (std::max(i, j) < section.transverse ? curls / permeability - square * fields : 0));
        // Without the rows of p, the iteration drops the many false modes with b = 0.
        if (i < section.transverse) right.emplace_back(i, j, weight);
      }
  }

  [[nodiscard]] GuideMode mode_of(const Eigen::VectorXcd& vector, Complex square) const {
    GuideMode mode{std::vector<Phasors>(points.size()), square, 0};
    for (std::size_t n = 0; n < points.size(); ++n) {
      const int element = points[n].side / 4;
      const GuideMedium medium(model.material(element), frequency, section.is_magnetic);
      for (const SectionShape& shape : section.shapes[n]) {
        const Complex value = vector[shape.unknown];
        if (shape.unknown < section.transverse)
          mode.pattern[n] = mode.pattern[n] + value * Phasors{{shape.field, {}}, {}};
        mode.pattern[n] =
            mode.pattern[n] +
            value / (medium.other * model.edge_factor(element)) *
                Phasors{{{}, medium.over_other_axes(normalized(points[n].area), shape.field)}, {}};
      }
    }
    return mode;
  }

  const Model& model;
  std::span<const SidePoint> points;
  const CrossSection& section;
  double frequency = 0, largest = 0, shift = 0;
  SparseMatrix mass = {};
  Eigen::SparseLU<SparseMatrix> shifted = {};
  std::vector<Eigen::VectorXcd> basis = {};  ///< from the last solution
};

GuideProblem::GuideProblem(const Model& model, std::span<const SidePoint> points, const CrossSection& section)
    : parts_(new Parts{model, points, section}) {}
GuideProblem::~GuideProblem() = default;

double GuideProblem::largest_square() const { return parts_->largest; }

void GuideProblem::set_frequency(double frequency) {
  Parts& p = *parts_;
  p.frequency = frequency;
  p.largest = 0;
  for (const SidePoint& at : p.points)
    p.largest = std::max(p.largest, std::pow(p.model.material(at.side / 4).wavenumber(frequency), 2).real());
  p.shift = 1.2 * p.largest;
  Triplets left, right;
  for (std::size_t first = 0, end = 0; first < p.points.size(); first = end) {
    while (end < p.points.size() && p.points[end].side == p.points[first].side) ++end;
    p.add_side(first, end, left, right);
  }
  SparseMatrix matrix(p.section.unknowns, p.section.unknowns);
  p.mass = matrix;
  matrix.setFromTriplets(left.begin(), left.end());
  p.mass.setFromTriplets(right.begin(), right.end());
  if (p.section.transverse > 0) p.shifted.compute(matrix);
  if (p.section.transverse == 0 || p.shifted.info() != Eigen::Success)
    throw InputError("the modes of the port cannot be found at {:.4g} Hz; mesh it finer", frequency);
}

/// By subspace iteration with the shifted inverse.
std::vector<GuideMode> GuideProblem::modes(int count) {
  constexpr int guards = 6, most_iterations = 60;
  constexpr double tolerance = 1e-6;
  Parts& p = *parts_;
  const int size = std::min(count + guards, p.section.transverse);
  if (size < count) throw InputError("the port has too few elements for its modes; lower mesh.size");
  std::mt19937 random(size);
  while (count_of(p.basis) < size)
    for (Complex& entry : p.basis.emplace_back(p.section.unknowns))
      entry = static_cast<double>(random()) / std::mt19937::max() - 0.5;
  std::vector<Complex> values;
  for (int iteration = 0, converged = 0; converged < count && iteration < most_iterations; ++iteration) {
    std::vector<Eigen::VectorXcd> images;
    for (int k = 0; k < size; ++k) {
      for (int other = 0; other < 2 * k; ++other)
        p.basis[k] -= p.basis[other % k].dot(p.basis[k]) * p.basis[other % k];
      p.basis[k].normalize();
      images.emplace_back(p.shifted.solve(Eigen::VectorXcd(p.mass * p.basis[k])));
    }
    std::vector<Complex> reduced;
    for (const Eigen::VectorXcd& image : images)
      for (int k = 0; k < size; ++k) reduced.push_back(p.basis[k].dot(image));
    std::vector<Eigenpair> pairs = eigenpairs(reduced, size);
    std::ranges::sort(pairs, std::greater(), [](const Eigenpair& pair) { return std::abs(pair.value); });
    values = transformed(pairs, &Eigenpair::value);
    converged = 0;
    p.basis = transformed(indices(size), [&](int index) {
      Eigen::VectorXcd before = Eigen::VectorXcd::Zero(p.section.unknowns), after = before;
      for (int k = 0; k < size; ++k) {
        before += pairs[index].vector[k] * p.basis[k];
        after += pairs[index].vector[k] / values[index] * images[k];
      }
      // The last two only show whether they belong with the others.
      if (converged == index && (after - before).norm() < (index + 2 < count ? 1 : 1000) * tolerance)
        ++converged;
      return after;
    });
  }
  return transformed(indices(count), [&](int k) { return p.mode_of(p.basis[k], p.shift - 1.0 / values[k]); });
}

}  // namespace fieldline::dg
