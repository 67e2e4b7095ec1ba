#include "problems/maxwell/observers/section.hpp"

#include "base/units/units.hpp"

#include "problems/maxwell/observers/observers.hpp"

namespace fieldline {
namespace {

/// Across the shortest side. Among sides that are alike, a plane that holds the first wave's direction and
/// field, or the first dipole's moment.
int choose_axis(const Bounds& box, const dg::Sources& sources) {
  const Vec3 extent = box.upper - box.lower;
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

/// Of the elements outside the PML, or of their sides that pass a test.
Bounds bounds_of_sides(const dg::Model& model, const std::function<bool(int side)>& counts) {
  Bounds bounds;
  for (int side = 0; side < count_of(model.wall_of); ++side)
    if (!model.is_in_pml(side / 4) && counts(side))
      for (const int vertex : model.mesh().face_vertices(side)) bounds.add(model.mesh().vertices[vertex]);
  return bounds;
}

/// The middle of a box, or where that lies in a gap, the middle of an element.
double choose_position(const dg::Model& model, const Bounds& bounds, int axis) {
  const std::vector<int> elements = model.elements_outside_pml();
  double middle = bounds.center()[axis];
  if (std::abs(middle) < 0.01 * (bounds.upper - bounds.lower)[axis]) middle = 0;
  return cut_volume(model.mesh(), elements, axis, middle, 1).locations.empty()
             ? model.mesh().straight_chart(elements.at(0)).position[axis]
             : middle;
}

/// It shows the last fields that were worth a picture.
class LastPicture final : public Observer {
 public:
  LastPicture(const MaxwellRun& run, const EnergyMonitor& energy) : run_(run), energy_(energy) {}

  void sample() override {
    if (run_.solver.steps() > 0 && !(energy_.is_current() && energy_.is_electric())) return;
    sampler_.sample();
    time_ = run_.solver.time();
  }

  void serialize(Archive& archive) override {
    archive.members("section")("time", time_);
    sampler_.serialize(archive, "section");
  }

  void report(Result& result, const TimeSeries& /*series*/) override {
    sample();
    const VolumeCut& cut = section_.cut;
    std::vector<dg::Phasors> fields;
    for (std::size_t n = 0; const dg::Fields& held : sampler_.values()) {
      fields.push_back({held + run_.excitation.sources.incident(run_.setup.model(), cut.locations[n].element,
                                                                cut.mesh.vertices[n], time_),
                        {}});
      ++n;
    }
    section_.show(fields, "at " + format_quantity(time_, "s"), run_.excitation.name, result);
  }

 private:
  const MaxwellRun& run_;
  const EnergyMonitor& energy_;
  MaxwellSection section_ = MaxwellSection::of_run(run_.setup, run_.excitation);
  dg::Sampler sampler_ = run_.solver.sampler(section_.cut.locations);
  double time_ = 0;
};

}  // namespace

MaxwellSection::MaxwellSection(const dg::Model& model, int axis, double position)
    : cut(cut_volume(model.mesh(), model.elements_outside_pml(), axis, position,
                     std::clamp(4 * model.mesh().element_count(), 8000, 200000))),
      axis_(axis),
      place_(
          fmt::format("in the plane {} = {}", "xyz"[axis],
                      format_quantity(position, "m",
                                      digits_to_show(position, 0.01 * model.volume->bounds().diagonal())))) {}

MaxwellSection MaxwellSection::of_run(const MaxwellSetup& setup, const MaxwellExcitation& excitation) {
  if (!setup.ports.entries.empty()) return of_structure(setup, setup.sources.excitations.front());
  const dg::Model& model = setup.model();
  const int axis = choose_axis(model.volume->bounds(), excitation.sources);
  return {model, axis, choose_position(model, bounds_of_sides(model, [](int) { return true; }), axis)};
}

MaxwellSection MaxwellSection::of_structure(const MaxwellSetup& setup, const MaxwellExcitation& excitation) {
  const dg::Model& model = setup.model();
  const bool is_open = !model.open_sides().empty();
  const std::vector<dg::Mirror> mirrors = dg::find_mirrors(model).planes;
  // In open space, the inside of a dielectric tells more than what is around it.
  Bounds box = bounds_of_sides(
      model, [&](int side) { return is_open && std::abs(model.material(side / 4).permittivity - 1) > 0.1; });
  if (!(box.lower.x <= box.upper.x))
    box = bounds_of_sides(model, [&](int side) {
      return model.wall(side) != nullptr && !model.absorbs(side) &&
             std::ranges::none_of(mirrors,
                                  [&](const dg::Mirror& mirror) { return mirror.holds(model, side); });
    });
  if (!(box.lower.x <= box.upper.x)) box = model.volume->bounds();
  const int axis = choose_axis(box, excitation.sources);
  return {model, axis, choose_position(model, box, axis)};
}

void MaxwellSection::show(std::span<const dg::Phasors> fields, const std::string& what,
                          const std::string& subject, Result& result) const {
  result.scenes.push_back(
      {"e_v_m", listed({what, place_, subject}),
       std::make_shared<Stage>(Stage{.mesh = cut.mesh, .normal_axis = axis_}),
       transformed(fields, [](const dg::Phasors& at) { return std::hypot(norm(at.re.e), norm(at.im.e)); })});
}

void add_section(Observers& observers, const MaxwellRun& run, const EnergyMonitor& energy) {
  observers.add<LastPicture>(run, energy);
}

}  // namespace fieldline
