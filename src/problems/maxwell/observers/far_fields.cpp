#include "problems/maxwell/observers/far_fields.hpp"

#include "problems/common/figures.hpp"
#include "problems/maxwell/observers/observers.hpp"

namespace fieldline {
namespace {

class FarFieldSums final : public SweepObserver {
 public:
  FarFieldSums(const MaxwellRun& run, const dg::FarFieldSurface& surface)
      : SweepObserver(run), surface_(surface), sampler_(add_sampler("far_field", surface.locations())) {}

  void report(Result& result, const TimeSeries& /*series*/) override {
    for (int index = 0; run_.has_sweep() && index < count_of(sweep_); ++index)
      report_frequency(result, index);
  }

 private:
  void report_frequency(Result& result, int index) const {
    const double frequency = sweep_[index];
    const bool is_radar = run_.excitation.is_one_wave();
    const Complex scale = run_.sweep_scale(frequency);
    std::vector<dg::Phasors> fields = sampler_.sums(index);
    for (dg::Phasors& value : fields) value = scale * value;
    const double power = surface_.power(fields, frequency);
    Json& numbers = result.results["sweep"][index];
    numbers[is_radar ? "scattered_power_w" : "radiated_power_w"] = power;
    Table& table = result.table(
        "far_fields", {"frequency_hz", "excitation", "far_field", "x", "y", "z", "angle_deg", "rcs_m2",
                       "directivity_dbi", "x_re_v", "x_im_v", "y_re_v", "y_im_v", "z_re_v", "z_im_v"});
    for (const PointSet& pattern : run_.setup.far_fields.patterns) {
      Json& entry = numbers["far_fields"][pattern.name];
      const auto amplitudes = surface_.amplitudes(fields, frequency, pattern.points);
      std::vector<double> levels;
      for (std::size_t n = 0; n < amplitudes.size(); ++n) {
        const auto [x, y, z] = amplitudes[n];
        const double spread = 4 * pi * (std::norm(x) + std::norm(y) + std::norm(z));
        const double section =
            is_radar ? spread / std::pow(norm(run_.excitation.sources.waves[0].field), 2) : NAN;
        const double gain =
            is_radar ? NAN : 10 * std::log10(spread / (2 * surface_.material().impedance() * power));
        entry[is_radar ? "rcs_m2" : "directivity_dbi"].push_back(is_radar ? section : gain);
        entry["amplitude_v"].push_back(json_of(std::vector{x, y, z}));
        levels.push_back(is_radar ? 10 * std::log10(section) : gain);
        const Vec3 d = pattern.points[n];
        table.rows.push_back({frequency, run_.excitation.name, pattern.name, d.x, d.y, d.z,
                              pattern.angles.empty() ? NAN : pattern.angles[n], section, gain, x.real(),
                              x.imag(), y.real(), y.imag(), z.real(), z.imag()});
      }
      show_point_set(result, pattern, is_radar ? "rcs_dbsm" : "directivity_dbi", std::move(levels),
                     SweepPoint::in_sweep(sweep_, index, run_.excitation.name));
    }
  }

  const dg::FarFieldSurface& surface_;
  const dg::Sampler& sampler_;
};

}  // namespace

MaxwellFarFields::MaxwellFarFields(const Section& root, const MaxwellBands& bands, const dg::Model& model,
                                   int order, Warnings& warnings)
    : patterns(read_point_sets(root, PointSet::far_field_key)) {
  if (patterns.empty()) return;
  if (bands.sweep.empty())
    root.fail(&MaxwellBands::frequency_key, "this key is missing; a far field needs it");
  surface = root.within(&PointSet::far_field_key, [&] { return dg::FarFieldSurface(model, order); });
  if (std::ranges::any_of(model.open_sides(), [&](int side) { return model.absorbs(side); }))
    warnings.emplace_back(
        "An absorbing boundary reflects waves that meet it at a slant or near their source, so far fields "
        "may be off by ten percent or more. [pml] is more accurate.");
}

void add_far_field_observer(Observers& observers, const MaxwellRun& run) {
  if (const auto& surface = run.setup.far_fields.surface) observers.add<FarFieldSums>(run, *surface);
}

}  // namespace fieldline
