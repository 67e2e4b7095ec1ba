#include "problems/free_surface/passages.hpp"

#include "problems/free_surface/setup.hpp"

namespace fieldline {
namespace {

const ValueKey inflow_speed_key{
    {.name = "speed", .unit = "m/s", .help = "Of a velocity: that of the inflow along the normal, in t."}};
const ValueKey discharge_key{
    {.name = "flow_rate", .unit = "m^3/s", .help = "Or its flow into the domain, in t."}};
const NumberKey level_key{
    {.name = "level",
     .unit = "m",
     .help = "The upright coordinate of the surface. An inflow has by default that of the start. An outflow "
             "holds it, and without one lets the fluid fall out."}};
const NumberKey height_key{{.name = "height",
                            .unit = "m",
                            .range = positive,
                            .help = "Of a wave, from trough to crest; of a spectrum, the significant one."}};
const NumberKey period_key{
    {.name = "period", .unit = "s", .range = positive, .help = "Of a wave, or of the peak of a spectrum."}};
const TextKey spectrum_key{{.name = "spectrum",
                            .fallback = "\"regular\"",
                            .choices = {"regular", "jonswap"},
                            .help = "A regular wave is of the second order."}};
const NumberKey peak_key{{.name = "peak_enhancement",
                          .fallback = "3.3",
                          .range = {1, 10},
                          .help = "JONSWAP's gamma; 1 gives Pierson and Moskowitz' spectrum."}};
const IntegerKey phase_seed_key{
    {.name = "seed", .fallback = "1", .range = {0}, .help = "Of the phases of a spectrum."}};

/// A face with the fluid that stands at it.
struct Shore {
  const Section& entry;
  const sph::Basin& basin;
  int face;
  sph::Upward up;
  sph::WettedSection water;

  [[nodiscard]] double top() const {
    return up.sign * (up.sign > 0 ? basin.box.upper : basin.box.lower)[up.axis];
  }
  [[nodiscard]] double spacing() const { return basin.spacing[up.axis]; }
};

sph::WaveTrain read_waves(const Shore& shore, sph::Sea sea, Warnings& warnings) {
  const Section& entry = shore.entry;
  const double height = entry[height_key], period = entry[period_key],
               length = 2 * pi / sea.wavenumber(2 * pi / period);
  const bool is_regular = entry[spectrum_key] == "regular";
  // One wave in a hundred is half as high again as the significant one.
  const double excess = is_regular ? 1 : 1.5;
  if (const double most = sea.breaking_height(period) / excess; height > most)
    entry.fail(&height_key,
               "waves of {:g} s would break in {:.3g} m of water; lower the height below {:.3g} m, or "
               "lengthen the period, or deepen the water",
               period, sea.depth, most);
  if (const double crest = shore.water.level + 0.7 * excess * height; crest > shore.top())
    entry.fail(&height_key, "the crests would reach the top of the domain; move that beyond {:.3g} m",
               shore.up.sign * crest);
  if (length < 30 * shore.spacing())
    warnings.add(
        Severity::grave,
        "The waves are {:.3g} m long, or {:.0f} spacings, and lose height below 30. Lower the spacing.",
        length, length / shore.spacing());
  if (const double ursell = height * length * length / std::pow(sea.depth, 3); ursell > 40)
    warnings.add(
        "The waves are too long and high for Stokes' theory, at an Ursell number of {:.0f}, and will change "
        "their shape along the way.",
        ursell);
  return is_regular ? sph::WaveTrain::regular(sea, height, period)
                    : sph::WaveTrain::jonswap(sea, height, period, entry[peak_key], entry[phase_seed_key]);
}

sph::WaveFace read_wave_face(const Shore& shore, double gravity, Warnings& warnings) {
  if (shore.water.area == 0 || shore.water.area < 4 * shore.spacing() * shore.water.width)
    shore.entry.fail(&SurfaceDomain::type_key,
                     "waves need water at {}, at least four spacings deep; extend a fluid.region to it, or "
                     "lower the spacing",
                     name_of_face(shore.face));
  const sph::Sea sea{shore.water.area / shore.water.width, gravity};
  return {shore.face, shore.up, shore.water,
          shore.entry[SurfaceDomain::type_key] == "wave" ? read_waves(shore, sea, warnings)
                                                         : sph::WaveTrain(sea)};
}

double read_level(const Shore& shore) {
  const double level = shore.up.sign * shore.entry[level_key];
  if (level > shore.top() + shore.spacing() / 100)
    shore.entry.fail(&level_key, "it lies above the top of the domain; lower it, or raise that");
  return level;
}

sph::Opening read_inlet(const Shore& shore) {
  const Section& entry = shore.entry;
  if (shore.water.area == 0)
    entry.fail(&SurfaceDomain::type_key,
               "the inlet lies above the water, of which there is none at {}; add a fluid.region there, up "
               "to its level",
               name_of_face(shore.face));
  const double level = entry.has(level_key) ? read_level(shore) : shore.water.level;
  if (level > shore.water.level + shore.spacing())
    entry.fail(&level_key,
               "the inlet lies above the water, which stands at {:.4g} m; lower its level, or raise the "
               "fluid.region at {}",
               shore.up.sign * shore.water.level, name_of_face(shore.face));
  return {shore.face, shore.up, level, true};
}

}  // namespace

KeyList Passages::keys() {
  return {&inflow_speed_key, &discharge_key, &level_key, &height_key,
          &period_key,       &spectrum_key,  &peak_key,  &phase_seed_key};
}

void Passages::lay_out(sph::Basin& basin, Vec3 gravity, double depth, Warnings& warnings) {
  const std::optional<sph::Upward> up = find_upward(basin, gravity);
  for (int face = 0; face < 6; ++face) {
    const std::optional<Section>& entry = entries[face];
    if (!entry) continue;
    const std::string type = (*entry)[SurfaceDomain::type_key];
    is_free_outflow_[face] = type == "outflow" && !entry->has(level_key);
    if (is_free_outflow_[face]) continue;
    if (!up || up->axis == face / 2)
      entry->fail(&SurfaceDomain::type_key,
                  "{} lies above or beneath the water; name an upright face in `groups`, under a gravity "
                  "that acts from the start and is not periodic",
                  name_of_face(face));
    const Shore shore{*entry, basin, face, *up, find_wetted_section(basin, face, *up)};
    if (type == "velocity")
      openings_.push_back(read_inlet(shore));
    else if (type == "outflow")
      openings_.push_back({face, *up, read_level(shore)});
    else
      wave_faces_.push_back(read_wave_face(shore, std::abs(gravity[up->axis]), warnings));
  }
  if (!wave_faces_.empty() && !openings_.empty() && std::ranges::all_of(openings_, &sph::Opening::is_inlet) &&
      std::ranges::count(is_free_outflow_, true) == 0)
    warnings.add(
        Severity::grave,
        "A wave or an absorbing face passes no stream, so the inlet fills the basin. Add an outflow.");
  extend_for(basin, openings_, wave_faces_);
  for (sph::Opening& opening : openings_) {
    const Section& entry = entries[opening.face].value();
    const sph::WettedSection section = find_wetted_section(basin, opening.face, opening.up, true);
    if (section.area == 0 || section.level - section.bed < 2 * basin.spacing[opening.up.axis])
      entry.fail(&level_key,
                 "it lies less than two spacings above the bed at {}; raise it, or lower the spacing",
                 name_of_face(opening.face));
    if (!opening.is_inlet) continue;
    const bool is_speed = entry.one_of({&inflow_speed_key, &discharge_key}) == &inflow_speed_key;
    opening.speed = [value = entry.value(is_speed ? inflow_speed_key : discharge_key, "t"),
                     over = is_speed ? 1 : depth * section.area](double time) {
      return value.real({{}, time}) / over;
    };
  }
}

void Passages::give_to(sph::Model& model) {
  model.openings = std::move(openings_);
  model.wave_faces = std::move(wave_faces_);
  model.is_free_outflow = is_free_outflow_;
}

}  // namespace fieldline
