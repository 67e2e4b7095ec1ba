#include "dg/engine.hpp"

#include "base/parallel.hpp"
#include "device/striped.hpp"

namespace fieldline::dg {
namespace {

constexpr std::array<double, 6> unit_metric{1, 1, 1, 0, 0, 0};
constexpr int most_energy_groups = 512;

int padded(int count) { return pieces<int>(count, Shared::point_padding) * Shared::point_padding; }

/// Transposed, with its rows padded and as many of them as given.
std::vector<double> for_kernel(const Matrix& matrix, int rows) {
  Matrix turned = Matrix::Zero(rows, padded(static_cast<int>(matrix.rows())));
  turned.topLeftCorner(matrix.cols(), matrix.rows()) = matrix.transpose();
  return {turned.data(), turned.data() + turned.size()};
}

}  // namespace

Engine::Engine(Device its_device, std::shared_ptr<const Model> its_model, const Scheme& its_scheme,
               double time_step)
    : device(std::move(its_device)),
      model(std::move(its_model)),
      scheme(its_scheme),
      reference(scheme.order),
      media(*model, scheme.flux, time_step),
      batches(*model, lanes_for(device.info(), scheme.order, scheme.precision), device.ranks()),
      halo(device, 2 * size_of(scheme.precision), batches.routes(*model, scheme.order)),
      stage_program_(stage_program(device.info(), scheme.order, scheme.precision)),
      point_program_(point_program(device.info(), scheme.order, scheme.precision)),
      points_(padded(count_of(reference.weights))),
      batch_size_(static_cast<std::size_t>(6) * reference.size * batches.lanes),
      memory_start_(batches.all * batch_size_),
      size_(memory_start_),
      links_(device.upload(batches.links(*model))),
      media_(upload(media.table)),
      metrics_(upload(batches.entries(
          0, batches.owned, 1, unit_metric,
          [&](int element, int) { return metric_of(model->mesh().straight_chart(element)); }))),
      energy_shares_(
          device, scheme.precision,
          std::min(batches.owned, most_energy_groups) * point_program_.workers * 4 * batches.lanes),
      to_points_(upload(for_kernel(reference.quadrature.to_points, reference.size))),
      from_points_(upload(for_kernel(reference.quadrature.from_points, points_))),
      stage_kernel_(device, stage_program_.program, "run_stage", stage_program_.specialization),
      energy_kernel_(device, point_program_.program, "sum_energy", point_program_.specialization) {
  halo_exchange_.reserve({&halo});
  std::vector<int> kinds(static_cast<std::size_t>(batches.all) * batches.lanes);
  for (int element = 0; element < count_of(batches.slots); ++element)
    if (batches.owns(element)) kinds[batches.slots[element]] = media.kinds[element];
  kinds_ = device.upload(kinds);
  std::vector<double> weights = reference.weights;
  weights.resize(points_);
  weights_ = upload(weights);
  if (batches.first_curved < batches.owned) prepare_curved();
  if (batches.first_in_layer < batches.layer_end) prepare_layer();
}

Chart Engine::chart_at(int element, int point) const {
  return model->mesh().chart(element,
                             reference.quadrature.points[std::min(point, count_of(reference.weights) - 1)]);
}

void Engine::prepare_curved() {
  curved_metrics_ =
      upload(batches.entries(batches.first_curved, batches.owned, points_, unit_metric,
                             [&](int element, int point) { return metric_of(chart_at(element, point)); }));
  curved_kernel_.emplace(device, point_program_.program, "finish_curved", point_program_.specialization);
}

void Engine::prepare_layer() {
  using Entries = std::array<double, Shared::layer_entries>;
  const auto entries_at = [&, stretch_at = model->layer.value().stretch](int element, int point) {
    const Chart chart = chart_at(element, point);
    const Stretch stretch = stretch_at(chart.position);
    const std::array<Vec3, 3> gradients = chart.gradients();
    Entries entries{};
    for (int axis = 0; axis < 3; ++axis) {
      for (int k = 0; k < 3; ++k) entries[3 * axis + k] = dot(stretch.axes[axis], gradients[k]);
      entries[Shared::layer_rates + axis] = stretch.rates[axis] / speed_of_light;
    }
    return entries;
  };
  layer_entries_ = upload(batches.entries(batches.first_in_layer, batches.layer_end, points_,
                                          Entries{1, 0, 0, 0, 1, 0, 0, 0, 1}, entries_at));
  size_ += static_cast<std::size_t>(batches.layer_end - batches.first_in_layer) * points_ * 6 * batches.lanes;
  layer_kernel_.emplace(device, point_program_.program, "absorb_in_layer", point_program_.specialization);
}

void Engine::in_chunks(const std::function<void(int, std::span<double>)>& body) const {
  const int most = std::min(batches.owned, 512);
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
  const auto keep_range = [&](const char* name, int first, int end, std::size_t points, std::size_t start) {
    std::vector<int> slots, ids;
    for (int slot = first * batches.lanes; slot < end * batches.lanes; ++slot)
      if (batches.elements[slot] != Batches::no_element) {
        slots.push_back(slot - first * batches.lanes);
        ids.push_back(batches.elements[slot]);
      }
    Records records(archive, name, std::move(ids));
    Striped{fields.memory(), 2 * number, 3 * points, lanes, start * number}.serialize(records, slots);
  };
  keep_range("elements.fields", 0, batches.owned, reference.size, 0);
  keep_range("elements.layer", batches.first_in_layer, batches.layer_end, points_, memory_start_);
}

void Engine::set_drive(SourceTerms drive) {
  driven_.reset();
  quiet_time_ = 0;
  if (drive.elements.empty()) return;
  for (const Signal& signal : drive.signals) quiet_time_ = std::max(quiet_time_, signal.end);
  for (int& element : drive.elements) element = batches.slots[element];
  driven_ = {std::move(drive.signals),
             device.upload(drive.elements),
             device.upload(drive.terms.starts),
             device.upload(drive.terms.items),
             upload(drive.profiles),
             {},
             {device, value_program(), "add_sources", {scheme.precision}}};
}

void Engine::load_signals(std::span<const double> times) {
  Driven& driven = driven_.value();
  std::vector<double> values;
  for (const double time : times)
    for (const Signal& signal : driven.signals) values.push_back(signal(time));
  if (driven.values.size() < values.size()) {
    device.finish();
    driven.values = {device, scheme.precision, values.size()};
  }
  driven.values.write(values);
}

void Engine::run(const Stage& stage, const Reals& fields, const Reals& next, const Reals& residual) const {
  const auto launch_on = [&](const Queue& queue, const auto& kernel, const Grid& grid,
                             const auto&... others) {
    kernel(queue, grid, fields, next, residual, kinds_, media_, stage.keep, stage.carry, stage.weight,
           stage.span, stage.decay_span, stage.stores_residual, scheme.order, others...);
  };
  const auto launch = [&](const auto&... arguments) { launch_on(device.queue(), arguments...); };
  const auto run_batches = [&](const Queue& queue, int first, int end) {
    launch_on(queue, stage_kernel_, stage_program_.grid(end - first), first, batches.first_curved, links_,
              metrics_);
  };
  halo_exchange_.exchange({{{&halo, fields.memory()}}},
                          [&](const Queue& queue) { run_batches(queue, 0, batches.core); });
  if (batches.core < batches.owned) run_batches(device.queue(), batches.core, batches.owned);
  if (curved_kernel_)
    launch(*curved_kernel_, point_program_.grid(batches.owned - batches.first_curved), batches.first_curved,
           points_, to_points_, from_points_, curved_metrics_);
  if (layer_kernel_)
    launch(*layer_kernel_, point_program_.grid(batches.layer_end - batches.first_in_layer),
           batches.first_in_layer, points_, to_points_, from_points_, layer_entries_,
           static_cast<int64>(memory_start_));
  if (driven_ && stage.moment)
    driven_->kernel(Grid::covering(driven_->slots.size() * reference.size, reference.size), batches.lanes,
                    driven_->slots, driven_->term_starts, driven_->term_signals, driven_->profiles,
                    driven_->values, *stage.moment * count_of(driven_->signals), kinds_, media_, next,
                    residual, stage.weight, stage.span, stage.decay_span, stage.stores_residual);
}

void Engine::combine(const Reals& sum, const Reals& first, double weight, const Reals& second, double span,
                     int column) const {
  if (!combine_kernel_)
    combine_kernel_.emplace(device, value_program(), "combine_fields", Specialization{scheme.precision});
  (*combine_kernel_)(Grid::covering(size_, 256), static_cast<int64>(size_), static_cast<int64>(memory_start_),
                     batches.lanes, reference.size, kinds_, media_, column, span, first, weight, second, sum);
}

Energy Engine::energy(const Reals& fields) const {
  energy_kernel_(point_program_.grid(std::min(batches.owned, most_energy_groups)), scheme.order,
                 batches.owned, batches.first_in_layer, batches.first_curved, batches.layer_end, points_,
                 fields, kinds_, media_, to_points_, weights_, metrics_, curved_metrics_, energy_shares_);
  const std::vector<double> shares = energy_shares_.download();
  std::array<double, 3> sums{};
  for (std::size_t k = 0; k < shares.size(); ++k)
    sums[k / (2 * batches.lanes) % 2 == 1 ? 2 : k % 2] += vacuum_permittivity / 2 * shares[k];
  device.ranks().sum(sums);
  return {sums[0], sums[1], sums[2]};
}

std::size_t Engine::device_bytes() const {
  std::size_t bytes = links_.memory().bytes() + kinds_.memory().bytes();
  for (const Reals& array : {media_, metrics_, weights_, energy_shares_, to_points_, from_points_,
                             curved_metrics_, layer_entries_, driven_ ? driven_->profiles : Reals()})
    bytes += array.memory().bytes();
  return bytes;
}

Footprint estimate_footprint(const Scheme& scheme, double elements, double curved, double in_layer) {
  const double bytes = size_of(scheme.precision),
               points = padded(count_of(ReferenceElement(scheme.order).weights));
  const double copy = 6 * bytes * (elements * tetrahedron_basis_size(scheme.order) + in_layer * points);
  const double curves = 6 * bytes * curved * points,
               layer = int{Shared::layer_entries} * bytes * in_layer * points;
  return {(scheme.integrator == Integrator::classical ? 4 : 3) * copy +
              elements * (6 * bytes + 5 * sizeof(int)) + curves + layer,
          std::max({copy, curves, layer})};
}

}  // namespace fieldline::dg
