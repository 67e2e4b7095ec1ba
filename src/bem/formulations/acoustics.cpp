// With normals into the fluid, p = incident + D p - S q, where q = dp/dn = i omega rho (wall velocity -
// admittance p). The trace of this, plus `coupling` times that of its normal derivative, is
//   (1/2 - K + coupling W) p + (V + coupling (1/2 + K')) q = incident + coupling d(incident)/dn,
// and is tested with the continuous linear functions. A ground adds the mirror image of everything.
//
// On a thin screen p and q are jumps, of which one is zero. A rigid one takes the second equation alone, and
// a soft one the first. A face in the ground lies on its own image: its p radiates nothing and its q twice,
// and the first equation holds there with 1 for 1/2.

#include "fieldline/bem/acoustics.hpp"

#include "bem/formulations/acoustic_unknowns.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline::bem {
namespace {

using Face = AcousticDomain::Face;

class AcousticSystem {
 public:
  explicit AcousticSystem(const AcousticModel& model)
      : model_(model),
        unknowns_(model),
        mesh_(model.domain->with_images()),
        equation_(Equation::helmholtz(model.wavenumber())),
        fluxes_(mesh_, Basis::discontinuous_linear) {}

  [[nodiscard]] int size() const { return unknowns_.all.size(); }

  /// The right-hand sides come first: those of moving walls need memory that the matrix then takes over.
  [[nodiscard]] LinearSystem assemble_system(const Device& device, std::span<const Excitation> excitations,
                                             const Options& options, bool is_compressed,
                                             AssemblyReport& report) const {
    const std::vector<int> moving = moving_triangles(excitations);
    const double fraction = 1.0 * count_of(moving) / (count_of(moving) + mesh_->triangle_count());
    LinearSystem system{{device, {}}, {}, unknowns_.all.positions(), unknowns_.all.integrals()};
    for (const Excitation& excitation : excitations)
      system.right_hand_sides.push_back(
          incident_terms(excitation.over(model_.domain->ground(), model_.wavenumber())));
    if (!moving.empty())
      subtract_wall_terms(device, excitations, moving, options.part(0, fraction), system.right_hand_sides);

    const DenseMatrix::Shape shape{size(), size(), true, options.precision};
    if (is_compressed) {
      const double end = (2 + fraction) / 3;
      CompressedMatrix matrix(device, shape);
      fill(matrix, system, excitations, options.part(fraction, end), report);
      system.compressed = {matrix, unknowns_.preconditioner(matrix, options.part(end, 1)), "opposite-order"};
    } else {
      system.matrix = DenseMatrix(device, shape);
      fill(system.matrix, system, excitations, options.part(fraction, 1), report);
    }
    return system;
  }

  [[nodiscard]] SoundField field_of(const Excitation& excitation, const Vector& solution) const {
    Vector pressures = solution;
    SurfaceFunction minus_flux{fluxes_, Vector(fluxes_.size())};
    for (int vertex = 0; vertex < size(); ++vertex)
      if (!unknowns_.has_pressure(vertex)) pressures[vertex] = 0;
    for (int t = 0; t < mesh_->triangle_count(); ++t)
      for (int corner = 0; corner < 3; ++corner) {
        const Vector& carried = unknowns_.wall(t).is_soft ? solution : pressures;
        minus_flux.coefficients[3 * t + corner] =
            -unknowns_.flux_factor(t) * carried[mesh_->triangles[t][corner]] -
            unknowns_.flux_count(t) * given_flux(excitation, t, corner);
      }
    Potential surface{equation_, std::move(minus_flux)};
    std::vector<Space::Element> raised = unknowns_.all.elements();
    const bool has_flush = std::erase_if(raised, [&](const auto& element) {
                             return model_.domain->face(element.triangle) == Face::flush;
                           }) > 0;
    if (!raised.empty())
      surface.double_layer = {
          has_flush ? Space(mesh_, Basis::linear, std::move(raised), size()) : unknowns_.all, pressures};
    pressures.resize(model_.domain->mesh()->vertices.size());
    return {model_, excitation, std::move(surface), std::move(pressures)};
  }

 private:
  [[nodiscard]] Complex given_flux(const Excitation& excitation, int t, int corner) const {
    const int original = model_.domain->original_of(t);
    return excitation.velocities.empty() || unknowns_.wall(t).is_soft
               ? 0
               : unknowns_.flux_per_velocity *
                     excitation.velocities[original][original == t ? corner : (3 - corner) % 3];
  }

  [[nodiscard]] std::vector<int> moving_triangles(std::span<const Excitation> excitations) const {
    return indices_where(mesh_->triangle_count(), [&](int t) {
      return std::ranges::any_of(excitations, [&](const Excitation& e) {
        return given_flux(e, t, 0) != 0.0 || given_flux(e, t, 1) != 0.0 || given_flux(e, t, 2) != 0.0;
      });
    });
  }

  [[nodiscard]] Vector incident_terms(const Excitation& excitation) const {
    Vector terms(size());
    if (excitation.plane_waves.empty() && excitation.point_sources.empty()) return terms;
    for (const AcousticRows& rows : unknowns_.rows) {
      const auto trace = [&](Vec3 point, Vec3 normal) {
        const auto [value, gradient] = incident_field(excitation, model_.wavenumber(), point);
        return rows.of_value * value +
               rows.of_slope * (gradient[0] * normal.x + gradient[1] * normal.y + gradient[2] * normal.z);
      };
      std::ranges::transform(terms, project(rows.test, trace, excitation.source_positions()), terms.begin(),
                             std::plus());
    }
    return terms;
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
    std::vector<Vector> given(excitations.size(), Vector(walls.size())), radiating = given;
    for (std::size_t e = 0; e < excitations.size(); ++e)
      for (const auto& [t, functions, is_reversed] : walls.elements())
        for (int corner = 0; corner < 3; ++corner) {
          given[e][functions[corner]] = given_flux(excitations[e], t, corner);
          radiating[e][functions[corner]] = unknowns_.flux_count(t) * given[e][functions[corner]];
        }

    const bool radiates = std::ranges::any_of(moving, [&](int t) { return unknowns_.flux_count(t) != 0; });
    for (const AcousticRows& rows : unknowns_.rows) {
      const std::vector<Vector> products =
          radiates ? apply_once(device, {equation_, rows.of_value, 0, rows.of_slope, 0}, rows.test, walls,
                                radiating, options)
                   : std::vector(excitations.size(), Vector(size()));
      const SparseMatrix mass = identity(rows.test, walls);
      for (std::size_t e = 0; e < excitations.size(); ++e) {
        const Vector local = mass.apply(given[e]);
        for (int i = 0; i < size(); ++i)
          right_hand_sides[e][i] -= products[e][i] + rows.of_slope * rows.own_fraction * local[i];
      }
    }
  }

  template <class Matrix>
  void fill(Matrix& matrix, LinearSystem& system, std::span<const Excitation> excitations,
            const Options& options, AssemblyReport& report) const {
    Operator op{equation_};
    for (int t = 0; t < mesh_->triangle_count(); ++t) {
      op.value_factors.emplace_back(unknowns_.value_factor(t));
      op.flux_factors.push_back(unknowns_.flux_factor(t));
    }
    double done = 0, all = 0;
    for (const AcousticRows& rows : unknowns_.rows) all += count_of(rows.test.elements());
    for (const AcousticRows& rows : unknowns_.rows) {
      op.single_layer = rows.of_value;
      op.double_layer = -rows.of_value;
      op.adjoint_double_layer = op.hypersingular = rows.of_slope;
      const double before = std::exchange(done, done + count_of(rows.test.elements()));
      assemble_rows(matrix, 0, op, rows.test, unknowns_.trial, options.part(before / all, done / all),
                    &report);
      matrix.add(identity(rows.test, unknowns_.trial, unknowns_.local_factors(rows)));
    }
    std::vector<SparseMatrix::Entry> fixed;
    for (const int vertex : unknowns_.screen_boundary)
      fixed.push_back({vertex, vertex, system.integrals[vertex]});
    if (!fixed.empty()) matrix.add({size(), size(), std::move(fixed)});
    for (const std::vector<int>& cavity : model_.domain->cavities())
      if (const auto balance = add_volume_balance(system, cavity, excitations))
        matrix.add_outer_product(balance->first, balance->second);
  }

  /// In a cavity much smaller than the wavelength, the matrix takes a constant pressure to about (k R)^2,
  /// which its own errors would swamp. Green's identity with a standing wave u is the same equation without
  /// the cancellation: the integral of u q - p du/dn is 4 pi A u summed over the point sources. It is added
  /// to the cavity's rows, with a weight that makes the constant as well determined as the rest and fades by
  /// k R = 1. This adds to the right-hand sides, and gives the two vectors whose product the matrix needs.
  [[nodiscard]] std::optional<std::pair<std::vector<double>, Vector>> add_volume_balance(
      LinearSystem& system, std::vector<int> cavity, std::span<const Excitation> excitations) const {
    const SurfaceMesh walls = submesh(*mesh_, cavity);
    const Bounds bounds = bounding_box(walls.vertices);
    const double k = model_.wavenumber(), weight = 1 - std::pow(k * bounds.diagonal() / 2, 2);
    if (weight <= 0) return std::nullopt;
    const SurfaceQuery inside(walls);
    for (int t = 0; t < mesh_->triangle_count(); ++t)
      if (model_.domain->face(t) != Face::solid && inside.contains(centroid(mesh_->corners(t))))
        cavity.push_back(t);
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

    Vector row(size()), given(excitations.size());
    std::vector<double> weights(size());
    for (const int t : cavity)
      for (int corner = 0; corner < 3; ++corner) {
        const int vertex = mesh_->triangles[t][corner];
        if (model_.domain->face(t) == Face::solid) weights[vertex] = system.integrals[vertex];
        if (unknowns_.wall(t).is_soft || unknowns_.has_pressure(vertex))
          row[vertex] += values[3 * t + corner] * unknowns_.flux_factor(t);
        if (unknowns_.has_pressure(vertex)) row[vertex] -= unknowns_.value_factor(t) * slopes[3 * t + corner];
        for (std::size_t e = 0; e < excitations.size(); ++e)
          given[e] -=
              values[3 * t + corner] * unknowns_.flux_count(t) * given_flux(excitations[e], t, corner);
      }
    for (std::size_t e = 0; e < excitations.size(); ++e)
      for (const auto& [position, amplitude] :
           excitations[e].over(model_.domain->ground(), model_.wavenumber()).point_sources)
        if (inside.contains(position)) given[e] += 4 * pi * amplitude * wave(position);

    double total = 0;
    for (const Complex& entry : row) total += 2 * std::abs(entry) / weight;
    for (Complex& entry : row) entry /= total;
    for (std::size_t e = 0; e < excitations.size(); ++e)
      for (int i = 0; i < size(); ++i) system.right_hand_sides[e][i] += weights[i] * given[e] / total;
    return std::pair(std::move(weights), std::move(row));
  }

  const AcousticModel& model_;
  AcousticUnknowns unknowns_;
  std::shared_ptr<const SurfaceMesh> mesh_;
  Equation equation_;
  Space fluxes_;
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

void check_model(const AcousticModel& model, std::span<const Excitation> excitations) {
  const std::size_t triangles = model.domain->mesh()->triangles.size();
  if (!(model.frequency > 0 && model.sound_speed > 0 && model.density > 0))
    throw InputError("frequency, sound speed and density must be positive");
  if (model.walls.size() != triangles)
    throw InputError("{} walls do not fit {} triangles", model.walls.size(), triangles);
  for (int t = 0; t < count_of(model.walls); ++t)
    if (model.domain->face(t) == Face::thin && model.walls[t].admittance != 0.0)
      throw InputError("a thin screen cannot have an impedance");
  const std::optional<Ground>& ground = model.domain->ground();
  for (const Excitation& excitation : excitations) {
    for (const PlaneWave& wave : excitation.plane_waves)
      if (ground && ground->is_left_by(wave.direction))
        throw InputError("the plane wave along {} comes out of the ground", format_point(wave.direction));
    if (!excitation.velocities.empty() && excitation.velocities.size() != triangles)
      throw InputError("{} velocities do not fit {} triangles", excitation.velocities.size(), triangles);
    for (const PointSource& source : excitation.point_sources)
      if (model.domain->place_of(source.position) != AcousticDomain::Place::fluid)
        throw InputError("the point source at {} is not in the fluid", format_point(source.position));
  }
}

}  // namespace

std::vector<SoundField> solve_acoustics(const Device& device, const AcousticModel& model,
                                        std::span<const Excitation> excitations,
                                        const SolveSettings& settings, SolveReport& report) {
  check_model(model, excitations);
  constexpr double magnification_allowance = 20;  // what the margin of the tolerance covers
  const AcousticSystem acoustic(model);
  const bool is_compressed = settings.compresses(device, acoustic.size(), true);
  const SensitiveSystem sensitive{[&](const Options& options, AssemblyReport& assembly) {
                                    return acoustic.assemble_system(device, excitations, options,
                                                                    is_compressed, assembly);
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
