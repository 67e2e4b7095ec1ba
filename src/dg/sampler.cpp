#include "dg/sampler.hpp"

#include "dg/sheets.hpp"

namespace fieldline::dg {

Sampler::Parts::Parts(const Engine& its_engine, const RungeKutta& its_integrator,
                      std::span<const Location> points, std::span<const double> its_frequencies)
    : engine(its_engine),
      integrator(its_integrator),
      frequencies(its_frequencies.begin(), its_frequencies.end()) {
  upload(transformed(points, [&](const Location& at) {
    gradients.push_back(engine.model->mesh().chart(at.element, at.point).gradients());
    return Location{engine.batches.owns(at.element) ? engine.batches.slots[at.element] : -1, at.point};
  }));
}

Sampler::Parts::Parts(const Engine& its_engine, const RungeKutta& its_integrator,
                      std::span<const SidePoint> points)
    : engine(its_engine), integrator(its_integrator) {
  const Model& model = *engine.model;
  upload(transformed(points, [&](const SidePoint& at) {
    // The chart of the ghost, whose second and third axes are the edges of the face.
    gradients.push_back(Chart{{}, face_frame(model.mesh(), at)}.gradients());
    turns.push_back(model.back_of_sheet(at.side).value_or(at.side) < at.side ? -1 : 1);
    return Location{engine.batches.owns(at.side / 4) ? engine.batches.slot_of_sheet(model, at.side) : -1,
                    on_face(at.point, at.side % 4, 1)};
  }));
}

void Sampler::Parts::upload(std::span<const Location> points) {
  own = indices_where(count_of(points), [&](int n) { return points[n].element >= 0; });
  const std::vector<TetrahedronPoint> places = transformed(own, [&](int n) { return points[n].point; });
  samples = {count_of(own), engine.device.upload(transformed(own, [&](int n) { return points[n].element; })),
             engine.upload(entries_of(basis_values(engine.scheme.order, places))),
             engine.zeros(6 * places.size())};
  factors = engine.zeros(2 * frequencies.size());
  sums = engine.zeros(factors.size() * samples.values.size());
}

std::vector<Fields> Sampler::Parts::read(const Reals& from, std::size_t first) const {
  std::vector<double> numbers(samples.values.size());
  from.read(numbers, first);
  std::vector<double> all(6 * gradients.size());
  for (std::size_t n = 0; n < own.size(); ++n) std::copy_n(&numbers[6 * n], 6, &all[std::size_t{6} * own[n]]);
  engine.device.ranks().sum(all);
  std::vector<Fields> values(gradients.size());
  for (std::size_t n = 0; n < values.size(); ++n)
    values[n] = from_covariant(gradients[n], load_fields(&all[6 * n]));
  for (std::size_t n = 0; n < turns.size(); ++n) values[n].h = turns[n] * values[n].h;
  return values;
}

Sampler::Sampler(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Sampler::Sampler(Sampler&&) noexcept = default;
Sampler::~Sampler() = default;

void Sampler::sample() {
  const Parts& p = *parts_;
  if (!p.turns.empty()) p.integrator.refresh_sheets();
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

void Sampler::keep() {
  Parts& p = *parts_;
  const std::size_t size = p.samples.values.size();
  if (p.kept == 0) p.ring = p.engine.zeros(most_kept * size);
  p.engine.value_kernels.launch("copy_line", Grid::covering(size), static_cast<int64>(size),
                                p.kept++ % most_kept, p.samples.values, p.ring);
}

void Sampler::serialize(Archive& archive, const std::string& name) {
  Parts& p = *parts_;
  const auto serialize_lines = [&](const char* part, const Reals& numbers, std::size_t lines) {
    Records records(archive, name + part, p.own);
    Striped{numbers.memory(), 6 * size_of(numbers.precision()), lines, p.own.size()}.serialize(
        records, indices(count_of(p.own)));
  };
  serialize_lines(".sample", p.samples.values, 1);
  if (!p.frequencies.empty()) serialize_lines(".sums", p.sums, 2 * p.frequencies.size());
  archive.members(name)("kept", p.kept);
  if (p.kept == 0) return;
  if (archive.is_reading) p.ring = p.engine.zeros(most_kept * p.samples.values.size());
  serialize_lines(".ring", p.ring, most_kept);
}

std::vector<Fields> Sampler::values() const { return parts_->read(parts_->samples.values, 0); }

std::vector<Phasors> Sampler::sums(int frequency, std::span<const Complex> tail) const {
  const Parts& p = *parts_;
  const std::size_t size = p.samples.values.size();
  const auto part = [&](int which) {
    std::vector<Fields> values = p.read(p.sums, size * (2 * frequency + which));
    if (tail.empty()) return values;
    std::vector<double> weights(most_kept);
    for (int age = 0; age < count_of(tail); ++age)
      weights[(p.kept - 1 - age) % most_kept] = which == 0 ? tail[age].real() : tail[age].imag();
    const Reals factors = p.engine.upload(weights), rest = p.engine.zeros(size);
    p.engine.value_kernels.launch("add_combination", Grid::covering(size), static_cast<int64>(size),
                                  most_kept, factors, p.ring, rest);
    std::ranges::transform(values, p.read(rest, 0), values.begin(), std::plus());
    return values;
  };
  const std::vector<Fields> re = part(0), im = part(1);
  std::vector<Phasors> phasors(re.size());
  for (std::size_t n = 0; n < re.size(); ++n) phasors[n] = {re[n], im[n]};
  return phasors;
}

}  // namespace fieldline::dg
