#include "fieldline/dg/solver.hpp"

#include "device/striped.hpp"
#include "dg/runge_kutta.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {

struct Solver::Parts {
  Parts(const Device& device, std::shared_ptr<const Model> model, const Scheme& scheme, double time_step)
      : engine(device, std::move(model), scheme, time_step),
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
               double time_step)
    : parts_(std::make_unique<Parts>(device, std::move(model), scheme, time_step)) {}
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
  return parts_->integrator.stage_count() * parts_->engine.halo.bytes();
}
Energy Solver::energy() const { return parts_->engine.energy(parts_->integrator.fields); }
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

struct Sampler::Parts {
  Parts(const Engine& its_engine, const RungeKutta& its_integrator, std::span<const Location> points,
        std::span<const double> its_frequencies)
      : engine(its_engine),
        integrator(its_integrator),
        frequencies(its_frequencies.begin(), its_frequencies.end()) {
    std::vector<int> slots;
    std::vector<TetrahedronPoint> places;
    for (const auto& [element, point] : points) {
      if (engine.batches.owns(element)) {
        own.push_back(count_of(gradients));
        slots.push_back(engine.batches.slots[element]);
        places.push_back(point);
      }
      gradients.push_back(engine.model->mesh().chart(element, point).gradients());
    }
    samples = {count_of(slots), engine.device.upload(slots),
               engine.upload(entries_of(basis_values(engine.scheme.order, places))),
               engine.zeros(6 * places.size())};
    factors = engine.zeros(2 * frequencies.size());
    sums = engine.zeros(factors.size() * samples.values.size());
  }

  [[nodiscard]] std::vector<Fields> read(const Reals& from, std::size_t first) const {
    std::vector<double> numbers(samples.values.size());
    from.read(numbers, first);
    std::vector<double> all(6 * gradients.size());
    for (std::size_t n = 0; n < own.size(); ++n)
      std::copy_n(&numbers[6 * n], 6, &all[std::size_t{6} * own[n]]);
    engine.device.ranks().sum(all);
    std::vector<Fields> values(gradients.size());
    for (std::size_t n = 0; n < values.size(); ++n)
      values[n] = from_covariant(gradients[n], load_fields(&all[6 * n]));
    return values;
  }

  const Engine& engine;
  const RungeKutta& integrator;
  std::vector<double> frequencies;
  std::vector<std::array<Vec3, 3>> gradients;
  std::vector<int> own;  ///< the points in this rank's elements, which the device has
  Host::Samples samples;
  Reals factors, sums;
};

Sampler Solver::sampler(std::span<const Location> points, std::span<const double> frequencies) const {
  return Sampler(std::make_unique<Sampler::Parts>(parts_->engine, parts_->integrator, points, frequencies));
}

Sampler::Sampler(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Sampler::Sampler(Sampler&&) noexcept = default;
Sampler::~Sampler() = default;

void Sampler::sample() {
  const Parts& p = *parts_;
  p.engine.value_kernels.launch("sample_fields", Grid::covering(p.samples.count), p.samples,
                                p.engine.batches.lanes, p.engine.reference.size, p.integrator.fields);
  if (p.sums.size() == 0) return;
  std::vector<double> factors;
  for (const double frequency : p.frequencies) {
    const double phase = 2 * pi * frequency * p.integrator.time();
    factors.insert(factors.end(), {std::cos(phase), std::sin(phase)});
  }
  p.factors.write(factors);
  const Reals& values = p.samples.values;
  p.engine.value_kernels.launch("add_products", Grid::covering(values.size()),
                                static_cast<int64>(values.size()), count_of(factors), p.factors, values,
                                p.sums);
}

void Sampler::serialize(Archive& archive, const std::string& name) {
  const Parts& p = *parts_;
  const auto serialize_lines = [&](const char* part, const Reals& numbers, std::size_t lines) {
    Records records(archive, name + part, p.own);
    Striped{numbers.memory(), 6 * size_of(numbers.precision()), lines, p.own.size()}.serialize(
        records, indices(count_of(p.own)));
  };
  serialize_lines(".sample", p.samples.values, 1);
  if (!p.frequencies.empty()) serialize_lines(".sums", p.sums, 2 * p.frequencies.size());
}

std::vector<Fields> Sampler::values() const { return parts_->read(parts_->samples.values, 0); }

std::vector<Phasors> Sampler::sums(int frequency) const {
  const std::size_t size = parts_->samples.values.size();
  const std::vector<Fields> re = parts_->read(parts_->sums, 2 * size * frequency),
                            im = parts_->read(parts_->sums, 2 * size * frequency + size);
  std::vector<Phasors> phasors(re.size());
  for (std::size_t n = 0; n < re.size(); ++n) phasors[n] = {re[n], im[n]};
  return phasors;
}

}  // namespace fieldline::dg
