#include "dg/engine.hpp"

#include "base/parallel.hpp"
#include "device/striped.hpp"

namespace fieldline::dg {
namespace {

constexpr std::array<double, 6> unit_metric{1, 1, 1, 0, 0, 0};
/// Enough batches at a time to fill a device, and few enough for a small buffer on the host.
constexpr int most_batches_at_once = 512;

int padded(int count) { return pieces<int>(count, Shared::point_padding) * Shared::point_padding; }

/// Transposed, with its rows padded and as many of them as given.
std::vector<double> for_kernel(const Matrix& matrix, int rows) {
  Matrix turned = Matrix::Zero(rows, padded(static_cast<int>(matrix.rows())));
  turned.topLeftCorner(matrix.cols(), matrix.rows()) = matrix.transpose();
  return {turned.data(), turned.data() + turned.size()};
}

Host::Quadrature upload_quadrature(const Engine& engine, const ReferenceElement& reference) {
  const int points = padded(count_of(reference.weights));
  std::vector<double> weights = reference.weights;
  weights.resize(points);
  return {.points = points,
          .to_points = engine.upload(for_kernel(reference.quadrature.to_points, reference.size)),
          .from_points = engine.upload(for_kernel(reference.quadrature.from_points, points)),
          .weights = engine.upload(weights)};
}

}  // namespace

Engine::Engine(Device its_device, std::shared_ptr<const Model> its_model, const Scheme& its_scheme,
               double time_step)
    : device(std::move(its_device)),
      model(std::move(its_model)),
      scheme(its_scheme),
      reference(scheme.order),
      media(*model, scheme.flux, time_step),
      batches(*model, lanes_for(device.info(), scheme), device.ranks()),
      halo(device, 2 * size_of(scheme.precision), batches.routes(*model, scheme.order)),
      stage_program_(stage_program(device.info(), scheme)),
      point_program_(point_program(device.info(), scheme)),
      stage_kernels_(device, stage_program_.program, stage_program_.specialization),
      point_kernels_(device, point_program_.program, point_program_.specialization),

      quadrature_(upload_quadrature(*this, reference)),
      batch_size_(static_cast<std::size_t>(6) * reference.size * batches.lanes),
      elements_(upload_elements()),
      size_(elements_.pml_memory +
            std::int64_t{6} * (batches.pml_end - batches.first_pml) * quadrature_.points * batches.lanes),
      energy_parts_(
          zeros(std::min(batches.owned, most_batches_at_once) * point_program_.workers * 4 * batches.lanes)) {
  halo_exchange_.reserve({&halo});
  // These two builds take seconds on a GPU, which should not count as steps.
  stage_kernels_.prepare<Host::Stage, Host::Elements, int>("run_stage");
  point_kernels_.prepare<Host::Elements, Host::Quadrature, Reals, Reals>("sum_energy");
}

Chart Engine::chart_at(int element, int point) const {
  return model->mesh().chart(element,
                             reference.quadrature.points[std::min(point, count_of(reference.weights) - 1)]);
}

Host::Elements Engine::upload_elements() const {
  std::vector<int> kinds(static_cast<std::size_t>(batches.all) * batches.lanes);
  for (int element = 0; element < count_of(batches.slots); ++element)
    if (batches.owns(element)) kinds[batches.slots[element]] = media.kinds[element];
  const auto straight = [&](int element, int) { return metric_of(model->mesh().straight_chart(element)); };
  const auto curved = [&](int element, int point) { return metric_of(chart_at(element, point)); };
  return {.order = scheme.order,
          .nodes = reference.size,
          .lanes = batches.lanes,
          .first_pml = batches.first_pml,
          .first_curved = batches.first_curved,
          .pml_end = batches.pml_end,
          .batches = batches.owned,
          .pml_memory = static_cast<int64>(batches.all * batch_size_),
          .links = device.upload(batches.links(*model)),
          .kinds = device.upload(kinds),
          .media = upload(media.table),
          .metrics = upload(batches.entries(0, batches.owned, 1, unit_metric, straight)),
          .curved_metrics = upload(
              batches.entries(batches.first_curved, batches.owned, quadrature_.points, unit_metric, curved)),
          .pml_points = model->pml ? upload_pml_points() : Reals()};
}

Reals Engine::upload_pml_points() const {
  using Entries = std::array<double, Shared::pml_entries>;
  const auto entries_at = [&, stretch_at = model->pml.value().stretch](int element, int point) {
    const Chart chart = chart_at(element, point);
    const Stretch stretch = stretch_at(chart.position);
    const std::array<Vec3, 3> gradients = chart.gradients();
    Entries entries{};
    for (int axis = 0; axis < 3; ++axis) {
      for (int k = 0; k < 3; ++k) entries[3 * axis + k] = dot(stretch.axes[axis], gradients[k]);
      entries[Shared::pml_rates + axis] = stretch.rates[axis] / speed_of_light;
    }
    return entries;
  };
  return upload(batches.entries(batches.first_pml, batches.pml_end, quadrature_.points,
                                Entries{1, 0, 0, 0, 1, 0, 0, 0, 1}, entries_at));
}

void Engine::in_chunks(const std::function<void(int, std::span<double>)>& body) const {
  const int most = std::min(batches.owned, most_batches_at_once);
  std::vector<double> numbers(most * batch_size_);
  for (int first = 0; first < batches.owned; first += most)
    body(first, std::span(numbers).first(std::min(most, batches.owned - first) * batch_size_));
}

void Engine::write(const Reals& fields, const std::function<Coefficients(int)>& of) const {
  const int lanes = batches.lanes;
  in_chunks([&](int first, std::span<double> numbers) {
    parallel_for_with_copies(
        static_cast<int>(numbers.size() / batch_size_) * lanes, of, [&](const auto& copy, int slot) {
          const int element = batches.elements[first * lanes + slot];
          const Coefficients values =
              element == Batches::no_element ? Coefficients(reference.size) : copy(element);
          for (int n = 0; n < reference.size; ++n)
            store_fields(values[n], &numbers[Shared::index_in_fields(lanes, reference.size, slot, n)],
                         2 * lanes);
        });
    fields.write(numbers, first * batch_size_);
  });
}

void Engine::read(const Reals& fields, const std::function<void(int, const Coefficients&)>& visit) const {
  const int lanes = batches.lanes;
  in_chunks([&](int first, std::span<double> numbers) {
    fields.read(numbers, first * batch_size_);
    parallel_for_with_copies(
        static_cast<int>(numbers.size() / batch_size_) * lanes, visit, [&](const auto& copy, int slot) {
          const int element = batches.elements[first * lanes + slot];
          if (element == Batches::no_element) return;
          Coefficients values(reference.size);
          for (int n = 0; n < reference.size; ++n)
            values[n] =
                load_fields(&numbers[Shared::index_in_fields(lanes, reference.size, slot, n)], 2 * lanes);
          copy(element, values);
        });
  });
}

void Engine::serialize(Archive& archive, const Reals& fields) const {
  const std::size_t number = size_of(scheme.precision), lanes = batches.lanes;
  const auto serialize_range = [&](const char* name, int first, int end, std::size_t points,
                                   std::size_t start) {
    std::vector<int> slots, ids;
    for (int slot = first * batches.lanes; slot < end * batches.lanes; ++slot)
      if (batches.elements[slot] != Batches::no_element) {
        slots.push_back(slot - first * batches.lanes);
        ids.push_back(batches.elements[slot]);
      }
    Records records(archive, name, std::move(ids));
    Striped{fields.memory(), 2 * number, 3 * points, lanes, start * number}.serialize(records, slots);
  };
  serialize_range("elements.fields", 0, batches.owned, reference.size, 0);
  serialize_range("elements.layer", batches.first_pml, batches.pml_end, quadrature_.points,
                  elements_.pml_memory);
}

void Engine::load_signals(std::span<const double> times) {
  has_signals_ = times.front() < quiet_time_;
  if (!has_signals_) return;
  std::vector<double> values;
  for (const double time : times)
    for (const Signal& signal : signals_) values.push_back(signal(time));
  if (sources_.signals.size() < values.size()) {
    device.finish();
    sources_.signals = zeros(values.size());
  }
  sources_.signals.write(values);
}

void Engine::run(const Host::Stage& stage, int moment) const {
  const auto run_batches = [&](const Queue& queue, int first, int end) {
    if (first < end)
      stage_kernels_.launch("run_stage", queue, stage_program_.grid(end - first), stage, elements_, first);
  };
  const auto run_at_points = [&](const char* kernel, int count) {
    if (count > 0) point_kernels_.launch(kernel, point_program_.grid(count), stage, elements_, quadrature_);
  };
  halo_exchange_.exchange({{{&halo, stage.fields.memory()}}},
                          [&](const Queue& queue) { run_batches(queue, 0, batches.interior); });
  run_batches(device.queue(), batches.interior, batches.owned);
  run_at_points("finish_curved", batches.owned - batches.first_curved);
  run_at_points("absorb_in_pml", batches.pml_end - batches.first_pml);
  if (has_signals_)
    value_kernels.launch("add_sources",
                         Grid::covering(sources_.slots.size() * reference.size, reference.size), stage,
                         elements_, sources_, moment * count_of(signals_));
}

void Engine::combine(const Reals& sum, const Reals& first, double weight, const Reals& second, double span,
                     int column) const {
  value_kernels.launch("combine_fields", Grid::covering(size_, 256),
                       Host::Combination{sum, first, weight, second, span, column}, elements_,
                       static_cast<int64>(size_));
}

Energy Engine::energy(const Reals& fields) const {
  point_kernels_.launch("sum_energy", point_program_.grid(std::min(batches.owned, most_batches_at_once)),
                        elements_, quadrature_, fields, energy_parts_);
  const std::vector<double> parts = energy_parts_.download();
  std::array<double, 3> sums{};
  for (std::size_t k = 0; k < parts.size(); ++k)
    sums[k / (2 * batches.lanes) % 2 == 1 ? 2 : k % 2] += vacuum_permittivity / 2 * parts[k];
  device.ranks().sum(sums);
  return {sums[0], sums[1], sums[2]};
}

std::size_t Engine::device_bytes() const {
  std::size_t bytes = elements_.links.memory().bytes() + elements_.kinds.memory().bytes();
  for (const Reals& array : {elements_.media, elements_.metrics, elements_.curved_metrics,
                             elements_.pml_points, quadrature_.weights, quadrature_.to_points,
                             quadrature_.from_points, energy_parts_, sources_.profiles})
    bytes += array.memory().bytes();
  return bytes;
}

Footprint estimate_footprint(const Scheme& scheme, double elements, double curved, double in_pml) {
  const double bytes = size_of(scheme.precision),
               points = padded(count_of(ReferenceElement(scheme.order).weights));
  const double copy = 6 * bytes * (elements * tetrahedron_basis_size(scheme.order) + in_pml * points);
  const double curves = 6 * bytes * curved * points, pml = int{Shared::pml_entries} * bytes * in_pml * points;
  return {(scheme.integrator == Integrator::classical ? 4 : 3) * copy +
              elements * (6 * bytes + 5 * sizeof(int)) + curves + pml,
          std::max({copy, curves, pml})};
}

}  // namespace fieldline::dg
