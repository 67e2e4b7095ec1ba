#include "problems/maxwell/sources.hpp"

#include <set>

#include "case/overview.hpp"
#include "problems/maxwell/materials.hpp"
#include "problems/maxwell/model.hpp"

namespace fieldline {
namespace {

const NumberKey from_key{{.name = "from", .unit = "Hz", .range = {0}, .help = "Lowest frequency."}};
const NumberKey to_key{{.name = "to", .unit = "Hz", .range = positive, .help = "Highest frequency."}};
const TableKey searched_key{
    {.name = "band", .members = {&from_key, &to_key}, .help = "Where to look for them."}};

const TextKey name_key{{.name = "name", .help = "A label for the reader."}};
const TextKey type_key{{.name = "type",
                        .choices = {"dipole", "current", "plane-wave"},
                        .help = "A short current at a point, a current in a volume, or an incident wave."}};
const PointKey position_key{{.name = "position", .unit = "m", .help = "Of a dipole."}};
const PointKey axis_key{{.name = "axis", .help = "Direction of a dipole's current."}};
const VectorKey density_key{
    {.name = "current_density",
     .unit = "A/m^2",
     .help = "Of a current in its `groups`, in x, y and z. The pulse or `signal` multiplies it."}};
const PointKey direction_key{{.name = "direction", .help = "Where a plane wave travels to."}};
const PointKey polarization_key{{.name = "polarization", .help = "Direction of a plane wave's E."}};
const NumberKey amplitude_key{{.name = "amplitude",
                               .unit = "A m for a dipole, V/m for a wave",
                               .fallback = "1",
                               .help = "The peak of the pulse, and the amplitude at each `frequency`."}};
const TableKey band_key{{.name = "band",
                         .members = {&from_key, &to_key},
                         .help = "Of the pulse. By default it covers `frequency` and `resonances.band`."}};
const ValueKey signal_key{{.name = "signal", .help = "In place of a pulse: a factor in t, from t = 0 on."}};
const TextKey excitation_key{
    {.name = "excitation",
     .help = "Sources with different excitations get separate runs. One without acts in all."}};
const TablesKey source_key{
    {.name = "source",
     .members = {&name_key, &type_key, &position_key, &axis_key, &MaxwellMaterials::volumes_key, &density_key,
                 &direction_key, &polarization_key, &amplitude_key, &band_key, &signal_key, &excitation_key},
     .help = "What drives the fields."}};
const TableKey initial_key{{.name = "initial",
                            .members = {&FieldExpressions::e_key, &FieldExpressions::h_key},
                            .help = "The fields at the start, in x, y and z. By default there are none."}};

Band read_band(const Section& table) {
  const Band band{table[from_key], table[to_key]};
  if (band.width() <= 0)
    table.fail(&to_key, "the band ends at {:g} Hz, so it must begin below that", band.to);
  return band;
}

std::optional<Band> around(std::optional<Band> a, std::optional<Band> b) {
  return a && b ? Band{std::min(a->from, b->from), std::max(a->to, b->to)} : a ? a : b;
}

/// None for a source with a `signal`.
std::optional<Band> band_of(const Section& source, const MaxwellBands& bands) {
  if (bands.asked() && !source.has(band_key) && !source.has(signal_key)) return bands.default_pulse();
  if (source.one_of({&band_key, &signal_key}) == &signal_key) return std::nullopt;
  return read_band(source[band_key]);
}

Vec3 vector_at(const std::vector<Value>& parts, const Arguments& at) {
  return parts.empty() ? Vec3() : Vec3{parts[0].real(at), parts[1].real(at), parts[2].real(at)};
}

double amplitude_of(const Section& source) {
  const std::string type = source[type_key];
  return source[amplitude_key.in(type == "dipole" ? "A m" : type == "current" ? "" : "V/m")];
}

void add_dipole(const Section& source, const dg::Signal& signal, const dg::Model& model,
                dg::Sources& sources) {
  const Vec3 position = source[position_key];
  const std::optional<Location> at = model.volume->locate(position);
  if (!at || model.is_in_pml(at->element))
    source.fail(&position_key, "the dipole at {} lies {}; move it", format_point(position),
                at ? "in the PML"
                   : fmt::format("outside the mesh, which spans {} to {} m",
                                 format_point(model.volume->bounds().lower),
                                 format_point(model.volume->bounds().upper)));
  sources.dipoles.push_back({position, amplitude_of(source) * source.direction(axis_key), signal});
}

void add_current(const Section& source, const dg::Signal& signal, const dg::Model& model,
                 dg::Sources& sources) {
  std::vector<int> elements = MaxwellModel::select(model.mesh(), source);
  const auto density = [parts = source.values(density_key, "xyz"), scale = amplitude_of(source)](Vec3 point) {
    return scale * vector_at(parts, {point});
  };
  std::array<double, 2> strongest{};  // outside the PML, and in it
  for (const int element : elements) {
    double& most = strongest[model.is_in_pml(element) ? 1 : 0];
    if (model.pml) most = std::max(most, norm(density(model.mesh().straight_chart(element).position)));
  }
  if (strongest[1] > 1e-3 * strongest[0])
    source.fail(&density_key,
                "the current reaches into the PML; end it before, or give the `groups` that it flows in");
  std::erase_if(elements, [&](int element) { return model.is_in_pml(element); });
  sources.currents.push_back({std::move(elements), density, signal});
}

void add_wave(const Section& source, const dg::Signal& signal, const dg::Model& model, dg::Sources& sources) {
  const Vec3 direction = source.direction(direction_key), polarization = source.direction(polarization_key);
  if (std::abs(dot(direction, polarization)) > 0.01)
    source.fail(&polarization_key, "E must be at right angles to `direction`, but is at {:.3g} degrees",
                std::acos(std::clamp(dot(direction, polarization), -1.0, 1.0)) * 180 / pi);
  const dg::Material background = source.within(nullptr, [&] { return background_for(model, direction); });
  if (!sources.waves.empty() && background != sources.background)
    source.fail(
        nullptr,
        "this wave enters through another material than the one before; give it its own `excitation`");
  sources.background = background;
  const Vec3 field = amplitude_of(source) * normalized(cross(cross(direction, polarization), direction));
  source.within(&direction_key, [&] { sources.add_wave(model, {direction, field, signal}); });
}

/// Delays all sources alike, so that the first wave reaches the mesh at time 0.
void set_clock(MaxwellExcitation& excitation, const dg::Model& model) {
  dg::Sources& sources = excitation.sources;
  double lead =
      !sources.dipoles.empty() || !sources.currents.empty() || sources.waves.empty() ? 0 : -Bounds::infinity;
  double passed = -Bounds::infinity;
  for (const dg::PlaneWave& wave : sources.waves)
    for (const int element : model.elements_outside_pml())
      for (const int vertex : model.mesh().tetrahedra[element]) {
        const double delay = sources.delay(wave, model.mesh().vertices[vertex]);
        lead = std::max(lead, -delay);
        passed = std::max(passed, wave.signal.end + delay);
      }
  const auto delay_all = [&](auto& list) {
    for (auto& source : list) source.signal = source.signal.delayed(lead);
  };
  delay_all(sources.dipoles);
  delay_all(sources.currents);
  delay_all(sources.waves);
  for (dg::Signal& signal : excitation.signals) signal = signal.delayed(lead);
  excitation.quiet_time = std::max(0.0, passed + lead);
  for (const dg::Dipole& dipole : sources.dipoles)
    excitation.quiet_time = std::max(excitation.quiet_time, dipole.signal.end);
  for (const dg::Current& current : sources.currents)
    excitation.quiet_time = std::max(excitation.quiet_time, current.signal.end);
}

void diagnose_waves(const dg::Sources& sources, const dg::Model& model, Warnings& warnings) {
  if (sources.waves.empty()) return;
  const VolumeMesh& mesh = model.mesh();
  std::set<int> open;
  for (const int side : model.open_sides())
    for (const int vertex : mesh.face_vertices(side)) open.insert(vertex);
  for (const dg::PlaneWave& wave : sources.waves)
    for (const int side : scattering_sides(model, sources, wave))
      for (const int vertex : mesh.face_vertices(side))
        if (open.contains(vertex))
          return warnings.add(
              "A wall or a material that scatters the plane wave reaches the open boundary at {}. The wave "
              "lights it only up to there, so it does not act as an endless ground or substrate.",
              format_point(mesh.vertices[vertex]));
}

/// A sweep divides by the spectrum of one pulse, which must hold each frequency.
void check_for_sweep(const Section& source, std::optional<Band> band, std::optional<Band> earlier,
                     std::span<const double> sweep) {
  if (!band) source.fail(&signal_key, "results by `frequency` need a pulse; give `band` in its place");
  if (earlier && (earlier->from != band->from || earlier->to != band->to))
    source.fail(&band_key, "results by `frequency` need the same band for all sources that act together");
  for (const double frequency : sweep)
    if (!band->holds(frequency))
      source.fail(&band_key, "the frequency {:g} Hz lies outside this band; widen it, or remove it",
                  frequency);
}

/// A short pulse ends the run soon, but in a guide it would ring at each cutoff that it reaches. A port
/// drains its own charge, so its pulse can reach down to 0 Hz.
dg::Signal pulse_for(const MaxwellPorts& ports, const MaxwellBands& bands) {
  const Band asked = bands.asked().value();
  const bool has_guide = std::ranges::any_of(ports.entries, &MaxwellPorts::Entry::is_wave);
  if (asked.from < asked.to / 5) return dg::bell_pulse((has_guide ? 1.2 : 2) * asked.to);
  return dg::pulse(has_guide ? bands.default_pulse() : Band{0, 4 * asked.to});
}

MaxwellExcitation read_excitation(const std::string& name, std::span<const Section> entries,
                                  const MaxwellBands& bands, const dg::Model& model) {
  MaxwellExcitation excitation{name};
  std::optional<Band> earlier;
  for (const Section& source : entries) {
    if (!is_same_name(source.optional(excitation_key).value_or(name), name)) continue;
    (void)source.optional(name_key);
    const std::optional<Band> band = band_of(source, bands);
    if (!bands.sweep.empty()) check_for_sweep(source, band, std::exchange(earlier, band), bands.sweep);
    if (amplitude_of(source) == 0) source.fail(&amplitude_key, "a source of zero does nothing; remove it");
    excitation.band = band.value_or(Band());
    excitation.signals.push_back(band ? dg::pulse(*band)
                                      : dg::Signal{[value = source.value(signal_key, "t")](double time) {
                                          return value.real({{}, time});
                                        }});
    const std::string type = source[type_key];
    (type == "dipole"    ? add_dipole
     : type == "current" ? add_current
                         : add_wave)(source, excitation.signals.back(), model, excitation.sources);
  }
  set_clock(excitation, model);
  return excitation;
}

}  // namespace

const SweepKey MaxwellBands::frequency_key{
    {.name = "frequency",
     .unit = "Hz",
     .range = positive,
     .help = "At which probes and far fields are reported, as for sources that oscillate at it."}};
const TableKey MaxwellBands::resonances_key{
    {.name = "resonances", .members = {&searched_key}, .help = "Finds frequencies and Q in the ring-down."}};

MaxwellBands::MaxwellBands(const Section& root, bool its_is_in_free_space)
    : is_in_free_space(its_is_in_free_space) {
  if (root.has(frequency_key)) sweep = root[frequency_key];
  if (root.has(resonances_key)) resonances = read_band(root[resonances_key][searched_key]);
  for (const Section& source : root[source_key]) pulses = around(pulses, band_of(source, *this));
  if (root[MaxwellPorts::key].empty()) return;
  if (!asked()) root.fail(&frequency_key, "this key is missing; ports need it");
  pulses = around(pulses, default_pulse());
}

Band MaxwellBands::default_pulse() const {
  const Band band = asked().value();
  const double reach = is_in_free_space ? 1 : 0.4;
  return {std::min(band.from, (1 - reach) * band.center()), std::max(band.to, (1 + reach) * band.center())};
}

std::optional<Band> MaxwellBands::asked() const {
  if (sweep.empty()) return resonances;
  const auto [lowest, highest] = std::ranges::minmax(sweep);
  return around(Band{lowest, highest}, resonances);
}

std::optional<Band> MaxwellBands::of_interest() const { return asked() ? asked() : pulses; }

KeyList MaxwellSources::keys() { return {&source_key, &initial_key}; }

std::vector<Vec3> MaxwellSources::mark(const Section& root) {
  std::vector<Vec3> dipoles;
  for (int n = 0; const Section& source : root[source_key]) {
    const std::string name = source.optional(name_key).value_or(fmt::format("source.{}", n++));
    if (source[type_key] == "dipole")
      root.overview()->mark(
          {name, true, {dipoles.emplace_back(source[position_key])}, source.direction(axis_key)});
    if (source[type_key] == "plane-wave")
      root.overview()->mark({name, true, {}, source.direction(direction_key)});
  }
  return dipoles;
}

MaxwellSources::MaxwellSources(const Section& root, const MaxwellBands& bands, const MaxwellPorts& ports,
                               const dg::Model& model, Warnings& warnings) {
  for (const auto& [name, entry, mode] : ports.channels) {
    const dg::Signal signal = pulse_for(ports, bands);
    excitations.push_back({name,
                           {.sheet_currents = {ports.entries[entry].port.drive(mode, signal)}},
                           {signal},
                           signal.end,
                           {},
                           count_of(excitations)});
    highest_frequency = signal.highest_frequency;
  }
  const std::vector<Section> entries = root[source_key];
  if (root.has(initial_key)) {
    initial = FieldExpressions(root[initial_key], "xyz").at(0);
    highest_frequency = Bounds::infinity;
    if (!bands.sweep.empty())
      root.fail(&initial_key,
                "results by `frequency` are the answer to the sources alone; remove one of the two");
  } else if (entries.empty() && excitations.empty() && root.is_stepped()) {
    highest_frequency = Bounds::infinity;
  } else if (entries.empty() && excitations.empty()) {
    root.fail(&source_key, "nothing drives the fields; add a [[source]] or a [[port]], or [initial] fields");
  }
  std::vector<std::string> names;
  for (const Section& source : entries)
    if (const auto name = source.optional(excitation_key); name && !has_name(names, *name))
      names.push_back(*name);
  if (names.empty() && (excitations.empty() || !entries.empty()))
    names.emplace_back(excitations.empty() ? "" : "sources");
  for (const std::string& name : names) {
    if (has_name(transformed(ports.channels, &MaxwellPorts::Channel::name), name))
      root.fail(&source_key, "a port and an excitation are both called '{}'; rename one", name);
    excitations.push_back(read_excitation(name, entries, bands, model));
    diagnose_waves(excitations.back().sources, model, warnings);
    for (const dg::Signal& signal : excitations.back().signals)
      highest_frequency = std::max(highest_frequency, signal.highest_frequency);
  }
  if (bands.resonances && bands.pulses && !initial) {
    const double margin = 0.1 * bands.pulses->width();
    if (bands.resonances->from < bands.pulses->from - margin ||
        bands.resonances->to > bands.pulses->to + margin)
      warnings.add("The pulse covers {:g} to {:g} Hz, so resonances outside that may be missed.",
                   bands.pulses->from, bands.pulses->to);
  }
}

const VectorKey FieldExpressions::e_key{{.name = "e", .unit = "V/m", .help = "The electric field."}};
const VectorKey FieldExpressions::h_key{{.name = "h", .unit = "A/m", .help = "The magnetic field."}};

FieldExpressions::FieldExpressions(const Section& table, std::string_view variables) {
  if (table.has(e_key)) e = table.values(e_key, variables);
  if (table.has(h_key)) h = table.values(h_key, variables);
  if (e.empty() && h.empty()) table.fail(nullptr, "a key is missing; give e, h or both");
}

dg::Solver::FieldFunction FieldExpressions::at(double time) const {
  return [*this, time](Vec3 point) {
    return dg::Fields{vector_at(e, {point, time}), vector_at(h, {point, time})};
  };
}

}  // namespace fieldline
