#include "problems/free_surface/scheme.hpp"

#include "problems/common/choices.hpp"

namespace fieldline {
namespace {

const TextKey kernel_key{
    {.name = "kernel",
     .fallback = "\"wendland\"",
     .choices = choices_of(sph::smoothing_names),
     .help = "The smoothing kernel. The cubic spline lets particles pair above a ratio of 1.5."}};
const NumberKey ratio_key{
    {.name = "smoothing_ratio",
     .range = {1.1, 3},
     .help = "The smoothing length h over the spacing; particles feel each other within 2 h. By default 2 in "
             "two dimensions and 1.5 in three, or 1.3 for the cubic spline."}};
const NumberKey sound_key{{.name = "sound_speed",
                           .unit = "m/s",
                           .range = {1e-9, 1e9},
                           .help = "By default ten times the speed that gravity, the start and the moving "
                                   "walls can give, and more where they change quickly."}};
const NumberKey artificial_key{
    {.name = "artificial_viscosity",
     .range = {0, 2},
     .help = "Monaghan's alpha, which acts only on what is not linear in the velocity. By default 0.1, less "
             "what the laminar viscosity amounts to."}};
const NumberKey diffusion_key{
    {.name = "density_diffusion", .fallback = "0.1", .range = {0, 0.2}, .help = "Delta."}};
const BooleanKey shifting_key{{.name = "shifting",
                               .fallback = "true",
                               .help = "Evens out the particles, without which vortices lose energy."}};

const NumberKey courant_key{
    {.name = "courant",
     .fallback = "0.8",
     .range = {1e-3, 1},
     .help = "The adaptive step, over the time that the fastest signal takes for h."}};

constexpr double sound_in_water = 1480;  // m/s

/// What the default alpha amounts to at the scheme's speed of sound.
double usual_viscosity(const sph::Model& model, const sph::Scheme& scheme) {
  return artificial_viscosity(model, {scheme.sound_speed});
}

}  // namespace

const TextKey SurfaceScheme::precision_key{
    {.name = "precision",
     .fallback = "\"single\"",
     .choices = {"single", "double"},
     .help = "Positions are relative to their cells, so single serves at any distance from the origin."}};
const TableKey SurfaceScheme::particles_key{
    {.name = "particles",
     .members = {&kernel_key, &ratio_key, &sound_key, &artificial_key, &diffusion_key, &shifting_key},
     .help = "The method. Its defaults suit the case."}};
const TableKey SurfaceScheme::time_key = TimeSpan::table(TimeSpan::Ending::given, {&courant_key},
                                                         "The span of the run. The step adapts to the flow.");

std::optional<double> SurfaceScheme::read_end(const Section& root) {
  return root.is_stepped() ? std::nullopt : root[time_key].optional(TimeSpan::end_key);
}

double SurfaceScheme::read_ratio(const Section& root) {
  const Section particles = root[particles_key];
  if (particles.has(ratio_key)) return particles[ratio_key];
  return particles[kernel_key] == "cubic" ? 1.3 : root.dimensions() == 2 ? 2 : 1.5;
}

SurfaceScheme::SurfaceScheme(const Section& root, const Section& output, const KeySpec& gravity,
                             sph::Model& model, const Device& device, Warnings& warnings)
    : span(root[time_key], output, TimeSpan::Ending::given), model_(model), ratio_(read_ratio(root)) {
  const Section particles = root[particles_key];
  if (span.step) *span.step *= std::pow(level_ratio(root.dimensions()), -root.level());
  const std::optional<int> steps = span.steps;
  scheme.precision = read_precision(root, precision_key, device);
  scheme.smoothing = read_choice<sph::Smoothing>(particles, kernel_key);
  scheme.density_diffusion = particles[diffusion_key];
  scheme.shifts = particles[shifting_key];
  model.horizon = span.end.value_or(Bounds::infinity);
  if (!span.step) scheme.courant = span.time[courant_key];
  // How long a number of steps lasts depends on the speed that the fluid reaches within them.
  duration = steps ? *steps * span.step.value_or(1e-3 * model.basin->spacing.x) : model_.horizon;
  for (int round = 0; round < (steps && !span.step ? 3 : 1); ++round) {
    // This also tries gravity and the motions at all times.
    speed_ = expected_speed(model_, duration);
    agitation_ = find_agitation(model_, duration);
    const double quick = std::min({3 * agitation_.speed, 100 * speed_, sound_in_water});
    scheme.sound_speed = particles.optional(sound_key).value_or(std::max(10 * speed_, quick));
    if (!(scheme.sound_speed > 0))
      root.fail(&gravity,
                "nothing moves the fluid; give it gravity, an initial velocity or a moving obstacle");
    scheme.artificial_viscosity =
        particles.optional(artificial_key)
            .value_or(sph::Scheme().artificial_viscosity *
                      std::max(0.0, 1 - model_.viscosity / usual_viscosity(model_, scheme)));
    if (steps) duration = *steps * first_step();
  }

  if (const double stable = stable_step(model_, scheme) / scheme.courant; span.step && *span.step > stable)
    warnings.add(Severity::grave,
                 "The step is longer than the stable {:.3g} s, so the run may blow up. Remove time.step.",
                 stable);
}

void SurfaceScheme::diagnose_motions(const std::vector<LoadedBody>& loaded, Warnings& warnings) const {
  if (scheme.sound_speed < 2 * agitation_.speed)
    warnings.add(
        "Gravity or a motion changes so quickly that the loads depend on the speed of sound, which is {:.3g} "
        "m/s. Set particles.sound_speed to that of the real fluid, or to {:.3g} for an incompressible one.",
        scheme.sound_speed, 3 * agitation_.speed);
  for (const LoadedBody& body : loaded)
    if (const double jolt = agitation_.jolts[body.body]; jolt * scheme.sound_speed > 0.05 * speed_ * speed_)
      warnings.add(
          "The velocity of '{}' jumps by about {:.2g} m/s, which will ring in the pressures and "
          "the loads. Smooth its motion, or give its table more rows and more digits.",
          body.name, jolt);
}

double SurfaceScheme::first_step() const { return span.step.value_or(stable_step(model_, scheme)); }

Json SurfaceScheme::method() const {
  Json spacing = json_of(model_.basin->spacing);
  if (model_.basin->dimensions == 2) spacing.erase(2);
  return {{"kernel", sph::smoothing_names[static_cast<int>(scheme.smoothing)]},
          {"smoothing_ratio", ratio_},
          {"spacing_m", spacing},
          {"sound_speed_m_per_s", scheme.sound_speed},
          {"artificial_viscosity", scheme.artificial_viscosity},
          {"artificial_viscosity_m2_per_s", artificial_viscosity(model_, scheme)},
          {"density_diffusion", scheme.density_diffusion},
          {"shifting", scheme.shifts},
          {"time_step_s", first_step()}};
}

}  // namespace fieldline
