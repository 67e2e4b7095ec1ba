// Warnings for a `maxwell` case whose mesh may not resolve what it asks for.

#include <map>

#include "case/geometry/volume_keys.hpp"
#include "fieldline/dg/resolution.hpp"
#include "problems/maxwell/setup.hpp"

namespace fieldline {
namespace {

constexpr double least_nodes_across_pml = 5;
constexpr double most_loss = 0.01;        // of the amplitude, in a wavelength or across an open model
constexpr double hopeless_damping = 0.2;  // in a radian
constexpr double most_current_error = 0.02, most_added_displacement = 0.01;

double wavelengths_across(const dg::Model& model, double frequency) {
  return model.volume->bounds().diagonal() * frequency / dg::speed_of_light;
}

void diagnose_band(const MaxwellSetup& setup, Band band, const Section& root, Warnings& warnings) {
  const dg::Model& model = setup.model();
  const int order = setup.scheme.order;
  if (dg::numerical_damping(model, order, band.to).mean > hopeless_damping)
    root.fail(&VolumeInput::mesh_key,
              "the elements are far too large for {:g} Hz at order {}: the mesh, {:.4g} m across, spans "
              "{:.3g} wavelengths of vacuum. Check mesh.unit and the band, or lower mesh.size",
              band.to, order, model.volume->bounds().diagonal(), wavelengths_across(model, band.to));
  diagnose_frequency(setup, band.to, "", warnings);
}

/// Signals and initial fields have no band. With resonances, all beyond theirs is meant to die away. These
/// are the frequencies that are typical of each, or zero.
std::array<double, 2> unstated_frequencies(const MaxwellSetup& setup) {
  if (setup.bands.resonances) return {};
  const double step = setup.schedule.time_step;
  double highest = 0;
  for (const MaxwellExcitation& excitation : setup.sources.excitations)
    for (const dg::Signal& signal : excitation.signals)
      if (std::isinf(signal.highest_frequency))
        highest = std::max(highest, dg::typical_frequency(signal, setup.schedule.steps * step, step));
  return {highest, setup.sources.initial ? dg::typical_frequency(setup.model(), setup.sources.initial) : 0};
}

/// For each material that borders a worse conductor, the greatest height of an element over that border, and
/// the element.
std::map<int, std::pair<double, int>> conducting_surfaces(const dg::Model& model) {
  std::map<int, std::pair<double, int>> largest;
  for (int side = 0; side < count_of(model.wall_of); ++side) {
    const int element = side / 4;
    const double conductivity = model.material(element).conductivity;
    if (conductivity == 0 || model.material(element).is_inert || !model.material(element).poles.empty() ||
        conductivity <= model.material(model.neighbour(side).value_or(element)).conductivity)
      continue;
    auto& entry = largest[model.material_of[element]];
    const Chart chart = model.mesh().straight_chart(element);
    entry = std::max(entry, {std::abs(chart.determinant()) / norm(chart.area_vector(side % 4)), element});
  }
  return largest;
}

void diagnose_conductors(const MaxwellSetup& setup, double frequency, Warnings& warnings) {
  const dg::Model& model = setup.model();
  const double step = setup.schedule.shortest_step(), most_depths = most_skin_depths * setup.scheme.order;
  for (const auto& [index, largest] : conducting_surfaces(model)) {
    const auto [size, element] = largest;
    const dg::Material& material = model.materials[index];
    const auto depth_at = [&](double at) { return 1 / material.wavenumber(at).imag(); };
    const double added = dg::added_displacement(material, step, frequency);
    if (size > most_depths * depth_at(frequency))
      warnings.add(
          "The skin depth at {:.4g} Hz is {:.2g} m, but {} is {:.2g} m deep, so the loss and the fields in "
          "and behind that conductor may be far off. Refine its surface to {:.2g} m, or raise `order`. If it "
          "is many skin depths thick, an \"impedance\" boundary can take its place.",
          frequency, depth_at(frequency), model.mesh().describe(element), size,
          0.7 * most_depths * depth_at(frequency));
    else if (added > most_added_displacement)
      warnings.add(
          "The step is long for the conductivity of {}: at {:.4g} Hz the currents in it are off "
          "by about {:.2g} %. A time.step of {:.2g} s brings that below 1 %.",
          model.mesh().describe(element), frequency, 100 * added,
          most_added_displacement / (2 * pi * frequency));
  }
}

void diagnose_signals(const MaxwellSetup& setup, Warnings& warnings) {
  bool jumps = false, leaves_charge = false;
  for (const MaxwellExcitation& excitation : setup.sources.excitations) {
    const auto diagnose = [&](const auto& sources, bool carries_charge) {
      for (const auto& source : sources) {
        if (!std::isinf(source.signal.highest_frequency)) continue;
        const auto [jump, charge] =
            dg::traits_of(source.signal, setup.schedule.steps, setup.schedule.time_step);
        jumps |= jump > 0.5 && setup.schedule.steps > 10;
        leaves_charge |= carries_charge && charge > 0.25;
      }
    };
    diagnose(excitation.sources.dipoles, true);
    diagnose(excitation.sources.currents, true);
    diagnose(excitation.sources.waves, false);
  }
  if (jumps)
    warnings.emplace_back(
        "A `signal` jumps, which no mesh resolves, so the fields overshoot at that front by about a tenth. "
        "Let it rise over the time that a wave takes through two elements.");
  if (leaves_charge && setup.model().pml && setup.model().pml->shift == 0)
    warnings.emplace_back(
        "A `signal` leaves charge where its current ends, and a PML that does not surround the model lets "
        "static fields drift by tens of percents. Use `band`, or a signal whose integral swings about zero.");
}

void diagnose_currents(const MaxwellSetup& setup, Warnings& warnings) {
  for (const MaxwellExcitation& excitation : setup.sources.excitations)
    for (const dg::Current& current : excitation.sources.currents)
      if (const double error = dg::quadrature_error(setup.model().mesh(), setup.scheme.order, current);
          error > most_current_error)
        return warnings.add(
            "A current_density changes too sharply within elements, so its strength may be off by {:.0f} %. "
            "Give the current a volume of its own and list it in `groups`, or use a dipole.",
            100 * std::min(error, 1.0));
}

void diagnose_dipoles(const MaxwellSetup& setup, Warnings& warnings) {
  const dg::Model& model = setup.model();
  const VolumeMesh& mesh = model.mesh();
  const auto diagnose = [&](std::span<const Location> places, std::string_view name) {
    for (const MaxwellExcitation& excitation : setup.sources.excitations)
      for (const dg::Dipole& dipole : excitation.sources.dipoles) {
        const double reach =
            1.7 * dg::element_size(mesh, model.volume->locate(dipole.position).value().element);
        if (std::ranges::any_of(places, [&](const Location& at) {
              return distance(mesh.chart(at.element, at.point).position, dipole.position) < reach;
            }))
          return warnings.add(
              "{} comes within {:.2g} m of the dipole at {}, where the elements cannot follow its field, and "
              "may be far off. Keep that distance, or refine the mesh at the dipole.",
              name, reach, format_point(dipole.position));
      }
  };
  if (setup.scheme.flux == dg::Flux::central &&
      std::ranges::any_of(setup.sources.excitations,
                          [](const MaxwellExcitation& one) { return !one.sources.dipoles.empty(); }))
    warnings.emplace_back(
        "With the central flux a dipole fills the mesh with spurious modes, and fields at points may be "
        "wrong by their whole size. Remove `flux`, or use a smooth current.",
        Severity::grave);
  if (setup.far_fields.surface)
    diagnose(setup.far_fields.surface->locations(), "The surface for the far field");
  if (setup.bands.resonances && setup.bands.sweep.empty()) return;  // the ring-down has no source
  for (const MaxwellProbe& probe : setup.probes)
    diagnose(probe.locations, fmt::format("The probe '{}'", probe.set.name));
}

}  // namespace

void diagnose_frequency(const MaxwellSetup& setup, double frequency, std::string_view origin,
                        Warnings& warnings) {
  const dg::Model& model = setup.model();
  const dg::Damping damping = dg::numerical_damping(model, setup.scheme.order, frequency);
  // An open model's waves cross it about once.
  const double path = model.open_sides().empty() ? 1 : wavelengths_across(model, frequency);
  if (2 * pi * std::max(damping.worst, path * damping.mean) <= most_loss) return;
  warnings.add(Severity::grave,
               "The mesh is coarse for {:.4g} Hz{}: a wave loses about {:.2g} % of its amplitude in each "
               "wavelength{}. Raise `order`, or lower mesh.size.",
               frequency, origin, std::min(99.0, -100 * std::expm1(-2 * pi * damping.worst)),
               damping.worst > 2 * damping.mean
                   ? " in the material of " + model.mesh().describe(damping.element)
                   : "");
}

std::optional<double> frequency_to_refine_for(const MaxwellSetup& setup) {
  // What is sharper than this is a jump, which no mesh resolves.
  constexpr double most_damping = 30;
  const double frequency = std::ranges::max(unstated_frequencies(setup));
  Warnings found;
  if (frequency > 0) diagnose_frequency(setup, frequency, "", found);
  if (found.empty() ||
      dg::numerical_damping(setup.model(), setup.scheme.order, frequency).mean > most_damping)
    return std::nullopt;
  return frequency;
}

void diagnose_resolution(const MaxwellSetup& setup, const Section& root, Warnings& warnings) {
  const std::optional<dg::Pml>& pml = setup.model().pml;
  if (setup.scheme.integrator == dg::Integrator::euler)
    warnings.emplace_back("Euler's method is of first order, and waves gain energy under it.");
  if (pml && pml->elements_across * (setup.scheme.order + 1) < least_nodes_across_pml)
    warnings.add(
        "The PML has {:.1f} elements across, so at order {} it may reflect a percent or more. "
        "Make it thicker, or raise `order`.",
        pml->elements_across, setup.scheme.order);
  const std::optional<Band> band = setup.bands.of_interest();
  if (band) diagnose_band(setup, *band, root, warnings);
  const auto [of_signals, of_start] = unstated_frequencies(setup);
  if (of_signals > 0) diagnose_frequency(setup, of_signals, ", which is typical of a `signal`", warnings);
  if (of_start > 0) diagnose_frequency(setup, of_start, ", which is typical of the initial fields", warnings);
  const double highest = std::max({band.value_or(Band()).to, of_signals, of_start});
  diagnose_conductors(setup, highest > 0 ? highest : setup.model().band.center(), warnings);
  diagnose_signals(setup, warnings);
  diagnose_currents(setup, warnings);
  diagnose_dipoles(setup, warnings);
}

}  // namespace fieldline
