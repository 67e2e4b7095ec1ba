#include "problems/maxwell/observers/far_fields.hpp"

#include "problems/common/figures.hpp"
#include "problems/maxwell/setup.hpp"

namespace fieldline {
namespace {

using FarAmplitude = std::array<Complex, 3>;

/// Of a pattern in three dimensions, below its peak.
constexpr double shown_decibels = 30;

double square_of(const FarAmplitude& amplitude) {
  return std::norm(amplitude[0]) + std::norm(amplitude[1]) + std::norm(amplitude[2]);
}

/// NaN below a ground.
double decibels_of(double ratio) { return ratio > 0 ? 10 * std::log10(ratio) : NAN; }

/// By Stokes's parameters, in the directions of the polar angle from z and of the azimuth from x.
void add_polarization(const FarAmplitude& amplitude, Vec3 direction, Json& entry) {
  constexpr double most_axial_ratio = 1e3;
  const double azimuth = std::atan2(direction.y, direction.x);
  const Vec3 around{-std::sin(azimuth), std::cos(azimuth), 0};
  const auto along = [&](Vec3 way) {
    return amplitude[0] * way.x + amplitude[1] * way.y + amplitude[2] * way.z;
  };
  const Complex first = along(cross(around, direction)), second = along(around),
                mixed = 2.0 * std::conj(first) * second;
  const double circular = mixed.imag() / square_of(amplitude);
  entry["axial_ratio_db"].push_back(
      -20 *
      std::log10(std::max(std::tan(std::asin(std::min(std::abs(circular), 1.0)) / 2), 1 / most_axial_ratio)));
  entry["right_hand_fraction"].push_back((1 + circular) / 2);
  entry["tilt_deg"].push_back(90 / pi * std::atan2(mixed.real(), std::norm(first) - std::norm(second)));
}

/// The unit sphere, with lines in each plane that a ground can have.
SurfaceMesh globe() {
  constexpr int rings = 24, meridians = 2 * rings;
  SurfaceMesh mesh;
  for (int ring = 0; ring <= rings; ++ring)
    for (int meridian = 0; meridian < meridians; ++meridian) {
      const double polar = pi * std::clamp(1.0 * ring, 0.01, rings - 0.01) / rings,
                   azimuth = pi * meridian / rings;
      const int own = count_of(mesh.vertices), next = ring * meridians + (meridian + 1) % meridians;
      mesh.vertices.push_back(
          {std::sin(polar) * std::cos(azimuth), std::sin(polar) * std::sin(azimuth), std::cos(polar)});
      if (ring < rings)
        mesh.triangles.insert(mesh.triangles.end(),
                              {{own, own + meridians, next}, {next, own + meridians, next + meridians}});
    }
  return mesh;
}

/// The two cuts through z, and the whole pattern as a surface whose radius is the level.
void show_antenna(const std::function<std::vector<double>(std::span<const Vec3>)>& gains_towards,
                  const SweepPoint& point, Result& result) {
  Plot& plot =
      result.plot({"angle_deg", "gain_dbi", point.caption("from x or y towards z,"), Plot::Style::polar});
  const std::vector<double> angles = transformed(indices(90), [](int n) { return 4.0 * n; });
  for (const Vec3 level : {Vec3{1, 0, 0}, {0, 1, 0}})
    plot.curves.push_back(
        {level.x > 0 ? "xz plane" : "yz plane", angles,
         gains_towards(transformed(angles, [&](double degrees) {
           return std::cos(degrees * pi / 180) * level + Vec3{0, 0, std::sin(degrees * pi / 180)};
         }))});
  SurfaceMesh lobes = globe();
  std::vector<double> gains = gains_towards(lobes.vertices);
  double peak = -Bounds::infinity;
  for (const double gain : gains) peak = std::fmax(peak, gain);
  for (std::size_t n = 0; n < gains.size(); ++n) {
    gains[n] = std::fmax(gains[n], peak - shown_decibels);
    lobes.vertices[n] = (1.01 + (gains[n] - peak) / shown_decibels) * lobes.vertices[n];
  }
  result.scenes.push_back({"gain_dbi", point.caption("by direction"),
                           std::make_shared<Stage>(Stage{.mesh = std::move(lobes), .has_scale = false}),
                           std::move(gains)});
}

}  // namespace

void report_far_fields(const MaxwellSetup& setup, const MaxwellExcitation& excitation, int index,
                       std::span<const dg::Phasors> fields, std::optional<FeedPower> feed, Json& numbers,
                       Result& result) {
  const dg::FarFieldSurface& surface = setup.far_fields.surface.value();
  const double frequency = setup.bands.sweep[index], power = surface.power(fields, frequency);
  const bool is_radar = excitation.is_one_wave();
  const SweepPoint point = SweepPoint::in_sweep(setup.bands.sweep, index, excitation.name);
  const auto level_of = [&](const FarAmplitude& amplitude, double watts) {
    return decibels_of(2 * pi * square_of(amplitude) / (surface.material().impedance() * watts));
  };
  const double accepted = feed ? surface.copies() * feed->accepted : NAN,
               incident = feed ? surface.copies() * feed->incident : NAN;
  numbers[is_radar ? "scattered_power_w" : "radiated_power_w"] = power;
  if (feed) numbers["radiation_efficiency"] = power / accepted;
  if (feed) numbers["total_efficiency"] = power / incident;
  std::vector<std::string> columns{
      "frequency_hz",    "excitation", "far_field", "x",      "y",      "z",      "angle_deg", "rcs_m2",
      "directivity_dbi", "x_re_v",     "x_im_v",    "y_re_v", "y_im_v", "z_re_v", "z_im_v"};
  if (!setup.ports.entries.empty()) columns.insert(columns.end(), {"gain_dbi", "realized_gain_dbi"});
  for (const PointSet& pattern : setup.far_fields.patterns) {
    Json& entry = numbers["far_fields"][pattern.name];
    const std::vector<FarAmplitude> amplitudes = surface.amplitudes(fields, frequency, pattern.points);
    std::vector<double> levels;
    for (std::size_t n = 0; n < amplitudes.size(); ++n) {
      const auto [x, y, z] = amplitudes[n];
      const double section =
          is_radar ? 4 * pi * square_of(amplitudes[n]) / std::pow(norm(excitation.sources.waves[0].field), 2)
                   : NAN;
      const double directivity = is_radar ? NAN : level_of(amplitudes[n], power),
                   gain = level_of(amplitudes[n], accepted), realized = level_of(amplitudes[n], incident);
      const Vec3 d = pattern.points[n];
      entry[is_radar ? "rcs_m2" : "directivity_dbi"].push_back(is_radar ? section : directivity);
      if (feed || !is_radar) add_polarization(amplitudes[n], d, entry);
      if (feed) {
        entry["gain_dbi"].push_back(gain);
        entry["realized_gain_dbi"].push_back(realized);
      }
      entry["amplitude_v"].push_back(json_of(std::vector{x, y, z}));
      levels.push_back(is_radar ? decibels_of(section) : feed ? gain : directivity);
      std::vector<Table::Cell> row{frequency,
                                   excitation.name,
                                   pattern.name,
                                   d.x,
                                   d.y,
                                   d.z,
                                   pattern.angles.empty() ? NAN : pattern.angles[n],
                                   section,
                                   directivity,
                                   x.real(),
                                   x.imag(),
                                   y.real(),
                                   y.imag(),
                                   z.real(),
                                   z.imag(),
                                   gain,
                                   realized};
      row.resize(columns.size());
      result.table("far_fields", columns).rows.push_back(std::move(row));
    }
    show_point_set(result, pattern,
                   is_radar ? "rcs_dbsm"
                   : feed   ? "gain_dbi"
                            : "directivity_dbi",
                   std::move(levels), point);
  }
  if (!feed || setup.is_companion || index != setup.pictured()) return;
  show_antenna(
      [&](std::span<const Vec3> directions) {
        return transformed(surface.amplitudes(fields, frequency, directions),
                           [&](const FarAmplitude& amplitude) { return level_of(amplitude, accepted); });
      },
      point, result);
}

MaxwellFarFields::MaxwellFarFields(const Section& root, const MaxwellBands& bands, const dg::Model& model,
                                   int order, Warnings& warnings)
    : patterns(read_point_sets(root, PointSet::far_field_key)) {
  if (patterns.empty()) return;
  if (bands.sweep.empty())
    root.fail(&MaxwellBands::frequency_key, "this key is missing; a far field needs it");
  surface = root.within(&PointSet::far_field_key, [&] { return dg::FarFieldSurface(model, order); });
  if (std::ranges::any_of(model.open_sides(), [&](int side) { return model.absorbs(side); }))
    warnings.emplace_back(
        "An absorbing boundary reflects waves that meet it at a slant or near their source, so far fields "
        "may be off by ten percent or more. [pml] is more accurate.");
}

}  // namespace fieldline
