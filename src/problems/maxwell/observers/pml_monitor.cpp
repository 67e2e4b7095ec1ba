// How much of its waves the PML of a `maxwell` run returns, by frequency.

#include <random>

#include "problems/maxwell/observers/observers.hpp"

namespace fieldline {
namespace {

constexpr int most_points = 64;
constexpr double most_reflection = 0.01;

std::vector<int> front_sides(const dg::Model& model) {
  std::vector<int> sides = model.open_sides();
  std::erase_if(sides, [&](int side) { return model.absorbs(side); });
  return sides;
}

/// The walls across which the PML damps most.
std::vector<int> back_sides(const dg::Model& model) {
  std::vector<int> sides = sides_in(model.mesh(), {});
  std::erase_if(sides, [&](int side) {
    if (!model.is_in_pml(side / 4)) return true;
    const Chart chart = model.mesh().side_chart(side);
    const auto [axes, rates] = model.pml->stretch(chart.position);
    return std::abs(dot(rates, dots(axes, normalized(chart.area_vector(side % 4))))) <= 0.6 * norm(rates);
  });
  return sides;
}

struct SampledSurface {
  /// The mean squares of the tangential E and H.
  [[nodiscard]] std::pair<double, double> squares(const SweepSums& all, int frequency) const {
    if (sampler == nullptr) return {};
    const std::vector<dg::Phasors> sums = all.amplitudes(*sampler, frequency);
    double electric = 0, magnetic = 0;
    for (int n = 0; n < count_of(sums); ++n)
      for (const dg::Fields& part : {sums[n].re, sums[n].im}) {
        electric += std::pow(norm(cross(normals[n], part.e)), 2);
        magnetic += std::pow(norm(cross(normals[n], part.h)), 2);
      }
    return {electric / count_of(sums), magnetic / count_of(sums)};
  }

  std::vector<Vec3> normals;
  const dg::Sampler* sampler = nullptr;
};

/// A wave that reaches the wall behind the PML loses as much again on its way back. That is too little
/// where it meets the PML at a grazing angle, as in a guide near its cutoff.
class PmlMonitor final : public Observer {
 public:
  PmlMonitor(const MaxwellRun& run, SweepSums& sums) : run_(run), sums_(sums) {}

  void report(Result& result, const TimeSeries& /*series*/) override {
    if (!run_.has_sweep()) return;
    double worst = 0, at = 0;
    for (int index = 0; index < count_of(sweep_); ++index) {
      const auto [front_e, front_h] = front_.squares(sums_, index);
      const auto [back_e, back_h] = back_.squares(sums_, index);
      if (front_e == 0 || front_h == 0) continue;
      // The wall doubles one of the two fields.
      const double reflection = std::max(back_e / front_e, back_h / front_h) / 4;
      if (reflection > worst) std::tie(worst, at) = std::pair(reflection, sweep_[index]);
    }
    if (worst > most_reflection)
      result.warn(
          "The PML returns about {:.2g} % of the field at {:.4g} Hz, as it does for waves that "
          "graze it or are near their cutoff. Lower pml.reflection, to 1e-10 say, and make the "
          "layer thicker or move it farther out.",
          100 * std::min(worst, 0.99), at);
  }

 private:
  SampledSurface add_surface(const char* name, std::span<const int> sides) {
    std::vector<int> chosen;
    std::ranges::sample(sides, std::back_inserter(chosen), most_points, std::mt19937(1));
    SampledSurface surface;
    std::vector<Location> locations;
    for (const int side : chosen) {
      locations.push_back({side / 4, face_center(side % 4)});
      surface.normals.push_back(normalized(run_.setup.model().mesh().side_chart(side).area_vector(side % 4)));
    }
    if (!locations.empty()) surface.sampler = &sums_.add_sampler(name, locations);
    return surface;
  }

  const MaxwellRun& run_;
  SweepSums& sums_;
  const std::vector<double>& sweep_ = run_.setup.bands.sweep;
  SampledSurface front_ = add_surface("layer.front", front_sides(run_.setup.model()));
  SampledSurface back_ = add_surface("layer.back", back_sides(run_.setup.model()));
};

}  // namespace

void add_pml_monitor(Observers& observers, const MaxwellRun& run, SweepSums& sums) {
  if (run.setup.model().pml) observers.add<PmlMonitor>(run, sums);
}

}  // namespace fieldline
