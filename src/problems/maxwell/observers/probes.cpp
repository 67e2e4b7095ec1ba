#include "problems/maxwell/observers/probes.hpp"

#include <bit>

#include "base/spectrum.hpp"
#include "base/units/units.hpp"
#include "problems/common/figures.hpp"
#include "problems/maxwell/observers/observers.hpp"

namespace fieldline {
namespace {

const dg::Fields no_value = NAN * dg::Fields();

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

class FieldProbe final : public Observer {
 public:
  FieldProbe(const MaxwellRun& run, const MaxwellProbe& probe)
      : run_(run), probe_(probe), sampler_(run.solver.sampler(probe.locations)) {
    has_history = probe.has_history();
  }

  [[nodiscard]] Readings read() override {
    Readings readings{{"probes", probe_.set.name}};
    for (FieldArray& array : arrays_of(values()))
      readings.add(array.name, std::move(array.values), 3, count_of(probe_.set.points));
    return readings;
  }

  void report(Result& result, const TimeSeries& /*series*/) override {
    if (run_.has_sweep()) return;
    show_point_set(result, probe_.set, "e_v_m", magnitudes(arrays_of(values())[0]),
                   {{}, listed({"at " + format_quantity(run_.solver.time(), "s"), run_.excitation.name})});
  }

 private:
  /// NaN where a point has no location.
  [[nodiscard]] std::vector<dg::Fields> values() {
    const auto& [set, found, locations] = probe_;
    sampler_.sample();
    const std::vector<dg::Fields> held = sampler_.values();
    std::vector<dg::Fields> all(set.points.size(), no_value);
    for (int n = 0; n < count_of(found); ++n)
      all[found[n]] = held[n] + run_.excitation.sources.incident(run_.setup.model(), locations[n].element,
                                                                 set.points[found[n]], run_.solver.time());
    return all;
  }

  const MaxwellRun& run_;
  const MaxwellProbe& probe_;
  dg::Sampler sampler_;
};

/// Of the histories of the probes: a table, and plots of the length of the vector of E.
class ProbeSpectra final : public Observer {
 public:
  explicit ProbeSpectra(const MaxwellRun& run) : run_(run) {}

  void report(Result& result, const TimeSeries& series) override {
    Table table{named_for("spectra", run_.excitation), {"frequency_hz"}};
    for (const MaxwellProbe& probe : run_.setup.probes) {
      if (!probe.has_history() || run_.solver.steps() < run_.schedule.stride) continue;
      const int first = count_of(table.columns);
      for (const char* quantity : {"e_v_m", "h_a_m"}) add_columns(table, series, probe.set.name, quantity);
      Plot& plot = result.plot({"frequency_hz", "spectrum_v_m_hz",
                                listed({probe.set.name, run_.excitation.name}), Plot::Style::logarithmic});
      for (int point = 0; point < count_of(probe.set.points); ++point) {
        Curve& curve = plot.curves.emplace_back(Curve{format_point(probe.set.points[point])});
        for (const std::vector<Table::Cell>& row : table.rows) {
          const auto at = [&](int axis) { return std::get<double>(row[first + 3 * point + axis]); };
          curve.add(std::get<double>(row[0]), norm({at(0), at(1), at(2)}));
        }
      }
    }
    if (!table.rows.empty()) result.tables.push_back(std::move(table));
  }

 private:
  void add_columns(Table& table, const TimeSeries& series, const std::string& probe,
                   const char* quantity) const {
    // An end between two strides would make the samples uneven.
    const double until =
        run_.solver.time() - 0.5 * run_.time_step() * (run_.solver.steps() % run_.schedule.stride);
    const double highest = run_.setup.bands.end_of_spectra().value_or(Bounds::infinity);
    for (int n = 0;
         const TimeSeries::Signal& signal : series.signals({"probes", probe, quantity}, 0, until)) {
      table.columns.push_back(fmt::format("probes.{}.{}_hz.{}.{}", probe, quantity, n / 3, "xyz"[n % 3]));
      ++n;
      const std::size_t size = 4 * std::bit_ceil(signal.values.size());
      const double spacing = 1 / (signal.interval * static_cast<double>(size));
      const std::vector<double> magnitudes = spectrum_of(signal, size);
      const double rows = std::min(highest, 0.5 / signal.interval) / spacing;
      const int stride = static_cast<int>(rows / TimeSeries::most_rows) + 1;
      for (int row = 0; row * stride <= rows; ++row) {
        if (row == count_of(table.rows)) table.rows.push_back({row * stride * spacing});
        table.rows[row].emplace_back(magnitudes[row * stride]);
      }
    }
  }

  const MaxwellRun& run_;
};

}  // namespace

void report_probes(const MaxwellSetup& setup, const MaxwellExcitation& excitation, int index,
                   std::span<const std::vector<dg::Phasors>> fields, Json& numbers, Result& result) {
  const double frequency = setup.bands.sweep[index];
  std::vector<std::string> columns{"frequency_hz", "excitation", "probe", "x_m", "y_m", "z_m"};
  for (int k = 0; k < 12; ++k)
    columns.push_back(
        fmt::format("{}{}_{}_{}_m", "eh"[k / 6], "xyz"[k / 2 % 3], k % 2 == 0 ? "re" : "im", "va"[k / 6]));
  for (int probe = 0; probe < count_of(setup.probes); ++probe) {
    const auto& [set, found, locations] = setup.probes[probe];

    std::vector<dg::Fields> re(set.points.size(), no_value), im = re;
    for (int n = 0; n < count_of(found); ++n) {
      re[found[n]] = fields[probe][n].re;
      im[found[n]] = fields[probe][n].im;
    }
    Json& entry = add_member(numbers["probes"], set.name);
    for (int n = 0; n < count_of(set.points); ++n) {
      std::vector<Table::Cell> row{frequency,       excitation.name, set.name,
                                   set.points[n].x, set.points[n].y, set.points[n].z};
      for (const auto& [name, field] : {std::pair{"e_v_m", &dg::Fields::e}, {"h_a_m", &dg::Fields::h}}) {
        const Vec3 a = re[n].*field, b = im[n].*field;
        const std::vector<Complex> vector{{a.x, b.x}, {a.y, b.y}, {a.z, b.z}};
        entry[name].push_back(json_of(vector));
        for (const Complex part : vector) row.insert(row.end(), {part.real(), part.imag()});
      }
      result.table("sweep", columns).rows.push_back(std::move(row));
    }
    std::vector<double> sizes(re.size());
    for (std::size_t n = 0; n < re.size(); ++n) sizes[n] = std::hypot(norm(re[n].e), norm(im[n].e));
    show_point_set(result, set, "e_v_m", std::move(sizes),
                   SweepPoint::in_sweep(setup.bands.sweep, index, excitation.name));
    if (set.triangles.empty() || setup.fields.empty()) continue;
    std::vector<FieldArray> arrays = arrays_of(re, "_re");
    for (FieldArray& array : arrays_of(im, "_im")) arrays.push_back(std::move(array));
    result.fields.push_back({named_for("probe-" + set.name, excitation),
                             frequency,
                             {set.points, set.triangles, chosen_arrays(std::move(arrays), setup.fields)}});
  }
}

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
          at && model.is_in_pml(at->element) ? model.pml->stretch(probe.set.points[n]).rates : Vec3();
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
                 format_point(missed[0]), probe.set.name, model.pml ? " or in the PML" : "",
                 format_point(model.volume->bounds().lower), format_point(model.volume->bounds().upper));
    if (!missed.empty())
      warnings.add("The probe '{}' has no value at {} outside the mesh or in the PML, such as {}.",
                   probe.set.name, counted(count_of(missed), "point"), format_point(missed[0]));
  }
  return probes;
}

std::string named_for(std::string_view stem, const MaxwellExcitation& excitation) {
  return fmt::format("{}{}{}", stem, excitation.name.empty() ? "" : "-", excitation.name);
}

std::vector<FieldArray> arrays_of(std::span<const dg::Fields> values, std::string_view part) {
  std::vector<FieldArray> arrays{{fmt::format("e{}_v_m", part), {}, 3},
                                 {fmt::format("h{}_a_m", part), {}, 3}};
  for (const auto& [e, h] : values) {
    arrays[0].values.insert(arrays[0].values.end(), {e.x, e.y, e.z});
    arrays[1].values.insert(arrays[1].values.end(), {h.x, h.y, h.z});
  }
  return arrays;
}

void add_probe_observers(Observers& observers, const MaxwellRun& run) {
  observers.add<ProbeSpectra>(run);
  for (const MaxwellProbe& probe : run.setup.probes) observers.add<FieldProbe>(run, probe);
}

}  // namespace fieldline
