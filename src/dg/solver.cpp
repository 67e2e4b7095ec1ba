#include "fieldline/dg/solver.hpp"

#include "dg/sampler.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {

struct Solver::Parts {
  Parts(const Device& device, std::shared_ptr<const Model> model, const Scheme& scheme, double time_step,
        std::span<const int> levels)
      : engine(device, std::move(model), scheme, time_step, levels),
        integrator(engine, time_step),
        elements(indices(count_of(engine.batches.slots))) {
    std::erase_if(elements, [&](int element) { return !engine.batches.owns(element); });
  }

  /// Within a stiff conductor, a given E gives way to the one with the same charge in the raised
  /// permittivity.
  void relax() {
    if (std::exchange(is_as_given, false) && engine.media.has_stiff_conductor)
      engine.combine(integrator.fields, integrator.fields, 0, integrator.fields, 1,
                     Shared::medium_relaxation);
  }

  /// Each thread takes a copy of `value(index among all nodes, position)`.
  void interpolate(const std::vector<TetrahedronPoint>& nodes,
                   const std::function<Fields(std::size_t, Vec3)>& value) {
    const Matrix from_nodes = inverse(basis_values(engine.scheme.order, nodes));
    engine.write(integrator.fields, [&, value](int element) {
      const std::vector<Chart> charts = engine.model->mesh().charts(element, nodes);
      std::vector<Fields> values(nodes.size());
      if (engine.model->material(element).is_inert) return values;
      for (int n = 0; n < count_of(nodes); ++n)
        values[n] = to_covariant(charts[n], value(element * nodes.size() + n, charts[n].position));
      return times(from_nodes, values);
    });
    is_as_given = true;
  }

  Engine engine;
  RungeKutta integrator;
  std::vector<int> elements;
  Sources sources;
  bool is_as_given = false;
};

Solver::Solver(const Device& device, std::shared_ptr<const Model> model, const Scheme& scheme,
               double time_step, std::span<const int> levels)
    : parts_(std::make_unique<Parts>(device, std::move(model), scheme, time_step, levels)) {}
Solver::Solver(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::set_fields(const FieldFunction& fields) {
  // Just inside, so that a field which jumps at a face has its own value on each side.
  std::vector<TetrahedronPoint> nodes = parts_->engine.reference.nodes.points;
  for (TetrahedronPoint& node : nodes)
    for (double& coordinate : node) coordinate = std::lerp(coordinate, 0.25, 1e-9);
  parts_->interpolate(nodes, [fields](std::size_t, Vec3 position) { return fields(position); });
}

void Solver::set_lattice_values(std::span<const Fields> values) {
  const std::vector<TetrahedronPoint> nodes = lattice_points(parts_->engine.scheme.order);
  if (const std::size_t count = nodes.size() * parts_->engine.model->mesh().element_count();
      values.size() != count)
    throw InputError("the elements need {} values, not {}", count, values.size());
  parts_->interpolate(nodes, [values](std::size_t index, Vec3) { return values[index]; });
}

void Solver::set_sources(const Sources& sources) {
  parts_->engine.set_sources(sources);
  parts_->sources = sources;
}

void Solver::advance(int steps) {
  if (steps > 0) parts_->relax();
  parts_->integrator.advance(steps);
}

int Solver::steps() const { return parts_->integrator.steps; }
double Solver::time() const { return parts_->integrator.time(); }
std::size_t Solver::device_bytes() const {
  return parts_->engine.device_bytes() + parts_->integrator.device_bytes();
}
const std::vector<int>& Solver::elements() const { return parts_->elements; }
std::size_t Solver::halo_bytes() const {
  return parts_->integrator.stage_count() * parts_->engine.halo_bytes();
}
Energy Solver::energy() const { return parts_->engine.energy(parts_->integrator.fields); }
double Solver::numerical_loss() const { return parts_->integrator.numerical_loss(); }
double Solver::phase_per_step() const { return parts_->integrator.phase_per_step(); }

std::vector<Fields> Solver::fields_at(std::span<const TetrahedronPoint> points) const {
  const VolumeMesh& mesh = parts_->engine.model->mesh();
  const Matrix basis = basis_values(parts_->engine.scheme.order, points);
  std::vector<Fields> values(points.size() * elements().size());
  parts_->engine.read(parts_->integrator.fields, [&](int element, const Engine::Coefficients& held) {
    const std::size_t first = position_in(elements(), element) * points.size();
    for (int n = 0; n < count_of(points); ++n)
      values[first + n] =
          from_covariant(mesh.chart(element, points[n]).gradients(), row_times(basis, n, held));
  });
  return values;
}

Solver::Deviation Solver::deviation_from(const FieldFunction& exact) const {
  const Model& model = *parts_->engine.model;
  const SimplexRule rule = tetrahedron_rule(parts_->engine.scheme.order + 2);
  const Matrix basis = basis_values(parts_->engine.scheme.order, rule.points);
  std::vector<std::array<double, 4>> parts(
      model.material_of.size());  // E and H of the error, then of `exact`
  const auto integrate = [&, exact, sources = parts_->sources](int element, const auto& held) {
    for (int n = 0; n < count_of(rule.points) && !model.is_in_pml(element); ++n) {
      const Chart chart = model.mesh().chart(element, rule.points[n]);
      const Fields wanted = exact(chart.position);
      const Fields found = from_covariant(chart.gradients(), row_times(basis, n, held)) +
                           sources.incident(model, element, chart.position, time());
      const double weight = rule.weights[n] * std::abs(chart.determinant());
      int k = 0;
      for (const auto& [e, h] : {found + -1 * wanted, wanted}) {
        parts[element][k++] += weight * dot(e, e);
        parts[element][k++] += weight * vacuum_impedance * vacuum_impedance * dot(h, h);
      }
    }
  };
  parts_->engine.read(parts_->integrator.fields, integrate);
  std::array<double, 4> sums{};
  for (const std::array<double, 4>& part : parts)
    for (int k = 0; k < 4; ++k) sums[k] += part[k];
  parts_->engine.device.ranks().sum(sums);
  return {{sums[0], sums[1]}, {sums[2], sums[3]}};
}

std::map<std::string, Memory> Solver::state() const {
  parts_->relax();
  return {{"fields", parts_->integrator.fields.memory()}};
}

std::map<std::string, Memory> Solver::blank_state() const {
  return {{"fields", parts_->engine.new_fields().memory()}};
}

void Solver::add_state_to(const std::map<std::string, Memory>& sum, double weight) const {
  const Reals fields(parts_->engine.scheme.precision, sum.at("fields"));
  parts_->engine.combine(fields, fields, weight, parts_->integrator.fields);
}

void Solver::restore(const std::map<std::string, Memory>& state, int steps) {
  const Memory& own = parts_->integrator.fields.memory();
  const auto found = state.find("fields");
  if (found == state.end() || found->second.bytes() != own.bytes())
    throw InputError("the state has no array 'fields' of {} bytes, so it is from another solver",
                     own.bytes());
  own.write(0, {static_cast<const std::byte*>(found->second.on_host().get()), own.bytes()});
  parts_->integrator.steps = steps;
  parts_->is_as_given = false;
}

void Solver::serialize(Archive& archive) {
  archive.members("elements")("steps", parts_->integrator.steps)("is_as_given", parts_->is_as_given);
  parts_->engine.serialize(archive, parts_->integrator.fields);
}

Sampler Solver::sampler(std::span<const Location> points, std::span<const double> frequencies) const {
  return Sampler(std::make_unique<Sampler::Parts>(parts_->engine, parts_->integrator, points, frequencies));
}

Sampler Solver::sheet_sampler(std::span<const SidePoint> points) const {
  return Sampler(std::make_unique<Sampler::Parts>(parts_->engine, parts_->integrator, points));
}

}  // namespace fieldline::dg
