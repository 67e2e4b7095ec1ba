// The picture of a `maxwell` run: the electric field on a plane through the volume.

#include "base/units/units.hpp"
#include "geometry/volume/cut_volume.hpp"
#include "problems/maxwell/observers/observers.hpp"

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

/// The middle of the volume, or where that lies in a gap, the middle of an element.
double choose_position(const dg::Model& model, int axis) {
  const std::vector<int> elements = model.elements_outside_pml();
  Bounds bounds;
  for (const int element : elements)
    for (const int vertex : model.mesh().tetrahedra[element]) bounds.add(model.mesh().vertices[vertex]);
  double middle = bounds.center()[axis];
  if (std::abs(middle) < 0.01 * (bounds.upper - bounds.lower)[axis]) middle = 0;
  return cut_volume(model.mesh(), elements, axis, middle, 1).locations.empty()
             ? model.mesh().straight_chart(elements.at(0)).position[axis]
             : middle;
}

/// It shows the amplitude at the last frequency of a sweep, or else the last fields that were worth a
/// picture. Its points are so few beside the unknowns that sampling them costs little beside a step.
class MaxwellSection final : public Observer {
 public:
  MaxwellSection(const MaxwellRun& run, const EnergyMonitor& energy) : run_(run), energy_(energy) {}

  void sample() override {
    if (frequencies_.empty() && run_.solver.steps() > 0 && !(energy_.is_current() && energy_.is_electric()))
      return;
    sampler_.sample();
    time_ = run_.solver.time();
  }

  void serialize(Archive& archive) override {
    archive.members("section")("time", time_);
    sampler_.serialize(archive, "section");
  }

  void report(Result& result, const TimeSeries& /*series*/) override {
    if (frequencies_.empty()) sample();
    const std::string when =
        run_.has_sweep() ? format_quantity(frequencies_[0], "Hz") : format_quantity(time_, "s");
    const std::string where =
        format_quantity(position_, "m", digits_to_show(position_, 0.01 * model_.volume->bounds().diagonal()));
    result.scenes.push_back({"e_v_m",
                             listed({"at " + when, fmt::format("in the plane {} = {}", "xyz"[axis_], where),
                                     run_.excitation.name}),
                             std::make_shared<Stage>(Stage{.mesh = cut_.mesh, .normal_axis = axis_}),
                             field_strengths()});
  }

 private:
  [[nodiscard]] std::vector<double> field_strengths() const {
    const dg::Sources& sources = run_.excitation.sources;
    const std::vector<Vec3>& points = cut_.mesh.vertices;
    std::vector<double> sizes(cut_.locations.size());
    if (!run_.has_sweep()) {
      const std::vector<dg::Fields> held = sampler_.values();
      for (std::size_t n = 0; n < sizes.size(); ++n)
        sizes[n] = norm(held[n].e + sources.incident(model_, cut_.locations[n].element, points[n], time_).e);
      return sizes;
    }
    const Complex scale = run_.sweep_scale(frequencies_[0]);
    const std::vector<dg::Phasors> sums = sampler_.sums(0);
    for (std::size_t n = 0; n < sizes.size(); ++n) {
      const auto [re, im] = scale * sums[n] + sources.incident_phasors(model_, cut_.locations[n].element,
                                                                       points[n], frequencies_[0]);
      sizes[n] = std::hypot(norm(re.e), norm(im.e));
    }
    return sizes;
  }

  const MaxwellRun& run_;
  const EnergyMonitor& energy_;
  const dg::Model& model_ = run_.setup.model();
  std::span<const double> frequencies_ =
      std::span(run_.setup.bands.sweep).last(run_.setup.bands.sweep.empty() ? 0 : 1);
  int axis_ = choose_axis(model_, run_.excitation.sources);
  double position_ = choose_position(model_, axis_);
  VolumeCut cut_ = cut_volume(model_.mesh(), model_.elements_outside_pml(), axis_, position_,
                              std::clamp(4 * model_.mesh().element_count(), 8000, 200000));
  dg::Sampler sampler_ = run_.solver.sampler(cut_.locations, frequencies_);
  double time_ = 0;
};

}  // namespace

void add_section(Observers& observers, const MaxwellRun& run, const EnergyMonitor& energy) {
  observers.add<MaxwellSection>(run, energy);
}

}  // namespace fieldline
