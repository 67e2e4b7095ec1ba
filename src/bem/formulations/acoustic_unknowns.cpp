#include "bem/formulations/acoustic_unknowns.hpp"

#include "bem/spaces/coordinates.hpp"
#include "geometry/edges.hpp"

namespace fieldline::bem {
namespace {

using Face = AcousticDomain::Face;

}  // namespace

AcousticUnknowns::AcousticUnknowns(const AcousticModel& model)
    : flux_per_velocity(0, 2 * pi * model.frequency * model.density),
      all(model.domain->with_images(), Basis::linear),
      trial(all),
      model_(model),
      // i / k is the best coupling where the body spans a wavelength; below that it would only magnify the
      // error of W.
      length_(std::min(1 / model.wavenumber(), bounding_box(all.mesh()->vertices).diagonal() / 16)),
      roles_(all.size(), Role::pressure) {
  find_roles();
  const AcousticDomain& domain = *model.domain;
  trial = part([&](int t, int vertex) { return wall(t).is_soft || has_pressure(vertex); }).value_or(all);

  std::vector<bool> is_on_solid(all.size());
  for (const Space::Element& element : all.elements())
    for (const int vertex : element.functions)
      if (domain.face(element.triangle) == Face::solid) is_on_solid[vertex] = true;
  const auto add_rows = [&](const std::optional<Space>& test, double of_value, Complex of_slope,
                            double own_fraction) {
    if (test) rows.push_back({*test, of_value, of_slope, own_fraction});
  };
  const Complex coupling(0, length_);
  add_rows(part([&](int t, int) { return domain.face(t) == Face::solid; }), 1,
           domain.surrounds_body() ? coupling : 0, 0.5);
  add_rows(part([&](int t, int vertex) { return domain.face(t) == Face::thin && has_pressure(vertex); }), 0,
           coupling, 1);
  add_rows(part([&](int t, int vertex) {
             return domain.face(t) == Face::flush ? !is_on_solid[vertex]
                                                  : domain.face(t) == Face::thin && wall(t).is_soft;
           }),
           1, 0, 1);
}

void AcousticUnknowns::find_roles() {
  const SurfaceMesh& mesh = *all.mesh();
  SurfaceMesh screens;
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    if (model_.domain->face(t) == Face::thin) screens.triangles.push_back(mesh.triangles[t]);
    for (const int vertex : mesh.triangles[t])
      if (wall(t).is_soft) roles_[vertex] = Role::flux;
  }
  for (const HalfEdge& half : find_open_edges(screens))
    for (const int vertex : {half.from, half.to})
      if (has_pressure(vertex)) roles_[screen_boundary.emplace_back(vertex)] = Role::none;
}

std::optional<Space> AcousticUnknowns::part(const std::function<bool(int, int)>& has_function) const {
  std::vector<Space::Element> elements;
  bool is_whole = true;
  for (Space::Element element : all.elements()) {
    for (int& function : element.functions)
      if (!has_function(element.triangle, function)) {
        function = -1;
        is_whole = false;
      }
    if (std::ranges::max(element.functions) >= 0) elements.push_back(element);
  }
  if (elements.empty()) return std::nullopt;
  return is_whole ? all : Space(all.mesh(), Basis::linear, std::move(elements), all.size());
}

double AcousticUnknowns::flux_count(int t) const {
  const Face face = model_.domain->face(t);
  return face == Face::flush ? 2 : face == Face::solid || wall(t).is_soft ? 1 : 0;
}

double AcousticUnknowns::value_factor(int t) const {
  return wall(t).is_soft || model_.domain->face(t) == Face::flush ? 0 : 1;
}

Complex AcousticUnknowns::flux_per_unknown(int t) const {
  return wall(t).is_soft ? 1 / length_ : -flux_per_velocity * wall(t).admittance;
}

Complex AcousticUnknowns::flux_factor(int t) const { return flux_count(t) * flux_per_unknown(t); }

Vector AcousticUnknowns::local_factors(const AcousticRows& some) const {
  Vector factors(all.elements().size());
  for (int t = 0; t < count_of(factors); ++t)
    factors[t] =
        some.own_fraction * ((wall(t).is_soft ? 0 : some.of_value) + some.of_slope * flux_per_unknown(t));
  return factors;
}

std::vector<AcousticUnknowns::Lead> AcousticUnknowns::find_leads(Vector& flux_factors) const {
  const std::vector<double> integrals = all.integrals();
  flux_factors.assign(all.size(), 0);
  for (const Space::Element& element : trial.elements())
    for (const int vertex : element.functions)
      if (vertex >= 0)
        flux_factors[vertex] += flux_factor(element.triangle) *
                                (area(all.mesh()->corners(element.triangle)) / 3 / integrals[vertex]);
  std::vector<Lead> leads(all.size(), Lead::identity);
  for (const AcousticRows& some : rows)
    for (const Space::Element& element : some.test.elements())
      for (const int vertex : element.functions) {
        if (vertex < 0) continue;
        const bool yields =
            !has_pressure(vertex) || std::abs(flux_factors[vertex]) * std::sqrt(integrals[vertex]) > 2;
        if (some.of_slope == 0.0 && yields) leads[vertex] = Lead::single_layer;
        if (some.of_slope != 0.0 && !yields) leads[vertex] = Lead::hypersingular;
      }
  return leads;
}

// The sparse inverse takes care of the scale of the mesh, thin parts included. Longer scales depend on the
// term that leads a row:
// - The inverse of W is about 4 V between two inverse mass matrices (Steinbach and Wendland,
//   Adv. Comput. Math. 9, 1998). With a damped wave in V, the product stays near 1 on all scales, in the
//   manner of OSRC. The sparse inverse is too small on long scales, so this is added to it.
// - For V it is too large there, so the multilevel inverse replaces it.
BatchMap AcousticUnknowns::preconditioner(const CompressedMatrix& system, const Options& options) const {
  Vector flux_factors;
  const std::vector<Lead> leads = find_leads(flux_factors);
  const auto led_by = [&](Lead lead) { return part([&](int, int vertex) { return leads[vertex] == lead; }); };
  Vector is_local(all.size(), 1), per_flux(all.size());
  for (int vertex = 0; vertex < all.size(); ++vertex)
    if (leads[vertex] == Lead::single_layer) {
      is_local[vertex] = 0;
      per_flux[vertex] = 1.0 / flux_factors[vertex];
    }
  const BatchMap local = each_by(sparse_inverse(system, all.positions()));
  std::vector<BatchMap> terms{[=](std::span<const Vector> x) {
    return times(local(times({x.begin(), x.end()}, is_local)), is_local);
  }};
  // A preconditioner needs only two or three digits.
  const Options rough{std::max(options.tolerance, 3e-3), options.precision, options.progress};
  if (const std::optional<Space> space = led_by(Lead::hypersingular)) {
    const Operator opposite{Equation::helmholtz(Complex(1, 0.5) / length_), 4.0 / Complex(0, length_)};
    terms.emplace_back([matrix = assemble_compressed(system.device(), opposite, *space, *space, rough),
                        of_mass = each_by(mass_inverse(*space))](std::span<const Vector> x) {
      return of_mass(matrix.apply_to_each(of_mass(x)));
    });
  }
  if (const std::optional<Space> space = led_by(Lead::single_layer)) {
    const Equation damped = Equation::modified_helmholtz(model_.wavenumber());
    const CompressedMatrix matrix =
        assemble_compressed(system.device(), single_layer(damped), *space, *space, rough);
    const BatchMap inverse = each_by(single_layer_inverse(matrix, *space, damped));
    terms.emplace_back([=](std::span<const Vector> x) { return times(inverse(x), per_flux); });
  }
  return [terms](std::span<const Vector> x) {
    std::vector<Vector> sums = terms.front()(x);
    for (const BatchMap& term : std::span(terms).subspan(1)) {
      const std::vector<Vector> images = term(x);
      for (std::size_t v = 0; v < sums.size(); ++v)
        std::ranges::transform(sums[v], images[v], sums[v].begin(), std::plus());
    }
    return sums;
  };
}

}  // namespace fieldline::bem
