#include "problems/maxwell/probes.hpp"

#include <bit>

#include "base/spectrum.hpp"
#include "base/units/units.hpp"
#include "problems/common/figures.hpp"
#include "ranks/archive.hpp"

namespace fieldline {
namespace {

constexpr int most_probe_rows = 20000;
const dg::Fields no_value = NAN * dg::Fields();

std::vector<double> components(std::span<const dg::Fields> values, Vec3 dg::Fields::*field) {
  std::vector<double> numbers;
  for (const dg::Fields& value : values)
    numbers.insert(numbers.end(), {(value.*field).x, (value.*field).y, (value.*field).z});
  return numbers;
}

std::vector<Complex> complex_vector(const dg::Phasors& value, Vec3 dg::Fields::*field) {
  const Vec3 re = value.re.*field, im = value.im.*field;
  return {{re.x, im.x}, {re.y, im.y}, {re.z, im.z}};
}

/// The magnitude of the Fourier transform. The last quarter fades out, as the signal may still ring.
std::vector<double> spectrum_of(TimeSeries::Signal signal, std::size_t size) {
  const double count = count_of(signal.values);
  for (int n = 0; n < count; ++n)
    signal.values[n] *= std::pow(std::sin(pi / 2 * std::min(1.0, 4 * (1 - n / count))), 2);
  std::vector<double> magnitudes;
  for (const Complex value : fourier_transform(signal.values, size))
    magnitudes.push_back(signal.interval * std::abs(value));
  return magnitudes;
}

}  // namespace

std::vector<MaxwellProbe> MaxwellProbe::read(const Section& root, const dg::Model& model,
                                             Warnings& warnings) {
  std::vector<MaxwellProbe> probes;
  const std::vector<Section> entries = root[PointSet::probe_key];
  for (PointSet& set : read_point_sets(root, PointSet::probe_key)) {
    const Section& entry = entries[probes.size()];
    MaxwellProbe& probe = probes.emplace_back(MaxwellProbe{std::move(set)});
    std::vector<Vec3> missed;
    for (int n = 0; n < count_of(probe.set.points); ++n) {
      const std::optional<Location> at = model.volume->locate(probe.set.points[n]);
      const Vec3 rates =
          at && model.is_in_layer(at->element) ? model.layer->stretch(probe.set.points[n]).rates : Vec3();
      if (!at || norm(rates) * model.volume->bounds().diagonal() > 1e-6 * dg::speed_of_light) {
        missed.push_back(probe.set.points[n]);
        continue;
      }
      probe.found.push_back(n);
      probe.locations.push_back(*at);
    }
    if (probe.found.empty())
      entry.fail(nullptr,
                 "the point {} of the probe '{}' lies outside the mesh{}; move it. The mesh spans {} to {} m",
                 format_point(missed[0]), probe.set.name, model.layer ? " or in the layer" : "",
                 format_point(model.volume->bounds().lower), format_point(model.volume->bounds().upper));
    if (!missed.empty())
      warnings.push_back(
          fmt::format("The probe '{}' has no value at {} outside the mesh or in the layer, such as {}.",
                      probe.set.name, counted(count_of(missed), "point"), format_point(missed[0])));
  }
  return probes;
}

std::string named_for(std::string_view stem, const MaxwellExcitation& excitation) {
  return fmt::format("{}{}{}", stem, excitation.name.empty() ? "" : "-", excitation.name);
}

std::vector<FieldArray> arrays_of(std::span<const dg::Fields> values, std::string_view part) {
  return {{fmt::format("e{}_v_m", part), components(values, &dg::Fields::e), 3},
          {fmt::format("h{}_a_m", part), components(values, &dg::Fields::h), 3}};
}

ProbeRecorder::ProbeRecorder(const dg::Solver& solver, const dg::Model& model,
                             std::span<const MaxwellProbe> probes, const MaxwellExcitation& excitation,
                             std::span<const double> frequencies)
    : solver_(solver), model_(model), probes_(probes), excitation_(excitation), frequencies_(frequencies) {
  for (const MaxwellProbe& probe : probes) {
    samplers_.push_back(solver.sampler(probe.locations, frequencies));
    if (!probe.has_history()) continue;
    for (const FieldArray& array : arrays_of({}))
      series_.add({{"probes", probe.set.name, array.name}, 3, count_of(probe.set.points)});
  }
}

std::vector<dg::Fields> ProbeRecorder::values_of(int probe) const {
  const auto& [set, found, locations] = probes_[probe];
  const std::vector<dg::Fields> held = samplers_[probe].values();
  std::vector<dg::Fields> values(set.points.size(), no_value);
  for (int n = 0; n < count_of(found); ++n)
    values[found[n]] = held[n] + excitation_.sources.incident(model_, locations[n].element,
                                                              set.points[found[n]], solver_.time());
  return values;
}

void ProbeRecorder::sample(bool is_averaged) {
  std::vector<double> numbers;
  for (int probe = 0; probe < count_of(probes_); ++probe) {
    if (probes_[probe].has_history() || !frequencies_.empty()) samplers_[probe].sample();
    if (!probes_[probe].has_history()) continue;
    for (const FieldArray& array : arrays_of(values_of(probe)))
      numbers.insert(numbers.end(), array.values.begin(), array.values.end());
  }
  if (!numbers.empty()) series_.record(solver_.time(), std::move(numbers), is_averaged);
}

void ProbeRecorder::sample_end(bool is_averaged) {
  even_until_ = std::nextafter(solver_.time(), 0.0);
  sample(is_averaged);
}

void ProbeRecorder::serialize(Archive& archive) {
  archive.keep("series", series_);
  for (std::size_t n = 0; n < samplers_.size(); ++n)
    samplers_[n].serialize(archive, fmt::format("probe.{}", n));
}

Table ProbeRecorder::spectra(std::optional<double> highest_frequency) const {
  Table table{named_for("spectra", excitation_), series_.history("", 1).columns};
  table.columns[0] = "frequency_hz";
  for (int column = 0; column < series_.size(); ++column) {
    std::string& title = table.columns[column + 1];
    title.insert(title.rfind('.', title.size() - 3), "_hz");  // after the unit, before the point and the axis
    const TimeSeries::Signal signal = series_.signal(column, 0, even_until_);
    const std::size_t size = 4 * std::bit_ceil(signal.values.size());
    const double spacing = 1 / (signal.interval * static_cast<double>(size));
    const std::vector<double> magnitudes = spectrum_of(signal, size);
    const double rows =
        std::min(highest_frequency.value_or(Bounds::infinity), 0.5 / signal.interval) / spacing;
    const int stride = static_cast<int>(rows / most_probe_rows) + 1;
    for (int row = 0; row * stride <= rows; ++row) {
      if (column == 0) table.rows.push_back({row * stride * spacing});
      table.rows[row].emplace_back(magnitudes[row * stride]);
    }
  }
  return table;
}

/// The length of the vector of E at each point.
void ProbeRecorder::plot_spectra(Result& result, const Table& table) const {
  int column = 1;
  for (const MaxwellProbe& probe : probes_) {
    if (!probe.has_history()) continue;
    Plot& plot = result.plot({"frequency_hz", "spectrum_v_m_hz", listed({probe.set.name, excitation_.name}),
                              Plot::Style::logarithmic});
    for (const Vec3& point : probe.set.points) {
      Curve& curve = plot.curves.emplace_back(Curve{format_point(point)});
      for (const std::vector<Table::Cell>& row : table.rows) {
        const auto at = [&](int n) { return std::get<double>(row[n]); };
        curve.add(at(0), norm({at(column), at(column + 1), at(column + 2)}));
      }
      column += 3;
    }
    column += 3 * count_of(probe.set.points);
  }
}

Json ProbeRecorder::report(Result& result, std::optional<double> highest_frequency) {
  Json numbers = series_.results();
  if (series_.size() > 0 && solver_.steps() > 0) {
    result.tables.push_back(series_.history(named_for("probes", excitation_), most_probe_rows));
    plot_spectra(result, result.tables.emplace_back(spectra(highest_frequency)));
    series_.plot(result, {"e_v_m"}, excitation_.name);
  }
  for (int probe = 0; probe < count_of(probes_); ++probe) {
    if (frequencies_.empty()) samplers_[probe].sample();
    const std::vector<dg::Fields> values = values_of(probe);
    if (frequencies_.empty())
      show_point_set(result, probes_[probe].set, "e_v_m", magnitudes(arrays_of(values)[0]),
                     {{}, listed({"at " + format_quantity(solver_.time(), "s"), excitation_.name})});
    if (probes_[probe].has_history()) continue;
    Json& entry = add_member(numbers["probes"], probes_[probe].set.name);
    for (const dg::Fields& value : values) {
      entry["e_v_m"].push_back(json_of(value.e));
      entry["h_a_m"].push_back(json_of(value.h));
    }
  }
  return numbers;
}

Json ProbeRecorder::report_frequency(Result& result, int index, Complex scale,
                                     const std::vector<std::string>& fields) const {
  const double frequency = frequencies_[index];
  std::vector<std::string> columns{"frequency_hz", "excitation", "probe", "x_m", "y_m", "z_m"};
  for (int k = 0; k < 12; ++k)
    columns.push_back(
        fmt::format("{}{}_{}_{}_m", "eh"[k / 6], "xyz"[k / 2 % 3], k % 2 == 0 ? "re" : "im", "va"[k / 6]));
  Json numbers = Json::object();
  for (int probe = 0; probe < count_of(probes_); ++probe) {
    const auto& [set, found, locations] = probes_[probe];
    const std::vector<dg::Phasors> sums = samplers_[probe].sums(index);
    std::vector<dg::Fields> re(set.points.size(), no_value), im = re;
    for (int n = 0; n < count_of(found); ++n) {
      const dg::Phasors total =
          scale * sums[n] +
          excitation_.sources.incident_phasors(model_, locations[n].element, set.points[found[n]], frequency);
      re[found[n]] = total.re;
      im[found[n]] = total.im;
    }
    Json& entry = add_member(numbers["probes"], set.name);
    for (int n = 0; n < count_of(set.points); ++n) {
      std::vector<Table::Cell> row{frequency,       excitation_.name, set.name,
                                   set.points[n].x, set.points[n].y,  set.points[n].z};
      for (const auto& [name, field] : {std::pair{"e_v_m", &dg::Fields::e}, {"h_a_m", &dg::Fields::h}}) {
        const std::vector<Complex> vector = complex_vector({re[n], im[n]}, field);
        entry[name].push_back(json_of(vector));
        for (const Complex part : vector) row.insert(row.end(), {part.real(), part.imag()});
      }
      result.table("sweep", columns).rows.push_back(std::move(row));
    }
    std::vector<double> sizes(re.size());
    for (std::size_t n = 0; n < re.size(); ++n) sizes[n] = std::hypot(norm(re[n].e), norm(im[n].e));
    show_point_set(result, set, "e_v_m", std::move(sizes),
                   Occasion::in_sweep(frequencies_, index, excitation_.name));
    if (set.triangles.empty() || fields.empty()) continue;
    std::vector<FieldArray> arrays = arrays_of(re, "_re");
    for (FieldArray& array : arrays_of(im, "_im")) arrays.push_back(std::move(array));
    result.fields.push_back({named_for("probe-" + set.name, excitation_),
                             frequency,
                             {set.points, set.triangles, chosen_arrays(std::move(arrays), fields)}});
  }
  return numbers;
}

}  // namespace fieldline
