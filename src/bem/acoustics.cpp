// With normals into the fluid, p = incident + D p - S q, where q = dp/dn = i omega rho (wall velocity -
// admittance p). The trace of this, plus `coupling` times that of its normal derivative, is
//   (1/2 - K + coupling W) p + (V + coupling (1/2 + K')) q = incident + coupling d(incident)/dn,
// and is tested with the continuous linear functions.

#include "fieldline/bem/acoustics.hpp"

#include <map>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/geometry/edges.hpp"
#include "fieldline/geometry/shells.hpp"

namespace fieldline::bem {
namespace {

class AcousticSystem {
 public:
  explicit AcousticSystem(const AcousticModel& model)
      : model_(model),
        mesh_(model.domain->mesh()),
        equation_(Equation::helmholtz(model.wavenumber())),
        test_(mesh_, Basis::linear),
        fluxes_(mesh_, Basis::discontinuous_linear),
        is_soft_(mesh_->vertices.size()),
        flux_per_velocity_(0, 2 * pi * model.frequency * model.density),
        // i / k is best where the body spans a wavelength; below that it would only magnify the error of W.
        length_(std::min(1 / model.wavenumber(), bounding_box(mesh_->vertices).diagonal() / 16)),
        coupling_(0, model.domain->surrounds_body() ? length_ : 0) {
    for (int t = 0; t < mesh_->triangle_count(); ++t)
      for (const int vertex : mesh_->triangles[t])
        is_soft_[vertex] = is_soft_[vertex] || model.walls[t].is_soft;
  }

  /// The right-hand sides come first: those of moving walls need memory that the matrix then takes over.
  [[nodiscard]] LinearSystem assemble_system(const Device& device, std::span<const Excitation> excitations,
                                             Options options, AssemblyReport& report) const {
    const std::vector<int> moving = moving_triangles(excitations);
    const double share = 1.0 * count_of(moving) / (count_of(moving) + mesh_->triangle_count());
    const Progress progress = options.progress;
    std::vector<Vector> right_hand_sides;
    for (const Excitation& excitation : excitations) right_hand_sides.push_back(incident_terms(excitation));
    options.progress = progress.part(0, share);
    if (!moving.empty()) subtract_wall_terms(device, excitations, moving, options, right_hand_sides);
    options.progress = progress.part(share, 1);
    LinearSystem system{assemble_matrix(device, options, report), std::move(right_hand_sides),
                        test_.positions(), test_.integrals()};
    for (const std::vector<int>& cavity : model_.domain->cavities())
      add_volume_balance(system, cavity, excitations);
    return system;
  }

  [[nodiscard]] SoundField field_of(const Excitation& excitation, const Vector& unknowns) const {
    SurfaceFunction pressure{test_, unknowns}, minus_flux{fluxes_, Vector(fluxes_.size())};
    for (int vertex = 0; vertex < test_.size(); ++vertex)
      if (is_soft_[vertex]) pressure.coefficients[vertex] = 0;
    for (int t = 0; t < mesh_->triangle_count(); ++t)
      for (int corner = 0; corner < 3; ++corner) {
        const Vector& carried = model_.walls[t].is_soft ? unknowns : pressure.coefficients;
        minus_flux.coefficients[3 * t + corner] =
            -flux_factor(t) * carried[mesh_->triangles[t][corner]] - given_flux(excitation, t, corner);
      }
    return {model_, excitation, {equation_, std::move(minus_flux), std::move(pressure)}};
  }

 private:
  /// q per unknown on a triangle. On a soft wall the unknown is q times `length_`, so that it too is a
  /// pressure.
  [[nodiscard]] Complex flux_factor(int t) const {
    return model_.walls[t].is_soft ? 1 / length_ : -flux_per_velocity_ * model_.walls[t].admittance;
  }

  [[nodiscard]] Complex given_flux(const Excitation& excitation, int t, int corner) const {
    return excitation.velocities.empty() || model_.walls[t].is_soft
               ? 0
               : flux_per_velocity_ * excitation.velocities[t][corner];
  }

  [[nodiscard]] std::vector<int> moving_triangles(std::span<const Excitation> excitations) const {
    std::vector<int> moving = all_triangles(*mesh_);
    std::erase_if(moving, [&](int t) {
      return std::ranges::all_of(excitations, [&](const Excitation& e) {
        return given_flux(e, t, 0) == 0.0 && given_flux(e, t, 1) == 0.0 && given_flux(e, t, 2) == 0.0;
      });
    });
    return moving;
  }

  [[nodiscard]] Vector incident_terms(const Excitation& excitation) const {
    if (excitation.plane_waves.empty() && excitation.point_sources.empty()) return Vector(test_.size());
    return project(
        test_,
        [&](Vec3 point, Vec3 normal) {
          const auto [value, gradient] = incident_field(excitation, model_.wavenumber(), point);
          return value +
                 coupling_ * (gradient[0] * normal.x + gradient[1] * normal.y + gradient[2] * normal.z);
        },
        excitation.source_positions());
  }

  void subtract_wall_terms(const Device& device, std::span<const Excitation> excitations,
                           const std::vector<int>& moving, const Options& options,
                           std::vector<Vector>& right_hand_sides) const {
    bool is_constant = true;  // a third of the columns suffice then
    for (const Excitation& e : excitations)
      for (const int t : moving)
        is_constant = is_constant && given_flux(e, t, 0) == given_flux(e, t, 1) &&
                      given_flux(e, t, 0) == given_flux(e, t, 2);
    const Space walls(mesh_, is_constant ? Basis::constant : Basis::discontinuous_linear, {moving});
    std::vector<Vector> given(excitations.size(), Vector(walls.size()));
    for (std::size_t e = 0; e < excitations.size(); ++e)
      for (const Space::Element& element : walls.elements())
        for (int corner = 0; corner < 3; ++corner)
          given[e][element.functions[corner]] = given_flux(excitations[e], element.triangle, corner);

    const std::size_t bytes = DenseMatrix::Shape{test_.size(), test_.size(), true, options.precision}.bytes();
    const std::vector<Vector> products =
        apply_in_pieces(device, {equation_, 1, 0, coupling_, 0}, test_, walls, given, bytes, options);
    const SparseMatrix mass = identity(test_, walls);
    for (std::size_t e = 0; e < excitations.size(); ++e) {
      const Vector local = mass.apply(given[e]);
      for (int i = 0; i < test_.size(); ++i)
        right_hand_sides[e][i] -= products[e][i] + coupling_ / 2.0 * local[i];
    }
  }

  [[nodiscard]] DenseMatrix assemble_matrix(const Device& device, const Options& options,
                                            AssemblyReport& report) const {
    Operator op{equation_, 1, -1, coupling_, coupling_};
    Vector local_factors;
    std::vector<Space::Element> elements = test_.elements();
    for (Space::Element& element : elements) {
      const bool is_soft = model_.walls[element.triangle].is_soft;
      op.value_factors.emplace_back(is_soft ? 0 : 1);
      op.flux_factors.push_back(flux_factor(element.triangle));
      local_factors.push_back((op.value_factors.back() + coupling_ * op.flux_factors.back()) / 2.0);
      for (int& function : element.functions)
        if (!is_soft && is_soft_[function]) function = -1;  // the pressure is zero there
    }
    const bool has_soft = std::find(is_soft_.begin(), is_soft_.end(), true) != is_soft_.end();
    const Space trial = has_soft ? Space(mesh_, Basis::linear, std::move(elements), test_.size()) : test_;
    DenseMatrix matrix = assemble(device, op, test_, trial, options, &report);
    matrix.add(identity(test_, trial, local_factors));
    return matrix;
  }

  /// In a cavity much smaller than the wavelength, the matrix takes a constant pressure to about (k R)^2,
  /// which its own errors would swamp. Green's identity with a standing wave u is the same equation without
  /// the cancellation: the integral of u q - p du/dn is 4 pi A u summed over the point sources. It is added
  /// to the cavity's rows, with a weight that makes the constant as well determined as the rest and fades by
  /// k R = 1.
  void add_volume_balance(LinearSystem& system, const std::vector<int>& cavity,
                          std::span<const Excitation> excitations) const {
    const SurfaceMesh walls = submesh(*mesh_, cavity);
    const Bounds bounds = bounding_box(walls.vertices);
    const double k = model_.wavenumber(), weight = 1 - std::pow(k * bounds.diagonal() / 2, 2);
    if (weight <= 0) return;
    const auto phases = [&](Vec3 point) { return k * (point - bounds.center()); };
    const auto wave = [&](Vec3 point, Vec3 = {}) {
      const Vec3 at = phases(point);
      return std::cos(at.x) + std::cos(at.y) + std::cos(at.z);
    };
    const Vector values = project(fluxes_, wave),
                 slopes = project(fluxes_, [&](Vec3 point, Vec3 normal) {
                   const Vec3 at = phases(point);
                   return -k * dot(normal, {std::sin(at.x), std::sin(at.y), std::sin(at.z)});
                 });

    Vector row(test_.size()), given(excitations.size());
    std::vector<double> shares(test_.size());
    for (const int t : cavity)
      for (int corner = 0; corner < 3; ++corner) {
        const int vertex = mesh_->triangles[t][corner];
        shares[vertex] = system.integrals[vertex];
        if (model_.walls[t].is_soft || !is_soft_[vertex])
          row[vertex] += values[3 * t + corner] * flux_factor(t);
        if (!is_soft_[vertex]) row[vertex] -= slopes[3 * t + corner];
        for (std::size_t e = 0; e < excitations.size(); ++e)
          given[e] -= values[3 * t + corner] * given_flux(excitations[e], t, corner);
      }
    const SurfaceQuery inside(walls);
    for (std::size_t e = 0; e < excitations.size(); ++e)
      for (const auto& [position, amplitude] : excitations[e].point_sources)
        if (inside.contains(position)) given[e] += 4 * pi * amplitude * wave(position);

    double size = 0;
    for (const Complex& entry : row) size += 2 * std::abs(entry) / weight;
    for (Complex& entry : row) entry /= size;
    system.matrix.add_outer_product(shares, row);
    for (std::size_t e = 0; e < excitations.size(); ++e)
      for (int i = 0; i < test_.size(); ++i) system.right_hand_sides[e][i] += shares[i] * given[e] / size;
  }

  const AcousticModel& model_;
  std::shared_ptr<const SurfaceMesh> mesh_;
  Equation equation_;
  Space test_, fluxes_;
  std::vector<bool> is_soft_;  ///< of each vertex
  Complex flux_per_velocity_;
  double length_;
  Complex coupling_;
};

/// The largest ratio of a solution to its right-hand side, as functions on the surface. It is about 2, and
/// far more near a resonance or in a narrow tube.
double magnification(const LinearSystem& system, const std::vector<Vector>& solutions) {
  double largest = 0;
  for (std::size_t e = 0; e < solutions.size(); ++e) {
    double effect = 0, cause = 0;
    for (std::size_t i = 0; i < solutions[e].size(); ++i) {
      effect += std::norm(solutions[e][i]) * system.integrals[i];
      cause += std::norm(system.right_hand_sides[e][i]) / system.integrals[i];
    }
    if (cause > 0) largest = std::max(largest, std::sqrt(effect / cause));
  }
  return largest;
}

void check(const AcousticModel& model, std::span<const Excitation> excitations) {
  const std::size_t triangles = model.domain->mesh()->triangles.size();
  if (!(model.frequency > 0 && model.sound_speed > 0 && model.density > 0))
    throw InputError("frequency, sound speed and density must be positive");
  if (model.walls.size() != triangles)
    throw InputError("{} walls do not fit {} triangles", model.walls.size(), triangles);
  for (const Excitation& excitation : excitations) {
    if (!excitation.velocities.empty() && excitation.velocities.size() != triangles)
      throw InputError("{} velocities do not fit {} triangles", excitation.velocities.size(), triangles);
    for (const PointSource& source : excitation.point_sources)
      if (model.domain->place_of(source.position) != AcousticDomain::Place::fluid)
        throw InputError("the point source at {} is not in the fluid", format_point(source.position));
  }
}

}  // namespace

AcousticDomain::AcousticDomain(SurfaceMesh mesh, bool is_interior) : query_(mesh), is_interior_(is_interior) {
  require_closed(mesh, "for acoustics the surface");
  if (const auto crossing = query_.find_crossing())
    throw InputError("the surface crosses or lies on itself at {}; unite overlapping bodies before meshing",
                     format_point(*crossing));
  const std::vector<Shell> shells = orient_shells(mesh);
  if (!std::ranges::all_of(shells, &Shell::is_closed))
    throw InputError("the surface has only one side; repair the model");
  if (is_interior) {
    for (Triangle& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
    surrounds_body_ = std::ranges::any_of(shells, [](const Shell& shell) { return shell.depth > 0; });
  }
  std::map<int, std::vector<int>> by_outer_shell;
  for (int s = 0; s < count_of(shells); ++s)
    if (const int outer = (shells[s].depth % 2 == 0) == is_interior ? s : shells[s].parent; outer >= 0)
      std::ranges::copy(shells[s].triangles, std::back_inserter(by_outer_shell[outer]));
  for (auto& [outer, triangles] : by_outer_shell) cavities_.push_back(std::move(triangles));
  mesh_ =
      std::make_shared<SurfaceMesh>(submesh(mesh, all_triangles(mesh)));  // every vertex is then an unknown
}

AcousticDomain::Place AcousticDomain::place_of(Vec3 point) const {
  const SurfaceQuery::Nearest nearest = query_.nearest(point);
  const double size = longest_edge(mesh_->corners(nearest.triangle));
  if (nearest.distance < 1e-5 * size) return Place::wall;
  if (query_.contains(point) == is_interior_) return Place::fluid;
  return nearest.distance < size / 20 ? Place::wall : Place::solid;
}

std::vector<SoundField> solve_acoustics(const Device& device, const AcousticModel& model,
                                        std::span<const Excitation> excitations,
                                        const SolveSettings& settings, SolveReport& report) {
  check(model, excitations);
  constexpr double magnification_allowance = 20;  // what the margin of the tolerance covers
  const AcousticSystem acoustic(model);
  const SensitiveSystem sensitive{[&](const Options& options, AssemblyReport& assembly) {
                                    return acoustic.assemble_system(device, excitations, options, assembly);
                                  },
                                  [](const LinearSystem& system, const std::vector<Vector>& solutions) {
                                    return magnification(system, solutions) / magnification_allowance;
                                  }};
  const std::vector<Vector> solutions = solve_to_tolerance(sensitive, settings, report);
  std::vector<SoundField> fields;
  for (std::size_t e = 0; e < excitations.size(); ++e)
    fields.push_back(acoustic.field_of(excitations[e], solutions[e]));
  return fields;
}

}  // namespace fieldline::bem
