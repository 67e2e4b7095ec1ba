#include "problems/maxwell/materials.hpp"

#include "fieldline/base/lists.hpp"
#include "problems/maxwell/permittivity_table.hpp"

namespace fieldline {
namespace {

const ValueKey permittivity_key{{.name = "relative_permittivity",
                                 .fallback = "1",
                                 .range = {1e-3, 1e9},
                                 .help = "A number, or three for x, y and z. One that is complex, in f, or a "
                                         "table of it or of n and k, is fitted with poles."}};
const NumbersKey permeability_key{{.name = "relative_permeability",
                                   .fallback = "1",
                                   .range = {1e-3, 1e9},
                                   .help = "A number, or three for x, y and z."}};
const NumberKey conductivity_key{
    {.name = "conductivity", .unit = "S/m", .range = {0, 1e20}, .help = "By default there is none."}};
const NumberKey tangent_key{{.name = "loss_tangent",
                             .range = {0, 1e12},
                             .help = "In place of the conductivity. It holds across the band."}};
const NumberKey tangent_frequency_key{{.name = "frequency",
                                       .unit = "Hz",
                                       .range = positive,
                                       .help = "At which the permittivity holds, beside a loss tangent. By "
                                               "default the middle of the case's band."}};

const TextKey pole_type_key{{.name = "type",
                             .choices = {"debye", "lorentz", "drude"},
                             .help = "A relaxation, a resonance, or free charges."}};
const NumberKey strength_key{{.name = "strength",
                              .range = {0, 1e12, true},
                              .help = "What a Debye or a Lorentz pole adds to the static permittivity."}};
const NumberKey relaxation_key{
    {.name = "relaxation_time", .unit = "s", .range = positive, .help = "Of a Debye pole."}};
const NumberKey pole_frequency_key{{.name = "frequency",
                                    .unit = "Hz",
                                    .range = positive,
                                    .help = "Of a Lorentz pole's resonance, or a Drude pole's plasma."}};
const NumberKey pole_width_key{{.name = "width",
                                .unit = "Hz",
                                .fallback = "0",
                                .range = {0},
                                .help = "The rate of damping or of collisions, over 2 pi."}};
const TablesKey pole_key{
    {.name = "pole",
     .members = {&pole_type_key, &strength_key, &relaxation_key, &pole_frequency_key, &pole_width_key},
     .help = "Adds to the permittivity, which is then that far above all poles."}};

/// Relative errors of a fit.
constexpr double most_silent_error = 0.01, most_fit_error = 0.05, most_silent_loss_error = 0.1;
/// Poles whose rate is so many times the band's highest angular frequency are fitted by slower ones.
constexpr double fastest_given_pole = 100;

dg::Pole read_pole(const Section& entry) {
  const std::string type = entry[pole_type_key];
  if (type == "debye") return dg::debye_pole(entry[strength_key], entry[relaxation_key]);
  return type == "drude"
             ? dg::drude_pole(entry[pole_frequency_key], entry[pole_width_key])
             : dg::lorentz_pole(entry[strength_key], entry[pole_frequency_key], entry[pole_width_key]);
}

/// Returns the least of one or three numbers, and sets the factors of the axes.
double read_by_axes(const Section& entry, const KeySpec& key, Vec3& factors) {
  const std::vector<double> numbers = entry[NumbersKey(key)];
  if (numbers.size() != 1 && numbers.size() != 3)
    entry.fail(&key, "give one number, or three for x, y and z");
  const double least = std::ranges::min(numbers);
  for (int axis = 0; axis < 3; ++axis) factors[axis] = numbers[axis % numbers.size()] / least;
  return least;
}

std::vector<dg::PermittivitySample> samples_across(Band band, int count,
                                                   const std::function<Complex(double)>& value_at) {
  const double from = std::max(band.from, 1e-3 * band.to);
  return transformed(indices(band.width() > 0 ? count : 1), [&](int n) {
    const double frequency = from * std::pow(band.to / from, n / (count - 1.0));
    return dg::PermittivitySample{frequency, value_at(frequency)};
  });
}

std::vector<dg::PermittivitySample> samples_of_table(const std::vector<dg::PermittivitySample>& rows,
                                                     std::optional<Band> band, bool is_asked) {
  const Band own{rows.front().frequency, rows.back().frequency};
  const Band wanted = band.value_or(own),
             common{std::clamp(wanted.from, own.from, own.to), std::clamp(wanted.to, own.from, own.to)};
  if (is_asked ? wanted.from < 0.999 * own.from || wanted.to > 1.001 * own.to
               : common.width() < 0.5 * wanted.width())
    throw InputError(
        "the table runs from {:g} to {:g} Hz, but the case needs {:g} to {:g} Hz; extend it, or check its "
        "units",
        own.from, own.to, wanted.from, wanted.to);
  const auto above = [&](double frequency) {
    return std::ranges::lower_bound(rows, frequency, {}, &dg::PermittivitySample::frequency);
  };
  return samples_across(common, std::clamp(static_cast<int>(above(common.to) - above(common.from)), 32, 100),
                        [&](double frequency) { return interpolate_permittivity(rows, frequency); });
}

dg::Material fitted(const Section& entry, const std::vector<dg::PermittivitySample>& samples,
                    Warnings& warnings) {
  const auto [material, error, loss_error, frequency] = dg::fit_material(samples);
  for (const auto& [at, value] : samples)
    if (value.imag() < -2e-3 * std::abs(value))
      entry.fail(&permittivity_key,
                 "no passive model fits it: at {:.4g} Hz its imaginary part is {:.3g}, which is gain. A loss "
                 "is positive, for exp(-i omega t)",
                 at, value.imag());
  if (error > most_fit_error)
    entry.fail(&permittivity_key,
               "no passive model fits it: the best is off by {:.0f} % at {:.4g} Hz. A causal permittivity "
               "falls only where it has loss, and "
               "has loss only where it changes; check the values and their units, or narrow the band",
               100 * error, frequency);
  if (error > most_silent_error || (material.has_loss() && loss_error > most_silent_loss_error))
    warnings.add(
        "{}: the nearest passive model is off by {:.2g} % at {:.4g} Hz, and its loss by up to {:.0f} %.",
        entry.place(&permittivity_key), 100 * error, frequency, 100 * loss_error);
  return material;
}

dg::Material with_loss_tangent(const Section& entry, double permittivity, double tangent,
                               std::optional<Band> band) {
  const double frequency =
      band && !entry.has(tangent_frequency_key) ? band->center() : entry[tangent_frequency_key];
  return tangent == 0
             ? dg::Material{permittivity}
             : dg::wideband_debye(permittivity, tangent, frequency, band.value_or(band_around(frequency)));
}

/// From its permittivity, and the loss tangent.
dg::Material read_dielectric(const Section& entry, std::optional<Band> band, bool is_asked,
                             Warnings& warnings) {
  const auto refuse_second_loss = [&] {
    if (entry.has(tangent_key))
      entry.fail(&tangent_key, "the permittivity has its own loss; remove this key");
  };
  if (const auto table = entry.table_of(permittivity_key)) {
    refuse_second_loss();
    return fitted(entry,
                  entry.within(&permittivity_key,
                               [&] {
                                 return samples_of_table(read_permittivity_table(table->first, table->second),
                                                         band, is_asked);
                               }),
                  warnings);
  }
  Vec3 factors{1, 1, 1};
  Complex constant;
  if (entry.is_list(permittivity_key)) {
    constant = read_by_axes(entry, permittivity_key, factors);
  } else if (const Value value = entry.value(permittivity_key, "f");
             value.variables().empty() && !value.is_complex()) {
    constant = value.real({});
    if (constant.real() < permittivity_key.range.low || constant.real() > permittivity_key.range.high)
      entry.fail(&permittivity_key, "{:g} must be {:g} to {:g}; a metal needs a table or a [[material.pole]]",
                 constant.real(), permittivity_key.range.low, permittivity_key.range.high);
  } else {
    refuse_second_loss();
    if (value.variables().empty()) constant = value({});
    if (constant.real() > 0 && constant.imag() >= 0)
      return with_loss_tangent(entry, constant.real(), constant.imag() / constant.real(), band);
    if (!band)
      entry.fail(&permittivity_key,
                 "it is fitted across the band of the case; give `frequency`, resonances.band, or a source "
                 "with a `band`");
    return fitted(entry,
                  samples_across(*band, 48,
                                 [&](double frequency) {
                                   return value({{}, 0, frequency});
                                 }),
                  warnings);
  }
  dg::Material material = entry.has(tangent_key)
                              ? with_loss_tangent(entry, constant.real(), entry[tangent_key], band)
                              : dg::Material{constant.real()};
  material.electric_anisotropy = factors;
  return material;
}

}  // namespace

const TextKey MaxwellMaterials::label_key{{.name = "name", .help = "A label for the reader."}};
const LabelsKey MaxwellMaterials::volumes_key{
    {.name = "groups", .fallback = "[]", .help = "Volumes of the mesh; none means all of it."}};
const TablesKey MaxwellMaterials::key{
    {.name = "material",
     .members = {&label_key, &volumes_key, &permittivity_key, &permeability_key, &conductivity_key,
                 &tangent_key, &tangent_frequency_key, &pole_key},
     .help = "What none names is vacuum. A later entry replaces an earlier one."}};

dg::Material MaxwellMaterials::read(const Section& entry, std::optional<Band> band, bool is_asked,
                                    Warnings& warnings) {
  if (entry.has(tangent_key)) (void)entry.one_of({&conductivity_key, &tangent_key});
  dg::Material material = read_dielectric(entry, band, is_asked, warnings);
  for (const KeySpec* loss : KeyList{&conductivity_key, &pole_key})
    if (entry.has(*loss) && material.is_anisotropic())
      entry.fail(loss, "beside three permittivities, the only loss is a `loss_tangent`");
  for (const Section& pole : entry[pole_key]) material.poles.push_back(read_pole(pole));
  if (entry.has(pole_key) && band && material.rate_of_poles() > fastest_given_pole * 2 * pi * band->to) {
    const dg::FittedMaterial slower = dg::fit_material(
        samples_across(*band, 48, std::bind_front(&dg::Material::permittivity_at, material)));
    if (slower.error < 2e-3 && slower.loss_error < 0.01) material = slower.material;
  }
  material.conductivity += entry.optional(conductivity_key).value_or(0);
  material.permeability = read_by_axes(entry, permeability_key, material.magnetic_anisotropy);
  return material;
}

}  // namespace fieldline
