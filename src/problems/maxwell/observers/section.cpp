#include "problems/maxwell/observers/section.hpp"

#include "base/units/units.hpp"
#include "problems/common/figures.hpp"

namespace fieldline {
namespace {

/// Across the shortest side. Among sides that are alike, a plane that holds the first wave's direction and
/// field, or the first dipole's moment.
int choose_axis(const dg::Model& model, const dg::Sources& sources) {
  const Vec3 extent = model.volume->bounds().upper - model.volume->bounds().lower;
  std::vector<Vec3> held{{0.02, 0, 0.01}};
  if (!sources.waves.empty())
    held = {sources.waves[0].direction, 0.5 * normalized(sources.waves[0].field)};
  else if (!sources.dipoles.empty())
    held.push_back(0.5 * normalized(sources.dipoles[0].moment));
  return std::ranges::min(std::array{0, 1, 2}, {}, [&](int axis) {
    double cost = extent[axis];
    for (const Vec3& vector : held) cost += extent[axis] * std::abs(vector[axis]);
    return cost;
  });
}

std::vector<int> elements_outside_layer(const dg::Model& model) {
  std::vector<int> elements = indices(model.mesh().element_count());
  std::erase_if(elements, [&](int element) { return model.is_in_layer(element); });
  return elements;
}

/// The middle of the volume, or where that lies in a gap, the middle of an element.
double choose_position(const dg::Model& model, int axis) {
  const std::vector<int> elements = elements_outside_layer(model);
  Bounds bounds;
  for (const int element : elements)
    for (const int vertex : model.mesh().tetrahedra[element]) bounds.add(model.mesh().vertices[vertex]);
  double middle = bounds.center()[axis];
  if (std::abs(middle) < 0.01 * (bounds.upper - bounds.lower)[axis]) middle = 0;
  return cut_volume(model.mesh(), elements, axis, middle, 1).locations.empty()
             ? model.mesh().straight_chart(elements.at(0)).position[axis]
             : middle;
}

}  // namespace

// The section's points are so few beside the unknowns that sampling them costs little beside a step.
MaxwellSection::MaxwellSection(const MaxwellRun& run, const EnergyMonitor& energy)
    : run_(run),
      energy_(energy),
      model_(run.setup.model()),
      frequencies_(run.setup.bands.sweep.end() - (run.setup.bands.sweep.empty() ? 0 : 1),
                   run.setup.bands.sweep.end()),
      axis_(choose_axis(model_, run.excitation.sources)),
      position_(choose_position(model_, axis_)),
      cut_(cut_volume(model_.mesh(), elements_outside_layer(model_), axis_, position_,
                      std::clamp(4 * model_.mesh().element_count(), 8000, 200000))),
      sampler_(run.solver.sampler(cut_.locations, frequencies_)) {}

void MaxwellSection::sample() {
  if (frequencies_.empty() && run_.solver.steps() > 0 && !(energy_.is_current() && energy_.is_electric()))
    return;
  sampler_.sample();
  time_ = run_.solver.time();
}

void MaxwellSection::serialize(Archive& archive) {
  archive.members("section")("time", time_);
  sampler_.serialize(archive, "section");
}

void MaxwellSection::report(Result& result, const TimeSeries& /*series*/) {
  if (frequencies_.empty()) sample();
  const dg::Sources& sources = run_.excitation.sources;
  const Complex scale = run_.has_sweep() ? run_.sweep_scale(frequencies_[0]) : 1;
  std::vector<double> sizes;
  if (!run_.has_sweep())
    for (const dg::Fields& held : sampler_.values()) {
      const std::size_t n = sizes.size();
      sizes.push_back(
          norm((held + sources.incident(model_, cut_.locations[n].element, cut_.mesh.vertices[n], time_)).e));
    }
  else
    for (const dg::Phasors& sum : sampler_.sums(0)) {
      const std::size_t n = sizes.size();
      const dg::Phasors total =
          scale * sum +
          sources.incident_phasors(model_, cut_.locations[n].element, cut_.mesh.vertices[n], frequencies_[0]);
      sizes.push_back(std::hypot(norm(total.re.e), norm(total.im.e)));
    }
  result.scenes.push_back(
      {"e_v_m",
       listed({"at " +
                   (!run_.has_sweep() ? format_quantity(time_, "s") : format_quantity(frequencies_[0], "Hz")),
               fmt::format(
                   "in the plane {} = {}", "xyz"[axis_],
                   format_quantity(position_, "m",
                                   digits_to_show(position_, 0.01 * model_.volume->bounds().diagonal()))),
               run_.excitation.name}),
       std::make_shared<Stage>(Stage{.mesh = cut_.mesh, .normal_axis = axis_}), std::move(sizes)});
}

}  // namespace fieldline
