#include "problems/maxwell/observers/pml_monitor.hpp"

#include <fmt/format.h>

#include <random>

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
    if (!model.is_in_layer(side / 4)) return true;
    const Chart chart = model.mesh().side_chart(side);
    const auto [axes, rates] = model.layer->stretch(chart.position);
    return std::abs(dot(rates, dots(axes, normalized(chart.area_vector(side % 4))))) <= 0.6 * norm(rates);
  });
  return sides;
}

}  // namespace

PmlMonitor::Surface::Surface(const dg::Solver& solver, const VolumeMesh& mesh, std::span<const int> sides,
                             std::span<const double> frequencies) {
  std::vector<int> chosen;
  std::ranges::sample(sides, std::back_inserter(chosen), most_points, std::mt19937(1));
  std::vector<Location> locations;
  for (const int side : chosen) {
    locations.push_back({side / 4, face_center(side % 4)});
    normals.push_back(normalized(mesh.side_chart(side).area_vector(side % 4)));
  }
  if (!locations.empty()) sampler.emplace(solver.sampler(locations, frequencies));
}

std::pair<double, double> PmlMonitor::Surface::squares(int frequency) const {
  if (!sampler) return {};
  const std::vector<dg::Phasors> sums = sampler->sums(frequency);
  double electric = 0, magnetic = 0;
  for (int n = 0; n < count_of(sums); ++n)
    for (const dg::Fields& part : {sums[n].re, sums[n].im}) {
      electric += std::pow(norm(cross(normals[n], part.e)), 2);
      magnetic += std::pow(norm(cross(normals[n], part.h)), 2);
    }
  return {electric / count_of(sums), magnetic / count_of(sums)};
}

PmlMonitor::PmlMonitor(const MaxwellRun& run)
    : run_(run),
      frequencies_(run.setup.bands.sweep),
      front_(run.solver, run.setup.model().mesh(), front_sides(run.setup.model()), frequencies_),
      back_(run.solver, run.setup.model().mesh(), back_sides(run.setup.model()), frequencies_) {}

void PmlMonitor::sample() {
  for (Surface* surface : {&front_, &back_})
    if (surface->sampler) surface->sampler->sample();
}

void PmlMonitor::serialize(Archive& archive) {
  if (front_.sampler) front_.sampler->serialize(archive, "layer.front");
  if (back_.sampler) back_.sampler->serialize(archive, "layer.back");
}

void PmlMonitor::report(Result& result, const TimeSeries& /*series*/) {
  if (!run_.has_sweep()) return;
  double worst = 0, at = 0;
  for (int index = 0; index < count_of(frequencies_); ++index) {
    const auto [front_e, front_h] = front_.squares(index);
    const auto [back_e, back_h] = back_.squares(index);
    if (front_e == 0 || front_h == 0) continue;
    // The wall doubles one of the two fields.
    const double reflection = std::max(back_e / front_e, back_h / front_h) / 4;
    if (reflection > worst) std::tie(worst, at) = std::pair(reflection, frequencies_[index]);
  }
  if (worst > most_reflection)
    result.warn(
        fmt::format("The PML returns about {:.2g} % of the field at {:.4g} Hz, as it does for waves that "
                    "graze it or are near their cutoff. Lower pml.reflection, to 1e-10 say, and make the "
                    "layer thicker or move it farther out.",
                    100 * std::min(worst, 0.99), at));
}

}  // namespace fieldline
