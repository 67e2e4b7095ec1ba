#include "problems/two_phase/output.hpp"

#include "problems/common/lattice_sections.hpp"
#include "problems/common/probe_output.hpp"
#include "ranks/archive.hpp"

namespace fieldline {
namespace {

constexpr std::array<std::string_view, 2> extra_names{"fraction", "density_kg_per_m3"};

std::vector<FieldArray> extras_of(const std::vector<lbm::PhaseSample>& samples) {
  std::vector<FieldArray> arrays{{std::string(extra_names[0]), {}}, {std::string(extra_names[1]), {}}};
  for (const lbm::PhaseSample& sample : samples) {
    arrays[0].values.push_back(sample.fraction);
    arrays[1].values.push_back(sample.density);
  }
  return arrays;
}

void report_mass(Json& owner, const lbm::MassBalance& mass) {
  owner["mass_kg"] = {{"initial", mass.initial}, {"final", mass.present}, {"entered", mass.entered}};
  owner["mass_drift"] = mass.drift();
}

}  // namespace

PhaseRecorder::PhaseRecorder(const lbm::PhaseFlow& flow, const PhaseSetup& setup,
                             const std::vector<FlowBoundary>& boundaries, const std::vector<PointSet>& probes)
    : flow_(flow),
      setup_(setup),
      probes_(probes),
      dimensions_(setup.model.flow.domain->velocities.dimensions()),
      first_volumes_{flow.measure(0).volume, flow.measure(1).volume} {
  series_.add_source([this](double* out) {
    *out++ = flow_.highest_speed();
    put(out, flow_.mean_velocity(), dimensions_);
  });
  series_.add({{"highest_speed_m_per_s"}});
  series_.add({{"mean_velocity_m_per_s"}, dimensions_});
  for (const int phase : {0, 1}) add_phase(phase);
  for (const auto& [name, patch] : boundaries)
    if (lbm::is_inlet_or_outlet(setup.model.flow.domain->patches[patch]))
      add_opening(openings_.emplace_back(Opening{name, flow.flux_meter(patch)}));
  for (const PointSet& probe : probes) add_probe(probe);
  sample(false, false);
}

void PhaseRecorder::add_phase(int phase) {
  series_.add_source([this, phase](double* out) {
    const lbm::PhaseMeasure measure = flow_.measure(phase);
    for (const double number : {measure.volume, measure.saturation, measure.mean_pressure}) *out++ = number;
    for (const Vec3& vector : {measure.extent.lower, measure.extent.upper, measure.mean_velocity})
      out = put(out, vector, dimensions_);
  });
  for (const char* name : {"volume_m3", "saturation", "mean_pressure_pa"})
    series_.add({{"phases", setup_.names[phase], name}});
  for (const char* name : {"min_m", "max_m", "mean_velocity_m_per_s"})
    series_.add({{"phases", setup_.names[phase], name}, dimensions_});
}

void PhaseRecorder::add_opening(const Opening& opening) {
  series_.add_source([meter = opening.meter](double* out) {
    const lbm::PhasePatchFlux found = meter();
    std::ranges::copy(std::array{found.total.flow_rate, found.total.pressure, found.flow_rates[0],
                                 found.volumes[0], found.flow_rates[1], found.volumes[1]},
                      out);
  });
  for (const char* name : {"flow_rate_m3_per_s", "pressure_pa"})
    series_.add({{"boundaries", opening.name, name}});
  for (const std::string& phase : setup_.names)
    for (const char* name : {"flow_rate_m3_per_s", "volume_m3"})
      series_.add({{"boundaries", opening.name, "phases", phase, name}});
}

void PhaseRecorder::add_probe(const PointSet& probe) {
  const int count = count_of(probe.points);
  const bool has_history = count <= most_lattice_points_with_history;
  series_.add_source(
      [this, count, index = samplers_.size()](double* out) {
        const std::vector<lbm::PhaseSample> samples = samplers_[index]();
        put_samples(out, samples, dimensions_);
        out += (dimensions_ + 1) * count;
        for (const FieldArray& array : extras_of(samples)) out = std::ranges::copy(array.values, out).out;
      },
      !has_history);
  add_probe_entries(series_, probe, dimensions_, has_history);
  for (const std::string_view name : extra_names)
    series_.add({{"probes", probe.name, std::string(name)}, 0, count, has_history});
  samplers_.push_back(flow_.sampler(probe.points));
}

void PhaseRecorder::sample(bool is_averaged, bool is_last) {
  series_.sample(flow_.time(), is_averaged, is_last);
}

void PhaseRecorder::serialize(Archive& archive) { archive.keep("series", series_, first_volumes_); }

double PhaseRecorder::unexplained_growth(int phase) const {
  const double volume = flow_.measure(phase).volume;
  double growth = volume - first_volumes_[phase], most = std::max(volume, first_volumes_[phase]);
  for (const Opening& opening : openings_) {
    const double entered = opening.meter().volumes[phase];
    growth -= entered;
    most = std::max(most, entered);
  }
  return most > 0 ? growth / most : 0;
}

RowReader PhaseRecorder::rows() const {
  return [this](int first, int count, bool) {
    std::vector<double> columns;
    for (const auto& [velocity, pressure, density, fraction] : flow_.read_rows(first, count))
      columns.insert(columns.end(), {pressure, velocity.x, velocity.y, velocity.z, fraction, density});
    return columns;
  };
}

GridPiece PhaseRecorder::fields(const std::vector<std::string>& wanted, Precision precision) const {
  return lattice_piece(flow_.solver().fluid(), wanted, precision, rows(), extra_names);
}

void PhaseRecorder::report(Result& result, const std::vector<std::string>& fields) const {
  Json& results = result.results = {{"time_s", flow_.time()}};
  results.update(series_.results());
  report_mass(results, flow_.mass());
  const std::array<std::vector<double>, 2> bodies = flow_.find_bodies();
  Table& table = result.table("bodies", {"phase", "volume_m3"});
  for (int phase = 0; phase < 2; ++phase) {
    Json& own = results["phases"][setup_.names[phase]];
    own["initial_volume_m3"] = first_volumes_[phase];
    own["bodies"] = bodies[phase].size();
    for (const double volume : bodies[phase]) table.rows.push_back({setup_.names[phase], volume});
    if (setup_.model.model != lbm::PhaseModel::liquid_vapour) report_mass(own, flow_.mass(phase));
  }
  for (const Opening& opening : openings_)
    results["boundaries"][opening.name]["area_m2"] = opening.meter().total.area;
  result.tables.push_back(series_.history("history", most_history_rows));
  for (int n = 0; n < count_of(probes_); ++n) {
    const std::vector<lbm::PhaseSample> samples = samplers_[n]();
    report_probe(result, probes_[n], samples, fields, extras_of(samples));
  }
  series_.plot(result, {"saturation", "fraction", "flow_rate_m3_per_s", "pressure_pa", "mean_pressure_pa",
                        "highest_speed_m_per_s"});
  result.answers = {"saturation",         "volume_m3",   "mean_pressure_pa", "bodies",
                    "flow_rate_m3_per_s", "pressure_pa", "fraction"};
  const Vec3 lesser = flow_.measure(flow_.measure(0).saturation < 0.5 ? 0 : 1).extent.center();
  show_sections(
      result, flow_.solver().fluid(), rows(),
      {{"fraction", 4, 1, "of " + setup_.names[1]}, LatticePicture::speed(), LatticePicture::pressure()},
      time_caption(flow_.time(), false), {is_finite(lesser) ? std::optional(lesser) : std::nullopt});
}

}  // namespace fieldline
