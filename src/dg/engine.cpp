#include "dg/engine.hpp"

#include "base/parallel.hpp"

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
               double time_step, std::span<const int> levels)
    : device(std::move(its_device)),
      model(std::move(its_model)),
      scheme(its_scheme),
      reference(scheme.order),
      batches(*model, levels, lanes_for(device.info(), scheme), device.ranks()),
      shortest_step(std::ldexp(time_step, -batches.top_level)),
      media(*model, scheme.flux == Flux::upwind ? Media::Damping::everywhere : Media::Damping::where_needed,
            shortest_step, batches.top_level > 0),
      stage_program_(stage_program(device.info(), scheme, batches.top_level > 0)),
      point_program_(point_program(device.info(), scheme)),
      stage_kernels_(device, stage_program_.program, stage_program_.specialization),
      point_kernels_(device, point_program_.program, point_program_.specialization),

      quadrature_(upload_quadrature(*this, reference)),
      batch_size_(static_cast<std::size_t>(6) * reference.size * batches.lanes),
      elements_(upload_elements()),
      poles_(memory_plan(), elements_.shift_memory + (elements_.pml_shift > 0 ? pml_size() : 0)),
      sheets_(memory_plan(), poles_.end),
      size_(sheets_.end),
      energy_parts_(
          zeros(std::min(batches.owned, most_batches_at_once) * point_program_.workers * 4 * batches.lanes)) {
  list_batches();
  saved_derivatives_ = zeros(borders_.items.size() * Shared::taylor_terms * batch_size_);
  for (int level = 0; level <= batches.top_level; ++level)
    halos_.emplace_back(device, 2 * size_of(scheme.precision), batches.routes(*model, scheme.order, level));
  halo_exchange_.reserve({&halos_.back()});
  // These two builds take seconds on a GPU, which should not count as steps.
  stage_kernels_.prepare<Host::Stage, Host::Elements, Host::Work>("run_stage");
  point_kernels_.prepare<Host::Elements, Host::Quadrature, Reals, Reals>("sum_energy");
}

WorkList Engine::list_of(std::vector<int> some_batches) const {
  return {device, std::move(some_batches), [&](int batch) { return batches.level_of_batch(batch); }};
}

void Engine::list_batches() {
  const auto between = [&](int first, int end) {
    return list_of(indices_where(end, [&](int batch) { return batch >= first; }));
  };
  const std::vector<int> cut =
      batches.batches_with([&](int element) { return batches.is_at_cut(*model, element); });
  if (batches.top_level == 0) {  // two ranges, as the kernel then takes them without their lists
    const int first = cut.empty() ? batches.owned : cut.front();
    interior_ = between(0, first);
    at_cut_ = between(first, batches.owned);
    at_cut_.work = {first, device.upload(indices(batches.owned))};
  } else {
    interior_ = list_of(
        indices_where(batches.owned, [&](int batch) { return !std::ranges::binary_search(cut, batch); }));
    at_cut_ = list_of(cut);
  }
  curved_ = between(batches.first_curved, batches.owned);
  in_pml_ = between(batches.first_pml, batches.pml_end);
  borders_ = list_of(batches.batches_with([&](int element) { return batches.is_border(*model, element); }));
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

  return {.order = scheme.order,
          .nodes = reference.size,
          .lanes = batches.lanes,
          .first_pml = batches.first_pml,
          .first_curved = batches.first_curved,
          .pml_end = batches.pml_end,
          .batches = batches.owned,
          .is_anisotropic = std::ranges::any_of(model->materials, &Material::is_anisotropic) ? 1 : 0,
          .pml_memory = static_cast<int64>(batches.all * batch_size_),
          .shift_memory = static_cast<int64>(batches.all * batch_size_) + pml_size(),
          .pml_shift = model->pml ? model->pml->shift / speed_of_light : 0,
          .links = device.upload(batches.links(*model)),
          .kinds = device.upload(kinds),
          .media = upload(media.table),
          .metrics = upload(batches.entries(0, batches.owned, 1, unit_metric, straight)),
          .curved_metrics = upload_curved_metrics(),
          .pml_points = model->pml ? upload_pml_points() : Reals(),
          .levels = device.upload(
              transformed(indices(batches.owned), [&](int batch) { return batches.level_of_batch(batch); }))};
}

Reals Engine::upload_curved_metrics() const {
  const auto metrics_with = [&](Vec3 Material::*anisotropy) {
    return batches.entries(batches.first_curved, batches.owned, quadrature_.points, unit_metric,
                           [&](int element, int point) {
                             return metric_of(chart_at(element, point), model->material(element).*anisotropy);
                           });
  };
  const std::vector<double> electric = metrics_with(&Material::electric_anisotropy);
  if (std::ranges::none_of(model->materials, &Material::is_anisotropic)) return upload(electric);
  const std::vector<double> magnetic = metrics_with(&Material::magnetic_anisotropy);
  std::vector<double> both;
  for (std::size_t n = 0; n < electric.size(); ++n) both.insert(both.end(), {electric[n], magnetic[n]});
  return upload(both);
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
    serialize_memory(archive, name, {fields.memory(), 2 * number, 3 * points, lanes, start * number},
                     std::span(batches.elements).subspan(first * lanes, (end - first) * lanes));
  };
  serialize_range("elements.fields", 0, batches.owned, reference.size, 0);
  serialize_range("elements.layer", batches.first_pml, batches.pml_end, quadrature_.points,
                  elements_.pml_memory);
  if (elements_.pml_shift > 0 && !archive.lacks("elements.layer_shift"))
    serialize_range("elements.layer_shift", batches.first_pml, batches.pml_end, quadrature_.points,
                    elements_.shift_memory);
  poles_.serialize(archive, memory_plan(), fields);
  sheets_.serialize(archive, memory_plan(), fields);
}

void Engine::load_signals(std::span<const double> times, const Matrix& weights) {
  has_signals_ = times.front() < quiet_time_;
  if (!has_signals_) return;
  std::vector<double> values;
  Matrix samples(weights.cols(), count_of(signals_));
  for (; !times.empty(); times = times.subspan(samples.rows())) {
    for (int time = 0; time < samples.rows(); ++time)
      for (int signal = 0; signal < samples.cols(); ++signal)
        samples(time, signal) = signals_[signal](times[time]);
    const Matrix moments = weights.lazyProduct(samples);
    values.insert(values.end(), moments.data(), moments.data() + moments.size());
  }
  if (sources_.signals.size() < values.size()) {
    device.finish();
    sheet_sources_.signals = sources_.signals = zeros(values.size());
  }
  sources_.signals.write(values);
}

void Engine::run_sheets(const Host::Stage& stage, int moment, int level) const {
  const int items = device.info().is_gpu ? triangle_basis_size(scheme.order) : 1,
            count = sheets_.list.count(level);
  if (count > 0)
    value_kernels.launch("update_sheets", Grid::covering(static_cast<std::size_t>(count) * items, items),
                         stage, elements_, sheets_.list.work, sheets_.sheets, sheet_sources_,
                         has_signals_ ? moment * count_of(signals_) : -1, stage.fields);
}

void Engine::run(const Host::Stage& stage, int moment, int level) const {
  const auto run_batches = [&](const Queue& queue, const WorkList& list) {
    if (const int count = list.count(level); count > 0)
      stage_kernels_.launch("run_stage", queue, stage_program_.grid(count), stage, elements_, list.work);
  };
  const auto run_rows = [&](const char* kernel, const WorkList& list, const auto& arrays) {
    if (const int count = list.count(level); count > 0)
      point_kernels_.launch(kernel, point_program_.grid(count), stage, elements_, list.work, arrays);
  };
  run_sheets(stage, moment, level);
  halo_exchange_.exchange({{{&halos_[level], stage.fields.memory()}}},
                          [&](const Queue& queue) { run_batches(queue, interior_); });
  run_batches(device.queue(), at_cut_);
  run_rows("finish_curved", curved_, quadrature_);
  run_rows("absorb_in_pml", in_pml_, quadrature_);
  run_rows("polarize", poles_.list, poles_.poles);
  if (const std::size_t count = with_sources_.count(level); has_signals_ && count > 0)
    value_kernels.launch("add_sources", Grid::covering(count * reference.size, reference.size), stage,
                         elements_, with_sources_.work, sources_, moment * count_of(signals_));
}

void Engine::serve_borders(const Reals& state, const Reals& fields, int derivative, int level) const {
  if (const int count = borders_.count(level + 1); count > 0)
    point_kernels_.launch("serve_borders", point_program_.grid(count),
                          Host::Borders{level + 1, derivative, fields, state, saved_derivatives_}, elements_,
                          borders_.work);
}

void Engine::find_change(const Reals& fields, const Reals& change, const Reals& spare, double span,
                         int moment) const {
  if (batches.top_level == 0)
    run({fields, change, {}, 0, 0, 1, span, 0, 0, 0}, moment);
  else
    run({fields, spare, change, 0, 0, 1, span, 0, 1, 1}, moment, batches.top_level);
}

double Engine::numerical_loss(const Reals& fields, const Reals& first, const Reals& second) {
  has_signals_ = false;
  const auto change_into = [&](const Reals& change) {
    run({fields, change, {}, 0, 0, 1, speed_of_light * shortest_step, 0, 0, batches.top_level > 0 ? 1 : 0}, 0,
        batches.top_level);
  };
  change_into(first);
  const Reals own = std::exchange(
      elements_.media,
      upload(Media(*model, Media::Damping::where_true, shortest_step, batches.top_level > 0).table));
  change_into(second);
  device.finish();
  elements_.media = own;
  // The product of the fields with the difference of the two changes, from two energies of like size.
  combine(first, first, -1, second);
  const double scale = std::sqrt(energy(fields).outside_pml() / energy(first).outside_pml());
  if (!std::isfinite(scale)) return 0;
  combine(second, fields, scale, first);
  combine(first, fields, -scale, first);
  return (energy(first).outside_pml() - energy(second).outside_pml()) / (2 * scale * shortest_step);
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
  for (const Reals& array :
       {elements_.media, elements_.metrics, elements_.curved_metrics, elements_.pml_points,
        quadrature_.weights, quadrature_.to_points, quadrature_.from_points, energy_parts_, sources_.profiles,
        saved_derivatives_, poles_.poles.filters, sheets_.sheets.entries, sheet_sources_.profiles})
    bytes += array.memory().bytes();
  return bytes;
}

std::size_t Engine::halo_bytes() const {
  std::size_t bytes = halos_.back().bytes();
  for (int level = 0; level < batches.top_level; ++level)
    bytes += halos_[level].bytes() << (batches.top_level - level - 1);
  return bytes;
}

Footprint estimate_footprint(const Scheme& scheme, double elements, double curved, double in_pml,
                             double poles, double borders) {
  const double bytes = size_of(scheme.precision),
               points = padded(count_of(ReferenceElement(scheme.order).weights));
  const double copy =
                   6 * bytes * ((elements + poles) * tetrahedron_basis_size(scheme.order) + in_pml * points),
               saved = 6 * bytes * borders * int{Shared::taylor_terms} * tetrahedron_basis_size(scheme.order);
  const double curves = 6 * bytes * curved * points, pml = int{Shared::pml_entries} * bytes * in_pml * points;
  return {(scheme.integrator == Integrator::classical ? 4 : 3) * copy +
              elements * (6 * bytes + 5 * sizeof(int)) + curves + pml + saved,
          std::max({copy, curves, pml, saved})};
}

}  // namespace fieldline::dg
